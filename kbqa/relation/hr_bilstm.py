"""Runs an exported HR-BiLSTM (Yu et al. 2017), the detector that Wu et al. (2019) add their adapter to."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from kbqa.errors import ModelError
from kbqa.model.manifest import Manifest
from kbqa.model.runtime import open_network, reading_model
from kbqa.relation.detector import RelationChoice
from kbqa.relation.wording import RelationWords, relation_words

KIND = "hr-bilstm"
UNKNOWN, ENTITY = "<unk>", "<e>"
# Cosines become logits: the hinge loss's margin of 0.1 is taken as odds of about 150 to 1.
_SHARPNESS = 50.0
# It was trained on forward relations only, and cannot tell a direction. A backward one wins only by this much more.
_INVERSE_COST = 0.2
_CACHED_RELATIONS = 20_000


@cache
def _tokenizer() -> Callable[[str], Any]:
    import spacy

    return spacy.blank("en").tokenizer


def require_spacy() -> None:
    if find_spec("spacy") is None:
        raise ModelError('HR-BiLSTM needs spaCy: install kbqa with its spacy extra, pip install ".[spacy]"')


def question_tokens(question: str, mention: tuple[int, int]) -> list[str]:
    """spaCy's tokens in lower case, with one token in place of the entity's name."""
    start, end = mention
    before, after = (
        [token.text for token in _tokenizer()(text.lower()) if not token.is_space]
        for text in (question[:start], question[end:])
    )
    return [*before, *[ENTITY] * (end > start), *after] or [UNKNOWN]


def relation_tokens(words: RelationWords) -> list[str]:
    """The word-level view: the words of a relation's whole path, without its description."""
    return words.wordings[0].context.partition(": ")[0].split() or [UNKNOWN]


def iri_tokens(iri: str) -> list[str]:
    return relation_tokens(relation_words(iri))


class HrBiLstm:
    """A `RelationDetector`. Its relation-level vectors are stored as they enter the network, after any adapter."""

    def __init__(self, folder: Path) -> None:
        require_spacy()
        self.trained_relations = Manifest.read(folder).trained_relations
        with reading_model(folder), np.load(folder / "vectors.npz") as stored:
            self._words = dict(zip(stored["words"].tolist(), stored["word_vectors"], strict=True))
            self.relation_vectors = dict(zip(stored["relations"].tolist(), stored["relation_vectors"], strict=True))
            self._question = open_network(folder / "question.onnx", optimise=True)
            self._relation = open_network(folder / "relation.onnx", optimise=True)
        self._encode_relation = lru_cache(_CACHED_RELATIONS)(self._encode)

    def _embed(self, tokens: Sequence[str]) -> np.ndarray:
        return np.array([[self._words.get(token, self._words[UNKNOWN]) for token in tokens]], np.float32)

    def _encode(self, iri: str, words: RelationWords) -> np.ndarray:
        level = self.relation_vectors.get(iri)
        # A relation that it has a vector for is worded as in training, whatever the KB calls it.
        embedded = self._embed(relation_tokens(words) if level is None else iri_tokens(iri))
        if level is None:
            # Words and relations share a space, so another KB's relation stands where its words do.
            level = embedded[0].mean(0)
            level /= np.linalg.norm(level) + 1e-6
        return self._relation.run(None, {"words": embedded, "level": level[None].astype(np.float32)})[0][0]

    def score(self, question: str, mention: tuple[int, int], relations: Sequence[RelationChoice]) -> list[float]:
        asked = self._question.run(None, {"words": self._embed(question_tokens(question, mention))})[0][0]
        return [
            _SHARPNESS * (float(asked @ self._encode_relation(iri, words)) - _INVERSE_COST * inverse)
            for iri, inverse, words in relations
        ]
