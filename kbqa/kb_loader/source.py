"""An input file: its bytes under any compression, its lines in blocks, and errors that name it."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from kbqa.errors import InputError

BLOCK_BYTES = 48 << 20
_QUOTED_LENGTH = 120


class _Streams(io.RawIOBase):
    """Every stream of a bz2 or xz file. `bz2.open` and `lzma.open` stop silently at a damaged later stream."""

    def __init__(self, packed: BinaryIO, decompressor: Callable[[], Any]) -> None:
        self._packed = packed
        self._new_stream = decompressor
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._stream.eof:
                # xz allows zeros between streams.
                packed = (self._stream.unused_data + self._packed.read(1 << 16)).lstrip(b"\0")
                if not packed:
                    return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (packed := self._packed.read(1 << 16)):
                raise EOFError("it ends in the middle of a stream")
            if data := self._stream.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)


_UNPACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": lambda packed: io.BufferedReader(_Streams(packed, bz2.BZ2Decompressor)),
    ".xz": lambda packed: io.BufferedReader(_Streams(packed, lzma.LZMADecompressor)),
}


class Source:
    """One file of a load. Its reader adds to `notes` what the user should know."""

    def __init__(self, path: Path, base: str) -> None:
        if not path.is_file():
            raise InputError(f"Cannot read {path}: {'it is not a file' if path.exists() else 'no such file'}.")
        self.path = path
        self.base = base
        self.size = path.stat().st_size
        self.notes: list[str] = []
        self._raw: BinaryIO | None = None

    def position(self) -> int:
        """How many bytes of the file, as stored, have been read."""
        return self.size if self._raw is None or self._raw.closed else self._raw.tell()

    def note(self, text: str) -> None:
        self.notes.append(f"{self.path.name}: {text}")

    def error(self, line: int | None, problem: str, text: str = "") -> InputError:
        shown = repr(text[:_QUOTED_LENGTH]) + "..." * (len(text) > _QUOTED_LENGTH)
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}{f': {shown}' if text else ''}")

    def reject(self, bad_lines: pl.DataFrame, problem: str) -> None:
        """Raise an error for the first of `bad_lines`, if there are any."""
        if not bad_lines.is_empty():
            raise self.error(bad_lines["line"][0], problem, bad_lines["text"][0])

    @contextmanager
    def open(self, *, tracked: bool = True) -> Iterator[io.BufferedReader]:
        unpack = _UNPACKERS.get(self.path.suffix.lower())
        try:
            with self.path.open("rb") as raw:
                if tracked:
                    self._raw = raw
                if unpack and not self.size:
                    raise EOFError("it is empty")
                stream = unpack(raw) if unpack else raw
                if stream.peek(3).startswith(codecs.BOM_UTF8):
                    stream.read(3)
                yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
            raise self.error(None, f"the archive is cut or damaged ({error})") from error

    def lines(self, block_bytes: int | None = None) -> Iterator[pl.DataFrame]:
        """Blocks of the lines that are not blank, as `text` with its `line` number."""
        first = 1
        with self.open() as stream:
            while block := stream.read(block_bytes or BLOCK_BYTES) + stream.readline():
                if b"\r" in block:
                    block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                try:
                    texts = pl.Series("text", [block.decode()]).str.split("\n").explode()
                except UnicodeDecodeError as error:
                    line = first + block.count(b"\n", 0, error.start)
                    raise self.error(line, "the text is not UTF-8. Save the file as UTF-8.") from error
                yield texts.to_frame().with_row_index("line", first).filter(pl.col("text").str.contains(r"\S"))
                first += len(texts) - 1

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the content, which keeps this file's blank nodes apart from those of any other."""
        with self.open(tracked=False) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
