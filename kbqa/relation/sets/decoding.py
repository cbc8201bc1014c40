"""From the head's next-choice probabilities to the set of relations with the best expected F1."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

MOST_CHOICES = 3
# Marks the places of a prefix that are not filled yet.
UNFILLED = -1
_BEAM = 12
_NEGLIGIBLE = 0.002
_WEIGHED = 8

# Choices by their rows, in order of row, with the probability that the question needs just those.
Readings = Mapping[tuple[int, ...], float]


def likely_readings(next_logits: Callable[[np.ndarray], np.ndarray]) -> Readings:
    """A beam search. `next_logits` takes prefixes, and scores every choice after each, and then stopping."""
    readings: dict[tuple[int, ...], float] = defaultdict(float)
    prefixes, weights = np.full((1, MOST_CHOICES), UNFILLED), np.ones(1, np.float32)
    for place in range(MOST_CHOICES):
        logits = next_logits(prefixes[:, :-1])
        joint = np.exp(logits - logits.max(1, keepdims=True))
        joint *= (weights / joint.sum(1))[:, None]
        for prefix, stopping in zip(prefixes.tolist(), joint[:, -1].tolist(), strict=True):
            readings[tuple(sorted(prefix[:place]))] += stopping
        going = joint[:, :-1].ravel()
        kept = np.flatnonzero(going >= (min(_NEGLIGIBLE, going.max()) if place == 0 else _NEGLIGIBLE))
        if not len(kept):
            return readings
        kept = kept[np.argsort(-going[kept], kind="stable")[: _BEAM * (place + 1)]]
        parents, rows = np.divmod(kept, logits.shape[1] - 1)
        prefixes, weights = prefixes[parents], going[kept]
        prefixes[:, place] = rows
    for prefix, weight in zip(prefixes.tolist(), weights.tolist(), strict=True):
        readings[tuple(sorted(prefix))] += weight
    return readings


def best_set(
    readings: Readings, relations: Sequence[tuple[str, ...]]
) -> tuple[list[tuple[str, float]], dict[str, float]]:
    """The relations to give, each with its probability; and the probability of every relation in some reading.

    Each relation given must fill a place of its own in a reading to count as right there, so nothing is gained by
    repeating one or by listing several that mean the same.
    """
    uses = [Counter(relation for row in reading for relation in relations[row]) for reading in readings]
    weights = np.array(list(readings.values()))
    # The probability that a relation is needed at least once, at least twice, and so on.
    needed: dict[tuple[str, int], float] = defaultdict(float)
    for counts, weight in zip(uses, readings.values(), strict=True):
        for relation, count in counts.items():
            for times in range(1, count + 1):
                needed[relation, times] += weight
    offered = sorted(needed, key=lambda pair: -needed[pair])[:_WEIGHED]
    unfilled = [[relations[row] for row in reading] for reading in readings]
    sizes, right = np.array([len(reading) for reading in readings]), np.zeros(len(readings))
    chosen: list[tuple[str, int]] = []
    reached = 0.0
    while offered:
        fills = np.array([[any(name in place for place in places) for places in unfilled] for name, _ in offered])
        expected = 2 * (right + fills) / (sizes + len(chosen) + 1) @ weights
        if expected[best := int(expected.argmax())] <= reached:
            break
        reached, right = expected[best], right + fills[best]
        chosen.append(offered.pop(best))
        for places in (places for places, filled in zip(unfilled, fills[best], strict=True) if filled):
            places.remove(next(place for place in places if chosen[-1][0] in place))
    if readings.get((), 0) > max(reached, 0.5):
        chosen = []
    once = {relation: min(weight, 1.0) for (relation, times), weight in needed.items() if times == 1}
    return [(pair[0], min(needed[pair], 1.0)) for pair in chosen], once
