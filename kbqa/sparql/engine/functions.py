"""SPARQL's operators, functions and casts whose result follows from their arguments' values."""

import hashlib
import math
import operator
import random
import re
import uuid
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import quote

from kbqa.sparql.engine.budget import check_length
from kbqa.sparql.engine.values import (
    BOOLEAN,
    DATE,
    DATE_TIME,
    DECIMAL,
    LITERAL,
    NUMBER_TYPES,
    Moment,
    NoValue,
    Number,
    as_boolean,
    as_moment,
    as_number,
    calculate,
    comparable,
    equal,
    number,
    numeral,
    truth,
)
from kbqa.sparql.literals import boolean, resolve, typed
from kbqa.sparql.syntax.expressions import CASTS
from kbqa.terms import RDF, XSD, Term, TermKind

_LANGUAGE = re.compile(r"[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8})*")


def _need(condition: object) -> None:
    if not condition:
        raise NoValue


def text(term: Term) -> str:
    """Of a string, with or without a language."""
    if term.kind != LITERAL or term.datatype:
        raise NoValue
    return term.value


def simple(term: Term) -> str:
    """Of a string without a language."""
    if term.kind != LITERAL or term.datatype or term.language:
        raise NoValue
    return term.value


def like(term: Term, value: str) -> Term:
    """A string in the language of `term`."""
    check_length(len(value))
    return Term(LITERAL, value, None, term.language)


def string(term: Term) -> Term:
    _need(term.kind != TermKind.BLANK)
    return Term(LITERAL, term.value)


def _pair(whole: Term, part: Term) -> tuple[str, str]:
    _need(part.language in (None, whole.language))
    return text(whole), text(part)


def _language(term: Term) -> Term:
    _need(term.kind == LITERAL)
    return Term(LITERAL, term.language or "")


def _datatype(term: Term) -> Term:
    _need(term.kind == LITERAL)
    return Term(TermKind.IRI, term.datatype or (RDF + "langString" if term.language else XSD + "string"))


def _iri(term: Term, base: Term | None = None) -> Term:
    value = term.value if term.kind == TermKind.IRI else resolve(simple(term), base.value if base else None)
    if value is None:
        raise NoValue
    return Term(TermKind.IRI, value)


def _with_language(term: Term, language: Term) -> Term:
    _need(_LANGUAGE.fullmatch(simple(language)))
    return Term(LITERAL, simple(term), None, language.value.lower())


def _with_datatype(term: Term, datatype: Term) -> Term:
    _need(datatype.kind == TermKind.IRI and datatype.value != RDF + "langString")
    return typed(simple(term), datatype.value)


def _language_matches(tag: Term, wanted: Term) -> Term:
    given, prefix = simple(tag).lower(), simple(wanted).lower()
    return boolean(given if prefix == "*" else f"{given}-".startswith(f"{prefix}-"))


def _substring(term: Term, start: Term, length: Term | None = None) -> Term:
    first, count = number(start), number(length) if length else len(term.value)
    if not isinstance(first, int) or not isinstance(count, int):
        raise NoValue
    return like(term, text(term)[max(first - 1, 0) : max(first - 1 + count, 0) if length else None])


def _beside(after: bool, whole: Term, part: Term) -> Term:
    inside, wanted = _pair(whole, part)
    if (start := inside.find(wanted)) < 0:
        return typed("")
    return like(whole, inside[start + len(wanted) :] if after else inside[:start])


def _keeping_type(change: Callable[[Any], Number], term: Term) -> Term:
    value = number(term)
    return numeral(value if isinstance(value, float) and not math.isfinite(value) else type(value)(change(value)))


def _round(value: Number) -> int:
    """Halves go up."""
    below = math.floor(value)
    return below + (value - below >= 0.5)


def _absolute(term: Term) -> Term:
    return numeral(number(term._replace(value=term.value.removeprefix("-"))) if number(term) else number(term))


def _moment(term: Term) -> Moment:
    if (moment := as_moment(term)) is None:
        raise NoValue
    return moment


def _field(name: str, term: Term) -> Term:
    fields = _moment(term).fields
    _need(name in fields)
    return numeral(Decimal(fields[name]) if name == "second" else int(fields[name]))


def _time_zone(term: Term) -> Term:
    moment = _moment(term)
    _need(moment.fields["zone"])
    hours, minutes = divmod(abs(moment.zone_minutes), 60)
    length = f"{hours}H" * (hours > 0) + f"{minutes}M" * (minutes > 0) or "0S"
    return typed(f"{'-' * (moment.zone_minutes < 0)}PT{length}", XSD + "dayTimeDuration")


