"""N-Triples and N-Quads. Lines in the usual spelling are cut at their spaces, and the others by a pattern."""

from collections.abc import Iterator

import polars as pl
import pyoxigraph as ox

from kbqa.kb_loader.blank_nodes import BlankNodes
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.spelling import (
    ABSOLUTE_IRI,
    BARE_VALUE,
    BLANK,
    CODE_ESCAPE,
    IRI,
    IRI_PART,
    LANGUAGE,
    STRING,
    triples_frame,
    unbracketed,
    unescaped,
)
from kbqa.store.batches import Triples

NOT_RDF_1_1 = "this is RDF 1.2 (a triple term or a text direction), which cannot be loaded"

_NODE = f"(?:{IRI}|{BLANK})"
_OBJECT = rf"(?:{_NODE}|{STRING}(?:{LANGUAGE}|\^\^{IRI})?)"
_GAP = r"[ \t]*"
_ESCAPED_IRI = f"<(?:{IRI_PART}|{CODE_ESCAPE})*>"
_ESCAPED_NODE = f"{_ESCAPED_IRI}|{BLANK}"
# Freebase's dump, which has tabs between the terms, may leave a number unquoted.
_ANY_SPELLING = (
    rf"^{_GAP}(?<s>{_ESCAPED_NODE}){_GAP}(?<p>{_ESCAPED_IRI})(?:\t(?<value>{BARE_VALUE})[ \t]|{_GAP}"
    rf"(?:(?<node>{_ESCAPED_NODE})|(?<string>{STRING}){_GAP}(?:(?<language>{LANGUAGE})|\^\^{_GAP}(?<datatype>{_ESCAPED_IRI}))?))"
    rf"{_GAP}(?<graph>{_ESCAPED_NODE})?{_GAP}\.{_GAP}(?:#.*)?$"
)

_TEXT, _S, _P, _O = map(pl.col, ["text", "s", "p", "o"])


def read_lines(source: Source, *, quads: bool) -> Iterator[Triples]:
    with BlankNodes(source) as blank_nodes:
        for lines in source.lines():
            triples, invalid = parse_lines(source, lines, quads=quads)
            for line, text in invalid.iter_rows():
                source.reject_line(line, text, line_problem(text, quads=quads))
            yield blank_nodes.scope(triples)


def parse_lines(source: Source, lines: pl.DataFrame, *, quads: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A frame for `Triples`, and the lines that are neither a statement nor a comment."""
    texts = lines["text"]
    start = texts.head(20).to_list()
    tabs = sum(">\t" in text for text in start) * 2 > len(start)
    terms = _cut(texts, "\t" if tabs else " ")
    objects = f"(?:{_OBJECT}|{BARE_VALUE})" if tabs else _OBJECT
    # Subjects come in runs and predicates are few, so most of them need no matching.
    subjects, predicates = pl.when(_S.ne_missing(_S.shift())).then(_S), _P.unique(maintain_order=True)
    is_usual = (
        subjects.str.contains(f"^{_NODE}$").forward_fill()
        & _P.is_in(predicates.filter(predicates.str.contains(f"^{IRI}$")).implode())
        & _O.str.contains(rf"^(?:{objects}|{_OBJECT}[ \t]{_NODE})$" if quads else f"^{objects}$")
    )
    usual = terms.select(is_usual.fill_null(False)).to_series()
    invalid = lines.clear()
    if not usual.all():
        others = lines.filter(~usual).filter(~_TEXT.str.contains(rf"^{_GAP}#"))
        respelt = _respelt(others, quads=quads)
        invalid = others.filter(~pl.col("line").is_in(respelt["line"].implode()))
        terms = terms.with_columns(lines["line"]).filter(usual)
        if not respelt.is_empty():
            terms = pl.concat([terms, respelt]).sort("line")
    return _values(source, terms, quads=quads), invalid


def parse_written(source: Source, written: bytes, *, quads: bool) -> pl.DataFrame:
    """A frame for `Triples` from the N-Quads that pyoxigraph wrote."""
    texts = pl.Series([written]).cast(pl.String).str.split("\n").explode()[:-1]
    terms = _cut(texts, " ")
    newer = terms["o"].str.starts_with("<<") | terms["o"].str.contains('"@[a-z0-9-]+--(?:ltr|rtl)(?: [^" ]+)?$')
    if newer.any():
        raise source.error(None, NOT_RDF_1_1, texts.filter(newer)[0])
    return _values(source, terms, quads=quads)


def _cut(texts: pl.Series, separator: str) -> pl.DataFrame:
    """`s`, `p` and `o`, which is all that is left before the final dot, if there is one."""
    terms = texts.str.splitn(separator, 3).struct.rename_fields(["s", "p", "o"]).struct.unnest()
    return terms.with_columns(o=pl.when(_O.str.ends_with(".")).then(_O.str.head(-1).str.strip_chars_end(" \t")))


def _respelt(lines: pl.DataFrame, *, quads: bool) -> pl.DataFrame:
    """The valid ones of `lines` as `_cut` would give them, had they the usual spelling."""
    parts = lines.select("line", _TEXT.str.extract_groups(_ANY_SPELLING).struct.unnest()).drop_nulls("s")
    nodes = ["s", "p", "node", "datatype", "graph"]
    parts = parts.with_columns(unescaped(parts[node]) for node in nodes)
    valid = pl.all_horizontal(pl.col(nodes).str.contains(f"^(?:<{ABSOLUTE_IRI}>|_:.*)$").fill_null(True))
    if not quads:
        valid &= pl.col("graph").is_null()
    o = pl.concat_str(
        "value", "node", "string", "language", "^^" + pl.col("datatype"), " " + pl.col("graph"), ignore_nulls=True
    )
    return parts.filter(valid).select("s", "p", o.alias("o"), "line")


def _values(source: Source, terms: pl.DataFrame, *, quads: bool) -> pl.DataFrame:
    # A graph name has no quote in it, so a match cannot start inside a literal.
    graph = r'[ \t][^" \t]+$'
    if quads and terms["o"].str.contains(graph).any():
        source.note("graph names were dropped.")
        terms = terms.with_columns(_O.str.replace(graph, ""))
    node = pl.when(_O.str.starts_with("<") | _O.str.starts_with("_")).then(unbracketed(_O))
    s, p, nodes = terms.select(s=unbracketed(_S), p=_P.str.slice(1).str.head(-1), node=node)
    return triples_frame(s, p, nodes, terms["o"])


def line_problem(text: str, *, quads: bool) -> str:
    syntax = ox.RdfFormat.N_QUADS if quads else ox.RdfFormat.N_TRIPLES
    # Triple terms nested deeply enough overflow pyoxigraph's stack.
    if text.count("<<") > 100:
        return NOT_RDF_1_1
    try:
        return NOT_RDF_1_1 if list(ox.parse(text, syntax)) else f"not valid {syntax.name}"
    except SyntaxError as error:
        return f"not valid {syntax.name}: {syntax_problem(error)}"
    except MemoryError:
        return f"not valid {syntax.name}"


def syntax_problem(error: SyntaxError) -> str:
    """pyoxigraph's message without its own account of the place, nor all of a long term."""
    return (error.msg.partition(": ")[2] if error.msg.startswith("Parser error") else error.msg)[:300]
