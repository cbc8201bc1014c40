"""The facts around nodes: fetched for many nodes at once, with a bound on the work at hubs, and remembered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbqa.plan import Edge
from kbqa.store.endpoint.reader import BRANCHES_PER_QUERY, VALUES_PER_QUERY, Reader, batches
from kbqa.terms import Node, TermKind

# Most sets of nodes have fewer facts than this, and take one query. The others hold a hub.
_HOPED_FOR = 3000
# How many facts are read, over all the nodes of one query, to list the relations at hubs.
_SCANNED = 200_000
# How many of the hubs' edges get a sample of their own. The others keep one example.
_SAMPLED_EDGES = 3 * BRANCHES_PER_QUERY
_FEW = 32

Pair = tuple[Node, Edge]


class Ends(NamedTuple):
    nodes: list[Node]
    # How many were asked for, if there may be more.
    cut_at: int | None = None


@dataclass(slots=True)
class About:
    """What is known of one node."""

    ends: dict[Edge, Ends] = field(default_factory=dict)
    # Outwards and inwards: None until the node's relations are listed, and then whether the list is whole.
    listed: list[bool | None] = field(default_factory=lambda: [None, None])

    def knows(self, edge: Edge, limit: int) -> bool:
        if (ends := self.ends.get(edge)) is None:
            return bool(self.listed[edge.inverse])
        return ends.cut_at is None or ends.cut_at >= limit


def _triple(node: str, relation: str, inverse: bool) -> str:
    return f"?end {relation} {node} ." if inverse else f"{node} {relation} ?end ."


class Neighbours:
    """Threads need no lock: an entry is only ever replaced whole, by one that is as true."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.about: dict[Node, About] = {}
        self.size = 0
        # Filters on `?relation` and `?end`, for what a big KB holds in bulk and no question needs.
        self.relation_filter = self.end_filter = ""
        # Looked for by name at a node with too many facts to read through.
        self.common_relations: Sequence[Node] = ()

    def of(self, node: Node) -> About:
        if (about := self.about.get(node)) is None:
            about = About()
            term, facts = self._reader.nodes.known(node)
            if not self._reader.can_name(node):
                about.listed = [True, True]
                for edge, end in facts:
                    about.ends.setdefault(edge, Ends([])).nodes.append(end)
            elif term.kind == TermKind.LITERAL:
                about.listed[False] = True
            about = self.about.setdefault(node, about)
        return about

    def seen(self, node: Node, edge: Edge) -> list[Node]:
        """The ends that have been fetched already."""
        ends = self.of(node).ends.get(edge)
        return ends.nodes if ends else []

    def follow(self, nodes: Collection[Node], edge: Edge, limit: int) -> dict[Node, list[Node]]:
        self.fetch(nodes, [edge.relation], edge.inverse, limit)
        return {node: ends[:limit] for node in nodes if (ends := self.seen(node, edge))}

    def edges(self, nodes: Collection[Node], limit: int) -> dict[Node, dict[Edge, list[Node]]]:
        self.list_edges(nodes, limit)
        return {
            node: {edge: ends.nodes[:limit] for edge, ends in sorted(self.of(node).ends.items()) if ends.nodes}
            for node in nodes
        }

    def fetch(self, nodes: Iterable[Node], relations: Sequence[Node], inverse: bool, limit: int) -> None:
        """Learn up to `limit` ends of each of `relations` at each node."""
        edges = [Edge(relation, inverse) for relation in relations]
        unknown = {node for node in nodes if not all(self.of(node).knows(edge, limit) for edge in edges)}
        for batch in batches(sorted(unknown), VALUES_PER_QUERY):
            self._fetch_batch(batch, edges, limit)

    def _fetch_batch(self, nodes: list[Node], edges: list[Edge], limit: int) -> None:
        reader, inverse = self._reader, edges[0].inverse
        pairs = [(node, edge) for node in nodes for edge in edges]
        given = f"{reader.values('?node', nodes)} {reader.values('?relation', (edge.relation for edge in edges))}"
        body = f"{given} {_triple('?node', '?relation', inverse)} {self.end_filter}"
        rows, whole = reader.select("?node ?relation ?end", body, max(_HOPED_FOR, 20 * len(nodes)))
        if whole:
            self.keep(rows, inverse, pairs)
        elif len(pairs) <= 2 * BRANCHES_PER_QUERY or len(nodes) == 1:
            self._sample([pair for pair in pairs if not self.of(pair[0]).knows(pair[1], limit)], limit)
        else:
            for half in batches(nodes, (len(nodes) + 1) // 2):
                self._fetch_batch(half, edges, limit)

    def keep(self, rows: Iterable[tuple[Node, ...]], inverse: bool, asked: Iterable[Pair] = ()) -> None:
        """Remember rows of node, relation and end that are all there is for their edges, and for those `asked`."""
        found: dict[Pair, set[Node]] = defaultdict(set, {pair: set() for pair in asked})
        for node, relation, end in rows:
            found[node, Edge(relation, inverse)].add(end)
        for pair, ends in found.items():
            self._put(pair, Ends(sorted(ends)))

    def _put(self, pair: Pair, ends: Ends) -> None:
        self.of(pair[0]).ends[pair[1]] = ends
        self.size += len(ends.nodes) + 1

    def _sample(self, pairs: Sequence[Pair], limit: int) -> None:
        constant = self._reader.constant
        triples = (_triple(constant(node), constant(edge.relation), edge.inverse) for node, edge in pairs)
        selections = [("?end", f"{{ {triple} {self.end_filter} }} LIMIT {limit}") for triple in triples]
        for pair, (rows, whole) in zip(pairs, self._reader.branches("?end", selections, limit), strict=True):
            self._put(pair, Ends(sorted({end for (end,) in rows}), None if whole and len(rows) < limit else limit))

    def list_edges(self, nodes: Collection[Node], limit: int) -> None:
        """Learn every edge at each node, with up to `limit` of its ends."""
        reader, limit = self._reader, max(limit, _FEW)
        for batch in batches(sorted({node for node in nodes if None in self.of(node).listed}), VALUES_PER_QUERY):
            sides = [(way, [node for node in batch if self.of(node).listed[way] is None]) for way in (False, True)]
            sides = [(inverse, unlisted) for inverse, unlisted in sides if unlisted]
            most = max(min(_HOPED_FOR, reader.most_rows // 2), 1)
            selections = [
                ("?node ?relation ?end", f"{{ {self._around(unlisted, inverse)} }} LIMIT {most}")
                for inverse, unlisted in sides
            ]
            found = reader.branches("?node ?relation ?end", selections, most)
            for (inverse, unlisted), (rows, whole) in zip(sides, found, strict=True):
                if whole and len(rows) < most:
                    self.keep(rows, inverse)
                    for node in unlisted:
                        self.of(node).listed[inverse] = True
                else:
                    self._list_at_hubs(unlisted, inverse, limit)

    def _around(self, nodes: list[Node], inverse: bool) -> str:
        triple = _triple("?node", "?relation", inverse)
        return f"{self._reader.values('?node', nodes)} {triple} {self.relation_filter} {self.end_filter}"

    def _list_at_hubs(self, nodes: list[Node], inverse: bool, limit: int) -> None:
        """Count each node's facts by relation, then fetch the short lists whole and a sample of the long ones."""
        counts: dict[Pair, int] = {}
        complete: dict[Node, bool] = {}
        for batch in batches(nodes, BRANCHES_PER_QUERY):
            complete |= self._count_edges(batch, inverse, counts)
        unknown = [pair for pair in sorted(counts) if not self.of(pair[0]).knows(pair[1], limit)]
        short = [pair for pair in unknown if counts[pair] <= limit and complete[pair[0]]]
        for pairs in batches(short, max(min(VALUES_PER_QUERY, self._reader.most_rows // limit), 1)):
            self._fetch_pairs(pairs, inverse)
        long = [pair for pair in unknown if not self.of(pair[0]).knows(pair[1], limit)]
        self._sample(sorted(long, key=lambda pair: -counts[pair])[:_SAMPLED_EDGES], limit)
        for node in nodes:
            self.of(node).listed[inverse] = complete[node]

    def _count_edges(self, nodes: list[Node], inverse: bool, counts: dict[Pair, int]) -> dict[Node, bool]:
        """Add to `counts`, and keep an example of each edge. Tells for each node whether all its facts were read."""
        reader, scanned = self._reader, _SCANNED // len(nodes)
        selections = [
            (
                "?relation (COUNT(*) AS ?count) (SAMPLE(?end) AS ?example)",
                f"{{ {{ SELECT * WHERE {{ {_triple(reader.constant(node), '?relation', inverse)} "
                f"{self.relation_filter} {self.end_filter} }} LIMIT {scanned} }} }} GROUP BY ?relation",
            )
            for node in nodes
        ]
        complete = {}
        found = reader.branches("?relation ?count ?example", selections, _FEW)
        for node, (rows, whole) in zip(nodes, found, strict=True):
            own = {relation: (reader.number(count), example) for relation, count, example in rows if relation}
            complete[node] = whole and sum(count for count, _ in own.values()) < scanned
            if not complete[node] and len(nodes) <= 4:
                own |= self._common_edges(node, inverse, own)
            for relation, (count, example) in own.items():
                counts[node, Edge(relation, inverse)] = count
                if Edge(relation, inverse) not in self.of(node).ends:
                    self._put((node, Edge(relation, inverse)), Ends([example], 1))
        return complete

    def _common_edges(self, node: Node, inverse: bool, besides: Collection[Node]) -> dict[Node, tuple[int, Node]]:
        """One long list can use up the facts that are read, so the commonest relations are asked for by name."""
        constant = self._reader.constant
        relations = [relation for relation in self.common_relations if relation not in besides]
        selections = [("?end", f"{{ {_triple(constant(node), constant(p), inverse)} }} LIMIT 1") for p in relations]
        found = self._reader.branches("?end", selections, 1)
        return {relation: (1, rows[0][0]) for relation, (rows, _) in zip(relations, found, strict=True) if rows}

    def _fetch_pairs(self, pairs: list[Pair], inverse: bool) -> None:
        constant = self._reader.constant
        entries = " ".join(f"({constant(node)} {constant(edge.relation)})" for node, edge in pairs)
        given = f"VALUES (?node ?relation) {{ {entries} }}"
        body = f"{given} {_triple('?node', '?relation', inverse)} {self.end_filter}"
        rows, whole = self._reader.select("?node ?relation ?end", body)
        if whole:
            self.keep(rows, inverse)
