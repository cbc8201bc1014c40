"""Makes answered questions unanswerable, by taking their entity or their fact out of a copy of the KB."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from kbqa.answer.results import Answer
from kbqa.evaluation.benchmarks import Gold
from kbqa.evaluation.metrics import answer_f1
from kbqa.names import name_key
from kbqa.plan import Edge
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import Node

_ALL = 10**6


def rightness(gold: Gold, answer: Answer) -> float:
    """How right the best reading is, from 0 to 1."""
    if (best := answer.best) is None:
        return 0.0
    if gold.answers is not None:
        return answer_f1(gold.answers, best.answers)
    # A namesake is no wrong reading: the question does not say which is meant.
    named = any(
        each.value == gold.subject for mention in answer.mentions if mention.used for each in mention.candidates
    )
    return float(
        named and best.relation is not None and (best.relation.value, best.relation.inverse) in (gold.relations or ())
    )


def is_removable(answer: Answer) -> bool:
    """Whether the best reading lists stored facts that lead from one entity. A 0 or a "no" could still be right."""
    best = answer.best
    if not (best and best.subject and best.relation and best.subject.datatype is None):
        return False
    return any(best.answers[0] in (fact.subject, fact.object) for fact in best.facts)


@contextmanager
def without(kb: Path, answers: Sequence[Answer], what: str) -> Iterator[SqlStore]:
    """The KB without each answer's `entity` and its namesakes, their first `fact`, or that whole `relation`."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(kb, Path(scratch, "kb.db"))
        with SqlStore(kb) as store, closing(sqlite3.connect(copy)) as database, database:
            for answer in answers:
                best = answer.best
                assert best and best.subject and best.relation
                found = store.find([best.subject.value, best.relation.value])
                asked = Edge(found[best.relation.value], best.relation.inverse)
                offered = (
                    m for m in answer.mentions if m.used and any(c.value == best.subject.value for c in m.candidates)
                )
                keys = {name_key(best.subject.label), *(name_key(mention.text) for mention in offered)}
                nodes = {name.node for names in store.named(keys, _ALL).values() for name in names}
                if what == "relation":
                    for table in ("spo", "ops", "relations"):
                        database.execute(f"DELETE FROM {table} WHERE p = ?", [asked.relation])
                if what == "entity":
                    database.executemany("DELETE FROM names WHERE key = ?", [(key,) for key in keys])
                for node, edges in store.edges(nodes, _ALL).items():
                    stated = set(edges.get(asked, ()))
                    for edge, others in edges.items():
                        # The same fact may be stated the other way round, too.
                        if (
                            what == "entity"
                            or edge == asked
                            or (edge.inverse != asked.inverse and stated >= set(others))
                        ):
                            _delete(database, node, edge, others)
        with SqlStore(copy) as store:
            yield store


def _delete(database: sqlite3.Connection, node: Node, edge: Edge, others: list[Node]) -> None:
    facts = [(other, edge.relation, node) if edge.inverse else (node, edge.relation, other) for other in others]
    for table in ("spo", "ops"):
        database.executemany(f"DELETE FROM {table} WHERE s = ? AND p = ? AND o = ?", facts)
