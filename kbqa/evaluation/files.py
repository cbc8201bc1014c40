"""Reading benchmark files, with errors that name the file and the line."""

import bz2
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kbqa.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def extension(path: Path) -> str:
    """The file's extension under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_text(path: Path) -> str:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place in the file."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Report a record of the wrong shape as an error at `place`."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not valid JSON ({error.msg}, column {error.colno})") from error
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing") from error
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error
    except (TypeError, AttributeError) as error:
        raise InputError(f"{place}: a field has the wrong type ({error})") from error


def json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The object on each line, after its place in the file."""
    for place, line in numbered_lines(path):
        with reading(place):
            record = json.loads(line)
            if not isinstance(record, dict):
                raise ValueError("expected one JSON object a line")
        yield place, record


def tab_fields(line: str, *names: str) -> list[str]:
    """The line's tab-separated fields, one for each of `names`."""
    fields = line.split("\t", len(names) - 1)
    if len(fields) < len(names):
        raise ValueError(f"expected {len(names)} tab-separated fields ({', '.join(names)}), found {len(fields)}")
    return [field.strip() for field in fields]


def write_text(path: Path, text: str) -> None:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "wt", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
