"""The knowledge base in a SQLite file or in PostgreSQL, for reading."""

import json
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from kbqa.errors import StoreError
from kbqa.hints import Hints
from kbqa.plan import Condition, Edge, NodeSet, Plan
from kbqa.store.format import FORMAT_VERSION, term_key
from kbqa.store.location import Location
from kbqa.store.plans.costs import Costs
from kbqa.store.plans.parts import tidy
from kbqa.store.plans.sql import links_query, list_query, value_query
from kbqa.store.plans.support import supporting_facts
from kbqa.store.protocol import Fact, Name, NameKind, NodeInfo, Outcome, RelationInfo
from kbqa.store.reading.connections import Connections, connect
from kbqa.store.reading.statements import ALL_TRIPLES, NAMES_BETWEEN, NAMES_WITH, statements
from kbqa.terms import Node, Term, TermKind

if TYPE_CHECKING:
    import polars as pl

# Index rows that one plan may read: a second or two.
DEFAULT_WORK = 10_000_000
# The facts behind an answer are a courtesy, and get much less.
_SUPPORT_WORK = 300_000
# Indexing these is several times quicker than calling the enumerations.
_NAME_KINDS = tuple(NameKind)
_TERM_KINDS = tuple(TermKind)


class _EdgeCodes(dict[int, Edge]):
    """Edges by twice their relation, plus one if inverse. Each is built once."""

    def __missing__(self, code: int) -> Edge:
        edge = self[code] = Edge(code // 2, bool(code % 2))
        return edge


class _Summary:
    """What one revision says of itself. Each part is read when first needed."""

    def __init__(self, connections: Connections) -> None:
        self._rows = connections.rows
        self._location = connections.location
        stored = dict(self._rows("SELECT key, value FROM meta", {}))
        if "format" not in stored:
            raise StoreError(f"{self._location} is not a kbqa knowledge base. `kbqa load` makes one from data files.")
        try:
            self._check_format(json.loads(stored["format"]))
            self.stamp: str = stored["revision"]
            meta = {key: json.loads(value) for key, value in stored.items()}
            self.revision: int = meta["revision"]
            self.triples: int = meta["triples"]
            self.entities: int = meta["entities"]
            self.name_relations: tuple[Node, ...] = tuple(meta["name_relations"])
            self.hints = Hints(**{field: _with_tuples(value) for field, value in meta["hints"].items()})
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise StoreError(
                f"The knowledge base {self._location} is damaged ({error!r} in its meta table)."
                " Load its files again into a new one."
            ) from error

    def _check_format(self, version: int) -> None:
        if version != FORMAT_VERSION:
            remedy = "Upgrade kbqa." if version > FORMAT_VERSION else "Load its files again into a new one."
            raise StoreError(
                f"The knowledge base {self._location} has format {version}, "
                f"and this kbqa reads format {FORMAT_VERSION}. {remedy}"
            )

    @cached_property
    def relations(self) -> dict[Node, RelationInfo]:
        rows = self._rows("SELECT p, facts, sample FROM relations ORDER BY p", {})
        return {node: RelationInfo(facts, tuple(map(tuple, json.loads(sample)))) for node, facts, sample in rows}

    @cached_property
    def classes(self) -> dict[Node, int]:
        return dict(self._rows("SELECT class, members FROM classes ORDER BY class", {}))


class SqlStore:
    """The `KnowledgeBase` in a file or database. Calling `revision` is what makes it notice a later load."""

    def __init__(self, kb: str | os.PathLike[str] | Location) -> None:
        self.location = Location.of(kb).absolute()
        self._connections = connect(self.location)
        self._dialect = self._connections.dialect
        self._sql = statements(self._dialect)
        self._rows = self._connections.rows
        self._edges = _EdgeCodes()
        try:
            self._summary = _Summary(self._connections)
        except StoreError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connections.close()

    def revision(self) -> int:
        replaced = self._connections.follow_replacement()
        if replaced or self._rows("SELECT value FROM meta WHERE key = 'revision'", {}) != [(self._summary.stamp,)]:
            summary = _Summary(self._connections)
            # Another file at the same path counts its own revisions, and must not pass for the one before.
            summary.revision = max(summary.revision, self._summary.revision + 1)
            self._summary = summary
        return self._summary.revision

    def triples(self) -> int:
        return self._summary.triples

    def entities(self) -> int:
        return self._summary.entities

    def hints(self) -> Hints:
        return self._summary.hints

    def name_relations(self) -> Collection[Node]:
        return self._summary.name_relations

    def relations(self) -> Mapping[Node, RelationInfo]:
        return self._summary.relations

    def classes(self) -> Mapping[Node, int]:
        return self._summary.classes

    def find(self, iris: Collection[str]) -> dict[str, Node]:
        return {term.value: node for term, node in self.lookup([Term(TermKind.IRI, iri) for iri in iris]).items()}

    def lookup(self, terms: Collection[Term]) -> dict[Term, Node]:
        """The nodes of those terms that the KB holds."""
        keys = {term_key(term.value.encode(errors="replace")) for term in terms}
        rows = self._rows(self._sql.keyed_terms, {"given": _json_ids(keys)})
        stored = {_term(*term): node for node, *term in rows}
        return {term: stored[term] for term in terms if term in stored}

    def info(self, nodes: Collection[Node]) -> dict[Node, NodeInfo]:
        rows = self._rows(self._sql.info, {"given": _json_ids(nodes)})
        return {
            node: NodeInfo(_term(kind, value, qualifier), value if kind == TermKind.LITERAL else label, number, date)
            for node, kind, value, qualifier, label, number, date in rows
        }

    def named(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        found = {}
        # One key can name an entity as its label, an alias and its shortened label.
        parameters = {"given": json.dumps(list(filter(_is_storable, keys))), "limit": 3 * limit}
        for key, text in self._rows(self._sql.named, parameters):
            if text:
                numbers = _ids(text)
                kinds: dict[Node, int] = {}
                for node, kind in zip(numbers[::2], numbers[1::2], strict=True):
                    kinds.setdefault(node, kind)
                    if len(kinds) == limit:
                        break
                found[key] = [Name(node, _NAME_KINDS[kind]) for node, kind in kinds.items()]
        return found

    def names_with(self, word: str, limit: int) -> list[str]:
        rows = self._rows(NAMES_WITH, {"word": word, "limit": limit}) if _is_storable(word) else []
        return [name for (name,) in rows]

    def names_from(self, prefix: str, limit: int) -> list[Name]:
        parameters = {"first": prefix, "last": prefix + chr(sys.maxunicode), "limit": limit}
        rows = self._rows(NAMES_BETWEEN, parameters) if _is_storable(prefix) else []
        return [Name(node, _NAME_KINDS[kind]) for node, kind in rows]

    def stream(self, sql: str, seconds: float | None = None) -> Iterator[list[Any]]:
        """A query's rows in batches, from one snapshot. Raises `TooMuchWork` once `seconds` have passed."""
        return self._connections.stream(sql, seconds)

    def all_triples(self) -> Iterator["pl.DataFrame"]:
        """Every triple, from one snapshot and by subject, in frames like those of `batches.Triples`."""
        import polars as pl

        schema = dict.fromkeys(["s", "p", "o", "qualifier"], pl.String)
        for rows in self.stream(ALL_TRIPLES):
            yield pl.DataFrame(list(zip(*rows, strict=True)), schema, orient="col")

    def edges(self, nodes: Collection[Node], limit: int) -> dict[Node, dict[Edge, list[Node]]]:
        found: dict[Node, dict[Edge, list[Node]]] = {node: {} for node in nodes}
        edges = self._edges
        for node, code, text in self._rows(self._sql.edges, {"given": _json_ids(found), "limit": limit}):
            found[node][edges[code]] = _ids(text) if text else []
        return found

    def follow(self, nodes: Collection[Node], edge: Edge, limit: int) -> dict[Node, list[Node]]:
        parameters = {"given": _json_ids(nodes), "relation": edge.relation, "limit": limit}
        return {node: _ids(text) for node, text in self._rows(self._sql.follow[edge.inverse], parameters) if text}

    def execute(self, plan: Plan, limit: int | None = None, work: int | None = None) -> Outcome:
        work = DEFAULT_WORK if work is None else work
        costs = Costs(self, self._degree)
        if plan.output != "list":
            [(value,)] = self._rows(*value_query(plan, costs, self._dialect), work)
            return Outcome(value=bool(value) if plan.output == "exists" else tidy(value))
        # One node past the limit shows whether the list has to be counted.
        rows = self._rows(*list_query(plan.nodes, None if limit is None else limit + 1, costs, self._dialect), work)
        total = len(rows)
        if limit is not None and total > limit:
            [(total,)] = self._rows(*value_query(plan, costs, self._dialect), work)
        return Outcome(tuple(node for (node,) in rows[:limit]), total)

    def support(self, plan: Plan, answers: Sequence[Node], limit: int) -> list[Fact]:
        costs = Costs(self, self._degree)

        def select(nodes: NodeSet, most: int) -> list[Node]:
            return [node for (node,) in self._rows(*list_query(nodes, most, costs, self._dialect), _SUPPORT_WORK)]

        def links(nodes: Sequence[Node], edge: Edge, condition: Condition, most: int) -> dict[Node, list[Node]]:
            rows = self._rows(*links_query(nodes, edge, condition, most, costs, self._dialect), _SUPPORT_WORK)
            return {node: _ids(text) for node, text in rows if text}

        return supporting_facts(plan, answers, limit, select, links)

    def _degree(self, nodes: Collection[Node], edge: Edge, limit: int) -> int:
        parameters = {"given": _json_ids(nodes), "relation": edge.relation, "limit": limit}
        return self._rows(self._sql.degree[edge.inverse], parameters)[0][0]


def _json_ids(nodes: Collection[Node]) -> str:
    return f"[{','.join(map(str, nodes))}]"


def _ids(text: str) -> list[Node]:
    return list(map(int, text.split(","))) if "," in text else [int(text)]


def _term(kind: int, value: str, qualifier: str | None) -> Term:
    if qualifier and qualifier[0] == "@":
        return Term(_TERM_KINDS[kind], value, None, qualifier[1:])
    return Term(_TERM_KINDS[kind], value, qualifier)


def _is_storable(text: str) -> bool:
    """Whether `text` is free of what a driver refuses, and no name's key has."""
    return "\0" not in text and (text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text))


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: tuple(words) for key, words in value.items()}
    return tuple(value)
