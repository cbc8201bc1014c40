"""Runs the multi-label classifier of Benmaarouf and Steinmetz (2021)."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kbqa.model.runtime import open_network
from kbqa.relation.sets.manifest import SetManifest
from kbqa.relation.sets.predictor import RelationPredictor
from kbqa.relation.sets.vocabulary import Entry

TOKENIZER = "tokenizer.json"


def network_file(folder: Path, fold: int) -> Path:
    return folder / f"classifier-{fold}.onnx"


def passing(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """The classes that reach the threshold, or else the likeliest: SMART's script cannot score an empty list."""
    return np.flatnonzero(probabilities >= min(threshold, probabilities.max()))


class Classifier(RelationPredictor):
    """After cross-validation there is a network for each fold, and their probabilities are averaged."""

    def __init__(self, folder: Path, manifest: SetManifest, entries: Sequence[Entry], classes: list[list[str]]) -> None:
        [trained] = manifest.trained_relations.values()
        super().__init__({entry.id: entry.label for entry in entries}, trained)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        files = [network_file(folder, fold) for fold in range(manifest.settings["folds"])]
        self._networks = [open_network(path, optimise=True) for path in files]
        self._threshold = manifest.settings["threshold"]
        self._classes = classes

    def choose(self, question: str) -> tuple[Sequence[tuple[str, float]], Mapping[str, float]]:
        inputs = {"ids": np.array([self._tokenizer.encode(question).ids], np.int64)}
        probabilities = np.mean([network.run(None, inputs)[0][0] for network in self._networks], axis=0)

        def scored(rows: np.ndarray) -> list[tuple[str, float]]:
            return [(relation, float(probabilities[row])) for row in rows for relation in self._classes[row]]

        return scored(passing(probabilities, self._threshold)), dict(scored(passing(probabilities, 0.01)))
