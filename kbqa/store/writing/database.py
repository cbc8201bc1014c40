"""A KB's tables inside one write transaction, and the bulk paths between them and polars frames."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from kbqa.errors import StoreError
from kbqa.store import tables
from kbqa.store.format import FORMAT_VERSION, term_key
from kbqa.store.location import Location
from kbqa.store.writing.node_blocks import blocks, within
from kbqa.terms import TermKind

# How long a load waits for another one.
WAIT_SECONDS = 10

_DTYPES = {int: pl.Int64, float: pl.Float64, str: pl.String}


class Database(ABC):
    """Threads may share it: their statements take turns."""

    def __init__(self, connection: sa.Connection, scratch: Path | None) -> None:
        self.connection = connection
        # Where to keep what memory cannot hold; None for the system's temporary folder.
        self.scratch = scratch
        self._turn = RLock()

    @abstractmethod
    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        """Add rows that are not there yet. Rows sorted by the table's key go in fastest."""

    @abstractmethod
    def delete(self, table: sa.Table, keys: pl.DataFrame) -> None:
        """Delete the rows that match one of `keys` in the columns of the same names."""

    @abstractmethod
    def matching(self, table: sa.Table, keys: pl.DataFrame, *extra: str) -> pl.DataFrame:
        """Those of `keys` that `table` holds in its columns of the same names, with its `extra` columns."""

    @abstractmethod
    def analyse(self) -> None:
        """Tell the query planner that many rows have changed."""

    def execute(self, statement: sa.Executable) -> Sequence[Any]:
        with self._turn:
            result = self.connection.execute(statement)
            return result.all() if result.returns_rows else []

    def column(self, query: sa.Select) -> list[Any]:
        return [row[0] for row in self.execute(query)]

    def frame(self, query: sa.Select) -> pl.DataFrame:
        """The rows of a query of whole numbers and texts, none of them null, in any order."""
        return as_frame(self.execute(query), list(query.selected_columns))

    def absent(self, table: sa.Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of `rows` that `table` does not hold."""
        stored = self.matching(table, rows).cast(rows.schema)
        return rows.join(stored, on=rows.columns, how="anti", maintain_order="left")

    def terms_spelt(self, values: pl.Series) -> pl.DataFrame:
        """The `id`, `kind`, `value` and `qualifier` of the terms with these values, and perhaps of a few others."""
        ids = self.matching(tables.term_keys, term_keys(values).unique().sort().to_frame(), "id").select("id")
        return self.matching(tables.terms, ids.sort("id"), "kind", "value", "qualifier")

    def find(self, iris: Sequence[str]) -> dict[str, int]:
        """The ids of those IRIs that the KB holds, in the order given."""
        terms, keys = tables.terms, tables.term_keys
        query = sa.select(terms.c.value, terms.c.id).where(terms.c.id == keys.c.id, terms.c.kind == TermKind.IRI.value)
        wanted = blocks({term_key(iri.encode()) for iri in iris})
        found = {iri: id for block in wanted for iri, id in self.execute(query.where(within(keys.c.key, block)))}
        return {iri: found[iri] for iri in iris if iri in found}

    def get(self, key: str, default: Any = None) -> Any:
        """A value of the `meta` table."""
        stored = self.column(sa.select(tables.meta.c.value).where(tables.meta.c.key == key))
        return json.loads(stored[0]) if stored else default

    def put(self, **values: Any) -> None:
        self.execute(sa.delete(tables.meta).where(tables.meta.c.key.in_(values)))
        self.insert(tables.meta, pl.DataFrame({"key": list(values), "value": list(map(json.dumps, values.values()))}))

    def create_tables(self) -> None:
        tables.metadata.create_all(self.connection, checkfirst=False)
        self.put(format=FORMAT_VERSION)

    def check_format(self, location: Location) -> None:
        schema = sa.inspect(self.connection)
        ours = schema.has_table("meta") and [each["name"] for each in schema.get_columns("meta")] == ["key", "value"]
        try:
            version = self.get("format") if ours else None
        except ValueError:
            version = None
        if not isinstance(version, int):
            raise not_a_kb(location)
        if version != FORMAT_VERSION:
            remedy = "Upgrade kbqa." if version > FORMAT_VERSION else "Load its source files into a new one."
            raise StoreError(
                f"{location} has format version {version}, and this kbqa writes {FORMAT_VERSION}. {remedy}"
            )


def term_keys(values: pl.Series) -> pl.Series:
    return pl.Series("key", np.fromiter(map(term_key, values.cast(pl.Binary).to_list()), np.int64, len(values)))


def schema_of(columns: Sequence[sa.ColumnElement]) -> dict[str, Any]:
    return {str(column.key): _DTYPES[column.type.python_type] for column in columns}


def as_frame(rows: Sequence[Any], columns: Sequence[sa.ColumnElement]) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*rows, strict=True)) or None, schema=schema_of(columns), orient="col")


def not_a_kb(location: Location) -> StoreError:
    return StoreError(f"{location} is not a kbqa knowledge base, so it was left alone. Choose another place.")


def busy(location: Location) -> StoreError:
    return StoreError(f"{location} is busy with another load or a long query. Try again when that has ended.")
