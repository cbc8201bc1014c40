"""How likely the best candidate is to be right."""

import math
from collections.abc import Mapping, Sequence

from kbqa.answer.candidates import Candidate
from kbqa.answer.moves import Move
from kbqa.answer.search import Derivation

# A reading is given as the answer from this confidence on.
THRESHOLD = 0.5
_TINY = 1e-3


def signals(candidate: Candidate, rivals: Sequence[Candidate], dead_ends: Sequence[Derivation]) -> dict[str, float]:
    """What the calibration weighs. How a namesake, or a synonymous relation, would fare casts no doubt on a reading."""
    sense = [move.sense for move in candidate.moves]
    others = [
        rival
        for rival in rivals
        if not _from_namesake(candidate, rival.moves) and [move.sense for move in rival.moves] != sense
    ]
    dead_end = next((end for end in dead_ends if not _from_namesake(candidate, end.state.moves)), None)
    own, account = min(candidate.probability, 1.0), candidate.account

    def odds_against(probability: float) -> float:
        return math.log1p(probability / (own + _TINY))

    return {
        "bias": 1.0,
        "probability": math.log(own + _TINY),
        "doubt": math.log(1 - own + 0.01),
        "other_answer": odds_against(max((rival.probability for rival in others if rival.values), default=0)),
        "missing_fact": odds_against(max((rival.probability for rival in others if not rival.values), default=0)),
        "dead_end": odds_against(math.exp(dead_end.score) if dead_end else 0),
        "name_cost": sum(move.referent.cost for move in candidate.moves if move.referent),
        "stray_classes": account.stray_classes,
        "other_class": account.other_class,
        "other_kind": account.other_kind,
        "stray_names": account.stray_names,
        "stray_noun": account.stray_noun,
        "stray_words": math.log1p(account.stray_words),
        "weakest_step": account.weakest_step,
        "moves": math.log(len(candidate.moves) - 1),
        "nothing_found": float(candidate.outcome.value == 0),
    }


def confidence(found: Mapping[str, float], calibration: Mapping[str, float]) -> float:
    """The logistic of the weighed signals; without a calibration, the model's own probability."""
    if not calibration:
        return min(math.exp(found["probability"]), 1.0)
    return 1 / (1 + math.exp(-max(sum(weight * found[name] for name, weight in calibration.items()), -50)))


def _from_namesake(candidate: Candidate, moves: Sequence[Move]) -> bool:
    own, other = candidate.moves[0].referent, moves[0].referent if moves else None
    return bool(own and other and own is not other and own.span == other.span)
