"""A KB as the composer sees it: kinds of node, joined by arcs and sized by measures, each with its wording."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from kbqa.training.compose.english import Verb, plural
from kbqa.training.compose.lexicon import LinkEntry, MeasureEntry

Step = tuple[str, bool]
Path = tuple[Step, ...]


def reverse(path: Path) -> Path:
    return tuple((relation, not inverse) for relation, inverse in reversed(path))


@dataclass(eq=False)
class Node:
    """An entity, or a text value if it has no IRI. An entity without a label cannot be named in a question."""

    label: str
    iri: str | None = None


@dataclass(eq=False, repr=False)
class Kind:
    """A class, or the values of a text property. `iri` is None where the KB does not state the class."""

    nouns: tuple[str, ...]
    naming: str
    members: list[Node]
    iri: str | None = None
    arcs: list[Arc] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    subkinds: list[Kind] = field(default_factory=list)
    # In a KB converted from tables, the column that holds the name.
    name_path: Path = ()

    @property
    def is_person(self) -> bool:
        return self.naming == "person"

    def tallies(self, noun: str) -> bool:
        """Whether a stored number already says how many `noun`s a member has, so that nobody would count them."""
        wordings = [text for each in self.measures for text in (*each.words.asks, *(v.rest for v in each.words.verbs))]
        return any(f" {plural(noun)}" in text for text in wordings)

    @property
    def is_value(self) -> bool:
        return self.naming in ("value", "code")


@dataclass(eq=False, repr=False)
class Arc:
    """One direction of a relation. The target is the source's `noun`, and the source `verb`s the target."""

    source: Kind
    target: Kind
    path: Path
    flags: str
    nouns: tuple[str, ...]
    verbs: tuple[Verb, ...]
    fellows: tuple[str, ...]
    twice: tuple[str, ...]
    # Whether the target's class word alone says which relation is meant, as in "her books".
    plain: bool
    reach: dict[Node, list[Node]] = field(default_factory=dict)
    # Sources from which the path also leads to nodes of other kinds.
    straying: set[Node] = field(default_factory=set)
    many: bool = False
    back: Arc = field(init=False)

    def follow(self, nodes: Iterable[Node]) -> list[Node]:
        return list(dict.fromkeys(end for node in nodes for end in self.reach.get(node, ())))


@dataclass(eq=False, repr=False)
class Measure:
    """A numeric or date property. A date's value is its year, and `dates` has the day where the KB does."""

    words: MeasureEntry
    path: Path
    values: dict[Node, float]
    dates: dict[Node, str] = field(default_factory=dict)


class Graph:
    """The edges between nodes, from which arcs are cut once all of them are known."""

    def __init__(self) -> None:
        self._edges: dict[tuple[Node, Step], list[Node]] = defaultdict(list)

    def add(self, source: Node, step: Step, target: Node) -> None:
        self._edges[source, step].append(target)
        self._edges[target, (step[0], not step[1])].append(source)

    def _walk(self, node: Node, path: Path) -> list[Node]:
        nodes = [node]
        for step in path:
            nodes = list(dict.fromkeys(end for start in nodes for end in self._edges.get((start, step), ())))
        return nodes

    def connect(self, source: Kind, target: Kind, path: Path, link: LinkEntry, plain: bool) -> None:
        """Give both kinds their arc of a relation."""
        symmetric = "=" in link.flags
        forth = Arc(source, target, path, link.flags, link.nouns, link.verbs, link.fellow_subjects, link.twice, plain)
        words = link.back_nouns, link.back_verbs, link.fellow_objects, link.back_twice
        back = forth if symmetric else Arc(target, source, reverse(path), "", *words, plain and not target.is_value)
        forth.back, back.back = back, forth
        for arc in dict.fromkeys((forth, back)):
            members = set(arc.target.members)
            for node in arc.source.members:
                ends = self._walk(node, arc.path)
                if kept := [end for end in ends if end in members]:
                    arc.reach[node] = kept
                if len(kept) < len(ends):
                    arc.straying.add(node)
            arc.many = any(len(ends) > 1 for ends in arc.reach.values())
            if arc.reach:
                arc.source.arcs.append(arc)
