"""The names that tab- and pipe-separated files write in place of IRIs, and the IRIs for them."""

import polars as pl

from kbqa.terms import FREEBASE

# `www.freebase.com/m/04v3q`, `fb:m.04v3q` or `/m/04v3q`.
FREEBASE_ID = r"^(?:www\.freebase\.com/|fb:|/[mg]/)[\w/.\-]+$"
_FULL_IRI = r'^(?:https?://|urn:)[^\x00-\x20<>"{}|^`\\]+$'

_UNSAFE = [*map(chr, [*range(0x21), *range(0x7F, 0xA1)]), *'"#%/<>?[\\]^`{|}\ufffd']
_ESCAPED = ["".join(f"%{byte:02X}" for byte in character.encode()) for character in _UNSAFE]


def freebase_iris(ids: pl.Expr) -> pl.Expr:
    """`terms.freebase_iri` for a column."""
    path = ids.str.strip_prefix("www.freebase.com").str.strip_prefix("fb:").str.strip_chars_start("/")
    return FREEBASE + path.str.replace_all("/", ".", literal=True)


def is_bare(names: pl.Expr) -> pl.Expr:
    return ~_unbracketed(names).str.contains(f"{_FULL_IRI}|{FREEBASE_ID}")


def iris(names: pl.Expr, base: str) -> pl.Expr:
    """A full IRI stays, a Freebase id becomes its IRI, and any other name goes under `base`."""
    inner = _unbracketed(names)
    under = base if base.endswith(("/", "#", ":")) else base + "/"
    return (
        pl.when(inner.str.contains(_FULL_IRI))
        .then(inner)
        .when(inner.str.contains(FREEBASE_ID))
        .then(freebase_iris(inner))
        .otherwise(under + names.str.replace_many(_UNSAFE, _ESCAPED))
    )


def as_typed(field: pl.Expr, all_quoted: pl.Expr) -> pl.Expr:
    """Undo what a spreadsheet does on export. Other quotes are part of the name: "Heroes" is not Heroes."""
    inner = field.str.extract(r'^"((?:[^"]|"")*)"$')
    exported = all_quoted | inner.str.contains('""', literal=True)
    unquoted = pl.when(exported).then(inner).str.replace_all('""', '"', literal=True)
    return pl.coalesce(unquoted, field).str.replace_all("\u00a0", " ", literal=True)


def _unbracketed(names: pl.Expr) -> pl.Expr:
    return names.str.strip_prefix("<").str.strip_suffix(">")
