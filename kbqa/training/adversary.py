"""The adapter's own losses, after Wu et al. (2019): pseudo-targets, a Wasserstein critic and reconstruction."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.options import Wording
from kbqa.training.networks import WIDE

_CLIP = 0.1
_SAMPLE = 128
_ADVERSARIAL_WEIGHT = 0.05
_RECONSTRUCTION_WEIGHT = 0.2


class AdapterLosses(nn.Module):
    """Each seen relation first gets a freely tuned vector. `G` then takes over, drawn towards those vectors."""

    def __init__(self, seen: Sequence[str], general: Tensor) -> None:
        super().__init__()
        self._rows = {context: row for row, context in enumerate(seen)}
        self._general = general
        self.targets = nn.Parameter(general.clone())
        self.back = nn.Linear(WIDE, WIDE)
        nn.init.eye_(self.back.weight)
        nn.init.zeros_(self.back.bias)
        self.critic = nn.Sequential(nn.Linear(WIDE, 128), nn.LeakyReLU(), nn.Linear(128, 1))

    def with_targets(self, wordings: Sequence[Wording], adapted: Tensor) -> Tensor:
        rows = torch.tensor([self._rows.get(wording.context, -1) for wording in wordings])
        return torch.where(rows[:, None] >= 0, functional.embedding(rows.clamp(min=0), self.targets), adapted)

    def forward(self, mapping: nn.Module, general: Tensor) -> Tensor:
        """The critic's loss and `G`'s in one sum: each is cut off from the other's weights. `general` may be unseen."""
        with torch.no_grad():
            for weight in self.critic.parameters():
                weight.clamp_(-_CLIP, _CLIP)
        rows = torch.randint(len(self._general), (_SAMPLE,))
        fake, real = mapping(self._general[rows]), self.targets[rows].detach()
        critic_loss = self.critic(fake.detach()).mean() - self.critic(real).mean()
        fixed = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        adversarial = -torch.func.functional_call(self.critic, fixed, fake).mean()
        general = general[:_SAMPLE]
        reconstruction = (self.back(mapping(general)) - general).square().sum(-1).mean()
        return _ADVERSARIAL_WEIGHT * (critic_loss + adversarial) + _RECONSTRUCTION_WEIGHT * reconstruction
