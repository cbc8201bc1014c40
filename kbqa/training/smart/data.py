"""SMART's training questions, less any that a test set holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.evaluation.relation_sets import SetGold, official_score, read_sets
from kbqa.names import name_key
from kbqa.relation.sets.predictor import RelationPredictor
from kbqa.relation.sets.vocabulary import Entry, read_vocabulary
from kbqa.training.corpus import Corpus

VOCABULARIES = ("wikidata", "dbpedia")


class Task(NamedTuple):
    name: str
    entries: list[Entry]
    # Questions with published labels, and those from files named `*inferred*`.
    published: list[SetGold]
    inferred: list[SetGold]
    files: list[str]


def read_task(corpus: Corpus, name: str, with_inferred: bool) -> Task | None:
    """None if the folder has no vocabulary or no training file for `name`."""
    vocabulary = corpus.find(f"*{name}*vocabulary*.json*")
    files = [path for path in corpus.all(f"*{name}*train*.json*") if with_inferred or "inferred" not in path.name]
    if vocabulary is None or not files:
        return None
    entries = read_vocabulary(vocabulary)
    known = {entry.id for entry in entries}
    task = Task(name, entries, [], [], [path.name for path in (vocabulary, *files)])
    for path in files:
        (task.inferred if "inferred" in path.name else task.published).extend(
            gold
            for gold in read_sets([path])
            if gold.slots
            and all(slot and known.issuperset(slot) for slot in gold.slots)
            and name_key(gold.question)
            and not corpus.is_held_out(gold.question)
        )
    if not task.published:
        raise InputError(f"{files[0]} has no labelled question within the vocabulary and outside the test sets")
    return task


def relation_counts(golds: Iterable[SetGold]) -> dict[str, int]:
    counts = Counter(name for gold in golds for name in {name for slot in gold.slots or () for name in slot})
    return dict(sorted(counts.items()))


def mean_f1(predictor: RelationPredictor, golds: Sequence[SetGold]) -> float:
    predictions = predictor.predict_each(gold.question for gold in golds)
    return round(
        fmean(official_score(gold, found.relations).f1 for gold, found in zip(golds, predictions, strict=True)), 4
    )
