"""Partial and near matches, for a span that names nothing exactly. Every look-up goes through an index."""

import re
from collections.abc import Collection, Iterator
from string import ascii_lowercase

from rapidfuzz.distance import OSA

from kbqa.model.lexicon import Lexicon
from kbqa.model.words import FUNCTION_WORDS, word_set
from kbqa.store.protocol import KnowledgeBase

_NAMES_PER_WORD = 300
_SHORTEST_TYPO = 4
_LONGEST_RESPELT = 24
# From this many letters on, a name may hold two slips.
_TWO_TYPOS = 16
_NUMERAL = re.compile(r".*\d.*|(?=[ivx])x{0,3}(ix|iv|v?i{0,3})")
# Words that a name loses without becoming another name.
_TITLES = word_set("sir dr mr mrs ms prof")
_DISPENSABLE = _TITLES | word_set("the a an inc ltd llc plc corp co gmbh")
_PARTICLES = word_set("da de del della der di du el al la le van von bin ibn")


def is_numeral(word: str) -> bool:
    return _NUMERAL.fullmatch(word) is not None


class LooseMatcher:
    """Finds the names that some typed words may stand for, each as its words with spaces between them."""

    def __init__(self, kb: KnowledgeBase, lexicon: Lexicon, class_words: Collection[str]) -> None:
        self._kb = kb
        self._lexicon = lexicon
        self._class_words = class_words

    def names_sharing_a_word(self, typed: list[str]) -> list[list[str]]:
        content = sorted({word for word in typed if word not in FUNCTION_WORDS}, key=lambda word: (-len(word), word))
        names = (name for word in content[:3] for name in self._kb.names_with(word, _NAMES_PER_WORD))
        return [name.split() for name in dict.fromkeys(names)]

    def partial(self, typed: list[str], names: list[list[str]]) -> list[str]:
        """Names of which `typed` is a usual short form."""
        found = [" ".join(name) for name in names if self._is_short_form(typed, name) or _is_reordered(typed, name)]
        if len(typed) > 1 and typed[0] in _DISPENSABLE:
            found += [" ".join(typed[1:]), *(self.partial(typed[1:], names) if typed[0] in _TITLES else ())]
        return found

    def _is_short_form(self, typed: list[str], name: list[str]) -> bool:
        remaining = iter(name)
        if len(typed) >= len(name) or not all(word in remaining for word in typed):
            return False
        dropped = [word for word in name if word not in typed]
        # A lone letter inside a name is an initial.
        if any(is_numeral(word) and not (word in "ivx" and word != name[-1]) for word in dropped):
            return False
        if all(word in _DISPENSABLE or word in self._class_words for word in dropped):
            return True
        is_given = self._lexicon.may_be_given_name
        if len(typed) > 1 and (typed[0], typed[-1]) == (name[0], name[-1]):
            return is_given(typed[0]) and not FUNCTION_WORDS.intersection(word for word in dropped if len(word) > 1)
        if name[-len(typed) :] == typed:
            return len(dropped) <= 3 and all(is_given(word) or word in _PARTICLES for word in dropped)
        # A bare given name. Its surname must be no ordinary word, or `Texas` would stand for `Texas City`.
        return len(name) == 2 and self._lexicon.is_common(typed[0]) and all(map(is_given, name))

    def near(self, typed: list[str], names: list[list[str]]) -> list[str]:
        """Names within a slip of the finger. They need not be in the KB."""
        key = "".join(typed)
        if len(key) < _SHORTEST_TYPO:
            return []
        slips = 2 if len(key) >= _TWO_TYPOS else 1
        numerals = _numerals(typed)
        close = [name for name in names if OSA.distance(key, "".join(name), score_cutoff=slips) <= slips]
        if close:
            return [" ".join(name) for name in close if _numerals(name) == numerals]
        if len(key) > _LONGEST_RESPELT:
            return []
        return [
            " ".join([*typed[:position], respelt, *typed[position + 1 :]])
            for position, word in enumerate(typed)
            if len(word) >= _SHORTEST_TYPO and not is_numeral(word) and not self._lexicon.is_common(word)
            for respelt in _respellings(word)
        ]


def _is_reordered(typed: list[str], name: list[str]) -> bool:
    """`Okafor, Ben` is Ben Okafor, and an article's code may stand on either side of its name."""
    return len(typed) > 1 and any(typed[cut:] + typed[:cut] == name for cut in range(1, len(typed)))


def _numerals(words: list[str]) -> list[str]:
    return [word for word in words if is_numeral(word)]


def _respellings(word: str) -> Iterator[str]:
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail[1:]
            # A final "i" may be a numeral: keys have no spaces, so `rocky` would become `Rocky I`.
            if tail or letter not in "ivx":
                yield head + letter + tail
