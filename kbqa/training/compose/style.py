"""Schema styles: how an invented world spells its identifiers and stores its facts."""

import re
from random import Random

from kbqa.terms import RDFS
from kbqa.training.compose.english import Verb, plural
from kbqa.training.compose.lexicon import MeasureEntry

_SHORT = {"number": "num", "population": "pop", "department": "dept", "manager": "mgr", "year": "yr", "date": "dt"}
_CASES = ("camel", "camel", "camel", "snake", "snake", "snake", "upper", "pascal", "title", "opaque")


def literal(text: str, datatype: str | None = None) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"' + (f"^^<{datatype}>" if datatype else "")


def _stated(verb: Verb, rng: Random) -> str:
    """A verb phrase as schemas have it: mostly "written by", at times "was written by"."""
    return verb.rest.strip() if verb.base == "be" and len(verb.rest) > 5 and rng.random() < 0.8 else verb.finite()


class Style:
    """Draws a world's conventions, mints its IRIs and collects its triples."""

    def __init__(self, rng: Random, domain: str) -> None:
        self._rng = rng
        self._base = f"http://example.org/{domain}/"
        self._case = rng.choice(_CASES)
        self._verbal = rng.choice((0.1, 0.5, 0.5, 0.9))
        self._has = rng.choice((0, 0, 0.2, 0.8))
        self._prefixed = rng.random() < 0.12
        self._abbreviated = self._case != "opaque" and rng.random() < 0.12
        self._labelled = self._case == "opaque" or rng.random() < 0.2
        self._plural_classes = rng.random() < 0.12
        self._taken: set[str] = set()
        self._serial = 0
        self.typed = rng.random() < 0.67
        self.shares_relations = self.typed and not self._prefixed
        self.subclasses = self.typed and rng.random() < 0.45
        self.link_nodes = rng.random() < 0.25
        self.literal_categories = rng.choice((0, 0.5, 1))
        self.typed_literals = rng.random() < 0.7
        self.triples: list[str] = []
        # The words that each IRI was spelled from.
        self.wording: dict[str, str] = {}

    def state(self, subject: str, relation: str, term: str) -> None:
        """Add a triple whose object is already in N-Triples form."""
        self.triples.append(f"<{subject}> <{relation}> {term} .")

    def entity(self, label: str) -> str:
        self._serial += 1
        iri = f"{self._base}id/{self._serial}"
        if label:
            self.state(iri, RDFS + "label", literal(label))
        return iri

    def class_iri(self, nouns: tuple[str, ...]) -> str:
        options = [plural(noun) if self._plural_classes else noun for noun in (nouns[0], *nouns)]
        case = self._case if self._case in ("opaque", "snake", "title") else "pascal"
        return self._mint(options, "class/", case)

    def relation(self, options: list[str], owner: str = "") -> str:
        """The IRI of a new relation, worded as one of `options` that is still free."""
        if owner and self._prefixed:
            options = [text if owner in text else f"{owner} {text}" for text in options]
        return self._mint(options, "prop/", self._case, [f"{owner} {text}".strip() for text in options])

    def link(
        self, nouns: tuple[str, ...], back_nouns: tuple[str, ...], verbs: tuple[Verb, ...], many: bool, owner: str
    ) -> str:
        rng = self._rng
        phrases = [_stated(verb, rng) for verb in verbs]
        phrases += [rng.choice(("is {} of", "{} of")).format(noun) for noun in back_nouns[: 1 if verbs else 2]]
        if phrases and (not nouns or rng.random() < self._verbal):
            return self.relation(phrases + ([] if len(phrases) > 1 else list(nouns)))
        names = [plural(noun) if many and rng.random() < 0.3 else noun for noun in (nouns[0], *nouns)]
        return self.relation([self._had(name) for name in names], owner)

    def measure(self, words: MeasureEntry, years: bool, owner: str) -> str:
        rng = self._rng
        if words.is_date and words.verbs and rng.random() < self._verbal:
            forms = ("{} in", "{} in", "{}", "year {}", "{} year") if years else ("{} on", "{}", "date {}", "{} at")
            return self.relation([rng.choice(forms).format(verb.finite().removeprefix("was ")) for verb in words.verbs])
        unit = f" {words.unit}" if words.unit and rng.random() < 0.15 else ""
        return self.relation([self._had(noun) + unit for noun in (words.nouns[0], *words.nouns)], owner)

    def _had(self, noun: str) -> str:
        return f"has {noun}" if not self._prefixed and self._rng.random() < self._has else noun

    def _mint(self, options: list[str], folder: str, case: str, spare: list[str] | None = None) -> str:
        free = [text for text in options if folder + text not in self._taken] or spare or options
        text = self._rng.choice(free)
        self._taken.add(folder + text)
        iri = self._base + folder + self._spelled(text, case)
        while iri in self._taken:
            iri += "2"
        self._taken.add(iri)
        self.wording[iri] = text
        if self._labelled:
            self.state(iri, RDFS + "label", literal(text))
        return iri

    def _spelled(self, text: str, case: str) -> str:
        words = re.findall("[a-z0-9]+", text.lower())
        if self._abbreviated:
            words = [_SHORT.get(word, word[:5] if len(word) > 8 else word) for word in words if word != "the"]
        capitals = [word.capitalize() for word in words]
        return {
            "camel": "".join(words[:1] + capitals[1:]),
            "snake": "_".join(words),
            "upper": "_".join(words).upper(),
            "pascal": "".join(capitals),
            "title": "_".join(capitals),
            "opaque": f"P{self._rng.randrange(1, 3000)}",
        }[case]
