"""Names files: an id and a name on each line, or the four fields of FB5M.name.txt."""

from collections.abc import Iterator

import polars as pl

from kbqa.kb_loader.identifiers import FREEBASE_ID, as_typed, iris
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.spelling import STRING, split_literals
from kbqa.store.batches import GivenAs, GivenNames

_LANGUAGE = r'"@[a-zA-Z][a-zA-Z0-9\-]*$'
_ENGLISH = r'(?i)"@(?:en|mul)(?:-[a-z0-9\-]*)?$'


def read_names(source: Source) -> Iterator[GivenNames]:
    swapped = pl.col("name").str.contains(FREEBASE_ID) & ~pl.col("id").str.contains(FREEBASE_ID)
    bad = (pl.col("id") == "") | pl.col("name").is_null() | swapped
    for lines in map(source.without_zeros, source.lines()):
        fields = lines["text"].str.strip_chars_end().str.splitn("\t", 5).struct.unnest()
        id, second, third, fourth, more = map(pl.col, fields.columns)
        is_long = fourth.is_not_null() & more.is_null() & second.str.contains("(?i)name|alias|label")
        rows = lines.hstack(
            fields.select(
                id=id.str.strip_chars(),
                property=pl.when(is_long).then(second),
                name=pl.when(third.is_null()).then(second).when(is_long).then(third).str.strip_chars(),
            )
        )
        if lines["text"].str.contains('["\u00a0]').any():
            all_quoted = pl.col("id").str.starts_with('"')
            typed = pl.when(pl.col("property").is_null()).then(as_typed(pl.col("name"), all_quoted)).otherwise("name")
            rows = rows.with_columns(id=as_typed(pl.col("id"), all_quoted), name=typed)
        source.reject(
            rows.filter(bad), "expected an id and a name separated by a tab, or the four fields of FB5M.name.txt"
        )
        rows = _with_literals_read(rows.filter(~bad))
        is_alias = pl.col("property").str.contains("(?i)alias|alt")
        given_as = pl.when(is_alias).then(GivenAs.ALIAS.value).otherwise(GivenAs.NAME.value)
        yield GivenNames(rows.select(iri=iris(pl.col("id"), source.base), name="name", source=given_as))
    source.note_open_end()


def _with_literals_read(rows: pl.DataFrame) -> pl.DataFrame:
    """The name in a line of four fields is in quotes, and may have a language."""
    name, is_literal = pl.col("name"), pl.col("property").is_not_null()
    if rows["property"].null_count() == rows.height:
        return rows
    rows = rows.filter(~is_literal | ~name.str.contains(_LANGUAGE) | name.str.contains(_ENGLISH))
    strings = rows.select(pl.when(is_literal).then(name).str.replace(_LANGUAGE, '"')).to_series()
    texts, _ = split_literals(strings.set(~strings.str.contains(f"^{STRING}$"), None))
    # A name with a stray quote or backslash in it is still a name, so it is taken as it stands.
    unquoted = strings.str.strip_prefix('"').str.strip_suffix('"')
    return rows.with_columns(name=pl.coalesce(texts, unquoted, name))
