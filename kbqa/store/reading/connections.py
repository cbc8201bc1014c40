"""Reading connections to a SQL database, shared between threads."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from kbqa.errors import StoreError, TooMuchWork
from kbqa.store.location import Location

Parameters = Mapping[str, Any]

_FIRST_BATCH, _LARGEST_BATCH = 256, 32_768


class Dialect(NamedTuple):
    """The little that SQLite and PostgreSQL spell differently."""

    # Tables whose column `value` holds the items of the JSON list `:given`.
    given_ids: str
    given_texts: str
    # The aggregate that joins texts with commas.
    join: str
    # Whether a recursive query may refer to itself only once, and so needs LATERAL to follow several edges.
    recurses_once: bool


class Connections(ABC):
    """A pool that lends each statement a connection of its own, and reports failures as `StoreError`."""

    dialect: Dialect
    _driver_error: type[Exception]

    def __init__(self, location: Location) -> None:
        self.location = location
        self._closed = False
        self._idle: list[Any] = []

    def follow_replacement(self) -> bool:
        """Whether something else has taken the KB's place since the last call. If so, that is read from now on."""
        return False

    @abstractmethod
    def rows(self, sql: str, parameters: Parameters, work: int | None = None) -> list[Any]:
        """All the rows of a query, or `TooMuchWork` once it has read about `work` index rows."""

    def stream(self, sql: str, seconds: float | None) -> Iterator[list[Any]]:
        """A query's rows from one snapshot, in batches that start small."""
        deadline = None if seconds is None else time.monotonic() + seconds
        sizes = (min(_FIRST_BATCH << min(n, 10), _LARGEST_BATCH) for n in range(2**62))
        with self._lent() as connection, closing(self._batches(connection, sql, sizes, deadline)) as batches:
            try:
                yield from batches
            except self._driver_error:
                if deadline is not None and time.monotonic() >= deadline:
                    raise TooMuchWork(f"The query took more than {seconds:g} seconds.") from None
                raise

    def close(self) -> None:
        """Close the idle connections now, and each busy one when its statement ends."""
        self._closed = True
        self._drop_idle()

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def _batches(self, connection: Any, sql: str, sizes: Iterator[int], deadline: float | None) -> Any:
        """A generator of the rows in batches of the given sizes, which fails in the driver at the deadline."""

    @abstractmethod
    def _explain(self, error: Any) -> str: ...

    @contextmanager
    def _lent(self) -> Iterator[Any]:
        if self._closed:
            raise StoreError(f"The knowledge base {self.location} has been closed.")
        idle = self._idle
        try:
            try:
                connection = idle.pop()  # Atomic, as is append, so the pool needs no lock.
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                idle.append(connection)
                if self._closed or idle is not self._idle:
                    _close_all(idle)
        except self._driver_error as error:
            self._drop_idle()  # What broke this connection has probably broken the others.
            raise StoreError(self._explain(error)) from error

    def _drop_idle(self) -> None:
        idle, self._idle = self._idle, []
        _close_all(idle)


def connect(location: Location) -> Connections:
    if location.kind == "postgresql":
        from kbqa.store.reading.postgresql import PostgresqlConnections

        return PostgresqlConnections(location)
    from kbqa.store.reading.sqlite import SqliteConnections

    return SqliteConnections(location)


def too_much_work(work: int) -> TooMuchWork:
    return TooMuchWork(f"The question needs more than about {work:,} index rows to be read.")


def _close_all(connections: list[Any]) -> None:
    while True:
        try:
            connections.pop().close()
        except IndexError:
            return
