"""The well-known IRIs that bear on names."""

from kbqa.terms import DBO, FREEBASE, OWL, RDF, RDFS, SKOS, WIKIBASE

# Best first.
LABEL_PROPERTIES = (
    RDFS + "label",
    SKOS + "prefLabel",
    FREEBASE + "type.object.name",
    "http://xmlns.com/foaf/0.1/name",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://purl.org/dc/terms/title",
    "http://purl.org/dc/elements/1.1/title",
)
ALIAS_PROPERTIES = (
    SKOS + "altLabel",
    FREEBASE + "common.topic.alias",
    "http://schema.org/alternateName",
    "https://schema.org/alternateName",
    SKOS + "hiddenLabel",
)

REDIRECT = DBO + "wikiPageRedirects"
DISAMBIGUATES = DBO + "wikiPageDisambiguates"
# A page whose IRI starts like `WIKI_PAGE` and that is `ABOUT` an entity is a sitelink, and no rival for its name.
ABOUT = "http://schema.org/about"
WIKI_PAGE = r"https?://[a-z0-9.\-]*(wik[a-z]+|mediawiki)\.org/wiki/"
# It leads from the Wikidata entity that has a property's labels to the IRI that facts use.
DIRECT_CLAIM = WIKIBASE + "directClaim"

# The members of these classes, and both ends of these relations, are relations or classes themselves.
SCHEMA_CLASSES = (
    RDF + "Property",
    RDFS + "Class",
    *(OWL + name for name in ("Class", "ObjectProperty", "DatatypeProperty", "AnnotationProperty", "Ontology")),
)
SCHEMA_RELATIONS = (
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentClass", "equivalentProperty", "inverseOf")),
    DIRECT_CLAIM,
)
