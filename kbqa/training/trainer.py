"""The training loop for the whole model, with checkpoints."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.features import adapter_inputs, question_inputs, text_ids
from kbqa.model.options import Wording
from kbqa.training.adversary import AdapterLosses
from kbqa.training.base import embed, fast_precision, load_base, write_lexicon
from kbqa.training.batches import IGNORED, Batch, collate, decision_loss
from kbqa.training.lessons import Lesson
from kbqa.training.networks import Adapter, General, Reader, Scorer, Trunk

BATCH = 48
# Lessons are drawn for this many batches at once, and batched by length.
_ROUND = 20
_CHECKPOINT_ROUNDS = 10
_PSEUDO_TARGET_SHARE = 0.15
_TAG_WEIGHT = 4.0


class Trainer(nn.Module):
    """Without `adapter_losses`, only detection trains `G`; that is for the ablation."""

    def __init__(self, work: Path, adapter_losses: bool = True) -> None:
        super().__init__()
        self._adapter_losses = adapter_losses
        base = load_base()
        self._work = work
        self.trunk, self.general = Trunk(base), General(base)
        self.reader, self.adapter, self.scorer = Reader(base), Adapter(), Scorer()
        self.lexicon = write_lexicon(self.trunk, self.general, work)
        self._embedded: dict[str, np.ndarray] = {}

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._embedded]:
            vectors = embed(self.trunk, self.general, [text_ids(self.lexicon, text) for text in new])
            self._embedded.update(zip(new, vectors.numpy(), strict=True))
        return np.array([self._embedded[text] for text in texts])

    def _loss(self, batch: Batch, losses: AdapterLosses, free_targets: bool) -> tuple[Tensor, Tensor]:
        inputs = {key: torch.from_numpy(array) for key, array in question_inputs(self.lexicon, batch.sentences).items()}
        with fast_precision():
            words, tags = self.reader(self.trunk(inputs["ids"]), **inputs)
        extra = [_TAG_WEIGHT * functional.nll_loss(tags.transpose(1, 2), batch.tags, ignore_index=IGNORED).nan_to_num()]

        def vectors(wordings: list[Wording]) -> Tensor:
            context, *rest = map(torch.from_numpy, adapter_inputs(self.lexicon, wordings, self._embed).values())
            if self._adapter_losses and not free_targets:
                extra.append(losses(self.adapter.mapping, context))
            with fast_precision():
                adapted = self.adapter.mapping(context).float()
                return self.adapter.join(losses.with_targets(wordings, adapted) if free_targets else adapted, *rest)

        loss, flawless = decision_loss(self.scorer, batch, words, tags.detach(), vectors)
        return loss + sum(extra), flawless

    def fit(
        self,
        draw: Callable[[random.Random], tuple[str, Lesson]],
        seen: Sequence[str],
        steps: int,
        seed: int,
        report: Callable[[str], None],
    ) -> None:
        """Train on lessons from `draw`, which names each one's source. `seen` are the seen relations' contexts."""
        losses = AdapterLosses(seen, torch.from_numpy(self._embed(seen)))
        learners = nn.ModuleList([self.reader, self.adapter, self.scorer, losses])
        slow = [*self.reader.layers.parameters(), *self.adapter.mapping.parameters(), *losses.back.parameters()]
        medium = [*self.adapter.hidden.parameters(), *self.adapter.by_role.parameters(), *losses.critic.parameters()]
        fast = [weight for weight in learners.parameters() if not any(weight is other for other in (*slow, *medium))]
        rates = (1.3e-4, 4e-4, 2e-3)
        groups = [{"params": group, "lr": rate} for group, rate in zip((slow, medium, fast), rates, strict=True)]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        checkpoint, step = self._work / "checkpoint.pt", 0
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            learners.load_state_dict(saved["weights"])
            optimiser.load_state_dict(saved["optimiser"])
            step = saved["step"]
            report(f"resuming at step {step}")
        began, results = time.monotonic(), defaultdict(list)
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
                free_targets = self._adapter_losses and step <= steps * _PSEUDO_TARGET_SHARE
                loss, flawless = self._loss(batch, losses, free_targets)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(learners.parameters(), 3.0)
                optimiser.step()
                for lesson, right in zip(batch.lessons, flawless.tolist(), strict=True):
                    results[sources[id(lesson)]].append(right)
            if step % (_ROUND * _CHECKPOINT_ROUNDS) == 0 or step == steps:
                partial = checkpoint.with_suffix(".partial")
                torch.save(
                    {"weights": learners.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, partial
                )
                partial.replace(checkpoint)
                shares = ", ".join(f"{source} {np.mean(rights):.0%}" for source, rights in sorted(results.items()))
                report(f"step {step} of {steps}, {time.monotonic() - began:.0f} s; lessons right: {shares}")
                results.clear()
        self.eval()
