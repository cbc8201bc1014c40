"""What linking and search may ask of a knowledge base, whatever holds it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

from kbqa.hints import Hints
from kbqa.plan import Edge, Plan
from kbqa.terms import Node, Term

Fact = tuple[Node, Node, Node]


class NameKind(IntEnum):
    """How a key names a node."""

    LABEL = 0
    ALIAS = 1
    # The label without its trailing bracket: `Alien` for `Alien (film)`.
    SHORTENED = 2
    # The node is a literal, and the key is that of its own text.
    VALUE = 3


class Name(NamedTuple):
    node: Node
    kind: NameKind


class NodeInfo(NamedTuple):
    """A node as people see it. `label` is None for an unnamed entity, and a literal's own text."""

    term: Term
    label: str | None
    number: float | None
    date: int | None


class RelationInfo(NamedTuple):
    """How many facts a relation has, and up to 32 (subject, object) pairs spread over them."""

    facts: int
    sample: tuple[tuple[Node, Node], ...]


@dataclass(frozen=True)
class Outcome:
    """What a plan yields: `nodes` (cut at the limit) and their `total` for a list, else a `value`.

    The value is None for the sum or average of no numbers.
    """

    nodes: tuple[Node, ...] = ()
    total: int = 0
    value: float | int | bool | None = None


class KnowledgeBase(Protocol):
    """Set-at-a-time reads. Every method is safe to call from any thread."""

    def revision(self) -> int:
        """A number that changes with every load that changes the KB."""

    def triples(self) -> int | None:
        """How many distinct triples were loaded; None if the store is too big to count."""

    def entities(self) -> int | None:
        """How many IRIs and blank nodes are the subject or object of a fact."""

    def hints(self) -> Hints: ...

    def name_relations(self) -> Collection[Node]:
        """The relations whose values serve as labels or aliases."""

    def relations(self) -> Mapping[Node, RelationInfo]: ...

    def classes(self) -> Mapping[Node, int]:
        """Each class that has direct instances, with their number."""

    def find(self, iris: Collection[str]) -> dict[str, Node]:
        """The nodes of those IRIs that the KB holds."""

    def info(self, nodes: Collection[Node]) -> dict[Node, NodeInfo]: ...

    def named(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        """Up to `limit` nodes for each `names.name_key` that names any, in the order of `NameKind`.

        `keys` may map each key to the text as typed, which a store with no index of keys needs.
        """

    def names_with(self, word: str, limit: int) -> list[str]:
        """Up to `limit` entity names of several words that hold `word`, as their `name_words` joined by spaces."""

    def names_from(self, prefix: str, limit: int) -> list[Name]:
        """Up to `limit` entities with a `names.name_key` that starts with `prefix`, in the order of those keys."""

    def edges(self, nodes: Collection[Node], limit: int) -> dict[Node, dict[Edge, list[Node]]]:
        """Every edge at each node, in both directions, with up to `limit` of the nodes it leads to."""

    def follow(self, nodes: Collection[Node], edge: Edge, limit: int) -> dict[Node, list[Node]]:
        """Up to `limit` nodes that `edge` leads to, for each node that has any."""

    def execute(self, plan: Plan, limit: int | None = None, work: int | None = None) -> Outcome:
        """Run a plan whole, or raise `TooMuchWork` after about `work` index rows (None: the store's own limit).

        A ranked list comes best first, and any other in a stable order.
        """

    def support(self, plan: Plan, answers: Sequence[Node], limit: int) -> list[Fact]:
        """Up to `limit` stored facts that lead from the plan's start to `answers`, or to its value."""

    def close(self) -> None: ...
