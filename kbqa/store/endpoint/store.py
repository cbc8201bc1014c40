"""The `KnowledgeBase` behind a SPARQL endpoint."""

import math
import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from threading import Lock
from typing import Self

from kbqa.errors import InputError, StoreError, TooMuchWork
from kbqa.hints import Hints
from kbqa.plan import Edge, Members, Plan, Step
from kbqa.store.endpoint import schema_file
from kbqa.store.endpoint.address import Address
from kbqa.store.endpoint.engine import Engine
from kbqa.store.endpoint.labels import Labels
from kbqa.store.endpoint.lookup import Lookup
from kbqa.store.endpoint.nodes import Nodes
from kbqa.store.endpoint.reader import VALUES_PER_QUERY, Reader, union
from kbqa.store.endpoint.running import Runner
from kbqa.store.endpoint.schema import Schema
from kbqa.store.endpoint.survey import Survey, Surveyor
from kbqa.store.endpoint.transport import Transport
from kbqa.store.naming.vocabulary import ALIAS_PROPERTIES, LABEL_PROPERTIES
from kbqa.store.plans.sparql_terms import iri, is_iri
from kbqa.store.protocol import Fact, Name, NodeInfo, Outcome, RelationInfo
from kbqa.terms import SUBCLASS_RELATIONS, TYPE_RELATIONS, Node

_SEARCH_APIS = {"query.wikidata.org": "https://www.wikidata.org/w/api.php"}
# What has been fetched is forgotten after this many seconds, or beyond this many terms and facts.
_REMEMBERED_FOR = 3600
_MOST_REMEMBERED = 500_000
# How often a small KB is counted again, to notice a change.
_RECOUNT_AFTER = 60
# A list of subclasses this long is wanted whole, to find a class's members.
_ALL_SUBCLASSES = 1000


class _Session:
    """One revision: a schema, and all that has been fetched since it was read."""

    def __init__(self, store: "EndpointStore", reader: Reader, schema: Schema, search_api: Transport | None) -> None:
        self.reader = reader
        self.schema = schema
        self.labels = Labels(reader, schema)
        self.lookup = Lookup(reader, schema, self.labels, search_api)
        self.runner = Runner(store, reader, schema)
        self.begun = self.counted = time.monotonic()
        self._first_size = self._size()

    def _size(self) -> int:
        return len(self.reader.nodes) + self.schema.neighbours.size + len(self.lookup)

    def is_spent(self) -> bool:
        return time.monotonic() - self.begun > _REMEMBERED_FOR or self._size() - self._first_size > _MOST_REMEMBERED


