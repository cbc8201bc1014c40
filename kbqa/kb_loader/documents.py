"""Turtle, TriG, RDF/XML and JSON-LD, through pyoxigraph."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.parsers import expat

import polars as pl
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

# rdflib cuts `.../%25_share` into the prefix `<.../%>` and `25_share`. The whole IRI is valid, but pyoxigraph
# refuses the prefix, so it gets a filler that is taken out of the triples again.
_CUT_PREFIX = re.compile(rb"^(@prefix [^\s:]*: <[^<>\s]*%)>", re.MULTILINE)
_FILLER = "00kbqa-cut-prefix-"
_HEAD_BYTES = 1 << 16


class _WithWholePrefixes(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader) -> None:
        head, self.changed = _CUT_PREFIX.subn(rb"\g<1>" + _FILLER.encode() + b">", stream.read(_HEAD_BYTES))
        self._head, self._rest = io.BytesIO(head), stream

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)


def read_document(source: Source, syntax: ox.RdfFormat) -> Iterator[Triples]:
    if syntax == ox.RdfFormat.RDF_XML:
        _check_xml(source)
    blank_nodes = BlankNodes(source, renumber=True)
    with source.open() as stream:
        mended = _WithWholePrefixes(stream)
        quads = ox.parse(mended, syntax, base_iri=source.base)  # type: ignore[arg-type]
        try:
            # Writing the quads out as lines keeps Python out of the work on each term.
            while not (statements := spell(islice(quads, BLOCK_TRIPLES))).is_empty():
                if mended.changed:
                    statements = statements.with_columns(pl.col("text").str.replace_all(_FILLER, "", literal=True))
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
