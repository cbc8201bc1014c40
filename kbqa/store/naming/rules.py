"""Which of a KB's own properties name the members of a class, judged from their words and how they are used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from kbqa.names import identifier_words, local_name

# A `name` is a label, or an alias where there is one already. A `title` is only ever a label, and a `guess` only
# where the identifier says little.
Use = Literal["name", "title", "guess", "alias"]
Role = Literal["given", "family", "alias", "name", "title", "code"]

# Each is matched against a property's words. The group says whose name it is, or of which sort.
_ROLES: dict[Role, re.Pattern[str]] = {
    "given": re.compile(r"(.*?) ?\b(?:first|given|fore|personal|f) ?name"),
    "family": re.compile(r"(.*?) ?\b(?:last|family|sur|l) ?name"),
    "alias": re.compile(
        r"(.*?) ?\b(?:alias(?:es)?|(?:exact )?synonyms?|(?:nick|short|other|alt\w*) ?(?:name|label)s?)"
    ),
    "name": re.compile(r"(?!.*\b(?:middle|maiden|user|login|file|host|additional) ?name)(.*?) ?(?:name|label)"),
    "title": re.compile(r"(.*?) ?\b(?:title|headline)"),
    "code": re.compile(r"(?!.*\b(?:zip|post|postal|area)\b)(.*?) ?\b(?:code|id|abbr\w*|acronym|symbol|ticker|sku)"),
}
_SORTS_OF_NAME = {"full", "display", "official", "common", "preferred", "pref", "primary", "english", "en"}
_LOOKS_LIKE_CODE = re.compile(r"[A-Z][A-Z0-9-]{1,7}")

_MAX_NAME_LENGTH = 100
_MAX_CODE_LENGTH = 12
# Fewer values than this differ by chance.
_MIN_CODES = 3
_MIN_CODES_BY_LOOKS = 20


class NameRule(NamedTuple):
    """The values of `properties`, joined by a space, name the members of a class (None: the untyped nodes)."""

    of_class: str | None
    properties: tuple[str, ...]
    use: Use

    @classmethod
    def from_json(cls, stored: list[Any]) -> "NameRule":
        return cls(stored[0], tuple(stored[1]), stored[2])


@dataclass(frozen=True)
class Usage:
    """How the members of one class use one property. `owner` is None if only its values suggest the role."""

    iri: str
    role: Role
    owner: str | None
    members: int
    holders: int
    labelled: int
    values: int
    facts: int
    numbers: int
    mean_length: float
    max_length: int

    def is_own(self, of_class: str | None) -> bool:
        """Whether it names the member itself: `name`, `dept_name` or `DName` on a Department, not `city_name`."""
        words = identifier_words(local_name(of_class or ""))
        initials = "".join(word[0] for word in words)
        return all(
            part in _SORTS_OF_NAME or part == initials or any(_abbreviates(part, word) for word in words)
            for part in (self.owner or "").split()
        )

    def is_text(self) -> bool:
        return self.numbers * 2 <= self.facts and self.mean_length <= _MAX_NAME_LENGTH

    def variety(self) -> float:
        return self.values / self.facts

    def is_code(self) -> bool:
        enough = _MIN_CODES_BY_LOOKS if self.owner is None else _MIN_CODES
        unique = enough <= self.holders == self.values == self.facts
        return unique and self.max_length <= _MAX_CODE_LENGTH and self.is_text()


def _abbreviates(part: str, word: str) -> bool:
    """`dept` for department, and `country` for countries."""
    letters = iter(word)
    return part[0] == word[0] and all(letter in letters for letter in part.removesuffix("y"))


def choose_rules(of_class: str | None, usages: list[Usage]) -> Iterator[NameRule]:
    """The rules for one class, best first."""
    usages = sorted(usages, key=lambda usage: (len(usage.owner or ""), -usage.holders, usage.iri))
    texts = [usage for usage in usages if usage.is_text()]
    common = [usage for usage in texts if usage.holders * 2 >= usage.members]

    def own(role: Role, among: list[Usage]) -> list[Usage]:
        return [usage for usage in among if usage.role == role and usage.is_own(of_class)]

    def rule(use: Use, *parts: Usage) -> NameRule:
        needs_label = any(part.labelled < part.holders for part in parts)
        return NameRule(of_class, tuple(part.iri for part in parts), use if needs_label else "alias")

    names = [rule("name", usage) for usage in own("name", texts) if usage.variety() >= 0.2]
    names += [rule("name", given, family) for given in own("given", texts) for family in own("family", texts)][:1]
    # A person's title is a job or an honorific, so a title counts only where there is no name.
    unlabelled = [usage for usage in common if usage.labelled * 2 < usage.holders]
    titles = [usage for usage in own("title", unlabelled) if usage.variety() >= 0.5]
    # `band_name` on an Artist may still be its name, if hardly any two share one.
    others = [usage for usage in unlabelled if usage.role not in ("alias", "code") and usage.variety() >= 0.9]
    if of_class is None:
        # With no class to go by, each kind of thing may have its own property.
        named = {iri for name in names for iri in name.properties}
        yield from names
        yield from (rule("guess", usage) for usage in dict.fromkeys(titles + others) if usage.iri not in named)
    else:
        yield from names or [rule("title", usage) for usage in titles[:1]] or [rule("guess", u) for u in others[:1]]
    for usage in [*own("alias", texts), *(usage for usage in usages if usage.role == "code" and usage.is_code())]:
        yield rule("alias", usage)


def suggested_role(iri: str, texts: Sequence[str], sampled: int) -> tuple[Role, str | None] | None:
    """The role, and its owner, that a property's words or the `texts` among its `sampled` values suggest."""
    if not texts:
        return None
    words = " ".join(identifier_words(local_name(iri))).removeprefix("has ")
    for role, pattern in _ROLES.items():
        if match := pattern.fullmatch(words):
            return role, match[1]
    return ("code", None) if len(set(texts)) == sampled and all(map(_LOOKS_LIKE_CODE.fullmatch, texts)) else None
