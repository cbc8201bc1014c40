"""Loading a table on top of what earlier loads left."""

import sqlite3
from contextlib import closing

import pytest
from table_files import write

import kbqa
from kbqa.errors import InputError
from kbqa.kb_loader import load

STAFF = "name,team,salary\nAnn Lee,Sales,100\nBob Ray,IT,200\nCy Fox,IT,300\n"
COSTS = "amount,paid\n900,2024-01-01\n3,2024-01-02\n40,2024-01-05\n"
PEOPLE = ":ID,name,:LABEL\n1,Ann,Person\n2,Bob,Person\n"
PAYROLL = "code,salary\nQX-1,100\nQX-2,200\n"


def load_both(folder, first, second, **options):
    load(write(folder, {"a/things.csv": first}), folder / "kb.db")
    return load(write(folder, {"b/things.csv": second}), folder / "kb.db", **options)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (STAFF, STAFF.replace("200", "250"), "another version.*'Bob Ray'"),
        (STAFF, STAFF.replace("00", "50"), "another version.*'Ann Lee'"),
        (COSTS, COSTS + "7,2024-01-09\n", "another version.*'3, 2024-01-02'"),
        (PEOPLE, ":ID,name,:LABEL\n1,Oslo,City\n", "id 1, whose label is 'Ann' there and 'Oslo' here.*--base"),
    ],
)
def test_another_version_is_refused(tmp_path, first, second, message):
    with pytest.raises(InputError, match=message):
        load_both(tmp_path, first, second)
    assert load(tmp_path / "a/things.csv", tmp_path / "kb.db").added == 0
    assert load(tmp_path / "a/things.csv", tmp_path / "kb.db", remove=True).total == 0
    assert load(tmp_path / "b/things.csv", tmp_path / "kb.db").added


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (STAFF, STAFF + "Dee Orr,IT,300\n"),
        (STAFF, "name,team,salary\nAnn Lee,Sales,900\nEd Poe,IT,200\n"),
        (COSTS, COSTS.replace("-01-", "-02-")),
        (PEOPLE, ":ID,name,age,:LABEL\n1,Ann,40,Person\n3,Cy,7,Person\n"),
    ],
)
def test_more_rows_are_added(tmp_path, first, second):
    report = load_both(tmp_path, first, second)
    assert 0 < report.added < report.total


def test_two_graphs_stay_apart_under_two_bases(tmp_path):
    report = load_both(tmp_path, PEOPLE, ":ID,name,:LABEL\n1,Oslo,City\n", base="http://example.org/")
    assert report.added == report.read


def test_a_database_that_has_changed_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite", isolation_level=None)) as shop:
        shop.executescript("CREATE TABLE item(name, price); INSERT INTO item VALUES ('Lamp', 5), ('Desk', 90)")
        load(tmp_path / "shop.sqlite", tmp_path / "kb.db")
        shop.execute("UPDATE item SET price = 6 WHERE name = 'Lamp'")
    with pytest.raises(InputError, match=r"another version.*'Lamp'"):
        load(tmp_path / "shop.sqlite", tmp_path / "kb.db")


def test_a_hidden_column_is_in_no_name(tmp_path):
    table, hints = write(tmp_path, {"payroll.csv": PAYROLL, "hints.toml": 'hide = ["code"]'})
    load(table, tmp_path / "kb.db")
    with pytest.raises(InputError, match=r"code is to be hidden.*--replace"):
        load([], tmp_path / "kb.db", hints=hints)
    with kbqa.load(table, tmp_path / "kb.db", hints=hints, replace=True) as kb:
        assert kb.sparql('ASK { ?s ?p ?o FILTER (CONTAINS(STR(?o), "QX")) }').boolean is False
        assert kb.sparql("ASK { ?s ?p 200 }").boolean is True


def test_table_hints_without_their_table_are_pointed_out(tmp_path):
    table, hints = write(tmp_path, {"staff.csv": STAFF, "hints.toml": '[tables.staff]\nskip = ["salary"]'})
    assert not any("come from" in note for note in load(table, tmp_path / "kb.db").notes)
    assert "[tables] changed nothing" in load([], tmp_path / "kb.db", hints=hints).notes[0]
