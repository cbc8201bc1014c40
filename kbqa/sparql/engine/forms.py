"""From solutions to the result of a SELECT, ASK, CONSTRUCT or DESCRIBE."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from kbqa.sparql.engine.budget import size_of
from kbqa.sparql.engine.matching import ANY_FACT, Chain, Statement
from kbqa.sparql.engine.session import TERM_BYTES, Given, Rows, Session, text_bytes
from kbqa.sparql.engine.solving import Solver
from kbqa.sparql.results import QueryResult, too_many_rows
from kbqa.sparql.syntax.tree import Query, Slot, Triple, is_written
from kbqa.terms import Node, Term, TermKind


def answer(session: Session, query: Query, limit: int | None, bindings: Mapping[str, Term]) -> QueryResult:
    outer = {name: session.node(term) for name, term in bindings.items()}
    rows = Solver(session, [outer]).select(query.select)
    if query.form == "ask":
        return QueryResult("ask", boolean=next(rows, None) is not None)
    if query.form == "select":
        names = query.select.variables
        found = (tuple(map(row.get, names)) for row in islice(rows, None if limit is None else limit + 1))
        return QueryResult("select", names, _collect(session, _as_terms(session, found), limit))
    triples = (
        _construct(session, query.template, rows) if query.form == "construct" else _describe(session, query, rows)
    )
    return QueryResult(query.form, triples=_collect(session, _once(triples), limit))


def matching(session: Session, triple: Triple) -> Iterator[tuple[Any, ...]]:
    """The values of the variables in each match of one pattern, as a stream of any length."""
    return _as_terms(session, (tuple(row.values()) for row in Solver(session).solve(triple)))


def _collect(session: Session, rows: Iterable[tuple[Any, ...]], limit: int | None) -> tuple[Any, ...]:
    kept: list[tuple[Any, ...]] = []
    for batch in session.budget.batches(rows):
        kept += batch
        if limit is not None and len(kept) > limit:
            raise too_many_rows(limit)
        # A text counts each time that it appears, as it will when the result is written out.
        terms = [term for row in batch for term in row if term]
        session.budget.keep(size_of(batch) + sum(map(text_bytes, terms)) + TERM_BYTES // 2 * len(set(map(id, terms))))
    return tuple(kept)


def _as_terms(session: Session, rows: Iterable[tuple[Node | None, ...]]) -> Iterator[tuple[Any, ...]]:
    for batch in session.budget.batches(rows):
        terms: dict[Any, Term] = session.terms(node for row in batch for node in row if node is not None)
        yield from (tuple(map(terms.get, row)) for row in batch)


def _once(triples: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    seen = set()
    for triple in triples:
        if triple not in seen:
            seen.add(triple)
            yield triple


def _construct(session: Session, template: list[Triple], rows: Rows) -> Iterator[tuple[Any, ...]]:
    variables = Chain(template).variables
    names, blanks = list(filter(is_written, variables)), [name for name in variables if not is_written(name)]
    for terms in _as_terms(session, (tuple(map(row.get, names)) for row in rows)):
        session.budget.seconds_left()
        values: dict[Slot, Any] = dict(
            zip(names + blanks, (*terms, *(session.new_blank() for _ in blanks)), strict=True)
        )
        for triple in template:
            s, p, o = (values.get(slot, slot) for slot in (triple.subject, triple.predicate, triple.object))
            if s and p and o and s.kind != TermKind.LITERAL and p.kind == TermKind.IRI:
                yield s, p, o


def _describe(session: Session, query: Query, rows: Rows) -> Iterator[tuple[Any, ...]]:
    """The facts of each node, and of the blank nodes that they lead to."""
    names = [slot for slot in query.described if isinstance(slot, str)]
    waiting = {session.node(slot) for slot in query.described if not isinstance(slot, str)}
    for batch in session.budget.batches(rows if names else ()):
        before = len(waiting)
        waiting.update(row[name] for row in batch for name in names if name in row)
        session.budget.keep(TERM_BYTES * (len(waiting) - before))
    seen = set(waiting)
    while waiting:
        blanks: set[Node] = set()
        for subjects in session.budget.batches((node,) for node in waiting):
            facts = Statement(session, ANY_FACT, Given(("s",), subjects)).rows("spo")
            for batch in session.budget.batches(facts):
                terms = session.terms(node for fact in batch for node in fact.values())
                blanks.update(fact["o"] for fact in batch if terms[fact["o"]].kind == TermKind.BLANK)
                yield from (tuple(map(terms.get, fact.values())) for fact in batch)
        waiting = blanks - seen
        seen |= waiting
