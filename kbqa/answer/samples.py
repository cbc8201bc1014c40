"""Bounded samples of a KB, which tell the search what a set of nodes is like and where it leads."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from kbqa.linking.linker import Link
from kbqa.model.options import Option, Trait
from kbqa.names import name_key
from kbqa.plan import Edge, Path, Scale, Step
from kbqa.relation.schema import Schema
from kbqa.relation.vocabularies import is_wikidata_item
from kbqa.store.protocol import KnowledgeBase, NodeInfo
from kbqa.terms import Node, TermKind

_SAMPLE = 24
_CLASS_SAMPLE = 128
# The nodes of a sample whose kind and class are read.
_INSPECTED = 8
_CACHED_SAMPLES = 50_000
# A node with more kinds of edge than this is a hub. Its commonest are kept, and fewer when it is one of a crowd.
_HUB_EDGES = 60
_EDGES_ALONE = 400
_EDGES_IN_CROWD = 24
_NESTING_DEPTH = 6
_MIRRORED_SHARE = 0.8
_YEARS = (1000, 2100)
ENTITY, NUMBER, DATE, TEXT = (trait.value for trait in (Trait.ENTITY, Trait.NUMBER, Trait.DATE, Trait.TEXT))
_plain_step = lru_cache(_CACHED_SAMPLES)(Step)


class Exit(NamedTuple):
    """A step out of a sample: some of the nodes it reaches, from how many nodes, and if any reaches several."""

    step: Step
    nodes: tuple[Node, ...]
    holders: int
    many: bool


@dataclass(eq=False, slots=True)
class Sample:
    """Some nodes of a set, and what they have in common."""

    nodes: tuple[Node, ...]
    kind: int
    # The most specific class of most of the nodes; then the classes of any of them, and of all of them.
    main_class: Node | None
    any_class: frozenset[Node]
    every_class: frozenset[Node]
    # No node has a name of its own, so they may only link others.
    nameless: bool
    numbers: tuple[float, float] | None
    exits: dict[Edge, Exit] | None = None
    # What the router has worked out from this sample: the routes that begin with each exit, and all short routes.
    steps: dict[Edge, list[Route]] = field(default_factory=dict)
    routes: list[Route] | None = None

    @property
    def is_partial(self) -> bool:
        return len(self.nodes) > _INSPECTED


class Hop(NamedTuple):
    step: Step
    target: Sample
    many: bool = False


class Parts(NamedTuple):
    step: Step
    sample: Sample
    exits: dict[Edge, Exit]


class Route:
    """A path out of a sample."""

    __slots__ = ("before_last", "edges", "hops", "option", "scale", "source", "target")

    def __init__(self, source: Sample, hops: tuple[Hop, ...] = ()) -> None:
        self.source = source
        self.hops = hops
        self.edges = tuple([hop.step.edge for hop in hops])
        self.target = hops[-1].target if hops else source
        self.before_last = hops[-2].target if len(hops) > 1 else source
        self.scale: Scale = "number" if self.target.kind & NUMBER else "date" if self.target.kind & DATE else "count"
        # Its description, if that is the same for every question.
        self.option: Option | None = None

    @property
    def path(self) -> Path:
        return tuple(hop.step for hop in self.hops)


class Sampler:
    def __init__(self, kb: KnowledgeBase, schema: Schema) -> None:
        self.kb = kb
        self.schema = schema
        self._samples: dict[tuple[Node, ...], Sample] = {}
        self._general: dict[Node | Edge, Sample] = {}
        self._hubs: dict[Node, dict[Edge, tuple[Node, ...]]] = {}
        self._mirrors: dict[tuple[Node, Node], bool] = {}
        self._steps: dict[Edge, Step] = {}
        self.end_routes: list[Route] | None = None
        # The true values of the yes-or-no relations, by their words.
        self.flags: dict[str, tuple[Link, ...]] | None = None

    def samples(self, sets: Sequence[tuple[Node, ...]]) -> list[Sample]:
        if len(self._samples) > _CACHED_SAMPLES:
            self._samples, self._hubs = {}, {}
        known = self._samples
        if new := {nodes for nodes in sets if nodes not in known}:
            info = self.kb.info({node for nodes in new for node in _inspected(nodes)})
            types = self.schema.types([node for node, about in info.items() if about.term.kind != TermKind.LITERAL])
            for nodes in new:
                known[nodes] = self._inspect(nodes, info, types)
        return [known[nodes] for nodes in sets]

    def _inspect(self, nodes: tuple[Node, ...], info: dict[Node, NodeInfo], types: dict[Node, set[Node]]) -> Sample:
        inspected = _inspected(nodes)
        seen = [info[node] for node in inspected]
        kinds = [_kind(about) for about in seen]
        kind = max(kinds, key=kinds.count, default=ENTITY)
        numbers = [about.number for about in seen if about.number is not None]
        counts = Counter(chain.from_iterable(types.get(node, ()) for node in inspected)) if types else {}
        main = self.main_class(counts) if counts and 2 * max(counts.values()) >= len(seen) else None
        # `Order 17` is only its class and a key.
        stems = () if main is None else tuple(name_key(wording.name) for wording in self.schema.class_wordings(main))
        nameless = kind == ENTITY and all(
            about.label is None or (stems and name_key(about.label).startswith(stems)) for about in seen
        )
        nameless = nameless and not any(is_wikidata_item(about.term.value) for about in seen)
        every = frozenset(class_ for class_, count in counts.items() if count == len(seen))
        extent = (min(numbers), max(numbers)) if numbers else None
        return Sample(nodes, kind, main, frozenset(counts), every, nameless, extent)

    def main_class(self, counts: dict[Node, int]) -> Node:
        sizes = self.kb.classes()
        return max(counts, key=lambda node: (counts[node], len(self.schema.lineage(node)), sizes.get(node, 0), -node))

    def of_class(self, class_: Node) -> Sample:
        if class_ not in self._general:
            classes = self.schema.lineage(class_, downwards=True)[:_CLASS_SAMPLE]
            found = [self.kb.follow(classes, edge.reversed(), _CLASS_SAMPLE) for edge in self.schema.typing]
            nodes = _interleave([members for part in found for members in part.values()], _CLASS_SAMPLE)
            self._general[class_] = self.samples([nodes])[0]
        return self._general[class_]

    def ends(self, edge: Edge) -> Sample:
        """What an edge leads to, from anywhere in the KB."""
        if edge not in self._general:
            pairs = self.kb.relations()[edge.relation].sample
            self._general[edge] = self.samples([tuple(dict.fromkeys(pair[not edge.inverse] for pair in pairs))])[0]
        return self._general[edge]

    def peers(self, sample: Sample, reached_by: Edge | None) -> Sample:
        """Others like these nodes: their class, or else whatever shares a relation with them."""
        if sample.main_class is not None:
            return self.of_class(sample.main_class)
        if reached_by is not None:
            return self.ends(reached_by)
        relations = self.kb.relations()
        commonest = max(self.exits(sample), key=lambda edge: relations[edge.relation].facts, default=None)
        return sample if commonest is None else self.ends(commonest.reversed())

    def parts(self, whole: Sample) -> Parts | None:
        """The relations that point at an entity's parts, and so, loosely, at the entity."""
        own = self.exits(whole) if whole.kind == ENTITY else {}
        downs = (edge for edge in own if self.schema.relation(edge.relation).words.parts_lie_backwards is edge.inverse)
        # Firms may be located in a country as its towns are part of it, but only the towns hold anything.
        return next((parts for down in downs if (parts := self._parts(own, down)).exits), None)

    def wholes(self, parts: Sample) -> list[Exit]:
        """The steps up to what these nodes are part of."""
        words = ((edge, exit_, self.schema.relation(edge.relation).words) for edge, exit_ in self.exits(parts).items())
        return [exit_ for edge, exit_, own in words if own.parts_lie_backwards is (not edge.inverse)]

    def _parts(self, own: dict[Edge, Exit], down: Edge) -> Parts:
        (parts,) = self.samples([own[down].nodes])
        # Parts outside the sample may have what their peers have.
        usual = self.exits(self.peers(parts, down))
        found = {edge: exit_ for edge, exit_ in own.items() if edge in usual} | self.exits(parts)
        # The whole's own relation to a part, such as its capital, says nothing more.
        exits = {
            edge: exit_
            for edge, exit_ in found.items()
            if edge.inverse and edge.relation != down.relation and edge.reversed() not in own
        }
        return Parts(own[down].step, parts, exits)

    def alike(self, first: Sample, second: Sample) -> bool:
        if first.any_class and second.any_class:
            return not first.any_class.isdisjoint(second.any_class)
        return not self.exits(first).keys().isdisjoint(self.exits(second).keys())

    def popularity(self, sample: Sample) -> float:
        """The log of how many links point at these nodes, leaving out those that only mirror their own."""
        return math.log1p(sum(len(exit_.nodes) for edge, exit_ in self.exits(sample).items() if edge.inverse))

    def hops(self, exits: Collection[Exit]) -> list[Hop]:
        targets = self.samples([exit_.nodes for exit_ in exits])
        return [Hop(exit_.step, target, exit_.many) for exit_, target in zip(exits, targets, strict=True)]

    def exits(self, sample: Sample) -> dict[Edge, Exit]:
        """The steps out of a sample, the most widely held first."""
        if sample.exits is None:
            reached: dict[Edge, list[Sequence[Node]]] = {}
            for edge, others in self._edges(sample.nodes):
                reached.setdefault(edge, []).append(others)
            exits = {
                edge: Exit(_plain_step(edge), _interleave(lists, _SAMPLE), len(lists), max(map(len, lists)) > 1)
                for edge, lists in reached.items()
                if edge not in self.schema.hidden
            }
            relations = self.kb.relations()
            merged = self._merged(exits) if sample.is_partial else self._merged_without_raw_forms(exits)
            sample.exits = dict(sorted(merged.items(), key=lambda e: (-e[1].holders, -relations[e[0].relation].facts)))
        return sample.exits

    def _merged_without_raw_forms(self, exits: dict[Edge, Exit]) -> dict[Edge, Exit]:
        """Beside a relation's own values, those of its raw form are the same ones again, as text."""
        repeats = {
            raw
            for edge, exit_ in exits.items()
            for raw in self.schema.relation(edge.relation).raw_forms
            if not edge.inverse and raw in exits and exits[raw].holders <= exit_.holders
        }
        merged = self._merged({edge: exit_ for edge, exit_ in exits.items() if edge not in repeats})
        for edge, exit_ in merged.items() if repeats else ():
            also = tuple(other for other in exit_.step.also if other not in repeats)
            merged[edge] = exit_._replace(step=exit_.step._replace(also=also))
        return merged

    def _edges(self, nodes: Sequence[Node]) -> Iterator[tuple[Edge, Sequence[Node]]]:
        hubs, relations = self._hubs, self.kb.relations()
        alone = len(nodes) <= 4
        found = self.kb.edges([node for node in nodes if node not in hubs], _SAMPLE if alone else 6)
        for node in nodes:
            edges = found.get(node, {})
            if len(edges) > _HUB_EDGES:
                own = self.kb.edges([node], _SAMPLE)[node].items()
                commonest = sorted(own, key=lambda item: (item[0].inverse, -relations[item[0].relation].facts))
                # Tuples of numbers are hidden from the garbage collector, whose pauses grow with the caches.
                hubs[node] = {edge: tuple(others) for edge, others in commonest[:_EDGES_ALONE]}
            if node in hubs:
                yield from islice(hubs[node].items(), None if alone else _EDGES_IN_CROWD)
            else:
                yield from edges.items()

    def _merged(self, exits: dict[Edge, Exit]) -> dict[Edge, Exit]:
        """Widen steps as the schema says, and fold each inverse step into a forward one that states the same."""
        forwards: dict[Node, list[Edge]] = {}
        for edge, exit_ in exits.items():
            if not edge.inverse:
                for node in exit_.nodes:
                    forwards.setdefault(node, []).append(edge)
        for edge in [edge for edge in exits if edge.inverse]:
            rivals = dict.fromkeys(other for node in exits[edge].nodes for other in forwards.get(node, ()))
            twin = next((other for other in rivals if self._mirror(other.relation, edge.relation)), None)
            if twin is not None:
                _absorb(exits, twin, exits.pop(edge))
        for edge in sorted(exits, key=lambda edge: edge.inverse):
            if edge in exits and (step := self.step(edge)) != Step(edge):
                self._widen(exits, step)
        return exits

    def _widen(self, exits: dict[Edge, Exit], step: Step) -> None:
        edge = step.edge
        for other in step.also:
            if other in exits:
                _absorb(exits, edge, exits.pop(other))
        exit_ = exits[edge]._replace(step=step._replace(also=tuple({*step.also, *exits[edge].step.also})))
        if step.repeated:
            levels = [exit_.nodes]
            while levels[-1] and len(levels) < _NESTING_DEPTH:
                levels.append(_interleave(list(self.kb.follow(levels[-1], edge, _SAMPLE).values()), _SAMPLE))
            exit_ = exit_._replace(nodes=_interleave(levels, _SAMPLE), many=True)
        mirror = edge.reversed()
        if edge.inverse and mirror in step.also:
            # A mutual tie that is stored one way round is still asked for forwards.
            del exits[edge]
            edge, exit_ = mirror, exit_._replace(step=self.step(mirror))
        exits[edge] = exit_

    def step(self, edge: Edge) -> Step:
        """The step along an edge, with its declared inverses, and to any depth if it nests."""
        if edge not in self._steps:
            relation = self.schema.relation(edge.relation)
            forward = Edge(edge.relation)
            chains = relation.transitive and bool(self.kb.follow(self.ends(forward).nodes, forward, 1))
            step = Step(forward, relation.equivalents, chains)
            self._steps[edge] = step.reversed() if edge.inverse else step
        return self._steps[edge]

    def _mirror(self, first: Node, second: Node) -> bool:
        """Whether each of two relations is, by its facts, the other one turned round."""
        pair = (min(first, second), max(first, second))
        if pair not in self._mirrors:
            self._mirrors[pair] = self._turned(first, second) and (first == second or self._turned(second, first))
        return self._mirrors[pair]

    def _turned(self, relation: Node, other: Node) -> bool:
        pairs = self.kb.relations()[relation].sample
        objects = {object_ for _, object_ in pairs}
        info = self.kb.info(objects)
        # Dumps often leave out the facts of nodes that they do not name.
        pairs = tuple(pair for pair in pairs if info[pair[1]].label is not None)
        onwards = self.kb.follow(objects, Edge(other), _SAMPLE)
        backwards = self.kb.follow({subject for subject, _ in pairs}, Edge(other, True), _SAMPLE)
        turned = sum(s in onwards.get(o, ()) or o in backwards.get(s, ()) for s, o in pairs)
        return turned >= _MIRRORED_SHARE * len(pairs)


