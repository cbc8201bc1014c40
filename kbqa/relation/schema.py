"""What a KB says about its own relations and classes, read when first needed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from kbqa.model.options import Wording, class_wording
from kbqa.model.words import FUNCTION_WORDS, singular
from kbqa.plan import Edge, Members, Step
from kbqa.relation.vocabularies import OBO_DEFINITION, Conventions, dbpedia_names, infobox_twins, usual_words
from kbqa.relation.wording import RelationWords, iri_words, plain_words, relation_words
from kbqa.store.naming.vocabulary import DIRECT_CLAIM, DISAMBIGUATES, REDIRECT
from kbqa.store.protocol import KnowledgeBase, NodeInfo
from kbqa.terms import DBO, FREEBASE, OWL, RDF, RDFS, SKOS, SUBCLASS_RELATIONS, TYPE_RELATIONS, XSD, Node, TermKind

_ALIAS = SKOS + "altLabel"
_DESCRIPTIONS = (
    "http://schema.org/description",
    "https://schema.org/description",
    RDFS + "comment",
    SKOS + "definition",
    OBO_DEFINITION,
    "http://purl.org/dc/terms/description",
    "http://purl.org/dc/elements/1.1/description",
    DBO + "abstract",
    FREEBASE + "common.topic.description",
)
_DOMAIN, _RANGE, _INVERSE, _TYPE = RDFS + "domain", RDFS + "range", OWL + "inverseOf", RDF + "type"
_SYMMETRIC, _TRANSITIVE = OWL + "SymmetricProperty", OWL + "TransitiveProperty"
# Facts that hold a KB together, and answer no question.
_PLUMBING = (RDFS + "label", DIRECT_CLAIM, REDIRECT, DISAMBIGUATES)
_VOCABULARY = {
    *(*SUBCLASS_RELATIONS, _ALIAS, *_DESCRIPTIONS, *_PLUMBING, *TYPE_RELATIONS),
    *(_DOMAIN, _RANGE, _INVERSE, _SYMMETRIC, _TRANSITIVE),
}
_EMPTY_CLASSES = (OWL + "Thing", OWL + "NamedIndividual", RDFS + "Resource")
_MANY = 100_000
_CLASS_ALIASES = 16
_FEW_RELATIONS = 150
# Wikidata has far more, and there a class can be named as an entity instead.
_CLASSES = 2000


@dataclass(frozen=True)
class RelationSchema:
    iri: str
    words: RelationWords
    # Edges that state the same as this relation read forwards.
    equivalents: tuple[Edge, ...]
    transitive: bool
    # Those of the equivalents that are only a raw form of it, such as a DBpedia infobox's text.
    raw_forms: tuple[Edge, ...] = ()


class Schema:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self.hints = kb.hints()
        self._known = kb.find({*_VOCABULARY, *_EMPTY_CLASSES, *self.hints.hide})
        self._conventions = Conventions(kb)
        self._relations: dict[Node, RelationSchema] = {}
        self._class_names: dict[Node, tuple[Wording, ...]] = {}
        self._lineages: dict[tuple[Node, bool], tuple[Node, ...]] = {}
        self._empty_classes = frozenset(self._nodes(_EMPTY_CLASSES))
        self.typing = [Edge(node) for node in self._nodes(TYPE_RELATIONS)]
        # Only a small schema can be searched for what a question leaves unsaid.
        self.is_small = len(kb.relations()) <= _FEW_RELATIONS
        self.descriptions = self._nodes(_DESCRIPTIONS)
        # Free text about an entity seems to answer any question, so it is offered only to one that asks for it.
        self.annotations = frozenset(
            [*map(Edge, (*self.descriptions, *self._nodes([_ALIAS]))), *_both_ways(self._conventions.on_request)]
        )
        self.hidden = frozenset(
            _both_ways([*self._nodes((*_PLUMBING, *self.hints.hide)), *self._conventions.plumbing])
            + [Edge(node, True) for node in (*kb.name_relations(), *self._nodes((_TYPE, *_DESCRIPTIONS)))]
        )

    def _nodes(self, iris: Iterable[str]) -> list[Node]:
        return [self._known[iri] for iri in iris if iri in self._known]

    def relation(self, node: Node) -> RelationSchema:
        if node not in self._relations:
            self._relations[node] = self._read_relation(node)
        return self._relations[node]

    def _read_relation(self, node: Node, with_inverses: bool = True) -> RelationSchema:
        edges = self._kb.edges([node], 32).get(node, {})
        # Wikidata describes `wdt:P19` on another node, `wd:P19`.
        described = next(iter(edges.get(Edge(self._known.get(DIRECT_CLAIM, -1), True), [])), node)
        if described != node:
            edges = self._kb.edges([described], 32).get(described, {})

        def objects(*iris: str, inverse: bool = False) -> list[Node]:
            return [other for relation in self._nodes(iris) for other in edges.get(Edge(relation, inverse), [])]

        info = self._kb.info({node, described, *objects(_ALIAS, *_DESCRIPTIONS, _DOMAIN, _RANGE)})
        iri = info[node].term.value
        aliases = english(info[other] for other in objects(_ALIAS))
        usual_names, usual_description = ([], None) if aliases else usual_words(iri)
        names = [*self.hints.relations.get(iri, ()), *_own_names(iri, info[described].label, usual_names), *aliases]
        domain, range_ = (
            next((self._label(info[end]) for end in objects(side) if self._is_telling(end, info[end])), None)
            for side in (_DOMAIN, _RANGE)
        )
        description = next(iter(english(info[other] for other in objects(*_DESCRIPTIONS))), usual_description)
        words = relation_words(iri, names, description, domain and plain_words(domain), range_ and plain_words(range_))
        inverses = [other for other in {*objects(_INVERSE), *objects(_INVERSE, inverse=True)} if other != node]
        if with_inverses and inverses:
            mirrored = (self._read_relation(other, False).words.wordings[0].reversed() for other in inverses)
            words = replace(words, wordings=(*words.wordings, *mirrored))
        kinds = objects(_TYPE)
        if self._known.get(_SYMMETRIC) in kinds or words.is_mutual:
            inverses.append(node)
        stored = self._kb.relations()
        equivalents = tuple(
            Edge(other, True) for other in sorted(inverses) if other in stored and Edge(other) not in self.hidden
        )
        transitive = self._known.get(_TRANSITIVE) in kinds or words.parts_lie_backwards is not None
        twins = self._kb.find(spellings).values() if (spellings := infobox_twins(iri)) else ()
        raw = tuple(Edge(twin) for twin in sorted(twins) if twin in stored and Edge(twin) not in self.hidden)
        return RelationSchema(iri, words, equivalents + raw, transitive, raw)

    @staticmethod
    def _label(info: NodeInfo) -> str:
        return info.label or iri_words(info.term.value)

    def _is_telling(self, node: Node, info: NodeInfo) -> bool:
        """Whether a declared domain or range says anything about what is at that end."""
        term = info.term
        return (
            term.kind == TermKind.IRI
            and node not in self._empty_classes
            and not term.value.startswith((XSD, RDF, RDFS))
        )

    def types(self, nodes: Collection[Node]) -> dict[Node, set[Node]]:
        """Each node's classes, with their superclasses."""
        found: dict[Node, set[Node]] = {}
        for edge in self.typing:
            for node, classes in self._kb.follow(nodes, edge, 16).items():
                found.setdefault(node, set()).update(*(self.lineage(direct) for direct in classes))
        return found

    def lineage(self, class_: Node, downwards: bool = False) -> tuple[Node, ...]:
        """A class, then its superclasses or its subclasses, nearest first."""
        if (class_, downwards) not in self._lineages:
            reached, frontier = {class_: None}, [class_]
            while frontier:
                found = [
                    self._kb.follow(frontier, Edge(node, downwards), _MANY) for node in self._nodes(SUBCLASS_RELATIONS)
                ]
                others = dict.fromkeys(other for part in found for others in part.values() for other in others)
                frontier = [other for other in others if other not in reached]
                reached |= others
            empty = self._empty_classes | self._conventions.empty_classes(reached)
            self._lineages[class_, downwards] = tuple(node for node in reached if node not in empty)
        return self._lineages[class_, downwards]

    def members(self, class_: Node) -> Members:
        return Members(self.lineage(class_, downwards=True), Step(self.typing[0], tuple(self.typing[1:])))

    def class_wordings(self, class_: Node) -> tuple[Wording, ...]:
        if class_ not in self._class_names:
            self._read_classes([class_])
        return self._class_names[class_]

    def _read_classes(self, classes: Collection[Node]) -> None:
        aliases = self._kb.follow(classes, Edge(self._known.get(_ALIAS, -1)), _CLASS_ALIASES)
        info = self._kb.info({*classes, *(alias for found in aliases.values() for alias in found)})
        for node in classes:
            names = [*self.hints.classes.get(info[node].term.value, ()), self._label(info[node])]
            names += english(info[alias] for alias in aliases.get(node, ()))
            self._class_names[node] = tuple(map(class_wording, dict.fromkeys(map(plain_words, names))))

    @cached_property
    def classes(self) -> list[Node]:
        """The largest classes, each followed by its superclasses."""
        sizes = self._kb.classes()
        largest = sorted(sizes, key=lambda node: (-sizes[node], node))[:_CLASSES]
        classes = list(dict.fromkeys(node for direct in largest for node in self.lineage(direct)))
        self._read_classes(classes)
        return classes

    @cached_property
    def class_set(self) -> frozenset[Node]:
        return frozenset(self.classes)

    @cached_property
    def classes_by_word(self) -> dict[str, list[Node]]:
        index: dict[str, list[Node]] = {}
        for class_ in self.classes:
            for word in {word for wording in self.class_wordings(class_) for word in wording.name.split()}:
                if word not in FUNCTION_WORDS:
                    index.setdefault(singular(word), []).append(class_)
        return index


def _both_ways(relations: Iterable[Node]) -> list[Edge]:
    return [Edge(node, inverse) for node in relations for inverse in (False, True)]


def _own_names(iri: str, label: str | None, usual: list[str]) -> list[str]:
    """A relation's label, and the names that it has outside this KB."""
    if iri.startswith(FREEBASE):
        # The model learnt Freebase's relations by their paths.
        return [iri_words(iri), *filter(None, [label])]
    label = label or next(iter(usual), None) or iri_words(iri)
    return [*dbpedia_names(iri, label), *usual]


def english(literals: Iterable[NodeInfo]) -> list[str]:
    """The texts that are in English or in no language."""
    return [info.term.value for info in literals if (info.term.language or "en").split("-")[0] in ("en", "mul")]
