"""Choosing which of a benchmark's questions to score."""

import random
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal, TypedDict, TypeVar

from kbqa.errors import InputError
from kbqa.evaluation.benchmarks import Gold
from kbqa.evaluation.files import numbered_lines
from kbqa.evaluation.relation_sets import SetGold
from kbqa.plan import Edge, Follow, Named, NodeSet, Plan, Reaches, Step, Where
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import RDF

Part = Literal["dev", "test"]
G = TypeVar("G", Gold, SetGold)


class Selection(TypedDict, total=False):
    """The keyword arguments of `select` that every kind of evaluation takes."""

    part: Part | None
    ids: Collection[str] | None
    sample: int | None


def select(
    golds: list[G],
    keep: Callable[[G], bool] | None = None,
    *,
    part: Part | None = None,
    ids: Collection[str] | None = None,
    sample: int | None = None,
) -> list[G]:
    """The chosen questions, in file order. `dev` is a seeded third of the whole file, and `test` is the rest."""
    if part not in (None, "dev", "test"):
        raise InputError(f"the part must be dev or test, not {part!r}")
    if sample is not None and sample < 1:
        raise InputError(f"a sample must have at least 1 question, not {sample}")
    order = list(range(len(golds)))
    random.Random(0).shuffle(order)
    third = len(golds) // 3
    rows = {None: order, "dev": order[:third], "test": order[third:]}[part]
    if ids is not None:
        listed = set(map(str, ids))
        if unknown := listed - {str(gold.id) for gold in golds}:
            raise InputError(f"no question has the id {min(unknown)!r}; the first one's is {golds[0].id!r}")
        rows = [row for row in rows if str(golds[row].id) in listed]
    if keep is not None:
        rows = [row for row in rows if keep(golds[row])]
    if not rows:
        raise InputError(f"none of the {len(golds):,} questions is left to score")
    return [golds[row] for row in sorted(rows[:sample])]


def read_ids(path: Path) -> list[str]:
    """The ids in a file that has one a line."""
    return [line.strip() for _, line in numbered_lines(path)]


def is_covered(store: KnowledgeBase, gold: Gold) -> bool:
    """Whether the gold subject has a name, and a fact with a gold relation, direction and answer class."""
    if gold.subject is None or gold.relations is None:
        return False
    classes = gold.answer_classes or (None,) * len(gold.relations)
    nodes = store.find({gold.subject, RDF + "type", *(iri for iri, _ in gold.relations), *filter(None, classes)})
    subject = nodes.get(gold.subject)
    if subject is None or store.info([subject])[subject].label is None:
        return False
    for (iri, inverse), answer_class in zip(gold.relations, classes, strict=True):
        if iri not in nodes or (answer_class and not {answer_class, RDF + "type"} <= nodes.keys()):
            continue
        answers: NodeSet = Follow(Named((subject,)), (Step(Edge(nodes[iri], inverse)),))
        if answer_class:
            answers = Where(answers, Reaches((Step(Edge(nodes[RDF + "type"])),), Named((nodes[answer_class],))))
        if store.execute(Plan(answers, "exists")).value:
            return True
    return False
