"""What kbqa knows of the vocabularies of Wikidata, DBpedia and Freebase, whose dumps hold far more than facts."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from kbqa.plan import Edge
from kbqa.store.naming.vocabulary import DIRECT_CLAIM, WIKI_PAGE
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import DBO, DBP, FREEBASE, OWL, RDF, RDFS, WD, WD_PROP, WDT, WIKIBASE, Node

_SCHEMA_ORG = "http://schema.org/"
_FOAF = "http://xmlns.com/foaf/0.1/"
_DERIVED_FROM = "http://www.w3.org/ns/prov#wasDerivedFrom"
OBO_DEFINITION = "http://purl.obolibrary.org/obo/IAO_0000115"
# OBO ontologies annotate their terms with these, and often leave out the ontology that names them.
_OBO_ANNOTATIONS = {OBO_DEFINITION: "definition"} | {
    f"http://purl.obolibrary.org/obo/IAO_0000{number}": name
    for number, name in {
        112: "example of usage",
        116: "editor note",
        117: "term editor",
        118: "alternative term",
    }.items()
}
_MANY = 100_000
_ONTOLOGY = (
    *(RDFS + name for name in ("domain", "range", "subPropertyOf")),
    *(OWL + name for name in ("equivalentClass", "equivalentProperty", "disjointWith", "sameAs")),
)


class _Dump(NamedTuple):
    """A KB that has any of the `markers` holds such a dump. The patterns match the start of an IRI."""

    markers: tuple[str, ...]
    # Relations that answer no question.
    plumbing: tuple[str, ...] = ()
    plumbing_pattern: str = ""
    # Classes that say nothing about their members.
    empty_class_pattern: str = ""
    # Relations that are offered only to a question that asks for them.
    on_request: tuple[str, ...] = ()


_WIKIDATA = _Dump(
    markers=(WDT + "P31", WIKIBASE + "Item", WIKIBASE + "rank"),
    plumbing=(
        *(_DERIVED_FROM, OWL + "complementOf", OWL + "onProperty", OWL + "someValuesFrom"),
        # "Category for people born here" and its like would answer "who was born here?" with a page of Wikipedia.
        *(f"{WDT}P{number}" for number in (1464, 1465, 1740, 1791, 1792, 2517, 3876, 4195, 5996, 6112, 12686, 12687)),
    ),
    # A statement may be outdated or deprecated. The `wdt:` facts beside it are those of best rank.
    plumbing_pattern=f"{WIKIBASE}|{WD_PROP}(?!direct/)",
    empty_class_pattern=f"{WIKIBASE}|{WD_PROP}|{OWL}",
    # It only tells items from properties.
    on_request=(RDF + "type",),
)
_DBPEDIA = _Dump(
    markers=(DBO + "wikiPageID", DBO + "wikiPageWikiLink", DBO + "wikiPageWikiLinkText", DBP + "wikiPageUsesTemplate"),
    plumbing=(
        *(DBO + "wikiPage" + name for name in ("ID", "RevisionID", "Length", "OutDegree", "Extracted", "Modified")),
        *(f"{DBO}wikiPage{name}Link" for name in ("Wiki", "External", "InterLanguage", "History", "Edit", "Revision")),
        *(DBO + "wikiPageWikiLinkText", DBO + "wikiPageUsesTemplate", DBP + "wikiPageUsesTemplate"),
        *(_DERIVED_FROM, _FOAF + "primaryTopic", _FOAF + "isPrimaryTopicOf"),
    ),
    # Each class is repeated in other ontologies, under names such as `Q5` and `NaturalPerson`.
    empty_class_pattern=f"{WD}|http://www.ontologydesignpatterns.org/",
    on_request=_ONTOLOGY,
)
_FREEBASE = _Dump(
    markers=(FREEBASE + "type.object.key",),
    plumbing_pattern=(
        rf"http://rdf.freebase.com/key/|{FREEBASE}(type\.(object\.key|type\.instance)$|freebase\.valuenotation\."
        r"|common\.notable_for\.|common\.topic\.(notable_for|topic_equivalent_webpage)$)"
    ),
    empty_class_pattern=rf"{FREEBASE}common\.topic$",
)
# What Wikidata says of the wiki pages about an item. Other KBs have real facts under the same relations.
_OF_PAGES = (
    *(_SCHEMA_ORG + name for name in ("about", "inLanguage", "isPartOf", "softwareVersion")),
    "http://creativecommons.org/ns#license",
)
_PAGE_CLASSES = (_SCHEMA_ORG + "Article", _SCHEMA_ORG + "Dataset")
_OF_REVISIONS = (_SCHEMA_ORG + "version", _SCHEMA_ORG + "dateModified")


class Conventions:
    """Those of a KB's relations and classes that only hold one of these dumps together."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        markers = kb.find([marker for dump in (_WIKIDATA, _DBPEDIA, _FREEBASE) for marker in dump.markers])
        dumps = [dump for dump in (_WIKIDATA, _DBPEDIA, _FREEBASE) if not markers.keys().isdisjoint(dump.markers)]
        # Beside Wikidata itself, its classes are no mere repeats.
        patterns = [dump.empty_class_pattern for dump in dumps if dump is not _DBPEDIA or _WIKIDATA not in dumps]
        self._empty_class = "|".join(patterns)
        self.plumbing = set(kb.find([iri for dump in dumps for iri in dump.plumbing]).values())
        self.on_request = set(kb.find([iri for dump in dumps for iri in dump.on_request]).values())
        if pattern := "|".join(dump.plumbing_pattern for dump in dumps if dump.plumbing_pattern):
            iris = {info.term.value: node for node, info in kb.info(kb.relations().keys()).items()}
            self.plumbing.update(iris[iri] for iri in filter(re.compile(pattern).match, iris))
            if _WIKIDATA in dumps:
                self._leave_out_pages()
                self.on_request.update(self._external_ids(iris))

    def empty_classes(self, classes: Collection[Node]) -> set[Node]:
        return self._matching(classes, self._empty_class) if self._empty_class else set()

    def _matching(self, nodes: Collection[Node], pattern: str) -> set[Node]:
        matches = re.compile(pattern).match
        return {node for node, info in self._kb.info(nodes).items() if matches(info.term.value)}

    def _external_ids(self, relations: dict[str, Node]) -> Iterator[Node]:
        """An item has hundreds, which would crowd out its other facts."""
        iris = (WIKIBASE + "ExternalId", WIKIBASE + "propertyType", DIRECT_CLAIM)
        if len(found := self._kb.find(iris)) == len(iris):
            external, kind, claim = (found[iri] for iri in iris)
            properties = self._kb.follow([external], Edge(kind, True), _MANY).get(external, [])
            yield from (claims[0] for claims in self._kb.follow(properties, Edge(claim), 1).values())
        for iri, relation in relations.items():
            if any(label.endswith(" ID") for label in usual_words(iri)[0][:1]):
                yield relation

    def _leave_out_pages(self) -> None:
        relations = self._kb.relations()
        for iri, relation in self._kb.find([*_OF_PAGES, *_OF_REVISIONS]).items():
            subjects = {subject for subject, _ in relations[relation].sample} if relation in relations else set()
            if subjects and self._matching(subjects, f"{WIKI_PAGE}|{WD}|{WIKIBASE}") == subjects:
                self.plumbing.add(relation)
                if iri == _SCHEMA_ORG + "about":
                    self._empty_class += "".join(f"|{page_class}$" for page_class in _PAGE_CLASSES)


