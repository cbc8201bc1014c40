"""Decides what each column holds: text, numbers, dates or lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kbqa.kb_loader.tables import dates, numbers
from kbqa.kb_loader.tables.sheet import LINE, Sheet
from kbqa.kb_loader.tables.vocabulary import CODE, PROSE, is_plural
from kbqa.store.format import ISO_DATE, NUMBER

# What stands for no value among numbers, dates or links. Among texts, NA may be Namibia.
MISSING = r"(?i)^(?:n/?a|n\.a\.|nan|nat|null|none|nil|unknown|tb[adc]|[\-–—?.]+|#[a-z/0]+[!?]?)$"
_MOST = 0.8
_SAMPLE = 2000
_BRACKETED = r"""^(?:\[[^\[\]{}]*\]|\{[^\[\]{}:]*\})$"""


@dataclass
class Column:
    field: str
    header: str
    filled: int
    distinct: int
    # Its first distinct cells.
    sample: pl.Series
    kind: Literal["text", "number", "date"] = "text"
    # Its cells in the spelling that is stored, where that differs from the one typed.
    value: pl.Expr | None = None
    separator: str | None = None
    bracketed: bool = False

    @property
    def variety(self) -> float:
        return self.distinct / self.filled

    def share(self, pattern: str) -> float:
        return int(self.sample.str.contains(pattern).sum()) / len(self.sample)

    def items(self, frame: pl.DataFrame, *beside: str) -> pl.DataFrame:
        """A row for each value, or each item of a list, as `o`."""
        cell, item = pl.col(self.field), pl.col("o").str.strip_chars()
        if self.separator is None:
            return frame.select(*beside, o=cell).drop_nulls("o")
        if self.bracketed:
            parts = cell.str.strip_chars("[]{}").str.extract_all(r"""\s*(?:"[^"]*"|'[^']*'|[^,]+)""")
            item = item.str.replace(r"""^"(.*)"$|^'(.*)'$""", "${1}${2}")
        else:
            parts = cell.str.split(self.separator)
        return frame.select(*beside, o=parts).explode("o").with_columns(item).filter(pl.col("o") != "")


def read_columns(sheet: Sheet) -> dict[str, Column]:
    """The columns that hold anything. One column's spelling of numbers or dates settles a doubt about another's."""
    hints = sheet.hints
    skipped, typed = sheet.fields(hints.skip), sheet.fields(hints.text)
    lists = sheet.lists | dict(zip(sheet.fields(hints.lists), hints.lists.values(), strict=True))
    columns: dict[str, Column] = {}
    dated: dict[str, dates.Dates] = {}
    numeric: dict[str, numbers.Numbers] = {}
    for field, header in sheet.headers.items():
        filled = sheet.rows.read(field)[field].drop_nulls()
        if field in skipped or filled.is_empty():
            continue
        cells = filled.unique(maintain_order=True)
        column = columns[field] = Column(field, header, len(filled), len(cells), cells.head(_SAMPLE))
        if field in typed or field in lists or field in sheet.texts:
            column.separator = None if field in typed else lists.get(field)
            continue
        cells = cells.filter(~cells.str.contains(MISSING)).str.normalize("NFKC")
        # 1917 and 300 are films.
        if field in ("name", "title") or not _are_most(
            int(cells.head(_SAMPLE).str.contains("[0-9]").sum()), cells.head(_SAMPLE)
        ):
            _find_list(column)
        elif dates.are_serials(cells, field):
            column.kind, column.value = "date", _or_as_typed(dates.from_serial(pl.col(field)), field)
            sheet.note(f"{header} was read as a spreadsheet's count of days.")
        elif _are_most((days := dates.survey(cells, field)).readable, cells):
            dated[field] = days
        elif not _are_codes(cells, field) and _are_most((found := numbers.survey(cells)).readable, cells):
            if len(found.units) > 1:
                sheet.note(f"{header} stays text, because it mixes the units {' and '.join(found.units[:2])}.")
            elif sheet.separator == "," and "," in found.marks and filled.str.contains(",").sum() * 5 < len(filled):
                # A rare 2,4 among whole numbers may as well be two of them.
                numeric[field] = found._replace(marks={"."})
            else:
                numeric[field] = found
        else:
            _find_list(column)
    for field in dated:
        _read_dates(sheet, columns[field], dated)
    for field in numeric:
        _read_numbers(sheet, columns[field], numeric)
    for field in (*dated, *numeric):
        _note_strays(sheet, columns[field])
    return columns


def _note_strays(sheet: Sheet, column: Column) -> None:
    """Say which cells of a column of numbers or dates will take no part in sums and comparisons."""
    if column.value is None:
        return
    cells = sheet.rows.read(column.field).unique(maintain_order=True).drop_nulls()
    cells = cells.with_columns(column.value.alias("#value"))
    if len(empty := cells.filter(pl.col("#value").is_null())[column.field]):
        sheet.note(f"in {column.header}, {', '.join(empty[:3])} was read as no value.")
    form = NUMBER if column.kind == "number" else ISO_DATE
    if len(odd := cells.filter(~pl.col("#value").str.contains(form))[column.field]):
        sheet.note(f"in {column.header}, cells such as {odd[0]!r} are no {column.kind}s, and stay text.")


