"""Cuts CSV text into records and cells. Unlike a bulk CSV parser, it can say which line is bad and go on after it."""

import re
import unicodedata
from collections.abc import Generator, Iterator

import polars as pl

from kbqa.kb_loader.source import NOT_UTF8, Source

BLOCK_BYTES = 4 << 20
# A quote that is still open after this much text is a stray one.
RECORD_BYTES = 8 << 20
_OPENED = r' *"(?:[^"]|"")*'
_TEXT = pl.col("text")


def texts(source: Source, block_bytes: int) -> Generator[str, None, None]:
    """Blocks of whole lines, each ended by a line feed."""
    first, rest = 1, b""
    with source.open() as stream:
        while block := rest + (more := stream.read(block_bytes)):
            # A carriage return at the very end may be half of a line end.
            cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1 if more else len(block)
            block, rest = block[:cut], block[cut:]
            if len(rest) > RECORD_BYTES:
                raise source.error(first, f"a row may have at most {RECORD_BYTES >> 20} MB.")
            if block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n") + b"\n"
                text = _decoded(source, block, first).replace("\0", "")
                yield text if text.isascii() else re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", text))
                first += block.count(b"\n")


def _decoded(source: Source, block: bytes, first: int) -> str:
    try:
        return block.decode()
    except UnicodeDecodeError:
        lines = block.decode(errors="surrogateescape").split("\n")
    for at, line in enumerate(lines):
        if re.search("[\udc80-\udcff]", line):
            source.reject_line(first + at, line.encode(errors="surrogateescape"), NOT_UTF8)
            lines[at] = ""
    return "\n".join(lines)


class Dialect:
    """RFC 4180 with any separator. As in a spreadsheet, a quote that does not open its cell is plain text."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self._mark = mark = f"\\x{{{ord(separator):x}}}"
        self._cell = rf'(?:{_OPENED}" *| *[^" \n{mark}][^\n{mark}]*| *)'
        self._record = f"(?:{self._cell}{mark})*{self._cell}"
        self._unfinished = rf"(?:{self._cell}{mark})*{_OPENED}\z"

    def records(self, blocks: Iterator[str]) -> Iterator[pl.DataFrame]:
        """Blocks of `line`, `text` and `cells`, which is null where a quote is astray."""
        first, rest = 1, ""
        for block in blocks:
            may_go_on = len(rest) < RECORD_BYTES
            found, rest = self._cut(rest + block, may_go_on), ""
            if may_go_on and found[-1:].str.contains(rf"\A{self._unfinished}").item():
                found, rest = found[:-1], found[-1]
            yield self._parsed(found, first)
            first += int(found.str.count_matches("\n", literal=True).sum())
        if rest:
            yield self._parsed(self._cut(rest, may_go_on=False), first)

    def _cut(self, text: str, may_go_on: bool) -> pl.Series:
        record = rf"{self._record}\n|{self._unfinished}|.*\n" if may_go_on else rf"{self._record}\n|.*\n"
        return pl.Series("text", [text]).str.extract_all(record if '"' in text else r".*\n").explode()

    def _parsed(self, records: pl.Series, first: int) -> pl.DataFrame:
        lines = _TEXT.str.count_matches("\n", literal=True).cast(pl.Int64)
        frame = records.to_frame().select(line=first + lines.cum_sum() - lines, text=_TEXT.str.strip_suffix("\n"))
        cell = pl.element().str.strip_chars()
        if not records.str.contains('"', literal=True).any():
            return frame.with_columns(cells=_TEXT.str.split(self.separator).list.eval(cell))
        ended = (_TEXT + self.separator).str.extract_all(self._cell + self._mark)
        typed = pl.element().str.strip_suffix(self.separator).str.strip_chars(" ")
        inner = typed.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
        cells = ended.list.eval(pl.when(typed.str.starts_with('"')).then(inner).otherwise(typed).str.strip_chars())
        return frame.with_columns(cells=pl.when(_TEXT.str.contains(rf"\A{self._record}\z")).then(cells))

    def joins_rows(self, width: int) -> pl.Expr:
        """Whether each line of a record is a whole row, as when two stray quotes close each other."""
        marks = pl.element().str.count_matches(self.separator, literal=True)
        in_prose = pl.element().str.contains(self.separator + " ", literal=True)
        lines = pl.when(_TEXT.str.contains("\n", literal=True)).then(_TEXT).str.split("\n")
        whole = lines.list.eval((marks == width - 1) & ~in_prose).list.all()
        return (whole & (lines.list.len() * (width - 1) >= 6)).fill_null(False)
