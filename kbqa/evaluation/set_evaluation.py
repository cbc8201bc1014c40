"""Scoring relation-set prediction, overall and by how often training saw the relations."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Unpack

from kbqa.aliases import Progress, StrPath
from kbqa.errors import InputError
from kbqa.evaluation.files import write_text
from kbqa.evaluation.relation_sets import SetGold, SetScore, official_score, read_sets, read_submission, vocabulary_of
from kbqa.evaluation.report import relation_sets_page
from kbqa.evaluation.selection import Selection, select
from kbqa.relation.sets import open_predictor

# Each band's least count.
_BANDS = {"0": 0, "1": 1, "2-9": 2, "10-99": 10, "100+": 100}


class SetResult(NamedTuple):
    gold: SetGold
    relations: tuple[str, ...]
    # None for a question without labels.
    score: SetScore | None


@dataclass(frozen=True)
class SetScores:
    """The official figures: each is a mean over the labelled questions, and None if there are none."""

    questions: int
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None

    @classmethod
    def of(cls, results: Sequence[SetResult]) -> "SetScores":
        scores = [result.score for result in results if result.score]
        return cls(len(scores or results), *map(fmean, zip(*scores, strict=True)))

    def titled(self) -> dict[str, float]:
        figures = {"Precision": self.precision, "Recall": self.recall, "F1": self.f1}
        return {title: value for title, value in figures.items() if value is not None}


@dataclass(frozen=True)
class SetEvaluation:
    benchmark: str
    overall: SetScores
    # By the number of training questions for the question's rarest relation.
    by_frequency: dict[str, SetScores]
    results: tuple[SetResult, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The figures as `--json` prints them."""
        groups = {band: asdict(scores) for band, scores in self.by_frequency.items()}
        return {"benchmark": self.benchmark} | asdict(self.overall) | ({"by_frequency": groups} if groups else {})

    def frequency_table(self) -> list[list[str]]:
        rows = [
            [band, f"{scores.questions:,}", *(f"{value:.3f}" for value in scores.titled().values())]
            for band, scores in self.by_frequency.items()
        ]
        return [["Rarest relation's training questions", "Questions", *self.overall.titled()], *rows] if rows else []

    def write_submission(self, path: StrPath) -> None:
        """Write the JSON list that SMART's own script reads."""
        write_text(Path(path), json.dumps([_submitted(result) for result in self.results], indent=1) + "\n")

    def write_predictions(self, path: StrPath) -> None:
        """Write one JSON object a line: each prediction, with its gold and its figures."""
        lines = (
            _submitted(result) | ({"gold": result.gold.slots} | result.score._asdict() if result.score else {})
            for result in self.results
        )
        write_text(Path(path), "".join(json.dumps(line) + "\n" for line in lines))

    def write_report(self, path: StrPath) -> None:
        """Write one HTML page that needs no other file."""
        figures = self.overall.titled()
        write_text(Path(path), relation_sets_page(self.benchmark, figures, self.frequency_table(), self.results))


def evaluate_relations(
    benchmark: StrPath | Iterable[StrPath],
    *,
    vocabulary: StrPath | None = None,
    model: StrPath | None = None,
    predictions: StrPath | None = None,
    progress: Progress | None = None,
    **selection: Unpack[Selection],
) -> SetEvaluation:
    """Predict the relations for the questions in SMART files, or read any system's `predictions`, and score them.

    The `vocabulary` is by default the one that the labels or the ids show.
    """
    paths = [Path(benchmark)] if isinstance(benchmark, str | PathLike) else [Path(path) for path in benchmark]
    name = " + ".join(path.name for path in paths)
    golds = select(read_sets(paths), **selection)
    trained: Mapping[str, int] = {}
    found: list[Sequence[str]] = []
    if predictions is not None:
        found += read_submission(Path(predictions), golds)
    elif vocabulary := vocabulary or vocabulary_of(golds):
        predictor = open_predictor(vocabulary, None if model is None else Path(model))
        trained = predictor.trained
        asked = {relation for gold in golds for slot in gold.slots or () for relation in slot}
        if asked and asked.isdisjoint(predictor.labels):
            raise InputError(f"no relation in {name}, such as {min(asked)}, is in the vocabulary {vocabulary}")
        for prediction in predictor.predict_each(gold.question for gold in golds):
            # SMART's script cannot score an empty list, so a question with no words gets the commonest relation.
            guess = [max(trained, key=trained.__getitem__)] if prediction.error and trained else []
            found.append(prediction.relations or guess)
            if progress:
                progress("Predicting", len(found), len(golds))
    else:
        raise InputError(f"cannot tell which vocabulary {name} uses: give --vocabulary dbpedia, wikidata or a file")
    results = [
        SetResult(gold, tuple(relations), None if gold.slots is None else official_score(gold, relations))
        for gold, relations in zip(golds, found, strict=True)
    ]
    return SetEvaluation(name, SetScores.of(results), _by_frequency(results, trained), tuple(results))


def _by_frequency(results: Sequence[SetResult], trained: Mapping[str, int]) -> dict[str, SetScores]:
    groups: dict[str, list[SetResult]] = {band: [] for band in _BANDS}
    for result in results:
        if trained and result.gold.slots:
            rarest = min(max((trained.get(name, 0) for name in slot), default=0) for slot in result.gold.slots)
            groups[[band for band, least in _BANDS.items() if rarest >= least][-1]].append(result)
    return {band: SetScores.of(group) for band, group in groups.items() if group}


def _submitted(result: SetResult) -> dict[str, Any]:
    return {"id": result.gold.id, "question": result.gold.question, "relations": result.relations}
