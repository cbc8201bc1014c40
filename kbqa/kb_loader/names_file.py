"""Names files: an id and a name on each line, or the four fields of FB5M.name.txt."""

from collections.abc import Iterator

import polars as pl

from kbqa.kb_loader.identifiers import iris
from kbqa.kb_loader.ntriples import STRING, unquote
from kbqa.kb_loader.source import Source
from kbqa.store.batches import GivenAs, GivenNames

_LANGUAGE = r'"@([a-zA-Z\-]+)$'


def read_names(source: Source) -> Iterator[GivenNames]:
    for lines in source.lines():
        fields = pl.col("text").str.strip_chars_end().str.split("\t")
        count = fields.list.len()
        rows = lines.with_columns(
            count=count,
            id=fields.list.first().str.strip_chars(),
            property=pl.when(count == 4).then(fields.list.get(1, null_on_oob=True)),
            name=fields.list.get(count // 2, null_on_oob=True).str.strip_chars(),
        )
        known = (pl.col("count") == 2) | pl.col("property").str.contains("(?i)name|alias|label").fill_null(False)
        bad = ~known | (pl.col("id") == "")
        source.reject(
            rows.filter(bad), "expected an id and a name separated by a tab, or the four fields of FB5M.name.txt"
        )
        yield GivenNames(_names(rows.filter(~bad), source.base))


def _names(rows: pl.DataFrame, base: str) -> pl.DataFrame:
    name, is_literal = pl.col("name"), pl.col("count") == 4
    language = pl.when(is_literal).then(name).str.extract(_LANGUAGE)
    string = pl.when(is_literal).then(name).str.replace(_LANGUAGE, '"')
    # A name with a stray quote or backslash in it is still a name, so it is taken as it stands.
    as_typed = string.str.strip_prefix('"').str.strip_suffix('"')
    is_alias = pl.col("property").str.contains("(?i)alias|alt")
    return rows.filter(language.is_null() | language.str.contains("(?i)^(en|mul)(-|$)")).select(
        iri=iris(pl.col("id"), base),
        name=pl.coalesce(unquote(pl.when(string.str.contains(f"^{STRING}$")).then(string)), as_typed, name),
        source=pl.when(is_alias).then(GivenAs.ALIAS.value).otherwise(GivenAs.NAME.value),
    )
