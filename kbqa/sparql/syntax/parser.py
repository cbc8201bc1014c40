"""The grammar of queries and their groups."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kbqa.sparql.syntax.expressions import CONSTRAINT_STARTS, ExpressionParser
from kbqa.sparql.syntax.tokens import Token, Tokens
from kbqa.sparql.syntax.tree import (
    Aggregate,
    Bind,
    Exists,
    Group,
    Join,
    Minus,
    Optional,
    Outer,
    Pattern,
    Query,
    Select,
    Slot,
    Table,
    Triple,
    Union,
    is_written,
    variables_of,
)
from kbqa.sparql.syntax.triples import TripleParser

_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH")
_NOT_TRIPLES = ("{", "}", "OPTIONAL", "MINUS", "FILTER", "BIND", "VALUES", "GRAPH", "SERVICE")
_LARGEST_COUNT = 2**61
MAX_STEPS = 200

# A selected variable, where it is written, and its expression if it has one.
_Column = tuple[Token, Bind | None]


class Parser:
    """Reads one query. If it is `prebound`, the caller gives values to some of its variables."""

    def __init__(self, text: str, prefixes: Mapping[str, str] | None = None, *, prebound: bool = False) -> None:
        self.tokens = Tokens(text, prefixes or {})
        self.triples = TripleParser(self.tokens)
        self._expressions = ExpressionParser(self.tokens, self._exists)
        self._sees_outer = prebound

    def query(self) -> Query:
        tokens = self.tokens
        while keyword := tokens.accept("BASE", "PREFIX"):
            if keyword.kind == "BASE":
                tokens.base = tokens.iri().value
            elif tokens.at("name") and not tokens.next.text.partition(":")[2]:
                prefix = tokens.take().text[:-1]
                tokens.prefixes[prefix] = tokens.iri().value
            else:
                raise tokens.expected("a prefix such as ex:")
        if tokens.at(*_UPDATES):
            raise tokens.error(f"{tokens.next.kind} is refused, since a query only reads. `kbqa load` changes a KB")
        if tokens.at("SELECT"):
            query = Query("select", self._select())
        elif tokens.accept("ASK"):
            query = Query("ask", self._modified(self._where()))
        elif tokens.accept("CONSTRUCT"):
            query = self._construct()
        elif tokens.accept("DESCRIBE"):
            query = self._describe()
        else:
            raise tokens.expected("SELECT, ASK, CONSTRUCT or DESCRIBE")
        tokens.expect("end", "the end of the query")
        return query

    def _construct(self) -> Query:
        if self.tokens.at("{"):
            template = self._template()
            del self.triples.triples[:]
            return Query("construct", self._modified(self._where()), template)
        self._refuse_dataset()
        self.tokens.expect("WHERE")
        template = self._template()
        return Query("construct", self._modified(Group([*template, *[Outer()] * self._sees_outer])), template)

    def _template(self) -> list[Triple]:
        tokens, start = self.tokens, len(self.tokens.taken)
        parts: list[Pattern] = []
        with tokens.inside("{", "}"):
            while not tokens.at("}"):
                parts += self.triples.same_subject()
                if not tokens.accept("."):
                    break
        triples = [part for part in parts if isinstance(part, Triple)]
        if len(triples) < len(parts) or any(token.kind in ("/", "^", "!") for token in tokens.taken[start:]):
            raise tokens.error("a CONSTRUCT template cannot hold a property path", tokens.taken[start])
        return triples

    def _describe(self) -> Query:
        tokens = self.tokens
        described: list[Slot] = []
        if not tokens.accept("*"):
            while not described or tokens.at("variable", "iri", "name"):
                described.append(tokens.variable() if tokens.at("variable") else tokens.iri())
        select = self._modified(
            self._where() if tokens.at("FROM", "WHERE", "{") else Group([Outer()] * self._sees_outer)
        )
        return Query("describe", select, described=described or list(select.variables))

    def _select(self) -> Select:
        tokens = self.tokens
        tokens.expect("SELECT")
        distinct = tokens.accept("DISTINCT", "REDUCED")
        aggregates: list[Aggregate] = []
        columns: list[_Column] = []
        star = tokens.accept("*")
        while not star and (not columns or tokens.at("variable", "(")):
            if tokens.at("("):
                bind = self._bind(ExpressionParser(tokens, self._exists, aggregates))
                columns.append((tokens.taken[-2], bind))
            else:
                columns.append((tokens.expect("variable", "a variable, '(' or '*'"), None))
        select = self._modified(self._where(), aggregates)
        select.distinct = distinct is not None
        if not star:
            self._project(select, columns)
        elif select.keys is not None:
            raise tokens.error("SELECT * cannot be used with GROUP BY or an aggregate", star)
        return select

    def _project(self, select: Select, columns: list[_Column]) -> None:
        known = set(select.variables)
        for token, bind in columns:
            name = token.text[1:]
            if bind and name in known:
                raise self.tokens.error(f"{token.text} already has a value", token)
            used = variables_of(bind.expression) if bind else {name}
            if select.keys is not None and (loose := sorted(filter(is_written, used - known))):
                raise self.tokens.error(f"?{loose[0]} is neither in GROUP BY nor inside an aggregate", token)
            known.add(name)
        select.computed = [bind for _, bind in columns if bind]
        select.variables = tuple(dict.fromkeys(token.text[1:] for token, _ in columns))

    def _refuse_dataset(self) -> None:
        if self.tokens.at("FROM"):
            raise self.tokens.error("FROM is refused, since a query reads only the KB, which is one graph")

    def _where(self) -> Group:
        self._refuse_dataset()
        self.tokens.accept("WHERE")
        return self._group(leads=True)

    def _modified(self, where: Group, aggregates: list[Aggregate] | None = None) -> Select:
        """The pattern with what follows it, selecting every variable."""
        tokens = self.tokens
        select = Select(where, aggregates=aggregates or [])
        expressions = ExpressionParser(tokens, self._exists, select.aggregates)
        if tokens.accept("GROUP"):
            tokens.expect("BY")
            select.keys = []
            while not select.keys or tokens.at("variable", *CONSTRAINT_STARTS):
                select.keys.append(self._key())
        if tokens.accept("HAVING"):
            while not select.having or tokens.at(*CONSTRAINT_STARTS):
                select.having.append(expressions.constraint())
        if tokens.accept("ORDER"):
            tokens.expect("BY")
            while not select.order or tokens.at("variable", "ASC", "DESC", *CONSTRAINT_STARTS):
                direction = tokens.accept("ASC", "DESC")
                key = tokens.variable() if tokens.at("variable") and not direction else expressions.constraint()
                select.order.append((key, direction is not None and direction.kind == "DESC"))
        window: dict[str, int] = {}
        while tokens.next.kind not in window and (keyword := tokens.accept("LIMIT", "OFFSET")):
            digits = tokens.expect("integer", "a whole number").text.lstrip("0")[:20]
            window[keyword.kind] = min(int(digits or 0), _LARGEST_COUNT)
        select.offset, select.limit = window.get("OFFSET", 0), window.get("LIMIT")
        if select.aggregates and select.keys is None:
            select.keys = []
        names = list(where.variables) if select.keys is None else [key.variable for key in select.keys]
        if tokens.accept("VALUES"):
            select.values = self._table()
            names += select.values.variables
        select.variables = tuple(filter(is_written, dict.fromkeys(names)))
        return select

    def _key(self) -> Bind:
        tokens, name = self.tokens, None
        if tokens.at("("):
            with tokens.inside("(", ")"):
                expression = self._expressions.expression()
                name = tokens.accept("AS") and tokens.variable()
        else:
            expression = tokens.variable() if tokens.at("variable") else self._expressions.constraint()
        return Bind(name or (expression if isinstance(expression, str) else tokens.fresh()), expression)

    def _bind(self, expressions: ExpressionParser) -> Bind:
        with self.tokens.inside("(", ")"):
            expression = expressions.expression()
            self.tokens.expect("AS")
            return Bind(self.tokens.variable(), expression)

    def _table(self) -> Table:
        tokens = self.tokens
        names: list[str] = []
        if bracketed := tokens.at("("):
            with tokens.inside("(", ")"):
                while not tokens.at(")"):
                    names.append(tokens.variable())
        else:
            names.append(tokens.variable())
        rows = []
        with tokens.inside("{", "}"):
            while not tokens.at("}"):
                if bracketed:
                    tokens.expect("(")
                rows.append({name: tokens.constant("a value") for name in names if not tokens.accept("UNDEF")})
                if bracketed:
                    tokens.expect(")")
        return Table(tuple(names), rows)

    @contextmanager
    def _seeing_outer(self, sees: bool) -> Iterator[None]:
        before, self._sees_outer = self._sees_outer, sees
        yield
        self._sees_outer = before

    def _exists(self) -> Exists:
        start = len(self.tokens.taken)
        with self._seeing_outer(True):
            group = self._group(leads=True)
        return Exists(group, frozenset(t.text[1:] for t in self.tokens.taken[start:] if t.kind == "variable"))

    def _group(self, *, leads: bool = False, optional: bool = False) -> Group:
        group = Group([])
        with self.tokens.inside("{", "}"):
            if self.tokens.at("SELECT"):
                with self._seeing_outer(False):
                    group.parts.append(self._select())
            else:
                while not self.tokens.at("}"):
                    self._element(group)
        # A group of patterns alone is joined to the outer solutions in the end, which comes to the same.
        if self._sees_outer and (leads or group.steps or (group.filters and not optional)):
            group.parts.insert(0, Outer())
        return group

    def _element(self, group: Group) -> None:
        tokens = self.tokens
        if tokens.at("SERVICE"):
            raise tokens.error("SERVICE is refused, since a query reads only the KB")
        if len(group.steps) >= MAX_STEPS and tokens.at("OPTIONAL", "MINUS", "BIND"):
            raise tokens.error(f"a group has more than {MAX_STEPS} steps, such as OPTIONAL and BIND")
        if tokens.accept("FILTER"):
            group.filters.append(self._expressions.constraint())
        elif tokens.accept("OPTIONAL"):
            group.steps.append(Optional(self._group(optional=True)))
        elif tokens.accept("MINUS"):
            with self._seeing_outer(False):
                group.steps.append(Minus(self._group()))
        elif tokens.accept("BIND"):
            bind = self._bind(self._expressions)
            if bind.variable in group.in_scope():
                raise tokens.error(f"?{bind.variable} already has a value", tokens.taken[-2])
            group.steps.append(bind)
        else:
            if group.steps and not isinstance(group.steps[-1], Join):
                group.steps.append(Join([]))
            last = group.steps[-1] if group.steps else None
            (last if isinstance(last, Join) else group).parts += self._parts()
        tokens.accept(".")

    def _parts(self) -> list[Pattern]:
        tokens = self.tokens
        if tokens.accept("VALUES"):
            return [self._table()]
        if tokens.accept("GRAPH"):
            name = tokens.variable() if tokens.at("variable") else tokens.iri()
            # A KB has no named graphs.
            return [Table((name,) * isinstance(name, str) + self._group().variables, [])]  # type: ignore[arg-type]
        if not tokens.at("{"):
            parts = self.triples.same_subject()
            if not tokens.at(".", *_NOT_TRIPLES):
                raise tokens.expected("'.' or '}'")
            return parts
        branches = [self._group()]
        while tokens.accept("UNION"):
            branches.append(self._group())
        if branches[1:]:
            return [Union(branches)]
        return [branches[0]] if branches[0].steps or branches[0].filters else branches[0].parts