def _inspected(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
    """A few nodes from all over a sample; more from the large ones, which stand for a class or a relation."""
    return nodes[:: -(-len(nodes) // (_INSPECTED if len(nodes) <= _SAMPLE else 4 * _INSPECTED)) or 1]


def _absorb(exits: dict[Edge, Exit], edge: Edge, twin: Exit) -> None:
    own = exits[edge]
    if not set(own.nodes).issuperset(twin.nodes):
        step = own.step._replace(also=(*own.step.also, twin.step.edge))
        exits[edge] = Exit(step, _interleave([own.nodes, twin.nodes], _SAMPLE), own.holders, own.many or twin.many)


def _kind(info: NodeInfo) -> int:
    if info.term.kind != TermKind.LITERAL:
        return ENTITY
    if info.date is not None:
        return DATE
    if info.number is None:
        return TEXT
    is_year = len(info.term.value) == 4 and _YEARS[0] <= info.number <= _YEARS[1]
    return NUMBER | DATE if is_year else NUMBER


def _interleave(lists: Sequence[Sequence[Node]], most: int) -> tuple[Node, ...]:
    """Distinct nodes, taken from each list in turn. No list holds a node twice."""
    if len(lists) == 1:
        return tuple(lists[0][:most])
    nodes: dict[Node | None, None] = {}
    for round_ in zip_longest(*lists):
        nodes |= dict.fromkeys(round_)
        if len(nodes) > most:
            break
    return tuple([node for node in nodes if node is not None][:most])
