"""Finds the table in a CSV file: its separator, its header, and the lines around it that are no rows."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kbqa.hints import HintsFile, TableHints
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.tables import records
from kbqa.kb_loader.tables.sheet import LINE, Rows, Sheet, fields_of, hint_advice, hints_for

MAX_COLUMNS = 2000
_SEPARATORS = ",;\t|"
_PEEK_BYTES = 1 << 18
_PEEK_ROWS = 200
_PREAMBLE_ROWS = 40
_FOOTER_ROWS = 10
# A number or a date, however it is spelt.
_VALUE = re.compile(r"[^\w\s]{0,2} ?\d[\d\s.,:/'-]*[^\w\s]?")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+")
_TOTAL = re.compile(r"(?i)(?:(?:grand|overall) )?(?:totals?|sum):?")
_CELLS = pl.col("cells")


class Layout(NamedTuple):
    separator: str
    headers: list[str]
    # Rows begin after this line.
    line: int


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def table_name(source: Source) -> str:
    return re.sub(r"(?i)(\.(csv|tsv|tab|txt|psv))?(\.(gz|bz2|xz))?$", "", Path(source.name).name)


def table_hints(source: Source, hints: HintsFile | None) -> TableHints:
    return hints_for(hints, table_name(source), source.name)


def find_layout(source: Source, hints: TableHints, headers: list[str] | None = None) -> Layout | None:
    """None if the file is empty. `headers` are those of a file that has none itself."""
    with closing(records.texts(source, _PEEK_BYTES)) as blocks:
        start = next((block for block in blocks if block.strip()), "")
    if not start:
        return None
    stated = re.match(r'(?i)"?sep=(.)"?\n', start)
    given = hints.separator or (stated and stated[1]) or ("\t" if source.asked_format == "tsv" else None)
    readings = {separator: _peek(start, separator)[bool(stated) :] for separator in given or _SEPARATORS}
    separator = max(readings, key=lambda each: _regularity(readings[each]))
    rows = readings[separator]
    if headers or isinstance(hints.header, tuple):
        return Layout(separator, list(headers or hints.header or ()), int(bool(stated)))  # type: ignore[arg-type]
    if not rows:
        return Layout(separator, [], 0)
    if hints.header:
        header = next((row for row in rows if row.line == hints.header), None)
        if header is None:
            raise source.error(hints.header, "the hints put the header here, but no row begins on this line.")
        return Layout(separator, header.cells, header.line)

    at = _header_position(rows)
    header, below = rows[at], rows[at + 1 :]
    if _is_data(header, below):
        advice = hint_advice(table_name(source), 'header = ["name", ...]', f"header = {header.line}")
        problem = f"this looks like a row, not a header. Add a line of column names, or {advice}"
        raise source.error(header.line, problem, separator.join(header.cells))
    if at:
        source.note(f"the header is on line {header.line}, and the lines above it were left out.")
    if len(below) > 1 and _is_units(below[0], below[1:]):
        source.note(f"line {below[0].line} was left out as a row of units.")
        return Layout(separator, header.cells, below[0].line)
    return Layout(separator, header.cells, header.line)


def _peek(start: str, separator: str) -> list[_Row]:
    found = next(records.Dialect(separator).records(iter([start]))).head(_PEEK_ROWS)
    rows = (_Row(line, cells or []) for line, cells in found.select("line", "cells").iter_rows())
    return [row for row in rows if row.filled]


def _regularity(rows: list[_Row]) -> tuple[int, int]:
    """How many rows share the usual width, if that is more than one cell. Decimal commas do not split the header."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    is_table = count and (2 * count >= len(rows) or len(rows[0].cells) > 1 or (count > 1 and len(rows[-1].cells) > 1))
    return (count, width) if is_table else (0, 0)


def _valued(rows: list[_Row]) -> set[int]:
    """The positions at which most cells are numbers or dates."""
    votes: Counter[int] = Counter()
    for row in rows[:_PREAMBLE_ROWS]:
        votes.update({at: 1 if _VALUE.fullmatch(cell) else -1 for at, cell in enumerate(row.cells) if cell})
    return {at for at, vote in votes.items() if vote > 0}


def _is_data(row: _Row, below: list[_Row]) -> bool:
    if below and any(
        _ADDRESS.fullmatch(a) and _ADDRESS.fullmatch(b) for a, b in zip(row.cells, below[0].cells, strict=False)
    ):
        return True
    if not _valued(below):
        others = [other.cells for other in below if other.cells != row.cells]
        return any(own and own == cell for cells in others for own, cell in zip(row.cells, cells, strict=False))
    values = [row.cells[at] for at in sorted(_valued(below)) if at < len(row.cells) and _VALUE.fullmatch(row.cells[at])]
    # Years or months may head columns.
    periods = all(re.search(r"\b(19|20)\d\d\b", value) for value in values) and len(set(values)) == len(values) > 1
    return bool(values) and not periods and 2 * len(values) >= len(_valued(below))


def _header_position(rows: list[_Row]) -> int:
    """A title, an export's details and a row of group names are all sparser than the header under them."""
    fullest = max(row.filled for row in rows)
    for at, row in enumerate(rows[:_PREAMBLE_ROWS]):
        below = rows[at + 1 :]
        if not below:
            break
        is_remark = (row.filled == 1 and (row.cells[0] or fullest > 2)) or re.search("^#.|:$", row.cells[0])
        if row.filled < fullest and is_remark:
            continue
        if 3 * row.filled > 2 * fullest or not _stands_above(row, below, fullest):
            # In a file of one column, a row with a stray separator is no header.
            return at if not at or 2 * sum(len(other.cells) > 1 for other in below) >= len(below) else 0
    return 0


