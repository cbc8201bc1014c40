"""Reading a KB file."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbqa.errors import StoreError
from kbqa.store.location import Location
from kbqa.store.reading.connections import Connections, Dialect, Parameters, too_much_work

# Roughly the instructions of SQLite's virtual machine that go to each index row of a plan.
_INSTRUCTIONS_PER_ROW = 10
# Each check of the work done takes the interpreter's lock, so checks are few.
_CHECKS = 20
_INSTRUCTIONS_PER_CLOCK_CHECK = 100_000
_BUSY_SECONDS = 5.0
_MAPPED_BYTES = 2**31


class SqliteConnections(Connections):
    dialect = Dialect("json_each(:given)", "json_each(:given)", "group_concat({})", recurses_once=False)
    _driver_error = sqlite3.Error

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._path = Path(location.address)
        self._file = self._identify()

    def _identify(self) -> tuple[int, int, int]:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            raise StoreError(f"There is no knowledge base at {self._path}. `kbqa load` creates one.") from None
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot open {self._path}: {error}") from None
        # A file that is copied over the KB keeps the inode.
        return status.st_dev, status.st_ino, status.st_mtime_ns

    def follow_replacement(self) -> bool:
        file = self._identify()
        if file == self._file:
            return False
        self._file = file
        self._drop_idle()
        return True

    def _connect(self) -> sqlite3.Connection:
        try:
            # With mode=ro SQLite could not undo a killed load. This mode too never creates the file and opens a
            # write-protected one, and query_only refuses every statement that writes.
            return self._open("mode=rw")
        except sqlite3.OperationalError as error:
            # A file that a load left in WAL mode needs side files, which a read-only folder does not allow.
            needs_side_files = error.sqlite_errorname in ("SQLITE_CANTOPEN", "SQLITE_READONLY_DIRECTORY")
            if not needs_side_files or Path(f"{self._path}-wal").exists():
                raise
            return self._open("immutable=1")

    def _open(self, mode: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?{mode}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        try:
            for setting in ("query_only = ON", "temp_store = MEMORY", f"mmap_size = {_MAPPED_BYTES}", "schema_version"):
                connection.execute(f"PRAGMA {setting}").fetchall()
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def rows(self, sql: str, parameters: Parameters, work: int | None = None) -> list[Any]:
        with self._lent() as connection:
            if work is None:
                return connection.execute(sql, parameters).fetchall()
            return _within_work(connection, sql, parameters, work)

    def _batches(
        self, connection: sqlite3.Connection, sql: str, sizes: Iterator[int], deadline: float | None
    ) -> Iterator[list[Any]]:
        if deadline is not None:
            connection.set_progress_handler(lambda: time.monotonic() >= deadline, _INSTRUCTIONS_PER_CLOCK_CHECK)
        cursor = connection.cursor()
        try:
            cursor.execute(sql)
            while rows := cursor.fetchmany(next(sizes)):
                yield rows
        except sqlite3.OperationalError as error:
            if deadline is None or time.monotonic() < deadline:
                _raise_interrupt(error)
            raise
        finally:
            cursor.close()
            connection.set_progress_handler(None, 0)

    def _explain(self, error: sqlite3.Error) -> str:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return f"The knowledge base {self._path} is busy. Try again when the load that holds it has finished."
        if code.startswith("SQLITE_CORRUPT"):
            return f"The knowledge base {self._path} is damaged ({error}). Load its files again into a new one."
        if code == "SQLITE_NOTADB" or str(error).startswith(("no such table", "no such column")):
            return f"{self._path} is not a kbqa knowledge base ({error}). `kbqa load` makes one from data files."
        if self._path.is_dir():
            return f"{self._path} is a folder, not a knowledge base file."
        return f"Cannot read the knowledge base {self._path}: {error}"


def _within_work(connection: sqlite3.Connection, sql: str, parameters: Parameters, work: int) -> list[Any]:
    checks = 0

    def exhausted() -> bool:
        nonlocal checks
        checks += 1
        return checks > _CHECKS

    interval = min(max(work * _INSTRUCTIONS_PER_ROW // _CHECKS, 1), 2**31 - 1)
    connection.set_progress_handler(exhausted, interval)
    try:
        return connection.execute(sql, parameters).fetchall()
    except sqlite3.OperationalError as error:
        if checks > _CHECKS:
            raise too_much_work(work) from None
        _raise_interrupt(error)
        raise
    finally:
        connection.set_progress_handler(None, 0)


def _raise_interrupt(error: sqlite3.OperationalError) -> None:
    """sqlite3 swallows the Ctrl-C that reaches a progress handler."""
    if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
        raise KeyboardInterrupt from None
