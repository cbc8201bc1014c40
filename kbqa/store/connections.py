"""Reading connections to a SQLite file, shared between threads."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kbqa.errors import StoreError, TooMuchWork

Parameters = Sequence[Any] | Mapping[str, Any]

# Roughly the instructions of SQLite's virtual machine that go to each index row of a plan.
_INSTRUCTIONS_PER_ROW = 10
# Each check of the work done takes the interpreter's lock, so checks are few.
_CHECKS = 20
_BUSY_SECONDS = 5.0
_MAPPED_BYTES = 2**31


class Connections:
    """A pool that lends each statement a connection of its own, and reports failures as `StoreError`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._closed = False
        self._idle: list[sqlite3.Connection] = []
        self._file = self._identify()

    def _identify(self) -> tuple[int, int, int]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            raise StoreError(f"There is no knowledge base at {self.path}. `kbqa load` creates one.") from None
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot open {self.path}: {error}") from None
        # A file that is copied over the KB keeps the inode.
        return status.st_dev, status.st_ino, status.st_mtime_ns

    def follow_replacement(self) -> bool:
        """Whether the file was replaced or written since the last call. If so, it is opened anew from now on."""
        file = self._identify()
        if file == self._file:
            return False
        self._file = file
        self._drop_idle()
        return True

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise StoreError(f"The knowledge base {self.path} has been closed.")
        # With mode=ro SQLite could not undo the journal of a killed load. This mode too never creates the file and
        # opens a write-protected one, and query_only refuses every statement that writes.
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        try:
            for setting in ("query_only = ON", "temp_store = MEMORY", f"mmap_size = {_MAPPED_BYTES}"):
                connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def rows(self, sql: str, parameters: Parameters = (), work: int | None = None) -> list[Any]:
        """All the rows of a query, or `TooMuchWork` once it has read about `work` index rows."""
        idle = self._idle
        try:
            try:
                connection = idle.pop()  # Atomic, as is append, so the pool needs no lock.
            except IndexError:
                connection = self._connect()
            try:
                if work is None:
                    return connection.execute(sql, parameters).fetchall()
                return _within_work(connection, sql, parameters, work)
            finally:
                idle.append(connection)
                if self._closed or idle is not self._idle:
                    _close_all(idle)
        except sqlite3.Error as error:
            raise StoreError(self._explain(error)) from error

    def stream(self, sql: str, seconds: float | None) -> Iterator[list[Any]]:
        connection, deadline = self._connect(), time.monotonic() + (seconds or 1e9)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            cursor = connection.execute(sql)
            while rows := cursor.fetchmany(20_000):
                yield rows
        except sqlite3.Error as error:
            if time.monotonic() > deadline:
                raise TooMuchWork(f"The query took more than {seconds:g} seconds.") from None
            raise StoreError(self._explain(error)) from error
        finally:
            connection.close()

    def _explain(self, error: sqlite3.Error) -> str:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return f"The knowledge base {self.path} is busy. Try again when the load that holds it has finished."
        if code.startswith("SQLITE_CORRUPT"):
            return f"The knowledge base {self.path} is damaged ({error}). Load its files again into a new one."
        if code == "SQLITE_NOTADB" or str(error).startswith(("no such table", "no such column")):
            return f"{self.path} is not a kbqa knowledge base ({error}). `kbqa load` makes one from data files."
        if self.path.is_dir():
            return f"{self.path} is a folder, not a knowledge base file."
        return f"Cannot read the knowledge base {self.path}: {error}"

    def _drop_idle(self) -> None:
        idle, self._idle = self._idle, []
        _close_all(idle)

    def close(self) -> None:
        """Close the idle connections now, and each busy one when its statement ends."""
        self._closed = True
        self._drop_idle()


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while True:
        try:
            connections.pop().close()
        except IndexError:
            return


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
            raise TooMuchWork(f"The question needs more than about {work:,} index rows to be read.") from None
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None  # sqlite3 swallows the Ctrl-C that reaches the handler.
        raise
    finally:
        connection.set_progress_handler(None, 0)
