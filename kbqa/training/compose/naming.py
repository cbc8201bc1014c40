"""Names for the things of an invented world."""

import re
from dataclasses import dataclass
from random import Random
from string import ascii_uppercase, digits

from kbqa.training.compose.lexicon import ClassEntry

_ONSETS = ("b", "br", "c", "d", "dr", "f", "g", "h", "k", "l", "m", "n", "p", "qu", "r", "s", "st", "t", "th", "v", "z")
_VOWELS = ("a", "e", "i", "o", "u", "a", "e", "o", "ia", "ou")
_ENDINGS = ("", "n", "r", "l", "s", "x", "nd", "th", "m", "ra", "na", "ck")


@dataclass(frozen=True)
class NamePool:
    """Real names to draw on. Where a list is empty, names are coined."""

    people: list[str]
    places: list[str]
    titles: list[str]
    organisations: list[str]


def _coined(rng: Random) -> str:
    syllables = (rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(rng.choice((1, 2, 2, 2, 3))))
    return ("".join(syllables) + rng.choice(_ENDINGS[1:])).capitalize()


def _expanded(pattern: str, rng: Random, pool: NamePool) -> str:
    """Fill a pattern: `#` is a digit, `?` a capital, and `{person}` and the like a name."""
    lists = {"person": pool.people, "place": pool.places, "title": pool.titles, "org": pool.organisations}

    def fill(match: re.Match[str]) -> str:
        slot = match[1]
        if slot is None:
            return rng.choice(digits if match[0] == "#" else ascii_uppercase)
        if lists.get(slot):
            return " ".join(rng.choice(lists[slot]).split())
        if slot == "person":
            return f"{_coined(rng)} {_coined(rng)}"
        return _coined(rng).lower() if slot == "word" else _coined(rng)

    return re.sub(r"\{(\w+)\}|[#?]", fill, pattern)


def member_names(entry: ClassEntry, count: int, rng: Random, pool: NamePool) -> list[str]:
    """Up to `count` distinct names for the members of a class."""
    if entry.naming == "value":
        return rng.sample(entry.names, min(count, len(entry.names)))
    patterns = entry.names or (f"{{{entry.naming}}}",)
    if entry.naming == "code":
        patterns = (rng.choice(patterns),)
    return list(dict.fromkeys(_expanded(rng.choice(patterns), rng, pool) for _ in range(2 * count)))[:count]
