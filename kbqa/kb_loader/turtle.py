"""Turtle and TriG. Each part of a file goes to the quickest reader that can read it."""

import io
import re
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

import polars as pl
import pyoxigraph as ox

from kbqa.errors import InputError
from kbqa.kb_loader.blank_nodes import BlankNodes
from kbqa.kb_loader.documents import frames
from kbqa.kb_loader.ntriples import line_problem, parse_lines
from kbqa.kb_loader.source import Source, count_lines
from kbqa.kb_loader.turtle_pieces import Piece, pieces
from kbqa.kb_loader.turtle_statements import plain_triples
from kbqa.store.batches import Triples

PIECE_BYTES = 2 << 20
PREFIX_LENGTH = 2_000

_DIRECTIVE_TOKENS = {"@prefix": 4, "prefix": 3, "@base": 3, "base": 2}
# Lines that change what the lines after them mean: directives, the starts of long strings, and graphs.
_REACHES_FURTHER = r"""(?i)(?:^|[.>]\s*)(?:@(?:prefix|base)\b|(?:prefix\s+\S*:|base)\s*<)|[\s>,(](?:"{3}|'{3})|\{\s*$"""
# rdflib cuts `.../%25_share` into the prefix `<.../%>` and `25_share`. The whole IRI is valid, but pyoxigraph
# refuses the prefix, so it gets a filler that is taken out of the triples again.
_CUT_PREFIX = re.compile(rb"(@prefix [^\s:]*: <[^<>\s]*%)>")
_FILLER = "00kbqa-cut-prefix-"

Blocks = Iterator[tuple[int, bytes]]


def read_turtle(source: Source, syntax: ox.RdfFormat) -> Iterator[Triples]:
    with BlankNodes(source, renumber=True) as blank_nodes:
        yield from map(blank_nodes.scope, _frames(source, syntax))


def _frames(source: Source, syntax: ox.RdfFormat) -> Iterator[pl.DataFrame]:
    rest = yield from _leading_lines(source, syntax, source.blocks(PIECE_BYTES))
    yield from _Parser(source, syntax).read(rest)


def _leading_lines(source: Source, syntax: ox.RdfFormat, blocks: Blocks) -> Generator[pl.DataFrame, None, Blocks]:
    """Read for as long as the file is N-Triples, as DBpedia's are throughout. Returns the blocks after that."""
    damaged = False
    for first, block in blocks:
        rest = chain([(first, block)], blocks)
        if re.match(rb"(?i)\s*(@|prefix|base)", block[:1000]) and first == 1:
            return rest
        lines = source.lines_of(first, block)
        triples, others = parse_lines(source, lines, quads=False)
        if not others.is_empty():
            if source.skipped is None or not _stand_alone(others["text"], lines.height):
                return rest
            if not (damaged := damaged or not _is_valid(source, syntax)):
                return rest
        yield triples
        for line, text in others.iter_rows():
            try:
                yield from list(_Parser(source, syntax).read(iter([(line, text.encode())])))
            except InputError:
                source.reject_line(line, text, line_problem(text, quads=False))
    return iter(())


def _stand_alone(odd_lines: pl.Series, lines: int) -> bool:
    """Whether lines that are not N-Triples look like damage, and not like statements of several lines."""
    continued = odd_lines.str.contains(r"^\s|[;,\[(]\s*$") & ~odd_lines.str.contains(r'^[^"]*"[^"]*$')
    return not odd_lines.str.contains(_REACHES_FURTHER).any() and continued.sum() <= max(1, lines // 10)


def _is_valid(source: Source, syntax: ox.RdfFormat) -> bool:
    strict = Source(source.path, source.base)
    try:
        for _ in _frames(strict, syntax):
            pass
    except InputError:
        return False
    return True


class _Parser:
    """Carries the base and the prefixes from one piece to the next."""

    def __init__(self, source: Source, syntax: ox.RdfFormat) -> None:
        self._source = source
        self._syntax = syntax
        self._base: str | None = source.base
        self._prefixes: dict[str, str] = {}

    def read(self, blocks: Blocks) -> Iterator[pl.DataFrame]:
        remaining = pieces(self._source, blocks)
        for piece in remaining:
            if count := _directive_tokens(piece):
                head, piece = piece.split(count)
                yield from self._parse(head.line, iter([_CUT_PREFIX.sub(rb"\g<1>%b>" % _FILLER.encode(), head.text)]))
            prefixes = {name: iri.replace(_FILLER, "") for name, iri in self._prefixes.items()}
            if piece.ended and (triples := plain_triples(piece, prefixes)) is not None:
                yield triples
            else:
                yield from self._parse(piece.line, _until_ended(piece, remaining))

    def _parse(self, line: int, texts: Iterator[bytes]) -> Iterator[pl.DataFrame]:
        declared = "".join(f"@prefix {name}: <{iri}> . " for name, iri in self._prefixes.items())
        stream: Any = _Joined(chain([declared.encode()], texts))
        parser = ox.parse(stream, self._syntax, base_iri=self._base)
        for frame in frames(self._source, parser, self._syntax, line):
            filled = _FILLER in declared
            yield frame.with_columns(pl.all().str.replace_all(_FILLER, "", literal=True)) if filled else frame
        self._base, self._prefixes = parser.base_iri, dict(parser.prefixes)
        if max(map(len, [self._base or "", *self._prefixes.values()])) > PREFIX_LENGTH:
            raise self._source.error(None, f"a prefix or base is longer than {PREFIX_LENGTH:,} characters.")


def _directive_tokens(piece: Piece) -> int:
    """How many tokens the whole directives at its start have."""
    count, tokens = 0, piece.tokens
    while count < len(tokens) and (size := _DIRECTIVE_TOKENS.get(tokens[count].lower())):
        if count + size > len(tokens):
            break
        count += size
    return count


def _until_ended(first: Piece, remaining: Iterator[Piece]) -> Iterator[bytes]:
    line = first.line
    for piece in chain([first], remaining):
        # Blocks with no token in them are left out, but their lines count.
        yield b"\n" * (piece.line - line) + piece.text
        line = piece.line + count_lines(piece.text)
        if piece.ended:
            return


class _Joined(io.RawIOBase):
    def __init__(self, texts: Iterator[bytes]) -> None:
        self._texts, self._current = texts, io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        while not (size := self._current.readinto(buffer)) and (text := next(self._texts, None)) is not None:
            self._current = io.BytesIO(text)
        return size
