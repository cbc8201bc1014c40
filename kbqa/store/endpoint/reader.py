"""Bounded SELECT queries whose results are nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from kbqa.errors import StoreError, TooMuchWork
from kbqa.plan import Edge
from kbqa.store.endpoint.engine import Engine, Row
from kbqa.store.endpoint.nodes import ROUNDED_TYPES, Nodes, digest, read_term
from kbqa.store.plans.sparql_terms import constant, iri
from kbqa.terms import Node, Term, TermKind

# Engines compile a long list of values or branches in more than linear time.
VALUES_PER_QUERY = 500
BRANCHES_PER_QUERY = 100
NOTHING = "<urn:kbqa:nothing>"
_MAY_BE_NUMBERS = ("node", "end", "example", "answer", "score")

T = TypeVar("T")


class Found(NamedTuple):
    """Rows with a node for each column, or 0 where it is unbound; `whole` unless there may be more."""

    rows: list[tuple[Node, ...]]
    whole: bool


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


def union(branches: Iterable[str]) -> str:
    return "\nUNION ".join(f"{{ {branch} }}" for branch in branches)


class Reader:
    def __init__(self, engine: Engine, nodes: Nodes) -> None:
        self.engine = engine
        self.nodes = nodes
        self.virtuoso = engine.traits.virtuoso
        # Virtuoso rounds a double to six digits in a result, but not in STR. That is asked for once one is seen.
        self._rounds = False
        # One row is left spare, to tell a full result from a cut one.
        self.most_rows = max(engine.traits.most_rows - 1, 1)

    def can_name(self, node: Node) -> bool:
        """Whether a query can refer to the node. Only Virtuoso's blank nodes keep their labels between queries."""
        return self.virtuoso or self.nodes.term(node).kind != TermKind.BLANK

    def is_literal(self, node: Node) -> bool:
        return self.nodes.term(node).kind == TermKind.LITERAL

    def constant(self, node: Node) -> str:
        term = self.nodes.term(node)
        return iri(term.value) if term.kind == TermKind.BLANK else constant(term)

    def values(self, variable: str, nodes: Iterable[Node]) -> str:
        return self.listing(variable, list(map(self.constant, nodes)))

    def listing(self, variable: str, entries: list[str]) -> str:
        """VALUES. Virtuoso garbles some short lists of literals or blank nodes, unless an IRI is among them."""
        if self.virtuoso and any(entry.startswith(('"', "<nodeID:")) for entry in entries):
            entries = [*entries, NOTHING]
        return f"VALUES {variable} {{ {' '.join(entries)} }}"

    def number(self, node: Node) -> int:
        """The value of a count, or of a branch's own number."""
        try:
            return int(self.nodes.term(node).value if node else "")
        except ValueError:
            raise StoreError(f"{self.engine.address} sent something other than a number for a count.") from None

    def count(self, selection: str, seconds: float | None = None) -> int:
        """How many rows a subquery has."""
        rows = self.select("?count", f"{{ SELECT (COUNT(*) AS ?count) WHERE {{ {selection} }} }}", 1, seconds).rows
        return self.number(rows[0][0]) if rows else 0

    def all_rows(self, columns: str, body: str, most: int, seconds: float) -> list[tuple[Node, ...]]:
        """Every distinct row, unless there are more than `most`."""
        rows, whole = self.select(columns, body, None, seconds)
        total = len(rows) if whole else self.count(f"SELECT DISTINCT {columns} WHERE {{ {body}\n}}", seconds)
        if total > most:
            raise TooMuchWork(f"The plan needs more rows from {self.engine.address} than may be fetched.")
        return rows if whole else self.pages(columns, body, total, seconds)

    def pages(self, columns: str, body: str, wanted: int, seconds: float) -> list[tuple[Node, ...]]:
        """At least `wanted` distinct rows of a pattern that is known to have that many."""
        # Virtuoso refuses a late page of a sorted query, but not of a sorted subquery.
        ordered = f"SELECT {columns} WHERE {{ {{ SELECT DISTINCT {columns} WHERE {{ {body}\n}} ORDER BY {columns} }} }}"
        found: dict[tuple[Node, ...], None] = {}
        for offset in range(0, wanted, self.most_rows):
            page = f"{{ {ordered} OFFSET {offset} LIMIT {self.most_rows} }}"
            found |= dict.fromkeys(self.select(columns, page, None, seconds).rows)
        # No engine promises the same order twice, so the pages are checked against the count.
        if len(found) < wanted:
            raise TooMuchWork(f"{self.engine.address} sent only {len(found):,} of {wanted:,} rows. Set a lower limit.")
        return list(found)

    def branches(self, columns: str, selections: Sequence[tuple[str, str]], rows_each: int) -> list[Found]:
        """Run many small subqueries in a few round trips. Each is its projection and all that follows it."""
        found: list[Found] = []
        for batch in batches(selections, max(min(BRANCHES_PER_QUERY, self.most_rows // rows_each), 1)):
            body = union(f"SELECT ({n} AS ?branch) {what} WHERE {rest}" for n, (what, rest) in enumerate(batch))
            result = self.select(f"?branch {columns}", body, distinct=False)
            parts = [Found([], result.whole) for _ in batch]
            for row in result.rows:
                parts[self.number(row[0])].rows.append(row[1:])
            found += parts
        return found

    def select(
        self, columns: str, body: str, limit: int | None = None, seconds: float | None = None, distinct: bool = True
    ) -> Found:
        """Up to `limit` rows of the variables in `columns`."""
        limit = min(limit or self.most_rows, self.most_rows)
        names = [column[1:] for column in columns.split()]
        may_be_numbers = [name for name in names if name in _MAY_BE_NUMBERS]
        digits = "".join(f" (STR(?{name}) AS ?{name}_digits)" for name in may_be_numbers if self._rounds)
        query = f"SELECT {'DISTINCT ' * distinct}{columns}{digits} WHERE {{ {body}\n}} LIMIT {limit + 1}"
        rows, cut = self.engine.select(query, seconds)
        datatypes = (row[name].get("datatype") for row in rows for name in may_be_numbers if name in row)
        if self.virtuoso and not digits and not ROUNDED_TYPES.isdisjoint(datatypes):
            self._rounds = True
            return self.select(columns, body, limit, seconds, distinct)
        with_blanks = [name for name in names if any(row.get(name, {}).get("type") == "bnode" for row in rows)]
        if with_blanks and not self.virtuoso:
            found = self._with_blanks(names, with_blanks, query, seconds)
        else:
            found = [self._read(names, row, {}) for row in rows]
        return Found(found[:limit], not cut and max(len(rows), len(found)) <= limit)

    def _read(self, names: list[str], row: Row, blanks: dict[str, Node]) -> tuple[Node, ...]:
        return tuple([self._node(row, name, blanks) if name in row else 0 for name in names])

    def _node(self, row: Row, name: str, blanks: dict[str, Node]) -> Node:
        term = read_term(row[name], row.get(f"{name}_digits"))
        if term.kind == TermKind.BLANK and not self.virtuoso:
            return blanks.get(term.value) or self.nodes.add(Term(TermKind.BLANK, "unknown"))
        return self.nodes.add(term)

    def _with_blanks(
        self, names: list[str], columns: list[str], query: str, seconds: float | None
    ) -> list[tuple[Node, ...]]:
        """The rows again, with the facts of their blank nodes. A label holds for one result, so facts identify them."""
        ways = ("?blank ?blank_has ?blank_end", "?blank_end ?blank_of ?blank")
        described = (
            f"{{ SELECT DISTINCT (?{column} AS ?blank) WHERE {{ {{ {query} }} FILTER(isBlank(?{column})) }} }} {way}"
            for column in columns
            for way in ways
        )
        rows, cut = self.engine.select(f"SELECT * WHERE {{ {union([query, *described])} }}", seconds)
        if cut:
            raise TooMuchWork(f"{self.engine.address} has too many facts about these blank nodes to tell them apart.")
        facts: dict[str, set[tuple[Edge, Node]]] = defaultdict(set)
        for row in rows:
            if "blank" in row:
                edge = Edge(self._node(row, "blank_has" if "blank_has" in row else "blank_of", {}), "blank_of" in row)
                facts[row["blank"]["value"]].add((edge, self._node(row, "blank_end", {})))
        blanks, twins = {}, Counter[str]()
        for label, own in facts.items():
            name = digest(sorted(own)).hex()
            twins[name] += 1
            blanks[label] = self.nodes.add(Term(TermKind.BLANK, f"b{name}n{twins[name]}"), tuple(sorted(own)))
        return [self._read(names, row, blanks) for row in rows if "blank" not in row]
