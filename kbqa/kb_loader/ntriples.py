"""N-Triples and N-Quads. polars cuts up lines in the usual spelling; pyoxigraph respells the others first."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyoxigraph as ox

from kbqa.kb_loader.blank_nodes import BlankNodes
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples
from kbqa.terms import RDF, XSD

_IRI = r'<[a-zA-Z][a-zA-Z0-9+.\-]*:[^\x00-\x20<>"{}|^`\\]*>'
_NODE = (
    rf"(?:{_IRI}|_:[0-9A-Za-z_\x{{C0}}-\x{{EFFFF}}](?:[0-9A-Za-z_.\-\x{{B7}}-\x{{EFFFF}}]*[^\x00-,./:-@\[-^`{{-~])?)"
)
# Only the escapes that JSON has too, and no surrogates.
STRING = r'"(?:[^"\\\x00-\x1f]|\\[tbnrf"\\]|\\u(?:[0-9a-cA-Ce-fE-F][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2})*"'
_STATEMENT = rf"{_NODE} {_IRI} (?:{_NODE}|{STRING}(?:@[a-zA-Z]+(?:-[a-zA-Z0-9]+)*|\^\^{_IRI})?)"
_TRIPLE = rf"^{_STATEMENT} \.$"
_TRIPLE_OR_QUAD = rf"^{_STATEMENT}(?: {_NODE})? \.$"

# DBpedia has `langString` literals without a language.
_PLAIN_DATATYPES = [XSD + "string", RDF + "langString"]

_TEXT = pl.col("text")


def read_lines(source: Source, *, quads: bool) -> Iterator[Triples]:
    syntax, pattern = (ox.RdfFormat.N_QUADS, _TRIPLE_OR_QUAD) if quads else (ox.RdfFormat.N_TRIPLES, _TRIPLE)
    blank_nodes = BlankNodes(source)
    for lines in source.lines():
        usual = lines["text"].str.contains(pattern)
        statements = lines.filter(usual).select("text")
        if not usual.all():
            statements = pl.concat([statements, _respell(source, lines.filter(~usual), syntax)])
        yield blank_nodes.scope(split_statements(source, statements, quads=quads))


def spell(quads: Iterable[ox.Quad]) -> pl.DataFrame:
    """Quads as lines of `text` in the usual spelling."""
    written = ox.serialize(quads, format=ox.RdfFormat.N_QUADS) or b""
    return pl.Series("text", [written.decode()]).str.split("\n").explode().to_frame().filter(_TEXT != "")


def unsupported(statements: pl.DataFrame) -> pl.DataFrame:
    """Those lines from `spell` that are not RDF 1.1."""
    return statements.filter(~_TEXT.str.contains(_TRIPLE_OR_QUAD))


def _respell(source: Source, lines: pl.DataFrame, syntax: ox.RdfFormat) -> pl.DataFrame:
    try:
        statements = spell(ox.parse("\n".join(lines["text"]), syntax))
        if unsupported(statements).is_empty():
            return statements
    except SyntaxError:
        pass
    # One line at a time finds the culprit, and keeps a stray quote from swallowing the lines after it.
    parsed = []
    for number, text in lines.iter_rows():
        try:
            quads = ox.parse(text, syntax, lenient="langString>" in text)
            parsed += [(number, text, f"{quad} .", "this is not an RDF 1.1 statement") for quad in quads]
        except SyntaxError as error:
            parsed.append((number, text, "", syntax_problem(error)))
            if source.skipped is None:
                break
    schema = {"line": pl.Int64, "original": pl.String, "text": pl.String, "problem": pl.String}
    statements = pl.DataFrame(parsed, schema, orient="row")
    for number, text, _, problem in unsupported(statements).iter_rows():
        source.reject_line(number, text, problem)
    return statements.filter(_TEXT.str.contains(_TRIPLE_OR_QUAD)).select("text")


def syntax_problem(error: SyntaxError) -> str:
    """pyoxigraph's message without its own account of the place."""
    return error.msg.partition(": ")[2] if error.msg.startswith("Parser error") else error.msg


def unquote(string: pl.Expr) -> pl.Expr:
    """The text of what matches `STRING`."""
    escaped = pl.when(string.str.contains("\\", literal=True)).then(string)
    return pl.coalesce(escaped.str.json_decode(pl.String), string.str.strip_prefix('"').str.strip_suffix('"'))


def split_statements(source: Source, statements: pl.DataFrame, *, quads: bool) -> Triples:
    """Cut lines in the usual spelling into their terms."""
    parts = statements.select(
        _TEXT.str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"]).struct.unnest()
    )
    o = pl.col("o")
    if quads:
        # A graph name has no quote in it, so a match cannot start inside a literal.
        graph = r' [^" ]+$'
        if parts["o"].str.contains(graph).any():
            source.note("graph names were dropped.")
            parts = parts.with_columns(o.str.replace(graph, ""))

    suffix, literal = pl.col("suffix"), o.str.starts_with('"')
    parts = parts.with_columns(suffix=pl.when(literal).then(o).str.split('"').list.last())
    datatype = _bare(suffix.str.strip_prefix("^^"))
    triples = parts.select(
        s=_bare(pl.col("s")),
        p=_bare(pl.col("p")),
        o=pl.coalesce(unquote(o.str.strip_suffix(suffix)), _bare(o)),
        qualifier=pl.when(suffix.str.starts_with("@"))
        .then(suffix.str.to_lowercase())
        .when(datatype.is_in(_PLAIN_DATATYPES))
        .then(pl.lit(""))
        .otherwise(datatype),
    )
    return Triples(triples)


def _bare(term: pl.Expr) -> pl.Expr:
    return term.str.strip_prefix("<").str.strip_suffix(">")
