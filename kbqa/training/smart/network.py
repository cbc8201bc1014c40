"""The relation-set head: picks a question's relations one after another, until it stops."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.relation.sets.decoding import MOST_CHOICES
from kbqa.relation.sets.matching import CHANNELS, SUMMARIES, WIDTH
from kbqa.training.networks import WORD_WIDTH

WORD_INPUTS = WIDTH + 3 + WORD_WIDTH
STATE = 192
KEY = 128
_HEADS = 4
_GATES = 2
_JUDGE = 48


class Head(nn.Module):
    def __init__(self, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.word = nn.Linear(WORD_INPUTS + 2 * CHANNELS, STATE)
        self.whole = nn.Linear(WIDTH, STATE)
        self.context = nn.LSTM(STATE, STATE // 2, batch_first=True, bidirectional=True)
        self.norm = nn.LayerNorm(STATE)
        self.recall = nn.Linear((MOST_CHOICES - 1) * KEY, STATE)
        self.word_keys = nn.Linear(STATE, _JUDGE)
        self.state_keys = nn.Linear(STATE, _JUDGE)
        self.covered = nn.Linear(CHANNELS, _JUDGE)
        self.attend = nn.Linear(_JUDGE, _HEADS + _GATES)
        self.digest = nn.Linear((_HEADS + 1) * STATE + _JUDGE, STATE)
        self.expand, self.contract = nn.Linear(STATE, 2 * STATE), nn.Linear(2 * STATE, STATE)
        self.final_norm = nn.LayerNorm(STATE)
        self.query = nn.Linear(STATE, KEY)
        self.stop = nn.Linear(STATE, 1)
        features = CHANNELS * (_HEADS + _GATES) + SUMMARIES + 3
        self.compare = nn.Linear(features, _JUDGE)
        self.steer = nn.Linear(STATE, 2 * _JUDGE)
        self.verdict = nn.Linear(_JUDGE, 1)

    def forward(
        self,
        words: Tensor,
        gist: Tensor,
        style: Tensor,
        matches: Tensor,
        summaries: Tensor,
        keys: Tensor,
        *state: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """After each prefix: a query for all choices' keys, a bonus for each on the shortlist, and the logit to stop.

        `matches`, `summaries` and `keys` describe the shortlist. `state` is, for each prefix, the keys of its choices
        and how often it has taken each choice on the shortlist. The questions of a batch are equally long.
        """
        chosen, taken = state
        # How well each word matches the names that the question spells out in full, by label and by alias.
        spelt = [(matches * summaries[..., column, None, None] ** 4).amax(1) for column in (3, 8)]
        inputs = [words[..., : WIDTH + 3], words[..., WIDTH + 3 :] * 8, torch.cat(spelt, 1).transpose(1, 2) * 2]
        whole = self.whole(self.dropout(gist * 10)) + style
        hidden = self.word(self._drop_features(torch.cat(inputs, -1))) + style[:, None]
        with torch.autocast("cpu", enabled=False):
            hidden = hidden.float()
            hidden = self._drop_features(self.norm(hidden + 3 * self.context(hidden)[0]))

        before = whole[:, None] + self.recall(chosen[..., :KEY].flatten(2) * 2)
        covered = (taken @ matches.flatten(2)).unflatten(-1, (CHANNELS, -1)).transpose(2, 3)
        notes = self.word_keys(hidden)[:, None] + self.state_keys(before)[:, :, None] + self.covered(covered * 2)
        notes = functional.relu(notes)
        pointing, gating = self.attend(notes).transpose(2, 3).split([_HEADS, _GATES], 2)
        attention = (pointing * 2).softmax(-1)
        seen = (attention.flatten(1, 2) @ hidden).reshape(before.shape[0], -1, _HEADS * STATE)
        thought = before + self.digest(torch.cat([seen, before, notes.amax(2)], -1))
        thought = self.final_norm(thought + self.contract(self.dropout(functional.gelu(self.expand(thought)))))
        queries = self.query(self.dropout(thought))
        queries = torch.cat([queries, torch.ones_like(queries[..., :1])], -1)

        weights = torch.cat([attention * 2, gating.sigmoid()], 2).flatten(1, 2)
        pooled = weights @ matches.flatten(1, 2).transpose(1, 2)
        pooled = pooled.unflatten(1, (-1, _HEADS + _GATES)).unflatten(-1, (-1, CHANNELS)).transpose(2, 3).flatten(3)
        by_key = queries @ keys.transpose(1, 2)
        own = torch.stack(
            [taken * 2, (by_key - by_key.amax(-1, keepdim=True)) * 0.2, keys[:, None, :, KEY] + 0 * taken], -1
        )
        features = torch.cat([pooled, summaries[:, None].expand(-1, taken.shape[1], -1, -1) * 2, own], -1)
        shift, scale = self.steer(thought)[:, :, None].chunk(2, -1)
        bonuses = self.verdict(functional.relu(self.compare(features) + shift * 0.3) * (1 + scale * 0.3))[..., 0]
        return queries, bonuses * 4, self.stop(thought) * 2 + 6

    def _drop_features(self, words: Tensor) -> Tensor:
        """Dropout with one mask for all of a question's words, which is far cheaper to draw."""
        return words * self.dropout(torch.ones_like(words[:, :1])) if self.training else words


class Vocabulary(nn.Module):
    """What is learned of one vocabulary: its habits, and a shift and bias for each relation that is not rare."""

    def __init__(self, vectors: Tensor, counts: Tensor, least_count: int) -> None:
        super().__init__()
        self.vectors = vectors
        self.common = (counts >= least_count).nonzero()[:, 0]
        self.prior = 0.5 * (counts / least_count).clamp(min=1).log()
        self.shifts = nn.Parameter(torch.zeros(len(self.common), KEY + 1))
        self.style = nn.Parameter(torch.randn(STATE) * 0.3)

    def own(self) -> Tensor:
        return functional.pad(self.prior[:, None], (KEY, 0)).index_add(0, self.common, self.shifts)
