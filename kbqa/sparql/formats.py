"""The formats that graphs and query results are written in."""

from kbqa.errors import InputError

# Each format's media type. The first format of a table is its default.
RESULT_FORMATS = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
GRAPH_FORMATS = {
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "rdfxml": "application/rdf+xml",
    "jsonld": "application/ld+json",
    "nquads": "application/n-quads",
    "trig": "application/trig",
}
# By the form of a query.
FORMATS = {"select": RESULT_FORMATS, "ask": RESULT_FORMATS, "construct": GRAPH_FORMATS, "describe": GRAPH_FORMATS}

# Extensions. In a graph's case, `xml` and `json` can only mean these.
_OTHER_SPELLINGS = {
    **dict.fromkeys(("rdf", "owl", "rdfs", "xml"), "rdfxml"),
    **{"nt": "ntriples", "nq": "nquads", "ttl": "turtle", "json": "jsonld", "srj": "json", "srx": "xml"},
}


def format_named(name: str, formats: dict[str, str], subject: str) -> str:
    """The one of `formats` that has this name, extension or media type."""
    spelling = "".join(filter(str.isalnum, name.lower()))
    for format, media_type in formats.items():
        if format in (spelling, _OTHER_SPELLINGS.get(spelling)) or name == media_type:
            return format
    raise InputError(f"{subject} cannot be written as {name!r}. Give --format as one of {', '.join(formats)}.")
