"""The words by which the model knows a relation or a class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kbqa.model.options import Role, Wording, class_wording
from kbqa.names import identifier_words, local_name
from kbqa.terms import FREEBASE, RDF

_DESCRIPTION_WORDS = 14
_NAME_WORDS = 12
_ALIASES = 24

# Wordings that mean a hierarchy or a mutual tie in any KB, whether or not its ontology says so.
_PART_OF = re.compile(
    r"(is |has )?(part of|broader|(located )?within|located in|contained (in|by)|sub ?\w+ of)( transitive)?"
    r"|located in the administrative territorial entity"
)
_HAS_PART = re.compile(r"has parts?( s)?|(has )?narrower( transitive)?")
_MUTUAL = re.compile(
    r"(is |has )?(spouse|sibling|married to|borders?|shares border with|neighbou?rs?|adjacent to|twinned with)( of)?"
)


@dataclass(frozen=True)
class RelationWords:
    """A relation's wordings, read forwards, the usual one first; and the classes declared at its ends."""

    wordings: tuple[Wording, ...]
    domain: Wording | None = None
    range: Wording | None = None

    @property
    def label(self) -> str:
        return self.wordings[0].name

    @property
    def parts_lie_backwards(self) -> bool | None:
        """True for a relation from part to whole, False for one from whole to part, None for any other."""
        return True if _PART_OF.fullmatch(self.label) else False if _HAS_PART.fullmatch(self.label) else None

    @property
    def is_mutual(self) -> bool:
        return _MUTUAL.fullmatch(self.label) is not None

    @property
    def is_identity(self) -> bool:
        return self.label.endswith("same as")

    def ends(self, inverse: bool) -> tuple[Wording | None, Wording | None]:
        return (self.range, self.domain) if inverse else (self.domain, self.range)


def plain_words(text: str) -> str:
    return " ".join(identifier_words(text)[:_NAME_WORDS]) or text


def iri_words(iri: str) -> str:
    """The words of an identifier. Of a Freebase path, such as `film.film.genre`, only the last part counts."""
    name = "is a" if iri == RDF + "type" else local_name(iri)
    return plain_words(name.rpartition(".")[2] if iri.startswith(FREEBASE) else name)


def relation_words(
    iri: str,
    names: Sequence[str] = (),
    description: str | None = None,
    domain: str | None = None,
    range_: str | None = None,
) -> RelationWords:
    """Word a relation from its `names`, best first, or else from its identifier."""
    own = [plain_words(name) for name in names[:_ALIASES]] or [iri_words(iri)]
    before = ""
    if iri.startswith(FREEBASE) and len(path := local_name(iri).split(".")) > 2:
        before = f"{plain_words(path[-3])} {plain_words(path[-2])} "
        domain = domain or plain_words(path[-2])
    after = ": " + " ".join(description.lower().split()[:_DESCRIPTION_WORDS]) if description else ""
    wordings = tuple(Wording(name, before + name + after, Role.FORWARD) for name in dict.fromkeys(own))
    return RelationWords(wordings, class_wording(domain) if domain else None, class_wording(range_) if range_ else None)
