"""What literals mean: numbers, dates and truth, and how they compare."""

import decimal
import math
import operator
import re
import struct
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from kbqa.sparql.literals import TRUE
from kbqa.terms import XSD, Term, TermKind

LITERAL = TermKind.LITERAL
INTEGER, DECIMAL, FLOAT, DOUBLE = (XSD + name for name in ("integer", "decimal", "float", "double"))
BOOLEAN, DATE_TIME, DATE = (XSD + name for name in ("boolean", "dateTime", "date"))


class NoValue(Exception):
    """The standard's "error": the expression has no value for this solution, and the query goes on."""


class Single(float):
    """An `xsd:float`."""


Number = int | Decimal | float

_LONGEST_VALUE = 1000
_DECIMALS = decimal.Context(prec=60, Emax=_LONGEST_VALUE // 2, Emin=-_LONGEST_VALUE // 2)
_QUOTIENT_PLACES = 18
_FIXED = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_WHOLE, _FLOATING = re.compile(r"[+-]?[0-9]+"), re.compile(rf"{_FIXED}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN")
_INTEGER_TYPES = (
    "integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger"
    " unsignedLong unsignedInt unsignedShort unsignedByte"
)


def single(value: Any) -> Single:
    try:
        return Single(struct.unpack("f", struct.pack("f", float(value)))[0])
    except OverflowError:
        return Single(math.inf if float(value) > 0 else -math.inf)


NUMBER_TYPES: dict[str | None, tuple[re.Pattern[str], Callable[[str], Number]]] = {
    **{XSD + name: (_WHOLE, int) for name in _INTEGER_TYPES.split()},
    DECIMAL: (re.compile(_FIXED), Decimal),
    FLOAT: (_FLOATING, single),
    DOUBLE: (_FLOATING, float),
}

_YEAR, _MONTH, _DAY = r"(?P<year>-?[0-9]{4,})", r"-(?P<month>[0-9]{2})", r"-(?P<day>[0-9]{2})"
_TIME = r"(?P<hour>[01][0-9]|2[0-4]):(?P<minute>[0-5][0-9]):(?P<second>[0-5][0-9](?:\.[0-9]+)?)"
_MOMENT_TYPES: dict[str | None, re.Pattern[str]] = {
    XSD + name: re.compile(pattern + r"(?P<zone>Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9])?")
    for name, pattern in {
        "dateTime": f"{_YEAR}{_MONTH}{_DAY}T{_TIME}",
        "dateTimeStamp": f"{_YEAR}{_MONTH}{_DAY}T{_TIME}",
        "date": _YEAR + _MONTH + _DAY,
        "gYearMonth": _YEAR + _MONTH,
        "gYear": _YEAR,
        "time": _TIME,
    }.items()
}
_DAYS_IN_400_YEARS = 146_097


class Moment(NamedTuple):
    """`instant` counts seconds in UTC, which is also the zone of a moment that gives none."""

    instant: int | Decimal
    fields: dict[str, str]
    zone_minutes: int


def _moment(fields: dict[str, str]) -> Moment | None:
    cycles, year = divmod(int(fields.get("year", 0)), 400)  # The calendar repeats, and `date` has few years.
    try:
        day = date(400 + year, int(fields.get("month", 1)), int(fields.get("day", 1))).toordinal()
    except ValueError:
        return None
    zone = (fields["zone"] or "Z").replace("Z", "+00:00")
    offset = int(zone[:3]) * 60 + int(zone[0] + zone[4:])
    hours = (day + cycles * _DAYS_IN_400_YEARS) * 24 + int(fields.get("hour", 0))
    seconds = (hours * 60 + int(fields.get("minute", 0)) - offset) * 60
    return Moment(_DECIMALS.add(seconds, Decimal(fields.get("second", 0))), fields, offset)


@lru_cache(maxsize=4096)
def _parse(text: str, datatype: str) -> Number | Moment | None:
    if datatype in NUMBER_TYPES:
        pattern, convert = NUMBER_TYPES[datatype]
        return convert(text) if pattern.fullmatch(text) else None
    found = _MOMENT_TYPES[datatype].fullmatch(text)
    return _moment(found.groupdict()) if found and len(text) < 60 else None


def as_number(term: Term) -> Number | None:
    if term.datatype in NUMBER_TYPES and len(term.value) <= _LONGEST_VALUE:
        return _parse(term.value, term.datatype)  # type: ignore[return-value]
    return None


def as_moment(term: Term) -> Moment | None:
    if term.datatype in _MOMENT_TYPES and len(term.value) <= _LONGEST_VALUE:
        return _parse(term.value, term.datatype)  # type: ignore[return-value]
    return None


def as_boolean(term: Term) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(term.value) if term.datatype == BOOLEAN else None


def number(term: Term) -> Number:
    if (value := as_number(term)) is None:
        raise NoValue
    return value


def numeral(value: Number) -> Term:
    if isinstance(value, int):
        if value.bit_length() > 3 * _LONGEST_VALUE:
            raise NoValue
        return Term(LITERAL, str(value), INTEGER)
    if isinstance(value, Decimal):
        text = f"{value:f}" if value else "0"
        return Term(LITERAL, text.rstrip("0").rstrip(".") if "." in text else text, DECIMAL)
    if isinstance(value, Single) and math.isfinite(value):
        text = repr(next(short for digits in range(1, 10) if single(short := float(f"{value:.{digits}g}")) == value))
    else:
        text = repr(float(value))
    text = text.removesuffix(".0").replace("inf", "INF").replace("nan", "NaN")
    return Term(LITERAL, text, FLOAT if isinstance(value, Single) else DOUBLE)


def _promoted(left: Any, right: Any) -> tuple[Any, Any]:
    """Both numbers in the wider of their types."""
    if type(left) is float or type(right) is float:
        return float(left), float(right)
    if isinstance(left, Single) or isinstance(right, Single):
        return single(left), single(right)
    return left, right


def _divide_floats(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _divide_decimals(left: Decimal, right: Decimal) -> Decimal:
    return _DECIMALS.divide_int(_DECIMALS.scaleb(left, _QUOTIENT_PLACES), right).scaleb(-_QUOTIENT_PLACES, _DECIMALS)


# For integers, decimals and floating numbers.
_ARITHMETIC: dict[str, tuple[Callable[[Any, Any], Number], ...]] = {
    "+": (operator.add, _DECIMALS.add, operator.add),
    "-": (operator.sub, _DECIMALS.subtract, operator.sub),
    "*": (operator.mul, _DECIMALS.multiply, operator.mul),
    "/": (_divide_decimals, _divide_decimals, _divide_floats),
}


def calculate(sign: str, left: Number, right: Number) -> Number:
    try:
        left, right = _promoted(left, right)
        if not isinstance(left, float):
            return _ARITHMETIC[sign][isinstance(left, Decimal) or isinstance(right, Decimal)](left, right)
        result = _ARITHMETIC[sign][2](left, right)
        return single(result) if isinstance(left, Single) else result
    except ArithmeticError:
        raise NoValue from None


def truth(term: Term) -> bool:
    """The effective boolean value."""
    if term is TRUE:
        return True
    if term.datatype == BOOLEAN:
        return bool(as_boolean(term))
    if term.datatype in NUMBER_TYPES:
        value = as_number(term)
        return bool(value) and value == value
    if term.kind == LITERAL and not term.datatype:
        return bool(term.value)
    raise NoValue


def comparable(left: Term, right: Term) -> tuple[Any, Any]:
    """The values of two terms that are on one scale."""
    if (first := as_number(left)) is not None:
        try:
            return _promoted(first, number(right))
        except OverflowError:
            raise NoValue from None
    if left.kind == right.kind == LITERAL and (left.datatype, left.language) == (right.datatype, right.language):
        if not left.datatype:
            return left.value, right.value
        if None not in (truths := (as_boolean(left), as_boolean(right))):
            return truths
    early, late = as_moment(left), as_moment(right)
    if early and late and early.fields.keys() == late.fields.keys():
        return early.instant, late.instant
    raise NoValue


def equal(left: Term, right: Term) -> bool:
    if (
        not (left.kind == right.kind == LITERAL and (left.datatype or right.datatype))
        or left.language
        or right.language
    ):
        return left == right
    try:
        return bool(operator.eq(*comparable(left, right)))
    except NoValue:
        # Two spellings in a datatype that we do not know may still mean the same.
        if left != right and not (_is_understood(left) and _is_understood(right)):
            raise
        return left == right


def _is_understood(term: Term) -> bool:
    return not term.datatype or (as_number(term), as_moment(term), as_boolean(term)) != (None, None, None)


def sort_key(term: Term | None) -> tuple[Any, ...]:
    """The order of ORDER BY, MIN and MAX: nothing, blank nodes, IRIs, numbers, dates, booleans, other literals."""
    if term is None:
        return (0,)
    if term.kind != LITERAL:
        return 1 if term.kind == TermKind.BLANK else 2, term.value
    if term.datatype:
        if (value := as_number(term)) is not None and value == value:
            return 3, value
        if moment := as_moment(term):
            return 4, moment.instant
        if (flag := as_boolean(term)) is not None:
            return 5, flag
    return 6, term.value, term.language or "", term.datatype or ""
