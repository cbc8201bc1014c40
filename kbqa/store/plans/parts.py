"""Rewritings of a plan's parts, so that each compiler has fewer cases and all agree on them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
    Edge,
    Ends,
    Follow,
    Measure,
    Members,
    Named,
    NodeSet,
    Path,
    Reaches,
    Statistic,
    Step,
    Where,
)

# A comparison with a period, as tests against its start (0) and its end (1).
_PERIOD_TESTS = {
    "=": ((">=", 0), ("<", 1)),
    "!=": (("<", 0), (">=", 1)),
    "<": (("<", 0),),
    "<=": (("<", 1),),
    ">": ((">=", 1),),
    ">=": ((">=", 0),),
}


def edges_of(step: Step) -> tuple[Edge, ...]:
    return tuple(dict.fromkeys((step.edge, *step.also)))


def backwards(path: Path) -> Path:
    return tuple(step.reversed() for step in reversed(path))


def follow(source: NodeSet, path: Path) -> NodeSet:
    """Where `path` leads from `source`, in one form however the path was split."""
    if not path:
        return source
    if isinstance(source, Follow) and not source.leave_out:
        return Follow(source.source, source.path + path)
    return Follow(source, path)


def instances(members: Members) -> Follow:
    return Follow(Named(members.classes), (members.typing.reversed(),))


def as_condition(nodes: Members | Ends | Follow) -> Reaches:
    """What a node must meet to be in `nodes`, apart from not being left out."""
    match nodes:
        case Members(classes, typing):
            return Reaches((typing,), Named(classes))
        case Ends(step):
            return Reaches((step.reversed()._replace(repeated=False),))
        case Follow(source, path):
            return Reaches(backwards(path), source)


def unfiltered(nodes: NodeSet) -> tuple[NodeSet, list[Condition]]:
    """The set under any `Where`s, and their conditions from the inside out."""
    conditions: list[Condition] = []
    while isinstance(nodes, Where):
        conditions.insert(0, nodes.condition)
        nodes = nodes.source
    return nodes, conditions


def adds_nothing(source: NodeSet, conditions: list[Condition]) -> bool:
    """Whether `source` is only the ends of a step that one of the conditions takes anyway."""
    return isinstance(source, Ends) and any(_begins_with(each, as_condition(source).path[0]) for each in conditions)


def _begins_with(condition: Condition, step: Step) -> bool:
    match condition:
        case Reaches((first, *_)):
            return first._replace(repeated=False) == step
        case AnyOf(choices) if choices:
            return all(_begins_with(choice, step) for choice in choices)
    return False


class Within(NamedTuple):
    """Two choices as one: `path` leads to `target`, or to a node from which the repeated step `onwards` does."""

    path: Path
    onwards: Step
    target: NodeSet


def choices_of(condition: Condition) -> list[Condition | Within]:
    """The ways to meet a condition, with no `AnyOf` left among them."""
    if not isinstance(condition, AnyOf):
        return [condition]
    choices: list[Condition | Within] = []
    for choice in (way for each in condition.conditions for way in choices_of(each)):
        match choice:
            case Reaches((*path, Step(repeated=True) as last), target) if path and target:
                if (direct := Reaches(tuple(path), target)) in choices:
                    choices[choices.index(direct)] = Within(direct.path, last, target)
                    continue
        choices.append(choice)
    return choices


def path_of(condition: Reaches | Compare) -> Path:
    return condition.path if isinstance(condition, Reaches) else condition.measure.path


@dataclass(frozen=True)
class _WholeStatistic(Statistic):
    """A bound that keeps the whole measure of a comparison whose own path has been shortened."""

    measure: Measure


def bound_measure(condition: Compare) -> Measure:
    """The measure that a comparison's `Statistic` is taken of."""
    return condition.bound.measure if isinstance(condition.bound, _WholeStatistic) else condition.measure


def after_first_step(condition: Reaches | Compare) -> Reaches | Compare:
    """What is left to meet after the first step of the condition's path. Not for comparisons of a count."""
    if isinstance(condition, Reaches):
        return Reaches(condition.path[1:], condition.target)
    bound = condition.bound
    if isinstance(bound, Statistic):
        bound = _WholeStatistic(bound.function, bound.nodes, bound_measure(condition))
    return replace(condition, measure=replace(condition.measure, path=condition.measure.path[1:]), bound=bound)


def comparison(comparator: str, value: str, bounds: list[str], both: str, either: str) -> str:
    """The test of `value` against a bound, or against the start and end of a period, in a query language."""
    if len(bounds) == 1:
        return f"{value} {comparator} {bounds[0]}"
    tests = [f"{value} {operator} {bounds[which]}" for operator, which in _PERIOD_TESTS[comparator]]
    return f"({f' {either} '.join(tests)})" if comparator == "!=" else f" {both} ".join(tests)


def tidy(number: float | None) -> float | None:
    """A whole number as an integer, and any other without binary noise, so that 0.1 + 0.2 is 0.3."""
    if not isinstance(number, float):
        return number
    if not number.is_integer():
        number = float(f"{number:.15g}")
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number
