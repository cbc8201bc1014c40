"""Just enough English morphology to inflect the lexicon."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, list[str]]:
    return {forms.split()[0]: forms.split()[1:] for forms in text.split(",")}


PREPOSITIONS = _words("in at on to from by of for with under into through about after before as over near within")
_PLURALS = _table(
    "person people, child children, godchild godchildren,"
    "grandchild grandchildren, man men, woman women, wife wives, genus genera, taxon taxa,"
    "businessperson businesspeople, salesperson salespeople, kinsman kinsmen, money money, stomach stomachs,"
    "species species, series series, aircraft aircraft, spacecraft spacecraft, offspring offspring, alumnus alumni,"
    "staff staff, medium media, hero heroes, volcano volcanoes, thesis theses, diagnosis diagnoses, shelf shelves,"
    "monarch monarchs, headquarters headquarters, fish fish, prey prey, software software, quiz quizzes"
)
_PASTS = _table(
    "write wrote written, make made made, build built built, sing sang sung, draw drew drawn, take took taken,"
    "teach taught taught, lead led led, run ran run, win won won, hold held held, sell sold sold, buy bought bought,"
    "come came come, go went gone, begin began begun, fight fought fought, find found found, fly flew flown,"
    "give gave given, grow grew grown, eat ate eaten, speak spoke spoken, have had had, put put put, set set set,"
    "shoot shot shot, drive drove driven, beat beat beaten, lose lost lost, hear heard heard, oversee oversaw overseen,"
    "send sent sent, pay paid paid, bring brought brought, keep kept kept, feed fed fed, meet met met, see saw seen,"
    "sink sank sunk, leave left left, get got got, cost cost cost, read read read, ride rode ridden, sit sat sat,"
    "stand stood stood, spend spent spent, show showed shown, know knew known, wed wed wed, breed bred bred,"
    "hit hit hit, bear bore borne, rise rose risen, dig dug dug, strike struck struck, lend lent lent, do did done"
)
_DOUBLED = _words(
    "run win begin put set get sit pen tag ship stop plan star snap drop control refer submit dig hit log admit occur"
    " ram spot transfer enrol fit prefer shop big hot thin wet"
)
_DEGREES = _table("good better best, bad worse worst, far farther farthest, dry drier driest")
_SHORT_ADJECTIVE = re.compile(r"[^aeiou]*[aeiou]+[^aeiou]*e?|heavy|early|pricey|busy|wealthy|speedy|narrow|shallow")
_NOMINAL = _words("a an the part home friends")
_AGREEMENT = re.compile("\x01(.*?)\x02(.*?)\x03")
CARDINALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
ORDINALS = {2: ("second", "2nd"), 3: ("third", "3rd"), 4: ("fourth", "4th"), 5: ("fifth", "5th"), 6: ("sixth", "6th")}


def _suffixed(word: str, suffix: str) -> str:
    if word in _DOUBLED:
        return word + word[-1] + suffix
    if suffix != "ing" and re.search("[^aeiou]y$", word):
        return word[:-1] + "i" + suffix
    if word.endswith("ie") and suffix == "ing":
        return word[:-2] + "ying"
    keeps_e = suffix == "ing" and word.endswith("ee")
    return (word if keeps_e else word.removesuffix("e")) + suffix


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(s|x|z|ch|sh|^go|^do)$", word) else "s")


@cache
def plural(noun: str) -> str:
    if " or " in noun:
        return " or ".join(map(plural, noun.split(" or ")))
    head, *rest = re.split("( (?:of|to|above) )", noun, maxsplit=1)
    *before, last = head.split(" ")
    if not re.search("[^sui]s$|[^e]ed$", last):
        last = _PLURALS[last][0] if last in _PLURALS else _with_s(last)
    return " ".join([*before, last]) + "".join(rest)


def singular(noun: str) -> str:
    if noun.endswith(("ss", "us", "is", "series", "species", "news")):
        return noun
    noun = re.sub("people$", "person", noun)
    return re.sub("(?<=ss)es$|(?<=[cs]h)es$|(?<=tus)es$|(?<=x)es$|s$", "", re.sub("(?<!mov)ies$", "y", noun))


def inflected(noun: str, many: bool) -> str:
    return plural(noun) if many else noun


def article(text: str) -> str:
    """`text` with "a" or "an" before it."""
    letters = re.sub("[^a-z]", "", text.lower())
    return ("an " if re.match("[aeio]|u(?!ni|s|ti)|hon|hour", letters) else "a ") + text


def agreeing(one: str, many: str) -> str:
    """Words of a verb phrase whose number is settled when the verb gets its subject."""
    return f"\x01{one}\x02{many}\x03"


@cache
def graded(adjective: str, superlative: bool) -> str:
    if adjective in _DEGREES:
        return _DEGREES[adjective][superlative]
    if _SHORT_ADJECTIVE.fullmatch(adjective):
        return _suffixed(adjective.replace("ey", "y"), "est" if superlative else "er")
    return ("most " if superlative else "more ") + adjective


@cache
def _past(base: str, participle: bool) -> str:
    prefix, hyphen, stem = base.rpartition("-")
    return prefix + hyphen + (_PASTS[stem][participle] if stem in _PASTS else _suffixed(stem, "ed"))


class Verb(NamedTuple):
    """A verb phrase: the verb that inflects, and what follows it (with its leading space)."""

    base: str
    rest: str = ""
    past: bool = False
    negated: bool = False

    @staticmethod
    def parse(text: str) -> Verb:
        """Read "is in", "was born in", "live in" or, in the past tense, "^grow up in"."""
        first, space, rest = text.partition(" ")
        if first in ("is", "was"):
            return Verb("be", space + rest, first == "was")
        return Verb(first.lstrip("^"), space + rest, first.startswith("^"))

    def passive(self) -> Verb:
        return Verb("be", f" {_past(self.base, True)}{self.rest} by", self.past)

    def then(self, text: str) -> Verb:
        return Verb(self.base, f"{self.rest} {text}", self.past, self.negated)

    def filled(self, text: str) -> Verb:
        return Verb(self.base, self.rest.replace("{}", text), self.past, self.negated)

    def negative(self) -> Verb:
        return self._replace(negated=True)

    def split(self) -> tuple[Verb, str]:
        """The phrase without its final preposition, and that preposition, if it has one."""
        rest, _, last = self.rest.rpartition(" ")
        return (self._replace(rest=rest), last) if last in PREPOSITIONS else (self, "")

    def _rest(self, many: bool) -> str:
        return _AGREEMENT.sub(r"\2" if many else r"\1", self.rest) if "\x01" in self.rest else self.rest

    def _auxiliary(self, many: bool) -> str:
        if self.base == "be":
            return (("is", "are"), ("was", "were"))[self.past][many]
        return "did" if self.past else ("does", "do")[many]

    def finite(self, many: bool = False) -> str:
        if self.base == "be":
            verb = self._auxiliary(many) + (" not" if self.negated else "")
        elif self.negated:
            verb = f"{self._auxiliary(many)} not {self.base}"
        elif self.past:
            verb = _past(self.base, False)
        else:
            verb = self.base if many else "has" if self.base == "have" else _with_s(self.base)
        return verb + self._rest(many)

    def inverted(self, subject: str, many: bool) -> str:
        """As in a question: "did she write"."""
        verb = (" not" if self.negated else "") + ("" if self.base == "be" else f" {self.base}")
        return f"{self._auxiliary(many)} {subject}{verb}{self._rest(many)}"

    def reduced(self, many: bool = False) -> str | None:
        """As a reduced relative ("written by", "living in"), where English allows one."""
        rest, no = self._rest(many), "not " if self.negated else ""
        if self.base == "be":
            first = rest.split()[0]
            can = first in PREPOSITIONS or rest.split()[-1] in PREPOSITIONS or "than" in rest or first.endswith("ed")
            can = can or first in ("born", "made", "written", "built", "held", "sold", "set", "led", "run", "taught")
            return no + rest[1:] if can and first not in _NOMINAL and "\x01" not in self.rest else None
        if self.base == "have":
            return ("without" if self.negated else "with") + rest
        return None if self.past else no + _suffixed(self.base, "ing") + rest


BE, HAVE = Verb("be"), Verb("have")
