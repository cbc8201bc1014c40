"""Keeps only the text that is in chosen languages."""

import re
from collections.abc import Iterable

import polars as pl

from kbqa.errors import InputError

_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*")


class Languages:
    """`en` keeps `en-GB` too, and `en-GB` keeps `en`. Text in no language or in all (`mul`) always stays."""

    def __init__(self, given: str | Iterable[str]) -> None:
        written = given if isinstance(given, str) else ",".join(given)
        self.tags = list(dict.fromkeys(written.lower().replace("_", "-").replace(",", " ").split()))
        if not self.tags or not all(map(_TAG.fullmatch, self.tags)):
            raise InputError(f"Give the languages as codes, such as en,de or pt-BR, not {written!r}.")
        self.dropped = 0
        self._seen: set[str] = set()

    def keep(self, triples: pl.DataFrame) -> pl.DataFrame:
        tags = [found[1:] for found in triples["qualifier"].unique().drop_nulls() if found.startswith("@")]
        wanted = {tag for tag in tags if tag == "mul" or any(_overlap(tag, chosen) for chosen in self.tags)}
        self._seen |= wanted
        unwanted = [f"@{tag}" for tag in tags if tag not in wanted]
        kept = triples.filter(~pl.col("qualifier").is_in(unwanted).fill_null(False)) if unwanted else triples
        self.dropped += triples.height - kept.height
        return kept

    def notes(self) -> list[str]:
        if not self.dropped:
            return []
        absent = [chosen for chosen in self.tags if not any(_overlap(tag, chosen) for tag in self._seen)]
        return [f"Left out {self.dropped:,} texts in other languages."] + [f"No text is in {tag}." for tag in absent]


def _overlap(one: str, other: str) -> bool:
    return f"{one}-".startswith(f"{other}-") or f"{other}-".startswith(f"{one}-")
