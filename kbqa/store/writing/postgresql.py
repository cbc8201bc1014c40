"""The write transaction on a KB in PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import polars as pl
import sqlalchemy as sa

from kbqa.errors import InputError, StoreError
from kbqa.store import tables
from kbqa.store.location import Location
from kbqa.store.reading.postgresql import first_line, open_connection, psycopg, schema_of
from kbqa.store.writing.database import WAIT_SECONDS, Database, as_frame, busy

_ROWS_A_STATEMENT = 100_000


class PostgresqlDatabase(Database):
    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        _refuse_null_characters(rows)
        statement = f"COPY {table.name} ({', '.join(rows.columns)}) FROM STDIN (FORMAT csv)"
        for part in rows.iter_slices(_ROWS_A_STATEMENT):
            # Quotes tell an empty text from null, and a text of `\.` from the end of the data.
            text = part.write_csv(include_header=False, quote_style="non_numeric")
            with self._turn, self._cursor() as cursor, cursor.copy(statement) as copy:
                copy.write(text)

    def delete(self, table: sa.Table, keys: pl.DataFrame) -> None:
        self._for_keys(f"DELETE FROM {table.name} t USING {{keys}} WHERE {{same}}", keys)

    def matching(self, table: sa.Table, keys: pl.DataFrame, *extra: str) -> pl.DataFrame:
        columns = [*keys.columns, *extra]
        selected = ", ".join(f"t.{name}" for name in columns)
        # OFFSET keeps the planner from scanning a table that has grown since it was last analysed.
        found = f"SELECT {selected} FROM {table.name} t WHERE {{same}} OFFSET 0"
        rows = self._for_keys(f"SELECT found.* FROM {{keys}}, LATERAL ({found}) found", keys)
        return as_frame(rows, [table.c[name] for name in columns])

    def analyse(self) -> None:
        self.execute(sa.text(f"ANALYZE {', '.join(tables.metadata.tables)}"))

    def _cursor(self) -> Any:
        return self.connection.connection.cursor()

    def _for_keys(self, statement: str, keys: pl.DataFrame) -> list[Any]:
        _refuse_null_characters(keys)
        arrays = ", ".join(f"CAST(%b AS {'text' if dtype == pl.String else 'bigint'}[])" for dtype in keys.dtypes)
        statement = statement.format(
            keys=f"unnest({arrays}) k({', '.join(keys.columns)})",
            same=" AND ".join(f"t.{name} = k.{name}" for name in keys.columns),
        )
        found: list[Any] = []
        for part in keys.iter_slices(_ROWS_A_STATEMENT):
            with self._turn, self._cursor() as cursor:
                cursor.execute(statement, [column.to_list() for column in part], prepare=False)
                found += cursor.fetchall() if cursor.description else []
        return found


def _refuse_null_characters(rows: pl.DataFrame) -> None:
    for column in rows.select(pl.col(pl.String)):
        for text in column.filter(column.str.contains("\0", literal=True)):
            raise InputError(f"PostgreSQL cannot store the character U+0000, which is in {text[:80]!r}.")


def exists(location: Location) -> bool:
    with _connect(location) as connection:
        return bool(sa.inspect(connection).get_table_names(schema_of(location)))


@contextmanager
def transaction(location: Location, input_bytes: int | None) -> Iterator[Database]:
    """Write to the KB, making it if there is none. Nothing shows unless the block ends normally."""
    schema = schema_of(location)
    with _connect(location) as connection:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise StoreError(f"{location} has the encoding {encoding}. Create a database with ENCODING 'UTF8'.")
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = {max(WAIT_SECONDS * 1000, 1)}")
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(crc32(f"kbqa {schema}".encode()))))
        database, catalogue = PostgresqlDatabase(connection, None), sa.inspect(connection)
        if not catalogue.has_schema(schema):
            connection.execute(sa.schema.CreateSchema(schema))
        if catalogue.get_table_names(schema):
            database.check_format(location)
        else:
            database.create_tables()
        yield database
        connection.commit()


@contextmanager
def _connect(location: Location) -> Iterator[sa.Connection]:
    def create() -> psycopg.Connection:
        connection = open_connection(location)
        connection.autocommit = False
        return connection

    try:
        with sa.create_engine("postgresql+psycopg://", creator=create, poolclass=sa.NullPool).connect() as connection:
            yield connection
    except (sa.exc.DBAPIError, psycopg.Error, OSError) as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, psycopg.errors.LockNotAvailable):
            raise busy(location) from error
        raise StoreError(f"Cannot write to {location}: {first_line(cause)}") from error
