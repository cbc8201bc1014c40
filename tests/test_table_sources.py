"""Graph exports and SQL databases, and questions about what was loaded."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from postgresql import PASSWORD
from table_files import BASE, Read, read, write

import kbqa
from kbqa.errors import InputError
from kbqa.kb_loader import load
from kbqa.kb_loader.tables import read_database

SHOP = {
    "customers.csv": "customer_id,name,country\n1,Acme Ltd,Germany\n2,Borealis,Norway\n",
    "orders.csv": "order_id,customer_id,status,total\n1001,1,shipped,500\n1002,2,pending,40\n1003,1,pending,450\n",
    "products.csv": "SKU,Product,Price,Discontinued\n007,Desk,$250,no\nA-2,Office Chair,$129,yes\nA-3,Lamp,$39,no\n",
}
FERRIES = {
    "ports.csv": "~id,~label,name,code:string,berths:int\n1,port,Oslo,OSL,7\n2,port,Kiel,KEL,4\n3,port,Turku,TKU,2\n",
    "edges.csv": "~id,~from,~to,~label,dist:int\n4,1,2,crossing,355\n5,2,1,crossing,355\n6,2,3,crossing,530\n",
}


def test_neo4j_id_spaces_keep_nodes_apart(tmp_path):
    found = read(
        tmp_path,
        {
            "people.csv": "id:ID(Person)|name|tags:string[]|x:IGNORE|:LABEL\n1|Ann|a;b|z|Actor;Singer\n",
            "films_header.csv": ":ID(Film),title,zip:string\n",
            "films-part1.csv": "1,Dune,1200\n",
            "person_actedIn_film.csv": ":START_ID(Person),:END_ID(Film),role\n1,1,Paul\n",
        },
    )
    assert found["Ann", "type"] == ["<actor>", "<person>", "<singer>"]
    assert [found["Ann", p] for p in ("tags", "x", "acted_in")] == [["a", "b"], [], ["<Dune>"]]
    assert [found[None, p] for p in ("from", "to", "role")] == [["<Ann>"], ["<Dune>"], ["Paul"]]
    assert (BASE + "node/Film/1", BASE + "property/zip", "1200", "") in found.triples


def test_an_apoc_export_holds_nodes_and_edges(tmp_path):
    text = "_id,_labels,name,_start,_end,_type\n0,:Person,Ann,,,\n1,:Person,Bob,,,\n,,,0,1,KNOWS\n"
    assert read(tmp_path, {"all.csv": text})["Ann", "knows"] == ["<Bob>"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": ":ID,name\n1,Ann\n", "b.csv": ":ID,title\n1,Dune\n"}, "b.csv, line 2: another node has this id"),
        ({"a.csv": "~from,~to,~label\n1,2,knows\n1,,knows\n"}, "line 3: an id is missing"),
    ],
)
def test_bad_ids_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_a_database_links_by_its_foreign_keys(tmp_path):
    path = tmp_path / "my school.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """create table teachers (t int primary key, name text, photo blob, born date);
            create table rooms (floor int, door int, name text, primary key (floor, door));
            create table lessons (name text, who int references Teachers, floor int, door int, gone references nowhere,
                foreign key (floor, door) references rooms);
            create table unused (a);
            insert into teachers values (1, 'Ann', x'00ff', '1980-02-03');
            insert into rooms values (1, 1, 'Lab'), (1, 2, 'Hall');
            insert into lessons values ('Art', 1, 1, 2, 'x'), ('Law', 9, 1, 1, null);"""
        )
    before, notes = path.read_bytes(), []
    found = Read(read_database(f"sqlite:///{path}", BASE, None, notes.append), lambda: notes)
    assert [found["Art", "who"], found["Law", "who"], found["Art", "room"]] == [["<Ann>"], ["9"], ["<Hall>"]]
    assert [found["Ann", "born"], found["Ann", "photo"]] == [["1980-02-03"], []]
    assert "binary data in photo" in found.notes
    assert path.read_bytes() == before


def test_postgresql_as_a_source(postgresql_url):
    with psycopg.connect(postgresql_url, autocommit=True) as connection:
        connection.execute("create database source")
    url = postgresql_url.removesuffix("postgres") + "source"
    with psycopg.connect(url) as connection:
        connection.execute(
            """create table teams (id int primary key, name text, tags text[], budget numeric, founded timestamp);
            create table "Our Staff" (name text, works_for int references teams, active boolean);
            create table nothing ();
            insert into teams values (1, 'Sales', '{a,b}', 1.250, '2020-01-02 03:04');
            insert into "Our Staff" values ('Ann', 1, true);"""
        )
    found = Read(read_database(url, BASE, None, [].append), list)
    assert [found["Ann", "works_for"], found["Ann", "active"]] == [["<Sales>"], ["true"]]
    assert [found["Sales", p] for p in ("tags", "budget", "founded")] == [
        ["a", "b"],
        ["1.250"],
        ["2020-01-02T03:04:00"],
    ]
    with pytest.raises(InputError, match="authentication failed") as caught:
        list(read_database(url.replace(PASSWORD, "wr0ng"), BASE, None, print))
    assert "wr0ng" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("sqlite:///{}/missing.db", "no such file"),
        ("postgresql://ann:s3cret@/shop?host={}", "Cannot read"),
        ("nosuch://ann:s3cret@/shop", "Cannot read"),
    ],
)
def test_a_database_that_cannot_be_read(tmp_path, url, message):
    with pytest.raises(InputError, match=message) as caught:
        list(read_database(url.format(tmp_path), BASE, None, print))
    assert "s3cret" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def labels(kb, question):
    return sorted(value.label for value in kb.ask(question).answers)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    load(write(folder, SHOP | FERRIES), folder / "kb.db")
    with kbqa.open(folder / "kb.db") as kb:
        yield kb


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what is the price of 007?", ["250"]),
        ("how many orders did Acme Ltd place?", ["2"]),
        ("which orders are pending?", ["order 1002", "order 1003"]),
        ("which products are discontinued?", ["Office Chair"]),
        ("is the Lamp discontinued?", ["no"]),
        ("how many berths does Oslo have?", ["7"]),
        ("how far is OSL from KEL?", ["355"]),
        ("what is the distance between Turku and Kiel?", ["530"]),
        ("how far is Oslo from Turku?", []),
        ("which crossing has the greatest distance?", ["crossing (Kiel, Turku, 530)"]),
    ],
)
def test_questions(loaded, question, expected):
    assert labels(loaded, question) == expected


@pytest.mark.parametrize("order", [("customers.csv", "orders.csv"), ("orders.csv", "customers.csv")])
def test_tables_of_separate_loads_are_linked(tmp_path, order):
    write(tmp_path, SHOP)
    for name in order:
        load(tmp_path / name, tmp_path / "kb.db")
    with kbqa.open(tmp_path / "kb.db") as kb:
        assert labels(kb, "who is the customer of order 1002?") == ["Borealis"]


def test_loading_again_adds_nothing_and_removing_takes_all(tmp_path):
    files, kb = write(tmp_path, SHOP), tmp_path / "kb.db"
    first = load(files, kb)
    assert load(files, kb).added == load(files[1], kb).added == 0
    removed = [load(file, kb, remove=True) for file in files]
    assert (sum(report.removed for report in removed), removed[-1].total) == (first.total, 0)
