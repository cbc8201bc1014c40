"""HR-BiLSTM (Yu et al. 2017), with a mapping of its relation-level vectors."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.features import pad
from kbqa.relation.hr_bilstm import iri_tokens
from kbqa.training.base import fast_precision
from kbqa.training.export import Signature, export_network
from kbqa.training.networks import identity
from kbqa.training.wu.vectors import Vectors

_HIDDEN = 256
_DROPOUT = 0.2


class _QuestionNetwork(nn.Module):
    """Two BiLSTMs with a residual connection, max-pooled. Texts in one call have one length."""

    def __init__(self, shared: nn.LSTM) -> None:
        super().__init__()
        self.lower = shared
        self.upper = nn.LSTM(2 * _HIDDEN, _HIDDEN, batch_first=True, bidirectional=True)

    def forward(self, words: Tensor) -> Tensor:
        lower = self.lower(words)[0]
        return functional.normalize((lower + self.upper(lower)[0]).float().amax(1))


class _RelationNetwork(nn.Module):
    """The question's lower BiLSTM over the word-level and the relation-level view, max-pooled together."""

    def __init__(self, shared: nn.LSTM) -> None:
        super().__init__()
        self.lower = shared

    def pool(self, vectors: Tensor) -> Tensor:
        return self.lower(vectors)[0].float().amax(1)

    def join(self, pooled_words: Tensor, level: Tensor) -> Tensor:
        return functional.normalize(torch.maximum(pooled_words, self.pool(level[:, None])))

    def forward(self, words: Tensor, level: Tensor) -> Tensor:
        return self.join(self.pool(words), level)


class Network(nn.Module):
    def __init__(self, general: Vectors) -> None:
        super().__init__()
        self.general = general
        width = general.word_vectors.shape[1]
        self.words = nn.Embedding.from_pretrained(general.word_vectors.clone(), freeze=False, sparse=True)
        # Fine-tuned, these are the paper's pseudo-targets.
        self.levels = nn.Parameter(general.relation_vectors.clone())
        self.mapping = identity(width)
        shared = nn.LSTM(width, _HIDDEN, batch_first=True, bidirectional=True)
        self.question, self.relation = _QuestionNetwork(shared), _RelationNetwork(shared)
        spelt = general.word_rows([iri_tokens(iri) for iri in general.relations])
        self._spelt, self._lengths = torch.from_numpy(pad(spelt)), torch.tensor([len(each) for each in spelt])

    def level_vectors(self, rows: Tensor, mapped: bool) -> Tensor:
        if mapped:
            return functional.dropout(self.mapping(self.general.relation_vectors[rows]), _DROPOUT, self.training)
        return functional.embedding(rows, self.levels)

    def encode_questions(self, ids: Tensor) -> Tensor:
        # Masking the names leaves many questions alike.
        distinct, places = ids.unique(dim=0, return_inverse=True)
        with fast_precision():
            return self.question(self.words(distinct))[places]

    def encode_relations(self, rows: Tensor, mapped: bool) -> Tensor:
        lengths = self._lengths[rows]
        groups = [(lengths == length).nonzero()[:, 0] for length in lengths.unique()]
        with fast_precision():
            pooled = [self.relation.pool(self.words(self._spelt[rows[at], : lengths[at[0]]])) for at in groups]
            return self.relation.join(torch.cat(pooled)[torch.cat(groups).argsort()], self.level_vectors(rows, mapped))

    def export(self, out: Path, mapped: bool) -> None:
        self.eval()
        levels = self.level_vectors(torch.arange(len(self.levels)), mapped)
        tuned = self.general._replace(word_vectors=self.words.weight, relation_vectors=levels)
        tuned.save(out / "vectors.npz", np.float16)
        words: Signature = {"words": ((1, "words", levels.shape[1]), False)}
        export_network(self.question, words, 1, out / "question.onnx")
        export_network(self.relation, words | {"level": ((1, levels.shape[1]), False)}, 1, out / "relation.onnx")
