"""The forms that a name takes in the index, a column at a time."""

import re

import polars as pl

from kbqa.names import local_name, name_words
from kbqa.terms import FREEBASE

# `names.name_words` for lower-case ASCII, written without look-behind.
_ASCII_WORD = r"(?:[0-9](?:\.[0-9])+|[a-z0-9])+[+#]*"

_TRAILING_BRACKET = r"^(.*\S)\s+\([^()]*\)$"
# A region is a few capitalised words. That rules out "Good Morning, my love" and "10,000 Maniacs".
_PLACE_AND_REGION = r"^(\p{Lu}[^,]*[^,\s])(?:, \p{Lu}[\w.'-]+(?: (?:of|and|the|\p{Lu}[\w.'-]*)){0,3}){1,2}$"

_OPAQUE = re.compile(
    r"""[\W\d_]*                                  # a row number
    | [A-Za-z]\d+ | [mg]\.[0-9][\w]+              # Q42, m.04v3q
    | [A-Za-z]+[_:-]?(0\d{3,}|\d{5,})             # GO_0008150
    | (?i:row|node|id|genid|item|entity)[_-]?\d+
    | (?i:.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*)
    | (?i:.*(?=[a-f]*\d)[0-9a-f]{16}.*)           # a hash
    | (?=(.*?\d[A-Za-z]){3})[A-Za-z\d]{8,}        # a random key
    | (?=.*\d[A-Za-z])(?=(.*?[a-z][A-Z]){4})[\w-]{20,}
    """,
    re.VERBOSE,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?<!\bMc)(?=[A-Z])")


def phrases(texts: pl.Series) -> pl.Series:
    """Each text's `names.name_words`, joined by spaces."""
    plain = texts.str.to_lowercase().str.replace_many(["'", "`", "&"], ["", "", " and "])
    is_phrase = plain.str.contains("^[a-z0-9]+(?: [a-z0-9]+)*$")
    joined = plain.zip_with(is_phrase, plain.set(is_phrase, None).str.extract_all(_ASCII_WORD).list.join(" "))
    others = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    if others.is_empty():
        return joined
    return joined.scatter(others, [" ".join(name_words(text)) for text in texts.gather(others)])


def key_of(phrase: pl.Expr) -> pl.Expr:
    return phrase.str.replace_all(" ", "", literal=True)


def shortened(labels: pl.DataFrame) -> pl.DataFrame:
    """The shorter `name`s that labels go by: `Alien` for `Alien (film)`, `Paris` for `Paris, Texas`."""
    name = pl.col("name")
    labels = labels.filter(name.str.contains("[,(]"))
    bare = name.str.extract(_TRAILING_BRACKET)
    place = pl.coalesce(bare, name).str.extract(_PLACE_AND_REGION)
    return pl.concat([labels.with_columns(name=bare), labels.with_columns(name=place)]).drop_nulls("name")


def identifier_label(iri: str) -> str | None:
    """What an IRI's last part says, or None if it is an opaque id."""
    if iri.startswith(FREEBASE):
        return None
    identifier = local_name(iri)
    if _OPAQUE.fullmatch(identifier):
        return None
    # Where the words are already apart, a capital inside one is part of it: Leonardo_DiCaprio.
    if "_" in identifier or " " in identifier:
        return " ".join(identifier.replace("_", " ").split())
    return _CAMEL_HUMP.sub(" ", identifier)
