"""The whole reproduction in one call."""

import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from kbqa.errors import InputError, KbqaError
from kbqa.training.wu.folds import FOLDS
from kbqa.training.wu.rows import ROWS
from kbqa.training.wu.scoring import read_figures, score
from kbqa.training.wu.study import Settings, Split, Study
from kbqa.training.wu.tables import tables


def reproduce(
    data: Path,
    out: Path,
    *,
    folds: Sequence[int] = range(FOLDS),
    rows: Sequence[str] = tuple(ROWS),
    relations: Sequence[int] = (),
    settings: Settings | None = None,
    end_to_end: int = 0,
    trains: bool = True,
    scores: bool = True,
    report: Callable[[str], None] = lambda line: None,
) -> str:
    """Train and score whatever `out` lacks, draw the plots, and return the tables of all that it holds.

    With `relations`, each fold is cut down to each of those numbers of training relations, for Figure 4.
    """
    if missing := [name for name in ("matplotlib", "spacy") if find_spec(name) is None]:
        raise KbqaError(
            f'this needs {" and ".join(missing)}: install kbqa with its train extra, pip install ".[train]"'
        )
    if unknown := [name for name in rows if name not in ROWS]:
        raise InputError(f"there is no row named {unknown[0]!r}; the rows are {', '.join(ROWS)}")
    if outside := [fold for fold in folds if fold not in range(FOLDS)]:
        raise InputError(f"there is no fold {outside[0]}; they run from 0 to {FOLDS - 1}")
    study = Study(data, out, settings or Settings(), report)
    for split in [Split(fold, count) for fold in folds for count in relations] or map(Split, folds):
        study.data(split)
        for name in rows:
            if trains:
                study.train(split, name)
            if scores and study.is_trained(split, name):
                score(study, split, name, 0 if split.relations else end_to_end)
    return _publish(study) if scores else ""


def _publish(study: Study) -> str:
    from kbqa.training.wu.plots import plot_curve, plot_spaces

    named = (re.fullmatch(r"fold-(\d+)(?:-relations-(\d+))?", path.name) for path in study.out.iterdir())
    splits = sorted((int(found[1]), int(found[2] or 0)) for found in named if found)
    runs = [(Split(fold, count or None), name) for name in ROWS for fold, count in splits]
    kept = {run: figures for run in runs if (figures := read_figures(study, *run))}
    text = tables(kept)
    (study.out / "results.md").write_text(text, encoding="utf-8")
    plot_curve(kept, study.out / "figure-4.png")
    if whole := next((split for split, name in kept if name == "final" and not split.relations), None):
        plot_spaces(study, whole, study.out / "figure-5.png")
    return text
