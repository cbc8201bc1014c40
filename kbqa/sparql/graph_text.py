"""Frames of triples as RDF text, a frame at a time and with no Python work for each triple."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from kbqa.errors import InputError
from kbqa.sparql import xml_text
from kbqa.sparql.literals import PREFIXES, STRING_ESCAPES
from kbqa.store.batches import BLANK_PREFIX
from kbqa.terms import RDF, Term, TermKind

_S, _P, _O, _QUALIFIER = map(pl.col, ("s", "p", "o", "qualifier"))
_LANGUAGE = _QUALIFIER.str.strip_prefix("@")

# An element is named by the end of its property. Rare ranges are left out, which only moves the cut.
_NAME_START = r"A-Z_a-z\xC0-\xD6\xD8-\xF6\xF8-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}"
_XML_NAME = rf"[{_NAME_START}][{_NAME_START}0-9.\-\xB7\x{{300}}-\x{{36F}}]*$"
_RDFXML_SYNTAX = "RDF Description ID about parseType resource nodeID datatype li aboutEach aboutEachPrefix bagID"


def _by_kind(iri: pl.Expr, blank: pl.Expr, plain: pl.Expr, tagged: pl.Expr, typed: pl.Expr) -> pl.Expr:
    """One of five spellings, by what the object is."""
    return (
        pl.when(_QUALIFIER.is_null())
        .then(pl.when(_is_blank(_O)).then(blank).otherwise(iri))
        .when(_QUALIFIER == "")
        .then(plain)
        .when(_QUALIFIER.str.starts_with("@"))
        .then(tagged)
        .otherwise(typed)
    )


def _is_blank(node: pl.Expr) -> pl.Expr:
    return node.str.starts_with(BLANK_PREFIX)


def _unless(condition: pl.Expr, text: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit("")).otherwise(pl.lit(text))


def _bracketed(iri: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit("<"), iri, pl.lit(">"))


def _prefixed(iri: pl.Expr) -> pl.Expr:
    short = iri.str.replace_many({namespace: f"{prefix}:" for prefix, namespace in PREFIXES.items()})
    known = iri.str.contains(f"^(?:{'|'.join(PREFIXES.values()).replace('.', '[.]')})[A-Za-z]+$")
    return pl.when(known).then(short).otherwise(_bracketed(iri))


def _subject() -> list[pl.Expr]:
    return [_unless(_is_blank(_S), "<"), _S, _unless(_is_blank(_S), ">")]


def _object(datatype: pl.Expr) -> list[pl.Expr]:
    """The object in pieces, so that the text of a line is copied only once."""
    quote, nothing = pl.lit('"'), pl.lit("")
    return [
        _by_kind(pl.lit("<"), nothing, quote, quote, quote),
        _O.str.replace_many(STRING_ESCAPES),
        _by_kind(pl.lit(">"), nothing, quote, quote + _QUALIFIER, '"^^' + datatype),
    ]


def _ntriples(frame: pl.DataFrame) -> list[pl.Expr]:
    return [*_subject(), pl.lit(" <"), _P, pl.lit("> "), *_object(_bracketed(_QUALIFIER)), pl.lit(" .")]


def _turtle(frame: pl.DataFrame) -> list[pl.Expr]:
    return [
        pl.when(_S.eq(_S.shift(1))).then(pl.lit("   ")).otherwise(pl.concat_str(_subject())),
        pl.lit(" "),
        pl.when(_P.eq(RDF + "type")).then(pl.lit("a")).otherwise(_prefixed(_P)),
        pl.lit(" "),
        *_object(_prefixed(_QUALIFIER)),
        pl.when(_S.eq(_S.shift(-1))).then(pl.lit(" ;")).otherwise(pl.lit(" .")),
    ]


def _jsonld(frame: pl.DataFrame) -> list[pl.Expr]:
    """Expanded form, in which a literal's text stays as it is."""
    starts, ends = _S.ne_missing(_S.shift(1)), _S.ne_missing(_S.shift(-1))
    opens, closes = starts | _P.ne(_P.shift(1)), ends | _P.ne(_P.shift(-1))
    text = _O.str.replace_many(STRING_ESCAPES)
    node, value = pl.format('{{"@id": "{}"}}', text), pl.format('{{"@value": "{}"', text)
    return [
        pl.when(starts).then(pl.format('{{"@id": "{}",\n', _S)).otherwise(pl.lit("")),
        pl.when(opens).then(pl.format('  "{}": [', _P)).otherwise(pl.lit("    ")),
        _by_kind(
            node,
            node,
            value + "}",
            value + ', "@language": "' + _LANGUAGE + '"}',
            value + ', "@type": "' + _QUALIFIER + '"}',
        ),
        _unless(~closes, "]"),
        _unless(~ends, "}"),
        _unless(pl.int_range(pl.len()) == pl.len() - 1, ","),
    ]


