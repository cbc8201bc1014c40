"""What an evaluation returns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from kbqa.evaluation.files import write_text
from kbqa.evaluation.predictions import prediction_line
from kbqa.evaluation.report import report_page
from kbqa.evaluation.results import Result
from kbqa.evaluation.scores import Scores, Speed, average, grouped, speed


@dataclass(frozen=True)
class Evaluation:
    """A benchmark's figures, overall and by group, and the result for each question."""

    benchmark: str
    overall: Scores
    by_kind: dict[str, Scores]
    by_hops: dict[str, Scores]
    # `seen` where the model was trained on a gold relation of the question, else `unseen`.
    by_relation: dict[str, Scores]
    speed: Speed | None
    results: tuple[Result, ...] = field(repr=False)

    @property
    def groups(self) -> dict[str, dict[str, Scores]]:
        """The groupings that the benchmark allows, by what they group on."""
        groups = {"kind": self.by_kind, "hops": self.by_hops, "relation": self.by_relation}
        return {name: scores for name, scores in groups.items() if scores}

    def to_dict(self) -> dict[str, Any]:
        """The figures as `--json` prints them."""
        figures = {"benchmark": self.benchmark} | self.overall.to_dict()
        for name, group in self.groups.items():
            figures[f"by_{name}"] = {key: scores.to_dict() for key, scores in group.items()}
        return figures | ({"speed": asdict(self.speed)} if self.speed else {})

    def write_predictions(self, path: str | PathLike[str]) -> None:
        """Write one JSON object a line: each answer, with its gold and its verdict."""
        write_text(Path(path), "".join(map(prediction_line, self.results)))

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML page that needs no other file."""
        write_text(Path(path), report_page(self.benchmark, self.overall, self.groups, self.speed, self.results))


def summarise(
    benchmark: Path, results: Sequence[Result], trained: Collection[str] | None = None, *, may_decline: bool = True
) -> Evaluation:
    """Average the results. `trained` holds the relations that the model saw in training, if that is known."""

    def by(key: Callable[[Result], Any]) -> dict[str, Scores]:
        return {name: average(group, may_decline=may_decline) for name, group in grouped(results, key).items()}

    def familiarity(result: Result) -> str | None:
        if trained is None or result.gold.relations is None:
            return None
        return "seen" if any(iri in trained for iri, _ in result.gold.relations) else "unseen"

    return Evaluation(
        benchmark=benchmark.name,
        overall=average(results, may_decline=may_decline),
        by_kind=by(lambda result: result.gold.kind),
        by_hops=by(lambda result: result.gold.hops),
        by_relation=by(familiarity),
        speed=speed(results),
        results=tuple(results),
    )
