"""What a load was given, sorted into files and databases: folders are walked, and pipes are saved first."""

import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from kbqa.aliases import StrPath
from kbqa.errors import InputError
from kbqa.kb_loader.formats import COMPRESSIONS, extension_format
from kbqa.store.location import real_path, without_secrets

# A Path has only one slash left.
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9]+)(?:\+\w+)?:/(/?)")
_WEB = ("http", "https", "ftp")
_SQLITE = b"SQLite format 3\0"
_ABOUT_THE_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|copying|notice|changelog|(md5|sha\d*|check)sums?)([.\-]\w+)?(\.(txt|md|rst))?"
    r"|.*\.(md|rst|html?|pdf|toml|md5|sha\d*)|.*\.skipped(-\d+)?\.txt|_SUCCESS"
)
_SHOWN = 8


class File(NamedTuple):
    path: Path
    # What messages call it, if not by its path.
    shown_as: str | None = None


class Database(NamedTuple):
    url: str
    shown_as: str


class Inputs:
    """`own` are the files that the load uses in other ways, which a folder may hold too."""

    def __init__(self, cleanup: ExitStack, kb: Path | None, own: Collection[Path], *, any_extension: bool) -> None:
        self._cleanup = cleanup
        self._kb = kb and real_path(kb)
        self._own = {real_path(path) for path in own}
        self._any_extension = any_extension
        self._seen: set[Path | str] = set()
        self.notes: list[str] = []

    def expand(self, given: StrPath) -> Iterator[File | Database]:
        """What `given` stands for, without anything that was found before."""
        text, path = os.fspath(given), Path(given)
        if not text:
            raise InputError("Cannot read a file whose name is empty.")
        if given == "-":
            if self._is_new(text):
                yield self.file(given)
        elif (url := _URL.match(text)) and (url[2] or not path.exists()):
            if url[1].lower() in _WEB:
                raise InputError("A load fetches nothing. Download the file, or pipe it in and give - as its name.")
            if not url[2]:
                raise InputError(f"An address starts with {url[1]}://, and must be a string, not a Path.")
            if self._is_new(text):
                yield Database(text, without_secrets(text))
        else:
            try:
                yield from self._local(path)
            except OSError as error:
                raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error

    def file(self, given: StrPath) -> File:
        """One file or pipe."""
        if given == "-":
            return self._spool(sys.stdin.buffer, "standard input", "input")
        if not (path := Path(given)).is_fifo():
            return File(path)
        with path.open("rb") as pipe:
            return self._spool(pipe, str(path), path.name)

    def _local(self, path: Path) -> Iterator[File | Database]:
        if path.is_dir():
            yield from self._folder(path)
        elif path.is_fifo():
            yield self.file(path)
        elif self._is_new(real_path(path)):
            if not _is_sqlite(path):
                yield File(path)
            elif _is_kb(path):
                raise InputError(f"{path} is a knowledge base. Give it as --kb, or write it out with kbqa export.")
            else:
                yield Database(f"sqlite:///{path}", str(path))

    def _is_new(self, key: Path | str) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _spool(self, stream: BinaryIO, shown_as: str, name: str) -> File:
        """Readers may go over a file twice, which a pipe does not allow."""
        try:
            path = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="kbqa-"))) / name
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        except OSError as error:
            raise InputError(f"Cannot save {shown_as} in the temporary folder (TMPDIR): {error.strerror}.") from error
        return File(path, shown_as)

    def _folder(self, folder: Path) -> Iterator[File | Database]:
        passed_over, holds_data = [], False
        for path in self._walk(folder, ()):
            if real_path(path) in self._own:
                holds_data = True
            elif self._is_data(path):
                holds_data = True
                yield from self._local(path)
            else:
                passed_over.append(str(path.relative_to(folder)))
        more = f" and {len(passed_over) - _SHOWN:,} more" if len(passed_over) > _SHOWN else ""
        listed = ", ".join(passed_over[:_SHOWN]) + more
        if not holds_data:
            advice = f", only {listed}. Give --format if their extensions do not tell it" if passed_over else ""
            raise InputError(f"The folder {folder} holds no data files{advice}.")
        if passed_over:
            self.notes.append(f"{folder}: passed over {listed}.")

    def _walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        """Its files by name, and its hidden folders unopened. A link that leads back up is left alone."""
        if (real := real_path(folder)) not in above:
            for path in sorted(folder.iterdir()):
                yield from self._walk(path, (*above, real)) if path.is_dir() and not _is_hidden(path) else [path]

    def _is_data(self, path: Path) -> bool:
        if _is_hidden(path) or _ABOUT_THE_DATA.fullmatch(path.name) or path.is_fifo() or self._is_part_of_kb(path):
            return False
        if _is_sqlite(path):
            return not _is_kb(path)
        # An archive is data. If its content does not tell its format, that is an error and no reason to lose it.
        return self._any_extension or extension_format(path) is not None or path.suffix.lower() in COMPRESSIONS

    def _is_part_of_kb(self, path: Path) -> bool:
        beside = r"(-journal|-wal|-shm|\.lock|\..*\.part)?"
        return self._kb is not None and bool(re.fullmatch(re.escape(str(self._kb)) + beside, str(real_path(path))))


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name == "__MACOSX"


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _is_kb(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{real_path(path).as_uri()}?immutable=1", uri=True)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    except sqlite3.Error:
        return False
    return {"meta", "terms", "qualifiers"} <= tables
