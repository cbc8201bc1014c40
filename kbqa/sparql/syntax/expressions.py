"""The grammar of expressions."""

from collections.abc import Callable

from kbqa.sparql.literals import typed
from kbqa.sparql.syntax.tokens import Tokens
from kbqa.sparql.syntax.tree import Aggregate, Call, Exists, Expression
from kbqa.terms import XSD

_AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
_FUNCTIONS_BY_ARGUMENTS = {
    (0,): "RAND NOW UUID STRUUID",
    (0, 1): "BNODE",
    (
        1,
    ): "STR LANG DATATYPE IRI URI ABS CEIL FLOOR ROUND STRLEN UCASE LCASE ENCODE_FOR_URI YEAR MONTH DAY HOURS MINUTES"
    " SECONDS TIMEZONE TZ MD5 SHA1 SHA256 SHA384 SHA512 ISIRI ISURI ISBLANK ISLITERAL ISNUMERIC",
    (2,): "LANGMATCHES CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLANG STRDT SAMETERM",
    (2, 3): "SUBSTR REGEX",
    (3,): "IF",
    (3, 4): "REPLACE",
    (): "CONCAT COALESCE",
}
_ARGUMENTS = {name: counts for counts, names in _FUNCTIONS_BY_ARGUMENTS.items() for name in names.split()}
CASTS = tuple(
    XSD + name
    for name in ("string", "boolean", "integer", "int", "long", "decimal", "float", "double", "dateTime", "date")
)
# The tokens that start what may follow FILTER, HAVING or ORDER BY.
CONSTRAINT_STARTS = ("(", "iri", "name", "BOUND", "EXISTS", "NOT", *_ARGUMENTS, *_AGGREGATES)


class ExpressionParser:
    """`aggregates` collects those that are met, and is None where none may stand."""

    def __init__(self, tokens: Tokens, exists: Callable[[], Exists], aggregates: list[Aggregate] | None = None) -> None:
        self._tokens, self._exists, self._aggregates = tokens, exists, aggregates

    def constraint(self) -> Expression:
        if not self._tokens.at(*CONSTRAINT_STARTS):
            raise self._tokens.expected("'(' or a function")
        return self._primary()

    def expression(self) -> Expression:
        choices: list[Expression] = []
        while not choices or self._tokens.accept("||"):
            conditions = [self._comparison()]
            while self._tokens.accept("&&"):
                conditions.append(self._comparison())
            choices.append(Call("&&", conditions) if conditions[1:] else conditions[0])
        return Call("||", choices) if choices[1:] else choices[0]

    def _comparison(self) -> Expression:
        left = self._sum()
        if operator := self._tokens.accept("=", "!=", "<", "<=", ">", ">="):
            return Call(operator.kind, [left, self._sum()])
        if self._tokens.accept("IN"):
            return Call("IN", [left, *self._arguments()])
        if self._tokens.accept("NOT"):
            self._tokens.expect("IN")
            return Call("!", [Call("IN", [left, *self._arguments()])])
        return left

    def _sum(self) -> Expression:
        left = self._product()
        while operator := self._tokens.accept("+", "-"):
            left = Call(operator.kind, [left, self._product()])
        return left

    def _product(self) -> Expression:
        left = self._unary()
        while operator := self._tokens.accept("*", "/"):
            left = Call(operator.kind, [left, self._unary()])
        return left

    def _unary(self) -> Expression:
        if not self._tokens.at_signed_number() and (operator := self._tokens.accept("!", "+", "-")):
            return Call({"+": "POSITIVE", "-": "NEGATIVE", "!": "!"}[operator.kind], [self._primary()])
        return self._primary()

    def _primary(self) -> Expression:
        tokens, first = self._tokens, self._tokens.next
        if tokens.at("("):
            with tokens.inside("(", ")"):
                return self.expression()
        if tokens.at("variable"):
            return tokens.variable()
        if tokens.accept("BOUND"):
            with tokens.inside("(", ")"):
                return Call("BOUND", [tokens.variable()])
        if tokens.accept("EXISTS"):
            return self._exists()
        if tokens.accept("NOT"):
            tokens.expect("EXISTS")
            return Call("!", [self._exists()])
        if tokens.at(*_AGGREGATES):
            return self._aggregate()
        if first.kind in _ARGUMENTS:
            name, counts = tokens.take().kind, _ARGUMENTS[first.kind]
        else:
            term = tokens.constant("an expression")
            if first.kind not in ("iri", "name") or not tokens.at("("):
                return term
            if term.value not in CASTS:
                raise tokens.error(f"the function {first.text} is not part of SPARQL 1.1", first)
            name, counts = term.value, (1,)
        arguments = self._arguments()
        if counts and len(arguments) not in counts:
            wanted = f"{' or '.join(map(str, counts))} argument{'s' * (counts != (1,))}"
            raise tokens.error(f"{first.text} takes {wanted}, not {len(arguments)}", first)
        if name in ("IRI", "URI") and tokens.base:
            arguments.append(typed(tokens.base))
        return Call(name, arguments)

    def _arguments(self) -> list[Expression]:
        arguments: list[Expression] = []
        with self._tokens.inside("(", ")"):
            while self._tokens.accept(",") if arguments else not self._tokens.at(")"):
                arguments.append(self.expression())
        return arguments

    def _aggregate(self) -> str:
        tokens = self._tokens
        if self._aggregates is None:
            raise tokens.error(f"{tokens.next.text} may stand only in SELECT, HAVING and ORDER BY, and not in another")
        aggregate = Aggregate(tokens.fresh(), tokens.take().kind, None)
        with tokens.inside("(", ")"):
            aggregate.distinct = bool(tokens.accept("DISTINCT"))
            if not (aggregate.name == "COUNT" and tokens.accept("*")):
                aggregate.argument = ExpressionParser(tokens, self._exists).expression()
            if aggregate.name == "GROUP_CONCAT" and tokens.accept(";"):
                tokens.expect("SEPARATOR")
                tokens.expect("=")
                aggregate.separator = tokens.string()
        self._aggregates.append(aggregate)
        return aggregate.variable
