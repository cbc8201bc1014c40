"""How N-Triples and Turtle spell terms: the patterns of their grammars, and the values that matches stand for."""

import re
from collections.abc import Callable

import polars as pl

from kbqa.terms import RDF, XSD

_HEX = "[0-9a-fA-F]"
_NO_SURROGATE = f"(?:[0-9a-cA-Ce-fE-F]{_HEX}|[dD][0-7]){_HEX}{{2}}"
# Java writes a character past U+FFFF as a pair of surrogates.
_PAIR = rf"\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
CODE_ESCAPE = rf"\\(?:u|U0000){_NO_SURROGATE}|\\U00(?:0[1-9a-fA-F]|10){_HEX}{{4}}|{_PAIR}"
ESCAPE = rf"""\\[tbnrf"'\\]|{CODE_ESCAPE}"""

NAME_START = (
    r"A-Za-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}\x{2070}-\x{218F}"
    r"\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}"
)
NAME_PART = NAME_START + r"_0-9\-\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}"
IRI_PART = r'[^\x00-\x20<>"{}|^`\\]'
ABSOLUTE_IRI = rf"[a-zA-Z][a-zA-Z0-9+.\-]*:{IRI_PART}*"
IRI = f"<{ABSOLUTE_IRI}>"
BLANK = f"_:[{NAME_START}_0-9](?:[{NAME_PART}.]*[{NAME_PART}])?"
STRING = rf'"(?:[^"\\\r\n]|{ESCAPE})*"'
LANGUAGE = "@[a-zA-Z]+(?:-[a-zA-Z0-9]+)*"
BARE_VALUE = r"[+\-]?(?:[0-9]+|[0-9]*\.[0-9]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+\-]?[0-9]+)|true|false"

# DBpedia has `langString` literals without a language.
_PLAIN_DATATYPES = [XSD + "string", RDF + "langString"]
_NOT_JSON = r"""[\x00-\x1f]|\\[U']|(?:^|[^\\]|\\\\)\""""
_ESCAPES = re.compile(rf"{_PAIR}|\\u....|\\U........|\\.")
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))


def unescaped(texts: pl.Series) -> pl.Series:
    """Texts in which every backslash begins an `ESCAPE`, with those decoded."""
    rows = texts.str.contains("\\", literal=True).arg_true()
    if rows.is_empty():
        return texts
    escaped = texts.gather(rows)
    odd = escaped.str.contains(_NOT_JSON)
    decoded = ('"' + escaped.set(odd, "") + '"').str.json_decode(pl.String)
    if odd.any():
        decoded.scatter(odd.arg_true(), [_ESCAPES.sub(_character, text) for text in escaped.filter(odd)])
    return texts.clone().scatter(rows, decoded)


def _character(escape: re.Match[str]) -> str:
    text = escape[0]
    if text[1] == "u":
        return bytes.fromhex(text.replace("\\u", "")).decode("utf-16-be")
    return chr(int(text[2:], 16)) if text[1] == "U" else _ESCAPED[text[1]]


def unbracketed(terms: pl.Expr) -> pl.Expr:
    """IRIs without their angle brackets. Blank nodes stay as they are."""
    return pl.when(terms.str.starts_with("<")).then(terms.str.slice(1).str.head(-1)).otherwise(terms)


def split_literals(literals: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The texts of literals in one or three double quotes, and what follows the quotes."""
    literal, end = pl.col("literal").str, pl.col("end")
    quotes = literal.starts_with('"""').cast(pl.Int64) * 2 + 1
    parts = (
        pl.LazyFrame({"literal": literals})
        .with_columns(end=literal.find('"[^"]*$').cast(pl.Int64) + 1)
        .select(text=literal.slice(quotes, end - 2 * quotes), suffix=literal.slice(end))
        .collect(engine="in-memory")
    )
    return unescaped(parts["text"]), parts["suffix"]


def _qualifiers(suffixes: pl.Series, iris: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The `qualifier` of `Triples` for nothing, `@language` or `^^datatype`."""
    distinct = suffixes.unique()
    datatypes = iris(distinct.set(~distinct.str.starts_with("^"), None).str.slice(2))
    meant = datatypes.replace(_PLAIN_DATATYPES, "").fill_null(distinct.str.to_lowercase())
    return suffixes.replace_strict(distinct, meant, return_dtype=pl.String)


def _bare_datatypes(values: pl.Series) -> pl.Series:
    """The datatype of each `BARE_VALUE`."""
    value = pl.lit(values)
    datatype = (
        pl.when(value.is_in(["true", "false"]))
        .then(pl.lit(XSD + "boolean"))
        .when(value.str.contains("[eE]"))
        .then(pl.lit(XSD + "double"))
        .when(value.str.contains(".", literal=True))
        .then(pl.lit(XSD + "decimal"))
        .otherwise(pl.lit(XSD + "integer"))
    )
    return pl.select(datatype).to_series()


def _in_full(iris: pl.Series) -> pl.Series:
    return pl.select(unbracketed(pl.lit(iris))).to_series()


def triples_frame(
    s: pl.Series,
    p: pl.Series,
    nodes: pl.Series,
    objects: pl.Series,
    iris: Callable[[pl.Series], pl.Series] = _in_full,
) -> pl.DataFrame:
    """A frame for `Triples`. An object is the one in `nodes` or, where that is null, the literal in `objects`.

    A literal is a `BARE_VALUE`, or has double quotes. `iris` reads its datatype.
    """
    o, qualifier = nodes, pl.repeat(None, len(nodes), dtype=pl.String, eager=True)
    rows = nodes.is_null().arg_true()
    if not rows.is_empty():
        literals = objects.gather(rows)
        quoted = literals.str.starts_with('"')
        texts, suffixes = split_literals(literals.set(~quoted, '""'))
        kinds = _qualifiers(suffixes, iris)
        if not quoted.all():
            texts, kinds = texts.zip_with(quoted, literals), kinds.zip_with(quoted, _bare_datatypes(literals))
        o, qualifier = nodes.clone().scatter(rows, texts), qualifier.scatter(rows, kinds)
    return pl.DataFrame({"s": s, "p": p, "o": o, "qualifier": qualifier})
