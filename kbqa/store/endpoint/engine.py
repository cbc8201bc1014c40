"""Queries to one engine. A result that the engine cut short, in whichever way, is never given as whole."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.request import Request

from SPARQLWrapper import POST, SPARQLWrapper

from kbqa.errors import StoreError, TooMuchWork
from kbqa.store.endpoint.transport import Rejected, Reply, Transport
from kbqa.store.plans.sparql_terms import iri
from kbqa.terms import OWL, XSD

# No query of ours asks for more rows than this.
MOST_ROWS = 10_000

RESULTS = "application/sparql-results+json"
_GRAPHS = ("application/n-triples", "text/turtle")

# What Virtuoso keeps about itself, in the same default graph as the data.
_SYSTEM_GRAPHS = (
    "http://www.openlinksw.com/schemas/virtrdf#",
    "http://www.w3.org/ns/ldp#",
    "urn:activitystreams-owl:map",
    OWL,
)
_SYSTEM_GRAPHS_BY_HOST = """SELECT DISTINCT ?graph WHERE { GRAPH ?graph {
    { ?thing a <http://www.w3.org/ns/sparql-service-description#Service> FILTER(?thing = ?graph) }
    UNION { ?thing a <http://www.w3.org/ns/ldp#Container> FILTER(STRENDS(STR(?graph), "/DAV/")) } } } LIMIT 20"""

Row = dict[str, dict[str, str]]


class Table(NamedTuple):
    """Rows in the form of SPARQL's JSON results. They are `cut` if the engine may have held some back."""

    rows: list[Row]
    cut: bool


@dataclass
class Traits:
    """What sets an engine apart."""

    virtuoso: bool = False
    system_graphs: list[str] = field(default_factory=list)
    # The number of rows at which it cuts results without a word, if that is below `MOST_ROWS`.
    row_cap: int | None = None

    @property
    def most_rows(self) -> int:
        return self.row_cap or MOST_ROWS


class _ReadOnly(SPARQLWrapper):
    def isSparqlUpdateRequest(self) -> bool:
        # The library guesses from the text, and would send what looks like an update as one.
        return False


class Engine:
    def __init__(self, transport: Transport, seconds: float, traits: Traits | None = None) -> None:
        """Without `traits`, the engine is asked about itself."""
        self.transport = transport
        self.address = transport.address
        self.seconds = seconds
        self.traits = traits or Traits()
        if traits is None:
            self._discover()

    def _discover(self) -> None:
        traits = self.traits
        traits.row_cap = self._cap_below(MOST_ROWS)
        try:
            rows = self.select('SELECT (<bif:length>("four") AS ?length) WHERE {}').rows
        except Rejected:
            return
        traits.virtuoso = [row.get("length", {}).get("value") for row in rows] == ["4"]
        if traits.virtuoso and not self.address.dataset:
            found = self.select(_SYSTEM_GRAPHS_BY_HOST).rows
            traits.system_graphs = [*_SYSTEM_GRAPHS, *(row["graph"]["value"] for row in found)]

    def _cap_below(self, wanted: int) -> int | None:
        """The protocol has no sign for a capped result, so this asks for rows that need no data, and counts them."""
        digits = " ".join(f"VALUES ?d{place} {{ 0 1 2 3 4 5 6 7 8 9 }}" for place in range(len(str(wanted - 1))))
        given = len(self.select(f"SELECT ?d0 WHERE {{ {digits} }} LIMIT {wanted}").rows)
        return given if 0 < given < wanted else None

    def select(self, query: str, seconds: float | None = None) -> Table:
        reply = self._send(query, seconds)
        rows = self._rows(reply)
        return Table(rows, "X-SPARQL-MaxRows" in reply.headers or len(rows) >= self.traits.most_rows)

    def ask(self, query: str, seconds: float | None = None) -> bool:
        return self._parsed(self._send(query, seconds), lambda results: {True: True, False: False}[results["boolean"]])

    def passed_on(self, query: str, seconds: float) -> tuple[bytes, str]:
        """The whole result of someone else's query, and its media type."""
        reply = self._send(query, seconds, own=False)
        media_type = reply.headers.get_content_type()
        if media_type in _GRAPHS:
            size = self._triples_in(reply)
        else:
            media_type = RESULTS
            size = 0 if self._parsed(reply, lambda results: "boolean" in results) else len(self._rows(reply))
        if "X-SPARQL-MaxRows" in reply.headers or self._is_a_cap(size):
            raise TooMuchWork(
                f"{self.address} cuts results at about {size:,} rows, so this one may not be whole."
                " Narrow the query, or page through it with a smaller LIMIT."
            )
        return reply.body, media_type

    def _is_a_cap(self, size: int) -> bool:
        if self.traits.row_cap:
            return self.traits.row_cap <= size <= self.traits.row_cap + 1
        # Virtuoso cuts a graph one triple after its cap, and sets no header.
        looks_round = size >= MOST_ROWS and (size % 1000 <= 1 or size.bit_count() == 1)
        return looks_round and self._cap_below(size + 1) is not None

    def _send(self, query: str, seconds: float | None, own: bool = True) -> Reply:
        seconds = seconds or self.seconds
        reply = self.transport.send(self._request(query, seconds, own), seconds)
        if reply.headers.get("X-SQL-State") == "S1TAT" or "X-SPARQL-Anytime" in reply.headers:
            raise TooMuchWork(f"{self.address} ran out of time, and sent only a part of the result.")
        return reply

    def _request(self, query: str, seconds: float, own: bool) -> Request:
        wrapper = _ReadOnly(self.address.url)
        wrapper.setMethod(POST)
        wrapper.setOnlyConneg(True)
        wants_graph = not own and _query_form(query) in ("CONSTRUCT", "DESCRIBE")
        wrapper.addCustomHttpHeader("Accept", ", ".join(_GRAPHS) if wants_graph else RESULTS)
        for name, value in self.address.dataset:
            wrapper.addParameter(name, value)
        if self.traits.virtuoso:
            # So that the engine stops soon after we have stopped waiting.
            wrapper.addParameter("timeout", str(int(1000 * seconds) + 1000))
        left_out = "".join(f"define input:default-graph-exclude {iri(graph)}\n" for graph in self.traits.system_graphs)
        prefix = f"PREFIX xsd: <{XSD}>\n" if own and "xsd:" in query else ""
        wrapper.queryString = left_out + prefix + query
        return wrapper._createRequest()

    def _rows(self, reply: Reply) -> list[Row]:
        def checked(results: Any) -> list[Row]:
            rows = results["results"]["bindings"]
            if not all("type" in term and "value" in term for row in rows for term in row.values()):
                raise ValueError
            return list(rows)

        return self._parsed(reply, checked)

    def _parsed(self, reply: Reply, read: Callable[[Any], Any]) -> Any:
        try:
            return read(json.loads(reply.body, strict=False))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if "json" in reply.headers.get_content_type():
                # Wikidata's way to time out is to end the result in mid-stream with a stack trace.
                raise TooMuchWork(f"{self.address} broke off its result, or sent a malformed one.") from None
            sent = self.transport.quoted(reply.headers.get_content_type())
            raise StoreError(
                f"{self.address} sent {sent}, not SPARQL results. Is it an endpoint? Its path is often /sparql."
            ) from None

    def _triples_in(self, reply: Reply) -> int:
        import pyoxigraph

        try:
            triples = pyoxigraph.parse(reply.body, pyoxigraph.RdfFormat.TURTLE, lenient=True)
            return sum(1 for _ in triples)
        except SyntaxError:
            raise TooMuchWork(f"{self.address} broke off its result, or sent a malformed one.") from None


def _query_form(query: str) -> str:
    form = re.match(r"(?:\s|#.*+|(?:BASE|PREFIX[^<]*+)\s*+<[^>]*+>)*+(\w*)", query, re.IGNORECASE)
    return form[1].upper() if form else ""
