"""The solutions of a pattern.

Every pattern means what the standard says, which is worked out from the inside. What is known outside reaches it only
as a `Given`, which lets it skip solutions that the caller would drop anyway.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice

from kbqa.sparql.engine import joins
from kbqa.sparql.engine.budget import size_of
from kbqa.sparql.engine.expressions import Expressions
from kbqa.sparql.engine.grouping import counted_in_sql, grouped
from kbqa.sparql.engine.matching import Chain, Statement
from kbqa.sparql.engine.modifiers import distinct, ordered
from kbqa.sparql.engine.paths import repeat
from kbqa.sparql.engine.planning import in_order, listed, pinned
from kbqa.sparql.engine.session import Given, Row, Rows, Session, narrowed
from kbqa.sparql.syntax.tree import (
    OUTER_ROW,
    Bind,
    Exists,
    Group,
    Join,
    Minus,
    Optional,
    Outer,
    Pattern,
    Repeat,
    Select,
    Table,
    Triple,
    Union,
)


class Solver:
    """`outer` are the solutions that an `Outer` stands for. They all bind the same variables."""

    def __init__(self, session: Session, outer: Sequence[Row] = ({},)) -> None:
        self._session, self._budget, self._outer = session, session.budget, outer
        self._expressions = Expressions(session, self._exists)

    def solve(self, pattern: Pattern | Chain, given: Given | None = None) -> Rows:
        session = self._session
        match pattern:
            case Triple():
                return self.solve(Chain([pattern]), given)
            case Chain():
                return Statement(session, pattern, given).rows(pattern.variables)
            case Repeat():
                return repeat(session, pattern, given, partial(self.solve, pattern.step))
            case Outer():
                return iter(self._outer)
            case Table(_, rows):
                nodes = session.nodes(term for row in rows for term in row.values())
                return ({name: nodes[term] for name, term in row.items()} for row in rows)
            case Union(branches):
                return chain.from_iterable(self.solve(branch, given) for branch in branches)
            case Group():
                return self._filtered(pattern, self._unfiltered(pattern, given or pinned(self._session, pattern)))
            case Select():
                given = narrowed(given, pattern.narrowable)
                streams = pattern.narrowable and pattern.keys is None and not pattern.computed
                return self.select(pattern, given) if given or streams else self._remembered(pattern)

    def _side(self, pattern: Pattern | Chain) -> joins.Side:
        return joins.Side(self._variables(pattern), partial(self.solve, pattern))

    def _variables(self, pattern: Pattern | Chain) -> set[str]:
        return {*pattern.variables, *(self._outer[0] if OUTER_ROW in pattern.variables else ())}

    def _ordered(self, parts: Sequence[Pattern], given: Given | None, bound: set[str]) -> list[Pattern | Chain]:
        if any(isinstance(part, Outer) for part in parts):
            bound = bound | self._outer[0].keys()
        return in_order(self._session, parts, bound.union(given.variables if given else ()))

    def _unfiltered(self, group: Group, given: Given | None) -> Rows:
        first, *rest = self._ordered(group.parts, given, set()) or [Table((), [{}])]
        rows = self.solve(first, given)
        for part in rest:
            rows = joins.join(self._budget, rows, self._side(part), given)
        bound = set().union(*map(self._variables, group.parts))
        for step in group.steps:
            match step:
                case Join(parts):
                    for part in self._ordered(parts, None, bound):
                        rows = joins.join(self._budget, rows, self._side(part), given)
                        bound.update(part.variables)
                case Optional(inner):
                    # Its filters see the variables of both sides.
                    side = joins.Side(self._variables(inner), partial(self._unfiltered, inner))
                    rows = joins.optional(self._budget, rows, side, partial(self._filtered, inner))
                    bound.update(inner.variables)
                case Minus(inner):
                    rows = joins.minus(self._budget, rows, self._side(inner))
                case Bind(variable):
                    rows = self._expressions.bind(step, rows)
                    bound.add(variable)
        return rows

    def _filtered(self, group: Group, rows: Rows) -> Rows:
        return self._expressions.filter(group.filters, rows) if group.filters else rows

    def _exists(self, exists: Exists, rows: list[Row]) -> list[bool]:
        cases = [tuple(item for item in row.items() if item[0] in exists.mentions) for row in rows]
        alike: dict[tuple[str, ...], list[tuple[tuple[str, int], ...]]] = {}
        for case in dict.fromkeys(cases):
            alike.setdefault(tuple(name for name, _ in case), []).append(case)
        matched: set[tuple[tuple[str, int], ...]] = set()
        for group in alike.values():
            outer = [dict(case) | {OUTER_ROW: place} for place, case in enumerate(group)]
            places: set[int] = set()
            for batch in self._budget.batches(Solver(self._session, outer).solve(exists.pattern)):
                places.update(row[OUTER_ROW] for row in batch)
                if len(places) == len(group):
                    break
            matched.update(group[place] for place in places)
        return [case in matched for case in cases]

    def _remembered(self, select: Select) -> Rows:
        """A subquery that groups, computes or cuts runs once, however many batches are joined to it."""
        memo = self._session.memo
        if select not in memo:
            rows: list[Row] = []
            for batch in self._budget.batches(self.select(select)):
                self._budget.keep(size_of(batch))
                rows += batch
            memo[select] = rows
        return iter(memo[select])

    def select(self, select: Select, given: Given | None = None) -> Rows:
        if select.values and select.keys is None:
            given = given or listed(self._session, select.values)
        statement = self._as_statement(select.where, given)
        end = None if select.limit is None else select.offset + select.limit
        if (
            statement
            and select.keys is None
            and not (select.having or select.values or select.computed or select.order)
        ):
            window = f"LIMIT {2**62 if select.limit is None else select.limit} OFFSET {select.offset}"
            # The database keeps what DISTINCT has seen, unbounded, so it must not pass over rows unseen by us.
            if not (select.distinct and select.offset):
                rows = statement.rows(select.variables, window, distinct=select.distinct)
                return self._accounted(rows) if select.distinct else rows
        counted = statement and select.keys is not None and counted_in_sql(self._session, select, statement)
        rows = counted or self.solve(select.where, given)
        if select.keys is not None and not counted:
            rows = grouped(self._session, self._expressions, select, rows)
        if select.having:
            rows = self._expressions.filter(select.having, rows)
        if select.values:
            rows = joins.join(self._budget, rows, self._side(select.values), None)
        for bind in select.computed:
            rows = self._expressions.bind(bind, rows)
        if select.order:
            rows = ordered(self._budget, self._expressions, select.order, rows, None if select.distinct else end)
        rows = ({name: row[name] for name in select.variables if name in row} for row in rows)
        if select.distinct:
            rows = distinct(self._budget, select.variables, rows)
        if select.offset:
            rows = chain.from_iterable(self._budget.batches(rows))
        return islice(rows, select.offset, end)

    def _accounted(self, rows: Rows) -> Rows:
        with self._budget.borrowing() as keep:
            for batch in self._budget.batches(rows):
                keep(size_of(batch) // 4)
                yield from batch

    def _as_statement(self, group: Group, given: Given | None) -> Statement | None:
        if group.steps or group.filters or not all(isinstance(part, Triple) for part in group.parts):
            return None
        match self._ordered(group.parts, given, set()):
            case [Chain() as only]:
                return Statement(self._session, only, given)
        return None
