"""A parsed query. A variable is its name; those that the parser adds start with `#`, which no written one can."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kbqa.terms import Term

Slot = str | Term
Form = Literal["select", "ask", "construct", "describe"]
# Tells apart the solutions that one EXISTS is asked about.
OUTER_ROW = "#outer"


def _names(*slots: Slot) -> tuple[str, ...]:
    return tuple(dict.fromkeys(slot for slot in slots if isinstance(slot, str)))


@dataclass(eq=False)
class Call:
    """An operator, a function by its name in capitals, or a cast by its datatype."""

    name: str
    arguments: list[Expression]


@dataclass(eq=False)
class Exists:
    pattern: Group
    mentions: frozenset[str]


@dataclass(eq=False)
class Aggregate:
    """Expressions refer to its result as `variable`. `COUNT(*)` has no argument."""

    variable: str
    name: str
    argument: Expression | None
    distinct: bool = False
    separator: str = " "


@dataclass(eq=False)
class Triple:
    subject: Slot
    predicate: Slot
    object: Slot
    # From a negated property set: what the predicate may not be.
    excluded: tuple[Term, ...] = ()

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return _names(self.subject, self.predicate, self.object)


@dataclass(eq=False)
class Repeat:
    """A path with `*`, `+` or `?`. `step` leads from the variable `source` to the variable `target`."""

    subject: Slot
    object: Slot
    modifier: str
    step: Group
    source: str
    target: str

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return _names(self.subject, self.object)


@dataclass(eq=False)
class Table:
    variables: tuple[str, ...]
    rows: list[dict[str, Term]]


@dataclass(eq=False)
class Outer:
    """The solutions around an EXISTS, or the caller's bindings: inside, their variables stand for their values."""

    variables: tuple[str, ...] = (OUTER_ROW,)


@dataclass(eq=False)
class Union:
    branches: list[Group]

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return _names(*(name for branch in self.branches for name in branch.variables))


@dataclass(eq=False)
class Join:
    """Patterns that may be matched in any order."""

    parts: list[Pattern]


@dataclass(eq=False)
class Optional:
    group: Group


@dataclass(eq=False)
class Minus:
    group: Group


@dataclass(eq=False)
class Bind:
    variable: str
    expression: Expression


@dataclass(eq=False)
class Group:
    """`{ ... }`: the parts that it starts with, the steps taken from there, and filters on the outcome."""

    parts: list[Pattern]
    steps: list[Join | Optional | Minus | Bind] = field(default_factory=list)
    filters: list[Expression] = field(default_factory=list)

    def in_scope(self) -> tuple[str, ...]:
        names = [name for part in self.parts for name in part.variables]
        for step in self.steps:
            match step:
                case Join(parts):
                    names += (name for part in parts for name in part.variables)
                case Optional(group):
                    names += group.variables
                case Bind(variable):
                    names.append(variable)
        return _names(*names)

    variables = cached_property(in_scope)


@dataclass(eq=False)
class Select:
    """The fields are in the order in which they apply."""

    where: Group
    # None if the query does not group.
    keys: list[Bind] | None = None
    aggregates: list[Aggregate] = field(default_factory=list)
    having: list[Expression] = field(default_factory=list)
    values: Table | None = None
    computed: list[Bind] = field(default_factory=list)
    # Each with whether it is descending.
    order: list[tuple[Expression, bool]] = field(default_factory=list)
    variables: tuple[str, ...] = ()
    distinct: bool = False
    offset: int = 0
    limit: int | None = None

    @cached_property
    def narrowable(self) -> frozenset[str]:
        """The variables whose values can be narrowed before this runs, with no effect on the solutions kept."""
        if self.offset or self.limit is not None:
            return frozenset()
        if self.keys is None:
            return frozenset(self.variables)
        return frozenset(self.variables) & {key.variable for key in self.keys if key.expression == key.variable}


@dataclass(eq=False)
class Query:
    form: Form
    select: Select
    template: list[Triple] = field(default_factory=list)
    described: list[Slot] = field(default_factory=list)


Expression = str | Term | Call | Exists
Pattern = Triple | Repeat | Table | Outer | Union | Group | Select


def is_written(variable: str) -> bool:
    return not variable.startswith("#")


def variables_of(expression: Expression) -> set[str]:
    """The variables whose values the expression reads, outside any EXISTS."""
    if isinstance(expression, Call):
        return set().union(*map(variables_of, expression.arguments))
    return {expression} if isinstance(expression, str) else set()
