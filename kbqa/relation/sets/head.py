"""The default predictor: a small head on the frozen encoder, which scores relations by their words."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kbqa.model.runtime import Model, open_network
from kbqa.relation.sets.choices import Choices, choices_of, entry_vectors
from kbqa.relation.sets.decoding import UNFILLED, best_set, likely_readings
from kbqa.relation.sets.matching import WIDTH, Matcher, read_question
from kbqa.relation.sets.predictor import RelationPredictor
from kbqa.relation.sets.vocabulary import Entry

NETWORK, SHARED = "head.onnx", "head.npz"


class Tables(NamedTuple):
    """What the network takes of a vocabulary."""

    choices: Choices
    # Each choice's vector in the network's own space, with its bias as the last column.
    keys: np.ndarray
    # Tells the network the vocabulary's habits, such as naming a class by `instance of`.
    style: np.ndarray
    # Whether every choice competes, or only those on a question's shortlist.
    fitted: bool


def encoder_checksum(model: Model) -> str:
    return f"{zlib.crc32((model.folder / 'reader.onnx').read_bytes()):08x}"


def fitted_tables(folder: Path, name: str, entries: Sequence[Entry], groups: Sequence[Sequence[str]]) -> Tables:
    with np.load(folder / f"{name}.npz") as own, np.load(folder / SHARED) as shared:
        choices = choices_of(entries, own["vectors"] * own["vector_scale"], groups)
        keys = choices.vectors @ shared["projection"].astype(np.float32) + own["shifts"] * own["shift_scale"]
        return Tables(choices, np.column_stack([keys, own["bias"]]), own["style"], fitted=True)


def open_tables(folder: Path, model: Model, entries: Sequence[Entry]) -> Tables:
    """Tables for any vocabulary, from its words alone."""
    choices = choices_of(entries, entry_vectors(model, entries, WIDTH))
    with np.load(folder / SHARED) as shared:
        keys = choices.vectors @ shared["projection"].astype(np.float32)
        return Tables(choices, np.pad(keys, ((0, 0), (0, 1))), shared["style"], fitted=False)


class HeadPredictor(RelationPredictor):
    def __init__(
        self, folder: Path, model: Model, entries: Sequence[Entry], tables: Tables, trained: Mapping[str, int]
    ) -> None:
        super().__init__({entry.id: entry.label for entry in entries}, trained)
        self._model, self._tables = model, tables
        self._network = open_network(folder / NETWORK, optimise=True)
        self._matcher = Matcher(tables.choices, model.lexicon)

    def choose(self, question: str) -> tuple[Sequence[tuple[str, float]], Mapping[str, float]]:
        read = read_question(self._model, question)
        rows, matches, summaries = self._matcher.shortlist(read)
        keys, relations = self._tables.keys, self._tables.choices.relations
        if not self._tables.fitted:
            keys, relations, rows = keys[rows], [relations[row] for row in rows], np.arange(len(rows))
        given = {"words": read.words, "gist": read.gist, "style": self._tables.style}
        given |= {"matches": matches, "summaries": summaries, "keys": keys[rows]}

        def next_logits(prefixes: np.ndarray) -> np.ndarray:
            inputs = given | {
                "chosen": keys[prefixes] * (prefixes != UNFILLED)[..., None],
                "taken": (prefixes[..., None] == rows).sum(1),
            }
            queries, bonuses, stops = self._network.run(
                None, {name: array[None].astype(np.float32, copy=False) for name, array in inputs.items()}
            )
            logits = queries[0] @ keys.T
            logits[:, rows] += bonuses[0]
            # A fitted vocabulary covers every question, so there the head may not stop before its first choice.
            barred = self._tables.fitted & (prefixes[:, :1] == UNFILLED)
            return np.hstack([logits, np.where(barred, -np.inf, stops[0])])

        return best_set(likely_readings(next_logits), relations)
