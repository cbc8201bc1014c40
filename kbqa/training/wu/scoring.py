"""Scores trained models through the public API, and keeps the figures."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import kbqa
from kbqa.evaluation.results import Result
from kbqa.evaluation.scores import average, grouped
from kbqa.training.wu.folds import part_files
from kbqa.training.wu.study import Split, Study

Figures = dict[str, Any]


def _path(study: Study, split: Split, name: str) -> Path:
    return study.out / split.name / "scores" / f"{name}.json"


def read_figures(study: Study, split: Split, name: str) -> Figures:
    path = _path(study, split, name)
    return json.loads(path.read_bytes()) if path.exists() else {}


def score(study: Study, split: Split, name: str, end_to_end: int = 0) -> None:
    """Work out the figures that are not yet kept. `end_to_end` is how many questions to answer from the KB."""
    figures, model, fold = read_figures(study, split, name), study.model(split, name), study.fold(split)
    questions, mentions, pools = part_files(study.data(split), "test")
    scored = {str(row): question for row, question in enumerate(fold.test) if question.is_scored}
    if not figures:
        study.report(f"{split.name}, {name}: scoring")
        # Figure 4 is on the whole fold's unseen relations, however few of the others are trained on.
        seen = study.fold(Split(split.fold)).seen if split.relations else fold.seen
        ids = [row for row, question in scored.items() if not split.relations or question.iri not in seen]
        results = kbqa.evaluate_pools(questions, pools, mentions=mentions, model=model, ids=ids).results
        figures = _detection(results, seen)
    wanted = min(end_to_end, len(scored))
    if wanted and figures.get("end_to_end", {}).get("questions") != wanted:
        study.report(f"{split.name}, {name}: answering {wanted:,} questions")
        with kbqa.open(study.kb(), model) as kb:
            overall = kb.evaluate(questions, linking="exact", ids=list(scored), sample=wanted).overall
        figures["end_to_end"] = {"questions": overall.questions, "accuracy": overall.accuracy}
    path = _path(study, split, name)
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".partial").write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")
    path.with_suffix(".partial").replace(path)


def _gold(result: Result) -> str:
    assert result.gold.relations
    return result.gold.relations[0][0]


def _detection(results: Sequence[Result], seen: Collection[str]) -> Figures:
    parts = grouped(results, lambda result: "seen" if _gold(result) in seen else "unseen") | {"all": list(results)}
    figures: Figures = {}
    for part, own in parts.items():
        scores = average(own)
        figures[part] = {
            "questions": scores.questions,
            "relations": len(set(map(_gold, own))),
            "micro": scores.relation_accuracy,
            "macro": scores.macro_relation_accuracy,
        }
    if "unseen" in parts:
        figures["unseen"]["seen_rate"] = seen_rate(parts["unseen"], seen)
    return figures


def seen_rate(results: Sequence[Result], seen: Collection[str]) -> float:
    """Table 4: how often a seen relation is chosen, averaged over the gold relations."""
    return fmean(
        fmean(bool(result.answer.relation and result.answer.relation.value in seen) for result in own)
        for own in grouped(results, _gold).values()
    )
