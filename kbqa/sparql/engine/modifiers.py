"""ORDER BY and DISTINCT."""

import heapq
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from kbqa.sparql.engine.budget import Budget, size_of
from kbqa.sparql.engine.expressions import Expressions
from kbqa.sparql.engine.session import Rows, text_bytes
from kbqa.sparql.engine.values import sort_key
from kbqa.sparql.syntax.tree import Expression

_KEY_BYTES = 200
# A sort cannot be stopped, so longer lists are sorted in runs and merged.
_RUN = 50_000


def ordered(
    budget: Budget, expressions: Expressions, order: Sequence[tuple[Expression, bool]], rows: Rows, wanted: int | None
) -> Rows:
    """The rows in order. Past the first `wanted`, some may be missing."""
    # A row's keys, then its size, then the row.
    entries: list[tuple[Any, ...]] = []
    with budget.borrowing() as keep:
        for batch in budget.batches(rows):
            share = size_of(batch) // len(batch)
            columns: list[list[Any]] = []
            sizes = [share] * len(batch)
            keep(share * len(batch))
            for expression, _ in order:
                budget.seconds_left()
                columns.append(keys := [])
                for place, value in enumerate(expressions.values(expression, batch)):
                    keys.append(sort_key(value))
                    size = _KEY_BYTES + (text_bytes(value) if value else 0)
                    sizes[place] += size
                    keep(size)
            entries += zip(*columns, sizes, batch, strict=True)
            if wanted is not None and len(entries) > 2 * wanted:
                entries = _sorted(budget, entries, order)
                keep(-sum(entry[-2] for entry in entries[wanted:]))
                del entries[wanted:]
        yield from map(itemgetter(-1), _sorted(budget, entries, order))


def _sorted(budget: Budget, entries: list[Any], order: Sequence[tuple[Expression, bool]]) -> list[Any]:
    # Sorts are stable, so the last key goes first.
    for place, (_, descending) in reversed(list(enumerate(order))):
        key, runs = itemgetter(place), []
        for start in range(0, len(entries), _RUN):
            budget.seconds_left()
            runs.append(sorted(entries[start : start + _RUN], key=key, reverse=descending))
        if len(runs) == 1:
            entries = runs[0]
        else:
            merged = heapq.merge(*runs, key=key, reverse=descending)
            entries = [entry for batch in budget.batches(merged) for entry in batch]
    return entries


def distinct(budget: Budget, variables: Sequence[str], rows: Rows) -> Rows:
    seen: set[tuple[Any, ...]] = set()
    with budget.borrowing() as keep:
        for batch in budget.batches(rows):
            new = {key: row for row in batch if (key := tuple(map(row.get, variables))) not in seen}
            seen.update(new)
            keep(size_of(list(new)))
            yield from new.values()
