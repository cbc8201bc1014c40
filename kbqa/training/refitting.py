"""Trains on from a model folder's scorer, and perhaps its adapter. The encoder runs as it does in use."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from kbqa.model.features import adapter_inputs
from kbqa.model.options import Wording
from kbqa.model.runtime import Model
from kbqa.training.batches import collate, decision_loss
from kbqa.training.export import read_heads
from kbqa.training.lessons import Lesson
from kbqa.training.networks import Adapter, Scorer


def refit(
    model: Model, draw: Callable[[], list[Lesson]], steps: int, rate: float, *, with_adapter: bool
) -> tuple[Adapter, Scorer]:
    """`draw` gives each step's batch."""
    adapter, scorer = read_heads(model.folder)
    weights = [*(adapter.parameters() if with_adapter else ()), *scorer.parameters()]
    optimiser = torch.optim.AdamW(weights, rate, weight_decay=0)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    encode = cache(model.encode)

    def vectors(wordings: list[Wording]) -> Tensor:
        if not with_adapter:
            return torch.from_numpy(np.array(model.vectors(wordings)))
        return adapter(*map(torch.from_numpy, adapter_inputs(model.lexicon, wordings, model.embed).values()))

    for _ in range(steps):
        batch = collate(draw(), model.lexicon)
        encoded = [encode(sentence) for sentence in batch.sentences]
        words, tags = (
            nn.utils.rnn.pad_sequence([torch.from_numpy(getattr(each, part)) for each in encoded], batch_first=True)
            for part in ("words", "tags")
        )
        optimiser.zero_grad()
        decision_loss(scorer, batch, words, tags, vectors)[0].backward()
        nn.utils.clip_grad_norm_(weights, 3.0)
        optimiser.step()
        schedule.step()
    return adapter, scorer
