"""A checked query passed on to an endpoint gives what the same query gives on a file."""

import io
from collections import Counter

import pyoxigraph as ox
import pytest
import virtuoso
from rdflib import Literal, Namespace
from small_kb import EX, PREFIXES, load_turtle
from sparql_server import oxigraph, serving

import kbqa
from kbqa.errors import InputError, TooMuchWork

E, P = Namespace(EX), f"PREFIX : <{EX}> "
FACTS = r':ann :age 7; :boss :bob; rdfs:label "Ann \"A\" é"@en . :bob :note "x"; :home [ :town "Oslo" ] .'


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with kbqa.open(load_turtle(tmp_path_factory.mktemp("local") / "kb.db", FACTS)) as kb:
        yield kb


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def remote(request, tmp_path_factory):
    if request.param == "oxigraph":
        graph = ox.Store()
        graph.load(PREFIXES + FACTS, ox.RdfFormat.TURTLE)
        with serving(oxigraph(graph)) as site, kbqa.open(site.url) as kb:
            yield kb
        return
    if not virtuoso.INSTALLED:
        pytest.skip("Virtuoso is not installed")
    folder = tmp_path_factory.mktemp("virtuoso")
    (folder / "facts.ttl").write_text(PREFIXES + FACTS, encoding="utf-8")
    with virtuoso.virtuoso(folder) as server:
        server.bulk_load([folder / "facts.ttl"], EX)
        with kbqa.open(server.url(EX)) as kb:
            yield kb


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?x :age ?age; rdfs:label ?name OPTIONAL { ?x :note ?note } FILTER(?age>-1) } # a comment",
        r"SELECT ?x { ?x rdfs:label ?name FILTER CONTAINS(?name, '\u0022A') }",
        "ASK { :ann :boss/:note 'x' }",
        "ASK { :bob :boss ?x }",
        "CONSTRUCT { ?x :has ?v } { ?x :note|:age|rdfs:label ?v }",
    ],
)
def test_the_same_result(local, remote, query):
    here, there = local.sparql(P + query), remote.sparql(P + query)
    assert here.form == "ask" or here.rows or here.triples
    assert (there.variables, there.rows, there.boolean) == (here.variables, here.rows, here.boolean)
    assert Counter(there.triples) == Counter(here.triples)


def test_blank_nodes_get_labels_that_every_format_allows(remote):
    assert remote.sparql(P + "SELECT ?x { :bob :home ?x }").serialize("tsv") == b"?x\n_:b0\n"


def test_limits_and_refusals(remote):
    with pytest.raises(TooMuchWork, match="more than 2 rows"):
        remote.sparql(P + "SELECT * { :ann ?p ?o }", limit=2)
    with pytest.raises(InputError, match="SERVICE is refused"):
        remote.sparql("ASK { SERVICE <urn:x> {} }")
    with pytest.raises(InputError, match="cannot be exported"):
        remote.export(io.BytesIO())


def test_as_an_rdflib_graph(remote):
    graph = remote.graph()
    assert len(graph) == 6
    assert graph.value(E.ann, E.age) == Literal(7)
    assert (E.ann, E.boss, E.bob) in graph and (E.bob, E.boss, E.ann) not in graph