def _are_most(count: int, cells: pl.Series) -> bool:
    return count > 0 and (count >= _MOST * len(cells) or count == len(cells) - 1 > 1)


def _are_codes(cells: pl.Series, field: str) -> bool:
    """007, +4420 and 20 7946 000 are no amounts."""
    odd = "[^0-9]" if CODE.search(field) else r"^0[0-9]|^\+[0-9]{7}"
    return bool(cells.str.contains(f"^0[0-9]|{odd}").any())


def _or_as_typed(value: pl.Expr, field: str) -> pl.Expr:
    return pl.coalesce(value, pl.when(~pl.col(field).str.contains(MISSING)).then(field))


def _settled(own: set[str], others: Iterator[set[str]]) -> str | None:
    shown = own or set().union(*others)
    return next(iter(shown)) if len(shown) == 1 else None


def _refuse(sheet: Sheet, column: Column, cell: str | None, problem: str, *settings: str) -> Exception:
    cell = cell or column.sample[0]
    line = sheet.rows.read(LINE, column.field).filter(pl.col(column.field) == cell)[LINE][0]
    return sheet.error(line, f"in column {column.header}, {cell} {problem}, or {sheet.advice(*settings)}.", "")


def _read_dates(sheet: Sheet, column: Column, dated: dict[str, dates.Dates]) -> None:
    own = dated[column.field]
    order = sheet.hints.dates or _settled(own.orders, (other.orders for other in dated.values()))
    if order is None and (own.doubtful or own.orders):
        problem = "may have the day or the month first. Write dates as yyyy-mm-dd"
        raise _refuse(sheet, column, own.doubtful, problem, 'dates = "day-first"', 'dates = "month-first"')
    first_year = sheet.hints.first_year or (1930 if re.search("birth|born|dob", column.field) else 1950)
    value = dates.canonical(pl.col(column.field), own.spellings, order or "day-first", first_year)
    column.kind, column.value = "date", _or_as_typed(value, column.field)
    if own.doubtful or own.orders:
        sheet.note(f"the dates of {column.header} were read {order}.")
    if own.short_years:
        sheet.note(f"two-digit years in {column.header} were read as {first_year} to {first_year + 99}.")


def _read_numbers(sheet: Sheet, column: Column, numeric: dict[str, numbers.Numbers]) -> None:
    own = numeric[column.field]
    decimal = sheet.hints.decimal or _settled(own.marks, (other.marks for other in numeric.values()))
    # Spreadsheets separate with semicolons where the comma is the decimal mark, but so do other programs.
    if decimal is None and own.doubtful and (sheet.separator == ";" or own.marks):
        problem = "may have a decimal mark or a thousands separator. Write numbers like 1234.5"
        raise _refuse(sheet, column, own.doubtful, problem, 'decimal = "."', 'decimal = ","')
    cell = pl.col(column.field).str.normalize("NFKC")
    column.kind = "number"
    if decimal is None and len(own.marks) > 1:
        column.value = _or_as_typed(pl.coalesce(numbers.canonical(cell, mark) for mark in ".,"), column.field)
    elif column.distinct > own.plain or column.share("[０-９]") or (decimal == "," and own.doubtful):
        column.value = _or_as_typed(numbers.canonical(cell, decimal or "."), column.field)
    if decimal == "," and (own.marks or own.doubtful):
        sheet.note(f"the numbers of {column.header} were read with a decimal comma.")
    if own.units:
        sheet.note(f"the numbers of {column.header} are in {own.units[0]}, and are stored without it.")


def _find_list(column: Column) -> None:
    """`Okafor, Ben` and `Austin, TX` are no lists: a list has a plural header, or items that recur."""
    if column.share(_BRACKETED) >= _MOST and column.share(",") > 0:
        column.separator, column.bracketed = ",", True
        return
    if PROSE.search(column.field):
        return
    for separator in ";|,":
        lists = column.sample.str.split(separator)
        sizes = lists.list.len()
        items = lists.filter(sizes > 1).explode().str.strip_chars()
        if items.is_empty() or (items.str.count_matches(" ") > 3).sum() > 0.2 * len(items):
            continue
        everywhere = lists.explode().str.strip_chars()
        recurring = items.is_in(everywhere.filter(everywhere.is_duplicated()).implode()).sum() / len(items)
        if separator == ",":
            is_list = is_plural(column.field) or (sizes.n_unique() > 1 and recurring >= _MOST)
        else:
            is_list = is_plural(column.field) or recurring >= 0.5 or (sizes > 1).sum() * 2 > len(sizes)
        if is_list:
            column.separator = separator
            return
