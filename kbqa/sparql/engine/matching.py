"""Triple patterns as one SQL statement. Nothing but integers goes into its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kbqa.sparql.engine.session import Given, Rows, Session, narrowed
from kbqa.sparql.syntax.tree import Triple
from kbqa.terms import Node


@dataclass(eq=False)
class Chain:
    """Triple patterns in the order in which they are to be joined."""

    triples: list[Triple]

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for triple in self.triples for name in triple.variables))


ANY_FACT = Chain([Triple("s", "p", "o")])


class Statement:
    """The matches of a chain. `columns` has the SQL for each variable."""

    def __init__(self, session: Session, chain: Chain, given: Given | None) -> None:
        self._session = session
        self._tables: list[str] = []
        self._conditions: list[str] = []
        self.columns: dict[str, str] = {}
        self._possible = True
        if given := narrowed(given, chain.variables):
            self._start_from(given)
        for triple in chain.triples:
            self._join(triple)

    def _start_from(self, given: Given) -> None:
        rows = sorted(row for row in given.values if min(row) >= 0)
        self._possible = bool(rows)
        self._tables.append(f"(VALUES {','.join(f'({_listed(row)})' for row in rows)}) AS given")
        self.columns = {name: f"given.column{number}" for number, name in enumerate(given.variables, 1)}

    def _join(self, triple: Triple) -> None:
        session, alias = self._session, f"t{len(self._tables)}"
        subject, end = (not isinstance(slot, str) or slot in self.columns for slot in (triple.subject, triple.object))
        self._tables.append(f"{'ops' if end and not subject else 'spo'} AS {alias}")
        for column, slot in (("s", triple.subject), ("p", triple.predicate), ("o", triple.object)):
            if not isinstance(slot, str):
                node = session.node(slot)
                self._possible &= node >= 0 and not (column == "p" and node in session.hidden)
                self._conditions.append(f"{alias}.{column} = {node:d}")
            elif slot in self.columns:
                self._conditions.append(f"{alias}.{column} = {self.columns[slot]}")
            else:
                self.columns[slot] = f"{alias}.{column}"
        if isinstance(triple.predicate, str) and (barred := {*session.hidden, *map(session.node, triple.excluded)}):
            self._conditions.append(f"{alias}.p NOT IN ({_listed(barred)})")

    def sql(self, columns: Sequence[str], tail: str = "", *, distinct: bool = False) -> str:
        # In SQLite, CROSS JOIN fixes the order of the tables.
        source = " CROSS JOIN ".join(self._tables)
        if self._conditions:
            source += f" WHERE {' AND '.join(self._conditions)}"
        return f"SELECT {'DISTINCT ' * distinct}{', '.join(columns) or 1} FROM {source} {tail}"

    def run(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """Gives no row, not even a count, where a constant cannot match."""
        return self._session.select(sql) if self._possible else iter(())

    def rows(self, variables: Sequence[str], tail: str = "", *, distinct: bool = False) -> Rows:
        names = [name for name in variables if name in self.columns]
        found = self.run(self.sql([self.columns[name] for name in names], tail, distinct=distinct))
        return (dict(zip(names, row)) for row in found)  # noqa: B905

    def count(self, most: int) -> int:
        return sum(total for (total,) in self.run(f"SELECT count(*) FROM ({self.sql([], f'LIMIT {most}')}) AS found"))


def _listed(nodes: Iterable[Node]) -> str:
    return ",".join(map(str, nodes))
