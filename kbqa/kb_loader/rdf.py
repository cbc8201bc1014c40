"""The reader for each RDF syntax."""

from collections.abc import Iterator

from kbqa.kb_loader.documents import SYNTAXES, read_document
from kbqa.kb_loader.ntriples import read_lines
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples

RDF_FORMATS = ("ntriples", "nquads", "turtle", "trig", "rdfxml", "jsonld")


def read_rdf(source: Source, format: str) -> Iterator[Triples]:
    """The triples of a file in one of `RDF_FORMATS`."""
    if format in SYNTAXES:
        return read_document(source, SYNTAXES[format])
    return read_lines(source, quads=format == "nquads")
