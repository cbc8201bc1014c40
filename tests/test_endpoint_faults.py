"""A local server with each fault that real endpoints have."""

import base64
import json
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pyoxigraph as ox
import pytest
from small_kb import EX, PREFIXES
from sparql_server import RESULTS, oxigraph, serving

from kbqa.errors import InputError, StoreError, TooMuchWork
from kbqa.plan import Edge, Follow, Named, Plan, Step
from kbqa.store.endpoint import EndpointStore, schema_file, transport
from kbqa.store.endpoint import store as endpoint_store
from kbqa.store.endpoint.address import Address

EVERYTHING = "SELECT * WHERE { ?s ?p ?o }"
ONE = "SELECT * WHERE { ?s ?p ?o } LIMIT 1"
ROWS = json.dumps({"head": {"vars": ["answer"]}, "results": {"bindings": [{"answer": {"type": "uri", "value": EX}}]}})
SECRET = "s3cr/et"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(schema_file, "user_cache_path", tmp_path.joinpath)
    return tmp_path


@pytest.fixture
def graph():
    graph = ox.Store()
    graph.load(PREFIXES + "".join(f":hub :has :part{n} . " for n in range(130)), ox.RdfFormat.TURTLE)
    return graph


@pytest.fixture
def site(graph):
    with serving(oxigraph(graph)) as site:
        yield site


@pytest.fixture
def store(site):
    with EndpointStore(site.url) as store:
        store.revision()
        yield store


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(transport.time, "sleep", lambda seconds: seconds and slept.append(seconds))
    return slept


def parts(store, output="list"):
    nodes = store.find([EX + "hub", EX + "has"])
    return Plan(Follow(Named((nodes[EX + "hub"],)), (Step(Edge(nodes[EX + "has"])),)), output)


def at_first(site, times, **reply):
    sound, start = site.respond, len(site.requests)
    site.respond = lambda exchange: exchange.reply(**reply) if len(site.requests) <= start + times else sound(exchange)


def with_user(site):
    return site.url.replace("//", "//ann:s3cr%2Fet@")


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_it_waits_as_long_as_it_is_told(site, store, pauses, status, as_date):
    at_first(
        site, 1, status=status, headers={"Retry-After": formatdate(time.time() + 20, usegmt=True) if as_date else 20}
    )
    assert EX.encode() in store.query(ONE, 5)[0]
    assert pauses == [pytest.approx(20, abs=2)]


def test_a_long_wait_is_refused_and_still_obeyed(site, store, pauses):
    at_first(site, 1, status=429, headers={"Retry-After": 3600})
    before = len(site.requests)
    for _ in range(2):
        with pytest.raises(StoreError, match=r"no more queries for 3[56]\d\d seconds"):
            store.query(ONE, 5)
    assert (len(site.requests) - before, pauses) == (1, [])


def test_a_server_that_stays_busy_is_left_alone(site, store, pauses):
    at_first(site, 99, status=503, headers={"Retry-After": "soon"})
    with pytest.raises(StoreError, match="answered 503 4 times"):
        store.query(ONE, 5)
    assert pauses == sorted(pauses) and len(pauses) == 3


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_time_limit_covers_a_reply_that_drips(site, store, start):
    def drip(exchange):
        exchange.wfile.write(start)
        for _ in range(100):
            exchange.wfile.write(b" ")
            time.sleep(0.05)

    site.respond, began = drip, time.monotonic()
    with pytest.raises(TooMuchWork, match=r"within 0\.3 seconds"):
        store.query(ONE, 0.3)
    assert time.monotonic() - began < 4


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"body": ROWS.encode(), "status": 206}, "only a part"),
        ({"body": ROWS.encode(), "headers": {"X-SQL-State": "S1TAT"}}, "only a part"),
        ({"body": ROWS.encode(), "headers": {"X-SPARQL-Anytime": "timeout=1000"}}, "only a part"),
        ({"body": ROWS[:-3].encode() + b"SPARQL-QUERY: queryStr=SELECT\njava.util.concurrent"}, "broke off"),
        ({"body": ROWS.encode(), "headers": {"Content-Length": 5000}}, "broke off"),
        ({"body": b'{"results": {"bindings": [{"answer": 1}]}}'}, "malformed"),
        ({"body": b"<html>Sign in</html>", "media_type": "text/html"}, "sent text/html"),
        ({"body": b"disk \x1b[31mfull", "status": 500, "media_type": "text/plain"}, r"\(500\). disk \[31mfull"),
        ({"status": 504}, "ran out of time"),
        ({"status": 404}, "no SPARQL endpoint"),
        ({"status": 403}, "may need credentials"),
        ({"status": 307, "headers": {"Location": "/again"}}, "redirects more than"),
        ({"status": 307, "headers": {"Location": "ftp://127.0.0.1/"}}, "redirects to"),
    ],
)
def test_a_faulty_reply_is_never_an_answer(site, store, reply, message):
    plans = [parts(store), parts(store, "count")]
    at_first(site, 99, **reply)
    for attempt in (lambda: store.query(ONE, 5), *(lambda plan=plan: store.execute(plan) for plan in plans)):
        with pytest.raises(StoreError, match=message):
            attempt()


