"""Asks the same questions of a KB in SQLite, in Virtuoso and in Oxigraph behind HTTP, and prints how often they agree.

    python benchmarks/endpoints.py DATA_FOLDER [demo geoquery spider/movie_1 ...] [--part dev] [--big] [--show]

`--big` has kbqa treat each KB as it would one of billions of triples: no counting, no scans. `--show` prints each
difference.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyoxigraph

import kbqa
from kbqa.answer.answerer import Answerer
from kbqa.demo_file import SOURCES
from kbqa.evaluation.benchmarks import read_benchmark
from kbqa.evaluation.selection import select
from kbqa.model.runtime import Model
from kbqa.store.endpoint import EndpointStore, survey

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from sparql_server import oxigraph, serving  # noqa: E402
from virtuoso import virtuoso  # noqa: E402


def files_and_questions(name: str, options: argparse.Namespace) -> tuple[list[Path], list[str]]:
    if name == "demo":
        manual = (ROOT / "docs" / "asking.md").read_text(encoding="utf-8")
        return SOURCES, re.findall(r"^\| [^|`]+ \| `([^`]+\?|list [^`]+|films [^`]+)` \| [^|]+ \|$", manual, re.M)
    folder = options.data / "kbs" / name
    golds = select(read_benchmark(next(folder.glob("questions.jsonl*"))), part=options.part, sample=options.sample)
    return list(folder.glob("kb.*")), [gold.question for gold in golds]


def engines(dump: Path, names: list[str], stack: ExitStack) -> Iterator[tuple[str, str]]:
    if "virtuoso" in names:
        server = stack.enter_context(virtuoso(dump.parent / "virtuoso", buffers=40_000))
        server.bulk_load([dump])
        server.index_text()
        yield "virtuoso", server.url()
    if "oxigraph" in names:
        graph = pyoxigraph.Store()
        graph.bulk_load(path=dump)
        yield "oxigraph", stack.enter_context(serving(oxigraph(graph))).url


def gist(answer: kbqa.Answer) -> list[str]:
    """An engine rewrites numbers, so `2.50` and `2.5` are one answer."""
    numbers = (re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", value.value) for value in answer.answers)
    pairs = zip(numbers, answer.answers, strict=True)
    return sorted(f"{float(number[0]):.12g}" if number else value.value for number, value in pairs)


def compare(name: str, options: argparse.Namespace, folder: Path, stack: ExitStack) -> None:
    files, questions = files_and_questions(name, options)
    with kbqa.load(files, folder / "kb.db") as kb:
        expected = kb.ask_many(questions)
        kb.export(folder / "kb.nt")
    model = Model(None)
    for engine, url in engines(folder / "kb.nt", options.engines, stack):
        with EndpointStore(url) as store:
            store.revision()
            answerer, trips, same = Answerer(store, model), [store.round_trips], 0
            for question, local in zip(questions, expected, strict=True):
                remote = answerer.ask(question)
                trips.append(store.round_trips - sum(trips))
                same += gist(remote) == gist(local)
                if options.show and gist(remote) != gist(local):
                    print(f"  {question}")
                    for each in (local, remote):
                        print(f"    {each.reading or each.reason} {each.confidence} {each.total} {gist(each)[:3]}")
        first = []
        for question in questions[:: len(questions) // 5 or 1]:
            with EndpointStore(url) as store:
                Answerer(store, model).ask(question)
                first.append(store.round_trips)
        print(
            f"{name} on {engine}: {same} of {len(questions)} as from SQLite. Round trips: {trips[0]} for the schema,"
            f" median {median(trips[1:]):g} a question, {median(first):g} for a process's first.",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=["demo", "geoquery"], metavar="NAME")
    parser.add_argument("--part", choices=("dev", "test"), default="dev")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--engines", nargs="+", default=["virtuoso", "oxigraph"])
    parser.add_argument("--big", action="store_true")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_intermixed_args()
    if options.big:
        survey.COUNTABLE = 100
    for name in options.names:
        with TemporaryDirectory() as folder, ExitStack() as stack:
            os.environ["XDG_CACHE_HOME"] = folder
            compare(name, options, Path(folder), stack)
