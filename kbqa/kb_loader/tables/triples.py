"""A table's rows as triples."""

from collections.abc import Iterator, Mapping

import polars as pl

from kbqa.kb_loader.tables.columns import MISSING, Column
from kbqa.kb_loader.tables.links import Link
from kbqa.kb_loader.tables.table import SUBJECT, Table, iri
from kbqa.store.batches import Triples
from kbqa.store.format import NUMBER
from kbqa.terms import RDF, RDFS, SKOS, XSD

_DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
# The first that fits is a cell's datatype. A cell that fits none is text.
_DATATYPES = {
    "number": {"integer": r"^[+\-]?[0-9]+$", "decimal": r"^[+\-]?[0-9]*\.[0-9]*$", "double": NUMBER},
    "date": {"date": _DAY + "$", "dateTime": _DAY + "T"},
    "text": {},
}
_O = pl.col("o")
NO_QUALIFIER = pl.lit(None, pl.String)


def facts(frame: pl.DataFrame, s: pl.Expr, p: str, o: pl.Expr, qualifier: pl.Expr = NO_QUALIFIER) -> pl.DataFrame:
    return frame.select(s=s, p=pl.lit(p), o=o, qualifier=qualifier).drop_nulls("o")


def table_triples(table: Table, links: Mapping[str, Link], base: str) -> Iterator[Triples]:
    subject, text = pl.col(SUBJECT), pl.lit("")
    classes = [iri(base, "class", each) for each in table.types]
    naming = tuple(iri(base, "property", field) for field in table.naming_columns())
    if words := [each for each in table.also_called if each.replace(" ", "_").removesuffix("s") != table.types[0]]:
        yield Triples(facts(pl.DataFrame({"o": words}), pl.lit(classes[0]), SKOS + "altLabel", _O, text))
    for block in table.rows.blocks():
        parts = [facts(block, subject, RDF + "type", pl.lit(each)) for each in classes]
        parts.append(facts(block, subject, RDFS + "label", table.label(), text))
        for field in table.aliases:
            others = block.filter(pl.col(field).ne_missing(table.label()))
            parts.append(facts(table.columns[field].items(others, SUBJECT), subject, SKOS + "altLabel", _O, text))
        for field, column in table.columns.items():
            items = column.items(block, SUBJECT)
            if link := links.get(field):
                items = items.join(link.targets, on="o", how="left", maintain_order="left")
                parts.append(facts(items, subject, iri(base, "property", link.relation), pl.col("target")))
                if field != table.key:
                    items = items.filter(pl.col("target").is_null(), ~_O.str.contains(MISSING))
            parts.append(facts(items, subject, iri(base, "property", field), _O, _datatype(column)))
        yield Triples(pl.concat(parts), naming)


def _datatype(column: Column) -> pl.Expr:
    fitting = (
        pl.when(_O.str.contains(form)).then(pl.lit(XSD + name)) for name, form in _DATATYPES[column.kind].items()
    )
    return pl.coalesce(*fitting, pl.lit(""))


def describe(table: Table) -> str:
    def headers(fields: list[str], joint: str = ", ") -> str:
        return joint.join(table.columns[field].header for field in fields)

    by_kind = {
        kind: [each for each, column in table.columns.items() if column.kind == kind] for kind in ("number", "date")
    }
    lists = [f"{column.header} (split at {column.separator})" for column in table.columns.values() if column.separator]
    parts = {
        "Key": headers([table.key] if table.key else []),
        "Aliases": headers(table.aliases),
        "Numbers": headers(by_kind["number"]),
        "Dates": headers(by_kind["date"]),
        "Lists": ", ".join(lists),
    }
    named = f"named by {headers(table.name, ' + ')}" if table.name else "with no name column"
    rows = (
        f"{table.rows.count:,} row{'s' * (table.rows.count != 1)} of type {table.types[0].replace('_', ' ')}, {named}."
    )
    return " ".join([rows, *(f"{title}: {text}." for title, text in parts.items() if text)])
