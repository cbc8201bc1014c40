"""Pairs each input with its reader."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from kbqa.hints import HintsFile
from kbqa.kb_loader.delimited import is_triples, read_delimited, read_freebase
from kbqa.kb_loader.formats import FORMATS, HEAD_BYTES, TABLE_FORMATS, content_format, extension_format
from kbqa.kb_loader.inputs import Database
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.rdf import read_rdf
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Batch
from kbqa.store.protocol import KnowledgeBase


@dataclass
class Reading:
    """Batches that are yet to be read, from one file or database, or from all the tables together."""

    name: str
    batches: Iterator[Batch]
    sources: Sequence[Source] = ()
    of_names: bool = False
    # Said if it turns out to hold nothing.
    advice: str = ""
    notes: list[str] = field(default_factory=list)
    rows: int = 0


def dump_readings(
    sources: Sequence[Source], hints: HintsFile | None, earlier: Callable[[], KnowledgeBase | None], *, removing: bool
) -> Iterator[Reading]:
    """`earlier` opens the KB as it is, since a table may link to one that was loaded before."""
    formats = {source: _format_of(source) for source in sources}
    tables = [source for source in sources if formats[source] in TABLE_FORMATS]
    if tables:
        from kbqa.kb_loader.tables import read_tables

        # They come first, while the load has written nothing that could lock their reader out of the KB.
        batches = read_tables(tables, hints, earlier=earlier(), removing=removing)
        yield Reading(", ".join(source.name for source in tables), batches, tables)
    for source, format in formats.items():
        if format not in TABLE_FORMATS:
            advice = " JSON is read as JSON-LD, which needs an @context. Other JSON gives nothing."
            yield Reading(source.name, _batches(source, format), [source], advice=advice * (format == "jsonld"))


def database_reading(database: Database, base: str, hints: HintsFile | None, earlier: KnowledgeBase | None) -> Reading:
    from kbqa.kb_loader.tables import read_database

    notes: list[str] = []
    return Reading(database.shown_as, read_database(database.url, base, hints, notes.append, earlier), notes=notes)


def names_reading(source: Source) -> Reading:
    return Reading(source.name, read_names(source), [source], of_names=True)


def _format_of(source: Source) -> str:
    format = source.asked_format or extension_format(source.path)
    if format in (None, "jsonld", "wikidata"):
        with source.open(tracked=False) as stream:
            head = stream.read(HEAD_BYTES)
        if format is None:
            format = content_format(head) if head.strip() else "ntriples"
        elif content_format(head) == "wikidata":
            # `--format json` and `.json` may mean either.
            format = "wikidata"
    if format is None:
        told = "its content does not" if source.shown_as != str(source.path) else "the extension does not"
        raise source.error(None, f"{told} tell its format. Give --format as one of {', '.join(FORMATS)}.")
    return "table" if format == "triples" and not source.asked_format and not is_triples(source) else format


def _batches(source: Source, format: str) -> Iterator[Batch]:
    if format == "wikidata":
        from kbqa.kb_loader.wikidata.reader import read_wikidata

        return read_wikidata(source)
    if format == "triples":
        return read_delimited(source)
    return read_freebase(source) if format == "fb2m" else read_rdf(source, format)
