"""One load: every file through its reader and into one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

import pyoxigraph as ox

from kbqa.errors import InputError, StoreError
from kbqa.hints import read_hints
from kbqa.kb_loader.delimited import read_delimited, read_freebase
from kbqa.kb_loader.documents import SYNTAXES, read_document
from kbqa.kb_loader.formats import format_of
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.ntriples import read_lines
from kbqa.kb_loader.report import LoadReport
from kbqa.kb_loader.source import Source
from kbqa.names import local_name
from kbqa.store import database
from kbqa.store.batches import Batch, Triples
from kbqa.store.name_inference import NameRule
from kbqa.store.writer import Progress, Writer

DEFAULT_BASE = "http://kbqa.invalid/"
_CLASSES_SHOWN = 4
_CHOICES_SHOWN = 20

StrPath = str | PathLike[str]


def load(
    files: StrPath | Iterable[StrPath],
    kb: StrPath,
    *,
    names: StrPath | Iterable[StrPath] | None = None,
    format: str | None = None,
    base: str | None = None,
    hints: StrPath | None = None,
    progress: Progress | None = None,
) -> LoadReport:
    """Add `files` to the KB file `kb`, creating it if need be. A load that fails leaves it as it was.

    `names` is one or more files of ids and their names, and `hints` a TOML file that replaces the earlier hints.
    `format` overrides the extensions of `files`, and `base` is the IRI under which bare names and relative IRIs go.
    `progress` is called with a stage's name, how much of it is done and how much there is.
    """
    base = _checked_base(base or DEFAULT_BASE)
    progress = progress or (lambda stage, done, total: None)
    dumps = [Source(path, base) for path in _paths(files)]
    name_files = [Source(path, base) for path in _paths(names or ())]
    readers = {source: _reader(source, format) for source in dumps} | {s: read_names(s) for s in name_files}
    written_hints = None if hints is None else read_hints(Path(hints))
    if not readers and written_hints is None:
        raise InputError("There is nothing to load. Give a dump, a names file or a hints file.")
    if not readers and not database.exists(Path(kb)):
        raise StoreError(f"There is no knowledge base at {kb} to apply the hints to. Load a dump first.")

    rows = dict.fromkeys(readers, 0)
    with database.transaction(Path(kb)) as transaction:
        writer = Writer(transaction, progress)
        done, size = 0, sum(source.size for source in readers)
        for source, batches in readers.items():
            progress("reading", done, size)
            for batch in batches:
                writer.add(batch)
                if isinstance(batch, Triples) or source in name_files:
                    rows[source] += batch.frame.height
                progress("reading", done + source.position(), size)
            if not rows[source]:
                source.note(f"it holds no {'names' if source in name_files else 'triples'}.")
                if ".json" in source.path.suffixes:
                    source.note("JSON is read as JSON-LD, which needs an @context. Other JSON gives nothing.")
            done += source.size
        writer.finish(written_hints)

    return LoadReport(
        read=sum(rows[source] for source in dumps),
        added=writer.triples_added,
        total=writer.triples,
        names=sum(rows[source] for source in name_files),
        notes=(*dict.fromkeys(note for source in readers for note in source.notes), *_describe(writer.name_rules)),
    )


def _paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(path) for path in given]


def _checked_base(base: str) -> str:
    try:
        return ox.NamedNode(base).value
    except ValueError as error:
        raise InputError(f"The base {base!r} is not a full IRI such as http://example.org/: {error}.") from error


def _reader(source: Source, asked: str | None) -> Iterator[Batch]:
    format = format_of(source.path, asked)
    if format in SYNTAXES:
        return read_document(source, SYNTAXES[format])
    if format == "triples":
        return read_delimited(source, is_triples=asked is not None)
    if format == "fb2m":
        return read_freebase(source)
    return read_lines(source, quads=format == "nquads")


def _describe(rules: list[NameRule]) -> Iterator[str]:
    choices = defaultdict(list)
    for rule in rules:
        kind = "Aliases" if rule.use == "alias" else "Names"
        properties = " + ".join(map(local_name, rule.properties))
        choices[kind, properties].append(local_name(rule.of_class or "") or "untyped nodes")
    ordered = sorted(choices.items(), key=lambda choice: choice[0][0] != "Names")
    for (kind, properties), named in ordered[:_CHOICES_SHOWN]:
        classes = list(dict.fromkeys(named))
        more = f" and {len(classes) - _CLASSES_SHOWN} more" if len(classes) > _CLASSES_SHOWN else ""
        yield f"{kind} of {', '.join(classes[:_CLASSES_SHOWN])}{more} come from {properties}."
    if len(choices) > _CHOICES_SHOWN:
        yield f"{len(choices) - _CHOICES_SHOWN} more properties give names or aliases."
