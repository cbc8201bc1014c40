"""The moves that build a plan, and the plan that a series of them stands for."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from kbqa import plan as plans
from kbqa.answer.samples import ENTITY, Route, Sample
from kbqa.linking.linker import Link
from kbqa.linking.quantities import Quantity, years
from kbqa.model.options import Option
from kbqa.model.words import Span, name_sense
from kbqa.plan import Condition, Edge, Measure, NodeSet, Plan, Step
from kbqa.terms import Node

CONDITIONS = ("has", "some", "compare")


class Referent(NamedTuple):
    """What a span may name: values with that text, or entities of one class. `every` asks for all of the name."""

    span: Span
    links: tuple[Link, ...]
    sample: Sample
    every: bool
    # The name has more bearers than were looked up.
    is_cut: bool = False
    # The tagger's log-probability that the span is a name.
    score: float = 0.0

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.sample.nodes

    @property
    def cost(self) -> float:
        return self.links[0].cost


class Move(NamedTuple):
    """A move, as `kbqa.training.script` describes them. `lacking` marks a step that only the set's peers have."""

    op: str
    option: Option | None = None
    route: Route | None = None
    referent: Referent | None = None
    quantity: Quantity | None = None
    members: plans.Members | None = None
    variant: str | None = None
    lacking: bool = False
    # The step from the named entity down to its parts, if they count as well: born in Ulm is born in Germany.
    parts: Step | None = None

    @property
    def span(self) -> Span | None:
        return self.option.span if self.option else None

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self.route.edges if self.route else ()

    @property
    def sense(self) -> Hashable:
        """The same for two steps that differ only as `birthPlace` does from `place_of_birth` or `birthplaces`."""
        option = self.option
        if self.op != "follow" or option is None or option.last is None or option.first:
            return self.op, self.span, self.edges, self.variant, self.members
        return name_sense(option.last.name), option.last.role, self.members


class State(NamedTuple):
    """A plan so far. `awaits` is `start`, `operator`, an operator that needs its argument, `variant` or `nothing`."""

    moves: tuple[Move, ...] = ()
    awaits: str = "start"
    sample: Sample | None = None
    reached_by: Edge | None = None

    @property
    def spans(self) -> list[Span]:
        return [move.span for move in self.moves if move.span]


def retraced(moves: Sequence[Move], edges: tuple[Edge, ...]) -> int | None:
    """The position of the `follow` whose source `edges` lead straight back to, if they do."""
    back: tuple[Edge, ...] = ()
    for position in range(len(moves) - 1, -1, -1):
        if moves[position].op == "follow":
            back += tuple(edge.reversed() for edge in reversed(moves[position].edges))
            if len(back) >= len(edges):
                return position if back[: len(edges)] == edges else None
    return None


def build_plan(moves: Sequence[Move], start: tuple[Node, ...] = ()) -> Plan:
    """The plan for a finished series of moves. `start` narrows a first `name` to some of its nodes."""
    sets = [_opening(moves[0], start)]
    for position, move in enumerate(moves[1:-1], 1):
        sets.append(_apply(move, moves, position, sets))
    nodes, ending = sets[-1], moves[-1].op
    if ending in ("sum", "average"):
        assert isinstance(nodes, plans.Follow)
        return Plan(nodes.source, cast(plans.Output, ending), nodes.path)
    return Plan(nodes, "list" if ending == "describe" else cast(plans.Output, ending))


def _opening(move: Move, start: tuple[Node, ...]) -> NodeSet:
    if move.referent:
        return plans.Named(start or move.referent.nodes)
    if move.members:
        return move.members
    assert move.route
    return plans.Ends(move.route.path[0])


def _apply(move: Move, moves: Sequence[Move], position: int, sets: list[NodeSet]) -> NodeSet:
    current = sets[-1]
    if move.op == "or":
        return current
    if move.members:
        if move.route:
            current = _apply(move._replace(members=None), moves, position, sets)
        return plans.Where(current, plans.Reaches((), move.members))
    if move.op == "limit":
        assert isinstance(current, plans.Ranked) and move.quantity and move.quantity.number
        count = int(move.quantity.number)
        return replace(current, skip=count - 1) if move.quantity.ordinal else replace(current, take=count)
    assert move.route
    origin = retraced(moves[:position], move.edges) if move.edges else None
    before = sets[origin - 1] if origin else None
    if move.op == "follow" and move.parts:
        (step,) = move.route.path
        return plans.Where(plans.Ends(step), _reaches((step.reversed(),), current, move.parts))
    if move.op == "follow":
        # "Who acted with X?" leaves X out; "the largest town in X's county" does not.
        ranked = any(later.op == "rank" for later in moves[position:])
        # Freebase's marriage leads on to both spouses.
        before = before or (current if len(move.edges) > 1 and _may_return(move.route) else None)
        leave_out = before.nodes if isinstance(before, plans.Named) and not ranked else ()
        return plans.Follow(current, move.route.path, leave_out)
    # Counting back along the way we came counts only what we came from: the commonest colour of the new cars.
    among = None
    if origin and move.route.scale == "count" and not isinstance(before, plans.Named):
        among = (
            before if len(move.edges) == sum(len(m.edges) for m in moves[origin:position] if m.op == "follow") else None
        )
    measure = Measure(move.route.path, move.route.scale, among)
    if move.op == "rank":
        return plans.Ranked(current, measure, descending=move.variant == "max")
    if moves[position - 1].op != "or":
        return plans.Where(current, _condition(move, measure, current))
    assert isinstance(current, plans.Where)
    earlier = current.condition.conditions if isinstance(current.condition, plans.AnyOf) else (current.condition,)
    condition = _condition(move, measure, current.source)
    # "Not red or blue" denies both.
    if isinstance(earlier[0], plans.Not) and move.op == "has":
        return plans.Where(current, condition if isinstance(condition, plans.Not) else plans.Not(condition))
    return plans.Where(current.source, plans.AnyOf((*earlier, condition)))


def _may_return(route: Route) -> bool:
    own, reached = route.source.any_class, route.target.any_class
    return route.source.kind == route.target.kind == ENTITY and not (own and reached and own.isdisjoint(reached))


def _reaches(path: plans.Path, target: NodeSet | None, parts: Step | None) -> Condition:
    directly = plans.Reaches(path, target)
    return plans.AnyOf((directly, plans.Reaches((*path, parts.reversed()), target))) if parts else directly


def _condition(move: Move, measure: Measure, current: NodeSet) -> Condition:
    if move.op != "compare":
        reaches = _reaches(measure.path, plans.Named(move.referent.nodes) if move.referent else None, move.parts)
        return plans.Not(reaches) if move.variant == "not" else reaches
    comparator = cast(plans.Comparator, move.variant)
    if move.referent:
        rival = plans.Statistic("min" if comparator in ("<", "<=") else "max", plans.Named(move.referent.nodes))
        return plans.Compare(measure, comparator, rival)
    if move.quantity is None:
        return plans.Compare(measure, comparator, plans.Statistic("average", current))
    if measure.scale != "date" and move.quantity.number is not None:
        return plans.Compare(measure, comparator, move.quantity.number)
    period = move.quantity.period
    bounds = period if period is None or measure.scale == "date" else years(period)
    assert bounds
    return plans.Compare(measure, comparator, *bounds)
