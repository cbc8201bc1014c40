"""Triples as three tab- or pipe-separated fields: bare names, or the Freebase ids of FB2M and FB5M."""

import re
from collections.abc import Iterator

import polars as pl

from kbqa.kb_loader.identifiers import FREEBASE_ID, freebase_iris, iris, is_bare
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Batch, GivenAs, GivenNames, Triples
from kbqa.store.literal_values import is_number_or_date

_SEPARATORS = {"\t": "tabs", "|": "pipes"}
_FIELDS = ["s", "p", "o"]
_NEARLY_ALL = 0.9
_PEEK_BYTES = 1 << 20
# 01/02/2024 may be in January or February.
_LOCAL_DATE = r"^[0-9]{1,4}[/.\-][0-9]{1,2}[/.\-][0-9]{1,4}$"
_HEADER = re.compile(r"(?i)(subject|head|source|s)\W(predicate|relation|property|p)\W(object|tail|target|value|o)")

_S, _P, _O = map(pl.col, _FIELDS)


def is_triples(source: Source) -> bool:
    """Whether a text file holds triples, and not a table with a header."""
    start = next((lines for lines in source.lines(_PEEK_BYTES) if not lines.is_empty()), None)
    if start is None:
        return True
    first: str = start["text"][0]
    separator = "\t" if "\t" in first.strip() or "|" not in first else "|"
    fields = first.strip().split(separator)
    if re.match(FREEBASE_ID, fields[0]) or _HEADER.fullmatch(first.strip()):
        return True
    middles = start.select(p=pl.col("text").str.split(separator).list.get(1, null_on_oob=True))
    return len(fields) == 3 and not _looks_like_table(middles)


def read_delimited(source: Source, *, is_triples: bool = True) -> Iterator[Batch]:
    """Unless the user said that it `is_triples`, refuse a file that looks like a table."""
    start = next((lines for lines in source.lines(_PEEK_BYTES) if not lines.is_empty()), None)
    if start is None:
        return
    first: str = start["text"][0]
    separator = "\t" if "\t" in first.strip() or "|" not in first else "|"
    if re.match(FREEBASE_ID, first.partition("\t")[0]):
        yield from read_freebase(source)
        return

    rows = _fields(source, start, separator)
    is_header = rows.height and _HEADER.fullmatch(separator.join(rows.select(_FIELDS).row(0)))
    header = rows["line"][0] if is_header else 0
    if header:
        source.note(f"line {header} was read as a header.")
    elif not is_triples and _looks_like_table(rows):
        raise source.error(
            rows["line"][0],
            "this looks like the header of a table, and tables cannot be loaded. "
            "If every line is a subject, a relation and an object, give --format triples",
            first,
        )

    def blocks() -> Iterator[pl.DataFrame]:
        return (_fields(source, lines.filter(pl.col("line") > header), separator) for lines in source.lines())

    valued = _relations_with_values(source, blocks())
    for rows in blocks():
        yield from _bare_triples(rows, valued, source.base)


def _looks_like_table(rows: pl.DataFrame) -> bool:
    """The first line's middle field never comes again, as a relation would. A few lines prove nothing."""
    return rows.height > 3 and (rows["p"] == rows["p"][0]).sum() == 1


def _fields(source: Source, lines: pl.DataFrame, separator: str) -> pl.DataFrame:
    parts = pl.col("text").str.splitn(separator, 4).struct.rename_fields([*_FIELDS, "more"]).struct.unnest()
    rows = lines.with_columns(parts).with_columns(pl.col(_FIELDS).str.strip_chars().fill_null(""))
    if lines["text"].str.contains('["\u00a0]').any():
        rows = rows.with_columns(**{field: _as_typed(pl.col(field)) for field in _FIELDS})
    empty = pl.any_horizontal(pl.col(_FIELDS) == "")
    bad = empty | (pl.col("more").str.strip_chars(separator + " ") != "").fill_null(False)
    source.reject(
        rows.filter(bad), f"expected a subject, a relation and an object, separated by {_SEPARATORS[separator]}"
    )
    return rows.filter(~bad)


