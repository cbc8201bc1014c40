"""The HTTP API and its protocols, through real clients."""

import csv
import io
import json
import socket

import pytest
import rdflib
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from schemathesis.specs.openapi import checks
from serving import EX, FORMULA, MARKUP, SECRET, make_kb, serving
from SPARQLWrapper import JSON, POSTDIRECTLY, TURTLE, XML, SPARQLWrapper

import kbqa

DIRECTOR = f"SELECT ?who {{ <{EX}alien> <{EX}director> ?who }}"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with kbqa.open(make_kb(tmp_path_factory.mktemp("kb"))) as opened:
        yield opened


@pytest.fixture(scope="module")
def server(kb):
    with serving(kb.path, "--allow-host", "kb.example.org", "--allow-origin", "https://editor.example.org") as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


def as_json(result):
    return json.loads(json.dumps(result.to_dict()))


@pytest.mark.parametrize("question", ["who directed Alien?", "who directed Gattaca?", "who is Ridley Scott?"])
def test_ask_gives_what_python_does(client, kb, question):
    assert client.get("/ask", params={"q": question}).json() == as_json(kb.ask(question))
    assert client.post("/ask", json={"question": question}).json() == as_json(kb.ask(question))


def test_a_batch_keeps_its_order_and_survives_bad_questions(client):
    body = json.dumps({"questions": ["who directed Alien?", "", "\ud800", "where was Ridley Scott born?"]})
    results = client.post("/ask", content=body, headers={"Content-Type": "application/json"}).json()["results"]
    shown = [each["reason"]["code"] if each["reason"] else each["answers"][0]["label"] for each in results]
    assert shown == ["Ridley Scott", "invalid_question", "invalid_question", "Málaga"]


def test_pages_cover_a_list_once(client, kb):
    question = "who starred in Alien?"
    pages = [client.get("/ask", params={"q": question, "limit": 30, "offset": n}).json() for n in (0, 30, 60)]
    assert [value["label"] for page in pages for value in page["answers"]] == [
        v.label for v in kb.ask(question).answers
    ]
    assert {page["total"] for page in pages} == {70}


def test_csv_cells_stay_text(client):
    reply = client.get("/ask.csv", params={"q": "what is the genre of Alien?"})
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert {row["label"] for row in rows} == {MARKUP, "'" + FORMULA}


def test_browsing_and_info(client, kb):
    assert client.get("/link", params={"q": "who directed Alien?"}).json()["mentions"][0]["text"] == "Alien"
    assert client.get("/find", params={"q": "mala"}).json()["entities"][0]["label"] == "Málaga"
    assert client.get("/suggest", params={"q": "where was ridley s"}).json()["typed"] == "ridley s"
    assert client.get("/suggest", params={"q": "where was"}).json()["entities"] == []
    assert client.get("/describe", params={"iri": EX + "alien"}).json() == as_json(kb.describe(EX + "alien"))
    assert client.get("/info").json() == as_json(kb.info())
    assert client.get("/health").json() == {"status": "ok"}


def test_relations(client):
    assert client.get("/relations", params={"q": "who directed Alien?"}).json()["relations"] == [EX + "director"]


@pytest.mark.parametrize(("method", "direct"), [("GET", False), ("POST", False), ("POST", True)])
def test_sparqlwrapper(server, method, direct):
    wrapper = SPARQLWrapper(server.url + "sparql", returnFormat=JSON)
    wrapper.setMethod(method)
    if direct:
        wrapper.setRequestMethod(POSTDIRECTLY)
    wrapper.setQuery(DIRECTOR)
    assert wrapper.queryAndConvert()["results"]["bindings"] == [{"who": {"type": "uri", "value": EX + "scott"}}]
    wrapper.setReturnFormat(XML)
    assert wrapper.queryAndConvert().getElementsByTagName("uri")[0].firstChild.data == EX + "scott"
    wrapper.setQuery(f"CONSTRUCT WHERE {{ ?film <{EX}director> ?who }}")
    assert len(wrapper.queryAndConvert()) == 2
    wrapper.setReturnFormat(TURTLE)
    assert len(rdflib.Graph().parse(data=wrapper.queryAndConvert(), format="turtle")) == 2


def test_rdflib(server):
    graph = rdflib.Graph(SPARQLStore(server.url + "sparql", context_aware=False))
    assert graph.value(rdflib.URIRef(EX + "malaga"), rdflib.RDFS.label) == rdflib.Literal("Málaga")
    assert [str(row.who) for row in graph.query(DIRECTOR)] == [EX + "scott"]


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "application/sparql-results+json"),
        ("text/csv, */*", "text/csv"),
        ("text/csv;q=0.2, application/sparql-results+xml", "application/sparql-results+xml"),
        ("text/csv;q=0, text/*", "text/tab-separated-values"),
    ],
)
def test_the_accept_header_picks_the_format(client, accept, media_type):
    reply = client.get("/sparql", params={"query": DIRECTOR}, headers={"Accept": accept})
    assert reply.headers["content-type"].partition(";")[0] == media_type


def test_sparql_does_not_show_hidden_properties(client):
    text = client.get("/sparql", params={"query": "SELECT * { ?s ?p ?o }"}).text
    assert "Ridley" in text
    assert SECRET not in text


