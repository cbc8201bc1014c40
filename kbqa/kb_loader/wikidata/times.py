"""Wikibase's times as literals that say no more than is known."""

import re
from calendar import isleap
from datetime import date

from kbqa.kb_loader.wikidata.entities import Time
from kbqa.terms import XSD

_TIME = re.compile(r"([+-][0-9]{1,16})-(0[0-9]|1[0-2])-([0-2][0-9]|3[01])T([0-9]{2}:[0-9]{2}:[0-9]{2}Z)")
_JULIAN = "/Q1985786"
_MILLENNIUM, _CENTURY, _DECADE, _YEAR, _MONTH, _DAY = range(6, 12)
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_DAYS_IN_400_YEARS = 146_097


def time_literal(value: Time) -> tuple[str, str]:
    """Its text and datatype. A day is spelt as in Wikidata's RDF: Gregorian, with 1 BCE as the year 0."""
    parts = _TIME.fullmatch(value.time)
    if parts is None or not int(parts[1]):
        # Wikidata's RDF too keeps a time that is no date as text.
        return value.time, ""
    year, month, day = map(int, parts.groups()[:3])
    precision = min(value.precision, _YEAR if not month else _MONTH if not day else _DAY)
    if _MILLENNIUM <= precision <= _DECADE:
        return _period(abs(year), precision) + " BCE" * (year < 0), ""
    if year < 0 and precision >= _YEAR:
        year += 1
    if precision <= _YEAR:
        return _digits(year), XSD + "gYear"
    if precision == _MONTH:
        return f"{_digits(year)}-{month:02}", XSD + "gYearMonth"
    if value.calendarmodel.endswith(_JULIAN):
        year, month, day = _gregorian(year, month, day)
    day = min(day, _MONTH_DAYS[month - 1] + (month == 2 and isleap(year)))
    return f"{_digits(year)}-{month:02}-{day:02}T{parts[4]}", XSD + "dateTime"


def _digits(year: int) -> str:
    return f"{'-' * (year < 0)}{abs(year):04}"


def _period(year: int, precision: int) -> str:
    if precision == _DECADE:
        return f"{year // 10 * 10}s"
    length, name = (100, "century") if precision == _CENTURY else (1000, "millennium")
    number = -(-year // length)
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending} {name}"


def _gregorian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """The Gregorian date of a Julian one."""
    leap_day = month > 2 and year % 4 == 0
    julian_days = (year - 1) * 365 + (year - 1) // 4 + sum(_MONTH_DAYS[: month - 1]) + leap_day + day - 1
    # The Julian year 1 began two days before the Gregorian. `date` knows no BCE, but the calendar repeats.
    cycles, days = divmod(julian_days - 2, _DAYS_IN_400_YEARS)
    found = date.fromordinal(days + 1)
    return found.year + 400 * cycles, found.month, found.day