class EndpointStore:
    """The KB at `url`, which is first contacted when something is read. `search_api` is a Wikibase's `api.php`."""

    def __init__(self, url: str, *, search_api: str | None = None) -> None:
        address = Address(url)
        self._transport = Transport(address)
        search_api = search_api or _SEARCH_APIS.get(address.host)
        self._search_api = Transport(Address(search_api, anonymous=True)) if search_api else None
        self._seconds = _setting("KBQA_ENDPOINT_TIMEOUT", 30, least=0.01)
        self._schema_seconds = 3600 * _setting("KBQA_SCHEMA_HOURS", 24, least=0)
        self._nodes = Nodes()
        self._lock = Lock()
        self._session: _Session | None = None
        self._engine: Engine | None = None
        self._revision = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<EndpointStore {self._transport.address}>"

    @property
    def round_trips(self) -> int:
        """How many requests have gone to the endpoint."""
        return self._transport.requests

    def close(self) -> None:
        with self._lock:
            self._save()

    def query(self, text: str, seconds: float) -> tuple[bytes, str]:
        """The whole result of a query, and its media type: SPARQL JSON, or N-Triples or Turtle for a graph."""
        with self._lock:
            if self._engine is None:
                self._engine = Engine(self._transport, min(seconds, self._seconds))
        return self._engine.passed_on(text, seconds)

    def refresh(self) -> None:
        """Read the schema from the endpoint again, and forget all that has been fetched."""
        with self._lock:
            self._begin(from_file=False)

    def revision(self) -> int:
        with self._lock:
            session = self._session
            if session is None or session.is_spent():
                self._begin(from_file=True)
            elif time.monotonic() - session.counted > _RECOUNT_AFTER:
                if _has_changed(session.reader, session.schema.survey):
                    self._begin(from_file=False)
                session.counted = time.monotonic()
            return self._revision

    def _current(self) -> _Session:
        if self._session is None:
            self.revision()
        assert self._session
        return self._session

    def _begin(self, from_file: bool) -> None:
        self._save()
        self._nodes.age()
        found = schema_file.load(self._transport, self._seconds, self._nodes) if from_file else None
        if found and 0 <= time.time() - found[1].survey.made < self._schema_seconds:
            reader, schema = found
            found = None if _has_changed(reader, schema.survey) else found
        else:
            found = None
        if found is None:
            reader = Reader(Engine(self._transport, self._seconds), self._nodes)
            schema = Schema(reader, Survey(time.time(), Surveyor(reader).size()))
            schema.make_survey()
            schema.survey.namespaces = Labels(reader, schema).namespaces()
        self._session, self._engine = _Session(self, reader, schema, self._search_api), reader.engine
        self._revision += 1
        self._save()

    def _save(self) -> None:
        if (session := self._session) and session.schema.has_grown and self._schema_seconds:
            session.schema.has_grown = False
            with suppress(StoreError):
                schema_file.save(session.reader, session.schema)

    def triples(self) -> int | None:
        survey = self._current().schema.survey
        return None if survey.rows is None else sum(survey.facts.values())

    def entities(self) -> int | None:
        session = self._current()
        ends = union(["?node ?p ?o", "?s ?p ?node FILTER(!isLiteral(?node))"])
        with suppress(TooMuchWork):
            return None if session.schema.is_big else session.reader.count(f"SELECT DISTINCT ?node WHERE {{ {ends} }}")
        return None

    def hints(self) -> Hints:
        return Hints()

    def name_relations(self) -> Collection[Node]:
        return self._current().schema.among((*LABEL_PROPERTIES, *ALIAS_PROPERTIES))

    def relations(self) -> Mapping[Node, RelationInfo]:
        return self._current().schema

    def classes(self) -> Mapping[Node, int]:
        return self._current().schema.survey.classes

    def find(self, iris: Collection[str]) -> dict[str, Node]:
        session = self._current()
        nodes = {each: self._nodes.iri(each) for each in sorted(iris) if is_iri(each)}
        unknown = [each for each, node in nodes.items() if node not in session.schema]
        places = ("{} ?p ?o", "?s {} ?o", "?s ?p {}")
        selections = [("", f"{{ {place.format(iri(each))} }} LIMIT 1") for each in unknown for place in places]
        found = session.reader.branches("", selections, 1)
        held = {unknown[n // len(places)] for n, (rows, _) in enumerate(found) if rows}
        return {each: node for each, node in nodes.items() if node in session.schema or each in held}

    def info(self, nodes: Collection[Node]) -> dict[Node, NodeInfo]:
        return self._current().labels.info(nodes)

    def named(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        typed = keys if isinstance(keys, Mapping) else {key: key for key in keys}
        return self._current().lookup.named(typed, limit)

    def names_with(self, word: str, limit: int) -> list[str]:
        return self._current().lookup.names_with(word, limit)

    def names_from(self, prefix: str, limit: int) -> list[Name]:
        return self._current().lookup.names_from(prefix, limit)

    def edges(self, nodes: Collection[Node], limit: int) -> dict[Node, dict[Edge, list[Node]]]:
        schema = self._current().schema
        found = schema.neighbours.edges(nodes, limit)
        schema.meet({edge.relation for edges in found.values() for edge in edges})
        return found

    def follow(self, nodes: Collection[Node], edge: Edge, limit: int) -> dict[Node, list[Node]]:
        schema = self._current().schema
        if edge.relation not in schema and not (schema.is_big and edge.relation in self._nodes):
            return {}
        if edge.inverse and limit >= _ALL_SUBCLASSES and edge.relation in schema.among(SUBCLASS_RELATIONS):
            return {node: below for node in nodes if (below := schema.subclasses(node, edge.relation))}
        if edge.inverse or edge.relation not in schema.among(TYPE_RELATIONS):
            return schema.neighbours.follow(nodes, edge, limit)
        schema.identify(nodes)
        found = schema.neighbours.follow(nodes, edge, limit)
        schema.climb(class_ for classes in found.values() for class_ in classes)
        return found

    def superclass_step(self, members: Members) -> Step | None:
        """The step to a class's superclasses, if the engine has to find the subclasses itself."""
        schema = self._current().schema
        if schema.survey.knows_hierarchy and len(members.classes) <= VALUES_PER_QUERY:
            return None
        edges = [Edge(relation) for relation in schema.among(SUBCLASS_RELATIONS)]
        return Step(edges[0], tuple(edges[1:]), repeated=True) if edges else None

    def execute(self, plan: Plan, limit: int | None = None, work: int | None = None) -> Outcome:
        return self._current().runner.execute(plan, limit, work)

    def support(self, plan: Plan, answers: Sequence[Node], limit: int) -> list[Fact]:
        return self._current().runner.support(plan, answers, limit)


def _has_changed(reader: Reader, survey: Survey) -> bool:
    return survey.rows is not None and Surveyor(reader).size() != survey.rows


def _setting(name: str, default: float, least: float) -> float:
    text = os.environ.get(name, "").strip()
    with suppress(ValueError):
        if least <= (number := float(text or default)) < math.inf:
            return number
    raise InputError(f"${name} must be a number of at least {least}, not {text!r}.")
