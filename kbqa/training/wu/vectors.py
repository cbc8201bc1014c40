"""General embeddings, with words and relations in one space: our stand-in for JointNRE, or a user's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer

from kbqa.errors import InputError
from kbqa.evaluation.files import numbered_lines, reading, tab_fields
from kbqa.relation.hr_bilstm import ENTITY, UNKNOWN, iri_tokens
from kbqa.terms import freebase_iri
from kbqa.training.base import embed, load_base
from kbqa.training.networks import BASE_ENCODER, General, Trunk

WIDTH = 300
_BATCH = 4096
_EPOCHS = 2
_TRANSE_MARGIN = 1.0
_TEXT_WEIGHT = 2.0
_RIDGE = 1.0


class Vectors(NamedTuple):
    """`words` opens with the unknown word and the entity's token."""

    words: list[str]
    word_vectors: Tensor
    relations: list[str]
    relation_vectors: Tensor

    def word_rows(self, texts: Sequence[Sequence[str]]) -> list[list[int]]:
        rows = {word: row for row, word in enumerate(self.words)}
        return [[rows.get(token, 0) for token in tokens] for tokens in texts]

    def save(self, path: Path, precision: type = np.float32) -> None:
        arrays = {
            name: value.detach().numpy().astype(precision) if isinstance(value, Tensor) else np.array(value)
            for name, value in self._asdict().items()
        }
        with path.with_suffix(".partial").open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        path.with_suffix(".partial").replace(path)

    @classmethod
    def load(cls, path: Path) -> "Vectors":
        with np.load(path) as stored:
            words, relations = (torch.from_numpy(stored[f"{name}_vectors"]).float() for name in ("word", "relation"))
            return cls(stored["words"].tolist(), words, stored["relations"].tolist(), relations)


def read_vectors(path: Path, relations: list[str]) -> Vectors:
    """A file in word2vec's or GloVe's text format. A relation that it lacks stands where its words do."""
    found: dict[str, np.ndarray] = {}
    for number, (place, line) in enumerate(numbered_lines(path)):
        name, *cells = line.split()
        if number == 0 and len(cells) == 1 and (name + cells[0]).isdecimal():
            continue
        with reading(place):
            vector = np.array(cells, np.float32)
            width = len(next(iter(found.values()), vector))
            if len(vector) != width or not width or not np.isfinite(vector).all():
                raise ValueError(f"expected a word or relation, and then {width or 'some'} finite numbers")
        # A word written in lower case goes before one that only becomes so.
        if name == name.lower() or name.lower() not in found:
            found[name.lower()] = vector
    known = set(relations)
    given = {iri: found.pop(name) for name in list(found) if (iri := freebase_iri(name)) in known}
    words = [word for word in found if word not in (UNKNOWN, ENTITY)]
    if not words:
        raise InputError(f"{path} holds no word vectors")
    vectors = _with_word_means(words, torch.from_numpy(np.array([found[word] for word in words])), relations)
    vectors.relation_vectors.mul_(vectors.word_vectors[2:].norm(dim=1).mean())
    for row, iri in enumerate(relations):
        if iri in given:
            vectors.relation_vectors[row] = torch.from_numpy(given[iri])
    return vectors


def _with_word_means(words: list[str], table: Tensor, relations: list[str]) -> Vectors:
    special = torch.randn(2, table.shape[1], generator=torch.Generator().manual_seed(0)) * table.std()
    vectors = Vectors([UNKNOWN, ENTITY, *words], torch.cat([special, table]), relations, table)
    means = [vectors.word_vectors[rows].mean(0) for rows in vectors.word_rows([iri_tokens(iri) for iri in relations])]
    return vectors._replace(relation_vectors=functional.normalize(torch.stack(means)))


