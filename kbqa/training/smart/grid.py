"""Table 2 of Benmaarouf and Steinmetz (2021)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kbqa.errors import InputError
from kbqa.evaluation.set_evaluation import evaluate_relations
from kbqa.training.corpus import Corpus
from kbqa.training.smart.loop import Report
from kbqa.training.smart.recipe import Recipe, train_classifier

# Each row's split, and whether it has data augmentation.
_ROWS = {
    "wikidata": (("80/20", False), ("99/1", False), ("cv", False), ("80/20", True)),
    "dbpedia": (("80/20", False), ("80/20", True), ("99/1", True), ("cv", True)),
}


def run_grid(data: Path, names: Sequence[str], recipe: Recipe, out: Path, work: Path, report: Report) -> Iterator[str]:
    """Train each row into a folder under `out`, and give its test figures as lines of a Markdown table."""
    tests = {name: _test_sets(Corpus([data]), name) for name in names}
    if missing := [name for name in names if not tests[name]]:
        raise InputError(f"{data} has no labelled test file named like {missing[0]}-test.json")
    yield "| Test set | Approach | Precision | Recall | F1 |"
    yield "|---|---|---|---|---|"
    for name in names:
        for split, augment in _ROWS[name]:
            folder = out / f"{name}-{split.replace('/', '-')}{'-da' * augment}"
            train_classifier(data, name, recipe._replace(split=split, augment=augment), folder, work, report)
            for files in tests[name]:
                evaluation = evaluate_relations(files, vocabulary=name, model=folder)
                figures = " | ".join(f"{value:.3f}" for value in evaluation.overall.titled().values())
                yield f"| {evaluation.benchmark} | base + {split}{' + da' * augment} | {figures} |"


def _test_sets(corpus: Corpus, name: str) -> list[list[Path]]:
    """The published labels alone, and then with the inferred ones."""
    published, inferred = corpus.all(f"*{name}*test.json*"), corpus.all(f"*{name}*test-inferred.json*")
    return [published, published + inferred][: bool(published) + bool(published and inferred)]
