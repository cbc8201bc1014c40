"""A question in the making: its random choices, the mentions marked in its text, and its final surface."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import TypeVar

from kbqa.training.compose.english import CARDINALS
from kbqa.training.compose.schema import Kind
from kbqa.training.script import Scripted, ScriptMove

T = TypeVar("T")
Moves = tuple[ScriptMove, ...]
Span = tuple[int, int]

# A mention sits between a private-use character that numbers it and `_CLOSE`, so text can be nested freely.
_FIRST, _CLOSE = 0xE000, "\uf8ff"
_MENTION = re.compile(f"([\ue000-\uefff])([^{_CLOSE}]*){_CLOSE}")
_ASKING = re.compile(
    r"(wh|how|in total|on average|is |are |was |were |do|did |can |could |\w+ wh)|.* (what|whom?|where|when|which \w+)$"
)
_CONTRACTIONS = (
    ("what is ", "what's "),
    ("who is ", "who's "),
    (" does not ", " doesn't "),
    (" do not ", " don't "),
    (" did not ", " didn't "),
    (" are not ", " aren't "),
    (" is not ", " isn't "),
    (" were not ", " weren't "),
)
_SLIPS = (
    ("what are the ", "what is the "),
    ("what is ", "whats "),
    (" does ", " do "),
    (" were ", " was "),
    (" is the ", " is "),
    (" of the ", " of "),
    (" have ", " has "),
    ("'s ", " 's "),
)


class UnsayableError(Exception):
    """The facts or words drawn so far make no question of the wanted form. The caller draws again."""


@cache
def _alternatives(text: str) -> list[str]:
    return text.split("|")


class Draft:
    def __init__(self, rng: Random, kinds: list[Kind], typed: bool) -> None:
        self.rng, self.kinds, self.typed = rng, kinds, typed
        # Kinds that questions can be about, repeated so that those with more to say come up more often.
        self.things = [
            kind
            for kind in kinds
            if not kind.is_value
            for _ in range(len(kind.arcs + kind.measures) * (1 if len(kind.members) < 13 else 2))
        ]
        self._mentions = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise UnsayableError
        return options[int(self.rng.random() * len(options))]

    def say(self, options: str, *values: str) -> str:
        """One of the `|`-separated templates, filled with `values`."""
        return self.pick(_alternatives(options)).format(*values)

    def mark(self, text: str) -> tuple[str, Span]:
        """`text` as a mention, and the stand-in for its span that `finish` resolves."""
        self._mentions = (self._mentions + 1) % 0x1000
        return chr(_FIRST + self._mentions) + text + _CLOSE, (self._mentions, self._mentions)

    def cardinal(self, number: int) -> tuple[str, Span]:
        return self.mark(CARDINALS[number] if number < len(CARDINALS) and self.chance(0.5) else str(number))

    def finish(self, text: str, moves: Moves) -> Scripted:
        pieces = _MENTION.split(self._surface(text))
        question, spans = pieces[0], {}
        for number, mention, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            spans[ord(number) - _FIRST] = (len(question), len(question) + len(mention))
            question += mention + after
        return Scripted(question, tuple(replace(m, span=spans[m.span[0]]) if m.span else m for m in moves))

    def _surface(self, text: str) -> str:
        text = " ".join(text.split())
        asking = _ASKING.match(re.split(r"[.?] ", _MENTION.sub("x", text))[-1].lower())
        for chance, changes in ((0.25, _CONTRACTIONS), (0.04, (self.pick(_SLIPS),))):
            if self.chance(chance):
                text = self._reworded(text, changes)
        lower = self.chance(0.45)
        if self.chance(0.45 if lower else 0.88):
            text += self.say("?|?|?|?|?|?|?|?|?| ?") if asking else self.say(".|.|.|")
        return text.lower() if lower else text[0].upper() + text[1:]

    @staticmethod
    def _reworded(text: str, changes: tuple[tuple[str, str], ...]) -> str:
        """Apply `changes` outside the mentions."""
        pieces = _MENTION.split(text)
        for old, new in changes:
            pieces[::3] = [piece.replace(old, new) for piece in pieces[::3]]
        pieces[2::3] = [mention + _CLOSE for mention in pieces[2::3]]
        return "".join(pieces)
