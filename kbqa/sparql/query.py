"""Running a SPARQL query, which can do nothing but read the KB."""

from collections.abc import Mapping

from kbqa.errors import InputError, KbqaError
from kbqa.sparql.engine.budget import Budget
from kbqa.sparql.engine.forms import answer
from kbqa.sparql.engine.session import Session
from kbqa.sparql.results import QueryResult
from kbqa.sparql.syntax.parser import Parser
from kbqa.sparql.syntax.tree import Query
from kbqa.store.protocol import KnowledgeBase
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import Term

LONGEST_TIMEOUT = 7 * 24 * 3600


def run_query(
    store: KnowledgeBase,
    query: str,
    *,
    timeout: float = 30,
    limit: int | None = None,
    prefixes: Mapping[str, str] | None = None,
    bindings: Mapping[str, Term] | None = None,
) -> QueryResult:
    """Raises `InputError` for a query that is invalid or refused, and `TooMuchWork` past a limit: no result is cut.

    `prefixes` need no declaration in the query, and `bindings` give values to its variables.
    """
    if not timeout > 0:
        raise InputError(f"The timeout must be more than 0 seconds, not {timeout}.")
    budget = Budget(min(timeout, LONGEST_TIMEOUT))
    try:
        parser = Parser(query, prefixes, prebound=bool(bindings) and isinstance(store, SqlStore))
        parsed = parser.query()
        if isinstance(store, SqlStore):
            return _run_here(store, parsed, budget, limit, bindings or {})
        from kbqa.sparql.remote import run_there

        return run_there(store, parser, parsed, budget, limit, bindings or {})
    except RecursionError:
        raise InputError("The query chains too many operators or patterns one after another.") from None


def _run_here(
    store: SqlStore, query: Query, budget: Budget, limit: int | None, bindings: Mapping[str, Term]
) -> QueryResult:
    """A query takes several statements, so one that a load overtakes starts again."""
    while True:
        revision = store.revision()
        try:
            with Session(store, budget.renewed()) as session:
                result = answer(session, query, limit, bindings)
        except (KbqaError, KeyError):  # The load may have taken a node away.
            if store.revision() == revision:
                raise
        else:
            if store.revision() == revision:
                return result
        budget.seconds_left()
