"""Triples as three tab- or pipe-separated fields: bare names, or the Freebase ids of FB2M and FB5M."""

import re
from collections.abc import Iterator

import polars as pl

from kbqa.kb_loader.identifiers import FREEBASE_ID, as_typed, freebase_iris, iris, is_bare
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Batch, GivenAs, GivenNames, Triples
from kbqa.store.writing.literal_values import is_number_or_date

_SEPARATORS = {"\t": "tabs", "|": "pipes"}
_FIELDS = ["s", "p", "o"]
_NEARLY_ALL = 0.9
_PEEK_BYTES = 1 << 20
_BLOCK_BYTES = 2 << 20
_VALUES_SAMPLED = 1_000
# 01/02/2024 may be in January or February.
_LOCAL_DATE = r"^[0-9]{1,4}[/.\-][0-9]{1,2}[/.\-][0-9]{1,4}$"
_HEADER = re.compile(r"(?i)(subject|head|source|s)\W(predicate|relation|property|p)\W(object|tail|target|value|o)")
_COLUMN_OF_NAMES = re.compile(r"(?i)(\w+[ _])?(name|title|label|id|code)")

_S, _P, _O = map(pl.col, _FIELDS)


def is_triples(source: Source) -> bool:
    """Whether a text file holds triples, and not a table: the first line's middle field recurs, as a relation would."""
    # Its lines may turn out to be a table's, so none is rejected yet.
    _, block = next(source.blocks(_PEEK_BYTES), (1, b""))
    start = source.lines_of(1, block.decode(errors="replace").encode())
    if start.is_empty() or _is_freebase(start):
        return True
    separator = _separator(start)
    fields = start["text"].str.strip_chars_end(separator + " ").str.split(separator)
    rows = fields.filter(fields.list.len() == len(_FIELDS)).list.eval(pl.element().str.strip_chars(' "\u00a0'))
    if len(fields[0]) > len(_FIELDS) or len(rows) * 2 < len(fields):
        return False
    first = rows[0].to_list()
    if _HEADER.fullmatch(separator.join(first)) or (rows.list.get(1) == first[1]).sum() > 1:
        return True
    # Among a few lines, a relation need not recur.
    return len(rows) <= 3 and not _COLUMN_OF_NAMES.fullmatch(first[0])


def _separator(start: pl.DataFrame) -> str:
    texts = start["text"].str.strip_chars()
    return max(_SEPARATORS, key=lambda separator: texts.str.contains(separator, literal=True).sum())


def _is_freebase(start: pl.DataFrame) -> bool:
    return start["text"].str.contains(FREEBASE_ID.replace("$", "\t")).sum() * 2 >= start.height


def read_delimited(source: Source) -> Iterator[Batch]:
    start = next((lines for lines in source.lines(_PEEK_BYTES) if not lines.is_empty()), None)
    if start is None:
        return
    if _is_freebase(start):
        yield from read_freebase(source)
        return

    separator = _separator(start)
    rows = _fields(source, start, separator)
    is_header = rows.height and _HEADER.fullmatch(separator.join(rows.select(_FIELDS).row(0)))
    header = rows["line"][0] if is_header else 0
    if header:
        source.note(f"line {header} was read as a header.")

    def blocks() -> Iterator[pl.DataFrame]:
        for lines in source.lines(_BLOCK_BYTES):
            yield _fields(source, lines.filter(pl.col("line") > header), separator)

    valued = _relations_with_values(source, blocks())
    for rows in blocks():
        yield from _bare_triples(rows, valued, source.base)
    source.note_open_end()


def _fields(source: Source, lines: pl.DataFrame, separator: str) -> pl.DataFrame:
    parts = pl.col("text").str.splitn(separator, 4).struct.rename_fields([*_FIELDS, "more"]).struct.unnest()
    rows = source.without_zeros(lines).with_columns(parts).with_columns(pl.col(_FIELDS).str.strip_chars().fill_null(""))
    if lines["text"].str.contains('["\u00a0]').any():
        rows = rows.with_columns(**{field: as_typed(pl.col(field), _P.str.starts_with('"')) for field in _FIELDS})
    more = (pl.col("more").str.strip_chars(separator + " ") != "").fill_null(False)
    is_blank = pl.all_horizontal(pl.col(_FIELDS) == "") & ~more
    is_bad = pl.any_horizontal(pl.col(_FIELDS) == "") | more
    bad = rows.select(is_bad).to_series()
    if not bad.any():
        return rows
    problem = f"expected a subject, a relation and an object, separated by {_SEPARATORS[separator]}"
    source.reject(rows.filter(bad, ~is_blank), problem)
    return rows.filter(~bad)


def _relations_with_values(source: Source, blocks: Iterator[pl.DataFrame]) -> list[str]:
    """The relations whose objects are nearly all numbers or dates, unless those are the ids of subjects."""
    totals, values, subjects = pl.DataFrame(), pl.DataFrame(), []
    for rows in blocks:
        rows = rows.with_columns(is_value=is_number_or_date(_O))
        odd_dates = (_O.str.contains(_LOCAL_DATE) & ~pl.col("is_value")).sum()
        counts = rows.group_by("p").agg(facts=pl.len(), values=pl.col("is_value").sum(), odd_dates=odd_dates)
        counts = counts.with_columns(pl.exclude("p").cast(pl.Int64))
        totals = pl.concat([totals, counts], how="diagonal").group_by("p").sum()
        found = pl.concat([values, rows.filter("is_value", _S != _O).select("p", "o")], how="diagonal")
        values = found.unique(maintain_order=True).group_by("p").head(_VALUES_SAMPLED)
        # Hashes take less memory than the texts, which would also keep their whole block.
        subjects.append(rows.filter(is_number_or_date(_S))["s"].hash().unique())
    numeric = totals.filter(pl.col("values") >= _NEARLY_ALL * pl.col("facts"))["p"]
    values = values.with_columns(is_id=_O.hash().is_in(pl.concat(subjects).implode()))
    as_ids = values.group_by("p").agg(share=pl.col("is_id").mean())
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
    id = FREEBASE_ID.strip("^$")
    for lines in source.lines():
        rows = _fields(source, lines, "\t")
        are_ids = (
            _S.str.contains(FREEBASE_ID) & _P.str.contains(r"^[\w/.:\-]+$") & _O.str.contains(f"^{id}(?: +{id})*$")
        )
        valid = rows.select(are_ids).to_series()
        source.reject(rows.filter(~valid), "expected Freebase ids, such as www.freebase.com/m/04v3q")
        rows = rows.filter(valid).select(s=freebase_iris(_S), p=freebase_iris(_P), o=_O.str.split(" "))
        triples = rows.explode("o").filter(_O != "").with_columns(o=freebase_iris(_O))
        yield Triples(triples.with_columns(qualifier=pl.lit(None, pl.String)))
    source.note_open_end()
