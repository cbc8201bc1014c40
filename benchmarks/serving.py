"""Loads `kbqa serve` from 16 clients on loopback.

    python benchmarks/serving.py speed KB QUESTIONS      questions a second, against `ask` in a Python loop
    python benchmarks/serving.py soak [--reload]         50,000 mixed requests, bad ones among them

Needs the serve extra and psutil; `speed` needs an idle machine. The soak makes up its KB, so it knows every answer.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any, NamedTuple
from urllib.parse import urlencode

import psutil

import kbqa
from kbqa.evaluation.benchmarks import read_benchmark

KBQA = (sys.executable, "-m", "kbqa")
CLIENTS = 16
QUESTIONS = 3000
FILMS = 2000
EX = "http://example.org/"
SECONDS_BETWEEN_LOADS = 5


class Request(NamedTuple):
    data: bytes
    on_reply: Callable[[int, bytes], None]


def http(path: str, body: bytes | None = None, host: str = "localhost", **parameters: Any) -> bytes:
    start = f"{'GET' if body is None else 'POST'} {path}?{urlencode(parameters)} HTTP/1.1\r\nHost: {host}\r\n"
    return f"{start}Content-Type: application/json\r\nContent-Length: {len(body or b'')}\r\n\r\n".encode() + (
        body or b""
    )


async def send(port: int, requests: Iterable[Request]) -> None:
    """Bare sockets, since an HTTP library would take a good part of the cores that are being measured."""
    remaining = iter(requests)

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in remaining:
            writer.write(request.data)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            request.on_reply(int(head.split()[1]), body)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


@contextmanager
def server(kb: str | Path) -> Iterator[tuple[int, psutil.Process]]:
    with subprocess.Popen([*KBQA, "serve", "--kb", kb, "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            if not (port := re.search(r":(\d+)/", line)):
                sys.exit(line)
            yield int(port[1]), psutil.Process(process.pid)
        finally:
            process.terminate()
            print(process.stderr.read(), end="", file=sys.stderr)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children()]


def speed(kb: str, benchmark: str) -> None:
    """Each side sees each timed question once, after a warm-up on others."""
    questions = sorted({gold.question for gold in read_benchmark(benchmark)})
    random.Random(0).shuffle(questions)
    warm_up, timed = questions[: 2 * QUESTIONS : 2], questions[1 : 2 * QUESTIONS : 2]
    with kbqa.open(kb) as opened:
        opened.ask_many(warm_up)
        start, cpu = perf_counter(), process_time()
        expected = {question: opened.ask(question, limit=1000) for question in timed}
        loop, loop_cpu = perf_counter() - start, process_time() - cpu
    bodies = {}

    def asking(question: str) -> Request:
        return Request(http("/ask", q=question), lambda _, body: bodies.update({question: body}))

    with server(kb) as (port, process):
        asyncio.run(send(port, map(asking, warm_up)))
        start, cpu = perf_counter(), sum(sum(each.cpu_times()[:2]) for each in family(process))
        asyncio.run(send(port, map(asking, timed)))
        served, served_cpu = perf_counter() - start, sum(sum(each.cpu_times()[:2]) for each in family(process)) - cpu
    same = sum(json.loads(bodies[q]) == json.loads(json.dumps(answer.to_dict())) for q, answer in expected.items())
    for name, seconds, cpu in (("Python loop", loop, loop_cpu), (f"HTTP, {CLIENTS} clients", served, served_cpu)):
        print(f"{name}: {len(timed) / seconds:.0f} questions a second, {1000 * cpu / len(timed):.2f} ms of CPU each")
    print(f"{loop / served:.2f}x; {same:,} of {len(timed):,} replies are identical")


class Soak:
    """Two editions of a KB give each film another director, and number their nodes differently."""

    def __init__(self, folder: Path) -> None:
        self.random = draw = random.Random(0)
        words = sorted(
            {
                "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(3)).title()
                for _ in range(6 * FILMS)
            }
        )
        draw.shuffle(words)
        names = [f"{first} {last}" for first, last in zip(words[::2], words[1::2], strict=False)]
        self.films, self.people = names[:FILMS], names[FILMS : 2 * FILMS]
        self.files = [folder / f"edition{edition}.ttl" for edition in (0, 1)]
        for edition, file in enumerate(self.files):
            lines = [
                f':f{n} a :Film ; rdfs:label "{self.films[n]}" ; :director :p{(n + edition) % FILMS} .'
                f' :p{n} a :Person ; rdfs:label "{self.people[n]}" .'
                for n in range(FILMS)
            ] + [f':a{n} rdfs:label "Padding {n}" .' for n in range(7 * edition)]
            draw.shuffle(lines)
            file.write_text(
                f"@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n" + "\n".join(lines)
            )
        self.kb = folder / "films.db"
        kbqa.load(self.files[0], self.kb).close()
        self.loads_begun = self.loads_ended = 0
        self.statuses: Counter[int] = Counter()
        self.wrong = 0

    async def keep_reloading(self, done: asyncio.Event) -> None:
        for file in cycle(self.files[::-1]):
            await asyncio.sleep(SECONDS_BETWEEN_LOADS)
            if done.is_set():
                return
            self.loads_begun += 1
            command = [*KBQA, "load", file, "--kb", self.kb, "--replace"]
            await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
            self.loads_ended += 1

    def request(self) -> Request:
        n = self.random.randrange(FILMS)
        question, film = f"who directed {self.films[n]}?", f"{EX}f{n}"
        query = f"SELECT ?name {{ <{film}> <{EX}director>/<http://www.w3.org/2000/01/rdf-schema#label> ?name }}"
        # Each with its weight, and how to find the director's name in its reply.
        good = [
            (50, http("/ask", q=question), lambda body: json.loads(body)["answers"][0]["label"]),
            (
                4,
                http("/ask", json.dumps({"questions": ["", question]}).encode()),
                lambda body: json.loads(body)["results"][1]["answers"][0]["label"],
            ),
            (2, http("/ask.csv", q=question), lambda body: body.decode().splitlines()[1].split(",")[0]),
            (
                10,
                http("/sparql", query=query),
                lambda body: json.loads(body)["results"]["bindings"][0]["name"]["value"],
            ),
            (8, http("/describe", iri=film), _director_in_description),
            (
                4,
                http("/gerbil", f"query={question}&lang=en".encode()),
                lambda body: self.people[int(re.search(rb'/p(\d+)"', body)[1])],
            ),
        ]
        noise = self.random.randbytes(12)
        others = [
            (http("/suggest", q=question[: self.random.randrange(14, len(question))]), 200),
            (http("/link", q=question), 200),
            (http("/ask", q=f"what is {noise.hex()} {noise.decode('latin-1')}"), 200),
            (http("/ask", q=b"\xff" + noise), 400),
            (http("/ask", q="a" * 3000), 400),
            (http("/ask", b"{" + noise), 400),
            (http("/sparql", query=query[: self.random.randrange(len(query))]), 400),
            (http("/sparql", update="CLEAR ALL"), 403),
            (http("/describe", iri=noise.hex()), 400),
            (http("/info", host="elsewhere.example.org"), 403),
            (http(f"/{noise.hex()}"), 404),
        ]
        if self.random.randrange(100) >= sum(weight for weight, _, _ in good):
            data, expected = self.random.choice(others)
            return Request(data, lambda status, body: self.record(status, status == expected, data, body))
        [(_, data, director_in)] = self.random.choices(good, [weight for weight, _, _ in good])
        ended = self.loads_ended

        def on_reply(status: int, body: bytes) -> None:
            # Only an edition that was current while the request ran may answer it.
            allowed = {self.people[(n + load % 2) % FILMS] for load in range(ended, self.loads_begun + 1)}
            try:
                is_right = director_in(body) in allowed
            except (LookupError, TypeError):
                is_right = False
            self.record(status, is_right, data, body)

        return Request(data, on_reply)

    def record(self, status: int, is_right: bool, data: bytes, body: bytes) -> None:
        self.statuses[status] += 1
        if not is_right and status != 503:  # A refusal for overload is no answer at all.
            self.wrong += 1
            print("wrong:", data[:120], status, body[:300])


def _director_in_description(body: bytes) -> str:
    values = {each["relation"]["label"]: each["values"] for each in json.loads(body)["properties"]}
    return values["director"][0]["label"]


async def soak(requests: int, reload: bool) -> None:
    with TemporaryDirectory() as folder:
        run, done, memory = Soak(Path(folder)), asyncio.Event(), []
        with server(run.kb) as (port, process):
            reloading = asyncio.create_task(run.keep_reloading(done) if reload else done.wait())
            for _ in range(10):
                await send(port, (run.request() for _ in range(requests // 10)))
                memory.append(sum(each.memory_info().rss for each in family(process)) >> 20)
            done.set()
            await reloading
    print(f"statuses: {dict(sorted(run.statuses.items()))}; wrong: {run.wrong}; reloads: {run.loads_ended}")
    print("resident MB of all processes, after each tenth:", *memory)
    if run.wrong:
        sys.exit(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    verbs = parser.add_subparsers(dest="verb", required=True)
    timing, soaking = verbs.add_parser("speed"), verbs.add_parser("soak")
    timing.add_argument("kb")
    timing.add_argument("questions")
    soaking.add_argument("--requests", type=int, default=50_000)
    soaking.add_argument("--reload", action="store_true", help="replace the KB's content every few seconds")
    given = parser.parse_args()
    if given.verb == "speed":
        speed(given.kb, given.questions)
    else:
        asyncio.run(soak(given.requests, given.reload))
