"""Hints: what a KB's owner tells kbqa about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kbqa.errors import InputError

TABLE_KEYS = ("relations", "classes", "entities")
LIST_KEYS = ("names", "hide", "scope")


@dataclass(frozen=True)
class Hints:
    """Hints with every reference resolved to a full IRI."""

    # Other wordings, by the IRI of a relation, class or entity.
    relations: dict[str, tuple[str, ...]] = field(default_factory=dict)
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    entities: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Properties whose values are names, best first.
    names: tuple[str, ...] = ()
    # Properties that no answer may use or show.
    hide: tuple[str, ...] = ()
    # Names for all that the KB covers, such as the company whose data it is. In a question they narrow nothing.
    scope: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Hints:
        """Hints from parsed TOML or JSON, where one string may stand for a list of one."""
        fields: dict[str, Any] = {}
        for key, value in data.items():
            if key in LIST_KEYS:
                fields[key] = _strings(value, f"`{key}`")
            elif key not in TABLE_KEYS:
                raise InputError(f"unknown key {key!r}. The keys are {', '.join(LIST_KEYS + TABLE_KEYS)}.")
            elif isinstance(value, dict):
                fields[key] = {name: _strings(value[name], f"{name!r} under `{key}`") for name in value}
            else:
                raise InputError(f"`{key}` must be a table: write [{key}] on a line above its entries.")
        return cls(**fields)


class HintsFile(NamedTuple):
    """Hints as written, whose references may still be local names or labels."""

    path: Path
    hints: Hints


def read_hints(path: Path) -> HintsFile:
    # Answering imports this module and reads no TOML.
    import tomllib

    try:
        return HintsFile(path, Hints.from_dict(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def _strings(value: Any, place: str) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str) and item.strip() for item in items):
        advice = " Put a key that has a dot in quotes." if isinstance(value, dict) else ""
        raise InputError(f"{place} must be a text or a list of texts, none of them empty, not {value!r}.{advice}")
    return tuple(item.strip() for item in items)
