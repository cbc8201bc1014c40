"""Estimates of how many rows it takes to list a set, from which the SQL compiler picks the side to start on."""

from collections.abc import Callable, Collection
from math import inf, sqrt

from kbqa.plan import AnyOf, Condition, Edge, Ends, Follow, Members, Named, NodeSet, Ranked, Reaches, Step, Where
from kbqa.store.plans.parts import backwards, edges_of, follow, unfiltered
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node

# A given node's facts are counted up to here, which takes some tens of microseconds.
_PROBE_LIMIT = 1000
_PROBE_DEPTH = 10
# Guesses for the nodes that are only known once the plan runs.
_OBJECTS_PER_SUBJECT = 2
_SUBJECTS_PER_OBJECT = 10
_GROWTH_BY_REPETITION = 10


class Costs:
    """Estimates for one plan. `degree(nodes, edge, limit)` counts the facts along an edge, up to a limit."""

    def __init__(self, kb: KnowledgeBase, degree: Callable[[Collection[Node], Edge, int], int]) -> None:
        self._kb = kb
        self._degree = degree
        self._known: dict[NodeSet, float] = {}

    def of(self, nodes: NodeSet) -> float:
        cost = self._known.get(nodes)
        if cost is None:
            cost = self._known[nodes] = self._estimate(nodes)
        return cost

    def of_meeting(self, condition: Condition) -> float:
        """The cost of listing all that meets `condition`; infinite if it can only be tested."""
        match condition:
            case Reaches(path, target) if target is not None:
                return self.of(follow(target, backwards(path)))
            case AnyOf(conditions) if conditions:
                return sum(map(self.of_meeting, conditions))
        return inf

    def _estimate(self, nodes: NodeSet) -> float:
        match nodes:
            case Named():
                return len(nodes.nodes)
            case Members(classes, typing):
                counted = sum(self._kb.classes().get(node, 0) for node in classes)
                return counted or self._after(Named(classes), typing.reversed())
            case Ends():
                return self._kb.triples() or inf  # No index starts with the relation.
            case Follow(source, path):
                return self._after(follow(source, path[:-1]), path[-1]) if path else self.of(source)
            case Where():
                source, conditions = unfiltered(nodes)
                return min(self.of(source), *map(self.of_meeting, conditions))
            case Ranked():
                return nodes.take  # A ranking has to run whichever side the query starts on.

    def _after(self, source: NodeSet, step: Step) -> float:
        cost = self.of(source)
        return cost + sum(self._along(source, edge, step.repeated) for edge in edges_of(step))

    def _along(self, source: NodeSet, edge: Edge, repeated: bool) -> float:
        relation = self._kb.relations().get(edge.relation)
        facts = relation.facts if relation else 0
        if isinstance(source, Named):
            rows = self._probe(source.nodes, edge, repeated)
            # A hub lies somewhere between the limit and the whole relation.
            return rows if rows < _PROBE_LIMIT else sqrt(_PROBE_LIMIT * facts)
        growth = _SUBJECTS_PER_OBJECT if edge.inverse else _OBJECTS_PER_SUBJECT
        return min(facts, self.of(source) * growth * (_GROWTH_BY_REPETITION if repeated else 1))

    def _probe(self, nodes: Collection[Node], edge: Edge, repeated: bool) -> int:
        rows = self._degree(nodes, edge, _PROBE_LIMIT)
        seen = set(nodes)
        for _ in range(_PROBE_DEPTH if repeated else 0):
            if not nodes or rows >= _PROBE_LIMIT:
                break
            nodes = {end for ends in self._kb.follow(nodes, edge, _PROBE_LIMIT).values() for end in ends} - seen
            seen |= nodes
            rows += self._degree(nodes, edge, _PROBE_LIMIT - rows)
        return rows
