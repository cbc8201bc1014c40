"""Words out of context: their pieces, their vectors, and how well they match a relation's words."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from kbqa.model.words import FUNCTION_WORDS, Sentence, singular

MATCH_CHANNELS = 3
_PIECES_PER_WORD = 4
_CACHED_WORDS = 50_000
_CACHED_QUESTIONS = 16
_GIVEN_NAMES = "john mary david anna james maria peter sarah ahmed carlos ivan hans pierre elena albert linda"
_GIVEN_NAME_LIKENESS = 0.11


class Lexicon:
    """The base encoder's vocabulary, with the vector that the encoder gives each piece on its own."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer(models.WordPiece.from_file(str(folder / "vocab.txt"), unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer()
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        special = [self._tokenizer.token_to_id(token) or 0 for token in ("[CLS]", "[SEP]", "[UNK]")]
        self._opening, self._closing, self._unknown = special
        self._table = np.load(folder / "words.npy")
        if (pieces := self._tokenizer.get_vocab_size()) != len(self._table):
            raise ValueError(f"vocab.txt has {pieces:,} pieces, and words.npy {len(self._table):,}")
        self.pieces = lru_cache(_CACHED_WORDS)(self._pieces)
        self.vector = lru_cache(_CACHED_WORDS)(self._vector)
        self._asked = lru_cache(_CACHED_QUESTIONS)(self._asked_words)
        self._content = lru_cache(_CACHED_WORDS)(self._content_words)

    def _pieces(self, word: str) -> list[int]:
        return self._tokenizer.encode(word.replace("’", "'")).ids[:_PIECES_PER_WORD] or [self._unknown]

    def _vector(self, word: str) -> np.ndarray:
        return _unit(self._table[self.pieces(word)].sum(0, dtype=np.float32))

    def encode(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The encoder's input, and where in it each word starts."""
        ids, starts = [self._opening], []
        for word in words:
            starts.append(len(ids))
            ids += self.pieces(word)
        return [*ids, self._closing], starts

    def is_common(self, word: str) -> bool:
        """Whether a word is well enough known to be in the vocabulary whole, and so unlikely to be a typo."""
        return len(self.pieces(word)) == 1

    def may_be_given_name(self, word: str) -> bool:
        if word in FUNCTION_WORDS:
            return len(word) == 1
        return len(word) == 1 or not self.is_common(word) or self.vector(word) @ self._given > _GIVEN_NAME_LIKENESS

    @cached_property
    def _given(self) -> np.ndarray:
        return _unit(np.sum([self.vector(name) for name in _GIVEN_NAMES.split()], axis=0))

    def edge_words(self, name: str) -> np.ndarray:
        """The vectors of a name's first and last words, which show its voice: `has ...`, `... by`, `... of`."""
        words = name.split() or [name]
        return np.concatenate([self.vector(words[0]), self.vector(words[-1])])

    def _content_words(self, name: str) -> tuple[list[str], np.ndarray, np.ndarray]:
        """A name's stems, their vectors, and the vector of the whole."""
        words = [word for word in name.split() if word not in FUNCTION_WORDS] or name.split() or [name]
        vectors = np.array([self.vector(word) for word in words])
        return [singular(word) for word in words], vectors, _unit(vectors.sum(0))

    def _asked_words(self, sentence: Sentence) -> tuple[list[str], np.ndarray]:
        vectors = [self.vector(key or word) for key, word in zip(sentence.keys, sentence.words, strict=True)]
        return [singular(key) for key in sentence.keys], np.array(vectors)

    def match(self, sentence: Sentence, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """How each word of the question matches each name, and how much of each name the question holds.

        The first array is names x words x (spelling, meaning of the nearest word, meaning of the whole name).
        The second is names x (spelling, meaning).
        """
        contents = [self._content(name) for name in names]
        asked_stems, asked = self._asked(sentence)
        sizes = np.array([len(stems) for stems, _, _ in contents])
        starts = sizes.cumsum() - sizes
        stems = [stem for stems, _, _ in contents for stem in stems]
        by_word = np.empty((len(stems), len(asked), 2), np.float32)
        by_word[..., 0] = np.maximum(cdist(stems, asked_stems, scorer=JaroWinkler.normalized_similarity) * 4 - 3, 0)
        by_word[..., 1] = np.concatenate([vectors for _, vectors, _ in contents]) @ asked.T
        matches = np.empty((len(names), len(asked), MATCH_CHANNELS), np.float32)
        matches[..., :2] = np.maximum.reduceat(by_word, starts)
        matches[..., 2] = np.array([whole for _, _, whole in contents]) @ asked.T
        held = np.add.reduceat(by_word.max(1), starts) / sizes[:, None]
        return matches, held.astype(np.float32)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(vector @ vector) + np.float32(1e-6))
