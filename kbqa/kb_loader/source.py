"""An input file: its bytes under any compression, its lines in blocks, and errors that name it."""

import codecs
import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from kbqa.errors import InputError
from kbqa.kb_loader.archives import DAMAGE, unpacked
from kbqa.kb_loader.formats import COMPRESSIONS
from kbqa.kb_loader.skipped import Skipped

# The allocator hands 8 MB or more straight back to the system, and fresh pages cost as much as the parsing.
BLOCK_BYTES = 6 << 20
LINE_BYTES = 32 << 20
NOT_UTF8 = "the text is not UTF-8. Save the file as UTF-8"
_QUOTED_LENGTH = 120
_LINES_A_PAGE = 4096
_TYPED_LINES = 1_000
_ENDING_BYTES = 200

# How files begin that no reader can use. Skipping their invalid lines would skip them whole.
_NOT_DUMPS = {
    rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype\s+html|html[\s>]|head><)": (
        "this is a web page, not data. The download may have failed, or the address is of a page about the file"
    ),
    rb"version https://git-lfs\.github\.com/spec/": "this is a Git LFS pointer, not the file. Run `git lfs pull`",
    rb"\xff\xfe|\xfe\xff": NOT_UTF8,
    rb"PK\x03\x04": "this is a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"\x28\xb5\x2f\xfd": "this is a Zstandard archive. Unpack it first",
    rb"(?s).{257}ustar(\x00|  \x00)": "this is a tar archive. Unpack it first",
}


def count_lines(block: bytes) -> int:
    lone_returns = block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
    # Unlike `bytes.count`, this lets other threads run.
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + lone_returns


