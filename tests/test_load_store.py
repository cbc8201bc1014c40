import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from test_load_support import EX, PREFIXES, Scratch

from kbqa.errors import InputError, StoreError
from kbqa.kb_loader import documents, load
from kbqa.store import database, dictionary, node_blocks, writer
from kbqa.store.format import term_lookup

STATEMENTS = [
    ':alien a :Film ; rdfs:label "Alien (film)"@en .',
    ':alien rdfs:label "Der achte Passagier"@de ; :director :ridleyScott .',
    ':ridleyScott a :Person ; :firstName "Ridley" .',
    ':ridleyScott :lastName "Scott" ; :born "1937-11-30" .',
    ':ridleyScott rdfs:label "Sir R. Scott" .',
    ":Alien_Movie dbo:wikiPageRedirects :alien .",
    ':Alien_Movie rdfs:label "Alien: the film" .',
    ':ulm :name "Ulm an der Donau" ; :near :Big_Town .',
    ":ulm a :Big_Town, :Place .",
    ":alien :uses :near, :director .",
    ':near rdfs:label "close to" .',
    ':Q1 skos:altLabel "all things" ; :in :Q2 .',
    ":Place rdfs:subClassOf :Some_Thing . :Q2 :in :Some_Thing .",
]


@pytest.fixture
def kb(tmp_path):
    return Scratch(tmp_path)


