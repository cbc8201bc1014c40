"""Virtuoso, and Oxigraph behind HTTP, give the answers that SQLite gives."""

import json
import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from itertools import count

import pyoxigraph as ox
import pytest
import virtuoso
from small_kb import EX, PREFIXES, SmallKb, load_turtle
from sparql_server import oxigraph, serving
from test_docs import EXAMPLES
from test_sparql_agreement import RandomPlans, random_graph

import kbqa
from kbqa.demo_file import SOURCES
from kbqa.errors import TooMuchWork
from kbqa.plan import Compare, Edge, Follow, Measure, Members, Named, Plan, Ranked, Step, Where
from kbqa.store.endpoint import EndpointStore, neighbours, schema_file, survey
from kbqa.terms import RDF, RDFS, date_key

ROW_CAP = 500
_graph_numbers = count()
needs_virtuoso = pytest.mark.skipif(not virtuoso.INSTALLED, reason="Virtuoso is not installed")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with virtuoso.virtuoso(tmp_path_factory.mktemp("virtuoso"), max_rows=ROW_CAP) as server:
        yield server


@pytest.fixture(params=[pytest.param("virtuoso", marks=needs_virtuoso), "oxigraph"])
def publish(request, tmp_path, monkeypatch):
    """A function that puts Turtle in an engine, and gives its URL."""
    monkeypatch.setattr(schema_file, "user_cache_path", tmp_path.joinpath)

    def in_virtuoso(turtle):
        server, graph = request.getfixturevalue("server"), f"urn:graph:{next(_graph_numbers)}"
        (tmp_path / "published.ttl").write_text(PREFIXES + turtle, encoding="utf-8")
        server.bulk_load([tmp_path / "published.ttl"], graph)
        server.index_text()
        return server.url(graph)

    def in_oxigraph(turtle):
        graph = ox.Store()
        graph.load(PREFIXES + turtle, ox.RdfFormat.TURTLE)
        return stack.enter_context(serving(oxigraph(graph))).url

    with ExitStack() as stack:
        yield in_virtuoso if request.param == "virtuoso" else in_oxigraph


@pytest.fixture(params=["small", "big"])
def size(request, monkeypatch):
    if request.param == "big":
        monkeypatch.setattr(survey, "COUNTABLE", 3)
    return request.param


def labels(kb, question):
    return sorted(value.label for value in kb.ask(question).answers)


def test_the_manuals_examples(publish, size, demo):
    with kbqa.open(publish("\n".join(source.read_text(encoding="utf-8") for source in SOURCES))) as kb:
        for question, _ in EXAMPLES:
            remote, local = kb.ask(question), demo.ask(question)
            assert set(remote.answers) == set(local.answers), question
            assert bool(remote.facts) == bool(local.facts), question


def translated(part, node):
    match part:
        case Edge(relation, inverse):
            return Edge(node(relation), inverse)
        case Step(edge, also, repeated):
            return Step(translated(edge, node), translated(also, node), repeated)
        case Named(nodes):
            return Named(tuple(map(node, nodes)))
        case Members(classes, typing):
            return Members(tuple(map(node, classes)), translated(typing, node))
        case Follow(source, path, leave_out):
            return Follow(translated(source, node), translated(path, node), tuple(map(node, leave_out)))
        case tuple():
            return tuple(translated(each, node) for each in part)
    if is_dataclass(part):
        return type(part)(*(translated(getattr(part, field.name), node) for field in fields(part)))
    return part


@pytest.mark.parametrize("seed", range(2))
def test_random_plans(publish, tmp_path, seed):
    chance, tally = random.Random(seed), Counter()
    # Virtuoso 7.2.5 stores `true` as the number 1.
    turtle = random_graph(chance).replace("_:b", ":b").replace(" true .", ' "true" .')
    with SmallKb(load_turtle(tmp_path / "kb.db", turtle)) as kb, EndpointStore(publish(turtle)) as store:
        store.revision()

        def node(local):
            return store._nodes.add(kb.info([local])[local].term)

        plans = RandomPlans(kb, chance)
        for plan in (plans.plan() for _ in range(40)):
            remote_plan, expected = translated(plan, node), kb.execute(plan)
            outcome = store.execute(remote_plan)
            assert (set(outcome.nodes), outcome.total) == (set(map(node, expected.nodes)), expected.total), plan
            assert outcome.value == pytest.approx(expected.value), plan
            facts = store.support(remote_plan, outcome.nodes, 10) if tally["supported"] < 10 else []
            assert all(end in store.follow([start], Edge(relation), 99)[start] for start, relation, end in facts)
            tally.update(answered=bool(outcome.nodes or outcome.value), supported=bool(facts))
    assert tally["answered"] > 20 and tally["supported"] == 10


