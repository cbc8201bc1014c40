"""Nodes for the terms that an engine has sent, in bounded memory."""

import re
from hashlib import blake2b
from threading import Lock
from typing import NamedTuple

from kbqa.errors import StoreError
from kbqa.plan import Edge
from kbqa.terms import RDF, XSD, Node, Term, TermKind

ROUNDED_TYPES = frozenset((XSD + "double", XSD + "float"))
_SHORT_YEAR = re.compile(r"^-(\d{1,3})(?!\d)")


class Known(NamedTuple):
    """A term. A blank node that no query can name carries its facts with it."""

    term: Term
    facts: tuple[tuple[Edge, Node], ...] = ()


def digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=8).digest()


def node_of(term: Term) -> Node:
    """The same number for a term in every process, so that no answer depends on what was asked before."""
    return int.from_bytes(digest(int(term.kind), *term[1:])) >> 2


def iri_node(iri: str) -> Node:
    return node_of(Term(TermKind.IRI, iri))


def read_term(sent: dict[str, str], digits: dict[str, str] | None = None) -> Term:
    """A term of a JSON result. `digits` is its full text, if the engine rounds numbers on their way out."""
    value, datatype = sent["value"], sent.get("datatype")
    if sent["type"] in ("uri", "bnode"):
        return Term(TermKind.IRI if sent["type"] == "uri" else TermKind.BLANK, str(value))
    if language := sent.get("xml:lang"):
        return Term(TermKind.LITERAL, str(value), None, language.lower())
    if digits and datatype in ROUNDED_TYPES:
        value = digits["value"] or value
    elif datatype in (XSD + "date", XSD + "dateTime", XSD + "gYear", XSD + "gYearMonth"):
        # Virtuoso counts the sign as one of a year's four digits.
        value = _SHORT_YEAR.sub(lambda match: f"-{match[1]:0>4}", value)
    # `xsd:string` is kept, since Virtuoso does not match it with a plain string.
    return Term(TermKind.LITERAL, str(value), None if datatype == RDF + "langString" else datatype)


class Nodes:
    """Terms by their nodes. `age` forgets those that were not used since it was last called."""

    def __init__(self) -> None:
        self._recent: dict[Node, Known] = {}
        self._earlier: dict[Node, Known] = {}
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._recent)

    def __contains__(self, node: Node) -> bool:
        return node in self._recent or node in self._earlier

    def add(self, term: Term, facts: tuple[tuple[Edge, Node], ...] = ()) -> Node:
        node = node_of(term)
        self._recent[node] = Known(term, facts)
        return node

    def iri(self, value: str) -> Node:
        return self.add(Term(TermKind.IRI, value))

    def known(self, node: Node) -> Known:
        if (found := self._recent.get(node)) is None:
            with self._lock:
                if (found := self._recent.get(node) or self._earlier.get(node)) is None:
                    raise StoreError("The endpoint's schema was renewed twice during one question. Ask again.")
                self._recent[node] = found
        return found

    def term(self, node: Node) -> Term:
        return self.known(node).term

    def age(self) -> None:
        with self._lock:
            self._earlier, self._recent = self._recent, {}
