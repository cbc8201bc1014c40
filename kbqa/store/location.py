"""Where a knowledge base is: a file, a PostgreSQL database or a SPARQL endpoint."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kbqa.errors import InputError

if TYPE_CHECKING:
    from kbqa.store.protocol import KnowledgeBase

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9]+)(?:\+\w+)?:/(/?)")
_KINDS: dict[str, Literal["postgresql", "endpoint"]] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "http": "endpoint",
    "https": "endpoint",
}


def without_secrets(url: str) -> str:
    """The URL without its user, password and parameters. A password may hold any character, so the last @ counts."""
    scheme, _, rest = url.partition("://")
    if re.search(r"\?(?:[^@]*&)?\w+=[^&]*@", rest):
        return f"{scheme}://..."  # That @ may end a password or lie inside a secret parameter.
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def real_path(path: str | os.PathLike[str]) -> Path:
    """As `Path.resolve`, which before Python 3.13 raises RuntimeError for a link that leads to itself."""
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class Location:
    """Its `str` is safe to print; its `address` may hold a password."""

    kind: Literal["file", "postgresql", "endpoint"]
    address: str = field(repr=False)

    @classmethod
    def of(cls, kb: str | os.PathLike[str] | Location) -> Location:
        if isinstance(kb, Location):
            return kb
        address = os.fspath(kb)
        if not address:
            raise InputError("the knowledge base's name is empty")
        match = _SCHEME.match(address)
        if match is None or not (match[2] or match[1].lower() in _KINDS):
            return cls("file", address)
        scheme = match[1].lower()
        if scheme not in _KINDS:
            raise InputError(
                f"a knowledge base is a file, a postgresql:// URL or an http(s):// endpoint, not {scheme}://"
            )
        if not match[2]:
            raise InputError(f"an address starts with {scheme}://, and must be given as a string, not as a Path")
        return cls(_KINDS[scheme], f"{scheme}://{address[match.end() :]}")

    @property
    def path(self) -> Path | None:
        return Path(self.address) if self.kind == "file" else None

    def absolute(self) -> Location:
        """The same place, whatever the working folder becomes."""
        return self if self.path is None else Location("file", str(self.path.absolute()))

    def open(self) -> KnowledgeBase:
        if self.kind == "endpoint":
            from kbqa.store.endpoint import EndpointStore

            return EndpointStore(self.address)
        from kbqa.store.reading.sql import SqlStore

        return SqlStore(self)

    def __str__(self) -> str:
        return self.address if self.kind == "file" else without_secrets(self.address)
