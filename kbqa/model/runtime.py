"""Runs a model folder's networks with ONNX Runtime."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from kbqa.errors import KbqaError, ModelError
from kbqa.model.features import adapter_inputs, pad, question_inputs, text_ids
from kbqa.model.lexicon import Lexicon
from kbqa.model.manifest import SHIPPED, Manifest
from kbqa.model.options import Wording
from kbqa.model.words import Sentence

_CACHED_VECTORS = 60_000


class Encoded(NamedTuple):
    """A question with a vector, and the log-probability of each mention tag, for every word."""

    sentence: Sentence
    words: np.ndarray
    tags: np.ndarray


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    try:
        yield
    except KbqaError:
        raise
    except Exception as error:  # Both tokenizers and onnxruntime raise classes with no narrower base.
        raise ModelError(f"cannot open the model in {folder}, which may be incomplete or damaged: {error}") from error


def open_network(path: Path, *, optimise: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # A question is too little work to share out.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or SHIPPED
        self.manifest = Manifest.read(self.folder)
        if self.manifest.detector:
            raise ModelError(f"{self.folder} holds only a relation detector, and this needs a whole model")
        with reading_model(self.folder):
            self.lexicon = Lexicon(self.folder)
            sessions = [
                open_network(self.folder / f"{name}.onnx", optimise=name == "scorer")
                for name in ("trunk", "reader", "general", "adapter", "scorer")
            ]
        self._trunk, self._reader, self._general, self._adapter, self.scorer = sessions
        self.scorer_shapes = {given.name: given.shape for given in self.scorer.get_inputs()}
        self._embedded: dict[str, np.ndarray] = {}
        self._vectors: dict[Wording, np.ndarray] = {}
        self._read_ahead: dict[str, Encoded] = {}

    @cached_property
    def trained_relations(self) -> frozenset[str]:
        return frozenset(self.manifest.trained_relations)

    def encode(self, sentence: Sentence) -> Encoded:
        return self._read_ahead.pop(sentence.text, None) or self._encode([sentence])[0]

    def read_ahead(self, sentences: Sequence[Sentence]) -> None:
        """Encode the next questions now, while each network stays in the CPU's cache. The results are the same."""
        self._read_ahead = {each.sentence.text: each for each in self._encode(sentences)}

    def _encode(self, sentences: Sequence[Sentence]) -> list[Encoded]:
        inputs = [question_inputs(self.lexicon, [sentence]) for sentence in sentences]
        lowers = [self._trunk.run(None, {"ids": own["ids"]})[0] for own in inputs]
        outputs = [self._reader.run(None, own | {"lower": lower}) for own, lower in zip(inputs, lowers, strict=True)]
        return [Encoded(each, words[0], tags[0]) for each, (words, tags) in zip(sentences, outputs, strict=True)]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """General embeddings. Each text goes alone, as quantisation would let a batch's texts affect each other."""
        if len(self._embedded) > 2 * _CACHED_VECTORS:
            self._embedded = {}
        known = self._embedded
        new = {text: pad([text_ids(self.lexicon, text)]) for text in texts if text not in known}
        lowers = [self._trunk.run(None, {"ids": ids})[0] for ids in new.values()]
        for (text, ids), lower in zip(new.items(), lowers, strict=True):
            known[text] = self._general.run(None, {"lower": lower, "ids": ids})[0][0]
        return np.array([known[text] for text in texts])

    def vectors(self, wordings: Sequence[Wording]) -> list[np.ndarray]:
        """Each wording's vector, computed once."""
        if len(self._vectors) > _CACHED_VECTORS:
            self._vectors = {}
        known = self._vectors
        if new := [wording for wording in wordings if wording not in known]:
            known.update(
                zip(new, self._adapter.run(None, adapter_inputs(self.lexicon, new, self.embed))[0], strict=True)
            )
        return [known[wording] for wording in wordings]
