"""What `ask`, `link`, `find` and `describe` return."""

from __future__ import annotations

from dataclasses import dataclass, is_dataclass
from typing import Any, Literal

ReasonCode = Literal["no_entity", "no_fact", "not_understood", "too_much_work", "invalid_question"]


@dataclass(frozen=True)
class Value:
    """An entity (its IRI) or a literal (its text, with its datatype), and what to call it."""

    value: str
    label: str
    datatype: str | None = None


@dataclass(frozen=True)
class Relation:
    value: str
    label: str
    inverse: bool = False


@dataclass(frozen=True)
class Fact:
    subject: Value
    relation: Value
    object: Value


@dataclass(frozen=True)
class Reason:
    """Why there is no answer: a stable code for programs and a message for people."""

    code: ReasonCode
    message: str


@dataclass(frozen=True)
class Candidate:
    """An entity or value that a mention may name. `match` is `exact`, `partial` or `near`."""

    value: str
    label: str
    match: str
    score: float


@dataclass(frozen=True)
class Mention:
    """Characters `start` to `end` of the question, with the tagger's probability that they are a name."""

    text: str
    start: int
    end: int
    score: float
    used: bool
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class Reading:
    """One way to understand a question, and what the KB holds for it."""

    answers: tuple[Value, ...] = ()
    total: int = 0
    confidence: float = 0.0
    reading: str | None = None
    subject: Value | None = None
    relation: Relation | None = None
    sparql: str | None = None
    facts: tuple[Fact, ...] = ()
    # Set, if only to "", when the question is "who is X?": the answer is X, and `facts` are its main facts.
    description: str | None = None


@dataclass(frozen=True, kw_only=True)
class Answer(Reading):
    """The chosen reading. A declined question has a `reason`, and only `alternatives`, best first."""

    question: str
    reason: Reason | None = None
    alternatives: tuple[Reading, ...] = ()
    mentions: tuple[Mention, ...] = ()

    @property
    def best(self) -> Reading | None:
        """The likeliest reading, even if it was too doubtful to give."""
        return self if self.reason is None else next(iter(self.alternatives), None)

    def to_dict(self) -> dict[str, Any]:
        """The answer as `--json` prints it."""
        return _as_data(self)


@dataclass(frozen=True)
class Entity:
    """An entity, with its most specific class and the KB's own description of it, where it has them."""

    value: str
    label: str
    type: str | None = None
    description: str | None = None


@dataclass(frozen=True)
class Property:
    """What one relation holds for an entity. `total` is None if there are too many values to count quickly."""

    relation: Relation
    values: tuple[Value, ...]
    total: int | None


@dataclass(frozen=True)
class Description:
    """An entity's own facts, then those that point at it. A hub's rarest relations are left out, and counted."""

    entity: Entity
    properties: tuple[Property, ...]
    relations_left_out: int = 0

    def to_dict(self) -> dict[str, Any]:
        return _as_data(self)


def plain(result: Any) -> dict[str, Any]:
    """A result's own fields, less an absent datatype. It suits `json.dumps(default=...)`."""
    if isinstance(result, Value) and result.datatype is None:
        return {"value": result.value, "label": result.label}
    return {"question": result.question} | vars(result) if isinstance(result, Answer) else vars(result)


def _as_data(value: Any) -> Any:
    if is_dataclass(value):
        return {key: _as_data(field) for key, field in plain(value).items()}
    return tuple(map(_as_data, value)) if isinstance(value, tuple) else value
