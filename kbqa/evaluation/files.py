"""Reading benchmark files, with errors that name the file and the line."""

import bz2
import gzip
import io
import json
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kbqa.errors import InputError
from kbqa.kb_loader.formats import COMPRESSIONS
from kbqa.kb_loader.source import Source

_PACKERS: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def extension(path: Path) -> str:
    """The file's extension under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def read_text(path: Path) -> str:
    source = Source(path, base="")
    with source.open() as stream:
        try:
            with io.TextIOWrapper(stream, encoding="utf-8") as text:
                return text.read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise source.error(line, "the text is not UTF-8. Save the file as UTF-8.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        advice = "; a file of one object a line must end in .jsonl" if error.msg == "Extra data" else ""
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}){advice}") from error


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
        path.write_bytes(_PACKERS.get(path.suffix.lower(), bytes)(text.encode(errors="replace")))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
