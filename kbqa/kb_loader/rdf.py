"""The reader for each RDF syntax."""

from collections.abc import Iterator

from pyoxigraph import RdfFormat

from kbqa.kb_loader.documents import read_document
from kbqa.kb_loader.ntriples import read_lines
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.turtle import read_turtle
from kbqa.store.batches import Triples


def read_rdf(source: Source, format: str) -> Iterator[Triples]:
    """The triples of a file in any RDF syntax."""
    if format in ("turtle", "trig"):
        return read_turtle(source, RdfFormat.TURTLE if format == "turtle" else RdfFormat.TRIG)
    if format in ("rdfxml", "jsonld"):
        return read_document(source, RdfFormat.RDF_XML if format == "rdfxml" else RdfFormat.JSON_LD)
    return read_lines(source, quads=format == "nquads")
