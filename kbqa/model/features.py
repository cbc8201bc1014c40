"""Questions and options as the arrays that the networks take, in training and in use alike."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

import numpy as np

from kbqa.model.lexicon import Lexicon
from kbqa.model.options import KEYWORDS, OPTION_KINDS, SLOTS, Option, Wording
from kbqa.model.words import Sentence, Span, singular

MARK_CHANNELS = 3
_TEXT_WORDS = 32
# Kind, traits, a row in the wording table for each slot, and the span's two ends.
OPTION_COLUMNS = 2 + SLOTS + 2
_KIND_INDEX = {kind: index for index, kind in enumerate(OPTION_KINDS)}
KEYWORD_INDEX = {keyword: index for index, keyword in enumerate(KEYWORDS)}


def mark_words(
    sentence: Sentence, names: Iterable[Span], quantities: Iterable[Span] = (), class_words: Container[str] = ()
) -> np.ndarray:
    """For each word: is it part of something that the KB names, of a number or date, of a class's name?"""
    marks = np.zeros((len(sentence.words), MARK_CHANNELS), np.float32)
    for channel, spans in enumerate((names, quantities)):
        for start, end in spans:
            marks[start:end, channel] = 1
    marks[:, 2] = [singular(key) in class_words for key in sentence.keys]
    return marks


def option_table(options: Sequence[Option], rows: Mapping[Wording | None, int]) -> np.ndarray:
    """One row of integers for each option. `rows` maps None, an empty slot, to 0."""
    table = [
        (_KIND_INDEX[kind], traits, rows[last], rows[first], rows[source], rows[target], *(span or (0, 0)))
        for kind, traits, last, first, source, target, span in options
    ]
    return np.array(table, np.int64).reshape(-1, OPTION_COLUMNS)


def pad(sequences: Sequence[Sequence[int]]) -> np.ndarray:
    padded = np.zeros((len(sequences), max(map(len, sequences))), np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded


def question_inputs(lexicon: Lexicon, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
    """The reader's inputs: piece ids, the capitals of the word that each piece starts, and where the words start."""
    encoded = [lexicon.encode(sentence.words) for sentence in sentences]
    ids = pad([ids for ids, _ in encoded])
    shapes = np.zeros_like(ids)
    for row, (_, starts), sentence in zip(shapes, encoded, sentences, strict=True):
        row[starts] = sentence.shapes
    return {"ids": ids, "shapes": shapes, "starts": pad([starts for _, starts in encoded])}


def adapter_inputs(
    lexicon: Lexicon, wordings: Sequence[Wording], embed: Callable[[list[str]], np.ndarray]
) -> dict[str, np.ndarray]:
    general = embed([wording.context for wording in wordings] + [wording.name for wording in wordings])
    return {
        "context": general[: len(wordings)],
        "name": general[len(wordings) :],
        "edge_words": np.array([lexicon.edge_words(wording.name) for wording in wordings]),
        "role": np.array([wording.role for wording in wordings], np.int64),
    }


def text_ids(lexicon: Lexicon, text: str) -> list[int]:
    return lexicon.encode(text.split()[:_TEXT_WORDS])[0]
