"""Storing vocabularies, and naming kept work."""

import hashlib
import json
import lzma
from collections.abc import Sequence
from pathlib import Path

from kbqa.relation.sets.vocabulary import Entry


def write_entries(folder: Path, name: str, entries: Sequence[Entry], groups: Sequence[Sequence[str]] = ()) -> None:
    (folder / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps([entries, groups]).encode()))


def run_name(*given: object) -> str:
    """A name for kept work, which differs whenever its data or settings do."""
    return hashlib.sha256(json.dumps(given).encode()).hexdigest()[:16]