def test_a_query_reaches_no_other_host(client):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"http://127.0.0.1:{other.getsockname()[1]}/"
        for query in (f"ASK {{ SERVICE <{address}> {{ ?s ?p ?o }} }}", f"LOAD <{address}>"):
            assert client.get("/sparql", params={"query": query}).status_code == 400
        client.get("/sparql", params={"query": f"ASK FROM <{address}> {{ ?s ?p ?o }}"})
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@pytest.mark.parametrize(("question", "rows"), [("who directed Alien?", 1), ("who directed Gattaca?", 0)])
def test_text2sparql_gives_a_standard_query(client, kb, question, rows):
    reply = client.get("/text2sparql", params={"question": question, "dataset": EX}).json()
    assert (reply["dataset"], reply["question"]) == (EX, question)
    assert len(rdflib.Graph().parse(kb.path.with_name("films.ttl")).query(reply["query"])) == rows


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("query=who directed Fast & Furious?&lang=en", [EX + "scott"]),
        ("lang=en&query=who+directed+Fast+%26+Furious%3F", [EX + "scott"]),
        ("query=who was born in Málaga?&lang=en", [EX + "scott"]),
        ("query=how many films are there?", ["2"]),
        ("query=who directed Gattaca?&lang=en", []),
        ("query=who directed Alien?&lang=de", []),
    ],
)
def test_gerbil(client, body, values):
    [question] = client.post("/gerbil", content=body.encode(), headers=FORM).json()["questions"]
    assert [row["answer"]["value"] for row in question["answers"][0]["results"]["bindings"]] == values


def test_gerbil_gives_yes_or_no_as_a_boolean(client):
    [question] = client.post("/gerbil", data={"query": "did Ridley Scott direct Alien?"}).json()["questions"]
    assert question["answers"] == [{"head": {}, "boolean": True}]


@pytest.mark.parametrize(
    ("request_", "options", "status", "words"),
    [
        ("GET /ask", {}, 400, "q: Field required"),
        ("GET /ask?q=", {}, 400, "empty"),
        ("GET /ask?q=" + "a" * 2001, {}, 400, "2,000"),
        ("GET /ask?q=caf%E9", {}, 400, "UTF-8"),
        ("GET /ask?q=who&limit=0", {}, 400, "limit"),
        ("GET /ask?q=" + "a" * 40_000, {}, 414, "POST"),
        ("POST /ask", {"json": {"questions": ["a"] * 101}}, 400, "at most 100"),
        ("POST /ask", {"json": {"question": "a", "limt": 1}}, 400, "limt"),
        ("POST /ask", {"content": "[" * 100_000, "headers": {"Content-Type": "application/json"}}, 400, "body"),
        ("POST /ask", {"data": {"question": "a"}}, 415, "application/json"),
        ("POST /ask", {"content": b"a" * 300_000}, 413, "262,144"),
        ("POST /sparql", {"content": iter([b"a" * 100_000] * 3)}, 413, "262,144"),
        ("DELETE /ask", {}, 405, "Not Allowed"),
        ("GET /static/..%2Fapp.py", {}, 404, "Not Found"),
        ("GET /relations?q=a&vocabulary=films.ttl", {}, 400, "dbpedia"),
        ("GET /sparql", {}, 400, "one `query`"),
        ("GET /sparql?query=ASK{}&query=ASK{}", {}, 400, "one `query`"),
        ("GET /sparql?query=ASK{}&default-graph-uri=urn:a", {}, 400, "one graph"),
        ("GET /sparql?query=SELECT", {}, 400, "line 1"),
        ("GET /sparql?query=ASK{}", {"headers": {"Accept": "image/png"}}, 406, "text/csv"),
        ("POST /sparql", {"data": {"update": "CLEAR ALL"}}, 403, "read-only"),
        ("POST /sparql", {"json": {}}, 415, "sparql-query"),
        ("POST /gerbil", {"data": {"lang": "en"}}, 400, "query"),
        ("GET /", {"headers": {"Host": "rebound.example.org"}}, 403, "--allow-host"),
        ("GET /info", {"headers": {"Host": "127.0.0.1.example.org"}}, 403, "--allow-host"),
        ("GET /info", {"headers": {"Origin": "http://other.example.org"}}, 403, "--allow-origin"),
        ("GET /info", {"headers": {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}}, 403, "other sites"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals(client, request_, options, status, words):
    reply = client.request(*request_.split(), **options)
    assert (reply.status_code, reply.headers["x-content-type-options"]) == (status, "nosniff")
    assert words.lower() in reply.json()["error"]["message"].lower()


def test_allowed_hosts_and_origins(client):
    for host in ("localhost:1", "[::1]:1", "KB.example.org"):
        assert client.get("/info", headers={"Host": host}).status_code == 200
    origin = "https://editor.example.org"
    reply = client.get("/info", headers={"Origin": origin, "Sec-Fetch-Site": "cross-site"})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, origin)


def test_replies_keep_to_the_openapi_document(server):
    schema = schemathesis.openapi.from_url(server.url + "openapi.json")
    operations = [result.ok() for result in schema.get_all_operations()]
    kept = [checks.status_code_conformance, checks.content_type_conformance, checks.response_schema_conformance]
    assert len(operations) > 10

    @settings(
        max_examples=80,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy() for operation in operations]))
    def check(case):
        case.call_and_validate(checks=[schemathesis.checks.not_a_server_error, *kept])

    check()
