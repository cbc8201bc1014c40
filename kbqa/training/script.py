"""Scripts: a question's meaning as the moves that the plan search would make, told in IRIs and text.

A script starts with `name`, `class` or `ends`, goes on with any moves that change or narrow the current set,
and closes with one of the last group. A path is read from the current set.

| op | fields | meaning |
|---|---|---|
| name | span, target | start from the entity (IRI), text value (`target` None) or "A or B" written at `span` |
| class | target | start from the members of a class |
| ends | path (1 step) | start from all that a step leads to; only in a KB without classes |
| follow | path (1 step, or 2 across a link node) | move along the path |
| type | target | keep the members of a class; only where the set holds other things too, or in a yes/no |
| has | path (1-3), span, target, variant `is`/`not` | keep what leads to the entity or text value at `span` |
| some | path (1-3), variant `is`/`not` | keep what leads to anything, or to nothing |
| compare | path (0-3), span, target, variant `=` `!=` `<` `<=` `>` `>=` | see below |
| or | | the next `has`, `some` or `compare` is an alternative to the one before |
| rank | path (0-3), variant `max`/`min` | keep what is highest or lowest by the path |
| limit | span | after `rank`: a cardinal keeps the top k, an ordinal the k-th |
| list, count | | the set, or its size |
| sum, average | | of the numbers that the last `follow` led to |
| exists | | yes or no: is anything left? |
| describe | | "who is X?", straight after `name` |
| unsupported | | the whole script of a question that no plan expresses, such as one that asks for two things |

`compare` and `rank` use the value where the path ends in numbers or dates, and otherwise the number of nodes
that it leads to. `compare` sets it against the number or date at `span`, against the entity `target` written at
`span`, or, with no span, against the set's average.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScriptMove:
    op: str
    # (relation IRI, inverse) for each step.
    path: tuple[tuple[str, bool], ...] = ()
    # Character offsets in the question, without quotes, articles or a possessive.
    span: tuple[int, int] | None = None
    target: str | None = None
    variant: str | None = None


@dataclass(frozen=True)
class Scripted:
    question: str
    moves: tuple[ScriptMove, ...]
