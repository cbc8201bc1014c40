"""The stored facts behind a plan's answers, found by walking from the answers back to the plan's start."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain

from kbqa.errors import TooMuchWork
from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
    Edge,
    Follow,
    Measure,
    Named,
    NodeSet,
    Not,
    Plan,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.store.plans.parts import adds_nothing, after_first_step, as_condition, edges_of, path_of, unfiltered
from kbqa.store.protocol import Fact
from kbqa.terms import Node

# The first so many nodes of a set.
Select = Callable[[NodeSet, int], list[Node]]
# For each node, so many ends of an edge that meet a condition.
Links = Callable[[Sequence[Node], Edge, Condition, int], dict[Node, list[Node]]]
Evidence = dict[Node, list[Fact]]
# For each node, the facts that make one step from it, by the node where they end.
_Moves = dict[Node, dict[Node, list[Fact]]]

# How many nodes are searched for the chain behind a repeated step.
_CORRIDOR = 200
# A bound taken from more nodes than this is a statistic that no few facts would show.
_BOUND_NODES = 3


def supporting_facts(plan: Plan, answers: Sequence[Node], limit: int, select: Select, links: Links) -> list[Fact]:
    """Up to `limit` facts, answer by answer. There are none if finding them is too much work."""
    tracer = _Tracer(select, links, limit)
    with suppress(TooMuchWork):
        nodes = list(answers[:limit]) if answers or plan.output == "list" else select(plan.nodes, limit)
        found = [tracer.in_set(plan.nodes, nodes)]
        if plan.output in ("sum", "average"):
            found.append(tracer.measured(Measure(plan.path, "number"), nodes))
        evidence = _joined(found)
        return list(dict.fromkeys(fact for node in nodes for fact in evidence.get(node, ())))[:limit]
    return []


def _joined(parts: Iterable[Evidence]) -> Evidence:
    joined: Evidence = defaultdict(list)
    for part in parts:
        for node, facts in part.items():
            joined[node] += facts
    return joined


class _Tracer:
    def __init__(self, select: Select, links: Links, limit: int) -> None:
        self._select = select
        self._links = links
        self._limit = limit

    def in_set(self, of: NodeSet, nodes: list[Node]) -> Evidence:
        """Why each of `nodes` is in the set, from the set's start onwards."""
        match of:
            case Named():
                return {}
            case Where():
                source, conditions = unfiltered(of)
                # Any fact along the step would show membership, and most have no bearing on the question.
                membership = {} if adds_nothing(source, conditions) else self.in_set(source, nodes)
                return _joined([membership, *(self._meeting(condition, nodes) for condition in conditions)])
            case Ranked(source, measure):
                return _joined([self.in_set(source, nodes), self.measured(measure, nodes)])
            case _:
                return self._along(as_condition(of), nodes, width=1, end_first=True)

    def measured(self, measure: Measure, nodes: list[Node]) -> Evidence:
        return self._along(Reaches(measure.path, measure.among), nodes, width=self._limit)

    def _meeting(self, condition: Condition, nodes: list[Node]) -> Evidence:
        match condition:
            case Not():
                return {}  # No fact shows an absence.
            case AnyOf(choices):
                return _joined(
                    self._meeting(choice, self._select(Where(Named(tuple(nodes)), choice), len(nodes)))
                    for choice in choices
                )
            case Reaches():
                return self._along(condition, nodes, width=1)
            case Compare(measure, _, bound):
                own = self.measured(measure, nodes) if measure.scale == "count" else self._along(condition, nodes, 1)
                others = self._select(bound.nodes, _BOUND_NODES + 1) if isinstance(bound, Statistic) else []
                if len(others) > _BOUND_NODES:
                    return own
                theirs = self.measured(measure, others).values()
                return _joined([own, *({node: facts} for facts in theirs for node in nodes)])

    def _along(self, condition: Reaches | Compare, nodes: list[Node], width: int, end_first: bool = False) -> Evidence:
        """The facts on paths by which each node meets `condition`, branching up to `width` ways at each step."""
        if not nodes:
            return {}
        if not path_of(condition):
            return self.in_set(condition.target, nodes) if isinstance(condition, Reaches) and condition.target else {}
        step, rest = path_of(condition)[0], after_first_step(condition)
        moves = (self._chains if step.repeated else self._moves)(nodes, step, rest, width)
        ends = list(dict.fromkeys(chain(*moves.values())))[: self._limit]
        beyond = self._along(rest, ends, width, end_first)
        evidence: Evidence = defaultdict(list)
        for node, ways in moves.items():
            for end, facts in ways.items():
                further = beyond.get(end, [])
                evidence[node] += further + facts[::-1] if end_first else facts + further
            del evidence[node][self._limit :]
        return evidence

    def _moves(self, nodes: list[Node], step: Step, rest: Condition, width: int) -> _Moves:
        moves: _Moves = defaultdict(dict)
        for edge in edges_of(step):
            for node, ends in self._links(nodes, edge, rest, width).items():
                for end in ends[: width - len(moves[node])]:
                    fact = (end, edge.relation, node) if edge.inverse else (node, edge.relation, end)
                    moves[node].setdefault(end, [fact])
        return moves

    def _chains(self, nodes: list[Node], step: Step, rest: Condition, width: int) -> _Moves:
        """As `_moves`, by the shortest chains. Only nodes that lie between a start and a goal are searched."""
        reached = Follow(Named(tuple(nodes)), (step,))
        goals = self._select(Where(reached, rest), _CORRIDOR)
        between = self._select(Where(reached, Reaches((step,), Named(tuple(goals)))), _CORRIDOR)
        single = self._moves([*nodes, *between], step, Reaches((), Named((*between, *goals))), 2 * _CORRIDOR)
        moves: _Moves = {}
        for node in nodes:
            chains: dict[Node, list[Fact]] = {}
            queue: deque[tuple[Node, list[Fact]]] = deque([(node, [])])
            while queue:
                here, so_far = queue.popleft()
                for end, facts in single.get(here, {}).items():
                    if end not in chains:
                        chains[end] = so_far + facts
                        queue.append((end, chains[end]))
            moves[node] = {end: chains[end] for end in [end for end in chains if end in goals][:width]}
        return moves
