"""Numbers as people write them: grouped, with a decimal comma, in brackets, or with a currency or unit."""

from typing import NamedTuple

import polars as pl

from kbqa.store.format import NUMBER

_SIGN = r"[+\-−]?"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3} )"
_UNIT = r"(?:[%‰\p{Sc}]|°[CF]?| \p{L}[\p{L}/²³.]{0,7}|kg|km|cm|mm|ml|lbs?|oz|ft)"
_DIGITS = r"(?:[0-9](?:[0-9.,'’ ]*[0-9])?|[.,][0-9]+)"
_WRITTEN = (
    rf"^(?<open>\(?)(?<sign>{_SIGN})(?<before>{_CURRENCY}?) ?(?<late>{_SIGN})"
    rf"(?<digits>{_DIGITS}) ?(?<after>{_UNIT}?)\)?$"
)


def _spelling(decimal: str) -> str:
    groups = "[" + {".": ",", ",": "."}[decimal] + "'’ ]"
    # The two-digit groups are India's.
    whole = rf"(?:[0-9]{{1,40}}|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return rf"^(?:{whole}(?:\{decimal}[0-9]+)?|\{decimal}[0-9]+)$".replace(r"\,", ",")


class Numbers(NamedTuple):
    """What a column's distinct cells show."""

    readable: int
    # How many need no respelling.
    plain: int
    units: list[str]
    # The decimal marks that some cell leaves no doubt about, and a cell such as 1,234 that either mark can read.
    marks: set[str]
    doubtful: str | None


def _parts(cell: pl.Expr) -> pl.Expr:
    return cell.str.extract_groups(_WRITTEN)


def survey(cells: pl.Series) -> Numbers:
    plain = cells.str.contains(NUMBER)
    digits = pl.col("digits")
    parts = cells.filter(~cells.str.contains(r"^-?[0-9]+$")).rename("cell").to_frame()
    parts = parts.with_columns(_parts(pl.col("cell")).struct.unnest()).with_columns(
        point=digits.str.contains(_spelling(".")),
        comma=digits.str.contains(_spelling(",")),
        unit=(pl.col("before") + pl.col("after")).str.strip_chars(),
    )
    parts = parts.filter(pl.col("point") | pl.col("comma"))
    marks = {
        mark
        for mark, own, other in ((".", "point", "comma"), (",", "comma", "point"))
        if (parts[own] & ~parts[other]).any()
    }
    doubtful = parts.filter("point", "comma", digits.str.contains("[.,]"))["cell"]
    count = int(plain.sum()) + int((~parts["cell"].str.contains(NUMBER)).sum())
    return Numbers(
        count,
        int(plain.sum()),
        sorted(set(parts["unit"].unique()) - {""}),
        marks,
        doubtful[0] if len(doubtful) else None,
    )


def canonical(cell: pl.Expr, decimal: str) -> pl.Expr:
    """The number in XSD's spelling with its digits as typed, or null."""
    part = _parts(cell).struct.field
    digits = part("digits").str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".", literal=True)
    minus = pl.when((part("open") + part("sign") + part("late")).str.contains(r"[(\-−]")).then(pl.lit("-"))
    written = pl.when(part("digits").str.contains(_spelling(decimal))).then(minus.fill_null("") + digits)
    return pl.coalesce(written, pl.when(cell.str.contains(NUMBER)).then(cell))
