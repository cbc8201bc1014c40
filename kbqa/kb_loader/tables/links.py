"""Decides which columns point at the rows of a table: the header must fit, and nearly all of the values match."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from kbqa.kb_loader.tables.columns import MISSING, Column
from kbqa.kb_loader.tables.sheet import identifier
from kbqa.kb_loader.tables.table import SUBJECT, Table
from kbqa.kb_loader.tables.vocabulary import (
    END_ROLES,
    KEY_WORDS,
    OWN_ROLES,
    PEOPLE,
    PERSON_ROLES,
    is_key_header,
    is_plural,
    stands_for,
    subject_words,
)
from kbqa.names import name_key

_NEARLY_ALL = 0.9
# In a small table one slip is more than a tenth.
_MATCHES_PER_SLIP = 4
NAME = "#name"


class Target(NamedTuple):
    """Rows that a column may point at. `values` gives a field's cells as `o`, beside each row's `SUBJECT`."""

    name: str
    nouns: list[str]
    # The fields that tell its rows apart, the key first.
    fields: list[str]
    values: Callable[[str], pl.DataFrame]
    table: Table | None = None


class Link(NamedTuple):
    relation: str
    # Each `o` that matches, with its row's IRI as `target`.
    targets: pl.DataFrame


def as_target(table: Table) -> Target:
    def values(field: str) -> pl.DataFrame:
        if field != NAME:
            return table.rows.read(SUBJECT, field).rename({field: "o"})
        return pl.concat(block.select(SUBJECT, o=table.label()) for block in table.rows.blocks())

    unique = [
        each
        for each, column in table.columns.items()
        if column.variety == 1 and each not in table.name and (column.kind == "text" or is_key_header(each))
    ]
    fields = list(dict.fromkeys([*[table.key or ""] * bool(table.key), *[NAME] * bool(table.name), *unique]))
    return Target(table.sheet.name, [*table.types, *map(identifier, table.also_called)], fields, values, table)


def find_links(table: Table, targets: Sequence[Target], declared: dict[str, tuple[Target, str]]) -> dict[str, Link]:
    """By field. `declared` holds a database's foreign keys."""
    sheet = table.sheet
    hinted = dict(zip(sheet.fields(sheet.hints.links), sheet.hints.links.values(), strict=True))
    as_typed = sheet.fields(sheet.hints.text)
    links = {}
    for field, column in table.columns.items():
        if field in as_typed or column.kind == "date":
            continue
        if field in hinted:
            options = _hinted(table, hinted[field], targets)
        else:
            options = [declared[field]] if field in declared else list(_fitting(table, column, targets))
        if not options:
            continue
        cells = pl.concat(column.items(block).unique() for block in table.rows.blocks([field])).unique()
        tried = [(target, key, _matched(cells, target.values(key))) for target, key in options]
        target, key, found = max(tried, key=lambda each: (each[2].height, _is_neighbour(table, each[0])))
        unmatched, noun = _unmatched(cells, found), target.nouns[0].replace("_", " ")
        if found.height and (_nearly_all(found, unmatched) or field in hinted | declared):
            links[field] = Link(relation_of(field, table, target.nouns[0]), found)
            sheet.note(f"{column.header} links to {noun} by {key.lstrip('#')}.")
            if len(unmatched):
                some = f"{len(unmatched):,} of its values, such as {unmatched[0]!r}"
                sheet.note(f"in {column.header}, {some}, match no single row and stay as typed.")
        elif found.height > len(unmatched) or field in hinted:
            sheet.note(f"{column.header} is no link to {noun}, which lacks {len(unmatched):,} of its values.")
    return links


