"""The ids of the terms that a load has met, in about 25 bytes a term however long the term is."""

import secrets
from typing import NamedTuple

import numpy as np
import polars as pl

_ODD = np.uint64(0x9E3779B97F4A7C15)
_REHASHED_AT_ONCE = 1 << 20


class Prints(NamedTuple):
    """96 bits of hash for each term. Among a billion terms, two agree with odds of one in 10^11."""

    high: np.ndarray
    low: np.ndarray

    def at(self, rows: np.ndarray | slice) -> "Prints":
        return Prints(self.high[rows], self.low[rows])

    def first_rows(self) -> np.ndarray:
        """The row where each `high` first stands. All are of distinct terms, and very rarely a term has none."""
        return np.flatnonzero(pl.Series(self.high).is_first_distinct().to_numpy())


class TermMemory:
    """A hash table with linear probing, worked a column at a time. A polars join would rehash it for each batch."""

    def __init__(self) -> None:
        self._seeds = secrets.randbits(63), secrets.randbits(63)
        # Entry 0 stands for an empty slot, and its id for an unknown term.
        self._entries = Prints(np.zeros(1, np.uint64), np.zeros(1, np.uint32))
        self._ids = np.zeros(1, np.uint32)
        self._slots = np.zeros(1 << 16, np.uint32)

    def prints(self, values: pl.Series, sorts: np.ndarray | int) -> Prints:
        """`sorts` numbers whatever else tells terms apart."""
        high, low = (values.hash(seed).to_numpy() for seed in self._seeds)
        return Prints(high + np.multiply(np.asarray(sorts, np.uint64), _ODD), low.astype(np.uint32))

    def ids(self, prints: Prints) -> np.ndarray:
        """Each term's id, or 0."""
        found = np.zeros(len(prints.high), np.uint32)
        rows, places = np.arange(len(found)), self._home(prints.high)
        while len(rows):
            entries = self._slots[places].astype(np.intp)
            same = (self._entries.high[entries] == prints.high) & (self._entries.low[entries] == prints.low)
            found[rows] = self._ids[entries] * same
            going = np.flatnonzero(~same & (entries != 0))
            rows, places, prints = rows[going], self._after(places[going]), prints.at(going)
        return found

    def add(self, prints: Prints, ids: np.ndarray) -> None:
        """Remember terms that are distinct and not known yet."""
        first, count = len(self._ids), len(self._ids) + len(ids)
        for column, more in zip((*self._entries, self._ids), (*prints, ids), strict=True):
            column.resize(count, refcheck=False)  # In place, so that memory never holds two copies.
            column[first:] = more
        if count * 5 > len(self._slots) * 3:
            self._slots, first = np.zeros(1 << (count * 2).bit_length(), np.uint32), 1
        for start in range(first, count, _REHASHED_AT_ONCE):
            self._place(np.arange(start, min(start + _REHASHED_AT_ONCE, count)))

    def _place(self, entries: np.ndarray) -> None:
        places = self._home(self._entries.high[entries])
        while len(entries):
            free = self._slots[places] == 0
            self._slots[places[free]] = entries[free]
            unplaced = self._slots[places] != entries
            entries, places = entries[unplaced], self._after(places[unplaced])

    def _home(self, high: np.ndarray) -> np.ndarray:
        return (high >> np.uint64(65 - len(self._slots).bit_length())).astype(np.intp)

    def _after(self, places: np.ndarray) -> np.ndarray:
        return (places + 1) & (len(self._slots) - 1)
