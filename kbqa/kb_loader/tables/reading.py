"""Reads all the tables of one load together, since they may link to each other."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from kbqa.errors import InputError
from kbqa.hints import HintsFile, TableHints
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.tables.database import Stored, read_stored
from kbqa.kb_loader.tables.earlier import earlier_targets, stored_links
from kbqa.kb_loader.tables.graphs import Graph, graph_headers
from kbqa.kb_loader.tables.layout import Layout, find_layout, read_sheet, table_hints, table_name
from kbqa.kb_loader.tables.links import as_target, find_links, links_back
from kbqa.kb_loader.tables.sheet import identifier
from kbqa.kb_loader.tables.table import SUBJECT, Table, decide, iri
from kbqa.kb_loader.tables.triples import describe, facts, table_triples
from kbqa.kb_loader.tables.versions import refuse_other_version
from kbqa.names import local_name, name_key
from kbqa.store.batches import Batch, Triples
from kbqa.store.protocol import KnowledgeBase


def read_tables(
    sources: Sequence[Source], hints: HintsFile | None, *, earlier: KnowledgeBase | None = None, removing: bool = False
) -> Iterator[Batch]:
    """`earlier` is the KB as it stands. It is read before the first batch is given."""
    if not sources:
        return
    base = sources[0].base
    with _scratch() as folder:
        graph, plain = Graph(base), []
        for source, layout in _layouts(sources, hints):
            headers = graph_headers(layout.headers) if source.asked_format != "table" else None
            if headers is None and source.asked_format in ("neo4j", "gremlin"):
                raise source.error(
                    layout.line, "a graph's header needs :ID, :START_ID and :END_ID, ~id, or ~from and ~to."
                )
            sheet = read_sheet(source, layout, table_hints(source, hints), folder)
            sheet.hidden = _hidden(hints)
            if headers:
                graph.add(source, sheet, headers)
            elif sheet.rows.count:
                plain.append(decide(sheet, base))
        _note_unused(hints, [name for source in sources for name in (source.name, table_name(source))], sources[0].note)

        tables = [*plain, *graph.tables]
        loaded = {noun for table in tables for noun in table.types}
        before = [] if earlier is None else [t for t in earlier_targets(earlier, base) if t.nouns[0] not in loaded]
        targets = [*map(as_target, tables), *before]
        links = {}
        for table in tables:
            table.sheet.note(describe(table))
            links[table] = find_links(table, targets, {})
            if earlier is not None and not removing:
                refuse_other_version(earlier, table, base)
        from_kb = [
            Triples(facts(pairs, pl.col(SUBJECT), iri(base, "property", relation), pl.col("target")))
            for table in plain
            for relation, pairs in links_back(table, before)
        ]
        if removing and earlier is not None:
            from_kb += [batch for table in tables for batch in stored_links(earlier, table, base)]
        yield from from_kb
        for table in tables:
            # What was a link in one load was text in another, so a removal takes out both.
            yield from table_triples(table, {} if removing and earlier is not None else links[table], base)
        yield from graph.triples()


def _layouts(sources: Sequence[Source], hints: HintsFile | None) -> Iterator[tuple[Source, Layout]]:
    """Neo4j lets a header stand in a file of its own: `films_header.csv` heads `films.csv` and `films-part2.csv`."""
    heads = {}
    for source in sources:
        name = name_key(table_name(source))
        if "header" in name and (layout := find_layout(source, TableHints())) and graph_headers(layout.headers):
            heads[re.sub("headers?", "", name)] = (source, layout.headers)
    for source in sources:
        name = name_key(table_name(source))
        head, headers = heads.get(re.sub(r"(part|data)?\d*$", "", name), (source, None))
        if layout := find_layout(source, table_hints(source, hints), None if head is source else headers):
            yield source, layout


def read_database(
    url: str, base: str, hints: HintsFile | None, note: Callable[[str], None], earlier: KnowledgeBase | None = None
) -> Iterator[Batch]:
    with _scratch() as folder:
        found = read_stored(url, hints, note, folder)
        _note_unused(hints, [each.sheet.name for each in found], note)
        for each in found:
            each.sheet.hidden = _hidden(hints)
        stored = {each.sheet.name.lower(): each for each in found if each.sheet.rows.count}
        tables = {
            name: decide(each.sheet, base, key=each.key[0] if len(each.key) == 1 else None)
            for name, each in stored.items()
        }
        if earlier is not None:
            for table in tables.values():
                refuse_other_version(earlier, table, base)
        targets = {name: as_target(table) for name, table in tables.items()}
        for name, table in tables.items():
            table.sheet.note(describe(table))
            declared = {}
            for fields, other, theirs in _foreign_keys(stored[name], stored, tables):
                if len(fields) == 1:
                    declared[fields[0]] = (targets[other], theirs[0])
                else:
                    yield from _compound_link(table, fields, tables[other], theirs, base)
            yield from table_triples(table, find_links(table, list(targets.values()), declared), base)


def _foreign_keys(
    own: Stored, stored: dict[str, Stored], tables: dict[str, Table]
) -> Iterator[tuple[list[str], str, list[str]]]:
    """SQLite keeps foreign keys to tables and columns that do not exist."""
    for key in own.foreign_keys:
        if other := stored.get(name := key.table.lower()):
            theirs = [other.fields.get(column.lower(), "") for column in key.columns] or other.key
            held = set(key.fields) <= set(tables[own.sheet.name.lower()].columns) and set(theirs) <= set(
                tables[name].columns
            )
            if held and len(theirs) == len(key.fields):
                yield key.fields, name, theirs


def _compound_link(table: Table, fields: list[str], other: Table, theirs: list[str], base: str) -> Iterator[Triples]:
    table.sheet.note(f"{' + '.join(table.sheet.headers[field] for field in fields)} links to {other.sheet.name}.")
    rows = other.rows.read(SUBJECT, *theirs).rename({SUBJECT: "#target"})
    for block in table.rows.blocks([SUBJECT, *fields]):
        joined = block.join(rows, left_on=fields, right_on=theirs)
        yield Triples(facts(joined, pl.col(SUBJECT), iri(base, "property", other.types[0]), pl.col("#target")))


def _hidden(hints: HintsFile | None) -> set[str]:
    return {identifier(local_name(reference)) for reference in hints.hints.hide} if hints else set()


def _note_unused(hints: HintsFile | None, names: list[str], note: Callable[[str], None]) -> None:
    known = set(map(name_key, names))
    if hints and (unused := [name for name in hints.tables if name_key(name) not in known]):
        note(f"{hints.path.name} has settings for {', '.join(unused)}, which this load does not hold.")


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="kbqa-") as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(
            f"Cannot keep the tables in a temporary folder: {error}. Set TMPDIR to one with room."
        ) from error
