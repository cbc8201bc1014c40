"""A vocabulary: relations with their words, from a file or a knowledge base."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kbqa.errors import InputError
from kbqa.plan import Edge
from kbqa.relation.schema import Schema
from kbqa.relation.wording import iri_words
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import OWL, RDFS, TYPE_RELATIONS

MOST_RELATIONS = 50_000
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_FIELDS = {
    "id": ("id", "iri", "uri", "relation", "property", "predicate", "name"),
    "label": ("label", "name"),
    "description": ("description", "comment"),
    "aliases": ("aliases", "alias", "synonyms"),
}
_RDF = (".ttl", ".nt", ".nq", ".trig", ".rdf", ".owl", ".xml", ".jsonld")
_DELIMITERS = "\t,;"
_WIKIDATA_PROPERTY = re.compile(r"(?:wdt?:|https?://www\.wikidata\.org/(?:prop/direct|prop|entity)/)?(P\d+)")


class Entry(NamedTuple):
    id: str
    label: str
    description: str = ""
    aliases: tuple[str, ...] = ()


def unlabelled_property(entry: Entry) -> str | None:
    """The `P19` of a Wikidata property that came with no words of its own."""
    found = _WIKIDATA_PROPERTY.fullmatch(entry.id)
    return found[1] if found and entry.label.upper() == found[1] else None


def kb_vocabulary(kb: KnowledgeBase) -> list[Entry]:
    """The relations that a KB's facts use, less those that only type, label or hold it together."""
    schema = Schema(kb)
    _check_size(len(kb.relations()), "the knowledge base")
    entries = []
    for relation in (schema.relation(node) for node in kb.relations() if Edge(node) not in schema.hidden):
        if relation.iri not in TYPE_RELATIONS and not relation.iri.startswith((RDFS, OWL)):
            usual, *others = relation.words.wordings
            aliases = tuple(other.name for other in others)
            entries.append(Entry(relation.iri, usual.name, usual.context.partition(": ")[2], aliases))
    if not entries:
        raise InputError("the knowledge base has no relations to choose from")
    return sorted(entries)


def read_entries(folder: Path, name: str) -> tuple[list[Entry], list[list[str]]]:
    """The relations of a vocabulary in a model folder, and its groups of alternatives."""
    entries, groups = json.loads(lzma.decompress((folder / f"{name}.json.xz").read_bytes()))
    return [Entry._make([*words, tuple(aliases)]) for *words, aliases in entries], groups


def read_vocabulary(path: Path) -> list[Entry]:
    """The relations in a JSON, JSONL, CSV or text file, under any compression."""
    packed = path.suffix.lower() in _OPENERS
    extension = (path.with_suffix("") if packed else path).suffix.lower()
    if extension in _RDF:
        raise InputError(f"{path} is RDF: load it with its facts, and give that knowledge base as the vocabulary")
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the text is not UTF-8. Save the file as UTF-8.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    entries: dict[str, Entry] = {}
    for place, record in _records(path, text, extension):
        try:
            entry = _entry(record)
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}") from error
        if entries.setdefault(entry.id, entry) != entry:
            raise InputError(f"{path}, {place}: {entry.id} is listed twice, with different words")
        _check_size(len(entries), str(path))
    if not entries:
        raise InputError(f"{path} holds no relations")
    return list(entries.values())


def _check_size(relations: int, source: str) -> None:
    if relations > MOST_RELATIONS:
        raise InputError(f"{source} has more than {MOST_RELATIONS:,} relations, which is the limit for a vocabulary")


def _records(path: Path, text: str, extension: str) -> Iterator[tuple[str, Any]]:
    if extension == ".jsonl":
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"line {number}", _json(path, line, number)
    elif extension == ".json" or text.lstrip().startswith(("[", "{")):
        match _json(path, text, 1):
            case list(records) | {"relations": list(records)}:
                yield from ((f"relation {number}", record) for number, record in enumerate(records, 1))
            case dict(by_id):
                for key, words in by_id.items():
                    yield repr(key), _by_id(key, words)
            case _:
                raise InputError(f"{path} holds neither a list of relations nor an object from ids to their words")
    else:
        yield from _rows(path, text, extension)


def _json(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg})") from error
    except RecursionError as error:
        raise InputError(f"{path}: the JSON is nested too deeply") from error


def _by_id(key: str, words: Any) -> dict[str, Any]:
    if isinstance(words, dict):
        return words | {"id": key}
    label, *aliases = words if words and isinstance(words, list) else [words or None]
    return {"id": key, "label": label, "aliases": aliases}


def _rows(path: Path, text: str, extension: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Rows of id, label, description and aliases, or of the columns that a header names."""
    delimiter = max(_DELIMITERS, key=text.count) if extension == ".csv" else "\t"
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if extension == ".csv" else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    rows = [(line, cells) for line, cells in rows if any(cells) and not re.match(r"#(\s|$)", cells[0])]
    header = list(_FIELDS)
    for position, (_, cells) in enumerate(rows):
        if _is_header(names := [cell.lower() for cell in cells], alone=extension == ".csv" and position == 0):
            header, rows = names, rows[position + 1 :]
            break
        if sum(map(bool, cells)) > 1:
            break
    for line, cells in rows:
        if any(cells[len(header) :]):
            problem = f"expected at most {len(header)} fields, found {len(cells)}"
            raise InputError(f"{path}, line {line}: {problem}; quote a field that holds the separator")
        yield f"line {line}", dict(zip(header, cells, strict=False))


def _is_header(names: list[str], alone: bool) -> bool:
    """A lone `name` or `id` in a plain list is a relation, and so is a `name` labelled `name`."""
    known = {name for name in names if any(name in spellings for spellings in _FIELDS.values())}
    return not known.isdisjoint(_FIELDS["id"]) and (len(known) > 1 or (alone and names[0] in known))


def _entry(record: Any) -> Entry:
    if isinstance(record, str):
        record = {"id": record}
    if not isinstance(record, dict):
        raise ValueError("expected a relation's id, or an object with an id")
    given = {key.lower(): value for key, value in record.items() if value not in (None, "")}
    found = {
        field: next((given[name] for name in spellings if name in given), "") for field, spellings in _FIELDS.items()
    }
    aliases = found.pop("aliases")
    aliases = re.split(r"[|,;]", aliases) if isinstance(aliases, str) else aliases
    if not isinstance(aliases, list) or not all(isinstance(value, str) for value in (*found.values(), *aliases)):
        raise ValueError("the id, label, description and aliases must be text")
    identifier, label, description = (value.strip() for value in found.values())
    if not identifier:
        raise ValueError("the relation has no id")
    if identifier.startswith("<") and identifier.endswith(">"):
        identifier = identifier[1:-1]
    if label in ("", identifier):
        label = iri_words(identifier) or identifier
    return Entry(identifier, label, description, tuple(filter(None, map(str.strip, aliases))))