def test_a_failed_plan_is_declined_only_if_the_engine_is_sound(site, store):
    plan = parts(store)
    at_first(site, 1, status=500)
    with pytest.raises(TooMuchWork):
        store.execute(plan)
    at_first(site, 2, status=500)
    with pytest.raises(StoreError) as error:
        store.execute(plan)
    assert not isinstance(error.value, TooMuchWork)


def test_a_huge_reply_is_refused(store, monkeypatch):
    monkeypatch.setattr(transport, "LARGEST_REPLY", 1000)
    with pytest.raises(TooMuchWork, match="reply of more than"):
        store.query(EVERYTHING, 5)


def test_a_silent_cap_is_found_and_paged_past(graph):
    with serving(oxigraph(graph, row_cap=47)) as site, EndpointStore(site.url) as store:
        assert len(set(store.execute(parts(store)).nodes)) == 130
        few = store.execute(parts(store), limit=5)
        assert (len(few.nodes), few.total) == (5, 130)
        with pytest.raises(TooMuchWork, match="cuts results at about 47 rows"):
            store.query(EVERYTHING, 5)
        assert len(json.loads(store.query(f"{EVERYTHING} LIMIT 46", 5)[0])["results"]["bindings"]) == 46


def test_pages_that_repeat_are_not_taken_for_all(graph):
    with serving(capped := oxigraph(graph, row_cap=47)) as site, EndpointStore(site.url) as store:

        def ignoring_offsets(exchange):
            exchange.query = exchange.query.replace("OFFSET 92", "OFFSET 0")
            capped(exchange)

        site.respond = ignoring_offsets
        with pytest.raises(TooMuchWork, match="only 92 of 130"):
            store.execute(parts(store))


def test_queries_pass_through(site, store):
    assert store.query("ASK { ?s ?p ?o }", 5) == (b'{"head":{},"boolean":true}', RESULTS)
    body, media_type = store.query(f"# add\nPREFIX select: <{EX}#> CONSTRUCT WHERE {{ ?s ?p ?o }}", 5)
    assert (body.count(b"\n"), media_type) == (130, "application/n-triples")
    assert "n-triples" in site.requests[-1].headers["Accept"]
    with pytest.raises(StoreError):
        store.query("CLEAR ALL", 5)
    assert "update" not in site.requests[-1].parameters


def test_requests_name_the_program_and_keep_the_urls_parameters(site, monkeypatch):
    monkeypatch.setenv("KBQA_CONTACT", "ann@example.org")
    EndpointStore(f"{site.url}?default-graph-uri=urn:a&default-graph-uri=urn:b&infer=true&format=html").query(ONE, 5)
    request = site.requests[-1]
    assert request.headers["User-Agent"].startswith("kbqa/") and "(ann@example.org)" in request.headers["User-Agent"]
    assert request.parameters == {"default-graph-uri": ["urn:a", "urn:b"], "infer": ["true"], "query": [ONE]}


def test_credentials_come_from_the_url_or_the_environment(site, monkeypatch):
    def sent(url):
        EndpointStore(url).query(ONE, 5)
        return site.requests[-1].headers["Authorization"]

    basic = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
    assert (sent(site.url), sent(with_user(site))) == (None, basic)
    monkeypatch.setenv("KBQA_ENDPOINT_USER", "ann")
    monkeypatch.setenv("KBQA_ENDPOINT_PASSWORD", SECRET)
    assert sent(site.url) == basic
    monkeypatch.setenv("KBQA_ENDPOINT_TOKEN", "abc")
    assert (sent(site.url), sent(with_user(site))) == ("Bearer abc", basic)


