"""RDF through pyoxigraph: RDF/XML, JSON-LD, and the parts of Turtle and TriG that are not plain statements."""

from collections.abc import Iterator
from itertools import islice

import polars as pl
import pyoxigraph as ox

from kbqa.kb_loader.blank_nodes import BlankNodes
from kbqa.kb_loader.document_limits import check_json, check_xml
from kbqa.kb_loader.ntriples import parse_written, syntax_problem
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples

BLOCK_TRIPLES = 50_000


def read_document(source: Source, syntax: ox.RdfFormat) -> Iterator[Triples]:
    (check_xml if syntax == ox.RdfFormat.RDF_XML else check_json)(source)
    with source.open() as stream, BlankNodes(source, renumber=True) as blank_nodes:
        yield from map(blank_nodes.scope, frames(source, ox.parse(stream, syntax, base_iri=source.base), syntax))


def frames(
    source: Source, quads: Iterator[ox.Quad], syntax: ox.RdfFormat, first_line: int = 1
) -> Iterator[pl.DataFrame]:
    """Frames for `Triples` from a parser whose text begins at `first_line` of the file."""
    try:
        # Writing the quads out as lines keeps Python out of the work on each term.
        while written := ox.serialize(islice(quads, BLOCK_TRIPLES), format=ox.RdfFormat.N_QUADS):
            yield parse_written(source, written, quads=syntax.supports_datasets)
    except SyntaxError as error:
        problem = f"not valid {syntax.name}: {syntax_problem(error)}"
        if source.skipped is not None:
            problem += ". Only a file with one statement a line can have its invalid lines skipped."
        raise source.error(error.lineno and error.lineno + first_line - 1, problem) from error
    except MemoryError as error:
        if "buffer maximal size" not in str(error):
            raise
        raise source.error(None, "a term is longer than the limit of 16 MB.") from error
