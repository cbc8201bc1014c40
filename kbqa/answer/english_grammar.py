"""Just enough English grammar to put a relation's wording into a sentence."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

_PREPOSITION = "of|by|in|on|at|to|for|from|with|as|into|about|after|before|under|over|through|than|within|near"
_ENDS_IN_PREPOSITION = re.compile(rf"(^| )({_PREPOSITION})$")
# The head of "place of birth" is what comes before its preposition.
_AFTER_HEAD = re.compile(rf" (?:{_PREPOSITION}) | \(|\Z")
# Alone, most words in -s are plural nouns ("genres"). These are the usual exceptions among relations' names.
_VERB = re.compile(
    "(border|contain|include|know|own|use|follow|precede|cause|cross|traverse|like|love|speak|teach|play|manage|employ"
    "|produce|publish|write|direct|cite|depict|replace|require|serve|support|treat|influence|operate|make|sell|hold"
    "|provide|implement|extend|mention|supervise|lead|adjoin|touch|take|offer|succeed|consist)e?s"
)
_PAST = re.compile(r"\w{2,}[^e ]ed|born|died|wrote|won|made|built|held|known|written|led|sold|taught|used")
# Before a preposition, any other past form is read as a passive ("located in").
_ACTIVE = ("died", "acted", "starred", "played", "worked", "lived", "appeared", "participated", "studied")
_RUN_TOGETHER = re.compile(r"^(\w{3,}ed)(by|in|at|to|from|with)$")
# The standard vocabularies' names that are not phrases as they stand.
_REWORDED = {"is a": "type", "broader": "broader term", "narrower": "narrower term", "related": "related to"}
# Most words in -ing are nouns ("rating").
_PARTICIPLES = {"starring": "stars", "featuring": "features", "bordering": "borders"}
# After a noun, these say what the subject did with it ("award received"); others do not ("date founded").
_DONE_WITH = ("received", "won", "held", "attended", "played")
_AGENTS = {
    "composed by": "composer",
    "created by": "creator",
    "designed by": "designer",
    "developed by": "developer",
    "directed by": "director",
    "edited by": "editor",
    "founded by": "founder",
    "managed by": "manager",
    "owned by": "owner",
    "painted by": "painter",
    "produced by": "producer",
    "published by": "publisher",
    "written by": "writer",
}
# One is "a member of" something, but "the capital of" it.
_ONE_OF_MANY = re.compile(r"(.* )?(member|instance|student|citizen|resident|employee|friend|child|kind|type|sub ?\w+)")
_IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


class Phrase(NamedTuple):
    """A noun phrase or a clause. It is `open` if it ends in a clause, which more words would seem to continue."""

    text: str
    plural: bool = False
    open: bool = False
    is_name: bool = False
    # Clauses joined by "and" or "or".
    compound: bool = False
    # A clause's shorter form, for straight after its noun: "directed by X" for "that are directed by X".
    short: str | None = None

    @property
    def closed(self) -> str:
        return f"({self.text})" if self.open else self.text


class Form(Enum):
    NOUN = auto()  # X's place of birth is Y.
    COMPLEMENT = auto()  # X is directed by Y.
    VERB = auto()  # X stars Y.
    PAST = auto()  # X acted in Y.


class Wording(NamedTuple):
    """A relation's words without `has` or `is`. If `inverse`, they are read from the object to the subject."""

    text: str
    form: Form
    # What the object is to the subject ("director"), and the subject to the object ("member").
    roles: tuple[str | None, str | None] = (None, None)
    # The kind of object that a verb takes: the "award" of "award received".
    takes: str | None = None
    inverse: bool = False
    repeated: bool = False

    @property
    def role(self) -> str | None:
        """The noun, if any, by which the step's end is `the <noun> of` its start."""
        noun = self.roles[self.inverse]
        return noun and "direct or indirect " * self.repeated + noun

    def reversed(self) -> "Wording":
        return self._replace(inverse=not self.inverse)

    def predicate(self, many: bool = False, negated: bool = False) -> str:
        """The words between subject and object, for any form but a noun."""
        adverb = "directly or indirectly " if self.repeated else ""
        if self.form is Form.COMPLEMENT:
            text = f"{plural(noun)} of" if many and (noun := self.roles[1]) else self.text
            return f"{to_be(many, past=text.startswith('born '))} {'not ' * negated}{adverb}{text}"
        if self.form is Form.PAST:
            return f"{'never ' * negated}{adverb}{self.text}"
        if not many and not negated:
            return adverb + self.text
        verb, space, rest = self.text.partition(" ")
        auxiliary = ("do not " if many else "does not ") * negated
        return f"{auxiliary}{adverb}{_without_s(verb)}{space}{rest}"


@lru_cache(4096)
def wording(text: str) -> Wording:
    if text in _PARTICIPLES:
        return Wording(_PARTICIPLES[text], Form.VERB)
    text = _REWORDED.get(text) or _RUN_TOGETHER.sub(r"\1 \2", text).removesuffix(" includes")
    first, _, rest = text.partition(" ")
    if rest and (first in ("has", "have") or (first == "in" and not _ENDS_IN_PREPOSITION.search(rest))):
        return _noun(rest)
    if first in ("is", "was", "are") and rest:
        return _complement(rest)
    front, _, kind = text.partition(" the ")
    if kind and (_VERB.fullmatch(first) or _PAST.fullmatch(first)) and not _ENDS_IN_PREPOSITION.search(kind):
        return wording(front)._replace(takes=kind)
    if _VERB.fullmatch(first):
        return Wording(text, Form.VERB)
    if rest and _ENDS_IN_PREPOSITION.search(first):
        return Wording(text, Form.COMPLEMENT)
    if _ENDS_IN_PREPOSITION.search(text):
        if _ends_in_s(first) and not text.endswith(" of"):
            return Wording(text, Form.VERB)
        return Wording(text, Form.PAST) if first in _ACTIVE and rest != "by" else _complement(text)
    before, _, last = text.rpartition(" ")
    if before and last in _DONE_WITH:
        return Wording(last, Form.PAST, takes=before)
    return Wording(text, Form.PAST) if _PAST.fullmatch(text) else _noun(text)


def _noun(text: str) -> Wording:
    return Wording(text, Form.NOUN, (text, None))


def _complement(text: str) -> Wording:
    noun = re.sub("^(an?|the) ", "", text.removesuffix(" of"))
    if not text.endswith(" of") or noun == "part" or _PAST.fullmatch(noun) or noun.startswith("in "):
        return Wording(text, Form.COMPLEMENT, (_AGENTS.get(text), None))
    if _ONE_OF_MANY.fullmatch(noun):
        return Wording(f"{with_article(noun)} of", Form.COMPLEMENT, (None, plural(noun)))
    return Wording(f"the {noun} of", Form.COMPLEMENT, (None, noun))


def to_be(many: bool, past: bool = False) -> str:
    return (("is", "are"), ("was", "were"))[past][many]


def belonging_to(noun: str, owner: Phrase) -> str:
    """`<noun> of <owner>`, unless the noun has its own place for the owner, as `people born here` has."""
    if noun.endswith(" here"):
        return f"{noun.removesuffix('here')}in {owner.text}"
    if " this " in noun:
        named = noun.replace(" this ", " the ") if owner.is_name else noun.partition(" this ")[0]
        return f"{named} {owner.text}"
    return f"{noun} of {owner.text}"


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
    return _ends_in_s(head) or noun.startswith("people ") or head in _IRREGULAR_PLURALS.values()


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
