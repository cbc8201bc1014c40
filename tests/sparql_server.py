"""Local HTTP servers that stand for SPARQL engines: a sound one on Oxigraph, and any with faults."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pyoxigraph as ox

RESULTS = "application/sparql-results+json"


class Exchange(BaseHTTPRequestHandler):
    """One request, with its `parameters` and `query`."""

    def do_GET(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.parameters = parse_qs(f"{urlsplit(self.path).query}&{form}")
        self.query = self.parameters.get("query", [""])[0]
        self.server.site.requests.append(self)
        with suppress(ConnectionError):
            self.server.site.respond(self)

    do_POST = do_GET

    def reply(self, body=b"", status=200, media_type=RESULTS, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Type": media_type, "Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@dataclass
class Site:
    """A running server. A test may swap its `respond` at any time."""

    respond: object
    url: str = ""
    requests: list = field(default_factory=list)


@contextmanager
def serving(respond):
    with ThreadingHTTPServer(("127.0.0.1", 0), Exchange) as server:
        server.site = Site(respond, f"http://127.0.0.1:{server.server_port}/sparql")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


def oxigraph(graph, row_cap=None):
    """A `respond` that answers from a `pyoxigraph.Store`, and cuts results at `row_cap` without a word."""

    def respond(exchange):
        query = exchange.query
        try:
            result = graph.query(query)
            if isinstance(result, ox.QueryTriples):
                return exchange.reply(result.serialize(format=ox.RdfFormat.N_TRIPLES), 200, "application/n-triples")
            if row_cap and isinstance(result, ox.QuerySolutions):
                prologue, _, rest = query.partition("SELECT")
                result = graph.query(f"{prologue} SELECT * {{ SELECT {rest}\n}} LIMIT {row_cap}")
            return exchange.reply(result.serialize(format=ox.QueryResultsFormat.JSON))
        except (SyntaxError, RuntimeError) as error:
            return exchange.reply(str(error).encode(), 400, "text/plain")

    return respond
