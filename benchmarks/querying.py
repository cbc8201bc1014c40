"""SPARQL queries and export, beside Oxigraph's store on disk and rdflib's in memory.

    python benchmarks/querying.py SCRATCH [TRIPLES]

Each query's time is the median of its runs, with every row read. The three must agree on the number of rows. Needs
an idle machine.
"""

import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import pyoxigraph as ox
import rdflib
import synthetic

import kbqa

TRIPLES = 500_000
RUNS, SECONDS_A_QUERY, PATIENCE = 9, 3, 20
PROLOGUE = "".join(f"PREFIX {prefix}: <{iri}> " for prefix, iri in synthetic.PREFIXES.items())
QUERIES = {
    "One entity's facts": "SELECT * { $entity ?p ?o }",
    "Two hops, with labels": "SELECT * { $entity ?p ?x . ?x ?q ?y . ?y rdfs:label ?name }",
    "Any ten triples": "SELECT * { ?s ?p ?o } LIMIT 10",
    "A star around a class": "SELECT * { ?x rdfs:label ?name ; $link ?y ; a $class }",
    "Count by class": "SELECT ?c (COUNT(*) AS ?n) { ?x a ?c } GROUP BY ?c",
    "Count distinct objects": "SELECT (COUNT(DISTINCT ?y) AS ?n) { ?x $link ?y }",
    "OPTIONAL": "SELECT * { ?x a $class OPTIONAL { ?x $number ?n } }",
    "NOT EXISTS": "SELECT ?x { ?x a $class FILTER NOT EXISTS { ?x $link ?y } }",
    "Filter and top ten": "SELECT * { ?x $number ?n FILTER(?n > 1000) } ORDER BY DESC(?n) LIMIT 10",
    "REGEX on every label": "SELECT ?x { ?x rdfs:label ?name FILTER REGEX(?name, '^ba.*n$', 'i') }",
    "A repeated path": "SELECT ?x { ?x $link+ $hub }",
}
# The commonest of each kind stands for these.
CONSTANTS = {
    "$class": "?s a ?it",
    "$link": "?s ?it ?o FILTER(isIRI(?o) && ?it != rdf:type)",
    "$number": "?s ?it ?o FILTER(isNumeric(?o))",
    "$entity": "?it $link ?o",
    "$hub": "?s $link ?it",
}


class OutOfPatience(BaseException):
    """No `except Exception` in an engine can swallow it."""


def give_up(*_: object) -> None:
    raise OutOfPatience


def timed(run: Callable[[], object]) -> tuple[str, object]:
    """The milliseconds as a cell of the table, and the outcome. Some queries would take rdflib hours."""
    times: list[float] = []
    signal.signal(signal.SIGPROF, give_up)
    try:
        while len(times) < RUNS and sum(times) < SECONDS_A_QUERY:
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            start = perf_counter()
            outcome = run()
            times.append(perf_counter() - start)
    except OutOfPatience:
        return f"over {1000 * PATIENCE:,} |", None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return f"{1000 * median(times):,.1f} |", outcome


def filled(text: str, constants: dict[str, str]) -> str:
    for name, value in constants.items():
        text = text.replace(name, value)
    return PROLOGUE + text


def main(folder: Path, triples: int) -> None:
    dump = folder / "mixed.nt"
    with dump.open("wb") as file:
        synthetic.write("mixed", triples, file, turtle=False)
    oxigraph, graph = ox.Store(folder / "oxigraph"), rdflib.Graph().parse(dump)
    oxigraph.bulk_load(path=dump)
    oxigraph.optimize()
    constants: dict[str, str] = {}
    for name, pattern in CONSTANTS.items():
        query = f"SELECT ?it {{ {pattern} }} GROUP BY ?it ORDER BY DESC(COUNT(*)) ?it LIMIT 1"
        constants[name] = str(next(oxigraph.query(filled(query, constants)))["it"])
    with kbqa.load(dump, folder / "kb.db") as kb:
        engines = [
            lambda query: len(kb.sparql(query, timeout=600).rows),
            lambda query: len([tuple(row) for row in oxigraph.query(query)]),
            lambda query: len(list(graph.query(query))),
        ]
        print(f"| Milliseconds, {len(graph):,} triples | Rows | kbqa | Oxigraph | rdflib |\n|---|---|---|---|---|")
        for name, query in QUERIES.items():
            times, sizes = zip(*(timed(partial(run, filled(query, constants))) for run in engines), strict=True)
            if len(set(sizes) - {None}) > 1:
                sys.exit(f"{name}: the engines found {sizes} rows")
            print(f"| {name} | {sizes[1]:,} |", *times, flush=True)
        for name, extension in (("N-Triples", "nt"), ("Turtle", "ttl")):
            target, syntax = folder / f"out.{extension}", ox.RdfFormat.from_extension(extension)
            writers = [
                partial(kb.export, target),
                partial(oxigraph.dump, target, syntax, from_graph=ox.DefaultGraph()),
                partial(graph.serialize, target, extension, encoding="utf-8"),
            ]
            print(f"| Export as {name} | |", *(timed(write)[0] for write in writers), flush=True)


if __name__ == "__main__":
    scratch, *size = sys.argv[1:]
    with TemporaryDirectory(dir=scratch) as temporary:
        main(Path(temporary), int(size[0]) if size else TRIPLES)
