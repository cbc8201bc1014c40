"""Dates as people write them."""

import re
from typing import NamedTuple

import polars as pl

from kbqa.store.format import ISO_DATE, MONTHS

_MONTH = "(?<month>" + "|".join(MONTHS) + r")(?:uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)?\.?"
_DAY = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_TIME = (
    r"(?:,?[ T](?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?<second>:[0-5][0-9](?:\.[0-9]+)?)?"
    r" ?(?<half>[AP]M)?(?<zone>Z|[+\-][0-9]{2}:[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"


def _whole(date: str) -> str:
    return f"(?i)^{_WEEKDAY}{date}{_TIME}$"


_CLEAR = [
    _whole(r"(?<year>[0-9]{4})[\-/.](?<month>[0-9]{1,2})[\-/.](?<day>[0-9]{1,2})"),
    _whole(rf"{_DAY}[ \-/]?{_MONTH},?[ \-/]?{_YEAR}"),
    _whole(rf"{_MONTH}[ \-]{_DAY},?[ \-]{_YEAR}"),
]
_BY_ORDER = {
    "day-first": _whole(rf"(?<day>[0-9]{{1,2}})[\-/.](?<month>[0-9]{{1,2}})[\-/.]{_YEAR}"),
    "month-first": _whole(rf"(?<month>[0-9]{{1,2}})[\-/.](?<day>[0-9]{{1,2}})[\-/.]{_YEAR}"),
}
_COMPACT = _whole("(?<year>[12][0-9]{3})(?<month>[01][0-9])(?<day>[0-3][0-9])")
_MONTH_NUMBERS = {name.lower(): str(number) for number, name in enumerate(MONTHS, 1)}
_ABOUT_DATES = re.compile(r"(^|_)(date|dob|birthday|birthdate|born|hired|joined)(_|$)|ed_(on|at)$")
# A spreadsheet counts days from here. These are the years from 1927 to 2064.
_SERIAL_START = pl.date(1899, 12, 30)
_SERIALS = (10_000, 60_000)


class Dates(NamedTuple):
    """What a column's distinct cells show."""

    readable: int
    spellings: list[str]
    # The orders of day and month that some cell leaves no doubt about, and a cell that either order can read.
    orders: set[str]
    doubtful: str | None
    short_years: bool


def survey(cells: pl.Series, field: str) -> Dates:
    about_dates = _ABOUT_DATES.search(field) is not None
    spellings = [each for each in [*_CLEAR, *[_COMPACT] * about_dates] if cells.str.contains(each).any()]
    local = cells.filter(cells.str.contains(_BY_ORDER["day-first"]))
    # 1.2.10 is more often a version.
    local = local if about_dates else local.filter(~local.str.contains(r"^\d+\.\d+\.\d\d$"))
    first, second = local.str.extract_groups(r"(\d+)\D(\d+)").struct.unnest().cast(pl.Int64).get_columns()
    day_first = ((first > 12) | local.str.contains(r"^\d+\.")) & (second <= 12)
    month_first = (second > 12) & (first <= 12)
    orders = {order for order, shown in zip(_BY_ORDER, (day_first, month_first), strict=True) if shown.any()}
    doubtful = local.filter((first <= 12) & (second <= 12) & (first != second))
    dated = local.filter((first <= 12) | (second <= 12))
    count = len(dated) + sum(int(cells.str.contains(each).sum()) for each in spellings)
    short_years = count > 0 and bool(cells.str.contains(r"^(?:\D*\d{1,2}\D+){1,2}\d\d(?: |$)").any())
    return Dates(
        count, spellings + [""] * bool(len(local)), orders, doubtful[0] if len(doubtful) else None, short_years
    )


def are_serials(cells: pl.Series, field: str) -> bool:
    return bool(
        _ABOUT_DATES.search(field) and cells.cast(pl.Int64, strict=False).is_between(*_SERIALS).all(ignore_nulls=False)
    )


def from_serial(cell: pl.Expr) -> pl.Expr:
    return (_SERIAL_START + pl.duration(days=cell.cast(pl.Int64, strict=False))).cast(pl.String)


def canonical(cell: pl.Expr, spellings: list[str], order: str, first_year: int) -> pl.Expr:
    """The date in XSD's spelling, or null. An empty spelling stands for the one that depends on `order`."""
    read = [_read(cell, spelling or _BY_ORDER[order], first_year) for spelling in spellings]
    return pl.coalesce(*read, pl.when(cell.str.contains(ISO_DATE)).then(cell))


def _read(cell: pl.Expr, spelling: str, first_year: int) -> pl.Expr:
    part = pl.field

    def number(name: str) -> pl.Expr:
        return part(name).cast(pl.Int64, strict=False)

    def padded(value: pl.Expr, digits: int = 2) -> pl.Expr:
        return value.cast(pl.String).str.zfill(digits)

    short = first_year + (number("year") - first_year) % 100
    year = pl.when(part("year").str.len_bytes() == 2).then(short).otherwise(number("year"))
    day = pl.concat_str(
        padded(year, 4),
        padded(part("month").str.to_lowercase().replace(_MONTH_NUMBERS)),
        padded(part("day")),
        separator="-",
    )
    afternoon = (part("half").str.to_uppercase() == "PM").cast(pl.Int64)
    hour = pl.coalesce(number("hour") % 12 + 12 * afternoon, number("hour"))
    time = "T" + padded(hour) + ":" + part("minute") + part("second").fill_null(":00") + part("zone").fill_null("")
    is_real = day.str.to_date("%Y-%m-%d", strict=False).is_not_null() & (hour.fill_null(0) < 24)
    date = pl.when(is_real).then(day + time.fill_null(""))
    return cell.str.extract_groups(spelling).struct.with_fields(date=date).struct.field("date")
