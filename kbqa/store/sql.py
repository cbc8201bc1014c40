"""The knowledge base in a SQLite file, for reading."""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from kbqa.errors import StoreError
from kbqa.hints import Hints
from kbqa.plan import Condition, Edge, NodeSet, Plan
from kbqa.store.connections import Connections
from kbqa.store.format import FORMAT_VERSION, term_lookup
from kbqa.store.location import Location
from kbqa.store.plan_costs import Costs
from kbqa.store.plan_sql import INDEXES, links_query, list_query, value_query
from kbqa.store.plan_support import supporting_facts
from kbqa.store.protocol import Fact, Name, NameKind, NodeInfo, Outcome, RelationInfo
from kbqa.terms import Node, Term, TermKind

# Index rows that one plan may read: a second or two.
DEFAULT_WORK = 10_000_000
# The facts behind an answer are a courtesy, and get much less.
_SUPPORT_WORK = 300_000
_IRIS_PER_STATEMENT = 900
# Indexing these is several times quicker than calling the enumerations.
_NAME_KINDS = tuple(NameKind)
_TERM_KINDS = tuple(TermKind)

# A list goes in as one JSON parameter, so that a statement is prepared once for lists of every length, and a node's
# neighbours come out as one comma-separated text, since each row costs more in the driver than in SQLite.
_INFO = """
    SELECT t.id, t.kind, t.value, q.value, l.label, t.number, t.date
    FROM json_each(:nodes) given CROSS JOIN terms t
    LEFT JOIN qualifiers q ON q.id = t.qualifier AND t.qualifier != 0 LEFT JOIN labels l ON l.node = t.id
    WHERE t.id = given.value"""
_NAMED = """
    SELECT given.key, (
        SELECT group_concat(node || ',' || kind)
        FROM (SELECT node, kind FROM names WHERE names.key = given.value ORDER BY kind, node LIMIT :limit) found)
    FROM json_each(:keys) given WHERE EXISTS (SELECT 1 FROM names WHERE names.key = given.value)"""
_ENDS = """(
    SELECT group_concat({end})
    FROM (SELECT {end} FROM {table} WHERE {start} = {node} AND p = {relation} ORDER BY {end} LIMIT :limit) found)"""
# Each round seeks a node's next relation, and so passes over all the facts of the one before.
_RELATIONS_AT = """{table}_at(node, relation) AS (
    SELECT value, (SELECT min(p) FROM {table} WHERE {start} = value) FROM json_each(:nodes)
    UNION ALL
    SELECT node, (SELECT min(p) FROM {table} WHERE {start} = node AND p > relation)
    FROM {table}_at WHERE relation IS NOT NULL)"""
_EDGES = "WITH RECURSIVE {} {}".format(
    ", ".join(_RELATIONS_AT.format(**index._asdict()) for index in INDEXES),
    " UNION ALL ".join(
        f"SELECT node, relation * 2 + {inverse}, {_ENDS.format(node='node', relation='relation', **index._asdict())}"
        f" FROM {index.table}_at WHERE relation IS NOT NULL"
        for inverse, index in enumerate(INDEXES)
    ),
)
_FOLLOW = [
    f"SELECT value, {_ENDS.format(node='value', relation=':relation', **index._asdict())} FROM json_each(:nodes)"
    for index in INDEXES
]
_DEGREE = [
    f"SELECT count(*) FROM (SELECT 1 FROM json_each(:nodes) CROSS JOIN {table}"
    f" WHERE {start} = value AND p = :relation LIMIT :limit) found"
    for table, start, _ in INDEXES
]