def _digest(algorithm: str, term: Term) -> Term:
    return typed(hashlib.new(algorithm, simple(term).encode(), usedforsecurity=False).hexdigest())


def _cast(datatype: str, term: Term) -> Term:
    if datatype == XSD + "string":
        return string(term)
    _need(term.kind == LITERAL and not term.language)
    if not term.datatype:
        term = typed(term.value.strip(" \t\r\n"), datatype)
    if datatype in (DATE, DATE_TIME):
        fields = _moment(term).fields
        _need("day" in fields)
        time = f"T{fields.get('hour', '00')}:{fields.get('minute', '00')}:{fields.get('second', '00')}"
        day = f"{fields['year']}-{fields['month']}-{fields['day']}"
        return typed(day + time * (datatype == DATE_TIME) + (fields["zone"] or ""), datatype)
    flag = as_boolean(term)
    value = number(term) if flag is None else int(flag)
    if datatype == BOOLEAN:
        return boolean(value and value == value)
    convert: Callable[[Any], Number] = NUMBER_TYPES[datatype][1]
    try:
        if datatype == DECIMAL and isinstance(value, float):
            _need(math.isfinite(value))
            return numeral(Decimal(numeral(value).value))
        return numeral(convert(value))._replace(datatype=datatype)
    except (OverflowError, ValueError):
        raise NoValue from None


def _arithmetic(sign: str, left: Term, right: Term) -> Term:
    return numeral(calculate(sign, number(left), number(right)))


def _compare(test: Callable[[Any, Any], bool], left: Term, right: Term) -> Term:
    return boolean(test(*comparable(left, right)))


def _is_kind(kind: TermKind, term: Term) -> Term:
    return boolean(term.kind == kind)


_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FIELDS = {"YEAR": "year", "MONTH": "month", "DAY": "day", "HOURS": "hour", "MINUTES": "minute", "SECONDS": "second"}
_KINDS = {"ISIRI": TermKind.IRI, "ISURI": TermKind.IRI, "ISBLANK": TermKind.BLANK, "ISLITERAL": LITERAL}

FUNCTIONS: dict[str, Callable[..., Term]] = {
    **{sign: partial(_arithmetic, sign) for sign in "+-*/"},
    **{sign: partial(_compare, test) for sign, test in _COMPARISONS.items()},
    **{name: partial(_field, field) for name, field in _FIELDS.items()},
    **{name: partial(_is_kind, kind) for name, kind in _KINDS.items()},
    **{name: partial(_digest, name.lower()) for name in ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")},
    **{datatype: partial(_cast, datatype) for datatype in CASTS},
    "=": lambda left, right: boolean(equal(left, right)),
    "!=": lambda left, right: boolean(not equal(left, right)),
    "!": lambda term: boolean(not truth(term)),
    "POSITIVE": lambda term: numeral(number(term)),
    "NEGATIVE": lambda term: numeral(calculate("*", -1, number(term))),
    "SAMETERM": lambda left, right: boolean(left == right),
    "ISNUMERIC": lambda term: boolean(as_number(term) is not None),
    "STR": string,
    "LANG": _language,
    "DATATYPE": _datatype,
    "IRI": _iri,
    "URI": _iri,
    "STRLANG": _with_language,
    "STRDT": _with_datatype,
    "LANGMATCHES": _language_matches,
    "STRLEN": lambda term: numeral(len(text(term))),
    "SUBSTR": _substring,
    "UCASE": lambda term: like(term, text(term).upper()),
    "LCASE": lambda term: like(term, text(term).lower()),
    "CONTAINS": lambda whole, part: boolean(operator.contains(*_pair(whole, part))),
    "STRSTARTS": lambda whole, part: boolean(str.startswith(*_pair(whole, part))),
    "STRENDS": lambda whole, part: boolean(str.endswith(*_pair(whole, part))),
    "STRBEFORE": partial(_beside, False),
    "STRAFTER": partial(_beside, True),
    "ENCODE_FOR_URI": lambda term: like(typed(""), quote(text(term), safe="")),
    "ABS": _absolute,
    "CEIL": partial(_keeping_type, math.ceil),
    "FLOOR": partial(_keeping_type, math.floor),
    "ROUND": partial(_keeping_type, _round),
    "TZ": lambda term: typed(_moment(term).fields["zone"] or ""),
    "TIMEZONE": _time_zone,
    "RAND": lambda: numeral(random.random()),
    "UUID": lambda: Term(TermKind.IRI, uuid.uuid4().urn),
    "STRUUID": lambda: typed(str(uuid.uuid4())),
}
