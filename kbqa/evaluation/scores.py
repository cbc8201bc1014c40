"""Averages over judged answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import groupby
from statistics import fmean, median
from typing import Any, NamedTuple

from kbqa.evaluation.metrics import Overlap
from kbqa.evaluation.results import Result


def _figure(title: str, column: str | None = None) -> Any:
    """A share from 0 to 1. Those with a `column` heading also appear in the tables of groups."""
    return field(default=None, metadata={"title": title, "column": column})


@dataclass(frozen=True)
class Scores:
    """The figures for a set of questions. One that the benchmark cannot give is None."""

    questions: int
    accuracy: float | None = _figure("Subject + relation accuracy", "Accuracy")
    macro_accuracy: float | None = _figure("Subject + relation accuracy, macro", "Accuracy, macro")
    mention_accuracy: float | None = _figure("Mention accuracy")
    candidate_recall: float | None = _figure("Entity among the candidates")
    entity_accuracy: float | None = _figure("Entity accuracy")
    relation_accuracy: float | None = _figure("Relation accuracy", "Relation")
    macro_relation_accuracy: float | None = _figure("Relation accuracy, macro", "Relation, macro")
    answer_f1: float | None = _figure("Answer F1", "F1")
    micro_answer_f1: float | None = _figure("Answer F1, micro")
    best_f1: float | None = _figure("Answer F1 of the best reading", "Best F1")
    coverage: float | None = _figure("Coverage", "Coverage")
    answered_accuracy: float | None = _figure("Accuracy among the answered")
    answered_f1: float | None = _figure("F1 among the answered", "Answered F1")

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def titled(self, heading: str = "title") -> dict[str, float]:
        """The known figures by their `title`, or by their `column` heading."""
        figures = ((each.metadata.get(heading), getattr(self, each.name)) for each in fields(self))
        return {title: value for title, value in figures if title and value is not None}


@dataclass(frozen=True)
class Speed:
    """Milliseconds for one warm question."""

    median_ms: float
    mean_ms: float
    p95_ms: float

    def __str__(self) -> str:
        return f"A question takes {self.median_ms:.1f} ms (median), and 95% take at most {self.p95_ms:.1f} ms."


class CurvePoint(NamedTuple):
    """What answering at or above `confidence` would give."""

    confidence: float
    coverage: float
    precision: float


def average(results: Sequence[Result], *, may_decline: bool = True) -> Scores:
    answered = [result for result in results if result.answered]
    overlaps = [result.overlap for result in results if result.overlap]
    return Scores(
        questions=len(results),
        accuracy=_mean(result.correct for result in results),
        macro_accuracy=_mean_over_relations(results, lambda result: result.correct),
        mention_accuracy=_mean(result.mention for result in results),
        candidate_recall=_mean(result.candidate for result in results),
        entity_accuracy=_mean(result.entity for result in results),
        relation_accuracy=_mean(result.relation for result in results),
        macro_relation_accuracy=_mean_over_relations(results, lambda result: result.relation),
        answer_f1=_mean(overlap.f1 for overlap in overlaps),
        micro_answer_f1=Overlap(*map(sum, zip(*overlaps, strict=True))).f1 if overlaps else None,
        best_f1=_mean(result.best_overlap.f1 for result in results if result.best_overlap),
        coverage=len(answered) / len(results) if may_decline else None,
        answered_accuracy=_mean(result.correct for result in answered),
        answered_f1=_mean(result.overlap.f1 for result in answered if result.overlap),
    )


def grouped(results: Iterable[Result], key: Callable[[Result], Any]) -> dict[str, list[Result]]:
    """The results by their key, in its order. Those whose key is None are left out."""
    groups = defaultdict(list)
    for result in results:
        if (name := key(result)) is not None:
            groups[name].append(result)
    return {str(name): groups[name] for name in sorted(groups)}


def speed(results: Iterable[Result]) -> Speed | None:
    times = sorted(result.milliseconds for result in results if result.milliseconds is not None)
    return Speed(median(times), fmean(times), times[int(0.95 * len(times))]) if times else None


def precision_coverage(results: Sequence[Result]) -> list[CurvePoint]:
    """One point for each confidence that a best reading has, highest first."""
    scored = [(best.confidence, result.best_score) for result in results if (best := result.answer.best)]
    points = []
    count, total = 0, 0.0
    for confidence, tied in groupby(sorted(scored, reverse=True), key=lambda pair: pair[0]):
        for _, score in tied:
            count, total = count + 1, total + score
        points.append(CurvePoint(confidence, count / len(results), total / count))
    return points


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def group_table(name: str, group: Mapping[str, Scores]) -> list[list[str]]:
    """A grouping's main figures as rows of text, headings first."""
    figures = {key: scores.titled("column") for key, scores in group.items()}
    columns = list(dict.fromkeys(column for row in figures.values() for column in row))
    rows = [
        [key, f"{group[key].questions:,}", *(percent(row.get(column)) for column in columns)]
        for key, row in figures.items()
    ]
    return [[name.capitalize(), "Questions", *columns], *rows]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _mean_over_relations(results: Iterable[Result], verdict: Callable[[Result], bool | None]) -> float | None:
    groups = grouped(results, lambda result: result.gold.relations and result.gold.relations[0])
    return _mean(_mean(map(verdict, group)) for group in groups.values())
