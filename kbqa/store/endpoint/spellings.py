"""The ways in which a KB may have written what a question types, for look-ups that match whole terms."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from urllib.parse import quote

from kbqa.store.endpoint.survey import Survey
from kbqa.terms import XSD, Term, TermKind

# A title keeps these in lower case.
_SMALL_WORDS = re.compile(
    r"(?<=\S )(A|An|And|At|By|Da|De|Del|Der|Di|Du|For|From|In|La|Le|Of|On|Or|The|To|Van|Von|With)(?= )"
)
_WORD_START = re.compile(r"(?<![\w'’])\w")
_NUMBER = re.compile(r"[0-9]{1,18}(\.[0-9]{1,15})?")
_FRACTIONAL_TYPES = (XSD + "decimal", XSD + "double", XSD + "float")
_LONGEST_CODE = 8


def title_case(text: str) -> str:
    return _SMALL_WORDS.sub(lambda word: word[0].lower(), _WORD_START.sub(lambda start: start[0].upper(), text))


def casings(typed: str) -> list[str]:
    """The text as typed, and in each usual mix of capitals."""
    text = " ".join(typed.split()).replace("’", "'")
    lower = text.lower()
    found = [typed, text, title_case(lower), lower, lower.capitalize(), _WORD_START.sub(lambda s: s[0].upper(), text)]
    if len(text) <= _LONGEST_CODE:
        found.append(text.upper())
    # A mention ends on a word, and `Apple Inc.` or `Washington, D.C.` does not.
    if re.search(r"(\.\w|\b(inc|ltd|jr|sr|co|corp))$", lower):
        found += [f"{each}." for each in found]
    return list(dict.fromkeys(found))


def spellings(typed: str, survey: Survey, xsd_string: bool) -> Iterator[Term]:
    """Literals and IRIs that would match `typed`. If `xsd_string`, the engine tells that type from a plain string."""
    forms = [*map(tuple, survey.text_forms), *([(None, XSD + "string")] if xsd_string else [])]
    if survey.direct_claims:
        forms.append(("mul", None))
    for text in casings(typed):
        for language, datatype in dict.fromkeys(forms):
            # An engine may fail the whole query over a literal that does not fit its type.
            if not datatype or datatype == XSD + "string" or not datatype.startswith(XSD):
                yield Term(TermKind.LITERAL, text, datatype, language)
        for local in dict.fromkeys((text.replace(" ", "_"), quote(text), text.replace(" ", ""))):
            yield from (Term(TermKind.IRI, namespace + local) for namespace in survey.namespaces)
    yield from _values(typed.replace(",", ""), survey)


def likeliest_spelling(typed: str, survey: Survey) -> Iterator[Term]:
    """One guess, for when there are hundreds of texts to try."""
    for language, _ in survey.text_forms[:2]:
        yield Term(TermKind.LITERAL, title_case(typed), None, language)


def _values(text: str, survey: Survey) -> Iterator[Term]:
    if _NUMBER.fullmatch(text):
        for datatype in dict.fromkeys((XSD + "integer", XSD + "decimal", XSD + "gYear", *survey.number_types)):
            if datatype == XSD + "gYear":
                fits = len(text) == 4 and text.isdecimal() and text[0] != "0"
            else:
                fits = datatype in _FRACTIONAL_TYPES or not datatype.startswith(XSD) or _is_integer(text, datatype)
            if fits:
                yield Term(TermKind.LITERAL, text, datatype)
    with suppress(ValueError):
        if date.fromisoformat(text).isoformat() == text:
            yield Term(TermKind.LITERAL, text, XSD + "date")


def _is_integer(text: str, datatype: str) -> bool:
    return text.isdecimal() and datatype.lower().endswith(("integer", "int", "long"))
