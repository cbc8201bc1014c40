"""GROUP BY and aggregates."""

from collections.abc import Callable, Iterable
from typing import Any

from kbqa.sparql.engine.budget import check_length, size_of
from kbqa.sparql.engine.expressions import Expressions
from kbqa.sparql.engine.functions import string
from kbqa.sparql.engine.matching import Statement
from kbqa.sparql.engine.session import Row, Rows, Session, text_bytes
from kbqa.sparql.engine.values import NoValue, Number, calculate, number, numeral, sort_key
from kbqa.sparql.literals import typed
from kbqa.sparql.syntax.tree import Aggregate, Select, is_written
from kbqa.terms import Node, Term

_TALLY_BYTES, _MEMBER_BYTES = 400, 100
# The database sorts the matches in memory to group them.
_MOST_GROUPED_IN_SQL = 4_000_000

Key = tuple[Node | None, ...]


class _Tally:
    """One aggregate of one group, so far."""

    __slots__ = ("_best", "_count", "_failed", "_seen", "_texts", "_total")

    def __init__(self) -> None:
        self._count = 0
        self._total: Number = 0
        self._failed = False
        self._best: tuple[Any, Term] | None = None
        self._seen: set[Any] | None = None
        self._texts: list[str] | None = None

    def add(self, aggregate: Aggregate, value: Any, keep: Callable[[int], None]) -> None:
        """`value` is a term, or for a count anything that stands for one. None is an error."""
        name = aggregate.name
        if value is None:
            self._failed |= name in ("SUM", "AVG", "GROUP_CONCAT")
            return
        if aggregate.distinct:
            self._seen = self._seen or set()
            if value in self._seen:
                return
            self._seen.add(value)
            keep(_MEMBER_BYTES + (0 if isinstance(value, int) else _bytes(value)))
        self._count += 1
        if name == "COUNT":
            return
        try:
            if name in ("SUM", "AVG"):
                self._total = calculate("+", self._total, number(value))
            elif name == "GROUP_CONCAT":
                self._texts = self._texts or []
                self._texts.append(string(value).value)
                self._total += len(value.value) + len(aggregate.separator)
                check_length(int(self._total))
                keep(_MEMBER_BYTES + text_bytes(value) + 4 * len(aggregate.separator))
            elif self._best is None or name != "SAMPLE":
                key = sort_key(value)
                if self._best is None or (key < self._best[0] if name == "MIN" else key > self._best[0]):
                    keep(text_bytes(value) - (text_bytes(self._best[1]) if self._best else 0))
                    self._best = key, value
        except NoValue:
            self._failed = True

    def result(self, aggregate: Aggregate) -> Term | None:
        if self._failed:
            return None
        if aggregate.name == "COUNT":
            return numeral(self._count)
        if aggregate.name == "GROUP_CONCAT":
            return typed(aggregate.separator.join(self._texts or ()))
        if aggregate.name not in ("SUM", "AVG"):
            return self._best and self._best[1]
        try:
            divided = aggregate.name == "AVG" and self._count
            return numeral(calculate("/", self._total, self._count) if divided else self._total)
        except NoValue:
            return None


def _bytes(value: Term | frozenset[Any]) -> int:
    return _MEMBER_BYTES * len(value) + (text_bytes(value) if isinstance(value, Term) else 0)


def grouped(session: Session, expressions: Expressions, select: Select, rows: Rows) -> Rows:
    keys, aggregates = select.keys or [], select.aggregates
    groups: dict[Key, list[_Tally]] = {} if keys else {(): [_Tally() for _ in aggregates]}
    with session.budget.borrowing() as keep:
        for batch in session.budget.batches(rows):
            columns = [expressions.nodes(key.expression, batch) for key in keys]
            # An aggregate may read the name that GROUP BY gives to an expression.
            for key, column in zip(keys, columns, strict=True):
                if key.expression != key.variable:
                    batch = [r if n is None else r | {key.variable: n} for r, n in zip(batch, column, strict=True)]
            owners = list(zip(*columns, strict=True)) if keys else [()] * len(batch)
            new = [owner for owner in dict.fromkeys(owners) if owner not in groups]
            keep(size_of(new) + _TALLY_BYTES * len(aggregates) * len(new))
            groups.update((owner, [_Tally() for _ in aggregates]) for owner in new)
            for place, aggregate in enumerate(aggregates):
                session.budget.seconds_left()
                for owner, value in zip(owners, _inputs(expressions, aggregate, batch), strict=True):
                    groups[owner][place].add(aggregate, value, keep)
        results = (
            (*owner, *(tally.result(aggregate) for tally, aggregate in zip(tallies, aggregates, strict=True)))
            for owner, tallies in groups.items()
        )
        yield from _as_rows(session, select, results)


def _inputs(expressions: Expressions, aggregate: Aggregate, rows: list[Row]) -> Iterable[Any]:
    argument = aggregate.argument
    if argument is None:
        return (
            (frozenset(item for item in row.items() if is_written(item[0])) for row in rows)
            if aggregate.distinct
            else rows
        )
    if aggregate.name == "COUNT" and isinstance(argument, str):
        return expressions.nodes(argument, rows)
    return expressions.values(argument, rows)


def counted_in_sql(session: Session, select: Select, statement: Statement) -> Rows | None:
    """The groups, if the keys are variables, the aggregates count variables and the matches are few enough."""
    keys, aggregates, columns = select.keys or [], select.aggregates, statement.columns
    if (
        not all(key.expression == key.variable and key.variable in columns for key in keys)
        or len(keys + aggregates) > 100
    ):
        return None
    if not all(a.name == "COUNT" and (a.argument in columns or not (a.argument or a.distinct)) for a in aggregates):
        return None
    if keys and statement.count(_MOST_GROUPED_IN_SQL) == _MOST_GROUPED_IN_SQL:
        return None
    by = [columns[key.variable] for key in keys]
    counts = [f"count(DISTINCT {columns[str(a.argument)]})" if a.distinct else "count(*)" for a in aggregates]
    found: Iterable[tuple[int, ...]] = statement.run(statement.sql(by + counts, f"GROUP BY {', '.join(by)}" * bool(by)))
    if not keys:
        found = list(found) or [(0,) * len(counts)]
    return _as_rows(session, select, ((*row[: len(by)], *map(numeral, row[len(by) :])) for row in found))


def _as_rows(session: Session, select: Select, results: Iterable[tuple[Any, ...]]) -> Rows:
    """Each result has a group's keys as nodes, then its aggregates as terms."""
    names = [part.variable for part in (*(select.keys or ()), *select.aggregates)]
    for batch in session.budget.batches(results):
        nodes: dict[Any, Node] = session.nodes(value for result in batch for value in result if isinstance(value, Term))
        for result in batch:
            yield {
                name: nodes.get(value, value) for name, value in zip(names, result, strict=True) if value is not None
            }
