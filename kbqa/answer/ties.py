"""Questions about the tie between two named entities: "how far is LHR from JFK?"

The fact hangs on a nameless node, such as a graph's edge or a row of distances. Its two ends look alike to the
model, so the way to it is laid down here.
"""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from kbqa.answer.grammar import Grammar
from kbqa.answer.leftovers import FRAMING
from kbqa.answer.moves import Move, Referent, State
from kbqa.answer.routes import stems
from kbqa.answer.samples import DATE, ENTITY, Sample, Sampler
from kbqa.model.words import FUNCTION_WORDS, word_set
from kbqa.plan import Edge, Follow, Named, Plan, Reaches, Step, Where

_STARTS = word_set("from source origin start departure")
_ENDS = word_set("to target destination dest end arrival")
_JOINING = word_set("from to and")
_ASKING = word_set("what whats which how when")
# What "how far", "how long" and "how much" ask for.
_MEASURED = {
    "far": word_set("distance miles km kilometres kilometers length"),
    "long": word_set("duration time minutes hours length distance"),
    "much": word_set("price cost fare amount"),
}


class Tie(NamedTuple):
    start: Referent
    end: Referent
    # From the start to the tie, from the tie to the end, and from the tie to what is asked.
    edges: tuple[Edge, Edge, Edge]

    def leads_on(self, state: State, choice: str | Move) -> bool:
        """Whether a choice is the next on the way. Once the fact is reached, none is."""
        done = len(state.moves)
        if isinstance(choice, str):
            return (done, state.awaits, choice) in ((2, "operator", "has"), (3, "variant", "is"))
        if done == 0:
            return choice.referent is self.start
        if done > len(self.edges) or choice.edges != (self.edges[done - 1],) or choice.members:
            return False
        return choice.referent is self.end if done == 2 else choice.op == "follow"


def find_tie(grammar: Grammar, sampler: Sampler) -> Tie | None:
    keys = grammar.sentence.keys
    named = sorted((each for each in grammar.referents if each.sample.kind == ENTITY), key=lambda each: each.span)
    if len(named) < 2 or _ASKING.isdisjoint(keys[:2]):
        return None
    found = []
    for first, second in combinations(named, 2):
        if _JOINING.isdisjoint(keys[first.span[1] : second.span[0]]):
            continue
        forwards = keys[second.span[0] - 1] != "from"
        # "From A to B" is one way only.
        orders = [forwards] if {"from", "to"} <= set(keys) else [forwards, not forwards]
        for rank, order in enumerate(orders):
            start, end = (first, second) if order else (second, first)
            for leaving, arriving, ties in _shapes(sampler, start.sample, end.sample):
                if asked := _asked(grammar, sampler, ties, first):
                    tie = Tie(start, end, (leaving, arriving.reversed(), asked))
                    covered = sum(each.span[1] - each.span[0] for each in (first, second))
                    found.append(((-covered, not _holds(sampler, tie), rank), tie))
    return min(found, key=lambda each: each[0])[1] if found else None


def _shapes(sampler: Sampler, start: Sample, end: Sample) -> Iterator[tuple[Edge, Edge, Sample]]:
    """The edges from two entities to ties of one class, with some of those ties."""

    def ways(sample: Sample, words: frozenset[str]) -> list[tuple[Edge, Sample]]:
        return [
            (edge, sampler.samples([exit_.nodes])[0])
            for edge, exit_ in sampler.exits(sample).items()
            if edge.inverse and sampler.schema.relation(edge.relation).words.label.partition(" ")[0] in words
        ]

    for (leaving, ties), (arriving, others) in product(ways(start, _STARTS), ways(end, _ENDS)):
        if ties.nameless and not ties.any_class.isdisjoint(others.any_class):
            yield leaving, arriving, ties


def _asked(grammar: Grammar, sampler: Sampler, ties: Sample, first: Referent) -> Edge | None:
    """The ties' value that the question opens by asking for."""
    keys = grammar.sentence.keys
    hops = sampler.hops([exit_ for edge, exit_ in sampler.exits(ties).items() if not edge.inverse])
    values = [hop for hop in hops if hop.target.kind != ENTITY]
    opening = [
        at
        for at, key in enumerate(keys[: first.span[0]])
        if key in _MEASURED or (key and key not in FUNCTION_WORDS and key not in FRAMING)
    ]

    if opening:
        word = keys[opening[0]]
        wanted = stems(" ".join(_MEASURED.get(word, [word]) if keys[opening[0] - 1] == "how" else [word]))
        for hop in values:
            if not wanted.isdisjoint(stems(grammar.router.wording(hop.step.edge).name)):
                return hop.step.edge
    dated = [hop.step.edge for hop in values if hop.target.kind & DATE]
    return dated[0] if keys[0] == "when" and len(dated) == 1 else None


def _holds(sampler: Sampler, tie: Tie) -> bool:
    leaving, arriving, _ = tie.edges
    ties = Follow(Named(tie.start.nodes), (Step(leaving),))
    return bool(sampler.kb.execute(Plan(Where(ties, Reaches((Step(arriving),), Named(tie.end.nodes))), "exists")).value)
