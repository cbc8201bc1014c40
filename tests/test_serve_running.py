"""The server as a process: its token, its limits under load, reloads and stopping."""

import asyncio
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from lane_jobs import crash, sleep
from serving import EX, SLOW_QUERY, TOKEN, make_kb, serving

import kbqa
from kbqa.cli import main
from kbqa.serve.access import Access
from kbqa.serve.lanes import Lane, Source
from kbqa.serve.limits import Limits
from kbqa.serve.refusals import Refusal

ALIEN = "/ask?q=who directed Alien?"


@pytest.fixture
def kb(tmp_path):
    return make_kb(tmp_path)


def labels(reply):
    return [value["label"] for value in reply.json()["answers"]]


def test_a_token_guards_the_data_and_is_never_printed(kb):
    with serving(kb, token=TOKEN) as (_, client, process):
        data_routes = set(client.get("/openapi.json").json()["paths"]) - {"/health"}
        assert {client.get(path).status_code for path in data_routes} == {401}
        for header in ("Bearer wrong", "Basic !", f"Token {TOKEN}", "Bearer é".encode()):
            assert client.get(ALIEN, headers={"Authorization": header}).status_code == 401
        assert labels(client.get(ALIEN, headers={"Authorization": f"Bearer {TOKEN}"})) == ["Ridley Scott"]
        assert labels(client.get(ALIEN, auth=("anyone", TOKEN))) == ["Ridley Scott"]
        assert client.get("/").status_code == client.get("/health").status_code == 200
        process.terminate()
        assert process.stderr.read() == ""


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.org"])
def test_an_open_address_needs_a_token_or_a_flag(host):
    with pytest.raises(kbqa.InputError, match="--public"):
        Access().check_listening_on(host)
    Access(public=True).check_listening_on(host)
    Access(token=TOKEN).check_listening_on(host)


def test_errors_at_the_start(kb, capsys, monkeypatch):
    def error(*options):
        with pytest.raises(SystemExit, match="2"):
            main(["serve", "--kb", str(kb), *options])
        return capsys.readouterr().err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in error("--port", str(taken.getsockname()[1]))
    assert "at least 16" in error("--token", "short")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in error()


def test_slow_queries_are_stopped_and_do_not_hold_up_questions(kb):
    with serving(kb, "--timeout", "2") as (_, client, _), ThreadPoolExecutor() as pool:
        slow = [pool.submit(client.get, "/sparql", params={"query": SLOW_QUERY}) for _ in range(2)]
        answered = 0
        while not any(query.done() for query in slow):
            assert labels(client.get(ALIEN)) == ["Ridley Scott"]
            answered += 1
        assert answered > 5
        assert [query.result().json()["error"]["code"] for query in slow] == ["too_much_work"] * 2


def test_a_lane_refuses_overload_and_replaces_stuck_and_dead_workers(kb):
    async def outcome(lane, *job):
        try:
            return await lane.run(*job)
        except Refusal as refusal:
            return refusal.status

    async def run():
        lane = Lane(Source(str(kb), None), 1, 2, Limits(waiting=2, patience=1), in_background=False)
        try:
            await lane.start()
            assert await asyncio.gather(*(outcome(lane, sleep, 0) for _ in range(5))) == [0, 0, 0, 503, 503]
            assert await asyncio.gather(outcome(lane, sleep, 60), outcome(lane, sleep, 0)) == [422, 503]
            assert [await outcome(lane, crash), await outcome(lane, sleep, 0)] == [503, 0]
        finally:
            await lane.stop()

    asyncio.run(run())


def test_a_reload_is_picked_up_and_a_lost_file_is_not_named(kb, tmp_path):
    with serving(kb) as (_, client, _):
        before = client.get("/info").json()["triples"]
        (tmp_path / "more.nt").write_text(f"<{EX}alien> <{EX}director> <{EX}actor1> .\n")
        kbqa.load(tmp_path / "more.nt", kb).close()
        assert sorted(labels(client.get(ALIEN))) == ["Extra 1", "Ridley Scott"]
        assert client.get("/info").json()["triples"] == before + 1
        kb.rename(tmp_path / "away.db")
        for reply in (client.get(ALIEN), client.get("/health"), client.get("/sparql?query=ASK{}")):
            assert reply.status_code == 503
            assert tmp_path.name not in reply.text
        make_kb(tmp_path)
        assert labels(client.get(ALIEN)) == ["Ridley Scott"]


def test_a_worker_that_starts_too_slowly_is_not_the_requests_fault(kb, monkeypatch):
    monkeypatch.setattr("kbqa.serve.lanes._START_SECONDS", 0.001)
    with pytest.raises(Refusal, match="could not open") as refusal:
        asyncio.run(Lane(Source(str(kb), None), 1, 2, Limits(), in_background=False).run(sleep, 0))
    assert refusal.value.status == 503


def test_each_back_end_is_served(tmp_path, new_place):
    with serving(make_kb(tmp_path, new_place())) as (_, client, _):
        assert labels(client.get(ALIEN)) == ["Ridley Scott"]
        iri = client.get("/find?q=ali").json()["entities"][0]["value"]
        assert 70 in [each["total"] for each in client.get("/describe", params={"iri": iri}).json()["properties"]]
        assert client.get("/sparql", params={"query": f"ASK {{ <{iri}> ?p ?o }}"}).json()["boolean"] is True


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_worker_outlives_the_server(kb, name):
    with serving(kb) as (_, _, process):
        workers = psutil.Process(process.pid).children(recursive=True)
        # Ctrl-C goes to the whole group.
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        # The pipe closes only when every process that shares it has gone.
        assert process.communicate(timeout=30)[1].strip() == ""
    assert workers
