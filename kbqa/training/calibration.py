"""Fits the confidence on questions that training never saw, and on the same questions made unanswerable."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kbqa.answer.answerer import MOST_WORDS, Answerer
from kbqa.answer.inquiry import Inquiry
from kbqa.answer.results import Answer
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.kb_loader import load
from kbqa.model.runtime import Model
from kbqa.model.words import Sentence
from kbqa.store.reading.sql import SqlStore
from kbqa.training.corpus import Corpus
from kbqa.training.removal import is_removable, rightness, without

_SIMPLE_QUESTIONS = 1200
_FEWEST_CASES = 100
_RIDGE = 1.0
# Most questions that people ask of their KB do have an answer in it.
_UNANSWERABLE_WEIGHT = 0.3
_SLIP_WEIGHT = 0.3

# A best reading's signals, how right it is, and how much it counts.
Case = tuple[dict[str, float], float, float]


def calibrate(model: Model, corpus: Corpus, freebase: Path, dumps: Sequence[Path]) -> dict[str, float]:
    """Logistic weights for the signals; none, with too few questions. Each dump has its questions beside it."""
    cases: list[Case] = []
    if valid := corpus.find("annotated_fb_data_valid*"):
        golds = read_benchmark(valid)
        cases += _cases(model, freebase, random.Random(0).sample(golds, min(len(golds), _SIMPLE_QUESTIONS)))
    for dump in dumps:
        with tempfile.TemporaryDirectory() as scratch:
            load([dump], Path(scratch, "kb.db"))
            cases += _cases(model, Path(scratch, "kb.db"), read_benchmark(dump.with_name("questions.jsonl")))
    return _fit(cases) if len(cases) >= _FEWEST_CASES else {}


def _cases(model: Model, kb: Path, golds: Sequence[Gold]) -> Iterator[Case]:
    named: list[tuple[Answer, float]] = []
    with SqlStore(kb) as store:
        answerer = Answerer(store, model)
        for gold in golds:
            if found := _signals(answerer, model, gold.question):
                answer = answerer.ask(gold.question)
                score = rightness(gold, answer)
                yield found, score, _UNANSWERABLE_WEIGHT if gold.answers == () else 1.0
                if is_removable(answer):
                    named.append((answer, score))
        # Slips go into misread questions too, or a slip would seem to be a sign of a right reading.
        for answer, score in named[::3]:
            if found := _signals(answerer, model, question := _with_slip(answer)):
                yield found, score * (_values(answerer.ask(question)) == _values(answer)), _SLIP_WEIGHT
    right = [answer for answer, score in named if score == 1]
    for what, answers in (("entity", right[::4]), ("fact", right[1::2]), ("relation", right[2::4])):
        with without(kb, answers, what) as store:
            answerer = Answerer(store, model)
            for answer in answers:
                if found := _signals(answerer, model, answer.question):
                    yield found, 0.0, _UNANSWERABLE_WEIGHT


def _with_slip(answer: Answer) -> str:
    """The question with a letter of its name left out. Benchmarks are typed with more care than real questions."""
    question = answer.question
    middle = next((mention.start + 2 * mention.end) // 3 for mention in answer.mentions if mention.used)
    return question[: middle - 1] + question[middle:]


def _values(answer: Answer) -> set[str]:
    return {value.value for value in answer.best.answers} if answer.best else set()


def _signals(answerer: Answerer, model: Model, question: str) -> dict[str, float] | None:
    """The signals of the best reading, if nothing but its confidence decides whether it is given."""
    sentence = Sentence.of(question)
    if len(sentence.words) > MOST_WORDS:
        return None
    inquiry = Inquiry(answerer.view(), model, sentence)
    best = next(iter(inquiry.candidates), None)
    return inquiry.signals(best) if best and best.values and inquiry.is_complete(best) else None


def _fit(cases: Sequence[Case]) -> dict[str, float]:
    """Ridge logistic regression, by Newton's method."""
    names = list(cases[0][0])
    inputs = np.array([[found[name] for name in names] for found, _, _ in cases])
    right, counts = np.array([case[1:] for case in cases]).T
    weights = np.zeros(len(names))
    for _ in range(30):
        predicted = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (counts * (predicted - right)) + _RIDGE * weights
        curvature = (inputs.T * (counts * predicted * (1 - predicted))) @ inputs + _RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curvature, gradient)
    return {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)}
