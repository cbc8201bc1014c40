"""Terms in the form that the store keeps them in, and what their written forms share."""

import re

from kbqa.terms import OWL, RDF, RDFS, SKOS, XSD, Term, TermKind

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": SKOS, "xsd": XSD}
# These are JSON's escapes too.
STRING_ESCAPES = {chr(code): f"\\u{code:04X}" for code in (*range(0x20), 0x7F)} | {
    **{"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t", "\b": "\\b", "\f": "\\f"}
}

_PLAIN = (XSD + "string", RDF + "langString")
_FULL_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.\-]*:[^\x00-\x20<>"{}|^`\\]*')
TRUE, FALSE = (Term(TermKind.LITERAL, text, XSD + "boolean") for text in ("true", "false"))


def typed(text: str, datatype: str | None = None) -> Term:
    return Term(TermKind.LITERAL, text, None if datatype in _PLAIN else datatype)


def boolean(truth: object) -> Term:
    return TRUE if truth else FALSE


def is_iri_text(text: str) -> bool:
    return _FULL_IRI.fullmatch(text) is not None


def resolve(reference: str, base: str | None) -> str | None:
    """The full IRI that a reference stands for, if any."""
    if is_iri_text(reference):
        return reference
    if base is None or not is_iri_text(f"x:{reference}"):
        return None
    import pyoxigraph as ox

    try:
        [quad] = ox.parse(f"<x:> <{reference}> <x:> .", ox.RdfFormat.TURTLE, base_iri=base)
    except (SyntaxError, ValueError):
        return None
    return quad.predicate.value
