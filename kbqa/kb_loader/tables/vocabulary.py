"""What the words of headers and file names say about a column or a table."""

import re

from kbqa.model.words import singular, word_set
from kbqa.names import identifier_words

KEY_WORDS = word_set("id ids code key no nr num number ref fk pk uuid sku")
# Headers of what only looks like an amount.
CODE = re.compile(
    r"(^|_)(ids?|codes?|zip|zipcode|postcode|phone|telephone|tel|mobile|fax|dial|isbn|ean|upc|sku|version)(_|$)"
)
PROSE = re.compile(r"(^|_)(name|title|address|street|desc|description|summary|text|(note|comment|remark|detail)s?)$")
# A column headed by one of these points at a row of its own table or at a person; or at any row at all.
OWN_ROLES = word_set("parent manager boss supervisor report reporting mentor head lead spouse father mother")
PERSON_ROLES = OWN_ROLES | word_set(
    "owner author creator director assignee assigned approver reviewer rep agent contact teacher advisor by"
)
END_ROLES = word_set("source target from to origin destination home away winner loser")
PEOPLE = word_set("person employee staff user member worker contact")

_IRREGULAR = {
    "people": "person",
    "children": "child",
    "men": "man",
    "women": "woman",
    "statuses": "status",
    "buses": "bus",
}
_UNCHANGED = re.compile(r"(us|is|series|species|news|ics)$")
_ENDS_IN_IE = re.compile(r"(movie|cookie|calorie|pie|tie|zombie)s")
_FILLERS = word_set("data dataset list table tbl export final copy sheet codes code info master all dim of file csv v")
_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_PERIOD = re.compile(rf"{_MONTHS}|[qhv]?\d+|part\d*|sheet\d+")


def one(noun: str) -> str:
    if noun in _IRREGULAR or _UNCHANGED.search(noun):
        return _IRREGULAR.get(noun, noun)
    return noun[:-1] if _ENDS_IN_IE.fullmatch(noun) else singular(noun)


def is_plural(field: str) -> bool:
    return any(one(word) != word for word in (field.split("_")[0], field.split("_")[-1]))


def row_words(table: str) -> list[str]:
    """What a table's name says its rows are: `order items` for `Order-Items export 2024 (2)`."""
    return [word for word in identifier_words(table) if word not in _FILLERS and not _PERIOD.fullmatch(word)]


def subject_words(field: str) -> list[str]:
    """What a header is the key or name of: `customer` for `customer_id`, `CUSTOMERID` and `customer_name`."""
    words = [re.sub(r"(?<=\w{4})id$", "", word) for word in field.split("_")]
    return [one(word) for word in words if word not in KEY_WORDS and word != "name"]


def is_key_header(field: str) -> bool:
    words = field.split("_")
    return words[-1] in KEY_WORDS or words[0] == "id" or re.search(r"\w{4}id$", field) is not None


def stands_for(word: str, noun: str) -> bool:
    """`department`, `dept` and `dep` all stand for department."""
    letters = iter(noun)
    return word == noun or (3 <= len(word) <= 4 and word[:2] == noun[:2] and all(letter in letters for letter in word))