PRIVATE = """
:e1 a :Employee; :firstName "Ben"; :lastName "Okafor"; :department :d1; :salary 1234567.875e0 .
:e2 a :Employee; :firstName "Zoë"; :lastName "Müller"; :department :d2; :salary 52000 .
:e3 a :Employee; :firstName "Ben"; :lastName "Stone"; :department :d2; :salary 48000 .
:d1 a :Department; :name "Quality Control"^^xsd:string . :d2 a :Department; :name "Sales"^^xsd:string .
"""


def test_a_kb_with_its_own_name_properties(publish, size):
    with kbqa.open(publish(PRIVATE)) as kb:
        assert labels(kb, "what is the department of Ben Okafor?") == ["Quality Control"]
        assert labels(kb, "which employees are in the sales department?") == ["Ben Stone", "Zoë Müller"]
        assert labels(kb, "what is the salary of Zoë Müller?") == ["52000"]
        assert labels(kb, "what is the salary of Ben Okafor?") == ["1234567.875"]


def test_names_that_are_only_in_iris(publish, size):
    with kbqa.open(publish(":Blade_Runner :director :Ridley_Scott . :Jaws :director :Steven_Spielberg . " * 2)) as kb:
        assert labels(kb, "who is the director of blade runner?") == ["Ridley Scott"]


NAMES = r"""
:a rdfs:label "Alien (film)"@en, "Der Fremde"@de . :b rdfs:label "Łódź"; :size 1 . :c rdfs:label "AC/DC" .
:d rdfs:label "Tom & Jerry" . :e rdfs:label "Москва" . :f rdfs:label "say \"hi\" \\ } #" .
:old rdfs:label "Lodsch"; <http://dbpedia.org/ontology/wikiPageRedirects> :b .
"""


def bearers(store, typed):
    names = store.named({(key := kbqa.names.name_key(typed)): typed}, 9).get(key, [])
    info = store.info([name.node for name in names if name.kind.name != "VALUE"])
    return [each.term.value.removeprefix(EX) for each in info.values()]


def test_a_small_kb_matches_names_as_a_file_does(publish):
    expected = {"alien": "a", "lodz": "b", "Lodsch": "b", "ac dc": "c", "tom and jerry": "d", "москва": "e"}
    with EndpointStore(publish(NAMES)) as store:
        assert {typed: bearers(store, typed) for typed in expected} == {t: [n] for t, n in expected.items()}
        assert bearers(store, "Der Fremde") == bearers(store, "Lodge") == []
        assert store.names_with("jerry", 5) == ["tom and jerry"]
        assert [store.info([name.node])[name.node].label for name in store.names_from("ali", 5)] == ["Alien (film)"]


def test_typed_text_stays_text(publish, size):
    with EndpointStore(publish(NAMES)) as store:
        assert bearers(store, 'say "hi" \\ } #') == ["f"]
        for typed in ('x" } UNION { ?s ?p ?node } #', "a' OR 'b*", "x\\u0022 . \\", "a\0b\n(", "x\ud800", "2020-13-45"):
            assert bearers(store, typed) == []
        assert store.find(["no iri", f"{EX}a> ?p ?o }} #", f"{EX}%", EX + "a"]).keys() == {EX + "a"}


