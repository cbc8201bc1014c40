"""A training loop that resumes from its last epoch."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

_WARM_UP = 0.05

Batch = TypeVar("Batch")
Report = Callable[[str], None]


def fit(
    module: nn.Module,
    optimiser: torch.optim.Optimizer,
    batches: Callable[[random.Random], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    *,
    epochs: int,
    seed: int,
    checkpoint: Path,
    report: Report,
) -> None:
    """The learning rates warm up, and then fall in a straight line."""
    rates, done = [group["lr"] for group in optimiser.param_groups], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        module.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["epochs"]
        report(f"resuming after epoch {done}")
    module.train()
    for epoch in range(done, epochs):
        rng = random.Random(f"{seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32))
        drawn, total, began = batches(rng), 0.0, time.process_time()
        for step, batch in enumerate(drawn):
            progress = (epoch + (step + 0.5) / len(drawn)) / epochs
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            loss = loss_of(batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
        partial = checkpoint.with_suffix(".partial")
        torch.save({"weights": module.state_dict(), "optimiser": optimiser.state_dict(), "epochs": epoch + 1}, partial)
        partial.replace(checkpoint)
        report(f"epoch {epoch + 1} of {epochs}: loss {total / len(drawn):.4f}, {time.process_time() - began:.0f} CPU s")
    module.eval()
