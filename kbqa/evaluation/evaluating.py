"""The three things that can be scored: answers from a KB, a choice among pools, and any system's predictions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Unpack

from kbqa.aliases import Progress, StrPath
from kbqa.answer.answerer import Answerer
from kbqa.answer.results import Answer
from kbqa.errors import InputError
from kbqa.evaluation.annotations import read_pools, with_mentions
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.evaluation.predictions import judge_predictions
from kbqa.evaluation.runs import run_gold_subjects, run_pools, run_questions
from kbqa.evaluation.selection import Selection, is_covered, select
from kbqa.evaluation.summary import Evaluation, summarise
from kbqa.relation.detector import RelationDetector, open_model


def evaluate_kb(
    answerer: Answerer,
    reply: Callable[[str], Answer],
    benchmark: StrPath,
    mentions: StrPath | None,
    gold_subjects: bool,
    covered: bool,
    progress: Progress | None,
    selection: Selection,
) -> Evaluation:
    store = answerer.view().kb
    golds = _read_golds(benchmark, mentions)
    if (covered or gold_subjects) and not any(gold.subject and gold.relations for gold in golds):
        raise InputError(f"{benchmark} gives no gold subjects and relations, which this evaluation needs")
    golds = select(golds, partial(is_covered, store) if covered else None, **selection)
    if gold_subjects:
        results = run_gold_subjects(golds, store, answerer, progress)
    else:
        results = run_questions(golds, lambda gold: reply(gold.question), progress)
    return summarise(Path(benchmark), results, answerer.model.trained_relations, may_decline=not gold_subjects)


def evaluate_pools(
    benchmark: StrPath,
    pools: StrPath,
    *,
    mentions: StrPath | None = None,
    model: StrPath | RelationDetector | None = None,
    progress: Progress | None = None,
    **selection: Unpack[Selection],
) -> Evaluation:
    """Score relation detection alone, on the questions that have a pool of candidates. No KB is needed."""
    golds = _read_golds(benchmark, mentions)
    candidates = read_pools(golds, Path(pools))
    golds = select(golds, lambda gold: gold.id in candidates, **selection)
    opened = open_model(model)
    results = run_pools(golds, candidates, Answerer(None, opened), progress)
    return summarise(Path(benchmark), results, opened.trained_relations, may_decline=False)


def evaluate_predictions(
    benchmark: StrPath, predictions: StrPath, *, mentions: StrPath | None = None, **selection: Unpack[Selection]
) -> Evaluation:
    """Score a file of any system's predictions. Neither a KB nor a model is needed."""
    golds = select(_read_golds(benchmark, mentions), **selection)
    return summarise(Path(benchmark), judge_predictions(Path(predictions), golds))


def _read_golds(benchmark: StrPath, mentions: StrPath | None) -> list[Gold]:
    return with_mentions(read_benchmark(benchmark), mentions)
