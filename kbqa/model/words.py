"""A question's words, and the few closed word classes that the code relies on."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

from kbqa.names import name_key

LONGEST_QUESTION = 2000

# Word positions: from the first up to, but not including, the second.
Span = tuple[int, int]

_WORD = re.compile(
    r"\d{4}-\d\d-\d\d(?!\d)"
    r"|\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![^\W_])"
    r"|(?<=\w)['’][sS]\b"
    r"|(?:[^\W_]|[\u0300-\u036f])+(?:(?<=\d)\.\d[^\W_]*)*[+#]*"
    r"|\S"
)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a about all also am an and any are as at be been being both but by can could did do does each either for from
    had has have he her here him his how i if in into is it its me many much my no nor not of on one or our s she
    should so some such t than that the their them then there these they this those to too us was we were what whats
    when where which who whom whose why will with would you your"""
)


@lru_cache(maxsize=100_000)
def singular(word: str) -> str:
    """A word without its regular plural ending."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


@lru_cache(maxsize=100_000)
def name_sense(name: str) -> str:
    """The same for `birth place`, `birthplaces` and `place of birth`: their letters, less "of" and plurals."""
    return "".join(sorted("".join(singular(word) for word in name.split() if word not in ("of", "the", "has"))))


_key = lru_cache(maxsize=100_000)(name_key)


@dataclass(frozen=True)
class Sentence:
    """A question cut into words; each punctuation mark and possessive ending is a word too."""

    text: str
    words: tuple[str, ...]
    offsets: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, text: str) -> "Sentence":
        matches = list(_WORD.finditer(text))
        words = tuple(unicodedata.normalize("NFKC", match[0]) for match in matches)
        return cls(text, words, tuple(match.span() for match in matches))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each word's name key, which is empty for punctuation."""
        return tuple(map(_key, self.words))

    @cached_property
    def shapes(self) -> tuple[int, ...]:
        """0 for most words, 1 for `Word`, 2 for `WORD`. Capitals say nothing at the start or in a shouted question."""
        if self.text.isupper():
            return (0,) * len(self.words)
        return tuple(
            2 if len(word) > 1 and word.isupper() else int(position > 0 and word[0].isupper())
            for position, word in enumerate(self.words)
        )

    def characters(self, span: Span) -> tuple[int, int]:
        return self.offsets[span[0]][0], self.offsets[span[1] - 1][1]

    def typed(self, span: Span) -> str:
        return self.text[slice(*self.characters(span))]

    def span_at(self, start: int, end: int) -> Span | None:
        """The words that overlap a range of characters, less punctuation at either end."""
        inside = [i for i, (left, right) in enumerate(self.offsets) if left < end and right > start and self.keys[i]]
        return (inside[0], inside[-1] + 1) if inside else None

    def find(self, name: str) -> Span | None:
        """Where a name is written, whatever its case and punctuation."""
        wanted = name_key(name)
        for start, first in enumerate(self.keys):
            joined = ""
            for end in range(start, len(self.keys) if first else 0):
                joined += self.keys[end]
                if joined == wanted:
                    return start, end + 1
                if not wanted.startswith(joined):
                    break
        return None


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
