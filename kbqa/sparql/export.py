"""Writing a whole KB out as RDF."""

import bz2
import gzip
import lzma
import os
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from kbqa.errors import InputError
from kbqa.sparql.formats import GRAPH_FORMATS, format_named
from kbqa.sparql.graph_text import graph_text
from kbqa.store.damage import damaged
from kbqa.store.location import real_path
from kbqa.store.protocol import KnowledgeBase
from kbqa.store.reading.sql import SqlStore

# The levels are those of the command-line tools, but for xz, whose default takes ten times as long.
_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
}
_SQLITE_COMPANIONS = ("", "-wal", "-shm", "-journal")


def export(store: KnowledgeBase, destination: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> int:
    """Write every triple, hidden ones too, and return how many. A file is replaced whole or not at all."""
    if not isinstance(store, SqlStore):
        raise InputError("A SPARQL endpoint cannot be exported. Use its engine's own dump.")
    if not isinstance(destination, str | os.PathLike):
        return _write(store, destination, format_named(format or "ntriples", GRAPH_FORMATS, "A graph"))
    path = Path(destination)
    compressor = _COMPRESSORS.get(path.suffix.lower())
    extension = Path(path.stem if compressor else path).suffix
    try:
        _refuse_database(path)
        format = format_named(format or extension or "ntriples", GRAPH_FORMATS, "A graph")
        with _replacing(path) as file, compressor(file) if compressor else nullcontext(file) as stream:
            return _write(store, stream, format)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _write(store: SqlStore, stream: BinaryIO, format: str) -> int:
    written, revision = 0, store.revision()

    def counted() -> Generator[pl.DataFrame, None, None]:
        nonlocal written
        for frame in store.all_triples():
            written += frame.height
            yield frame

    with closing(counted()) as frames:
        for piece in graph_text(frames, format):
            stream.write(piece)
    if store.revision() == revision and written != store.triples():
        raise damaged(store.location, f"{written:,} of its {store.triples():,} triples can be read")
    return written


def _refuse_database(path: Path) -> None:
    """A slip of the hand must not replace this KB, another one, or the log that holds its latest load."""
    real = str(real_path(path))
    if any(_is_database(Path(real.removesuffix(companion))) for companion in _SQLITE_COMPANIONS):
        raise InputError(f"{path} is a database, and export does not write over one. Name another file.")


def _is_database(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    # Closing a file that we had opened ourselves would drop the locks of this process's SQLite connections.
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            return bool(connection.execute("PRAGMA page_count").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("wb") as file:
            yield file
        return
    path = real_path(path)
    if path.exists() and not os.access(path, os.W_OK):  # Renaming asks only the folder's permission.
        raise PermissionError("it is write-protected")
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
