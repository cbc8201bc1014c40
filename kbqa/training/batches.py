"""Lessons as tensors, and the losses of the networks on them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.linking.spans import BEGINS, CONTINUES, OUTSIDE
from kbqa.model.features import KEYWORD_INDEX, OPTION_COLUMNS
from kbqa.model.lexicon import MATCH_CHANNELS, Lexicon
from kbqa.model.options import KEYWORDS, Wording
from kbqa.model.words import Sentence
from kbqa.training.lessons import Lesson
from kbqa.training.networks import EVIDENCE, MASKED, MEMORY, NARROW, STATE, WIDE, Scorer

IGNORED = -100
# The public data sets disagree with themselves now and then.
_SMOOTHING = 0.01


class Batch(NamedTuple):
    """Lessons with the most decisions come first, so those still going at any decision are a prefix."""

    lessons: list[Lesson]
    sentences: list[Sentence]
    wordings: list[Wording]
    # For each lesson, its rows in `wordings`, counted from 1.
    rows: Tensor
    matches: Tensor
    held: Tensor
    marks: Tensor
    padding: Tensor
    tags: Tensor


def collate(lessons: Sequence[Lesson], lexicon: Lexicon) -> Batch:
    lessons = sorted(lessons, key=lambda lesson: -len(lesson.decisions))
    sentences = [Sentence.of(lesson.question) for lesson in lessons]
    size, length = len(lessons), max(len(sentence.words) for sentence in sentences)
    width = 1 + max(len(lesson.wordings) for lesson in lessons)
    index: dict[Wording, int] = {}
    rows = np.zeros((size, width), np.int64)
    matches = np.zeros((size, width, length, MATCH_CHANNELS), np.float32)
    held = np.zeros((size, width, 2), np.float32)
    marks = np.zeros((size, length, lessons[0].marks.shape[1]), np.float32)
    padding = np.ones((size, length), np.float32)
    tags = np.full((size, length), IGNORED)
    for at, (lesson, sentence) in enumerate(zip(lessons, sentences, strict=True)):
        words, own = len(sentence.words), slice(1, 1 + len(lesson.wordings))
        marks[at, :words], padding[at, :words] = lesson.marks, 0
        if lesson.wordings:
            rows[at, own] = [index.setdefault(wording, len(index) + 1) for wording in lesson.wordings]
            matches[at, own, :words], held[at, own] = lexicon.match(sentence, [w.name for w in lesson.wordings])
        if lesson.names is not None:
            tags[at, :words] = OUTSIDE
            for start, end in lesson.names:
                tags[at, start], tags[at, start + 1 : end] = BEGINS, CONTINUES
    return Batch(lessons, sentences, list(index), *map(torch.from_numpy, (rows, matches, held, marks, padding, tags)))


@cache
def _keyword_bias(keywords: tuple[str, ...]) -> np.ndarray:
    return np.array([0 if keyword in keywords else MASKED for keyword in KEYWORDS], np.float32)


def decision_loss(
    scorer: Scorer, batch: Batch, words: Tensor, tags: Tensor, vectors: Callable[[list[Wording]], Tensor]
) -> tuple[Tensor, Tensor]:
    """The mean loss of a lesson's decisions, and for each lesson whether all of them came out right."""
    size, length = batch.padding.shape
    table = torch.zeros(1, WIDE + NARROW)
    own = functional.embedding(batch.rows, torch.cat([table, vectors(batch.wordings)]) if batch.wordings else table)
    words = words * (1 - batch.padding[..., None])
    question = (scorer.prepare(words, tags, batch.marks), tags, batch.padding)
    wordings = (scorer.similarities(words, own, batch.matches), own[..., WIDE:], batch.held)
    previous: tuple[Tensor, ...] = (
        torch.zeros(size, 2 * STATE),
        torch.zeros(size, length, MEMORY),
        torch.full((size,), len(KEYWORDS)),
        torch.zeros(size, NARROW),
        torch.zeros(size, length, EVIDENCE),
    )
    loss, flawless = torch.zeros(()), torch.ones(size, dtype=torch.bool)
    for turn in range(len(batch.lessons[0].decisions)):
        decisions = [lesson.decisions[turn] for lesson in batch.lessons if turn < len(lesson.decisions)]
        going, most = len(decisions), max(1, *(len(decision.options) for decision in decisions))
        options = np.zeros((going, most, OPTION_COLUMNS), np.int64)
        bias = np.full((going, len(KEYWORDS) + most), MASKED, np.float32)
        for at, (keywords, rows, _) in enumerate(decisions):
            options[at, : len(rows)] = rows
            bias[at, : len(KEYWORDS)], bias[at, len(KEYWORDS) : len(KEYWORDS) + len(rows)] = _keyword_bias(keywords), 0
        right = torch.tensor([KEYWORD_INDEX[r] if isinstance(r, str) else len(KEYWORDS) + r for _, _, r in decisions])
        inputs = (tuple(tensor[:going] for tensor in group) for group in (question, wordings, previous))
        logits, state, memory, summaries, evidences = scorer(*inputs, torch.from_numpy(options))
        offered = torch.from_numpy(bias == 0)
        scores = (logits + torch.from_numpy(bias)).log_softmax(-1)
        spread = (scores.clamp(min=-12) * offered).sum(1) / offered.sum(1)
        loss = loss + functional.nll_loss(scores, right, reduction="sum") - _SMOOTHING * spread.sum()
        flawless[:going] &= scores.argmax(-1) == right
        chosen = torch.arange(going), (right - len(KEYWORDS)).clamp(min=0)
        is_option = (right >= len(KEYWORDS)).float()[:, None]
        summary, evidence = summaries[chosen] * is_option, evidences[chosen] * is_option[..., None]
        previous = (state, memory, right.clamp(max=len(KEYWORDS)), summary, evidence)
    return loss / size, flawless
