"""Cuts Turtle and TriG into tokens, and into pieces that end with a statement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from kbqa.kb_loader.ntriples import NOT_RDF_1_1
from kbqa.kb_loader.source import NOT_UTF8, Source, count_lines

LONG_STRING_BYTES = 16 << 20

# These only find where a token ends. Whoever uses a token checks it.
_IRI = r"<[^\x00-\x20<>]*>"
_WORD_PART = r"""(?:[^\x00-\x20<>"'#;,.()\[\]{}\\^]|\\[^\r\n])"""
_WORD = rf"(?:{_WORD_PART}|\.[0-9])(?:\.*{_WORD_PART})*"
_SUFFIX = rf"(?:@[a-zA-Z0-9\-]+|\^\^(?:{_IRI}|{_WORD}))?"
_LONG = "|".join(rf"{q * 3}(?:{q}{{0,2}}(?:[^{q}\\]|\\(?s:.)))*{q * 3}" for q in "\"'")
_SHORT = "|".join(rf"{q}(?:[^{q}\\\r\n]|\\[^\r\n])*{q}" for q in "\"'")
# An unclosed quote takes all that was searched for its end, or many of them would take quadratic time.
_TOKEN = (
    rf"""[ \t\r\n]*(?:{_WORD}|<<|{_IRI}|(?:{_LONG}){_SUFFIX}|(?:\"\"\"|''')(?s:.*)|(?:{_SHORT}){_SUFFIX}"""
    r"""|["'#][^\r\n]*|[^ \t\r\n])"""
).replace(r"\"", '"')

_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[({")], _DEPTH_CHANGES[list(b"])}")] = 1, -1


class Piece(NamedTuple):
    """Text that begins at `line`. It stops inside a statement, which the next piece goes on with, unless `ended`."""

    text: bytes
    line: int
    tokens: pl.Series
    # For each token: its first byte, and the offsets in `text` of that and of its end.
    leads: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    ended: bool = False

    def split(self, count: int) -> tuple["Piece", "Piece"]:
        """Its first `count` tokens, and the others."""
        cut = int(self.ends[count - 1]) if count else 0
        head, tail, text = slice(count), slice(count, None), self.text[:cut]
        return (
            Piece(text, self.line, self.tokens[head], self.leads[head], self.starts[head], self.ends[head], self.ended),
            Piece(
                self.text[cut:],
                self.line + count_lines(text),
                self.tokens[tail],
                self.leads[tail],
                self.starts[tail] - cut,
                self.ends[tail] - cut,
                self.ended,
            ),
        )


def pieces(source: Source, blocks: Iterator[tuple[int, bytes]]) -> Iterator[Piece]:
    rest, depth = None, 0
    for line, block in blocks:
        piece = _tokenised(source, rest.text + block, rest.line) if rest else _tokenised(source, block, line)
        depths = np.cumsum(_DEPTH_CHANGES[piece.leads], dtype=np.int32) + depth
        closes = ((piece.leads == ord(".")) | (piece.leads == ord("}"))) & (piece.ends - piece.starts == 1)
        last = np.flatnonzero(closes & (depths == 0))[-1:]
        # A token that runs to the end of the block is a long string, which the next block may close.
        count = int(last[0]) + 1 if len(last) else int(np.searchsorted(piece.ends, len(piece.text)))
        whole, rest = piece._replace(ended=bool(len(last))).split(count)
        if count:
            depth = int(depths[count - 1])
            yield whole
        if rest.tokens.is_empty():
            rest = None
        elif rest.ends[-1] - rest.starts[-1] > LONG_STRING_BYTES:
            line = rest.line + count_lines(rest.text[: rest.starts[-1]])
            raise source.error(line, f"a quote is not closed within the limit of {LONG_STRING_BYTES >> 20} MB.")
    if rest:
        yield rest._replace(ended=False)


def _tokenised(source: Source, text: bytes, line: int) -> Piece:
    try:
        spaced = pl.Series([text]).cast(pl.String).str.extract_all(_TOKEN).explode().drop_nulls()
    except pl.exceptions.ComputeError:
        valid = text.decode(errors="surrogateescape").encode(errors="replace")
        wrong = int(np.argmax(np.frombuffer(text, np.uint8) != np.frombuffer(valid, np.uint8)))
        raise source.error(line + count_lines(text[:wrong]), NOT_UTF8) from None
    tokens = spaced.str.strip_chars_start(" \t\r\n")
    ends = np.cumsum(spaced.str.len_bytes().to_numpy(), dtype=np.int64)
    starts = ends - tokens.str.len_bytes().to_numpy()
    content = np.frombuffer(text, np.uint8)
    leads = content[starts]
    # Triple terms nested deeply enough overflow pyoxigraph's stack.
    for start in starts[(leads == ord("<")) & (content[ends - 1] == ord("<")) & (ends - starts == 2)][:1]:
        raise source.error(line + count_lines(text[:start]), NOT_RDF_1_1)
    if not (kept := leads != ord("#")).all():
        tokens, leads, starts, ends = tokens.filter(kept), leads[kept], starts[kept], ends[kept]
    return Piece(text, line, tokens, leads, starts, ends)
