"""The KB as an rdflib graph."""

import pytest
from rdflib import RDFS, BNode, Graph, Literal, Namespace
from rdflib.plugins.sparql import prepareQuery
from small_kb import EX, load_turtle

import kbqa
from kbqa.errors import InputError, StoreError

E = Namespace(EX)
FACTS = ':ann :code 01; :salary 9; :boss :bob; rdfs:label "Ann"@en-GB . :bob :boss :cy; :home [ :town "Oslo" ] .'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rdflib")
    (folder / "hints.toml").write_text('hide = ["salary"]')
    return load_turtle(folder / "kb.db", FACTS, hints=folder / "hints.toml")


@pytest.fixture
def graph(path):
    graph = Graph(store="kbqa")
    graph.open(str(path))
    graph.bind("e", E)
    yield graph
    graph.close()


def test_triples(graph):
    assert len(graph) == len(set(graph)) == 6
    code = graph.value(E.ann, E.code)
    assert (str(code), code.datatype) == ("01", Literal(1).datatype)
    assert list(graph.subject_predicates(code)) == [(E.ann, E.code)]
    assert (E.ann, RDFS.label, Literal("Ann", lang="en-GB")) in graph
    assert (E.ann, E.boss, E.cy) not in graph and (None, E.salary, None) not in graph
    home = graph.value(E.bob, E.home)
    assert isinstance(home, BNode) and graph.value(home, E.town) == Literal("Oslo")
    assert set(graph.objects(E.ann, E.boss * "+")) == {E.bob, E.cy}
    assert len(Graph().parse(data=graph.serialize())) == 6


def test_queries(graph):
    query = "SELECT ?x ?y { ?x e:boss ?y { ?y ?p ?z FILTER(?z != ?x) } }"
    for form in (query, prepareQuery(query, initNs={"e": E})):
        assert {(row.x, row.y) for row in graph.query(form, initBindings={"x": E.ann})} == {(E.ann, E.bob)}
        assert not list(graph.query(form, initBindings={"x": E.bob}))
    assert graph.query("ASK { <ann> <boss> ?x }", base=EX).askAnswer
    assert set(graph.query("CONSTRUCT { ?y e:leads e:ann } { e:ann e:boss ?y }").graph) == {(E.bob, E.leads, E.ann)}


def test_it_only_reads(graph):
    for write in (graph.add, graph.remove, graph.set):
        with pytest.raises(StoreError, match="read-only"):
            write((E.ann, E.boss, E.cy))
    with pytest.raises(StoreError, match="read-only"):
        graph.update("CLEAR ALL")
    for form in (str, prepareQuery):
        with pytest.raises(InputError, match="SERVICE is refused"):
            graph.query(form("ASK { SERVICE <urn:x> { ?s ?p ?o } }"))


def test_closing_a_graph_leaves_its_kb_open(path):
    with kbqa.open(path) as kb:
        graph = kb.graph()
        graph.close()
        with pytest.raises(StoreError, match="not open"):
            len(graph)
        assert len(kb.graph()) == 6


def test_a_missing_kb_is_not_created(tmp_path):
    with pytest.raises(StoreError, match="no knowledge base"):
        Graph(store="kbqa").open(str(tmp_path / "none.db"), create=True)
