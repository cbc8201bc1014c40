"""Numbers, ordinals and dates written in a question."""

import re
from typing import NamedTuple

from kbqa.model.words import Sentence, Span
from kbqa.terms import date_key


def _numbered(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + index * step for index, word in enumerate(words.split())}


_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_CARDINALS = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen", 0)
    | _numbered("sixteen seventeen eighteen nineteen", 16)
    | _TENS
    | {"once": 1, "twice": 2}
)
_ORDINALS = _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1) | (
    _numbered("thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth", 13)
)
_MAGNITUDES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_MONTH_NAMES = _numbered("january february march april may june july august september october november december", 1)
_MONTHS = _MONTH_NAMES | {name[:3]: month for name, month in _MONTH_NAMES.items()} | {"sept": 9}

# A unit is passed over, whether or not a space comes before it. "m" may also be a million.
_UNITS = "[km]?g|[kcm]m|mi|ft|lbs?|oz|[kmgt]b|[mc]l|[km]wh?|hp|[mg]hz|[km]ph|hrs?|h|mins?|ms|yrs?"
_NUMBER = re.compile(r"(\d{1,18}(?:,\d{3})*(?:\.\d+)?)(?:(k|bn|st|nd|rd|th|s)|" + _UNITS + ")?")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?(?!\d)")
_MONTH, _DAY = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WRITTEN_DATES = [
    re.compile(rf"{form},? (?P<year>\d{{4}})\b", re.IGNORECASE | re.ASCII)
    for form in (f"{_MONTH} {_DAY}", f"{_DAY} (?:of )?{_MONTH}", f"{_MONTH}(?P<day>)")
]


class Quantity(NamedTuple):
    """A number, a period, or both: 1994 may be either. A period runs up to, but not including, its second key."""

    span: Span
    number: float | None = None
    period: tuple[int, int] | None = None
    ordinal: bool = False


def find_quantities(sentence: Sentence) -> list[Quantity]:
    found: list[Quantity] = []
    position = 0
    while position < len(sentence.words):
        quantity = _date_at(sentence, position) or _number_at(sentence, position)
        if quantity:
            found.append(quantity)
        position = quantity.span[1] if quantity else position + 1
    return found


def years(period: tuple[int, int]) -> tuple[int, int] | None:
    """A period as a range of year numbers, if it is made of whole years."""
    first, last = (key // 10**10 for key in period)
    return (first, last) if period == (date_key(first), date_key(last)) else None


def _date_at(sentence: Sentence, position: int) -> Quantity | None:
    key, offset = sentence.keys[position], sentence.offsets[position][0]
    if not (key[:1].isdigit() or key in _MONTHS):
        return None
    if match := _ISO_DATE.match(sentence.text, offset):
        parts = [int(part) for part in match.groups() if part]
    elif match := next(filter(None, (form.match(sentence.text, offset) for form in _WRITTEN_DATES)), None):
        parts = [int(match["year"]), _MONTHS[match["month"].lower()], *([int(match["day"])] if match["day"] else [])]
    else:
        return None
    span = sentence.span_at(*match.span())
    following = [*parts[:-1], parts[-1] + 1]
    return Quantity(span, period=(date_key(*parts), date_key(*following))) if span else None


def _number_at(sentence: Sentence, start: int) -> Quantity | None:
    words, keys = sentence.words, (*sentence.keys, "", "")
    word, end = words[start].lower(), start + 1
    suffix = None
    if word in _ORDINALS:
        number, suffix = float(_ORDINALS[word]), "th"
    elif word in _CARDINALS:
        number = _CARDINALS[word]
        unit = end + (words[end : end + 1] == ("-",))
        if word in _TENS and 0 < _CARDINALS.get(keys[unit], 0) < 10:
            number, end = number + _CARDINALS[keys[unit]], unit + 1
        elif word in _TENS and _ORDINALS.get(keys[unit], 10) < 10:
            number, end, suffix = number + _ORDINALS[keys[unit]], unit + 1, "th"
    elif word in _MAGNITUDES:
        number = _MAGNITUDES[word]
    elif match := _NUMBER.fullmatch(word):
        number, suffix = float(match[1].replace(",", "")), match[2]
    else:
        return None
    if suffix == "s":
        decade = int(number) + (1900 if number < 100 else 0)
        return Quantity((start, end), period=(date_key(decade), date_key(decade + (10 if decade % 100 else 100))))
    if suffix in ("st", "nd", "rd", "th"):
        if keys[end] == "century":
            first = (int(number) - 1) * 100 + 1
            return Quantity((start, end + 1), period=(date_key(first), date_key(first + 100)))
        return Quantity((start, end), number, ordinal=True)
    number *= {"k": 10**3, "bn": 10**9}.get(suffix or "", 1)
    while keys[end] in _MAGNITUDES:
        number, end = round(number * _MAGNITUDES[keys[end]], 6), end + 1
    if re.search(r"(^|\s)[-−]$", sentence.text[: sentence.offsets[start][0]]):
        number = -number
    is_year = word.isdigit() and len(word) in (3, 4) and end == start + 1
    return Quantity((start, end), number, (date_key(int(number)), date_key(int(number) + 1)) if is_year else None)