class _EdgeCodes(dict[int, Edge]):
    """Edges by twice their relation, plus one if inverse. Each is built once."""

    def __missing__(self, code: int) -> Edge:
        edge = self[code] = Edge(code // 2, bool(code % 2))
        return edge


class _Summary:
    """What one revision says of itself. Each part is read when first needed."""

    def __init__(self, connections: Connections) -> None:
        self._rows = connections.rows
        self._path = connections.path
        stored = dict(self._rows("SELECT key, value FROM meta"))
        if "format" not in stored:
            raise StoreError(f"{self._path} is not a kbqa knowledge base. `kbqa load` makes one from data files.")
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
                f"The knowledge base {self._path} is damaged ({error!r} in its meta table)."
                " Load its files again into a new one."
            ) from error

    def _check_format(self, version: int) -> None:
        if version != FORMAT_VERSION:
            remedy = "Upgrade kbqa." if version > FORMAT_VERSION else "Load its files again into a new one."
            raise StoreError(
                f"The knowledge base {self._path} has format {version}, and this kbqa reads format {FORMAT_VERSION}."
                f" {remedy}"
            )

    @cached_property
    def relations(self) -> dict[Node, RelationInfo]:
        rows = self._rows("SELECT p, facts, sample FROM relations ORDER BY p")
        return {node: RelationInfo(facts, tuple(map(tuple, json.loads(sample)))) for node, facts, sample in rows}

    @cached_property
    def classes(self) -> dict[Node, int]:
        return dict(self._rows("SELECT class, members FROM classes ORDER BY class"))


