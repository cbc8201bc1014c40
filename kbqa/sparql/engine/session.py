"""One query's view of the store."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Self

from kbqa.errors import TooMuchWork
from kbqa.sparql.engine.budget import Budget
from kbqa.sparql.engine.regexes import Regexes
from kbqa.sparql.literals import typed
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import XSD, Node, Term, TermKind

# A solution. A term that the KB lacks has a negative node, so that two terms are the same just if their nodes are.
Row = dict[str, Node]
Rows = Iterator[Row]

TERM_BYTES = 250
_CACHE_BYTES = 64 * 2**20
_TERMS_PER_READ = 4096


class Given(NamedTuple):
    """The values of some variables that the caller has a use for. Solutions with other values may be left out."""

    variables: tuple[str, ...]
    values: Collection[tuple[Node, ...]]


def narrowed(given: Given | None, variables: Collection[str]) -> Given | None:
    """What `given` says of these variables, if anything."""
    if given is None or not (places := [place for place, name in enumerate(given.variables) if name in variables]):
        return None
    if len(places) == len(given.variables):
        return given
    values = {tuple(row[place] for place in places) for row in given.values}
    return Given(tuple(given.variables[place] for place in places), values)


class Session:
    def __init__(self, store: SqlStore, budget: Budget) -> None:
        self.store, self.budget = store, budget
        self.regexes = Regexes(budget)
        # What the query has worked out and may need again, by the part of it that this belongs to.
        self.memo: dict[object, Any] = {}
        self._blank_numbers = count()
        self._streams: set[Any] = set()
        self._made_terms: list[Term] = []
        self._nodes: dict[Term, Node] = {}
        self._terms: dict[Node, Term] = {}
        self._cached_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as closing:
            for stream in self._streams:
                closing.callback(stream.close)
        self.memo.clear()

    @cached_property
    def hidden(self) -> Collection[Node]:
        return set(self.store.find(self.store.hints().hide).values())

    @cached_property
    def now(self) -> Term:
        return typed(datetime.now(UTC).isoformat().replace("+00:00", "Z"), XSD + "dateTime")

    def new_blank(self) -> Term:
        return Term(TermKind.BLANK, f"new{next(self._blank_numbers)}")

    def is_new_blank(self, node: Node) -> bool:
        return node < 0 and self._made_terms[-node - 1].kind == TermKind.BLANK

    def select(self, sql: str) -> Iterator[tuple[Any, ...]]:
        stream = self.store.stream(sql, self.budget.seconds_left())
        self._streams.add(stream)
        try:
            for rows in stream:
                self.budget.seconds_left()
                yield from rows
        except TooMuchWork:
            raise self.budget.out_of_time() from None
        finally:
            self._streams.discard(stream)

    def node(self, term: Term) -> Node:
        return self._nodes[term] if term in self._nodes else self.nodes([term])[term]

    def nodes(self, terms: Iterable[Term]) -> dict[Term, Node]:
        wanted = set(terms)
        if new := [term for term in wanted if term not in self._nodes]:
            stored = self.store.lookup(new)
            self.budget.keep(sum(TERM_BYTES + text_bytes(term) for term in new))
            for term in new:
                if term not in stored:
                    self._made_terms.append(term)
                self._nodes[term] = stored.get(term, -len(self._made_terms))
        return {term: self._nodes[term] for term in wanted}

    def terms(self, nodes: Iterable[Node]) -> dict[Node, Term]:
        """A mapping that holds at least these nodes, and is never changed but by adding to it."""
        if self._cached_bytes > _CACHE_BYTES:
            self._terms, self._cached_bytes = {}, 0
        known = self._terms
        missing = sorted(set(nodes).difference(known))
        known.update((node, self._made_terms[-node - 1]) for node in missing if node < 0)
        stored = [node for node in missing if node >= 0]
        with self.budget.borrowing() as keep:
            for start in range(0, len(stored), _TERMS_PER_READ):
                self.budget.seconds_left()
                info = self.store.info(part := stored[start : start + _TERMS_PER_READ])
                # A term that a damaged file has lost must fail here, or it would pass for an unbound variable.
                found = {node: info[node].term for node in part}
                size = TERM_BYTES * len(found) + sum(len(term.value) for term in found.values())
                keep(size)
                self._cached_bytes += size
                known.update(found)
        return known


def text_bytes(term: Term) -> int:
    return len(term.value) if term.value.isascii() else 4 * len(term.value)
