"""A question as arrays, with a shortlist of the choices whose words it resembles; in training and in use alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.model.lexicon import Lexicon
from kbqa.model.runtime import Model
from kbqa.model.words import Sentence
from kbqa.names import name_words
from kbqa.relation.sets.choices import Choices

WIDTH = 384
SHORTLIST = 32
# For each word and choice: the lexicon's three matches with the label and with the nearest name, and the learned one.
CHANNELS = 7
SUMMARIES = 14
# The encoder has room for 512 pieces, and a word has up to four.
_WINDOW = 120
_LEARNED_SCALE = 0.25
_BY_MEANING = 12


class Question(NamedTuple):
    sentence: Sentence
    # For each word: its vector in context, its mention tags, and its vector out of context.
    words: np.ndarray
    # The general embedding of the whole.
    gist: np.ndarray


class Shortlist(NamedTuple):
    rows: np.ndarray
    # Shortlist x channels x words.
    matches: np.ndarray
    # Shortlist x summaries.
    summaries: np.ndarray


def read_question(model: Model, text: str) -> Question:
    sentence = Sentence.of(text)
    windows = [
        model.encode(Sentence(text, sentence.words[start : start + _WINDOW], sentence.offsets[start : start + _WINDOW]))
        for start in range(0, len(sentence.words), _WINDOW)
    ]
    in_context = np.vstack([np.hstack([window.words, np.exp(window.tags)]) for window in windows])
    alone = np.array([model.lexicon.vector(word) for word in sentence.words])
    return Question(sentence, np.hstack([in_context, alone]), model.embed([" ".join(sentence.words)])[0])


def _trigrams(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's distinct runs of three bytes, as numbers in order; and which text each came from."""
    letters = np.frombuffer("\0".join(f" {text} " for text in texts).encode(errors="replace"), np.uint8)
    letters = letters.astype(np.int64)
    first, second, third = letters[:-2], letters[1:-1], letters[2:]
    tagged = (first << 16 | second << 8 | third) << 32 | np.cumsum(first == 0)
    tagged = np.sort(tagged[first * second * third > 0])
    tagged = tagged[np.diff(tagged, prepend=-1) > 0]
    return tagged >> 32, tagged & 0xFFFFFFFF


class Matcher:
    def __init__(self, choices: Choices, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._vectors = choices.vectors
        self._names = [name for names in choices.names for name in names]
        self._counts = np.array([len(names) for names in choices.names])
        self._labels = np.cumsum(self._counts) - self._counts
        self._trigrams, self._holders = _trigrams(self._names)
        self._sizes = np.maximum(np.bincount(self._holders, minlength=len(self._names)), 1)
        self._standing = np.full(len(self._names), 0.9)
        self._standing[self._labels] = 1

    def shortlist(self, question: Question, among: np.ndarray | None = None) -> Shortlist:
        """`among` narrows the choices to those rows, as if they were a vocabulary of their own."""
        text = " ".join(name_words(question.sentence.text))
        shared = self._shared(text)
        # The share of a name that is spelt out, and more for a long name than for a short one.
        spelt = shared / (self._sizes + 3) * self._standing
        among = np.arange(len(self._labels)) if among is None else among
        vectors = self._vectors if len(among) == len(self._labels) else self._vectors[among]
        learned = question.words[:, :WIDTH] @ vectors.T * _LEARNED_SCALE
        by_spelling, by_meaning = np.maximum.reduceat(spelt, self._labels)[among], learned.max(0)
        order = by_spelling + 0.1 * by_meaning
        order[_best(by_meaning, _BY_MEANING)] += 10
        kept = _best(order, SHORTLIST)
        rows = among[kept]

        labels = self._labels[rows]
        nearest = [
            label + spelt[label : label + n].argmax() for label, n in zip(labels, self._counts[rows], strict=True)
        ]
        both = np.concatenate([labels, nearest])
        distinct, places = np.unique(both, return_inverse=True)
        matches, held = self._lexicon.match(question.sentence, [self._names[name] for name in distinct])
        quoted = np.array([f" {self._names[name]}" in f" {text}" for name in distinct])
        by_name = np.column_stack(
            [held, quoted, shared[distinct] / self._sizes[distinct], np.log(self._sizes[distinct]) - 2.5]
        )
        by_choice = [by_spelling[kept], by_spelling[kept] - by_spelling.max(), by_meaning[kept] - by_meaning.max()]
        return Shortlist(
            rows,
            np.concatenate([*np.split(matches[places].transpose(0, 2, 1), 2), learned.T[kept, None]], axis=1),
            np.column_stack([*np.split(by_name[places], 2), *by_choice, labels == nearest]).astype(np.float32),
        )

    def _shared(self, text: str) -> np.ndarray:
        """How many trigrams each name has in common with a text."""
        asked, _ = _trigrams([text])
        spans = zip(*(np.searchsorted(self._trigrams, asked + after).tolist() for after in (0, 1)), strict=True)
        holders = np.concatenate([self._holders[:0], *(self._holders[start:end] for start, end in spans)])
        return np.bincount(holders, minlength=len(self._names))


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
