"""The paper's tables, as Markdown, from the figures that a study has kept."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

from kbqa.training.wu.rows import ROWS
from kbqa.training.wu.scoring import Figures
from kbqa.training.wu.study import Split

Kept = Mapping[tuple[Split, str], Figures]


def _spread(runs: Sequence[Figures], part: str, measure: str) -> str:
    """The mean over folds as a percentage, with the standard deviation if there are several."""
    values = [100 * run[part][measure] for run in runs if part in run]
    if not values:
        return ""
    return f"{fmean(values):.1f}" + (f"±{stdev(values):.1f}" if len(values) > 1 else "")


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    top = [f"## {title}", "", f"| {' | '.join(headings)} |", "|" + "---|" * len(headings)]
    return "\n".join([*top, *lines, "", ""]) if lines else ""


def _accuracies(runs: Sequence[Figures]) -> list[str]:
    pairs = [f"{_spread(runs, part, 'micro')} / {_spread(runs, part, 'macro')}" for part in ("seen", "unseen", "all")]
    return [*pairs, _spread(runs, "unseen", "seen_rate")]


def tables(kept: Kept) -> str:
    whole = {key: figures for key, figures in kept.items() if not key[0].relations}
    by_row = {name: runs for name in ROWS if (runs := {s.fold: f for (s, row), f in whole.items() if row == name})}
    measures = ("Seen", "Unseen", "All", "Seen rate")
    sizes = {split.fold: figures for (split, _), figures in whole.items()}
    answered = {
        name: own for name, runs in by_row.items() if (own := {n: f for n, f in runs.items() if "end_to_end" in f})
    }
    return "".join(
        [
            _table(
                "Relation detection, micro / macro accuracy (Tables 2, 4 and 5)",
                ("Model", "Folds", *measures),
                ([name, _listed(runs), *_accuracies(list(runs.values()))] for name, runs in by_row.items()),
            ),
            _table(
                "By fold",
                ("Model", "Fold", *measures),
                ([name, fold, *_accuracies([run])] for name, runs in by_row.items() for fold, run in runs.items()),
            ),
            _table(
                "Test questions with a published pool",
                ("Fold", "Part", "Questions", "Relations"),
                (
                    [fold, part, figures[part]["questions"], figures[part]["relations"]]
                    for fold, figures in sizes.items()
                    for part in ("seen", "unseen")
                    if part in figures
                ),
            ),
            _table(
                "End to end (Table 3)",
                ("Model", "Folds", "Questions", "Accuracy"),
                (
                    [
                        name,
                        _listed(runs),
                        _listed(run["end_to_end"]["questions"] for run in runs.values()),
                        _spread(list(runs.values()), "end_to_end", "accuracy"),
                    ]
                    for name, runs in answered.items()
                ),
            ),
            _table(
                "Unseen macro accuracy by training relations (Figure 4)",
                ("Model", "Fold", "Relations", "Accuracy"),
                (
                    [name, split.fold, split.relations, _spread([figures], "unseen", "macro")]
                    for (split, name), figures in kept.items()
                    if split.relations
                ),
            ),
        ]
    )


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))
