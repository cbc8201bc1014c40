"""Plans: what a question means, as a small tree over a store's nodes.

Every set of nodes is a true set. Only `sum` and `average` see a value more than once: once for each node
of the plan's set that leads to it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbqa.terms import Node


class Edge(NamedTuple):
    """A relation, read from subject to object or, if `inverse`, from object to subject."""

    relation: Node
    inverse: bool = False

    def reversed(self) -> Edge:
        return Edge(self.relation, not self.inverse)


class Step(NamedTuple):
    """One move along `edge` or any of `also` (its declared inverses); one or more moves if `repeated`."""

    edge: Edge
    also: tuple[Edge, ...] = ()
    repeated: bool = False

    def reversed(self) -> Step:
        return Step(self.edge.reversed(), tuple(edge.reversed() for edge in self.also), self.repeated)


Path = tuple[Step, ...]


@dataclass(frozen=True)
class Named:
    """Given entities, classes or literal values."""

    nodes: tuple[Node, ...]


@dataclass(frozen=True)
class Members:
    """The instances of any of `classes`: a class first, then its subclasses. `typing` leads from instance to class."""

    classes: tuple[Node, ...]
    typing: Step


@dataclass(frozen=True)
class Ends:
    """Everything that `step` leads to from anywhere. It stands in for a class in a KB without types."""

    step: Step


@dataclass(frozen=True)
class Follow:
    """Where `path` leads from `source`, less the nodes of `leave_out`."""

    source: NodeSet
    path: Path
    leave_out: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Where:
    """The nodes of `source` that meet `condition`."""

    source: NodeSet
    condition: Condition


@dataclass(frozen=True)
class Ranked:
    """The nodes of `source` whose score is in places `skip + 1` to `skip + take`, ties included.

    A node's score is its best value of `measure`; a node without one is not ranked. With `skip == 0`, the
    places count nodes (the top three, and whatever ties with the third). With `skip > 0` they count distinct
    scores (the second highest).
    """

    source: NodeSet
    measure: Measure
    descending: bool
    take: int = 1
    skip: int = 0


NodeSet = Named | Members | Ends | Follow | Where | Ranked

Scale = Literal["number", "date", "count"]


@dataclass(frozen=True)
class Measure:
    """The numbers or dates that `path` leads to from a node (the node itself, if `path` is empty).

    On the scale `count` it is how many distinct nodes `path` leads to, zero included, and only those of `among`
    if that is given. Dates are on the scale of `terms.date_key`.
    """

    path: Path
    scale: Scale
    among: NodeSet | None = None


@dataclass(frozen=True)
class Reaches:
    """`path` leads to a node of `target`, or to anything if there is no target. An empty path tests membership."""

    path: Path
    target: NodeSet | None = None


@dataclass(frozen=True)
class Statistic:
    """The largest, smallest or average value of the comparison's own measure over `nodes`."""

    function: Literal["max", "min", "average"]
    nodes: NodeSet


Comparator = Literal["=", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Compare:
    """Some value of `measure` stands in `comparator` to `bound`.

    With `until`, the bound is the period from `bound` up to but not including `until`: a date is `=` to the year
    1994 when it falls in it, and `>` when it falls after its end.
    """

    measure: Measure
    comparator: Comparator
    bound: float | Statistic
    until: float | None = None


@dataclass(frozen=True)
class Not:
    condition: Condition


@dataclass(frozen=True)
class AnyOf:
    conditions: tuple[Condition, ...]


Condition = Reaches | Compare | Not | AnyOf

Output = Literal["list", "count", "exists", "sum", "average"]


@dataclass(frozen=True)
class Plan:
    """A set of nodes, and what to report of it. `sum` and `average` take the numbers at the end of `path`."""

    nodes: NodeSet
    output: Output = "list"
    path: Path = ()