def text_vectors(relations: list[str]) -> Vectors:
    """The base encoder's vector for each word on its own, in place of vectors learned from Wikipedia."""
    tokenizer, base = AutoTokenizer.from_pretrained(BASE_ENCODER), load_base()
    whole = {piece for piece in tokenizer.get_vocab() if piece.isascii() and not piece.startswith(("##", "["))}
    words = sorted(whole.union(["'s", "n't"], *map(iri_tokens, relations)) - {UNKNOWN})
    table = embed(Trunk(base), General(base), tokenizer(words)["input_ids"])
    table -= table.mean(0)
    axes = torch.linalg.eigh(table.T @ table).eigenvectors[:, -WIDTH:]
    return _with_word_means(words, functional.normalize(table @ axes), relations)


def read_triples(path: Path, relations: list[str]) -> Tensor:
    """Rows of (subject, relation, object) numbers, for the facts of `relations`."""
    rows = {iri: row for row, iri in enumerate(relations)}
    entities: dict[str, int] = {}
    triples = []
    for place, line in numbered_lines(path):
        with reading(place):
            subject, relation, objects = tab_fields(line, "subject", "relation", "objects")
        if (row := rows.get(freebase_iri(relation))) is not None:
            head = entities.setdefault(subject, len(entities))
            triples += [(head, row, entities.setdefault(each, len(entities))) for each in objects.split()]
    if not triples:
        raise InputError(f"{path} has no fact of any relation in the relation list")
    return torch.tensor(triples)


def transe(triples: Tensor, text: Vectors, seed: int, *, joint: bool) -> Tensor:
    """Relation vectors by TransE. If `joint`, each is also drawn towards its words, and so lies in their space."""
    torch.manual_seed(seed)
    worded = text.relation_vectors
    count = int(triples[:, ::2].max()) + 1
    entities = nn.Embedding.from_pretrained(torch.randn(count, worded.shape[1]) * 0.01, freeze=False, sparse=True)
    relations = nn.Parameter(worded.clone() if joint else functional.normalize(torch.randn_like(worded)))
    optimisers = torch.optim.SGD(entities.parameters(), lr=0.1), torch.optim.Adam([relations], lr=0.005)
    for batch in (batch for _ in range(_EPOCHS) for batch in triples[torch.randperm(len(triples))].split(_BATCH)):
        ends = torch.stack([batch[:, 0], batch[:, 2], torch.randint(count, (len(batch),))])
        head, tail, other = entities(ends).unbind()
        units = functional.normalize(relations)
        step = functional.embedding(batch[:, 1], units)
        half = len(batch) // 2
        corrupt = torch.cat([other[:half] - tail[:half], head[half:] - other[half:]])
        loss = functional.relu(_TRANSE_MARGIN + (head - tail + step).norm(dim=1) - (corrupt + step).norm(dim=1)).sum()
        if joint:
            facts = torch.bincount(batch[:, 1], minlength=len(units))
            loss = loss + _TEXT_WEIGHT * facts @ (1 - (units * worded).sum(1))
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        with torch.no_grad():
            used = ends.unique()
            entities.weight[used] = entities.weight[used].renorm(2, 0, 1)
    return functional.normalize(relations.detach())


def joint_vectors(triples: Tensor, relations: list[str], seed: int) -> Vectors:
    text = text_vectors(relations)
    return text._replace(relation_vectors=transe(triples, text, seed, joint=True))


def adapted(joint: Vectors, triples: Tensor, seed: int) -> Vectors:
    """The paper's JointNRE*: a basic adapter carries what joint training did to some relations over to them all.

    It maps a relation's plain TransE vector and its words to its joint vector, and is fitted on those with facts.
    """
    text = _with_word_means(joint.words[2:], joint.word_vectors[2:], joint.relations)
    has_facts = torch.bincount(triples[:, 1], minlength=len(joint.relations)) > 0
    plain = transe(triples, text, seed, joint=False) * has_facts[:, None]
    inputs = torch.cat([plain, text.relation_vectors, torch.ones(len(plain), 1)], 1)
    known, shifts = inputs[has_facts], (joint.relation_vectors - text.relation_vectors)[has_facts]
    mapping = torch.linalg.solve(known.T @ known + _RIDGE * torch.eye(known.shape[1]), known.T @ shifts)
    return joint._replace(relation_vectors=functional.normalize(text.relation_vectors + inputs @ mapping))