class SqlStore:
    """The `KnowledgeBase` in the file at `path`. Calling `revision` is what makes it notice a later load."""

    def __init__(self, kb: str | os.PathLike[str] | Location) -> None:
        self.location = Location.of(kb).absolute()
        self._connections = Connections(self.location.address)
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
        if replaced or self._rows("SELECT value FROM meta WHERE key = 'revision'") != [(self._summary.stamp,)]:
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
        wanted = list(filter(_is_encodable, iris))
        found: dict[str, Node] = {}
        for start in range(0, len(wanted), _IRIS_PER_STATEMENT):
            found.update(self._rows(*term_lookup(wanted[start : start + _IRIS_PER_STATEMENT])))
        return found

    def info(self, nodes: Collection[Node]) -> dict[Node, NodeInfo]:
        found = {}
        for node, kind, value, qualifier, label, number, date in self._rows(_INFO, {"nodes": _json_ids(nodes)}):
            if qualifier and qualifier[0] == "@":
                term = Term(_TERM_KINDS[kind], value, None, qualifier[1:])
            else:
                term = Term(_TERM_KINDS[kind], value, qualifier)
            found[node] = NodeInfo(term, value if kind == TermKind.LITERAL else label, number, date)
        return found

    def named(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        wanted = list(keys)
        found = {}
        # One key can name an entity as its label, an alias and its shortened label.
        for position, text in self._rows(_NAMED, {"keys": json.dumps(wanted), "limit": 3 * limit}):
            if text:
                numbers = _ids(text)
                kinds: dict[Node, int] = {}
                for node, kind in zip(numbers[::2], numbers[1::2], strict=True):
                    kinds.setdefault(node, kind)
                    if len(kinds) == limit:
                        break
                found[wanted[position]] = [Name(node, _NAME_KINDS[kind]) for node, kind in kinds.items()]
        return found

    def names_with(self, word: str, limit: int) -> list[str]:
        if not _is_encodable(word):
            return []
        rows = self._rows("SELECT name FROM words WHERE word = ? ORDER BY name LIMIT ?", (word, limit))
        return [name for (name,) in rows]

    def names_from(self, prefix: str, limit: int) -> list[Name]:
        sql = "SELECT node, kind FROM names WHERE key >= ? AND key < ? AND kind != 3 ORDER BY key LIMIT ?"
        return [Name(node, _NAME_KINDS[kind]) for node, kind in self._rows(sql, (prefix, prefix + "\U0010ffff", limit))]

    def lookup(self, terms: Collection[Term]) -> dict[Term, Node]:
        """The nodes of those terms that the KB holds."""
        nodes = [n for term in terms for (n,) in self._rows("SELECT id FROM terms WHERE value = ?", (term.value,))]
        wanted = set(terms)
        return {info.term: node for node, info in self.info(nodes).items() if info.term in wanted}

    def stream(self, sql: str, seconds: float | None = None) -> Iterator[list[Any]]:
        """A query's rows in batches, from one snapshot. Raises `TooMuchWork` once `seconds` have passed."""
        return self._connections.stream(sql, seconds)

    def all_triples(self) -> Iterator[Any]:
        """Every triple, from one snapshot and by subject, in frames like those of `batches.Triples`."""
        import polars as pl

        name = "CASE WHEN {0}.kind = 1 THEN '_:' || {0}.value ELSE {0}.value END".format
        for rows in self.stream(
            f"SELECT {name('a')}, b.value, {name('c')}, CASE WHEN c.kind = 2 THEN coalesce(q.value, '') END FROM spo"
            " CROSS JOIN terms a CROSS JOIN terms b CROSS JOIN terms c LEFT JOIN qualifiers q ON q.id = c.qualifier"
            " WHERE a.id = s AND b.id = p AND c.id = o"
        ):
            yield pl.DataFrame(rows, dict.fromkeys(["s", "p", "o", "qualifier"], pl.String), orient="row")

    def edges(self, nodes: Collection[Node], limit: int) -> dict[Node, dict[Edge, list[Node]]]:
        found: dict[Node, dict[Edge, list[Node]]] = {node: {} for node in nodes}
        edges = self._edges
        for node, code, text in self._rows(_EDGES, {"nodes": _json_ids(found), "limit": limit}):
            found[node][edges[code]] = _ids(text) if text else []
        return found

    def follow(self, nodes: Collection[Node], edge: Edge, limit: int) -> dict[Node, list[Node]]:
        parameters = {"nodes": _json_ids(nodes), "relation": edge.relation, "limit": limit}
        return {node: _ids(text) for node, text in self._rows(_FOLLOW[edge.inverse], parameters) if text}

    def execute(self, plan: Plan, limit: int | None = None, work: int | None = None) -> Outcome:
        work = DEFAULT_WORK if work is None else work
        costs = Costs(self, self._degree)
        if plan.output != "list":
            [(value,)] = self._rows(*value_query(plan, costs), work)
            return Outcome(value=bool(value) if plan.output == "exists" else _tidy(value))
        # One node past the limit shows whether the list has to be counted.
        rows = self._rows(*list_query(plan.nodes, None if limit is None else limit + 1, costs), work)
        total = len(rows)
        if limit is not None and total > limit:
            [(total,)] = self._rows(*value_query(plan, costs), work)
        return Outcome(tuple(node for (node,) in rows[:limit]), total)

    def support(self, plan: Plan, answers: Sequence[Node], limit: int) -> list[Fact]:
        costs = Costs(self, self._degree)

        def select(nodes: NodeSet, most: int) -> list[Node]:
            return [node for (node,) in self._rows(*list_query(nodes, most, costs), _SUPPORT_WORK)]

        def links(nodes: Sequence[Node], edge: Edge, condition: Condition, most: int) -> dict[Node, list[Node]]:
            rows = self._rows(*links_query(nodes, edge, condition, most, costs), _SUPPORT_WORK)
            return {node: _ids(text) for node, text in rows if text}

        return supporting_facts(plan, answers, limit, select, links)

    def _degree(self, nodes: Collection[Node], edge: Edge, limit: int) -> int:
        parameters = {"nodes": _json_ids(nodes), "relation": edge.relation, "limit": limit}
        return self._rows(_DEGREE[edge.inverse], parameters)[0][0]


def _json_ids(nodes: Collection[Node]) -> str:
    return f"[{','.join(map(str, nodes))}]"


def _ids(text: str) -> list[Node]:
    return list(map(int, text.split(","))) if "," in text else [int(text)]


def _is_encodable(text: str) -> bool:
    """Whether `text` is free of lone surrogates, which the driver refuses and no stored text has."""
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: tuple(words) for key, words in value.items()}
    return tuple(value)


def _tidy(number: float | None) -> float | None:
    """A whole number as an integer, and any other without binary noise, so that 0.1 + 0.2 is 0.3."""
    if not isinstance(number, float):
        return number
    if not number.is_integer():
        number = float(f"{number:.15g}")
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number
