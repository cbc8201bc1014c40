"""A node's names, ranked as a local store ranks them, and what its literals spell."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import product

import polars as pl

from kbqa.plan import Edge
from kbqa.store.endpoint.reader import VALUES_PER_QUERY, Reader, batches
from kbqa.store.endpoint.schema import Schema
from kbqa.store.endpoint.survey import SUBCLASS_RELATIONS
from kbqa.store.naming.forms import identifier_label
from kbqa.store.naming.ranks import CAPITALISED, FOREIGN, KEPT_AS_ALIASES, TIER_OF_USE, Tier, language_rank
from kbqa.store.naming.rules import NameRule
from kbqa.store.naming.vocabulary import ALIAS_PROPERTIES, LABEL_PROPERTIES, SCHEMA_CLASSES, SCHEMA_RELATIONS
from kbqa.store.protocol import NodeInfo
from kbqa.store.writing.literal_values import with_number_and_date
from kbqa.terms import Node, Term, TermKind

# A tier, a language's rank, a property's or rule's priority, and the name.
_Ranked = tuple[Tier, int, int, str]
_DIGIT = re.compile("[0-9]")


def rank_of(text: Term) -> int:
    return language_rank(f"@{text.language}" if text.language else "")


class Labels:
    def __init__(self, reader: Reader, schema: Schema) -> None:
        self._reader = reader
        self._term = reader.nodes.term
        self._schema = schema
        self._info: dict[Node, NodeInfo] = {}
        self._stated = [
            (tier, Edge(relation))
            for tier, iris in ((Tier.STANDARD, LABEL_PROPERTIES), (Tier.ALIAS, ALIAS_PROPERTIES))
            for relation in schema.among(iris)
        ]

    def info(self, nodes: Collection[Node]) -> dict[Node, NodeInfo]:
        terms = {node: self._term(node) for node in nodes if node not in self._info}
        entities = [node for node, term in terms.items() if term.kind != TermKind.LITERAL]
        labels = {node: names[0] for node, names in self.names(entities).items() if names}
        labels |= self._foreign_labels([node for node in entities if node not in labels])
        values = _numbers_and_dates({node: term for node, term in terms.items() if term.kind == TermKind.LITERAL})
        for node, term in terms.items():
            label = term.value if term.kind == TermKind.LITERAL else labels.get(node)
            self._info[node] = NodeInfo(term, label, *values.get(node, (None, None)))
        return {node: self._info[node] for node in nodes}

    def names(self, entities: Collection[Node]) -> dict[Node, list[str]]:
        """Each entity's label, and then its aliases."""
        self._schema.identify(entities)
        found = {}
        for node in entities:
            ranked = sorted(self._ranked(node))
            if (not ranked or ranked[0][0] > Tier.FOREIGN) and (spelt := self._from_identifier(node)):
                # Which of the two it is matters only beside another name.
                capitalised = ranked and pl.Series([spelt]).str.contains(CAPITALISED).item()
                tier = Tier.CAPITALISED_IDENTIFIER if capitalised else Tier.IDENTIFIER
                ranked = sorted([*ranked, (tier, 0, 0, spelt)])
            found[node] = [name for n, (tier, _, _, name) in enumerate(ranked) if not n or tier in KEPT_AS_ALIASES]
        return found

    def namespaces(self) -> list[str]:
        """The commonest starts of the sampled IRIs that have no name but the end of the IRI."""
        sampled = {node for pairs in self._schema.survey.samples.values() for pair in pairs for node in pair}
        starts = Counter(
            re.sub("[^/#:]*$", "", self._term(node).value)
            for node in sorted(sampled)
            if self._from_identifier(node) and not any(tier <= Tier.FOREIGN for tier, *_ in self._ranked(node))
        )
        return [start for start, _ in starts.most_common(3)]

    def _texts(self, node: Node, edge: Edge) -> list[Term]:
        terms = map(self._term, self._schema.neighbours.seen(node, edge))
        return [term for term in terms if term.kind == TermKind.LITERAL and term.value.strip()]

    def _ranked(self, node: Node) -> Iterator[_Ranked]:
        for priority, (tier, edge) in enumerate(self._stated):
            for text in self._texts(node, edge):
                yield Tier.FOREIGN if rank_of(text) == FOREIGN else tier, rank_of(text), priority, text.value.strip()
        for priority, rule in self._rules(node):
            parts = (self._texts(node, Edge(self._reader.nodes.iri(iri))) for iri in rule.properties)
            for texts in product(*parts):
                if FOREIGN not in map(rank_of, texts):
                    yield TIER_OF_USE[rule.use], rank_of(texts[0]), priority, " ".join(t.value for t in texts).strip()

    def _rules(self, node: Node) -> list[tuple[int, NameRule]]:
        rules = list(enumerate(self._schema.survey.rules))
        if not rules:
            return []
        classes = {self._term(class_).value for class_ in self._schema.classes_of(node)}
        own = [(n, rule) for n, rule in rules if (rule.of_class in classes if classes else rule.of_class is None)]
        # The samples of a big KB miss some classes, whose members are likely to be named as the others are.
        return own or [each for each in rules if self._schema.is_big and each[1].use == "name"]

    def _from_identifier(self, node: Node) -> str | None:
        term = self._term(node)
        if term.kind != TermKind.IRI or node in self._relations_and_classes or node in self._schema:
            return None
        if any(self._term(class_).value in SCHEMA_CLASSES for class_ in self._schema.classes_of(node)):
            return None
        return identifier_label(term.value)

    @cached_property
    def _relations_and_classes(self) -> set[Node]:
        schema = self._schema
        edges = [Edge(relation) for relation in schema.among((*SUBCLASS_RELATIONS, *SCHEMA_RELATIONS))]
        found = set(schema.survey.classes)
        for node, edge in product(schema.described.copy(), edges):
            if others := schema.neighbours.seen(node, edge):
                found.update([node, *others])
        return found

    def _foreign_labels(self, unnamed: list[Node]) -> dict[Node, str]:
        """Other languages are not fetched from a big KB, but for an entity that has no name in ours."""
        reader, schema = self._reader, self._schema
        relations = schema.among(LABEL_PROPERTIES) if schema.neighbours.end_filter else []
        wanted = [node for node in unnamed if relations and reader.can_name(node) and node not in schema]
        labels: dict[Node, str] = {}
        for batch in batches(wanted, VALUES_PER_QUERY):
            body = f"{reader.values('?node', batch)} {reader.values('?relation', relations)} ?node ?relation ?end"
            for node, end in reader.select("?node ?end", body).rows:
                labels[node] = min(labels.get(node, self._term(end).value), self._term(end).value)
        return labels


def _numbers_and_dates(literals: dict[Node, Term]) -> dict[Node, tuple[float | None, int | None]]:
    literals = {node: term for node, term in literals.items() if _DIGIT.search(term.value) and term.value.isascii()}
    if not literals:
        return {}
    columns = {
        "value": [t.value for t in literals.values()],
        "qualifier": [t.datatype or "" for t in literals.values()],
    }
    read = with_number_and_date(pl.DataFrame(columns))
    return dict(zip(literals, read.select("number", "date").iter_rows(), strict=True))