def _stands_above(row: _Row, below: list[_Row], fullest: int) -> bool:
    """Whether a sparse row belongs above the header, and is not itself one that leaves some columns unnamed."""
    after = below[0]
    if len(after.cells) != len(row.cells) or after.line > row.line + 1 or 3 * after.filled <= 2 * fullest:
        return not _is_data(after, below[1:]) or len(after.cells) != len(row.cells)
    names_groups = row.filled < len(_trimmed(row.cells))
    return not _is_data(after, below[1:]) and (names_groups or bool(_valued(below[1:])))


def _is_units(row: _Row, below: list[_Row]) -> bool:
    valued = _valued(below)
    units = [at in valued and not re.search(r"(?<!\w)\d", cell) for at, cell in enumerate(row.cells) if cell]
    return all(units) and len(valued) < len(below[0].cells)


def read_sheet(source: Source, layout: Layout, hints: TableHints, folder: Path) -> Sheet:
    if len(layout.headers) > MAX_COLUMNS:
        raise source.error(layout.line, f"a table may have at most {MAX_COLUMNS:,} columns.")
    headers = fields_of(layout.headers)
    rows = Rows(folder, _rows(source, layout, list(headers), hints))
    place = str(source.path.absolute().parent)
    return Sheet(table_name(source), headers, rows, hints, source.note, source.error, place, layout.separator)


def _rows(source: Source, layout: Layout, fields: list[str], hints: TableHints) -> Iterator[pl.DataFrame]:
    dialect, width = records.Dialect(layout.separator), len(fields)
    stray = _CELLS.is_null() | dialect.joins_rows(width)
    ragged = (_CELLS.list.len() < len(_trimmed(layout.headers))) | (_CELLS.list.slice(width).list.join("") != "")
    cells = {field: _CELLS.list.get(at, null_on_oob=True) for at, field in enumerate(fields)}
    # Joining files end to end repeats their header.
    is_header = pl.all_horizontal(
        pl.lit(width > 1), *(cell == header for cell, header in zip(cells.values(), layout.headers, strict=True))
    )
    blocks = (
        block.filter(_CELLS.is_null() | (pl.col("line") > layout.line), _CELLS.list.join("").ne_missing(""))
        for block in dialect.records(records.texts(source, records.BLOCK_BYTES))
    )
    held = None
    for block in chain(blocks, [None]):
        if block is None:
            if held is None:
                return
            ready = _without_footer(source, held, width, hints)
        else:
            block = block if held is None else pl.concat([held, block])
            cut = max(block.height - 2 * _FOOTER_ROWS, 0)
            # A file that is one block stays one block.
            ready, held = (block[:0], block) if held is None else (block[:cut], block[cut:])
        marked = ready.with_columns(stray=stray, ragged=ragged.fill_null(False))
        bad = marked.filter(pl.col("stray") | pl.col("ragged"))
        for line, text, is_stray in bad.select("line", "text", "stray").iter_rows():
            problem = (
                f"expected {width} cell{'s' * (width > 1)}, as in the header. The row is cut or has a stray separator"
            )
            source.reject_line(line, text, "a quote is not closed where its cell ends" if is_stray else problem)
        good = marked.filter(~pl.col("stray"), ~pl.col("ragged"), ~is_header.fill_null(False))
        # MySQL and PostgreSQL write \N for no value.
        yield good.select(pl.col("line").alias(LINE), **cells).with_columns(
            pl.when(~pl.col(field).is_in(["", "\\N"])).then(field).alias(field) for field in fields
        )


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _without_footer(source: Source, last: pl.DataFrame, width: int, hints: TableHints) -> pl.DataFrame:
    """The file's last records, less remarks that stand apart under the table, and less a total."""
    tail = last.tail(2 * _FOOTER_ROWS)
    rows = [_Row(line, cells or []) for line, cells in tail.select("line", "cells").iter_rows()]
    ends = [line + text.count("\n") for line, text in tail.select("line", "text").iter_rows()]
    kept = len(rows)
    for at in range(len(rows) - 1, max(len(rows) - _FOOTER_ROWS, 0), -1):
        first = rows[at].cells[0] if rows[at].filled == 1 and width > 1 else ""
        if not (re.search(r"[:©*#]", first) or len(first.split()) > 4):
            break
        if rows[at].line > ends[at - 1] + 1:
            kept = at
    if kept < len(rows):
        source.note(f"from line {rows[kept].line} on it holds remarks, which were left out.")
    if kept > 1 and (_is_total(rows[kept - 1], rows[: kept - 1]) if hints.total is None else hints.total):
        kept -= 1
        source.note(f"line {rows[kept].line} was left out as a total.")
    return last.head(last.height - len(rows) + kept)


def _is_total(row: _Row, above: list[_Row]) -> bool:
    """Not if other rows say Total too, or if it is a firm of that name, with smaller figures than some other."""
    words = [cell for cell in row.cells if cell and not _VALUE.fullmatch(cell) and any(map(str.isalpha, cell))]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or any(words[0] in other.cells for other in above):
        return False

    def size(cell: str) -> float:
        return float(re.sub(r"[.,]\d{1,2}\D*$|\D", "", cell) or 0) * (-1 if cell.startswith("-") else 1)

    for at, cell in enumerate(row.cells):
        sizes = [size(other.cells[at]) for other in above if at < len(other.cells)]
        if (
            _VALUE.fullmatch(cell)
            and sizes
            and (size(cell) >= max(sizes) or abs(size(cell) - sum(sizes)) <= len(sizes) // 2)
        ):
            return True
    return False
