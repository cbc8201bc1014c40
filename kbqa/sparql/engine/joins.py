"""Joins. The right side is asked only for the values that a batch of the left side has."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from kbqa.sparql.engine.budget import Budget
from kbqa.sparql.engine.session import Given, Row, Rows

# While an OPTIONAL's filters run, this says which row of the left side a row came from.
_PLACE = "#place"


class Side(NamedTuple):
    """The variables that a pattern may bind, and a way to get its solutions."""

    variables: Collection[str]
    solve: Callable[[Given | None], Rows]


def join(budget: Budget, left: Rows, right: Side, given: Given | None) -> Rows:
    for rows in _alike(budget, left):
        for found, places in _meetings(budget, rows, right, given):
            for place in places:
                yield rows[place] | found


def optional(budget: Budget, left: Rows, right: Side, keep: Callable[[Rows], Rows]) -> Rows:
    for rows in _alike(budget, left):
        matched = set()
        meetings = _meetings(budget, rows, right)
        for row in keep({**rows[place], **found, _PLACE: place} for found, places in meetings for place in places):
            matched.add(row.pop(_PLACE))
            yield row
        yield from (row for place, row in enumerate(rows) if place not in matched)


def minus(budget: Budget, left: Rows, right: Side) -> Rows:
    for rows in _alike(budget, left):
        removed: set[int] = set()
        if not rows[0].keys().isdisjoint(right.variables):
            for found, places in _meetings(budget, rows, right):
                if not rows[0].keys().isdisjoint(found):
                    removed.update(places)
                    places.clear()
        yield from (row for place, row in enumerate(rows) if place not in removed)


def _alike(budget: Budget, rows: Rows) -> Iterator[list[Row]]:
    """Batches whose rows bind the same variables."""
    for batch in budget.batches(rows):
        groups = defaultdict(list)
        for row in batch:
            groups[tuple(row)].append(row)
        yield from groups.values()


def _meetings(
    budget: Budget, rows: list[Row], right: Side, otherwise: Given | None = None
) -> Iterator[tuple[Row, list[int]]]:
    """Each solution of the right side with the places of the rows that agree with it."""
    shared = tuple(name for name in rows[0] if name in right.variables)
    given = Given(shared, {tuple(map(row.__getitem__, shared)) for row in rows}) if shared else otherwise
    indexes: dict[tuple[str, ...], dict[Any, list[int]]] = {}
    for batch in _alike(budget, right.solve(given)):
        names = tuple(name for name in shared if name in batch[0])
        key: Callable[[Row], Any] = itemgetter(*names) if names else lambda _: None
        if names not in indexes:
            if len(indexes) > 8:
                indexes.clear()
            indexes[names] = defaultdict(list)
            for place, row in enumerate(rows):
                indexes[names][key(row)].append(place)
        index = indexes[names]
        for found in batch:
            if places := index.get(key(found)):
                yield found, places