def test_blank_nodes(publish):
    turtle = """
    :ann a :Person; rdfs:label "Ann Lee"; :address [ :city :oslo; :street "High Street" ] .
    :bob a :Person; rdfs:label "Bob Ray"; :address [ :city :rome; :street "Low Road" ]; :pet [ :legs 4 ], [ :legs 4 ] .
    [] a :Person; rdfs:label "Cy Young"; :birthPlace :oslo; :employer :acme .
    :oslo a :City; rdfs:label "Oslo" . :rome a :City; rdfs:label "Rome" . :acme rdfs:label "Acme" ."""
    with kbqa.open(publish(turtle)) as kb:
        assert labels(kb, "what is the city of Ann Lee's address?") == ["Oslo"]
        answer = kb.ask("where was Cy Young born?")
        assert [fact.subject.label for fact in answer.facts] == ["Cy Young"] and "nodeID" not in answer.sparql
        assert labels(kb, "who was born in Oslo?") == ["Cy Young"]
        assert labels(kb, "what are the pets of Bob Ray?") == ["(unnamed)"] * 2


def test_a_hub_and_more_rows_than_one_result_holds(publish, size, monkeypatch):
    monkeypatch.setattr(neighbours, "_HOPED_FOR", 200)
    towns = (f':t{n} a :Town; :in :hub; :size {n}; :founded "{1000 + n % 1000}-03-01"^^xsd:date .' for n in range(1200))
    with EndpointStore(publish(" ".join(towns) + " :flag :of :hub .")) as store:
        nodes = store.find([RDF + "type", *(EX + name for name in ("hub", "in", "of", "size", "founded", "Town"))])
        hub, inside, of, size_, founded, town = (nodes[EX + n] for n in ("hub", "in", "of", "size", "founded", "Town"))
        assert {edge: len(ends) for edge, ends in store.edges([hub], 24)[hub].items()} == {
            Edge(inside, True): 24,
            Edge(of, True): 1,
        }
        towns = Members((town,), Step(Edge(nodes[RDF + "type"])))
        assert len(set(store.execute(Plan(towns)).nodes)) == store.execute(Plan(towns), limit=3).total == 1200
        assert store.execute(Plan(towns, "sum", (Step(Edge(size_)),))).value == sum(range(1200))
        top = store.execute(Plan(Ranked(towns, Measure((Step(Edge(size_)),), "number"), True, take=2))).nodes
        assert [info.term.value for info in store.info(top).values()] == [EX + "t1199", EX + "t1198"]
        dates = Measure((Step(Edge(founded)),), "date")
        assert store.execute(Plan(Ranked(towns, dates, False))).total == 2
        assert store.execute(Plan(Where(towns, Compare(dates, ">", date_key(1990, 3, 1))), "count")).value == 9


def test_more_subclasses_than_are_read_still_count(publish):
    kinds = " ".join(f":Kind{n} rdfs:subClassOf :Kind{n // 40} ." for n in range(1, 700))
    with EndpointStore(publish(f"{kinds} :a a :Kind0 . :b a :Kind699 . :c a :Other .")) as store:
        nodes = store.find([EX + "Kind0", RDF + "type", RDFS + "subClassOf"])
        store._current().schema.survey.knows_hierarchy = False
        members = Members((nodes[EX + "Kind0"],), Step(Edge(nodes[RDF + "type"])))
        assert store.execute(Plan(members, "count")).value == 2


@needs_virtuoso
def test_virtuoso_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(schema_file, "user_cache_path", tmp_path.joinpath)
    (tmp_path / "kb.ttl").write_text(PREFIXES + NAMES + "".join(f":n :v {n} . " for n in range(ROW_CAP + 9)), "utf-8")
    with virtuoso.virtuoso(tmp_path / "server", max_rows=ROW_CAP) as server:
        server.bulk_load([tmp_path / "kb.ttl"])
        with EndpointStore(server.url()) as store:
            # None of the thousands of triples in the system graphs.
            assert (store.triples(), store.classes()) == (ROW_CAP + 19, {})
            counted = json.loads(store.query("SELECT (COUNT(*) AS ?n) { ?s a ?o }", 9)[0])
            assert counted["results"]["bindings"][0]["n"]["value"] == "0"
            for query in ("SELECT * { ?s ?p ?o }", "CONSTRUCT WHERE { ?s ?p ?o }"):
                with pytest.raises(TooMuchWork, match="cuts results"):
                    store.query(query, 9)
            monkeypatch.setattr(survey, "COUNTABLE", 3)
            store.refresh()
            assert (bearers(store, "alien"), store.triples()) == ([], None)
            server.index_text()
            store.refresh()
            assert bearers(store, "alien") == ["a"]
            assert store.names_with("jerry", 5) == ["tom and jerry"]
