"""One load: every source through its reader and into one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

import pyoxigraph as ox

from kbqa.aliases import Progress, StrPath
from kbqa.errors import InputError, StoreError
from kbqa.hints import HintsFile, read_hints
from kbqa.kb_loader.formats import named_format
from kbqa.kb_loader.inputs import Database, File, Inputs
from kbqa.kb_loader.languages import Languages
from kbqa.kb_loader.options import LoadOptions
from kbqa.kb_loader.readings import Reading, database_reading, dump_readings, names_reading
from kbqa.kb_loader.report import LoadReport
from kbqa.kb_loader.skipped import Skipped
from kbqa.kb_loader.source import Source
from kbqa.names import local_name
from kbqa.store.batches import Batch, Triples
from kbqa.store.location import Location
from kbqa.store.naming.rules import NameRule
from kbqa.store.protocol import KnowledgeBase
from kbqa.store.writing.writer import exists, writing

DEFAULT_BASE = "http://kbqa.invalid/"
_CLASSES_SHOWN = 4
_CHOICES_SHOWN = 20


def load(files: StrPath | Iterable[StrPath], kb: StrPath | Location, **options: Unpack[LoadOptions]) -> LoadReport:
    """Add `files` to `kb`, creating it if need be. A load that fails leaves it as it was.

    Each of `files` is a file, a folder, a database's URL, or "-" for standard input.
    """
    if unknown := sorted(options.keys() - LoadOptions.__optional_keys__):
        raise TypeError(f"load() got an unexpected keyword argument {unknown[0]!r}")
    location, change = Location.of(kb), _change(options)
    progress = options.get("progress") or (lambda stage, done, total: None)
    chosen, hints_path = options.get("languages"), options.get("hints")
    languages = None if chosen is None else Languages(chosen)
    hints = None if hints_path is None else read_hints(Path(hints_path))
    given = _listed(files)
    if change == "replace" and not given:
        raise InputError("Give the files that are to replace what the knowledge base holds.")
    if not given and not _listed(options.get("names")):
        if change == "remove":
            raise InputError("Give the files whose triples or names are to be removed.")
        if hints is None:
            raise InputError("There is nothing to load. Give a dump, a names file or a hints file.")
        if not exists(location):
            raise StoreError(f"There is no knowledge base at {location} to apply the hints to. Load a dump first.")

    with ExitStack() as cleanup:
        skipped = cleanup.enter_context(Skipped(_skipped_path(location))) if options.get("skip_invalid") else None
        readings, notes = _readings(given, location, hints, skipped, cleanup, options)
        size = sum(source.size for reading in readings for source in reading.sources)
        # A database has no size to go by.
        known_size = size if all(reading.sources for reading in readings) else None
        with writing(location, change, progress, known_size) as writer:
            for batch in _batches(readings, size, languages, progress):
                writer.add(batch)
            read = sum(reading.rows for reading in readings if not reading.of_names)
            if change == "replace" and not read:
                raise InputError(f"The files hold no triples to load, so {location} was not replaced.")
            writer.finish(hints)

    notes += [note for reading in readings for note in _notes(reading)]
    # A table has already said which columns name its rows.
    rules = [rule for rule in writer.name_rules if not writer.copied_to_names.issuperset(rule.properties)]
    return LoadReport(
        read=read,
        added=writer.triples_added,
        removed=writer.triples_removed,
        total=writer.triples,
        names=sum(reading.rows for reading in readings if reading.of_names),
        skipped=skipped.count if skipped else 0,
        skipped_to=skipped.path if skipped and skipped.count else None,
        notes=(*dict.fromkeys(notes), *(languages.notes() if languages else ()), *_describe(rules)),
    )


def _change(options: LoadOptions) -> Literal["add", "replace", "remove"]:
    if options.get("replace") and options.get("remove"):
        raise InputError("A load can replace or remove, but not both.")
    return "replace" if options.get("replace") else "remove" if options.get("remove") else "add"


def _listed(given: StrPath | Iterable[StrPath] | None) -> list[StrPath]:
    return [given] if isinstance(given, str | PathLike) else list(given or ())


def _skipped_path(location: Location) -> Path:
    kb = location.path or Path("kbqa")
    return kb.parent / f"{kb.stem}.skipped.txt"


def _checked_base(base: str) -> str:
    try:
        return ox.NamedNode(base).value
    except ValueError as error:
        raise InputError(f"The base {base!r} is not a full IRI such as http://example.org/: {error}.") from error


def _readings(
    given: list[StrPath],
    location: Location,
    hints: HintsFile | None,
    skipped: Skipped | None,
    cleanup: ExitStack,
    options: LoadOptions,
) -> tuple[list[Reading], list[str]]:
    """What there is to read, and notes on what was passed over."""
    base = _checked_base(options.get("base") or DEFAULT_BASE)
    format = named_format(asked) if (asked := options.get("format")) else None
    names = _listed(options.get("names"))
    if "-" in names and "-" in given:
        raise InputError("Standard input can hold facts or names, but not both.")
    own = [*map(Path, names), *([hints.path] if hints else [])]
    inputs = Inputs(cleanup, location.path, own, any_extension=format is not None)
    found = [part for one in given for part in inputs.expand(one)]
    name_files = [inputs.file(one) for one in names]

    def source(file: File, format: str | None = None) -> Source:
        return Source(file.path, base, asked_format=format, skipped=skipped, shown_as=file.shown_as)

    def earlier() -> KnowledgeBase | None:
        is_kept = not options.get("replace") and location.kind != "endpoint" and exists(location)
        return cleanup.enter_context(closing(location.open())) if is_kept else None

    dumps = [source(part, format) for part in found if isinstance(part, File)]
    databases, removing = [part for part in found if isinstance(part, Database)], options.get("remove", False)
    readings = [
        *dump_readings(dumps, hints, earlier, removing=removing),
        *(database_reading(part, base, hints, None if removing else earlier()) for part in databases),
        *(names_reading(source(file)) for file in name_files),
    ]
    if hints and hints.tables and not found:
        inputs.notes.append(f"{hints.path.name}: [tables] changed nothing. It applies to tables in the same command.")
    return readings, inputs.notes


def _batches(readings: list[Reading], size: int, languages: Languages | None, progress: Progress) -> Iterator[Batch]:
    done = 0
    for reading in readings:
        progress("reading", done, size)
        reached = 0
        for batch in reading.batches:
            if languages and isinstance(batch, Triples):
                batch = batch._replace(frame=languages.keep(batch.frame))
            if isinstance(batch, Triples) or reading.of_names:
                reading.rows += batch.frame.height
            yield batch
            # A reader that goes over its file twice does not move the bar back.
            reached = max(reached, sum(source.position() for source in reading.sources))
            progress("reading", done + reached, size)
        done += sum(source.size for source in reading.sources)


def _notes(reading: Reading) -> Iterator[str]:
    yield from (note for source in reading.sources for note in source.notes)
    yield from reading.notes
    if not reading.rows:
        yield f"{reading.name}: it holds no {'names' if reading.of_names else 'triples'}.{reading.advice}"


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
