"""Reading a KB in PostgreSQL."""

import math
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from kbqa.errors import InputError, StoreError
from kbqa.store.location import Location
from kbqa.store.reading.connections import Connections, Dialect, Parameters, too_much_work

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise StoreError("PostgreSQL needs the postgres extra. In kbqa's folder, run: pip install '.[postgres]'") from error

_DEFAULT_SCHEMA = "kbqa"
_SCHEMA_PARAMETER = re.compile(r"(?<=[?&])schema=([^&]*)&?")
_CONNECT_SECONDS = 10
# PostgreSQL limits a query's time and not its rows. The least time keeps a busy server from failing small plans.
_ROWS_A_MILLISECOND = 2_000
_LEAST_MILLISECONDS = 1_000


def schema_of(location: Location) -> str:
    """The schema that holds the KB's tables, apart from whatever else is in the database."""
    match = _SCHEMA_PARAMETER.search(location.address)
    schema = unquote(match[1]) if match else _DEFAULT_SCHEMA
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", schema):
        raise InputError(f"The schema in {location} must be up to 63 lower-case letters, digits and underscores.")
    return schema


def open_connection(location: Location) -> psycopg.Connection:
    """A connection in autocommit mode that looks for tables in the KB's schema alone."""
    schema = schema_of(location)
    try:
        settings: dict[str, Any] = conninfo_to_dict(_SCHEMA_PARAMETER.sub("", location.address).rstrip("?&"))
    except psycopg.Error:
        settings = {}
    # libpq would quote the address, or take the end of a password with a bare @ or / for the host or database.
    if not settings or any("@" in str(settings.get(part, "")) for part in ("host", "port", "dbname")):
        raise InputError(f"{location} is not a valid PostgreSQL URL. Percent-encode signs such as @ in a password.")
    settings = {"connect_timeout": _CONNECT_SECONDS, "application_name": "kbqa", **settings, "client_encoding": "UTF8"}
    connection = psycopg.connect(autocommit=True, **settings)
    # Compiling a query takes longer than running any of ours.
    connection.execute(f'SET search_path = "{schema}"; SET jit = off')
    return connection


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


class PostgresqlConnections(Connections):
    dialect = Dialect(
        "(SELECT CAST(value AS bigint) FROM json_array_elements_text(:given))",
        "(SELECT value FROM json_array_elements_text(:given))",
        "string_agg(CAST({} AS text), ',')",
        recurses_once=True,
    )
    _driver_error = psycopg.Error

    def _connect(self) -> psycopg.Connection:
        connection = open_connection(self.location)
        connection.execute("SET default_transaction_read_only = on")
        return connection

    def rows(self, sql: str, parameters: Parameters, work: int | None = None) -> list[Any]:
        try:
            return self._rows(sql, parameters, work)
        except StoreError as error:
            if not isinstance(error.__cause__, psycopg.OperationalError):
                raise
        # The server may have closed an idle connection, or restarted.
        return self._rows(sql, parameters, work)

    def _rows(self, sql: str, parameters: Parameters, work: int | None) -> list[Any]:
        # Values go into the text, where the planner sees them and small numbers do not turn into smallint.
        with self._lent() as connection, psycopg.ClientCursor(connection) as cursor:
            if work is None:
                return cursor.execute(_in_driver_style(sql), parameters).fetchall()
            limit = _time_limit(max(work / _ROWS_A_MILLISECOND, _LEAST_MILLISECONDS))
            try:
                cursor.execute(f"{limit}; {_in_driver_style(sql)}", parameters)
            except psycopg.errors.QueryCanceled:
                raise too_much_work(work) from None
            cursor.nextset()
            return cursor.fetchall()

    def _batches(
        self, connection: psycopg.Connection, sql: str, sizes: Iterator[int], deadline: float | None
    ) -> Iterator[list[Any]]:
        with connection.transaction(), connection.cursor("batches") as cursor:
            cursor.execute(sql)
            for size in sizes:
                if deadline is not None:
                    connection.execute(_time_limit(max((deadline - time.monotonic()) * 1000, 1)))
                if rows := cursor.fetchmany(size):
                    yield rows
                if len(rows) < size:
                    return

    def _explain(self, error: psycopg.Error) -> str:
        if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
            place = f"the schema {schema_of(self.location)} of {self.location}"
            return f"There is no knowledge base in {place}. `kbqa load` creates one."
        return f"Cannot read the knowledge base {self.location}: {first_line(error)}"


def _time_limit(milliseconds: float) -> str:
    return f"SET LOCAL statement_timeout = {min(math.ceil(milliseconds), 2**31 - 1)}"


@lru_cache(512)
def _in_driver_style(sql: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", sql)
