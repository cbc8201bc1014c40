"""The numbers and dates that literals spell, by the patterns of `format`."""

from typing import Any

import polars as pl

from kbqa.store.format import DAY_FIRST_DATE, ISO_DATE, MONTH_FIRST_DATE, MONTHS, NUMBER, YEAR, YEAR_DATATYPE
from kbqa.terms import date_key

# For each spelling, the groups that hold the arguments of `date_key`.
_DATE_GROUPS = {
    ISO_DATE: {"year": 1, "month": 2, "day": 4, "hour": 6, "minute": 7, "second": 9},
    MONTH_FIRST_DATE: {"year": 4, "month": 1, "day": 3},
    DAY_FIRST_DATE: {"year": 4, "month": 2, "day": 1},
}
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(MONTHS, 1)}


def is_number_or_date(text: pl.Expr) -> pl.Expr:
    return text.str.contains("|".join([NUMBER, *_DATE_GROUPS]))


def with_number_and_date(terms: pl.DataFrame) -> pl.DataFrame:
    """Add `number` and `date` to terms that have a `value` and a `qualifier` (null unless it is a literal)."""
    # Every spelling ends like this, and few other texts do.
    text = pl.when(pl.col("qualifier").is_not_null() & pl.col("value").str.contains("[0-9][.Z]?$")).then("value")
    year = pl.when(pl.col("qualifier") == YEAR_DATATYPE).then("value").str.extract(YEAR).cast(pl.Int64)
    number = pl.when(text.str.contains(NUMBER)).then(text).cast(pl.Float64)
    texts = terms.select(text).to_series()
    dates = [_dates(texts, pattern) for pattern in _DATE_GROUPS if texts.str.contains(pattern).any()]
    return terms.with_columns(number=pl.coalesce(number, year), date=pl.coalesce(_date_key(year=year), *dates))


def _dates(texts: pl.Series, pattern: str) -> pl.Series:
    parts = {}
    for part, group in _DATE_GROUPS[pattern].items():
        digits = pl.col(str(group)).replace(_MONTH_NUMBERS).cast(pl.Int64)
        parts[part] = digits if part == "year" else digits.fill_null(int(part in ("month", "day")))
    return texts.str.extract_groups(pattern).struct.unnest().select(_date_key(**parts)).to_series()


def _date_key(**parts: Any) -> Any:
    # Its arithmetic works on whole columns too.
    return date_key(**parts)