def is_wikidata_item(iri: str) -> bool:
    """An item is a thing of its own, and no mere link between others, even in a slice that lacks its label."""
    return iri.startswith(WD + "Q")


def infobox_twins(iri: str) -> list[str]:
    """The raw infobox keys from which DBpedia maps a relation of its ontology: `dbp:hubs` for `dbo:hub`."""
    if not iri.startswith(DBO):
        return []
    name = iri.removeprefix(DBO)
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s"
    return [DBP + spelling for spelling in dict.fromkeys([name, plural, name.lower()])]


def dbpedia_names(iri: str, name: str) -> Iterator[str]:
    """`populationTotal` is the population, and `populationAsOf` is only the day on which it was counted."""
    if iri.startswith((DBO, DBP)) and name.endswith(" as of"):
        yield "reference date"
        return
    if iri.startswith((DBO, DBP)) and name.endswith(" total"):
        yield name.removesuffix(" total")
    yield name


def usual_words(iri: str) -> tuple[list[str], str | None]:
    """The names and the description of a property, for a dump that came without them."""
    if iri in _OBO_ANNOTATIONS:
        return [_OBO_ANNOTATIONS[iri]], None
    return _wikidata_properties().get(iri.removeprefix(WDT), ([], None)) if iri.startswith(WDT) else ([], None)


@cache
def _wikidata_properties() -> dict[str, tuple[list[str], str | None]]:
    # That package reads schemas, so it cannot be imported before this module is.
    from kbqa.relation.sets.manifest import SHIPPED
    from kbqa.relation.sets.vocabulary import read_entries

    entries = read_entries(SHIPPED, "wikidata")[0]
    return {entry.id: ([entry.label, *entry.aliases], entry.description or None) for entry in entries}
