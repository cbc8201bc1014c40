"""How likely the best candidate is to be right."""

import math
from collections.abc import Mapping, Sequence

from kbqa.answer.candidates import Candidate
from kbqa.answer.search import Derivation

# A reading is given as the answer from this confidence on.
THRESHOLD = 0.5
_TINY = 1e-3


def signals(candidate: Candidate, rivals: Sequence[Candidate], dead_end: Derivation | None) -> dict[str, float]:
    """What the calibration weighs."""
    others = [rival for rival in rivals if rival is not candidate]
    namesakes = [rival for rival in others if _differs_in_entity_only(candidate, rival)]
    others = [rival for rival in others if all(rival is not namesake for namesake in namesakes)]
    # The cost of an inexact name is no doubt about the plan.
    cost = sum(move.referent.cost for move in candidate.moves if move.referent)
    own = min((candidate.probability + sum(rival.probability for rival in namesakes)) * math.exp(cost), 1.0)

    def odds_against(probability: float) -> float:
        return math.log1p(probability / (own + _TINY))

    return {
        "bias": 1.0,
        "probability": math.log(own + _TINY),
        "doubt": math.log(1 - own + 0.01),
        "other_answer": odds_against(max((rival.probability for rival in others if rival.values), default=0)),
        "missing_fact": odds_against(max((rival.probability for rival in others if not rival.values), default=0)),
        "dead_end": odds_against(math.exp(dead_end.score) if dead_end else 0),
        "name_cost": cost,
        "stray_words": math.log1p(candidate.account.stray_words),
        "weakest_step": candidate.account.weakest_step,
        "moves": math.log(len(candidate.moves) - 1),
        "nothing_found": float(candidate.outcome.value == 0),
    }


def confidence(found: Mapping[str, float], calibration: Mapping[str, float]) -> float:
    """The logistic of the weighed signals; without a calibration, the model's own probability."""
    if not calibration:
        return min(math.exp(found["probability"]), 1.0)
    return 1 / (1 + math.exp(-max(sum(weight * found[name] for name, weight in calibration.items()), -50)))


def _differs_in_entity_only(first: Candidate, second: Candidate) -> bool:
    return (
        first.moves[0].referent is not second.moves[0].referent
        and first.moves[0].span is not None
        and [(move.op, move.span) for move in first.moves] == [(move.op, move.span) for move in second.moves]
    )
