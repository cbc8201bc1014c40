"""What an engine's KB is like as a whole: counted where that is cheap, and else judged from bounded samples."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from kbqa.errors import TooMuchWork
from kbqa.store.endpoint.reader import Reader, union
from kbqa.store.endpoint.transport import Rejected
from kbqa.store.naming.rules import NameRule
from kbqa.store.naming.vocabulary import (
    ALIAS_PROPERTIES,
    DIRECT_CLAIM,
    DISAMBIGUATES,
    LABEL_PROPERTIES,
    REDIRECT,
    SCHEMA_RELATIONS,
)
from kbqa.store.plans.sparql_terms import iri
from kbqa.terms import OWL, RDF, SUBCLASS_RELATIONS, TYPE_RELATIONS, Node

# Up to this many triples, an engine counts and groups them all in seconds.
COUNTABLE = 2_000_000
# In a bigger KB, a relation's facts and a class's members are counted up to here.
_COUNTED = 20_000
_SAMPLED_TRIPLES = 100_000
_DECLARED_RELATIONS = 200
_CLASSES = 1000
_SAMPLE = 32

# What is fetched about a node together with its names.
IDENTIFYING = (*TYPE_RELATIONS, *SUBCLASS_RELATIONS, REDIRECT, DISAMBIGUATES)
_VOCABULARY = (*LABEL_PROPERTIES, *ALIAS_PROPERTIES, *IDENTIFYING, *SCHEMA_RELATIONS)
_PROPERTY_CLASSES = (RDF + "Property", OWL + "ObjectProperty", OWL + "DatatypeProperty")


@dataclass
class Survey:
    """All that is kept on disk about a KB, apart from the facts that describe its relations and classes."""

    made: float
    # As the engine counts them, which shows whether the KB has changed. None for a big KB.
    rows: int | None = None
    facts: dict[Node, int] = field(default_factory=dict)
    samples: dict[Node, list[tuple[Node, ...]]] = field(default_factory=dict)
    classes: dict[Node, int] = field(default_factory=dict)
    # Whether every subclass fact has been read.
    knows_hierarchy: bool = True
    rules: list[NameRule] = field(default_factory=list)
    # The languages and datatypes of its texts, and the datatypes of its numbers.
    text_forms: list[tuple[str | None, str | None]] = field(default_factory=list)
    number_types: list[str] = field(default_factory=list)
    # Where the entities are whose only name is in their IRI.
    namespaces: list[str] = field(default_factory=list)
    # The start of a Wikibase's `wdt:` IRIs.
    direct_claims: str | None = None
    has_text_index: bool = False


class Surveyor:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def size(self) -> int | None:
        """How many triples the engine has, or None if that is more than can be counted quickly."""
        with suppress(TooMuchWork):
            rows = self._reader.count(f"SELECT ?s WHERE {{ ?s ?p ?o }} LIMIT {COUNTABLE + 1}")
            return rows if rows <= COUNTABLE else None
        return None

    def count_all(self, survey: Survey) -> None:
        """Fill in every relation and class, or take the KB for a big one if the engine cannot list them."""
        with suppress(TooMuchWork):
            facts, whole = self._grouped("SELECT DISTINCT ?s ?end ?o WHERE { ?s ?end ?o }")
            typings = self._typings(facts)
            if whole:
                survey.facts = facts
                survey.classes = self._grouped(f"SELECT DISTINCT ?s ?end WHERE {typings}")[0] if typings else {}
                return
        survey.rows = None

    def sample_all(self, survey: Survey) -> None:
        """Fill in the relations and classes that a few bounded queries turn up. Others are learnt when met."""
        reader = self._reader
        relations = dict.fromkeys(map(reader.nodes.iri, _VOCABULARY), 0)
        with suppress(TooMuchWork):
            relations |= self._grouped(f"SELECT ?end WHERE {{ ?s ?end ?o }} LIMIT {_SAMPLED_TRIPLES}")[0]
        declared = union([*(f"?end a {iri(kind)}" for kind in _PROPERTY_CLASSES), f"?s {iri(DIRECT_CLAIM)} ?end"])
        relations |= dict.fromkeys(self._column(declared, _DECLARED_RELATIONS), 0)
        survey.facts = {relation: count for relation, count in self.count_facts(relations).items() if count}
        if typings := self._typings(survey.facts):
            with suppress(TooMuchWork):
                found, _ = self._grouped(f"SELECT ?end WHERE {typings} LIMIT {_SAMPLED_TRIPLES}")
                self.add_classes(survey, (class_ for class_, _ in Counter(found).most_common(_CLASSES // 2)))
            self.add_classes(survey, self._column(f"?end a {iri(OWL + 'Class')}", _CLASSES))

    def add_classes(self, survey: Survey, classes: Iterable[Node]) -> None:
        new = [node for node in dict.fromkeys(classes) if node not in survey.classes and self._reader.can_name(node)]
        patterns = {node: self._typings(survey.facts, self._reader.constant(node)) for node in new[:_CLASSES]}
        survey.classes |= {node: members for node, members in self._bounded_counts(patterns).items() if members}

    def count_facts(self, relations: Collection[Node]) -> dict[Node, int]:
        return self._bounded_counts({node: f"{{ ?s {self._reader.constant(node)} ?o }}" for node in relations})

    def samples(self, relations: Collection[Node], spread: bool) -> dict[Node, list[tuple[Node, ...]]]:
        """Some (subject, object) pairs of each relation: if `spread`, from all over its facts, and else the first."""
        order = "ORDER BY MD5(CONCAT(COALESCE(STR(?node), ''), COALESCE(STR(?end), '')))" if spread else ""
        selections = [
            ("?node ?end", f"{{ ?node {self._reader.constant(relation)} ?end }} {order} LIMIT {_SAMPLE}")
            for relation in relations
        ]
        found = self._reader.branches("?node ?end", selections, _SAMPLE)
        return {relation: sorted(set(rows)) for relation, (rows, _) in zip(relations, found, strict=True)}

    def has_text_index(self, words: Iterable[str]) -> bool:
        """Without its index Virtuoso's text search finds nothing, so this looks for words that the KB has."""
        wanted = " OR ".join(f"'{word}'" for word in words)
        with suppress(Rejected, TooMuchWork):
            return bool(wanted and self._column(f'?s ?p ?end . ?end <bif:contains> "{wanted}"', 1))
        return False

    def _typings(self, relations: Collection[Node], class_: str = "?end") -> str:
        typing = [each for each in TYPE_RELATIONS if self._reader.nodes.iri(each) in relations]
        return f"{{ {union(f'?s {iri(each)} {class_}' for each in typing)} }}" if typing else ""

    def _column(self, pattern: str, limit: int) -> list[Node]:
        return [node for (node,) in self._reader.select("?end", pattern, limit).rows]

    def _grouped(self, selection: str) -> tuple[dict[Node, int], bool]:
        """How many rows of a subquery have each `?end`, and whether those are all the ends."""
        grouped = f"SELECT ?end (COUNT(*) AS ?count) WHERE {{ {selection} }} GROUP BY ?end ORDER BY DESC(?count)"
        rows, whole = self._reader.select("?end ?count", f"{{ {grouped} LIMIT {self._reader.most_rows + 1} }}")
        return {node: self._reader.number(count) for node, count in sorted(rows) if node}, whole

    def _bounded_counts(self, patterns: dict[Node, str]) -> dict[Node, int]:
        selections = [
            ("(COUNT(*) AS ?count)", f"{{ SELECT ?s WHERE {pattern} LIMIT {_COUNTED} }}")
            for pattern in patterns.values()
        ]
        found = self._reader.branches("?count", selections, 1)
        return {
            node: self._reader.number(rows[0][0]) if rows else 0
            for node, (rows, _) in zip(patterns, found, strict=True)
        }
