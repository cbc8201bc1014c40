"""A relation detector as the guide of the search: a name, one step and a list, as in Wu et al. (2019)."""

from collections.abc import Iterator

import numpy as np

from kbqa.answer.grammar import Grammar
from kbqa.answer.guide import ModelGuide
from kbqa.answer.moves import Move, State
from kbqa.answer.search import Weighed
from kbqa.answer.view import View
from kbqa.model.options import AT_OPERATOR
from kbqa.model.scoring import Chosen, Scoring
from kbqa.model.words import Span
from kbqa.relation.detector import DetectorModel, RelationChoice
from kbqa.terms import Node


class SingleFactGuide(ModelGuide):
    """The default model weighs the names. The detector alone weighs the relations of all that bear one name."""

    def __init__(
        self, grammar: Grammar, scoring: Scoring, view: View, pinned: Node | None, model: DetectorModel
    ) -> None:
        super().__init__(grammar, scoring, view.sampler, pinned)
        self._schema = view.schema
        self._model = model
        self._named: list[Move] = []
        self._scores: dict[Span, dict[RelationChoice, float]] = {}

    def weigh(self, state: State, carry: Chosen | None, thorough: bool = False) -> Iterator[Weighed]:
        if not state.moves:
            for each in super().weigh(state, carry, thorough):
                if isinstance(each.choice, Move) and each.choice.op == "name":
                    self._named.append(each.choice)
                    yield each
        elif len(state.moves) > 1:
            yield Weighed("list", 0.0)
        elif (span := state.moves[0].span) and (steps := self._steps_from(state.moves[0])):
            scores = self._scores_at(span)
            # Only its first choice is offered, so that no later check can overrule the detector.
            choice = max(steps, key=scores.__getitem__)
            best = steps[choice]
            # The account of the plan reads how the step's words match, which offering it to the scorer works out.
            self._scoring.decide(carry, AT_OPERATOR, [best.option] if best.option else [])
            yield Weighed(best, scores[choice])

    def _steps_from(self, name: Move) -> dict[RelationChoice, Move]:
        state = self._grammar.take(State(), name)
        steps: dict[RelationChoice, Move] = {}
        for move in self._grammar.moves(state) if state else ():
            if len(move.edges) == 1 and not (move.lacking or move.parts or move.members):
                (edge,) = move.edges
                relation = self._schema.relation(edge.relation)
                steps.setdefault(RelationChoice(relation.iri, edge.inverse, relation.words), move)
        return steps

    def _scores_at(self, span: Span) -> dict[RelationChoice, float]:
        if span not in self._scores:
            bearers = (name for name in self._named if name.span == span)
            choices = list(dict.fromkeys(choice for name in bearers for choice in self._steps_from(name)))
            logits = np.array(self._model.detect(self._grammar.sentence, span, choices))
            self._scores[span] = dict(zip(choices, (logits - np.logaddexp.reduce(logits)).tolist(), strict=True))
        return self._scores[span]
