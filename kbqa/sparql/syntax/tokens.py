"""A query's tokens, and reading terms from them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.sparql.literals import PREFIXES, boolean, is_iri_text, resolve, typed
from kbqa.store.plans.sparql_terms import string
from kbqa.terms import XSD, Term, TermKind

MAX_LENGTH = 100_000
MAX_NESTING = 64

# The standard's ranges beyond ASCII are written as what they leave out, which compiles much sooner.
_OTHER = r"\x00-\xb6\xb8-\xbf\xd7\xf7\u2000-\u200b\u200e-\u203e\u2041-\u206f\u3000"
_LETTER = rf"(?:[A-Za-z]|[^{_OTHER}])"
_WORD = rf"(?:[A-Za-z0-9_]|[^{_OTHER}])"
_LOCAL = rf"(?:{_WORD}|:|%[0-9A-Fa-f]{{2}}|\\[_~.\-!$&'()*+,;=/?#@%])"
_TOKEN = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "space": r"[\s\ufeff]+|#[^\r\n]*",
            "variable": rf"[?$]{_WORD}+",
            "iri": r'<(?:[^<>"{}|^`\\\x00-\x20]|\\[uU])*+>',
            "string": "|".join(
                rf"{q}{{3}}(?:{q}{{0,2}}(?:[^{q}\\]|\\.))*+{q}{{3}}|{q}(?:[^{q}\\\r\n]|\\.)*+{q}" for q in "\"'"
            ),
            "blank": rf"_:{_WORD}(?:\.*+(?:{_WORD}|-))*+",
            "name": rf"(?:{_LETTER}(?:\.*+(?:{_WORD}|-)){{0,100}}+)?:(?:{_LOCAL}(?:\.*+(?:{_LOCAL}|-))*+)?",
            "double": r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][+-]?[0-9]+",
            "decimal": r"[0-9]*+\.[0-9]+",
            "integer": r"[0-9]+",
            "language": r"@[A-Za-z]+(?:-[A-Za-z0-9]+)*",
            "word": r"[A-Za-z][A-Za-z0-9_]{0,40}",
            "mark": r"\^\^|&&|\|\||[<>!]=|[{}()\[\].,;*+\-/|^?!=<>]",
            "stray": r"[\s\S]",
        }.items()
    )
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)")
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
_NUMBERS = ("integer", "decimal", "double")


class Token(NamedTuple):
    """`kind` is a mark itself, a keyword in capitals, or a name in small letters such as `variable`."""

    kind: str
    text: str
    start: int


class Tokens:
    """The tokens of a query, taken one at a time as the parser asks."""

    def __init__(self, text: str, prefixes: Mapping[str, str]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The query has more than {MAX_LENGTH:,} characters.")
        self._text = text
        self._unread = self._scan()
        self._depth = 0
        self._numbers = count()
        self.prefixes = PREFIXES | dict(prefixes)
        self.base: str | None = None
        self.taken: list[Token] = []
        self.next, self._after = next(self._unread), next(self._unread)
        # What `portable_text` writes in place of a token, by where that starts.
        self._respelt: dict[int, str] = {}

    def _scan(self) -> Iterator[Token]:
        for found in _TOKEN.finditer(self._text):
            kind, text = found.lastgroup, found[0]
            if kind in ("word", "mark"):
                yield Token(text if text == "a" else text.upper(), text, found.start())
            elif kind and kind != "space":
                yield Token(kind, text, found.start())
        while True:
            yield Token("end", "", len(self._text))

    def error(self, problem: str, token: Token | None = None) -> InputError:
        before = self._text[: (token or self.next).start].split("\n")
        return InputError(f"The query, line {len(before)}, column {len(before[-1]) + 1}: {problem}.")

    def expected(self, what: str) -> InputError:
        if self.next.kind == "stray" and self.next.text in "\"'":
            return self.error("this quote is not closed")
        return self.error(f"expected {what}, found {repr(self.next.text[:40]) if self.next.text else 'the end'}")

    def at(self, *kinds: str) -> bool:
        return self.next.kind in kinds

    def take(self) -> Token:
        token, self.next, self._after = self.next, self._after, next(self._unread)
        self.taken.append(token)
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def expect(self, kind: str, what: str | None = None) -> Token:
        if self.next.kind != kind:
            raise self.expected(what or repr(kind))
        return self.take()

    @contextmanager
    def inside(self, opening: str, closing: str) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(f"brackets are nested more than {MAX_NESTING} deep")
        self.expect(opening)
        yield
        self.expect(closing)
        self._depth -= 1

    def fresh(self) -> str:
        return f"#{next(self._numbers)}"

    def variable(self) -> str:
        return self.expect("variable", "a variable").text[1:]

    def iri(self) -> Term:
        if not self.at("iri", "name"):
            raise self.expected("an IRI")
        token = self.take()
        if token.kind == "name":
            prefix, _, local = token.text.partition(":")
            if prefix not in self.prefixes:
                raise self.error(f"the prefix {prefix}: is not declared. Start with PREFIX {prefix}: <...>", token)
            value: str | None = self.prefixes[prefix] + local.replace("\\", "")
        else:
            value = resolve(self._unescape(token.text[1:-1], token), self.base)
        if value is None or not is_iri_text(value):
            raise self.error(f"{token.text[:80]} is not a full, valid IRI", token)
        self._respelt[token.start] = f"<{value}>"
        return Term(TermKind.IRI, value)

    def string(self) -> str:
        token = self.expect("string", "a text in quotes")
        quotes = 3 if token.text[:3] in ('"""', "'''") else 1
        text = self._unescape(token.text[quotes:-quotes], token)
        self._respelt[token.start] = string(text)
        return text

    def at_signed_number(self) -> bool:
        return self.at("+", "-") and self._after.kind in _NUMBERS and self._after.start == self.next.start + 1

    def constant(self, what: str) -> Term:
        if self.at("iri", "name"):
            return self.iri()
        sign = self.take().text if self.at_signed_number() else ""
        if token := self.accept(*_NUMBERS):
            return typed(sign + token.text, XSD + token.kind)
        if token := self.accept("TRUE", "FALSE"):
            return boolean(token.kind == "TRUE")
        if not self.at("string"):
            raise self.expected(what)
        text = self.string()
        if token := self.accept("language"):
            return Term(TermKind.LITERAL, text, None, token.text[1:].lower())
        return typed(text, self.iri().value if self.accept("^^") else None)

    def _unescape(self, text: str, token: Token) -> str:
        def character(found: re.Match[str]) -> str:
            if found[1] in _ESCAPED:
                return _ESCAPED[found[1]]
            if len(found[1]) > 1 and (code := int(found[1][1:], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code)
            raise self.error(f"{found[0]} is not a valid escape. Write \\\\ for a backslash", token)

        return _ESCAPE.sub(character, text)

    def portable_text(self) -> str:
        """The tokens taken, spelt so that another engine cannot read more into a comment or an escape than we did."""
        pieces: list[str] = []
        end = 0
        for token in self.taken:
            pieces += [" " * (token.start > end or pieces[-1:] == ["<"]), self._respelt.get(token.start, token.text)]
            end = token.start + len(token.text)
        return "".join(pieces).strip()
