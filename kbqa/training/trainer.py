"""The training loop for the whole model, with checkpoints."""

import gc
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.features import adapter_inputs, question_inputs, text_ids
from kbqa.model.options import Wording
from kbqa.training.adversary import AdapterLosses, Weights
from kbqa.training.base import embed, fast_precision, load_base, write_lexicon
from kbqa.training.batches import IGNORED, Batch, collate, decision_loss
from kbqa.training.checkpoints import save_checkpoint
from kbqa.training.lessons import Lesson
from kbqa.training.networks import WIDE, Adapter, General, Reader, Scorer, Trunk

BATCH = 48
# Lessons are drawn for this many batches at once, and batched by length.
_ROUND = 20
_CHECKPOINT_ROUNDS = 10
_PSEUDO_TARGET_SHARE = 0.15
_TAG_WEIGHT = 4.0
_SAMPLE = 128
_OFFSET_SCALE = 2.0
ADAPTER_LOSSES = Weights(adversarial=0.05, reconstruction=0.2)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The lessons are millions of objects that the collector would otherwise walk again and again."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class _PseudoTargets(nn.Module):
    """Each seen relation first gets a freely tuned vector. `G` then takes over, drawn towards those vectors."""

    def __init__(self, seen: Sequence[str], general: Tensor, weights: Weights) -> None:
        super().__init__()
        self._rows = {context: row for row, context in enumerate(seen)}
        self._general = general
        self.vectors = nn.Parameter(general.clone())
        self.losses = AdapterLosses(WIDE, weights)

    def in_place_of(self, adapted: Tensor, wordings: Sequence[Wording]) -> Tensor:
        rows = torch.tensor([self._rows.get(wording.context, -1) for wording in wordings])
        return torch.where(rows[:, None] >= 0, functional.embedding(rows.clamp(min=0), self.vectors), adapted)

    def forward(self, mapping: nn.Module, general: Tensor) -> Tensor:
        rows = torch.randint(len(self._general), (_SAMPLE,))
        return self.losses(mapping(self._general[rows]), self.vectors[rows], mapping, general[:_SAMPLE])


class Trainer(nn.Module):
    """With no weight on any of the `adapter_losses`, only detection trains `G`.

    Each context in `offset` has a vector of its own added to `G`'s, in training only. It takes up what is true of
    that relation alone, such as never being asked about.
    """

    def __init__(self, work: Path, adapter_losses: Weights = ADAPTER_LOSSES, offset: Sequence[str] = ()) -> None:
        super().__init__()
        self._offset_rows = {context: row for row, context in enumerate(offset, 1)}
        self._offsets = nn.Embedding.from_pretrained(torch.zeros(len(offset) + 1, WIDE), freeze=False, padding_idx=0)
        self._adapter_losses = adapter_losses
        base = load_base()
        self.trunk, self.general = Trunk(base), General(base)
        self.reader, self.adapter, self.scorer = Reader(base), Adapter(), Scorer()
        self.lexicon = write_lexicon(self.trunk, self.general, work)
        self._embedded: dict[str, np.ndarray] = {}

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._embedded]:
            vectors = embed(self.trunk, self.general, [text_ids(self.lexicon, text) for text in new])
            self._embedded.update(zip(new, vectors.numpy(), strict=True))
        return np.array([self._embedded[text] for text in texts])

    def _loss(self, batch: Batch, targets: _PseudoTargets, free_targets: bool) -> tuple[Tensor, Tensor]:
        inputs = {key: torch.from_numpy(array) for key, array in question_inputs(self.lexicon, batch.sentences).items()}
        with fast_precision():
            words, tags = self.reader(self.trunk(inputs["ids"]), **inputs)
        extra = [_TAG_WEIGHT * functional.nll_loss(tags.transpose(1, 2), batch.tags, ignore_index=IGNORED).nan_to_num()]

        def vectors(wordings: list[Wording]) -> Tensor:
            context, *rest = map(torch.from_numpy, adapter_inputs(self.lexicon, wordings, self._embed).values())
            if any(self._adapter_losses) and not free_targets:
                extra.append(targets(self.adapter.mapping, context))
            rows = torch.tensor([self._offset_rows.get(wording.context, 0) for wording in wordings])
            with fast_precision():
                adapted = self.adapter.mapping(context).float() + _OFFSET_SCALE * self._offsets(rows)
                return self.adapter.join(targets.in_place_of(adapted, wordings) if free_targets else adapted, *rest)

        loss, flawless = decision_loss(self.scorer, batch, words, tags.detach(), vectors)
        return loss + sum(extra), flawless

    @_without_collecting()
    def fit(
        self,
        draw: Callable[[random.Random], tuple[str, Lesson]],
        seen: Sequence[str],
        steps: int,
        seed: int,
        report: Callable[[str], None],
        checkpoint: Path,
    ) -> None:
        """Train on lessons from `draw`, which names each one's source. `seen` are the seen relations' contexts."""
        targets = _PseudoTargets(seen, torch.from_numpy(self._embed(seen)), self._adapter_losses)
        losses = targets.losses
        learners = nn.ModuleList([self.reader, self.adapter, self.scorer, targets, self._offsets])
        slow = [*self.reader.layers.parameters(), *self.adapter.mapping.parameters(), *losses.back.parameters()]
        medium = [*self.adapter.hidden.parameters(), *self.adapter.by_role.parameters(), *losses.critic.parameters()]
        fast = [weight for weight in learners.parameters() if not any(weight is other for other in (*slow, *medium))]
        rates = (1.3e-4, 4e-4, 2e-3)
        groups = [{"params": group, "lr": rate} for group, rate in zip((slow, medium, fast), rates, strict=True)]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        step = 0
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            learners.load_state_dict(saved["weights"])
            optimiser.load_state_dict(saved["optimiser"])
            step = saved["step"]
            report(f"resuming at step {step}")
        began, results = time.monotonic(), defaultdict(list)
        needs_targets = self._adapter_losses.squared or self._adapter_losses.adversarial
        free_steps = steps * _PSEUDO_TARGET_SHARE if needs_targets else 0
        learners.train()
        while step < steps:
            rng = random.Random(f"{seed}/{step}")
            torch.manual_seed(rng.getrandbits(32))
            drawn = sorted((draw(rng) for _ in range(_ROUND * BATCH)), key=lambda pair: len(pair[1].marks))
            self._embed([text for _, lesson in drawn for wording in lesson.wordings for text in wording[:2]])
            sources = {id(lesson): source for source, lesson in drawn}
            for start in rng.sample(range(0, len(drawn), BATCH), min(_ROUND, steps - step)):
                step += 1
                for group, rate in zip(optimiser.param_groups, rates, strict=True):
                    group["lr"] = rate * min(step / 100, 1.01 - step / steps)
                batch = collate([lesson for _, lesson in drawn[start : start + BATCH]], self.lexicon)
                loss, flawless = self._loss(batch, targets, step <= free_steps)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(learners.parameters(), 3.0)
                optimiser.step()
                for lesson, right in zip(batch.lessons, flawless.tolist(), strict=True):
                    results[sources[id(lesson)]].append(right)
            if step % (_ROUND * _CHECKPOINT_ROUNDS) == 0 or step == steps:
                save_checkpoint(checkpoint, weights=learners.state_dict(), optimiser=optimiser.state_dict(), step=step)
                shares = ", ".join(f"{source} {np.mean(rights):.0%}" for source, rights in sorted(results.items()))
                report(f"step {step} of {steps}, {time.monotonic() - began:.0f} s; lessons right: {shares}")
                results.clear()
        self.eval()
