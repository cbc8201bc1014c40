"""The store's look-ups, and how it meets files that it cannot read."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from small_kb import EX, SmallKb, load_turtle

from kbqa.errors import StoreError
from kbqa.plan import Edge, Follow, Plan
from kbqa.store.format import FORMAT_VERSION
from kbqa.store.protocol import Name, NameKind, NodeInfo
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import XSD, Term, TermKind

FACTS = """
:alien a :Film; rdfs:label "Alien (film)"; :director :scott; :released "1979-05-25"^^xsd:date; :minutes 117 .
:runner a :Film; rdfs:label "Blade Runner"; :director :scott; :motto "Plus humain"@fr .
:scott a :Person; rdfs:label "Ridley Scott" .
:creature rdfs:label "Alien" .
"""


@pytest.fixture(scope="module")
def kb(new_place):
    with SmallKb(load_turtle(new_place(), FACTS)) as store:
        yield store


@pytest.fixture
def copy(tmp_path):
    return load_turtle(tmp_path / "copy.db", FACTS)


def alter(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


def test_summary(kb):
    assert kb.triples() == 12
    assert kb.classes() == {kb.node("Film"): 2, kb.node("Person"): 1}
    assert kb.node("label") in kb.name_relations()
    assert kb.hints().hide == ()
    director = kb.relations()[kb.node("director")]
    assert director.facts == 2
    assert sorted(map(kb.names, director.sample)) == [["alien", "scott"], ["runner", "scott"]]


def test_find_leaves_out_what_is_missing(kb):
    missing = [f"{EX}missing{index}" for index in range(40_000)]
    assert list(kb.find([*missing, "\ud800", "Alien", EX + "scott"])) == [EX + "scott"]


def test_info(kb):
    def only(subject, relation):
        [node] = kb.execute(Plan(Follow(kb.given(subject), kb.path(relation)))).nodes
        return kb.info([node])[node]

    assert only("alien", "director") == NodeInfo(Term(TermKind.IRI, EX + "scott"), "Ridley Scott", None, None)
    assert only("alien", "minutes") == NodeInfo(Term(TermKind.LITERAL, "117", XSD + "integer"), "117", 117, None)
    assert only("alien", "released").date == 19790525000000
    assert only("runner", "motto").term == Term(TermKind.LITERAL, "Plus humain", None, "fr")
    assert kb.info([]) == kb.info([10**12]) == {}


def test_named_gives_the_best_kinds_first(kb):
    creature, film = Name(kb.node("creature"), NameKind.LABEL), Name(kb.node("alien"), NameKind.SHORTENED)
    scott = Name(kb.node("scott"), NameKind.LABEL)
    assert kb.named(["alien", "nobody", '"\\', "\ud800"], 2) == {"alien": [creature, film]}
    assert kb.named({"alien", "ridleyscott"}, 1) == {"alien": [creature], "ridleyscott": [scott]}


def test_names_with(kb):
    assert kb.names_with("scott", 5) == ["ridley scott"]
    assert kb.names_with("nobody", 5) == kb.names_with("\ud800", 5) == []


def test_edges_run_both_ways(kb):
    scott, unknown = kb.node("scott"), 10**12
    edges = kb.edges([scott, scott, unknown], 5)
    assert edges[unknown] == {}
    assert {edge: sorted(kb.names(ends)) for edge, ends in edges[scott].items()} == {
        Edge(kb.node("a")): ["Person"],
        Edge(kb.node("label")): ["Ridley Scott"],
        Edge(kb.node("director"), inverse=True): ["alien", "runner"],
    }


def test_follow(kb):
    alien, scott, director = kb.given("alien", "scott", "director").nodes
    assert kb.follow([alien, scott], Edge(director), 5) == {alien: [scott]}
    assert len(kb.follow([scott], Edge(director, inverse=True), 1)[scott]) == 1


def test_a_hub_costs_no_more_than_a_leaf(tmp_path):
    spokes = "".join(f":e{index} :in :hub; :near :hub ." for index in range(3000))
    with SmallKb(load_turtle(tmp_path / "kb.db", spokes)) as kb:
        hub, edge = kb.node("hub"), kb.path("^in")[0].edge
        kb._rows = lambda sql, parameters: kb._connections.rows(sql, parameters, work=100)
        assert [len(ends) for ends in kb.edges([hub], 3)[hub].values()] == [3, 3]
        assert len(kb.follow([hub], edge, 3)[hub]) == 3


def test_a_later_load_is_seen(new_place):
    with SmallKb(load_turtle(new_place(), FACTS)) as kb:
        before, relations = kb.revision(), len(kb.relations())
        load_turtle(kb.location.address, ":scott :born 1937 .")
        assert kb.revision() != before
        assert (kb.triples(), len(kb.relations())) == (13, relations + 1)


def test_a_replaced_file_is_seen(copy, tmp_path):
    with SmallKb(copy) as kb:
        load_turtle(tmp_path / "other.db", ":a :b :c .").replace(copy)
        kb.revision()
        assert (kb.triples(), kb.find([EX + "scott"])) == (1, {})


def test_a_killed_write_is_undone(copy):
    script = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('DELETE FROM labels');"
        "db.executemany('INSERT INTO labels VALUES (?, zeroblob(1000))', zip(range(1000))); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, copy], check=True)
    with SmallKb(copy) as kb:
        assert kb.info([kb.node("scott")])[kb.node("scott")].label == "Ridley Scott"


def test_threads_share_a_store(kb):
    plan = Plan(Follow(kb.given("scott"), kb.path("^director")), "count")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: kb.execute(plan).value, range(200))) == {2}


def test_odd_characters_in_the_path(copy):
    with SqlStore(copy.rename(copy.with_name("a b?mode=x#%41é.db"))) as kb:
        assert kb.triples() == 12


def test_a_closed_store_says_so(copy):
    kb = SqlStore(copy)
    kb.close()
    kb.close()
    with pytest.raises(StoreError, match="closed"):
        kb.info([1])


def test_a_missing_file_is_not_created(tmp_path):
    with pytest.raises(StoreError, match="no knowledge base at"):
        SqlStore(tmp_path / "kb.db")
    with pytest.raises(StoreError, match="is a folder"):
        SqlStore(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b""), "not a kbqa knowledge base"),
        (lambda path: path.write_text(FACTS), "not a kbqa knowledge base"),
        (lambda path: alter(path, "DROP TABLE meta"), "not a kbqa knowledge base"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: alter(path, "UPDATE meta SET value = '{' WHERE key = 'hints'"), "damaged"),
        (lambda path: alter(path, f"UPDATE meta SET value = {FORMAT_VERSION + 1} WHERE key = 'format'"), "Upgrade"),
        (lambda path: alter(path, "UPDATE meta SET value = 0 WHERE key = 'format'"), "has format 0.*Load its files"),
    ],
)
def test_unreadable_files(copy, spoil, message):
    spoil(copy)
    with pytest.raises(StoreError, match=message):
        SqlStore(copy)


def test_reading_imports_nothing_heavy():
    modules = "kbqa.store.reading.sql, kbqa.store.plans.sparql"
    script = f"import sys, {modules}; print({{'polars', 'sqlalchemy'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