def test_counts_and_samples(kb):
    kb.turtle("".join(f":n{n} a :Thing ; :next :n{n + 1} ." for n in range(200)) + ':n0 a :First, "text" .')
    derived = kb.derived()
    assert derived["counts"] == (402, 203)
    assert derived["classes"] == {EX + "Thing": 200, EX + "First": 1}
    assert derived["relations"][EX + "next"] == 200

    sql, parameters = term_lookup([EX + "next", EX + "absent"])
    [(_, relation)] = kb.rows(sql, *parameters)
    assert "USING INDEX" in kb.rows("EXPLAIN QUERY PLAN " + sql, *parameters)[0][-1]
    short = kb.short()
    sample = json.loads(kb.rows("SELECT sample FROM relations WHERE p = ?", relation)[0][0])
    pairs = {(int(short[s][1:]), int(short[o][1:])) for s, o in sample}
    assert len(pairs) == 32
    assert all(o == s + 1 for s, o in pairs)
    assert {s // 50 for s, _ in pairs} == {0, 1, 2, 3}


def test_a_repeat_changes_nothing(kb):
    kb.load("data.txt", "a|p|b\n")
    kb.turtle("\n".join(STATEMENTS))
    before = kb.path.read_bytes()
    report = kb.turtle("\n".join(STATEMENTS))
    kb.load("data.txt", "a|p|b\n")
    assert (report.added, kb.meta("revision")) == (0, 2)
    assert kb.path.read_bytes() == before


def test_the_same_input_gives_the_same_file(tmp_path):
    kbs = [Scratch(tmp_path / name) for name in "ab"]
    for kb in kbs:
        kb.turtle("\n".join(STATEMENTS) + "[] :p [] .")
    assert kbs[0].path.read_bytes() == kbs[1].path.read_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_many_loads_equal_one(tmp_path, seed):
    whole, pieces = Scratch(tmp_path / "whole"), Scratch(tmp_path / "pieces")
    whole.turtle("\n".join(STATEMENTS))
    for statement in random.Random(seed).sample(STATEMENTS, len(STATEMENTS)):
        pieces.turtle(statement)
    assert pieces.triples() == whole.triples()
    assert pieces.derived() == whole.derived()


def test_small_chunks_equal_one(tmp_path, monkeypatch):
    whole, pieces = Scratch(tmp_path / "whole"), Scratch(tmp_path / "pieces")
    text = "\n".join(STATEMENTS * 2) + "_:x :p 1, 2, 3, 4, 5, [] ."
    whole.turtle(text)
    monkeypatch.setattr(documents, "BLOCK_TRIPLES", 4)
    monkeypatch.setattr(dictionary, "MAX_CACHED_TERMS", 15)
    monkeypatch.setattr(writer, "MAX_WAITING_FACTS", 7)
    monkeypatch.setattr(node_blocks, "_RANGE_SIZE", 9)
    pieces.turtle(text)
    assert pieces.triples() == whole.triples()
    assert pieces.derived() == whole.derived()


def test_a_small_load_indexes_only_what_it_touches(kb):
    kb.turtle("".join(f":thing_{n} :next :thing_{n + 1} ." for n in range(100)))
    calls = []
    kb.turtle(':thing_1 rdfs:label "One" .', progress=lambda *call: calls.append(call))
    assert [stage for stage, _, _ in calls][:3] == ["reading", "reading", "storing facts"]
    assert calls[-1] == ("indexing names", 3, 3)


def test_a_failed_load_leaves_the_kb_as_it_was(kb):
    kb.turtle(":a :p :b .")
    before = kb.path.read_bytes()
    with pytest.raises(InputError):
        load([kb.write("good.ttl", PREFIXES + ":c :p :d ."), kb.write("bad.nt", "oops")], kb.path)
    assert kb.path.read_bytes() == before


KILLED_LOAD = """
import os, sys
from kbqa.kb_loader import load
from kbqa.store import database
database._CACHE_KIB = 1
load(sys.argv[1], sys.argv[2], progress=lambda stage, *_: stage == "indexing names" and os._exit(9))
"""


@pytest.mark.parametrize("existing", [False, True])
def test_a_killed_load_leaves_the_kb_as_it_was(kb, existing):
    if existing:
        kb.turtle(":a :p :b .")
    more = kb.write("more.txt", "".join(f"a{n}|p|b{n}\n" for n in range(3000)))
    assert subprocess.run([sys.executable, "-c", KILLED_LOAD, more, kb.path]).returncode == 9
    if existing:
        assert kb.triples() == {(EX + "a", EX + "p", EX + "b")}
    else:
        assert not kb.path.exists()
    assert load(more, kb.path).total == 3000 + existing


def test_readers_see_the_old_kb_during_a_load(kb):
    kb.turtle(":a :p :b .")
    seen = set()
    kb.turtle(":c :p :d .", progress=lambda *_: seen.add(len(kb.triples())))
    assert seen == {1}
    # A KB in any other mode would need to write beside its file to be read.
    assert kb.rows("PRAGMA journal_mode") == [("delete",)]
    assert {path.name for path in kb.folder.iterdir()} == {"kb.db", "data.ttl"}


def test_a_second_writer_is_refused(kb, monkeypatch):
    kb.turtle(":a :p :b .")
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0)
    with database.transaction(kb.path), pytest.raises(StoreError, match="is busy"):
        kb.turtle(":c :p :d .")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a kbqa knowledge base"),
        ("CREATE TABLE people (name)", "not a kbqa knowledge base"),
        ("CREATE TABLE meta (key, value); INSERT INTO meta VALUES ('format', 'png')", "not a kbqa knowledge base"),
        ("CREATE TABLE meta (key, value); INSERT INTO meta VALUES ('format', '99')", "version 99.*Upgrade"),
    ],
)
def test_other_files_are_left_alone(kb, script, message):
    if script:
        with closing(sqlite3.connect(kb.path)) as connection:
            connection.executescript(script)
    else:
        kb.path.write_text("my notes")
    before = kb.path.read_bytes()
    with pytest.raises(StoreError, match=message):
        kb.turtle(":a :p :b .")
    assert kb.path.read_bytes() == before


def test_places_where_no_kb_can_be(kb):
    data = kb.write("data.txt", "a|p|b")
    with pytest.raises(StoreError, match="there is no folder"):
        load(data, kb.folder / "absent" / "kb.db")
    with pytest.raises(StoreError, match="Cannot write"):
        load(data, kb.folder)
    with pytest.raises(InputError, match="nothing to load"):
        load([], kb.path)
