"""The tables of a SQL database, with the keys that it declares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import polars as pl
import sqlalchemy as sa

from kbqa.errors import InputError
from kbqa.hints import HintsFile
from kbqa.kb_loader.tables.sheet import LINE, Rows, Sheet, fields_of, hints_for
from kbqa.store.location import without_secrets

_BLOCK_CELLS = 400_000
_CONNECT_SECONDS = 15


class ForeignKey(NamedTuple):
    fields: list[str]
    table: str
    # Their columns' names.
    columns: list[str]


class Stored(NamedTuple):
    sheet: Sheet
    key: list[str]
    foreign_keys: list[ForeignKey]
    # By column name, in lower case.
    fields: dict[str, str]


def read_stored(url: str, hints: HintsFile | None, note: Callable[[str], None], folder: Path) -> list[Stored]:
    with _connect(url) as connection:
        inspector = sa.inspect(connection)
        return [
            _read(connection, inspector, name, hints, note, folder)
            for name in sorted(inspector.get_table_names())
            if inspector.get_columns(name)
        ]


@contextmanager
def _connect(url: str) -> Iterator[sa.Connection]:
    shown = without_secrets(url)
    try:
        address = sa.make_url("postgresql" + url.removeprefix("postgres") if url.startswith("postgres://") else url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"{shown} is not a database URL, such as postgresql://user@host/name.") from None
    if "@" in (address.host or ""):
        raise InputError(f"Cannot read {shown}: write an @ in the password as %40.")
    options: dict[str, Any] = {}
    if address.get_backend_name() == "sqlite":
        path = Path(shown := url.partition(":///")[2])
        if not path.is_file():
            raise InputError(f"Cannot read {shown}: no such file.")
        address = sa.URL.create(
            "sqlite", database="file:" + quote(bytes(path.absolute())), query={"mode": "ro", "uri": "true"}
        )
    elif address.get_backend_name() == "postgresql":
        address = address.set(drivername="postgresql+psycopg") if address.drivername == "postgresql" else address
        # One snapshot for all the tables, in which nothing can be written.
        options = {"isolation_level": "REPEATABLE READ", "execution_options": {"postgresql_readonly": True}}
        if address.get_driver_name().startswith("psycopg") and "connect_timeout" not in address.query:
            options["connect_args"] = {"connect_timeout": _CONNECT_SECONDS}
    try:
        with sa.create_engine(address, poolclass=sa.NullPool, **options).connect() as connection:
            if address.get_backend_name() == "sqlite":
                connection.exec_driver_sql("BEGIN")
            yield connection
    except ImportError as error:
        raise InputError(f"Cannot read {shown}: its driver, {error.name}, is not installed.") from None
    except sa.exc.SQLAlchemyError as error:
        problem = str(getattr(error, "orig", None) or error).strip().splitlines()[0]
        for secret in filter(None, (address.password, *address.normalized_query.get("password", ()))):
            problem = problem.replace(secret, "***")
        raise InputError(f"Cannot read {shown}: {problem}") from None


def _read(
    connection: sa.Connection,
    inspector: sa.Inspector,
    name: str,
    hints: HintsFile | None,
    note: Callable[[str], None],
    folder: Path,
) -> Stored:
    columns = inspector.get_columns(name)
    if binary := [column["name"] for column in columns if isinstance(column["type"], sa.types._Binary)]:
        note(f"{name}: binary data in {', '.join(binary)} was left out.")
    headers = fields_of([column["name"] for column in columns])
    names = dict(zip(headers, (column["name"] for column in columns), strict=True))
    fields = {column.lower(): field for field, column in names.items()}
    key = inspector.get_pk_constraint(name)["constrained_columns"]
    # Without their types, values come as the driver gives them: SQLite's may be of any type.
    table = sa.table(name, *map(sa.column, names.values()))
    query = sa.select(table).order_by(*(table.c[column] for column in key))
    rows = Rows(folder)
    for block in connection.execute(query, execution_options={"stream_results": True}).partitions(
        _BLOCK_CELLS // len(names)
    ):
        frame = pl.DataFrame(
            [_texts(field, cells) for field, cells in zip(names, zip(*block, strict=True), strict=True)]
        )
        rows.add(frame.with_row_index(LINE, rows.count + 1))
    sheet = Sheet(
        name, headers, rows, hints_for(hints, name), lambda text: note(f"{name}: {text}"), partial(_error, name)
    )
    foreign_keys = [
        ForeignKey(
            [fields[column.lower()] for column in each["constrained_columns"]],
            each["referred_table"],
            each["referred_columns"],
        )
        for each in inspector.get_foreign_keys(name)
    ]
    return Stored(sheet, [fields[column.lower()] for column in key], foreign_keys, fields)


def _error(table: str, row: int | None, problem: str, text: str) -> InputError:
    return InputError(f"table {table}{f', row {row}' if row else ''}: {problem}{f': {text!r}' if text else ''}")


def _texts(field: str, cells: tuple[Any, ...]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    texts = pl.Series(field, cells if kinds <= {str} else list(map(_text, cells)), pl.String)
    cell = pl.col(field).str.replace_all("\0", "", literal=True).str.strip_chars()
    return texts.to_frame().select(pl.when(cell != "").then(cell)).to_series()


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, bytes | memoryview):
        return None
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
