"""Files of Wikidata entities: the dump, one entity a line without its brackets, or a single JSON document."""

import re
from collections.abc import Iterator

import msgspec
import polars as pl

from kbqa.kb_loader.source import LINE_BYTES, Source
from kbqa.kb_loader.wikidata.entities import Entity
from kbqa.kb_loader.wikidata.truthy import Row, entity_rows
from kbqa.store.batches import Triples

_COLUMNS = dict.fromkeys(["s", "p", "o", "qualifier"], pl.String)
# An object whose first key is on the line of its brace, unlike in JSON that was laid out for reading.
_BY_LINES = re.compile(rb'\s*(\[[ \t]*[\r\n]\s*)?\{[ \t]*"')
# msgspec's own errors are ValueErrors.
_INVALID = (ValueError, RecursionError)

_ENTITY = msgspec.json.Decoder(Entity)
_DOCUMENT = msgspec.json.Decoder(Entity | list[Entity])


def read_wikidata(source: Source) -> Iterator[Triples]:
    with source.open(tracked=False) as stream:
        head = stream.read(1024)
    if _BY_LINES.match(head) or re.match(rb"\s*\[[ \t]*[\r\n]+[^\s{]", head):
        yield from _read_lines(source)
    elif head.strip():
        yield _read_document(source)


def _read_lines(source: Source) -> Iterator[Triples]:
    in_list = False
    for lines in source.lines():
        rows: list[Row] = []
        for number, text in lines.select("line", "text").iter_rows():
            bare = text.strip().removesuffix(",")
            if bare == ("]" if in_list else "["):
                in_list = not in_list
                continue
            try:
                rows += entity_rows(_ENTITY.decode(bare))
            except _INVALID as error:
                source.reject_line(number, text, _problem(error))
        yield _triples(rows)
    if in_list:
        raise source.error(None, "the file is cut: its last line is not `]`. If you cut it on purpose, add that line.")


def _read_document(source: Source) -> Triples:
    with source.open() as stream:
        content = stream.read(LINE_BYTES + 1)
    if len(content) > LINE_BYTES:
        raise source.error(
            None, f"above {LINE_BYTES >> 20} MB, Wikidata's JSON needs one entity a line, as in the dump."
        )
    try:
        found = _DOCUMENT.decode(content)
        return _triples(
            [row for entity in (found if isinstance(found, list) else [found]) for row in entity_rows(entity)]
        )
    except _INVALID as error:
        raise source.error(None, _problem(error)) from error


def _problem(error: Exception) -> str:
    return "not a Wikidata entity: " + ("it is nested too deeply" if isinstance(error, RecursionError) else str(error))


def _triples(rows: list[Row]) -> Triples:
    return Triples(pl.DataFrame({name: [row[n] for row in rows] for n, name in enumerate(_COLUMNS)}, _COLUMNS))
