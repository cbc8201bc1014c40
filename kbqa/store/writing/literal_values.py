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
    numbers, dates = (
        pl.Series([None], dtype=dtype).new_from_index(0, terms.height) for dtype in (pl.Float64, pl.Int64)
    )
    literals = terms.select("value", "qualifier").with_row_index().drop_nulls("qualifier")
    # Every spelling ends like this, and few other texts do.
    literals = literals.filter(pl.col("value").str.contains("[0-9][.Z]?$"))

    def matches(pattern: str, among: pl.DataFrame = literals) -> tuple[pl.Series, pl.Series]:
        found = among.filter(among["value"].str.contains(pattern))
        return found["index"], found["value"]

    rows, texts = matches(YEAR, literals.filter(qualifier=YEAR_DATATYPE))
    if len(rows):
        years = texts.str.extract(YEAR).cast(pl.Int64)
        numbers.scatter(rows, years.cast(pl.Float64))
        dates.scatter(rows, _date_key(year=years))
    rows, texts = matches(NUMBER)
    numbers.scatter(rows, texts.cast(pl.Float64))
    # The commonest spelling is its key's own digits, and a pattern's groups are slow to extract.
    is_day = literals["value"].str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")
    rows, texts = matches(ISO_DATE, literals.filter(is_day))
    dates.scatter(rows, texts.str.replace_all("-", "", literal=True).cast(pl.Int64) * date_key(0, 0, 1))
    others = literals.filter(~is_day)
    for pattern in _DATE_GROUPS:
        rows, texts = matches(pattern, others)
        if len(rows):
            dates.scatter(rows, _dates(texts, pattern))
    return terms.with_columns(number=numbers, date=dates)


def _dates(texts: pl.Series, pattern: str) -> pl.Series:
    parts = {}
    for part, group in _DATE_GROUPS[pattern].items():
        digits = pl.col(str(group)).replace(_MONTH_NUMBERS).cast(pl.Int64)
        parts[part] = digits if part == "year" else digits.fill_null(int(part in ("month", "day")))
    return texts.str.extract_groups(pattern).struct.unnest().select(_date_key(**parts)).to_series()


def _date_key(**parts: Any) -> Any:
    # Its arithmetic works on whole columns too.
    return date_key(**parts)
