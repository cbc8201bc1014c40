"""Passing a checked query on to a SPARQL endpoint."""

import json
from collections.abc import Mapping
from typing import Any

import pyoxigraph as ox

from kbqa.errors import InputError
from kbqa.sparql.engine.budget import Budget
from kbqa.sparql.literals import typed
from kbqa.sparql.results import QueryResult, too_many_rows
from kbqa.sparql.syntax.parser import Parser
from kbqa.sparql.syntax.tree import Query
from kbqa.store.endpoint import EndpointStore
from kbqa.store.endpoint.nodes import read_term
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Term, TermKind


def run_there(
    store: KnowledgeBase, parser: Parser, query: Query, budget: Budget, limit: int | None, bindings: Mapping[str, Term]
) -> QueryResult:
    assert isinstance(store, EndpointStore)
    if bindings:
        raise InputError("A query to an endpoint takes no initial bindings. Write them as VALUES.")
    hidden = store.hints().hide
    predicates = [triple.predicate for triple in parser.triples.triples]
    if hidden and (query.form == "describe" or any(isinstance(p, str) or p.value in hidden for p in predicates)):
        raise InputError("This endpoint has hidden properties, so each pattern must name a property that is shown.")
    body, _ = store.query(parser.tokens.portable_text(), budget.seconds_left())
    result = _read(query, body)
    if limit is not None and len(result.rows or result.triples) > limit:
        raise too_many_rows(limit)
    return result


def _read(query: Query, body: bytes) -> QueryResult:
    # An engine's labels need not be valid in other formats: Virtuoso's are like `nodeID://b1`.
    labels: dict[str, str] = {}

    def tidy(term: Term) -> Term:
        if term.kind == TermKind.BLANK:
            return term._replace(value=labels.setdefault(term.value, f"b{len(labels)}"))
        return typed(term.value, term.datatype) if term.datatype else term

    if query.form == "ask":
        return QueryResult("ask", boolean=bool(json.loads(body)["boolean"]))
    if query.form == "select":
        names = query.select.variables
        sent = json.loads(body, strict=False)["results"]["bindings"]
        rows = tuple(tuple(tidy(read_term(row[name])) if name in row else None for name in names) for row in sent)
        return QueryResult("select", names, rows)
    quads = ox.parse(body, ox.RdfFormat.TURTLE, lenient=True)
    triples = ((tidy(_term(quad.subject)), _term(quad.predicate), tidy(_term(quad.object))) for quad in quads)
    return QueryResult(query.form, triples=tuple(dict.fromkeys(triples)))


def _term(term: Any) -> Term:
    if isinstance(term, ox.Literal):
        return Term(TermKind.LITERAL, term.value, None if term.language else term.datatype.value, term.language)
    return Term(TermKind.BLANK if isinstance(term, ox.BlankNode) else TermKind.IRI, term.value)