def links_back(table: Table, earlier: Sequence[Target]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Relations from rows loaded before, such as orders with a `customer_id`, to this table: `SUBJECT` and `target`."""
    own = as_target(table)
    for source in earlier if table.key else ():
        for field in source.fields:
            words = subject_words(field)
            if field != NAME and _is_about(words, own) and not _is_about(words, source):
                held = source.values(field)
                cells = held.select("o").unique()
                found = _matched(cells, own.values(own.fields[0]))
                if found.height and _nearly_all(found, _unmatched(cells, found)):
                    table.sheet.note(f"the {field} of each {source.name} that was loaded before links to it.")
                    yield _shortened(field, own.nouns[0]), held.join(found, on="o")


def _unmatched(cells: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
    return cells.join(found, on="o", how="anti").filter(~pl.col("o").str.contains(MISSING))["o"].sort()


def _nearly_all(found: pl.DataFrame, unmatched: pl.Series) -> bool:
    is_slip = len(unmatched) == 1 and found.height >= _MATCHES_PER_SLIP
    return is_slip or found.height >= _NEARLY_ALL * (found.height + len(unmatched))


def _is_about(words: list[str], target: Target) -> bool:
    return bool(words) and any(stands_for(words[-1], noun.split("_")[-1]) for noun in target.nouns)


def _is_neighbour(table: Table, target: Target) -> bool:
    return target.table is not None and target.table.sheet.place == table.sheet.place


def relation_of(field: str, table: Table, noun: str) -> str:
    short = _shortened(field, noun)
    return field if short in table.columns else short


def _shortened(field: str, noun: str) -> str:
    """`customer_id` leads to the customer, and a bare `sku` to the `noun` that has it."""
    short = "_".join(word for word in field.split("_") if word not in KEY_WORDS) or noun
    return field.removesuffix("id") if short == field and is_key_header(field) else short


def _matched(cells: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    # A column of whole numbers with gaps comes out of pandas as 1.0.
    key = pl.col("o").str.to_lowercase().str.replace(r"^([0-9]+)\.0$", "${1}")
    exact = cells.join(values.filter(pl.col("o").is_unique()), on="o")
    if exact.height < cells.height:
        rows = values.select(SUBJECT, key=key).filter(pl.col("key").is_unique())
        loose = cells.join(exact, on="o", how="anti").with_columns(key=key).join(rows, on="key")
        exact = pl.concat([exact, loose.drop("key")])
    return exact.rename({SUBJECT: "target"})


def _hinted(table: Table, reference: str, targets: Sequence[Target]) -> list[tuple[Target, str]]:
    name, _, column = reference.rpartition(".")
    for wanted, field in ((reference, None), (name, identifier(column))):
        named = [each for each in targets if name_key(wanted) in map(name_key, (each.name, *each.nouns))]
        options = [
            (each, own)
            for each in named
            for own in ([field] if field else each.fields)
            if own in each.fields or (each.table and own in each.table.columns)
        ]
        if options:
            return options
    known = ", ".join(dict.fromkeys(target.name for target in targets))
    raise table.sheet.error(
        None, f"the hints link to {reference!r}, which is no table or column. The tables are {known}.", ""
    )


def _fitting(table: Table, column: Column, targets: Sequence[Target]) -> Iterator[tuple[Target, str]]:
    field, words = column.field, subject_words(column.field)
    # `orders` and `order_count` hold amounts, whichever keys they happen to equal.
    if column.kind == "number" and is_plural(field.split("_")[-1]) and not is_key_header(field):
        return
    for target in targets:
        is_own = target.table is table
        if is_own and (field == table.key or field in (*table.name, *table.aliases)):
            continue
        nouns = [noun.split("_")[-1] for noun in target.nouns]
        are_people = not PEOPLE.isdisjoint(nouns) or (target.table is not None and len(target.table.name) > 1)
        roles = OWN_ROLES if is_own else END_ROLES
        roles |= PERSON_ROLES if are_people else frozenset()
        by_role = not roles.isdisjoint(words[:1] if words[:1] in (["report"], ["assigned"]) else words[-1:])
        by_noun = _is_about(words, target) and not (is_own and len(words) == 1)
        # A key that says whose it is, such as `sku` or `emp_no`, has the same header wherever it is used.
        by_header = not is_own and target.fields[:1] == [field] and (bool(words) or field == "sku")
        if by_role or by_noun or by_header:
            keys = [key for key in target.fields if not (is_own and key == field)]
            yield from ((target, key) for key in keys if column.kind == "text" or is_key_header(key))
