"""RDF terms, and the vocabulary that kbqa understands."""

from enum import IntEnum
from typing import NamedTuple

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
FREEBASE = "http://rdf.freebase.com/ns/"
DBO = "http://dbpedia.org/ontology/"
DBP = "http://dbpedia.org/property/"
WIKIBASE = "http://wikiba.se/ontology#"
WD = "http://www.wikidata.org/entity/"
# Statements, qualifiers and references are under this too; `WDT` has the plain facts of best rank.
WD_PROP = "http://www.wikidata.org/prop/"
WDT = WD_PROP + "direct/"

# Relations whose object is the subject's class.
TYPE_RELATIONS = (RDF + "type", FREEBASE + "type.object.type", WDT + "P31")
SUBCLASS_RELATIONS = (RDFS + "subClassOf", WDT + "P279")

# A store's handle for a term. It means nothing outside that store.
Node = int


class TermKind(IntEnum):
    IRI = 0
    BLANK = 1
    LITERAL = 2


class Term(NamedTuple):
    """An IRI, blank node or literal. A plain or language-tagged string has no datatype."""

    kind: TermKind
    value: str
    datatype: str | None = None
    language: str | None = None


def freebase_iri(identifier: str) -> str:
    """The IRI for `www.freebase.com/m/04v3q`, `/m/04v3q`, `fb:m.04v3q` or `m.04v3q`."""
    for prefix in (FREEBASE, "www.freebase.com", "fb:"):
        identifier = identifier.removeprefix(prefix)
    return FREEBASE + identifier.lstrip("/").replace("/", ".")


def date_key(year: int, month: int = 1, day: int = 1, hour: int = 0, minute: int = 0, second: int = 0) -> int:
    """A date as an integer that sorts in time order: its digits are yyyymmddhhmmss."""
    return year * 10**10 + month * 10**8 + day * 10**6 + hour * 10**4 + minute * 100 + second
