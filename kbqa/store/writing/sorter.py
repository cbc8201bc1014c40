"""Sorts more rows than memory holds. An index is built fastest, and packed tightest, from rows in its own order."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

# What is kept in memory before it goes to disk as one sorted run.
RUN_BYTES = 48 << 20
_ROWS_A_PIECE = 20_000
_ROWS_A_PART = 400_000
# polars keeps this beside each text.
_BYTES_A_TEXT = 16


class _Piece(NamedTuple):
    """A stretch of a run: the first column's value in its first row, and its place in the file."""

    least: Any
    start: int
    size: int


class Sorter:
    """`add` frames with the same columns, then take the `parts` once."""

    def __init__(self, scratch: Path | None) -> None:
        self.rows = 0
        self._scratch = scratch
        self._waiting: list[pl.DataFrame] = []
        self._waiting_bytes = 0.0
        self._file: IO[bytes] | None = None
        self._pieces: list[_Piece] = []

    def add(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        self.rows += rows.height
        self._waiting.append(rows)
        self._waiting_bytes += rows.estimated_size() + rows.height * rows.dtypes.count(pl.String()) * _BYTES_A_TEXT
        if self._waiting_bytes >= RUN_BYTES:
            self._write_run()

    def parts(self) -> Iterator[pl.DataFrame]:
        """The distinct rows in order. Rows with the same first column come in the same part."""
        if self._file is None:
            if self._waiting:
                yield _distinct_in_order(self._take_waiting())
            return
        if self._waiting:
            self._write_run()
        with self._file as file:
            pieces, unsorted = sorted(self._pieces), 0
            for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
                file.seek(piece.start)
                self._waiting.append(pl.read_ipc_stream(file.read(piece.size)))
                unsorted += self._waiting[-1].height
                if following is None:
                    yield _distinct_in_order(self._take_waiting())
                elif unsorted >= _ROWS_A_PART and following.least > piece.least:
                    # No piece still on disk has a row before the following one's first.
                    rows, is_complete = self._take_waiting(), pl.first() < following.least
                    self._waiting, unsorted = [rows.filter(~is_complete)], 0
                    yield _distinct_in_order(rows.filter(is_complete))

    def _take_waiting(self) -> pl.DataFrame:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        return pl.concat(waiting, rechunk=True)

    def _write_run(self) -> None:
        # The file has no name, so that even a killed load leaves nothing behind.
        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        run = self._take_waiting()
        # The first column is enough, but polars sorts texts faster as part of a row.
        run = run.sort(run.columns if run.dtypes[0] == pl.String else run.columns[0])
        for rows in run.iter_slices(_ROWS_A_PIECE):
            start = self._file.seek(0, os.SEEK_END)
            # The oldest level copies texts out of the buffers that they share with the rest of the run.
            written = rows.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())
            self._pieces.append(_Piece(rows.item(0, 0), start, self._file.write(written.getbuffer())))


def _distinct_in_order(rows: pl.DataFrame) -> pl.DataFrame:
    if set(rows.dtypes) == {pl.UInt32} and (ordered := _in_order_as_one_number(rows)) is not None:
        return ordered
    rows = rows.sort(rows.columns)
    return rows.filter(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))


def _in_order_as_one_number(rows: pl.DataFrame) -> pl.DataFrame | None:
    """Sorting one column is several times faster. None if a row does not fit in 64 bits."""
    columns = [column.to_numpy() for column in rows]
    lowest = [column.min() for column in columns]
    widths = [int(column.max() - low).bit_length() for column, low in zip(columns, lowest, strict=True)]
    if sum(widths) > 64:
        return None
    packed = np.zeros(rows.height, np.uint64)
    for column, low, width in zip(columns, lowest, widths, strict=True):
        packed <<= width
        packed |= column - low
    packed.sort()
    packed = packed[np.concatenate([[True], packed[1:] != packed[:-1]])]
    for at in reversed(range(rows.width)):
        columns[at] = (packed.astype(np.uint32) & ((1 << widths[at]) - 1)) + lowest[at]
        packed >>= widths[at]
    return pl.DataFrame(columns, rows.columns, orient="col")
