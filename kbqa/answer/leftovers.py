"""The words of a question that no plan may ignore: names, numbers, negations, superlatives and second requests."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbqa.answer.contrasts import contradicted
from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move, State
from kbqa.answer.samples import ENTITY
from kbqa.linking.loose import is_numeral
from kbqa.linking.spans import OUTSIDE
from kbqa.model.lexicon import Lexicon
from kbqa.model.runtime import Encoded
from kbqa.model.words import FUNCTION_WORDS, Span, singular, word_set

# Words with which people frame a request.
FRAMING = word_set(
    "name names list show give tell find return please called named different distinct unique number total count"
)
_NEGATIONS = word_set(
    "not no never none neither without except excluding outside non cannot dont doesnt didnt isnt arent wasnt werent "
    "hasnt havent"
)
_SUPERLATIVES = word_set("most least fewest maximum minimum last")
_ASKING_AGAIN = word_set("when where what how why")
_YES_OR_NO = word_set("is are was were does did")
_NOT_YES_OR_NO = word_set("or what which who whom whose where when how")
_COMPARING = re.compile(r"\b(than|exceed\w*|over|under|above|below|before|after)\b")
_AVERAGE = word_set("average avg")
_TAGGED = math.log(0.5)


class Leftover(NamedTuple):
    kind: str
    span: Span


class Coverage(NamedTuple):
    """For each word: is it in a span that the plan uses; or else spelt like a word of its steps; or else meant?"""

    used: list[bool]
    spelt: list[bool]
    explained: list[bool]


class LeftoverFinder:
    def __init__(self, grammar: Grammar, question: Encoded, lexicon: Lexicon) -> None:
        self._quantities = grammar.quantities
        self._sentence = sentence = question.sentence
        self._lexicon = lexicon
        self._tagged = (question.tags[:, OUTSIDE] < _TAGGED).tolist()
        # In a question with a capital on every word, capitals mark no name.
        self._capitals_tell = not all(sentence.shapes[i] for i, key in enumerate(sentence.keys) if i and key)

    def find(self, state: State, coverage: Coverage) -> tuple[Leftover, ...]:
        moves = state.moves
        wordings = (wording for move in moves if move.option for wording in move.option.wordings if wording)
        worded = {word for wording in wordings for word in wording.name.split()}
        # "First" in a relation called `first name` is no ordinal.
        spoken_for = [used or key in worded for used, key in zip(coverage.used, self._sentence.keys, strict=True)]
        found = {
            "name": self._names(coverage),
            "number": self._numbers(moves, coverage.used, spoken_for),
            "word": (
                (at, at + 1) for at in contradicted(self._sentence.keys, coverage.used, set(map(singular, worded)))
            ),
            "figure": self._unread_figures(coverage.explained),
            "negation": self._negations(moves, spoken_for),
            "superlative": self._superlatives(moves, coverage.explained),
            "request": self._aggregates(state, coverage),
            "yes-or-no word": self._yes_or_no(moves),
            "second request": self._second_requests(moves, coverage),
        }
        return tuple(Leftover(kind, span) for kind, spans in found.items() for span in spans)

    def _names(self, coverage: Coverage) -> list[Span]:
        sentence = self._sentence
        counted = {i for quantity in self._quantities for i in range(*quantity.span)}
        runs: list[Span] = []
        for i, key in enumerate(sentence.keys):
            # `York` means much the same as `city`, but is not accounted for by it.
            explained = coverage.spelt[i] if self._tagged[i] else coverage.explained[i]
            if explained or not key or i in counted or key in FRAMING:
                continue
            opens_sentence = i == 0 or sentence.words[i - 1] in ".?!"
            capital = self._capitals_tell and sentence.shapes[i] > opens_sentence
            sequel = i > 0 and coverage.used[i - 1] and is_numeral(key) and (key != "i" or self._tagged[i])
            if sequel or ((key not in FUNCTION_WORDS or sentence.shapes[i] == 2) and (self._tagged[i] or capital)):
                joins = runs and all(self._tagged[runs[-1][1] : i])
                runs.append((runs.pop()[0] if joins else i, i + 1))
        return runs

    def _numbers(self, moves: Sequence[Move], used: list[bool], spoken_for: list[bool]) -> Iterator[Span]:
        keys = self._sentence.keys
        for quantity in self._quantities:
            start, end = quantity.span
            if any(used[start:end]) or all(spoken_for[start:end]) or keys[start - 1] == "all":
                continue
            # "The first to open", "first name", "which one" and "at least 1" need no number in the plan.
            if quantity.ordinal:
                idle = any(move.op == "rank" for move in moves) or keys[end : end + 1] in (("name",), ("names",))
            else:
                idle = keys[start - 1] == "least" or (
                    keys[start].isalpha() and keys[start - 1] not in ("than", "exactly")
                )
            if not (idle and quantity.number == 1):
                yield quantity.span

    def _unread_figures(self, explained: list[bool]) -> Iterator[Span]:
        """Words such as `100m` and `3x`, which are no quantity that a plan could take."""
        read = {i for quantity in self._quantities for i in range(*quantity.span)}
        for i, key in enumerate(self._sentence.keys):
            if key[:1].isdigit() and i not in read and not explained[i]:
                yield i, i + 1

    def _negations(self, moves: Sequence[Move], spoken_for: list[bool]) -> Iterator[Span]:
        keys, compares = self._sentence.keys, any(move.op == "compare" for move in moves)
        denials = sum(move.variant in ("not", "!=") for move in moves)
        for i, key in enumerate(keys):
            contracted = key == "t" and i > 1 and keys[i - 2].endswith("n")
            if spoken_for[i] or not (contracted or key in _NEGATIONS):
                continue
            # "Not more than 5" is a comparison.
            if not (compares and _COMPARING.search(" ".join(keys[i + 1 : i + 5]))):
                denials -= 1
                if denials < 0:
                    yield i - 2 * contracted, i + 1

    def _superlatives(self, moves: Sequence[Move], explained: list[bool]) -> Iterator[Span]:
        keys = (*self._sentence.keys, "")
        if not any(move.op == "rank" for move in moves):
            for i, key in enumerate(keys[:-1]):
                graded = len(key) > 5 and key.endswith("est") and self._lexicon.is_common(key[:-2] + "r")
                if (graded or key in _SUPERLATIVES) and not explained[i]:
                    is_idiom = keys[i - 1] == "at" or keys[i + 1] in ("name", "names", "known", "famous")
                    yield from () if is_idiom else [(i, i + 1)]

    def _aggregates(self, state: State, coverage: Coverage) -> Iterator[Span]:
        """An "average" that nothing averages, or a "how many" that is answered with things."""
        keys, moves = self._sentence.keys, state.moves
        averages = moves[-1].op == "average" or any(move.op == "compare" and not move.span for move in moves)
        lists_things = moves[-1].op in ("list", "describe") and state.sample is not None and state.sample.kind == ENTITY
        for i, key in enumerate(keys):
            if key in _AVERAGE and not (averages or coverage.explained[i]):
                yield i, i + 1
            elif lists_things and keys[i : i + 2] == ("how", "many") and not coverage.used[i]:
                yield i, i + 2

    def _yes_or_no(self, moves: Sequence[Move]) -> Iterator[Span]:
        """A question that opens with "is" is not answered by a list, unless it offers a choice."""
        keys = self._sentence.keys
        if keys[0] in _YES_OR_NO and moves[-1].op != "exists" and _NOT_YES_OR_NO.isdisjoint(keys):
            yield 0, 1

    def _second_requests(self, moves: Sequence[Move], coverage: Coverage) -> Iterator[Span]:
        """What follows the "and" of "when and where ..." or of "the weight and the colour of ..."."""
        keys = (*self._sentence.keys, "", "")
        first_used = min((move.span[0] for move in moves if move.span), default=len(keys))
        for i, key in enumerate(keys):
            if key != "and" or coverage.used[i] or i == 0:
                continue
            after = i + 1 + (keys[i + 1] in ("the", "its", "their"))
            if keys[i + 1] in _ASKING_AGAIN:
                yield i, i + 2
            elif after < first_used and keys[after + 1] == "of" and keys[i - 1] not in FUNCTION_WORDS:
                joins_conditions = sum(move.op in ("has", "some", "compare", "rank") for move in moves) > 1
                yield from () if joins_conditions else [(i, after + 1)]
