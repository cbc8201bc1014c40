"""The adapter's own losses, after Wu et al. (2019): squared error, a Wasserstein critic and reconstruction."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kbqa.training.networks import identity

_CLIP = 0.1


class Weights(NamedTuple):
    """How much each loss counts. The first two compare the mapping `G` with the pseudo-targets."""

    squared: float = 0.0
    adversarial: float = 0.0
    reconstruction: float = 0.0


class AdapterLosses(nn.Module):
    def __init__(self, width: int, weights: Weights) -> None:
        super().__init__()
        self._weights = weights
        self.back = identity(width)
        self.critic = nn.Sequential(nn.Linear(width, 128), nn.LeakyReLU(), nn.Linear(128, 1))

    def forward(self, adapted: Tensor, targets: Tensor, mapping: nn.Module, general: Tensor) -> Tensor:
        """`adapted` and `targets` are of the same seen relations. `general`, to be reconstructed, may be of any."""
        weights, targets = self._weights, targets.detach()
        loss = weights.squared * _distance(adapted, targets)
        if weights.adversarial:
            loss = loss + weights.adversarial * self._contest(adapted, targets)
        if weights.reconstruction:
            loss = loss + weights.reconstruction * _distance(self.back(mapping(general)), general)
        return loss

    def _contest(self, fake: Tensor, real: Tensor) -> Tensor:
        """The critic's loss and `G`'s in one sum: each is cut off from the other's weights."""
        with torch.no_grad():
            for weight in self.critic.parameters():
                weight.clamp_(-_CLIP, _CLIP)
        critic_loss = self.critic(fake.detach()).mean() - self.critic(real).mean()
        fixed = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        return critic_loss - torch.func.functional_call(self.critic, fixed, fake).mean()


def _distance(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().sum(-1).mean()
