"""Terms, and the numbers and dates that the store reads in them, as SPARQL text."""

import re
from urllib.parse import quote

from kbqa.store.format import DAY_FIRST_DATE, ISO_DATE, MONTH_FIRST_DATE, MONTHS, NUMBER, YEAR, YEAR_DATATYPE
from kbqa.terms import XSD, Term, TermKind

# SPARQL has no escape for these in an IRI, and no valid IRI holds them.
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?:[^%\ud800-\udfff]|%[0-9A-Fa-f]{2})*")
_NOT_IN_LANGUAGE = re.compile(r"[^A-Za-z0-9-]")
_ESCAPES = str.maketrans(
    {chr(code): f"\\u{code:04X}" for code in range(0x20)}
    | {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)
_AFTER_BACKSLASH = re.compile(r"(?<=\\\\)[uU]")


def is_iri(text: str) -> bool:
    """Whether `text` can stand in a query as it is."""
    return _ABSOLUTE.fullmatch(text) is not None and not _NOT_IN_IRI.search(text)


def iri(value: str) -> str:
    name = value.removeprefix(XSD)
    if name != value and name.isascii() and name.isalpha():
        return f"xsd:{name}"
    return f"<{_NOT_IN_IRI.sub(lambda match: quote(match[0]), value)}>"


def string(text: str) -> str:
    # An engine may decode \u before it parses, so the text's own backslash must not be followed by a plain u.
    return '"' + _AFTER_BACKSLASH.sub(lambda match: f"\\u{ord(match[0]):04X}", text.translate(_ESCAPES)) + '"'


def constant(term: Term) -> str:
    """An IRI or a literal. A blank node has no constant."""
    if term.kind == TermKind.IRI:
        return iri(term.value)
    if term.language:
        return f"{string(term.value)}@{_NOT_IN_LANGUAGE.sub('', term.language)}"
    return string(term.value) + (f"^^{iri(term.datatype)}" if term.datatype else "")


def numeral(number: float) -> str:
    if float(number).is_integer() and abs(number) <= 2**53:
        return str(int(number))
    text = repr(float(number))
    if text in ("inf", "-inf", "nan"):
        return f'"{text.upper().replace("NAN", "NaN")}"^^xsd:double'
    return text if "e" in text else f"{text}e0"  # A double, as in the store.


def read_number(node: str, number: str) -> list[str]:
    """Lines that bind the variable `number` to the number in the literal `node`, and drop any other node."""
    return [f"FILTER(REGEX(STR({node}), {string(NUMBER)}))", f"BIND(xsd:double(STR({node})) AS {number})"]


def _date_rewriting() -> tuple[str, str]:
    """A pattern for every form of date, and its replacement by year/month/day/time. Other text loses its year."""
    second = re.compile(ISO_DATE).groups
    third = second + re.compile(MONTH_FIRST_DATE).groups
    parts = [(1, second + 4, third + 4), (2, second + 1, third + 2), (4, second + 3, third + 1), (6, 7, 9)]
    replacement = "/".join("".join(f"${group}" for group in groups) for groups in parts)
    return string(f"{ISO_DATE}|{MONTH_FIRST_DATE}|{DAY_FIRST_DATE}|.+"), string(replacement)


_ANY_DATE, _DATE_PARTS = _date_rewriting()


def read_date(node: str, date: str) -> list[str]:
    """As `read_number`, for a date on the scale of `terms.date_key`."""
    text, parts = f"STR({node})", f"{date}_parts"
    year, month, day, time = (f'REPLACE({parts}, "^(.*)/(.*)/(.*)/(.*)$", "${group}")' for group in (1, 2, 3, 4))
    month_by_name = f'xsd:integer(STRLEN(STRBEFORE("...{"".join(MONTHS)}", {month})) / 3)'
    return [
        f"# {date} is {node} as the number yyyymmddhhmmss, however the date is written.",
        f"BIND(IF(DATATYPE({node}) = {iri(YEAR_DATATYPE)} && REGEX({text}, {string(YEAR)}),",
        f'  REPLACE({text}, {string(YEAR)}, "$1/1//"),',
        f'  REPLACE({text}, {_ANY_DATE}, {_DATE_PARTS}, "s")) AS {parts})',
        f"BIND(xsd:integer({year}) * 10000000000",
        f"  + COALESCE(xsd:integer({month}), {month_by_name}) * 100000000",
        f"  + COALESCE(xsd:integer({day}), 1) * 1000000",
        f'  + xsd:integer(SUBSTR(CONCAT({time}, "000000"), 1, 6)) AS {date})',
        f"FILTER(BOUND({date}))",
    ]
