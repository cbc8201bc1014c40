"""The last stage of a rebuild: the scorer alone trains on, with everyday questions among the earlier lessons.

The encoder has not seen those questions, so the scorer meets its output as it will be in use.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from kbqa.model.options import OPTION_KINDS
from kbqa.model.runtime import Model
from kbqa.training.export import export_heads, read_heads
from kbqa.training.lessons import Lesson, made_unanswerable
from kbqa.training.refitting import refit

_EVERYDAY_IN_BATCH, _EARLIER_IN_BATCH = 13, 19
_EPOCHS = 6
_RATE = 1e-3
_UNANSWERABLE_SHARE = 0.05
_EARLIER_PER_EVERYDAY = 4
# Everyday questions have idle words, from which alone the scorer would learn to stop a long chain early.
_LONG_CHAIN, _LONG_CHAIN_WEIGHT = 3, 3
# The result is this far along the way from the old weights to the new, which forgets less.
_BLEND = 0.7


def polish(folder: Path, everyday: Sequence[Lesson], earlier: Callable[[random.Random], Lesson], seed: int) -> None:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    pool = [earlier(rng) for _ in range(_EARLIER_PER_EVERYDAY * len(everyday))]
    pool += [lesson for lesson in pool if _steps(lesson) >= _LONG_CHAIN] * (_LONG_CHAIN_WEIGHT - 1)

    def draw() -> list[Lesson]:
        new = rng.choices(everyday, k=_EVERYDAY_IN_BATCH)
        new = [made_unanswerable(each, rng) if rng.random() < _UNANSWERABLE_SHARE else each for each in new]
        return new + rng.choices(pool, k=_EARLIER_IN_BATCH)

    steps = 1 + _EPOCHS * len(everyday) // _EVERYDAY_IN_BATCH
    adapter, scorer = refit(Model(folder), draw, steps, _RATE, with_adapter=False)
    old = read_heads(folder)[1].state_dict()
    scorer.load_state_dict({name: old[name].lerp(new, _BLEND) for name, new in scorer.state_dict().items()})
    export_heads(adapter, scorer, folder)


def _steps(lesson: Lesson) -> int:
    return sum(
        isinstance(right, int) and OPTION_KINDS[options[right, 0]] == "follow" for _, options, right in lesson.decisions
    )