def _as_typed(field: pl.Expr) -> pl.Expr:
    """Undo what a spreadsheet does on export. Other quotes are part of the name: "Heroes" is not Heroes."""
    inner = field.str.extract(r'^"((?:[^"]|"")*)"$')
    exported = _P.str.starts_with('"') | inner.str.contains('""', literal=True)
    unquoted = pl.when(exported).then(inner).str.replace_all('""', '"', literal=True)
    return pl.coalesce(unquoted, field).str.replace_all("\u00a0", " ", literal=True)


def _relations_with_values(source: Source, blocks: Iterator[pl.DataFrame]) -> list[str]:
    """The relations whose objects are nearly all numbers or dates, unless those are the ids of subjects."""
    counts, values, subjects = [], [], []
    for rows in blocks:
        rows = rows.with_columns(is_value=is_number_or_date(_O))
        odd_dates = (_O.str.contains(_LOCAL_DATE) & ~pl.col("is_value")).sum()
        counts.append(rows.group_by("p").agg(facts=pl.len(), values=pl.col("is_value").sum(), odd_dates=odd_dates))
        values.append(rows.filter("is_value", _S != _O).select("p", "o").unique())
        subjects.append(rows.filter(is_number_or_date(_S))["s"].unique())
    totals = pl.concat(counts).group_by("p").sum()
    numeric = totals.filter(pl.col("values") >= _NEARLY_ALL * pl.col("facts"))["p"]
    as_ids = pl.concat(values).unique().group_by("p").agg(share=_O.is_in(pl.concat(subjects).implode()).mean())
    valued = sorted(set(numeric).difference(as_ids.filter(pl.col("share") >= _NEARLY_ALL)["p"]))
    if valued:
        source.note(f"the objects of {', '.join(valued)} were read as numbers or dates.")
    if unread := sorted(totals.filter(pl.col("odd_dates") * 2 > pl.col("facts"))["p"]):
        source.note(f"the objects of {', '.join(unread)} were read as names. Write dates as yyyy-mm-dd.")
    return valued


def _bare_triples(rows: pl.DataFrame, valued: list[str], base: str) -> Iterator[Batch]:
    literal = _P.is_in(valued) & is_number_or_date(_O)
    yield Triples(
        rows.select(
            s=iris(_S, base),
            p=iris(_P, base),
            o=pl.when(literal).then(_O).otherwise(iris(_O, base)),
            qualifier=pl.when(literal).then(pl.lit("")),
        )
    )
    name = pl.col("name")
    names = pl.concat([rows.select(name=_S), rows.filter(~literal).select(name=_O)]).unique(maintain_order=True)
    yield GivenNames(
        names.filter(is_bare(name))
        .select(iri=iris(name, base), name=name.str.replace_all("_", " ", literal=True))
        .with_columns(source=GivenAs.IDENTIFIER.value)
    )


def read_freebase(source: Source) -> Iterator[Triples]:
    """The third field is a list of objects, separated by spaces."""
    for lines in source.lines():
        rows = _fields(source, lines, "\t").with_columns(_O.str.split(" ")).explode("o").filter(_O != "")
        are_ids = pl.all_horizontal(pl.col("s", "o").str.contains(FREEBASE_ID), _P.str.contains(r"^[\w/.:\-]+$"))
        bad = rows.filter(~are_ids)
        source.reject(bad, "expected Freebase ids, such as www.freebase.com/m/04v3q")
        rows = rows.filter(~pl.col("line").is_in(bad["line"].implode()))
        triples = rows.select(**{field: freebase_iris(pl.col(field)) for field in _FIELDS})
        yield Triples(triples.with_columns(qualifier=pl.lit(None, pl.String)))
