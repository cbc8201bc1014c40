"""Expressions, worked out for a batch of solutions at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kbqa.sparql.engine.budget import check_length
from kbqa.sparql.engine.functions import FUNCTIONS, like, simple, text
from kbqa.sparql.engine.session import Row, Rows, Session, text_bytes
from kbqa.sparql.engine.values import NoValue, equal, truth
from kbqa.sparql.literals import boolean, typed
from kbqa.sparql.syntax.tree import Bind, Call, Exists, Expression, variables_of
from kbqa.terms import Node, Term

# The value for the row at a place in the batch.
Compiled = Callable[[int], Term]
_EMPTY = typed("")


class Expressions:
    """`exists` says, for each of some rows, whether the pattern has a match."""

    def __init__(self, session: Session, exists: Callable[[Exists, list[Row]], list[bool]]) -> None:
        self._session, self._exists = session, exists

    def values(self, expression: Expression, rows: list[Row]) -> Iterator[Term | None]:
        names = variables_of(expression)
        terms = self._session.terms(row[name] for name in names for row in rows if name in row)
        compiled = self._compile(expression, rows, terms)
        for place in range(len(rows)):
            try:
                yield compiled(place)
            except NoValue:
                yield None

    def nodes(self, expression: Expression, rows: list[Row]) -> list[Node | None]:
        if isinstance(expression, str):
            return [row.get(expression) for row in rows]
        values: list[Term | None] = []
        with self._session.budget.borrowing() as keep:
            for value in self.values(expression, rows):
                values.append(value)
                keep(text_bytes(value) if value else 0)
        nodes = self._session.nodes(filter(None, values))
        return [value and nodes[value] for value in values]

    def passing(self, conditions: Sequence[Expression], rows: list[Row]) -> list[Row]:
        for condition in conditions:
            if isinstance(condition, Call) and condition.name == "&&":
                rows = self.passing(condition.arguments, rows)
            else:
                rows = [row for row, value in zip(rows, self.values(condition, rows), strict=True) if _holds(value)]
        return rows

    def filter(self, conditions: Sequence[Expression], rows: Rows) -> Rows:
        for batch in self._session.budget.batches(rows):
            yield from self.passing(conditions, batch)

    def bind(self, bind: Bind, rows: Rows) -> Rows:
        name = bind.variable
        for batch in self._session.budget.batches(rows):
            for row, node in zip(batch, self.nodes(bind.expression, batch), strict=True):
                if node is None:
                    yield row
                elif row.get(name, node) == node:  # Inside EXISTS the variable may have come from outside.
                    yield row | {name: node}

    def _compile(self, expression: Expression, rows: list[Row], terms: dict[Node, Term]) -> Compiled:
        if isinstance(expression, Term):
            return lambda _: expression
        if isinstance(expression, str):

            def variable(place: int) -> Term:
                if (node := rows[place].get(expression)) is None:
                    raise NoValue
                return terms[node]

            return variable
        if isinstance(expression, Exists):
            return list(map(boolean, self._exists(expression, rows))).__getitem__
        arguments = [self._compile(argument, rows, terms) for argument in expression.arguments]
        if expression.name in _LAZY:
            return partial(_LAZY[expression.name], arguments)
        if expression.name == "BNODE":
            return partial(self._blank, arguments, rows)
        return self._call(self._function(expression.name), arguments)

    def _call(self, function: Callable[..., Term], arguments: list[Compiled]) -> Compiled:
        # One row of a long expression on long texts could outlast the time limit.
        check_time = self._session.budget.seconds_left

        def call(place: int) -> Term:
            check_time()
            return function(*[argument(place) for argument in arguments])

        return call

    def _function(self, name: str) -> Callable[..., Term]:
        regexes = self._session.regexes

        def matches(term: Term, pattern: Term, flags: Term = _EMPTY) -> Term:
            return boolean(regexes.matches(text(term), simple(pattern), simple(flags)))

        def replace(term: Term, pattern: Term, replacement: Term, flags: Term = _EMPTY) -> Term:
            return like(term, regexes.replace(text(term), simple(pattern), simple(replacement), simple(flags)))

        own: dict[str, Callable[..., Term]] = {"REGEX": matches, "REPLACE": replace, "NOW": lambda: self._session.now}
        return own.get(name) or FUNCTIONS[name]

    def _blank(self, arguments: list[Compiled], rows: list[Row], place: int) -> Term:
        """A new blank node, but the same one for the same text in one solution."""
        session = self._session
        if not arguments:
            return session.new_blank()
        # Blank nodes bound earlier in this solution must not make it another.
        key = (
            simple(arguments[0](place)),
            *(item for item in rows[place].items() if not session.is_new_blank(item[1])),
        )
        if key not in session.memo:
            session.budget.keep(300 + 100 * len(key) + 4 * len(key[0]))
            session.memo[key] = session.new_blank()
        return session.memo[key]


def _holds(value: Term | None) -> bool:
    try:
        return value is not None and truth(value)
    except NoValue:
        return False


def _any_is(deciding: bool, test: Callable[[Term], bool], arguments: Sequence[Compiled], place: int) -> Term:
    """Three-valued logic: an error matters only if no other argument decides."""
    failed = False
    for argument in arguments:
        try:
            if test(argument(place)) == deciding:
                return boolean(deciding)
        except NoValue:
            failed = True
    if failed:
        raise NoValue
    return boolean(not deciding)


def _concatenate(arguments: Sequence[Compiled], place: int) -> Term:
    terms, length = [], 0
    for argument in arguments:
        terms.append(argument(place))
        length += len(terms[-1].value)
        check_length(length)
    languages = {term.language for term in terms}
    return like(terms[0] if len(languages) == 1 else _EMPTY, "".join(map(text, terms)))


def _among(arguments: Sequence[Compiled], place: int) -> Term:
    if len(arguments) == 1:
        return boolean(False)
    return _any_is(True, partial(equal, arguments[0](place)), arguments[1:], place)


def _first(arguments: Sequence[Compiled], place: int) -> Term:
    for argument in arguments:
        with suppress(NoValue):
            return argument(place)
    raise NoValue


def _bound(arguments: Sequence[Compiled], place: int) -> Term:
    try:
        return boolean(arguments[0](place))
    except NoValue:
        return boolean(False)


# These work out their arguments themselves, and may stop early.
_LAZY: dict[str, Callable[[Any, int], Term]] = {
    "||": partial(_any_is, True, truth),
    "&&": partial(_any_is, False, truth),
    "IN": _among,
    "CONCAT": _concatenate,
    "IF": lambda arguments, place: arguments[1 if truth(arguments[0](place)) else 2](place),
    "COALESCE": _first,
    "BOUND": _bound,
}
