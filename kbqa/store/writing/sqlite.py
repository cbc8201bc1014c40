"""The write transaction on a KB file."""

import glob
import math
import os
import sqlite3
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from kbqa.errors import StoreError
from kbqa.store.damage import suspecting_damage
from kbqa.store.location import Location, real_path
from kbqa.store.writing.database import WAIT_SECONDS, Database, as_frame, busy, not_a_kb, schema_of

# One statement with many rows is several times faster than a statement a row. SQLite allows 32,766 parameters.
_CELLS_A_STATEMENT = 6_000
_CACHE_KIB = 16_000
_SYNC_SECONDS = 0.5
_PAGE_BYTES = 8_192
_SMALL_INPUT_BYTES, _SMALL_KB_BYTES = 4 << 20, 128 << 20


class SqliteDatabase(Database):
    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        # A column that is all null costs as much to bind as any other.
        rows = rows.select(column.name for column in rows if column.null_count() < rows.height)
        # OR IGNORE spares SQLite a journal for each statement.
        self._for_values(f"INSERT OR IGNORE INTO {table.name} ({', '.join(rows.columns)}) {{}}", rows)

    def delete(self, table: sa.Table, keys: pl.DataFrame) -> None:
        same = " AND ".join(f"{name} = ?" for name in keys.columns)
        with self._turn:
            self._driver().executemany(f"DELETE FROM {table.name} WHERE {same}", keys.iter_rows())

    def matching(self, table: sa.Table, keys: pl.DataFrame, *extra: str) -> pl.DataFrame:
        columns = [*keys.columns, *extra]
        selected = ", ".join(f"t.{name}" for name in columns)
        same = " AND ".join(f"t.{name} = k.column{n}" for n, name in enumerate(keys.columns, 1))
        # CROSS JOIN keeps the keys in the outer loop, so the table is probed and never scanned.
        rows = self._for_values(f"SELECT {selected} FROM ({{}}) k CROSS JOIN {table.name} t ON {same}", keys)
        return as_frame(rows, [table.c[name] for name in columns])

    def frame(self, query: sa.Select) -> pl.DataFrame:
        # Each column comes as one value, since a row costs more in the driver than in SQLite. No UTF-8 has byte FF.
        schema = schema_of(list(query.selected_columns))
        joined = [
            sa.func.group_concat(column, sa.literal_column("x'FF'" if dtype == pl.String else "','")).cast(sa.BLOB)
            for column, dtype in zip(query.subquery().c, schema.values(), strict=True)
        ]
        [row] = self.execute(sa.select(sa.func.count(), *joined))
        if not row[0]:
            return pl.DataFrame(schema=schema)
        return pl.DataFrame([_split(name, schema[name], cells) for name, cells in zip(schema, row[1:], strict=True)])

    def analyse(self) -> None:
        """Without statistics SQLite's planner keeps to the keys, as our queries expect."""

    def _driver(self) -> Any:
        return self.connection.connection.driver_connection

    def _for_values(self, statement: str, rows: pl.DataFrame) -> list[Any]:
        """Run `statement` with the frame in place of its braces, as VALUES, a part at a time."""
        found: list[Any] = []
        marks = f"({','.join('?' * rows.width)})"
        for cells in _cells(rows):
            values = "VALUES " + ",".join([marks] * (len(cells) // rows.width))
            with self._turn:
                found += self._driver().execute(statement.format(values), cells)
        return found


def _cells(rows: pl.DataFrame) -> Iterator[list[Any]]:
    """The cells of each statement, row by row. Made a statement at a time, they reuse the same memory."""
    height = _CELLS_A_STATEMENT // max(rows.width, 1)
    if all(column.dtype.is_integer() and not column.has_nulls() for column in rows):
        numbers = rows.to_numpy(order="c")
        yield from (numbers[start : start + height].ravel().tolist() for start in range(0, rows.height, height))
        return
    columns = rows.get_columns()
    for start in range(0, rows.height, height):
        cells: list[Any] = [None] * (min(height, rows.height - start) * rows.width)
        for position, column in enumerate(columns):
            cells[position :: rows.width] = _bindable(column.slice(start, height))
        yield cells


def _bindable(column: pl.Series) -> list[Any]:
    """The driver is slow to bind None, and SQLite stores NaN as null."""
    cells = column.to_list()
    return [math.nan if cell is None else cell for cell in cells] if column.has_nulls() else cells


def _split(name: str, dtype: Any, cells: bytes | None) -> pl.Series:
    if dtype == pl.String:
        # Joining one empty text gives null.
        return pl.Series(name, (cells or b"").split(b"\xff"), pl.Binary).cast(pl.String)
    return pl.Series(name, np.fromstring(cells or b"", np.int64, sep=","))


def exists(location: Location) -> bool:
    """Whether there is anything to keep. An empty file, as `mktemp` leaves, is not."""
    path = Path(location.address)
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


@contextmanager
def transaction(location: Location, input_bytes: int | None) -> Iterator[Database]:
    """Write to the KB, making it if there is none. Nothing shows unless the block ends normally."""
    try:
        path = real_path(location.address)
        with _update(location, path, input_bytes) if exists(location) else _create(location, path) as database:
            yield database
    except sa.exc.DBAPIError as error:
        raise _store_error(location, error.orig) from error
    except (sqlite3.Error, OSError) as error:
        raise _store_error(location, error) from error


def _store_error(location: Location, cause: BaseException | None) -> StoreError:
    code = getattr(cause, "sqlite_errorname", "")
    if code == "SQLITE_NOTADB":
        return not_a_kb(location)
    if code.startswith("SQLITE_BUSY"):
        return busy(location)
    return StoreError(f"Cannot write to {location}: {cause}. It is as it was.")


@contextmanager
def _connect(path: Path) -> Iterator[sa.Connection]:
    # With no isolation level the driver opens no transaction of its own, so BEGIN also covers CREATE TABLE.
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False),
        poolclass=sa.NullPool,
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KIB}")
        yield connection


