"""The time and memory that one query may take."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from itertools import islice
from time import monotonic
from typing import Any, TypeVar

from kbqa.errors import TooMuchWork

MAX_BYTES = 512 * 2**20
# Of a text that a query builds.
MAX_TEXT = 10_000_000

# Small batches come first, so that a LIMIT ends the work early.
_FIRST_BATCH, _LARGEST_BATCH, _CELLS_PER_BATCH = 256, 16_384, 100_000

RowLike = TypeVar("RowLike", dict[str, Any], tuple[Any, ...])


class Budget:
    """Memory is counted by estimate wherever rows or terms are kept, since the process may run other queries too."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = monotonic() + seconds
        self._bytes = 0

    def renewed(self) -> "Budget":
        """One with the same deadline, and no memory taken."""
        budget = copy(self)
        budget._bytes = 0
        return budget

    def out_of_time(self) -> TooMuchWork:
        return TooMuchWork(f"The query took more than {self._seconds:g} seconds. Narrow it, or raise the timeout.")

    def seconds_left(self) -> float:
        """Raises `TooMuchWork` if there are none."""
        if (left := self._deadline - monotonic()) <= 0:
            raise self.out_of_time()
        return left

    def keep(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise TooMuchWork(f"The query needs more than {MAX_BYTES >> 20} MB of memory. Narrow it, or add a LIMIT.")

    @contextmanager
    def borrowing(self) -> Iterator[Callable[[int], None]]:
        """A `keep` whose bytes are given back at the end."""
        total = 0

        def keep(size: int) -> None:
            nonlocal total
            total += size
            self.keep(size)

        try:
            yield keep
        finally:
            self._bytes -= total

    def batches(self, rows: Iterable[RowLike]) -> Iterator[list[RowLike]]:
        """The rows in lists, for as long as there is time."""
        unread, size = iter(rows), _FIRST_BATCH
        while batch := list(islice(unread, size)):
            self.seconds_left()
            size = min(size * 8, _LARGEST_BATCH, _CELLS_PER_BATCH // (len(batch[0]) + 1) + 1)
            yield batch


def size_of(rows: list[RowLike]) -> int:
    """About how many bytes it takes to keep these rows of nodes."""
    fixed, each = (150, 60) if rows and isinstance(rows[0], dict) else (90, 40)
    return fixed * len(rows) + each * sum(map(len, rows))


def check_length(characters: int) -> None:
    if characters > MAX_TEXT:
        raise TooMuchWork(f"The query builds a text of more than {MAX_TEXT:,} characters.")
