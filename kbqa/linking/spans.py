"""The spans that the mention tagger proposes."""

import numpy as np

from kbqa.model.words import Sentence, Span

OUTSIDE, BEGINS, CONTINUES = range(3)
_LONGEST_NAME = 24


def propose_spans(sentence: Sentence, tags: np.ndarray, floor: float, most: int) -> dict[Span, float]:
    """The likeliest spans with their log-probabilities, best first. `tags` has a row of three for each word."""
    begins, continues = tags[:, BEGINS].tolist(), tags[:, CONTINUES].tolist()
    stops = [*np.logaddexp(tags[1:, OUTSIDE], tags[1:, BEGINS]).tolist(), 0.0]
    keys = sentence.keys
    scored = []
    for start, key in enumerate(keys):
        score = begins[start]
        for last in range(start, min(start + _LONGEST_NAME, len(keys)) if key else 0):
            score += continues[last] if last > start else 0
            if score < floor:
                break
            if keys[last]:
                scored.append((score + stops[last], (start, last + 1)))
    scored.sort(reverse=True)
    return {span: score for score, span in scored[:most] if score >= floor}
