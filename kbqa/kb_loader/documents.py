"""Turtle, TriG, RDF/XML and JSON-LD, through pyoxigraph."""

from collections.abc import Iterator
from itertools import islice
from xml.parsers import expat

import pyoxigraph as ox

from kbqa.kb_loader.blank_nodes import BlankNodes
from kbqa.kb_loader.ntriples import spell, split_statements, syntax_problem, unsupported
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples

SYNTAXES = {
    "turtle": ox.RdfFormat.TURTLE,
    "trig": ox.RdfFormat.TRIG,
    "rdfxml": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
}
BLOCK_TRIPLES = 300_000


def read_document(source: Source, syntax: ox.RdfFormat) -> Iterator[Triples]:
    if syntax == ox.RdfFormat.RDF_XML:
        _check_xml(source)
    blank_nodes = BlankNodes(source, renumber=True)
    with source.open() as stream:
        quads = ox.parse(stream, syntax, base_iri=source.base)
        try:
            # Writing the quads out as lines keeps Python out of the work on each term.
            while not (statements := spell(islice(quads, BLOCK_TRIPLES))).is_empty():
                for text in unsupported(statements)["text"]:
                    raise source.error(None, "this is not an RDF 1.1 statement", text)
                yield blank_nodes.scope(split_statements(source, statements, quads=syntax.supports_datasets))
        except SyntaxError as error:
            raise source.error(error.lineno, f"not valid {syntax.name}: {syntax_problem(error)}") from error


def _check_xml(source: Source) -> None:
    """pyoxigraph accepts a file that is cut between two elements, and gives no line with an XML error."""
    with source.open(tracked=False) as stream:
        try:
            expat.ParserCreate().ParseFile(stream)
        except expat.ExpatError as error:
            raise source.error(error.lineno, f"not valid XML: {expat.ErrorString(error.code)}") from error
        except (LookupError, ValueError) as error:
            raise source.error(1, "the text is not UTF-8. Save the file as UTF-8.") from error
