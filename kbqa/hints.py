"""Hints: what a KB's owner tells kbqa about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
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
        found: dict[str, Any] = {}
        for key, value in data.items():
            if key in LIST_KEYS:
                found[key] = _strings(value, f"`{key}`")
            elif key not in TABLE_KEYS:
                raise InputError(f"unknown key {key!r}. The keys are {', '.join(LIST_KEYS + TABLE_KEYS)}, tables.")
            elif isinstance(value, dict):
                found[key] = {name: _strings(value[name], f"{name!r} under `{key}`") for name in value}
            else:
                raise InputError(f"`{key}` must be a table: write [{key}] on a line above its entries.")
        return cls(**found)


@dataclass(frozen=True)
class TableHints:
    """Overrides for what a load decides about one table. None, or no entry, leaves a decision to the load."""

    separator: str | None = None
    # The header's line, or the column names of a file that has none.
    header: int | tuple[str, ...] | None = None
    # Whether the last row is a total.
    total: bool | None = None
    # What a row is.
    type: str | None = None
    name: tuple[str, ...] | None = None
    aliases: tuple[str, ...] | None = None
    key: str | None = None
    dates: str | None = None
    # Where the hundred years begin that two digits may stand for.
    first_year: int | None = None
    decimal: str | None = None
    skip: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    lists: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, table: str, data: Any) -> TableHints:
        if not isinstance(data, dict):
            raise InputError(f"write [tables.NAME] on a line above `{table}`, where NAME is the table's.")
        known = [each.name for each in fields(cls)]
        if unknown := [key for key in data if key not in known]:
            raise InputError(f"unknown key {unknown[0]!r} under [tables.{table}]. The keys are {', '.join(known)}.")
        return cls(**{key: _setting(key, value, f"`{key}` under [tables.{table}]") for key, value in data.items()})


def _setting(key: str, value: Any, place: str) -> Any:
    if key in ("name", "aliases", "skip", "text") or (key == "header" and isinstance(value, list)):
        return _strings(value, place)
    is_text = isinstance(value, str) and bool(value.strip())
    is_count = type(value) is int and 0 < value < 10_000
    by_column = isinstance(value, dict) and all(isinstance(each, str) and each for each in value.values())
    fits, expected = {
        "separator": (isinstance(value, str) and len(value) == 1 and value not in '"\r\n ', "one character"),
        "header": (is_count, "a line number or a list of column names"),
        "total": (isinstance(value, bool), "true or false"),
        "dates": (value in ("day-first", "month-first"), '"day-first" or "month-first"'),
        "first_year": (is_count, "a year"),
        "decimal": (value in (".", ","), '"." or ","'),
        "lists": (by_column, 'like { skills = ";" }'),
        "links": (by_column, 'like { manager = "staff.id" }'),
    }.get(key, (is_text, "a text"))
    if not fits:
        raise InputError(f"{place} must be {expected}, not {value!r}.")
    return value


class HintsFile(NamedTuple):
    """Hints as written, whose references may still be local names or labels."""

    path: Path
    hints: Hints
    # By table name. They bear on how a table is read, so they are not stored.
    tables: Mapping[str, TableHints] = {}


def read_hints(path: Path) -> HintsFile:
    # Answering imports this module and reads no TOML.
    import tomllib

    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        tables = data.pop("tables", {})
        if not isinstance(tables, dict):
            raise InputError("`tables` must hold tables: write [tables.NAME] on a line above each one's entries.")
        return HintsFile(
            path, Hints.from_dict(data), {name: TableHints.from_dict(name, tables[name]) for name in tables}
        )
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
