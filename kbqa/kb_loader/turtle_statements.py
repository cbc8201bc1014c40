"""Reads plain Turtle statements a column at a time: no brackets, relative IRIs, single quotes or directives."""

import numpy as np
import polars as pl

from kbqa.kb_loader.spelling import (
    BARE_VALUE,
    BLANK,
    ESCAPE,
    IRI,
    LANGUAGE,
    NAME_PART,
    NAME_START,
    STRING,
    triples_frame,
    unbracketed,
)
from kbqa.kb_loader.turtle_pieces import Piece
from kbqa.terms import RDF

_LOCAL_ESCAPE = r"%[0-9a-fA-F]{2}|\\[_~.\-!$&'()*+,;=/?#@%]"
_LOCAL_PART = f"(?:[{NAME_PART}:]|{_LOCAL_ESCAPE})"
# A prefix needs no check but that it was declared.
_PREFIXED = rf"""(?:[^:<"_][^:]*)?:(?:(?:[{NAME_START}_:0-9]|{_LOCAL_ESCAPE})(?:\.*{_LOCAL_PART})*)?"""
_LONG_STRING = rf'"""(?:"{{0,2}}(?:[^"\\]|{ESCAPE}))*"""'
_NAMED = f"{IRI}|{_PREFIXED}"
_VALUE = rf"^(?:(?:{STRING}|{_LONG_STRING})(?:{LANGUAGE}|\^\^(?:{_NAMED}))?|{BARE_VALUE})$"

# How many terms come after each mark.
_TERMS_AFTER = np.zeros(256, np.int8)
_TERMS_AFTER[list(b".;,")] = 3, 2, 1


class _NotPlain(Exception):
    pass


def plain_triples(piece: Piece, prefixes: dict[str, str]) -> pl.DataFrame | None:
    """A frame for `Triples`, or None if the piece is invalid or needs a full parser."""
    try:
        return _triples(piece, prefixes)
    except _NotPlain:
        return None


def _require(met: object) -> None:
    if not met:
        raise _NotPlain


def _triples(piece: Piece, prefixes: dict[str, str]) -> pl.DataFrame:
    after = _TERMS_AFTER[piece.leads] * (piece.ends - piece.starts == 1)
    marks = np.flatnonzero(after)
    _require(len(marks) and piece.tokens[-1] == ".")
    terms = np.diff(marks, prepend=-1) - 1
    expected = np.concatenate([[3], after[marks[:-1]]])
    # A semicolon may be followed at once by another, or by the dot.
    _require(((terms == expected) | ((terms == 0) & (expected == 2) & (after[marks] > 1))).all())
    marks, terms = marks[terms > 0], terms[terms > 0]

    subjects = _nodes(piece.tokens.gather(marks[terms == 3] - 3), prefixes, f"{_NAMED}|{BLANK}")
    verbs = piece.tokens.gather(marks[terms > 1] - 2)
    distinct = verbs.unique()
    predicates = verbs.replace_strict(distinct, _nodes(distinct.replace("a", f"<{RDF}type>"), prefixes, _NAMED))

    objects = piece.tokens.gather(marks - 1)
    is_value = objects.str.starts_with('"') | ~objects.str.contains(":", literal=True)
    nodes = _nodes(objects.set(is_value, None), prefixes, f"{_NAMED}|{BLANK}")
    _require(objects.filter(is_value).str.contains(_VALUE).all())
    return triples_frame(
        subjects.gather(np.cumsum(terms == 3) - 1),
        predicates.gather(np.cumsum(terms > 1) - 1),
        nodes,
        objects,
        lambda datatypes: _nodes(datatypes, prefixes, _NAMED),
    )


def _nodes(tokens: pl.Series, prefixes: dict[str, str], pattern: str) -> pl.Series:
    namespaces = prefixes | {"_": "_:"}
    token, colon = pl.col("token"), pl.col("colon")
    number = token.str.head(colon).cast(pl.Enum(list(namespaces)), strict=False).to_physical()
    expanded = pl.lit(pl.Series(list(namespaces.values()))).gather(number) + token.str.slice(colon + 1)
    nodes, valid, escaped = (
        pl.DataFrame({"token": tokens})
        .with_columns(colon=pl.when(~token.str.starts_with("<")).then(token.str.find(":", literal=True)))
        .select(
            node=pl.when(colon.is_null()).then(unbracketed(token)).otherwise(expanded),
            valid=token.str.contains(f"^(?:{pattern})$").all(),
            escaped=token.str.contains("\\", literal=True).any(),
        )
    )
    _require(valid.all() and nodes.null_count() == tokens.null_count())
    return nodes.str.replace_all("\\", "", literal=True) if escaped.any() else nodes
