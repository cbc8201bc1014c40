"""The lexicon: domains and their wording, read from the TOML files in `data/`, whose notation `common.toml` gives."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from kbqa.training.compose.english import Verb


@dataclass(frozen=True)
class ClassEntry:
    key: str
    # How members are named: a pool, "value" for a category, or "code" for a text that identifies its owner.
    naming: str
    nouns: tuple[str, ...]
    # Keys of shared measures and links.
    extras: tuple[str, ...]
    # Members' names, or patterns for them.
    names: tuple[str, ...]
    subclasses: tuple[str, ...]


@dataclass(frozen=True)
class LinkEntry:
    subject: str
    object: str
    flags: str = ""
    # The object is the subject's `noun`, and the subject `verb`s the object. `back_` is the other way round.
    nouns: tuple[str, ...] = ()
    back_nouns: tuple[str, ...] = ()
    verbs: tuple[Verb, ...] = ()
    back_verbs: tuple[Verb, ...] = ()
    # What objects that share a subject are to each other, and subjects that share an object.
    fellow_objects: tuple[str, ...] = ()
    fellow_subjects: tuple[str, ...] = ()
    # Nouns for two steps forwards, and for two steps back.
    twice: tuple[str, ...] = ()
    back_twice: tuple[str, ...] = ()


@dataclass(frozen=True)
class MeasureEntry:
    nouns: tuple[str, ...]
    flags: str = ""
    low: float = 0
    high: float = 0
    unit: str = ""
    more: tuple[str, ...] = ()
    less: tuple[str, ...] = ()
    verbs: tuple[Verb, ...] = ()
    asks: tuple[str, ...] = ()

    @property
    def is_date(self) -> bool:
        return "d" in self.flags


@dataclass(frozen=True)
class Domain:
    name: str
    classes: tuple[ClassEntry, ...]
    links: tuple[LinkEntry, ...]


@dataclass(frozen=True)
class Lexicon:
    domains: tuple[Domain, ...]
    classes: dict[str, ClassEntry]
    links: dict[str, LinkEntry]
    measures: dict[str, MeasureEntry]


def _fields(line: str, count: int) -> tuple[list[str], list[tuple[str, ...]]]:
    """The words of a line's first field, and `count` further fields as comma-separated lists."""
    head, *rest = line.split("|")
    lists = [tuple(item.strip() for item in field.split(",") if item.strip()) for field in rest]
    return head.split(), lists + [()] * (count - len(lists))


def _class(line: str) -> ClassEntry:
    (key, naming, *extras), (nouns, names, subclasses) = _fields(line, 3)
    return ClassEntry(key, naming, nouns, tuple(extras), names, subclasses)


def _verbs(own: tuple[str, ...], opposite: tuple[str, ...] = ()) -> tuple[Verb, ...]:
    passives = [Verb.parse(text[:-1]).passive() for text in opposite if text.endswith("!")]
    return (*(Verb.parse(text.rstrip("!")) for text in own), *passives)


def _link(line: str) -> LinkEntry:
    (subject, target, *flags), (nouns, back_nouns, verbs, back_verbs, *rest) = _fields(line, 8)
    voices = _verbs(verbs, back_verbs), _verbs(back_verbs, verbs)
    return LinkEntry(subject, target, "".join(flags), nouns, back_nouns, voices[0], voices[1], *rest)


def _measure(line: str) -> MeasureEntry:
    (flags, low, high, *unit), (nouns, more, less, verbs, asks) = _fields(line, 5)
    return MeasureEntry(nouns, flags, float(low), float(high), " ".join(unit), more, less, _verbs(verbs), asks)


@cache
def lexicon() -> Lexicon:
    tables: dict[str, Any] = {}
    for file in sorted((files(__package__) / "data").iterdir(), key=lambda file: file.name):
        tables |= tomllib.loads(file.read_text(encoding="utf-8"))
    common, measures = tables.pop("common"), tables.pop("measures")
    return Lexicon(
        tuple(
            Domain(name, tuple(map(_class, table["classes"])), tuple(map(_link, table["links"])))
            for name, table in tables.items()
        ),
        {entry.key: entry for entry in map(_class, common["classes"])},
        {key: _link(line) for key, line in common["links"].items()},
        {key: _measure(line) for key, line in measures.items()},
    )
