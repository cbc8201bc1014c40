"""What the plan scorer chooses between: keywords, and options described by words and traits."""

from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

from kbqa.model.words import Span

STARTS = ("none", "unsupported")
OPERATORS = ("type", "has", "some", "compare", "or", "rank", "limit")
ENDINGS = ("list", "count", "sum", "average", "exists", "describe")
POLARITIES = ("is", "not")
COMPARATORS = ("=", "!=", "<", "<=", ">", ">=")
EXTREMES = ("max", "min")
# The order is part of the model format.
KEYWORDS = (*STARTS, *OPERATORS, *ENDINGS, *POLARITIES, *COMPARATORS, *EXTREMES)
OPTION_KINDS = ("name", "class", "ends", "follow", "type", "has", "some", "compare", "rank", "limit")

# The keywords on offer at each kind of decision. "none" says that the right option is not among those given.
AT_START = STARTS
AT_OPERATOR = ("none", *OPERATORS, *ENDINGS)
AT_ARGUMENT = ("none",)
VARIANTS = {"has": POLARITIES, "some": POLARITIES, "compare": COMPARATORS, "rank": EXTREMES}


class Role(IntEnum):
    FORWARD = 0
    INVERSE = 1
    CLASS = 2


class Wording(NamedTuple):
    """A relation or class as the model knows it: its name, and that name with whatever else is known of it."""

    name: str
    context: str
    role: Role

    def reversed(self) -> "Wording":
        return self._replace(role=Role.FORWARD if self.role == Role.INVERSE else Role.INVERSE)


def class_wording(name: str) -> Wording:
    return Wording(name, name, Role.CLASS)


class Trait(IntFlag):
    # What the option leads to.
    ENTITY = auto()
    NUMBER = auto()
    DATE = auto()
    TEXT = auto()
    # Its path.
    TWO_STEPS = auto()
    THREE_STEPS = auto()
    CROSSES_LINK = auto()
    RETURNS = auto()
    REPEATS = auto()
    # What it is compared with.
    BOUND_NUMBER = auto()
    BOUND_DATE = auto()
    BOUND_ENTITY = auto()
    BOUND_AVERAGE = auto()
    IN_RANGE = auto()
    ORDINAL = auto()
    # A class that some, or all, of the current set belong to.
    SOME_BELONG = auto()
    ALL_BELONG = auto()


class Option(NamedTuple):
    """A name, class, path or number to choose. `first` is set only on a path of several steps."""

    kind: str
    traits: int = 0
    last: Wording | None = None
    first: Wording | None = None
    # The classes at either end of the last step.
    source: Wording | None = None
    target: Wording | None = None
    span: Span | None = None

    @property
    def wordings(self) -> tuple[Wording | None, ...]:
        return self[2:6]


SLOTS = 4