def _rdfxml(frame: pl.DataFrame) -> list[pl.Expr]:
    def escaped(text: pl.Expr) -> pl.Expr:
        return text.str.replace_many(xml_text.ESCAPES)

    def node_id(node: pl.Expr) -> pl.Expr:
        return pl.format(' rdf:nodeID="n{}"', node.str.strip_prefix(BLANK_PREFIX))

    for text in frame.filter(_O.str.contains(xml_text.NOT_XML))["o"]:
        xml_text.escape(text)
    names = frame.select(_P.unique()).with_columns(name=_P.str.extract(_XML_NAME, 0))
    for iri, name in names.iter_rows():
        if name is None or iri.removeprefix(RDF) in _RDFXML_SYNTAX.split():
            raise InputError(f"RDF/XML has no way to write the property <{iri}>. Use another format.")
    name = _P.replace_strict(names["p"], names["name"])
    about = pl.when(_is_blank(_S)).then(node_id(_S)).otherwise(pl.format(' rdf:about="{}"', escaped(_S)))
    content = pl.format(">{}</{}>", escaped(_O), name)
    return [
        pl.when(_S.eq(_S.shift(1))).then(pl.lit("")).otherwise(pl.format("<rdf:Description{}>\n", about)),
        pl.format('  <{} xmlns="{}"', name, escaped(_P.str.strip_suffix(name))),
        _by_kind(
            pl.format(' rdf:resource="{}"/>', escaped(_O)),
            node_id(_O) + "/>",
            content,
            pl.format(' xml:lang="{}"{}', _LANGUAGE, content),
            pl.format(' rdf:datatype="{}"{}', escaped(_QUALIFIER), content),
        ),
        _unless(_S.eq(_S.shift(-1)), "\n</rdf:Description>"),
    ]


class _Syntax(NamedTuple):
    line: Callable[[pl.DataFrame], list[pl.Expr]]
    head: str = ""
    between_frames: str = ""
    tail: str = ""


_TURTLE = _Syntax(_turtle, "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items()) + "\n")
_SYNTAXES = {
    "ntriples": _Syntax(_ntriples),
    "nquads": _Syntax(_ntriples),
    "turtle": _TURTLE,
    "trig": _TURTLE,
    "jsonld": _Syntax(_jsonld, "[\n", ",", "]\n"),
    "rdfxml": _Syntax(
        _rdfxml, f'<?xml version="1.0" encoding="utf-8"?>\n<rdf:RDF xmlns:rdf="{RDF}">\n', tail="</rdf:RDF>\n"
    ),
}


def graph_text(frames: Iterable[pl.DataFrame], format: str) -> Iterator[bytes]:
    """A document in pieces. The frames are shaped as `store.batches.Triples`."""
    syntax = _SYNTAXES[format]
    yield syntax.head.encode()
    separator = b""
    for frame in frames:
        if frame.is_empty():
            continue
        frame = frame.cast(pl.String)
        if format == "jsonld":
            frame = frame.sort("s", "p", maintain_order=True)  # An object may have each key only once.
        lines = frame.lazy().select(pl.concat_str(syntax.line(frame))).collect()
        yield separator
        yield _as_bytes(lines)
        separator = syntax.between_frames.encode()
    yield syntax.tail.encode()


def _as_bytes(lines: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    lines.write_csv(buffer, include_header=False, quote_style="never")
    return buffer.getvalue()


def frame_of(triples: Iterable[tuple[Term, Term, Term]]) -> pl.DataFrame:
    def text(term: Term) -> str:
        return BLANK_PREFIX + term.value.removeprefix(BLANK_PREFIX) if term.kind == TermKind.BLANK else term.value

    def qualifier(term: Term) -> str | None:
        if term.kind != TermKind.LITERAL:
            return None
        return f"@{term.language}" if term.language else term.datatype or ""

    rows = [(text(s), p.value, text(o), qualifier(o)) for s, p, o in triples]
    return pl.DataFrame(rows, dict.fromkeys(("s", "p", "o", "qualifier"), pl.String), orient="row")
