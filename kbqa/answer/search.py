"""Best-first search over the grammar's moves."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple, Protocol

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move, State


class Weighed(NamedTuple):
    """A choice with its log-probability, and whatever the guide needs to go on from it."""

    choice: str | Move
    score: float
    carry: Any = None


class Guide(Protocol):
    def weigh(self, state: State, carry: Any) -> Iterable[Weighed]:
        """The choices worth trying at a state. `carry` is None at the start."""


class Derivation(NamedTuple):
    """A series of choices, with the sum of their scores. `state` is where the last of them was made."""

    score: float
    state: State
    choices: tuple[Weighed, ...]


class Search:
    """Yields the moves of finished plans, best first. The caller may narrow `floor` and `decisions` meanwhile."""

    def __init__(self, grammar: Grammar, guide: Guide, floor: float, decisions: int) -> None:
        self._grammar = grammar
        self._guide = guide
        self.decisions = decisions
        self.floor = floor
        # The series of choices that led to no plan, the likeliest first.
        self.dead_ends: list[Derivation] = []

    def __iter__(self) -> Iterator[Derivation]:
        order = count()
        frontier: list[tuple[float, int, State, tuple[Weighed, ...]]] = [(0.0, 0, State(), ())]
        while frontier and -frontier[0][0] >= self.floor:
            cost, _, before, choices = heapq.heappop(frontier)
            state = self._grammar.take(before, choices[-1].choice) if choices else before
            if state is None:
                self.dead_ends.append(Derivation(-cost, before, choices))
            elif state.awaits == "nothing":
                yield Derivation(-cost, state, choices)
            elif self.decisions:
                self.decisions -= 1
                for weighed in self._guide.weigh(state, choices[-1].carry if choices else None):
                    if weighed.score - cost >= self.floor:
                        heapq.heappush(frontier, (cost - weighed.score, next(order), state, (*choices, weighed)))
