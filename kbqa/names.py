"""The normal form under which names are indexed and looked up."""

import re
import unicodedata
from urllib.parse import unquote

# Letters that Unicode does not decompose into a base letter and an accent, and signs that stand for a word.
_SPELLED_OUT = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "&": " and "}
    | dict.fromkeys("'’‘`ʼʻ", "")
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# "+" and "#" keep C, C++ and C# apart; a dot between digits keeps 1.5 from 15.
_WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.\d[^\W_]*)*[+#]*")
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def name_words(text: str) -> list[str]:
    """The words of a name, without case, accents or punctuation."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _WORD.findall(plain.translate(_SPELLED_OUT))


def name_key(text: str) -> str:
    """A name's index key. It has no spaces, so `J.R.R.`, `J. R. R.` and `JRR` agree."""
    return "".join(name_words(text))


def local_name(iri: str) -> str:
    """The last part of an IRI, percent-decoded."""
    return unquote(re.split(r"[/#]|^[a-z]+:(?!/)", iri.rstrip("/#"))[-1])


def identifier_words(identifier: str) -> list[str]:
    """The words of `birthPlace`, `HAS_EMAIL` or `directed_by`."""
    return name_words(_CASE_CHANGE.sub(" ", identifier))