def test_credentials_follow_a_redirect_only_on_their_own_server(site):
    def moved(exchange):
        exchange.reply(status=302, headers={"Location": "/moved" if "sparql" in exchange.path else site.url})

    with serving(moved) as first:
        assert EX.encode() in EndpointStore(with_user(first)).query(ONE, 5)[0]
    assert {request.path for request in first.requests if request.headers["Authorization"]} == {"/sparql", "/moved"}
    assert not any(request.headers["Authorization"] for request in site.requests)


def test_secrets_are_in_no_message_and_no_file(site, cache):
    with EndpointStore(f"{with_user(site)}?api_key=k3y") as store:
        store.revision()
        shown = [repr(store)]
        for status in (401, 500):
            site.respond = lambda e, s=status: e.reply(f"{e.path} {e.headers['Authorization']} {SECRET}".encode(), s)
            with pytest.raises(StoreError) as error:
                store.query(ONE, 5)
            shown += traceback.format_exception(error.value, limit=0)
    with pytest.raises(InputError, match="%2F") as error:
        EndpointStore(site.url.replace("//", f"//ann:{SECRET}@"))
    (file,) = cache.rglob("*.json")
    text = " ".join([*shown, *traceback.format_exception(error.value, limit=0), file.read_text()])
    assert "***" in text
    assert not any(secret in text for secret in ("s3cr", "k3y", base64.b64encode(b"ann:s3").decode()))
    assert schema_file.schema_path(Address(site.url)) == file


def trips_to_open(url):
    with EndpointStore(url) as store:
        assert store.triples()
        return store.round_trips


def test_the_schema_is_kept_until_it_expires_or_is_damaged(site, cache, monkeypatch):
    first = trips_to_open(site.url)
    assert trips_to_open(site.url) == 1 < first
    assert trips_to_open(site.url + "?default-graph-uri=urn:other") == first
    for file in cache.rglob("*.json"):
        file.write_text(file.read_text()[:200])
    assert trips_to_open(site.url) == first
    monkeypatch.setenv("KBQA_SCHEMA_HOURS", "0")
    assert trips_to_open(site.url) == first
    monkeypatch.setenv("KBQA_SCHEMA_HOURS", "never")
    with pytest.raises(InputError, match="KBQA_SCHEMA_HOURS"):
        EndpointStore(site.url)


def test_a_change_to_a_small_kb_is_noticed(site, graph, store, monkeypatch):
    revision = store.revision()
    graph.update(f"INSERT DATA {{ <{EX}hub> a <{EX}Hub> }}")
    with EndpointStore(site.url) as other:
        assert list(other.classes().values()) == [1]
    assert store.revision() == revision
    monkeypatch.setattr(endpoint_store, "_RECOUNT_AFTER", 0)
    assert store.revision() > revision and store.triples() == 131
    graph.update(f"DELETE WHERE {{ ?s a ?o }}; INSERT DATA {{ <{EX}hub> <{EX}size> 1 }}")
    store.refresh()
    assert (store.classes(), len(store.relations())) == ({}, 2)


def test_memory_is_given_up_without_failing_a_question_in_progress(store, monkeypatch):
    monkeypatch.setattr(endpoint_store, "_MOST_REMEMBERED", 50)
    revision, plan = store.revision(), parts(store)
    nodes = store.execute(plan).nodes
    assert store.revision() == revision + 1
    assert store.info(nodes[-1:])[nodes[-1]].label == "part99"
    store.refresh()
    store.refresh()
    assert sum(node in store._nodes for node in nodes) < 50


def test_threads_share_a_store(site):
    with EndpointStore(site.url) as store, ThreadPoolExecutor(6) as pool:
        labels = pool.map(lambda n: store.info([store.named([f"part{n}"], 5)[f"part{n}"][0].node]), range(12))
        assert [info.label for found in labels for info in found.values()] == [f"part{n}" for n in range(12)]
        assert store.revision() == 1