@contextmanager
def _create(location: Location, path: Path) -> Iterator[Database]:
    """Build under another name, which needs no journal, and rename at the end."""
    if not path.parent.is_dir():
        raise StoreError(f"Cannot create {path}: there is no folder {path.parent}.")
    for earlier in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}.part"):
        if _is_being_written(earlier):
            raise busy(location)
        earlier.unlink(missing_ok=True)
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with _syncing(draft), _connect(draft) as connection:
            for setting in (f"page_size = {_PAGE_BYTES}", "journal_mode = OFF", "locking_mode = EXCLUSIVE"):
                connection.exec_driver_sql(f"PRAGMA {setting}")
            connection.exec_driver_sql("BEGIN EXCLUSIVE")
            database = SqliteDatabase(connection, path.parent)
            database.create_tables()
            yield database
            connection.commit()
        if exists(location):
            raise StoreError(f"Another load created {path} meanwhile. Load again to add to it.")
        # SQLite would play the journal of a deleted KB into this one.
        for ending in ("-journal", "-wal", "-shm"):
            path.with_name(path.name + ending).unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _syncing(path: Path) -> Iterator[None]:
    """Send the file to the disk as it grows, so that the commit has little to wait for."""
    ended = Event()

    def sync() -> None:
        while not ended.wait(_SYNC_SECONDS):
            os.fsync(file)

    # Closing the file would drop SQLite's lock on it, so this outlasts the connection.
    with path.open("ab") as file, ThreadPoolExecutor(1) as thread:
        syncing = thread.submit(sync)
        try:
            yield
        finally:
            ended.set()
        syncing.result()


def _is_being_written(draft: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{draft.as_uri()}?mode=ro", uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


@contextmanager
def _update(location: Location, path: Path, input_bytes: int | None) -> Iterator[Database]:
    with suspecting_damage(location), _connect(path) as connection:
        database = SqliteDatabase(connection, path.parent)
        database.check_format(location)
        # Readers go on as long as the changes stay out of the file: in memory if they are few, else in a log.
        is_small = (
            input_bytes is not None and input_bytes <= _SMALL_INPUT_BYTES and path.stat().st_size <= _SMALL_KB_BYTES
        )
        connection.exec_driver_sql("PRAGMA cache_spill = OFF" if is_small else "PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            yield database
            connection.commit()
        finally:
            _fold_log_in(connection)


def _fold_log_in(connection: sa.Connection) -> None:
    """Make the KB one file again. What a reader or a full disk prevents now, the last connection to close does."""
    with suppress(sa.exc.DBAPIError):
        connection.rollback()
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.exec_driver_sql("PRAGMA busy_timeout = 0")
        connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
