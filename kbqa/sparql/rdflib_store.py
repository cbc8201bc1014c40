"""A KB as a read-only rdflib store: `Graph(store="kbqa").open("films.db")`."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from rdflib import BNode, Graph, Literal, URIRef, Variable
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.query import Result
from rdflib.store import VALID_STORE, Store
from rdflib.term import Identifier

from kbqa.errors import InputError, StoreError
from kbqa.sparql.engine.budget import Budget
from kbqa.sparql.engine.forms import matching
from kbqa.sparql.engine.session import Session
from kbqa.sparql.literals import typed
from kbqa.sparql.query import LONGEST_TIMEOUT, run_query
from kbqa.sparql.syntax.tree import Slot, Triple
from kbqa.store.location import Location
from kbqa.store.plans.sparql_terms import constant
from kbqa.store.protocol import KnowledgeBase
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import Term, TermKind


class KbqaStore(Store):
    """`configuration` is a KB's path or URL, or a store that is already open and that its owner closes."""

    def __init__(self, configuration: Any = None, identifier: Identifier | None = None) -> None:
        self._store: KnowledgeBase | None = None
        self._owned = False
        # Prefixes belong to this object, and not to the KB.
        self._prefixes = SimpleMemory()
        if hasattr(configuration, "revision"):
            self._store, configuration = configuration, None
        super().__init__(configuration, identifier)

    def open(self, configuration: Any, create: bool = False) -> int:
        store = Location.of(configuration).open()
        self.close()
        self._store, self._owned = store, True
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        store, self._store = self._store, None
        if store is not None and self._owned:
            store.close()

    def _current(self) -> KnowledgeBase:
        if self._store is None:
            raise StoreError("The graph is not open. Call its `open` with a KB's path or URL.")
        self._store.revision()
        return self._store

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        if not all(part is None or isinstance(part, URIRef | BNode | Literal) for part in triple_pattern):
            return
        slots: list[Slot] = [n if part is None else _term(part) for n, part in zip("spo", triple_pattern, strict=True)]
        for terms in _matches(self._current(), slots):
            found = map(_identifier, terms)
            yield tuple(next(found) if part is None else part for part in triple_pattern), iter(())

    def __len__(self, context: Any = None) -> int:
        store = self._current()
        if not isinstance(store, SqlStore):
            [(count,)] = run_query(store, "SELECT (COUNT(*) AS ?n) { SELECT DISTINCT * { ?s ?p ?o } }").rows
            return int(count.value) if count else 0
        hidden = store.find(store.hints().hide).values()
        return store.triples() - sum(store.relations()[node].facts for node in hidden if node in store.relations())

    def query(
        self, query: Any, initNs: Mapping[str, Any], initBindings: Any, queryGraph: Any, **options: Any
    ) -> Result:
        """Runs on kbqa's engine, since rdflib's would obey SERVICE. Takes `timeout` in seconds, and `base`."""
        base = options.get("base")
        if not isinstance(query, str):
            if not hasattr(query, "_original_args"):
                raise InputError("Give the query as text, or from `prepareQuery`.")
            query, initNs, base = query._original_args
        found = run_query(
            self._current(),
            f"BASE <{base}> {query}" if base else query,
            timeout=options.get("timeout", 30),
            prefixes={prefix: str(namespace) for prefix, namespace in initNs.items()},
            bindings={str(Variable(name)): _term(value) for name, value in initBindings.items() if value is not None},
        )
        result = Result(found.form.upper())
        if found.form == "ask":
            result.askAnswer = found.boolean
        elif found.form == "select":
            names = {name: Variable(name) for name in found.variables}
            result.vars = list(names.values())
            result.bindings = [
                {names[name]: _identifier(term) for name, term in row.items()} for row in found.bindings()
            ]
        else:
            result.graph = Graph()
            result.graph += ((_identifier(s), _identifier(p), _identifier(o)) for s, p, o in found.triples)
        return result

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise StoreError("This graph is read-only. `kbqa load` changes a KB.")

    add = addN = remove = update = destroy = _refuse

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        self._prefixes.bind(prefix, namespace, override)

    def prefix(self, namespace: URIRef) -> str | None:
        return self._prefixes.prefix(namespace)

    def namespace(self, prefix: str) -> URIRef | None:
        return self._prefixes.namespace(prefix)

    def namespaces(self) -> Iterator[tuple[str, URIRef]]:
        return self._prefixes.namespaces()


def _matches(store: KnowledgeBase, slots: list[Slot]) -> Iterator[tuple[Any, ...]]:
    """The values of the variables in each triple that fits."""
    if isinstance(store, SqlStore):
        with Session(store, Budget(LONGEST_TIMEOUT)) as session:
            yield from matching(session, Triple(*slots))  # type: ignore[arg-type]
        return
    if any(isinstance(slot, Term) and slot.kind == TermKind.BLANK for slot in slots):
        raise InputError("An endpoint cannot be asked about a blank node by its label.")
    pattern = " ".join(f"?{slot}" if isinstance(slot, str) else constant(slot) for slot in slots)
    if any(isinstance(slot, str) for slot in slots):
        yield from run_query(store, f"SELECT DISTINCT * {{ {pattern} }}").rows
    elif run_query(store, f"ASK {{ {pattern} }}").boolean:
        yield ()


def _term(identifier: Identifier) -> Term:
    if not isinstance(identifier, Literal):
        return Term(TermKind.BLANK if isinstance(identifier, BNode) else TermKind.IRI, str(identifier))
    if identifier.language:
        return Term(TermKind.LITERAL, str(identifier), None, identifier.language.lower())
    return typed(str(identifier), identifier.datatype and str(identifier.datatype))


def _identifier(term: Term) -> Identifier:
    if term.kind == TermKind.LITERAL:
        return Literal(term.value, term.language, term.datatype, normalize=False)
    return URIRef(term.value) if term.kind == TermKind.IRI else BNode(term.value)
