"""Times every job through the command, Python and HTTP, on a small and a large generated KB.

    python benchmarks/interfaces.py SCRATCH [TRIPLES ...]

Nothing was tuned on these KBs. Needs the serve and train extras, and an idle machine. A command's time includes its
start. Python and HTTP are timed with the KB open, after as many other questions.
"""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import urlencode

import polars as pl
from serving import KBQA, server

import kbqa
from kbqa.training import adapt

SIZES = (10_000, 1_000_000)
QUESTIONS = 200
QUERY = "SELECT ?c (COUNT(*) AS ?n) { ?x a ?c } GROUP BY ?c"
EX = "http://example.org/"
Job = Callable[[], object]


def write_kb(path: Path, triples: int) -> dict[str, list[dict]]:
    """Ships, their captains and ports. Returns questions of each kind, with their answers."""
    draw, count = random.Random(0), triples // 10

    def name() -> str:
        return " ".join(
            "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in "123") for _ in "12"
        ).title()

    ships, people, ports = ([name() for _ in range(count)] for _ in range(3))
    rows = pl.DataFrame({"ship": ships, "person": people, "port": ports}).with_row_index("n")
    line = pl.format(
        ':s{} a :Ship ; rdfs:label "{}" ; :captain :c{} ; :tonnage {} ; :homePort :p{} .\n'
        ':c{} a :Person ; rdfs:label "{}" ; :birthPlace :p{} . :p{} a :Port ; rdfs:label "{}" .\n',
        *("n", "ship", "n", pl.col("n") * 7 % 9001, pl.col("n") // 50, "n", "person", "n", "n", "port"),
    )
    prefixes = f"@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    path.write_text(prefixes + rows.select(line.str.join()).item())
    forms = {
        "ask": lambda n: (f"who is the captain of {ships[n]}?", people[n]),
        "ask, two steps": lambda n: (f"where was the captain of {ships[n]} born?", ports[n]),
        "ask, misspelt": lambda n: (f"who is the captain of {ships[n][:3]}x{ships[n][4:]}?", people[n]),
    }
    return {
        kind: [
            {"question": text, "answers": [answer]}
            for text, answer in map(form, draw.sample(range(count), 2 * QUESTIONS))
        ]
        for kind, form in forms.items()
    }


def command(*arguments: str | Path) -> Job:
    return partial(subprocess.run, [*KBQA, *arguments], check=True, capture_output=True)


def milliseconds(job: Job | None, share: int = 1) -> str:
    if job is None:
        return ""
    start = perf_counter()
    job()
    return f"{1000 * (perf_counter() - start) / share:,.1f}"


def rows(folder: Path, triples: int) -> Iterator[list[str]]:
    dump, place, texts, golds = (folder / name for name in ("ships.ttl", "ships.db", "questions.txt", "golds.jsonl"))
    examples = write_kb(dump, triples)
    yield [
        "load",
        *map(
            milliseconds,
            (command("load", dump, "--kb", folder / "other.db"), lambda: kbqa.load(dump, place).close(), None),
        ),
    ]
    with kbqa.open(place) as kb, server(place) as (port, _):
        connection = HTTPConnection("127.0.0.1", port)

        def get(route: str, **parameters: str) -> None:
            connection.close()
            connection.request("GET", f"/{route}?{urlencode(parameters)}")
            if (reply := connection.getresponse()).status != 200:
                sys.exit(reply.read().decode())
            reply.read()

        first = examples["ask"][0]["question"]
        yield ["ask, cold", *map(milliseconds, (command("ask", first, "--kb", place), partial(kb.ask, first), None))]
        served = {kind: ("ask", kb.ask, own) for kind, own in examples.items()}
        for kind, (verb, call, own) in (served | {"relations": ("relations", kb.relations, examples["ask"])}).items():
            warm_up, timed = ([each["question"] for each in half] for half in (own[:QUESTIONS], own[QUESTIONS:]))
            texts.write_text("\n".join(timed))
            ways = [call, lambda question, verb=verb: get(verb, q=question)]
            for way in ways:
                list(map(way, warm_up))
            jobs = [command(verb, "--file", texts, "--kb", place), *(partial(list, map(way, timed)) for way in ways)]
            yield [f"{kind}, each of {QUESTIONS}", *(milliseconds(job, QUESTIONS) for job in jobs)]

        golds.write_text("\n".join(json.dumps(each) for own in examples.values() for each in own[:40]))
        get("sparql", query="ASK {}")
        others: dict[str, list[Job | None]] = {
            "eval, 120 questions": [command("eval", golds, "--kb", place), partial(kb.evaluate, golds), None],
            "sparql": [
                command("sparql", QUERY, "--kb", place),
                partial(kb.sparql, QUERY),
                partial(get, "sparql", query=QUERY),
            ],
            "export": [command("export", folder / "a.nt", "--kb", place), partial(kb.export, folder / "b.nt"), None],
            "train, 120 examples": [
                command("train", golds, "--kb", place, "--out", folder / "a"),
                partial(adapt, place, golds, folder / "b"),
                None,
            ],
        }
        yield from ([name, *map(milliseconds, jobs)] for name, jobs in others.items())


if __name__ == "__main__":
    scratch, *sizes = sys.argv[1:]
    print("| Milliseconds | Triples | Command | Python | HTTP |\n|---|---|---|---|---|")
    for size in map(int, sizes) if sizes else SIZES:
        with TemporaryDirectory(dir=scratch) as temporary:
            for name, *cells in rows(Path(temporary), size):
                print("|", " | ".join([name, f"{size:,}", *cells]), "|", flush=True)
