"""Names blank nodes by their file's content, so that files stay apart and a repeated load adds nothing."""

import json
import sqlite3
from typing import Self

import polars as pl

from kbqa.errors import StoreError
from kbqa.kb_loader.source import Source
from kbqa.store.batches import BLANK_PREFIX, Triples

_IS_BLANK = {
    "s": pl.col("s").str.starts_with(BLANK_PREFIX),
    "o": pl.col("o").str.starts_with(BLANK_PREFIX) & pl.col("qualifier").is_null(),
}
# pyoxigraph labels `[]` with a random 128-bit number, and RDF/XML has labels that N-Triples could not spell.
_UNFIT = r"^_:[0-9a-f]{16,32}$|\.$"


class BlankNodes:
    """With `renumber`, the labels that a parser may have made up are replaced by numbers, as they come."""

    def __init__(self, source: Source, *, renumber: bool = False) -> None:
        self._source = source
        self._renumber = renumber
        self._seen: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._seen is not None:
            self._seen.close()

    def scope(self, frame: pl.DataFrame) -> Triples:
        if not any(frame.select(is_blank.any() for is_blank in _IS_BLANK.values()).row(0)):
            return Triples(frame)
        blank = frame.select(**{end: pl.when(is_blank).then(end) for end, is_blank in _IS_BLANK.items()})
        local = {end: "_" + pl.col(end).str.strip_prefix(BLANK_PREFIX) for end in _IS_BLANK}
        if self._renumber:
            labels = blank.select(pl.concat_list("s", "o").explode().drop_nulls()).to_series()
            labels = labels.filter(labels.str.contains(_UNFIT)).unique(maintain_order=True)
            if not labels.is_empty():
                numbers = "-" + self._numbers(labels).cast(pl.String)
                local = {end: pl.col(end).replace_strict(labels, numbers, default=kept) for end, kept in local.items()}
        scoped = blank.select(**{end: f"{BLANK_PREFIX}b{self._source.fingerprint}" + local[end] for end in local})
        return Triples(frame.with_columns(scoped[end].fill_null(frame[end]) for end in local))

    def _numbers(self, labels: pl.Series) -> pl.Series:
        given = [json.dumps(labels.to_list())]
        try:
            if self._seen is None:
                # A database with no name is a temporary file, so memory does not grow with the number of labels.
                self._seen = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                self._seen.execute("PRAGMA journal_mode = OFF")
                self._seen.execute("CREATE TABLE seen (label TEXT UNIQUE)")
            self._seen.execute("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)", given)
            found = self._seen.execute("SELECT (SELECT rowid FROM seen WHERE label = value) FROM json_each(?)", given)
            return pl.Series([number for (number,) in found])
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot keep the blank nodes of {self._source.name} in a temporary file: {error}."
            ) from error
