"""How a node's names rank, whichever store holds them."""

from enum import IntEnum

# Nobody types a longer literal into a question.
MAX_VALUE_LENGTH = 120


class Tier(IntEnum):
    """Kinds of name. A node's label is of the first kind that it has."""

    HINTED = 0
    STANDARD = 1
    GIVEN = 2
    INFERRED = 3
    TITLE = 4
    ALIAS = 5
    FOREIGN = 6
    CAPITALISED_IDENTIFIER = 7
    GUESS = 8
    IDENTIFIER = 9
    # A code, an inferred alias or a wording from the hints.
    EXTRA = 10


TIER_OF_USE = {"name": Tier.INFERRED, "title": Tier.TITLE, "guess": Tier.GUESS, "alias": Tier.EXTRA}
# Names of the other kinds are dropped unless they are the label.
KEPT_AS_ALIASES = [
    tier.value for tier in (Tier.HINTED, Tier.STANDARD, Tier.GIVEN, Tier.INFERRED, Tier.ALIAS, Tier.EXTRA)
]
# `Albert Einstein` is likelier a name than `book 12` or `lotr` is.
CAPITALISED = r"^\p{Lu}\p{Ll}.*\D$"

UNTAGGED, FOREIGN = 3, 4


def language_rank(qualifier: str) -> int:
    """Lower is better. A language is given as `@en`."""
    if not qualifier.startswith("@"):
        return UNTAGGED
    return {"@en": 0, "@mul": 2}.get(qualifier, 1 if qualifier.startswith("@en-") else FOREIGN)