class Source:
    """One file of a load. Its reader adds to `notes` what the user should know.

    With `skipped`, invalid lines go there and are no error. `shown_as` stands for the path in messages.
    """

    def __init__(
        self,
        path: Path,
        base: str,
        *,
        asked_format: str | None = None,
        skipped: Skipped | None = None,
        shown_as: str | None = None,
    ) -> None:
        self.shown_as = shown_as or str(path)
        if not path.is_file():
            raise InputError(f"Cannot read {self.shown_as}: {'it is not a file' if path.exists() else 'no such file'}.")
        self.path = path
        self.base = base
        self.asked_format = asked_format
        self.skipped = skipped
        self.name = shown_as or path.name
        self.size = path.stat().st_size
        self.notes: list[str] = []
        self._raw: BinaryIO | None = None
        self._open_line = 0
        # A bit for each skipped line, since a reader may go over the file twice.
        self._dropped: dict[int, int] = defaultdict(int)

    def position(self) -> int:
        """How many bytes of the file, as stored, have been read."""
        try:
            return self.size if self._raw is None else self._raw.tell()
        except ValueError:
            return self.size

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.notes:
            self.notes.append(note)

    def error(self, line: int | None, problem: str, text: str = "") -> InputError:
        shown = repr(text[:_QUOTED_LENGTH]) + "..." * (len(text) > _QUOTED_LENGTH)
        return InputError(f"{self._place(line)}: {problem}{f': {shown}' if text else ''}")

    def reject(self, bad_lines: pl.DataFrame, problem: str) -> None:
        """`reject_line` for each `line` and `text` of `bad_lines`. If this returns, the caller leaves them out."""
        for line, text in bad_lines.select("line", "text").iter_rows():
            self.reject_line(line, text, problem)

    def reject_line(self, line: int, text: str | bytes, problem: str) -> None:
        """Raise an error, or record the line as skipped."""
        if self.skipped is None:
            raise self.error(line, problem, text if isinstance(text, str) else text.decode(errors="replace"))
        page, bit = divmod(line, _LINES_A_PAGE)
        if not self._dropped[page] >> bit & 1:
            self._dropped[page] |= 1 << bit
            self.skipped.add(self._place(line), problem, text)

    def without_zeros(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Reject lines with a zero byte, which a download that stopped can leave in place of the rest."""
        zeros = lines["text"].str.contains("\0", literal=True)
        if not zeros.any():
            return lines
        self.reject(lines.filter(zeros), "the line has a zero byte in it")
        return lines.filter(~zeros)

    def _place(self, line: int | None) -> str:
        return f"{self.shown_as}, line {line}" if line else self.shown_as

    @contextmanager
    def open(self, *, tracked: bool = True) -> Iterator[io.BufferedReader]:
        """The content, unpacked and without a byte-order mark."""
        try:
            with self.path.open("rb") as raw:
                if tracked:
                    self._raw = raw
                stream = unpacked(raw)
                head = stream.peek()
                for start, problem in _NOT_DUMPS.items():
                    if re.match(start, head):
                        raise self.error(1 if problem == NOT_UTF8 else None, problem + ".")
                if stream is raw and self.path.suffix.lower() in COMPRESSIONS:
                    raise EOFError("it does not begin like one" if head else "it is empty")
                if head.startswith(codecs.BOM_UTF8):
                    stream.read(len(codecs.BOM_UTF8))
                yield stream
        except DAMAGE as error:
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"Cannot read {self.shown_as}: {error.strerror}.") from error
            raise self.error(None, f"the archive is cut or damaged ({error})") from error

    def blocks(self, block_bytes: int | None = None) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines, each with the number of its first line."""
        first, rest, ending = 1, b"", b""
        with self.open() as stream:
            is_dbpedia = re.match(rb"# started \d{4}-", stream.peek())
            while block := b"".join([rest, stream.read(block_bytes or BLOCK_BYTES), stream.readline(LINE_BYTES)]):
                rest = b""
                if not block.endswith(b"\n"):
                    end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
                    if len(block) - end >= LINE_BYTES:
                        line = first + count_lines(block[:end])
                        raise self.error(line, f"the line is longer than the limit of {LINE_BYTES >> 20} MB.")
                    if stream.peek():
                        block, rest = block[:end], block[end:]
                yield first, block
                first += count_lines(block)
                ending = (ending + block[-_ENDING_BYTES:])[-_ENDING_BYTES:]
        self._open_line = 0 if ending.endswith((b"\n", b"\r")) else first
        if is_dbpedia and b"# completed " not in ending:
            self.note("it has DBpedia's `# started` line, but no `# completed`. Check that it is not cut short.")

    def note_open_end(self) -> None:
        """For formats in which a line that was cut short can still be valid. A short file was probably typed."""
        if self._open_line > _TYPED_LINES:
            self.note(f"line {self._open_line} has no line break at its end. Check that the file is not cut short.")

    def lines(self, block_bytes: int | None = None) -> Iterator[pl.DataFrame]:
        """Blocks of the lines that are not blank, as `text` with its `line` number."""
        return (self.lines_of(first, block) for first, block in self.blocks(block_bytes))

    def lines_of(self, first: int, block: bytes) -> pl.DataFrame:
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            # The quickest way to split lines: as a table whose separator never occurs.
            table = pl.read_csv(b"text\n" + block, separator="\r", quote_char=None, infer_schema=False)
            texts = table.to_series().fill_null("").rechunk()
        except pl.exceptions.ComputeError:
            decoded = [self._decoded(line, text) for line, text in enumerate(block.split(b"\n"), first)]
            texts = pl.Series("text", decoded)
        lines = pl.DataFrame([pl.int_range(first, first + len(texts), eager=True).alias("line"), texts])
        # Comparing is much quicker than a pattern, and most lines begin with a visible character.
        if texts.is_between(pl.lit("!"), pl.lit("\x7f")).all():
            return lines
        return lines.filter(texts.str.contains(r"\S"))

    def _decoded(self, line: int, text: bytes) -> str:
        try:
            return text.decode()
        except UnicodeDecodeError:
            self.reject_line(line, text, NOT_UTF8)
            return ""

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the content, which keeps this file's blank nodes apart from those of any other."""
        with self.open(tracked=False) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
