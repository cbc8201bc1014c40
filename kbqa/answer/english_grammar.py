"""Just enough English grammar to put a relation's wording into a sentence."""

import re
from enum import Enum, auto
from typing import NamedTuple

_PREPOSITION = "of|by|in|on|at|to|for|from|with|as|into|about|after|before|under|over|through|than|within|near"
_ENDS_IN_PREPOSITION = re.compile(rf"(^| )({_PREPOSITION})$")
# The head of "place of birth" is what comes before its preposition.
_AFTER_HEAD = re.compile(rf" (?:{_PREPOSITION}) | \(|\Z")
# Alone, most words in -s are plural nouns ("genres"). These are the usual exceptions among relations' names.
_VERB = re.compile(
    "(border|contain|include|know|own|use|follow|precede|cause|cross|traverse|like|love|speak|teach|play|manage|employ"
    "|produce|publish|write|direct|cite|depict|replace|require|serve|support|treat|influence|operate|make|sell|hold"
    "|provide|implement|extend|mention|supervise|lead|adjoin|touch|take|offer|succeed)e?s"
)
_PAST = re.compile(r".{2,}[^e]ed|born|died|wrote|won|made|built|held|known|written|led|sold|taught")
# Before a preposition, any other past form is read as a passive ("located in").
_ACTIVE = ("died", "acted", "starred", "played", "worked", "lived", "appeared", "participated", "studied")
_IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


class Form(Enum):
    NOUN = auto()  # X's place of birth is Y.
    COMPLEMENT = auto()  # X is directed by Y.
    VERB = auto()  # X borders Y.
    PAST = auto()  # X acted in Y.


class Wording(NamedTuple):
    """A relation's words without `has` or `is`. If `inverse`, they read from the object to the subject."""

    text: str
    form: Form
    inverse: bool = False
    repeated: bool = False

    @property
    def is_attribute(self) -> bool:
        """Whether it reads as `the <text> of` the node where the step starts."""
        return self.form is Form.NOUN and not self.inverse

    @property
    def manner(self) -> str:
        """What goes before a noun."""
        return "direct or indirect " if self.repeated else ""

    def predicate(self, many: bool = False, negated: bool = False) -> str:
        """The words between subject and object, for any form but a noun."""
        adverb = "directly or indirectly " if self.repeated else ""
        if self.form is Form.COMPLEMENT:
            return f"{'are' if many else 'is'} {'not ' * negated}{adverb}{self.text}"
        if self.form is Form.PAST:
            return f"{'never ' * negated}{adverb}{self.text}"
        if not many and not negated:
            return adverb + self.text
        verb, space, rest = self.text.partition(" ")
        auxiliary = ("do not " if many else "does not ") * negated
        return f"{auxiliary}{adverb}{_without_s(verb)}{space}{rest}"


def wording(text: str) -> Wording:
    first, _, rest = text.partition(" ")
    if first in ("has", "have") and rest:
        return Wording(rest, Form.NOUN)
    if first in ("is", "was", "are") and rest:
        noun = rest.removesuffix(" of")
        if noun != rest and noun != "part" and not _PAST.fullmatch(noun):
            return Wording(re.sub("^(an?|the) ", "", noun), Form.NOUN, inverse=True)
        return Wording(rest, Form.COMPLEMENT)
    if _VERB.fullmatch(first):
        return Wording(text, Form.VERB)
    if rest and _ENDS_IN_PREPOSITION.search(first):
        return Wording(text, Form.COMPLEMENT)
    if _ENDS_IN_PREPOSITION.search(text):
        if _ends_in_s(first) and not text.endswith(" of"):
            return Wording(text, Form.VERB)
        return Wording(text, Form.PAST if first in _ACTIVE and rest != "by" else Form.COMPLEMENT)
    return Wording(text, Form.PAST if _PAST.fullmatch(text) else Form.NOUN)


def _ends_in_s(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _without_s(verb: str) -> str:
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return verb[:-2] if verb.endswith(("sses", "ches", "shes", "xes", "oes")) else verb[:-1]


def _split_at_head(noun: str) -> tuple[str, str, str]:
    front = _AFTER_HEAD.split(noun, maxsplit=1)[0]
    before, space, head = front.rpartition(" ")
    return before + space, head, noun[len(front) :]


def is_plural(noun: str) -> bool:
    head = _split_at_head(noun)[1]
    return _ends_in_s(head) or head in _IRREGULAR_PLURALS.values()


def plural(noun: str) -> str:
    if is_plural(noun):
        return noun
    before, head, after = _split_at_head(noun)
    if head in _IRREGULAR_PLURALS:
        head = _IRREGULAR_PLURALS[head]
    elif re.search("[^aeiou]y$", head):
        head = head[:-1] + "ies"
    else:
        head += "es" if head.endswith(("s", "x", "ch", "sh")) else "s"
    return before + head + after


def with_article(noun: str) -> str:
    return f"{'an' if re.match('[aeio]|u(?!ni|s)', noun) else 'a'} {noun}"


def ordinal(number: int) -> str:
    if 1 <= number <= len(_ORDINALS):
        return _ORDINALS[number - 1]
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
