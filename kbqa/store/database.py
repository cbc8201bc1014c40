"""The write transaction on a KB file, and the bulk paths between its tables and polars frames."""

from __future__ import annotations

import json
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.schema import CreateTable

from kbqa.errors import StoreError
from kbqa.store import tables
from kbqa.store.format import FORMAT_VERSION
from kbqa.terms import TermKind

# One statement with many rows is several times faster than a statement a row.
_ROWS_A_STATEMENT = 500
_ROWS_IN_PYTHON = 100_000
_WAIT_SECONDS = 10
# Readers go on until a load's changes outgrow this cache.
_CACHE_KIB = 400_000

_DTYPES = {int: pl.Int64, float: pl.Float64, str: pl.String, bool: pl.Boolean}


class Database:
    """A KB's tables inside one transaction."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self._cursor = connection.connection.cursor()

    def execute(self, statement: sa.Executable) -> sa.CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement)

    def column(self, query: sa.Select) -> list[Any]:
        return list(self.execute(query).scalars())

    def frame(self, query: sa.Select) -> pl.DataFrame:
        with self.execute(query) as result:
            return _frame(result.cursor.fetchall(), list(query.selected_columns))

    def insert(self, table: sa.Table, rows: pl.DataFrame) -> int:
        """Add the rows whose key is not there yet, and count them. Rows sorted by that key go in fastest."""
        added = 0
        for values, parameters in _as_values(rows):
            self._cursor.execute(
                f"INSERT OR IGNORE INTO {table.name} ({', '.join(rows.columns)}) {values}",
                parameters,
            )
            added += self._cursor.rowcount
        return added

    def matching(self, table: sa.Table, keys: pl.DataFrame, *extra: str) -> pl.DataFrame:
        """Those of `keys` that `table` holds in its columns of the same names, with its `extra` columns."""
        columns = [*keys.columns, *extra]
        selected = ", ".join(f"t.{name}" for name in columns)
        same = " AND ".join(f"t.{name} = k.column{n}" for n, name in enumerate(keys.columns, 1))
        rows: list[Any] = []
        for values, parameters in _as_values(keys):
            # CROSS JOIN keeps the keys in the outer loop, so the table is probed and never scanned.
            self._cursor.execute(f"SELECT {selected} FROM ({values}) k CROSS JOIN {table.name} t ON {same}", parameters)
            rows += self._cursor.fetchall()
        return _frame(rows, [table.c[name] for name in columns])

    def find(self, iris: Sequence[str]) -> dict[str, int]:
        """The ids of those IRIs that the KB holds, in the order given."""
        keys = pl.DataFrame({"value": iris}, schema={"value": pl.String}).with_columns(kind=TermKind.IRI.value)
        found = dict(self.matching(tables.terms, keys, "id").select("value", "id").iter_rows())
        return {iri: found[iri] for iri in iris if iri in found}

    def get(self, key: str, default: Any = None) -> Any:
        """A value of the `meta` table."""
        stored = self.column(sa.select(tables.meta.c.value).where(tables.meta.c.key == key))
        return json.loads(stored[0]) if stored else default

    def put(self, **values: Any) -> None:
        self.execute(sa.delete(tables.meta).where(tables.meta.c.key.in_(values)))
        self.insert(tables.meta, pl.DataFrame({"key": list(values), "value": list(map(json.dumps, values.values()))}))


def _frame(rows: Sequence[Any], columns: Sequence[sa.ColumnElement]) -> pl.DataFrame:
    schema = {str(column.key): _DTYPES[column.type.python_type] for column in columns}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _as_values(rows: pl.DataFrame) -> Iterator[tuple[str, list[Any]]]:
    """The frame as VALUES clauses, each with its parameters."""
    marks = f"({','.join('?' * rows.width)})"
    step = _ROWS_A_STATEMENT * rows.width
    for part in rows.iter_slices(_ROWS_IN_PYTHON):
        cells: list[Any] = [None] * (part.height * part.width)
        for position, column in enumerate(part):
            cells[position :: part.width] = column.to_list()
        for start in range(0, len(cells), step):
            parameters = cells[start : start + step]
            yield "VALUES " + ",".join([marks] * (len(parameters) // rows.width)), parameters


def exists(path: Path) -> bool:
    """Whether there is anything at `path` to keep. An empty file, as `mktemp` leaves, is not."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


@contextmanager
def transaction(path: Path) -> Iterator[Database]:
    """Write to the KB at `path`, making it if there is none. Nothing shows unless the block ends normally."""
    try:
        with _update(path) if exists(path) else _create(path) as database:
            yield database
    except sa.exc.DBAPIError as error:
        raise _store_error(path, error.orig) from error
    except (sqlite3.Error, OSError) as error:
        raise _store_error(path, error) from error


def _store_error(path: Path, cause: BaseException | None) -> StoreError:
    code = getattr(cause, "sqlite_errorname", "")
    if code == "SQLITE_NOTADB":
        return _not_a_kb(path)
    if code.startswith("SQLITE_BUSY"):
        return StoreError(f"{path} is busy with another load or a long query. Try again when that has ended.")
    return StoreError(f"Cannot write to {path}: {cause}.")


def _not_a_kb(path: Path) -> StoreError:
    return StoreError(f"{path} is not a kbqa knowledge base, so it was left alone. Choose another path.")


@contextmanager
def _connect(path: Path) -> Iterator[sa.Connection]:
    # With no isolation level the driver opens no transaction of its own, so BEGIN also covers CREATE TABLE.
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None),
        poolclass=sa.NullPool,
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KIB}")
        yield connection


@contextmanager
def _create(path: Path) -> Iterator[Database]:
    """Build under another name, which needs no journal, and rename at the end."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise StoreError(f"Cannot create {path}: there is no folder {path.parent}.")
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with _connect(draft) as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = OFF")
            connection.exec_driver_sql("BEGIN")
            # The writer adds the index on terms once they are in.
            for table in tables.metadata.sorted_tables:
                connection.execute(CreateTable(table))
            database = Database(connection)
            database.put(format=FORMAT_VERSION)
            yield database
            connection.commit()
        if exists(path):
            raise StoreError(f"Another load created {path} meanwhile. Load again to add to it.")
        # SQLite would play the journal of a deleted KB into this one.
        path.with_name(path.name + "-journal").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _update(path: Path) -> Iterator[Database]:
    with _connect(path) as connection:
        database = Database(connection)
        _check_format(database, path)
        # The journal is SQLite's default one, because a file in WAL mode cannot be read in a read-only folder.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield database
        connection.commit()


def _check_format(database: Database, path: Path) -> None:
    schema = sa.inspect(database.connection)
    ours = schema.has_table("meta") and [column["name"] for column in schema.get_columns("meta")] == ["key", "value"]
    try:
        version = database.get("format") if ours else None
    except ValueError:
        version = None
    if not isinstance(version, int):
        raise _not_a_kb(path)
    if version != FORMAT_VERSION:
        remedy = "Upgrade kbqa." if version > FORMAT_VERSION else "Load its source files into a new one."
        raise StoreError(f"{path} has format version {version}, and this kbqa writes {FORMAT_VERSION}. {remedy}")
