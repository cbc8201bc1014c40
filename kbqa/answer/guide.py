"""The model as the guide of the plan search."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from heapq import nlargest

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move, Referent, State
from kbqa.answer.samples import Sampler
from kbqa.answer.search import Derivation, Weighed
from kbqa.answer.ties import find_tie
from kbqa.model.options import AT_OPERATOR
from kbqa.model.scoring import Chosen, Scoring
from kbqa.model.words import Span
from kbqa.terms import Node

# A step that the subject lacks must be this much likelier, in log-odds, to beat one that it has.
_LACKING_COST = 2.0
# With no steps on offer, the score of "none" tells whether the model wants one. Below this, the KB is not asked.
_NO_STEP_WANTED, _NO_STEP_WANTED_IN_LARGE_SCHEMA = math.log(0.002), math.log(0.02)
_POPULARITY_WEIGHT = 0.3
_BRANCHES = 12
# A bare "who is X?" gets a description, unless the model is surer still of some relation.
_WHO_IS = math.log(0.75)
_WHO_IS_WORDS = re.compile("(who|what) ?(is|was|are|were|s)( the)?")
_TWIN_WEIGHT = 0.3


class ModelGuide:
    def __init__(self, grammar: Grammar, scoring: Scoring, sampler: Sampler, pinned: Node | None = None) -> None:
        self._grammar = grammar
        self._scoring = scoring
        self._sampler = sampler
        self._pinned = pinned
        self._no_step_wanted = _NO_STEP_WANTED if sampler.schema.is_small else _NO_STEP_WANTED_IN_LARGE_SCHEMA
        self._tie = find_tie(grammar, sampler) if pinned is None else None
        self._span_probability: dict[Span | None, float] = {}

    def weigh(self, state: State, carry: Chosen | None, thorough: bool = False) -> Iterator[Weighed]:
        keywords = self._grammar.keywords(state)
        decided, moves = None, []
        is_owed = keywords is AT_OPERATOR and self._grammar.expectation.is_owed(state)
        if not (thorough or self._tie or is_owed) and keywords is AT_OPERATOR and state.moves[-1].op != "name":
            decided = self._scoring.decide(carry, keywords, ())
        if decided is None or decided.scores[0] > self._no_step_wanted:
            moves = self._grammar.moves(state)
            decided = self._scoring.decide(carry, keywords, [move.option for move in moves if move.option])
        choices: list[str | Move] = [*keywords, *moves]
        scores = decided.scores.tolist()
        positions: Sequence[int] = range(len(choices))
        if is_owed:
            self._go_on(choices, scores)
        may_be_bound = self._pinned is not None or self._grammar.contest or self._tie
        if may_be_bound and (bound := [at for at in positions if self._is_bound(state, choices[at])]):
            positions, scores = bound, [0.0] * len(choices)
        elif state.moves and not thorough:
            positions = nlargest(_BRANCHES, positions, scores.__getitem__)
        if state.awaits == "operator":
            _pool_synonyms(choices, positions, scores)
            if self._asks_only_who(state):
                describe = keywords.index("describe")
                positions, scores[describe] = sorted({*positions, describe}), max(scores[describe], _WHO_IS)
        for position in positions:
            choice, score = choices[position], scores[position]
            if isinstance(choice, Move) and choice.op == "name":
                self._span_probability[choice.span] = self._span_probability.get(choice.span, 0) + math.exp(score)
            yield Weighed(choice, score - self._cost(choice), (decided, position))

    def _go_on(self, choices: Sequence[str | Move], scores: list[float]) -> None:
        """The likeliest step to what is asked for changes places with stopping here, if that is likelier."""
        is_met_by, stop = self._grammar.expectation.is_met_by, choices.index("list")
        steps = (at for at, choice in enumerate(choices) if isinstance(choice, Move) and is_met_by(choice))
        if (best := max(steps, key=scores.__getitem__, default=None)) is not None and scores[best] < scores[stop]:
            scores[best], scores[stop] = scores[stop], scores[best]

    def _asks_only_who(self, state: State) -> bool:
        keys, span = self._grammar.sentence.keys, state.moves[0].span
        if len(state.moves) > 1 or span is None or any(keys[span[1] :]):
            return False
        return _WHO_IS_WORDS.fullmatch(" ".join(keys[: span[0]])) is not None

    def _is_bound(self, state: State, choice: str | Move) -> bool:
        """Whether the caller's pin, or a contest or tie between two entities, leaves no other choice."""
        if self._tie:
            return self._tie.leads_on(state, choice)
        contest = self._grammar.contest
        if state.moves:
            return choice == "rank" and contest is not None and state.moves[-1].referent is contest
        referent = None if isinstance(choice, str) else choice.referent
        return referent is not None and (referent is contest or self._pinned in referent.nodes)

    def probability(self, derivation: Derivation) -> float:
        """How sure the model is of a reading, whichever of several namesakes is meant and whatever the KB lacks."""
        first, *rest = derivation.choices
        score = sum(step.score + self._cost(step.choice) for step in rest)
        if not isinstance(first.choice, Move) or first.choice.op != "name":
            return math.exp(first.score + score)
        return min(self._span_probability[first.choice.span], 1.0) * math.exp(score)

    def _cost(self, choice: str | Move) -> float:
        if isinstance(choice, str):
            return 0.0
        if choice.referent:
            return choice.referent.cost + self._obscurity(choice.referent)
        return _LACKING_COST * choice.lacking

    def _obscurity(self, referent: Referent) -> float:
        """How much less is said of this entity than of a namesake of another class."""
        rivals = [other for other in self._grammar.referents if other.span == referent.span and not other.every]
        if len(rivals) < 2 or referent.every:
            return 0.0
        best = max(self._sampler.popularity(other.sample) for other in rivals)
        return _POPULARITY_WEIGHT * (best - self._sampler.popularity(referent.sample))


def _pool_synonyms(choices: Sequence[str | Move], positions: Sequence[int], scores: list[float]) -> None:
    """Give the best of the steps that say the same their joint probability, and keep the rest close behind."""
    by_sense: dict[Hashable, list[int]] = {}
    for position in positions:
        if isinstance(choice := choices[position], Move):
            by_sense.setdefault(choice.sense, []).append(position)
    for twins in by_sense.values():
        if len(twins) > 1:
            best = max(scores[position] for position in twins)
            joint = best + math.log(sum(math.exp(scores[position] - best) for position in twins))
            for position in twins:
                scores[position] = joint + (scores[position] - best) * _TWIN_WEIGHT
