"""Adding, removing and replacing on both SQL back ends: whole or not at all, and the same however it is cut up."""

import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_kb import EX, PREFIXES, SmallKb, load_turtle

import kbqa
from kbqa.errors import InputError, StoreError
from kbqa.kb_loader import load
from kbqa.store.location import Location
from kbqa.store.writing import node_blocks, sorter, writer

STATEMENTS = [
    ':alien a :Film ; rdfs:label "Alien (film)"@en .',
    ':alien rdfs:label "Der achte Passagier"@de ; :director :ridleyScott .',
    ':ridleyScott a :Person ; :firstName "Ridley" .',
    ':ridleyScott :lastName "Scott" ; :born "1937-11-30" .',
    ':ridleyScott rdfs:label "Sir R. Scott" .',
    ':namesake rdfs:label "Sir R. Scott" .',
    ":Alien_Movie dbo:wikiPageRedirects :alien .",
    ':Alien_Movie rdfs:label "Alien: the film" .',
    ':Scott_page rdfs:label "Scott (disambiguation)" ; dbo:wikiPageDisambiguates :ridleyScott, :namesake .',
    ':ulm :name "Ulm an der Donau" ; :near :Big_Town .',
    ":ulm a :Big_Town, :Place .",
    ":alien :uses :near, :director .",
    ':near rdfs:label "close to" ; :note "", "\\\\.", "a,\\"b\\"\\nc" .',
    ':Q1 skos:altLabel "all things" ; :in :Q2 .',
    ":Place rdfs:subClassOf :Some_Thing . :Q2 :in :Some_Thing .",
]
BASE = ":start :next :end ."


def contents(place):
    """Everything in a KB, without its ids."""
    with SmallKb(place) as kb:

        def rows(sql):
            return [row for batch in kb.stream(sql) for row in batch]

        term = {node: info.term for node, info in kb.info([id for (id,) in rows("SELECT id FROM terms")]).items()}
        assert kb.lookup(term.values()) == {value: node for node, value in term.items()}
        assert len(rows("SELECT id FROM term_keys")) == len(term)
        facts = set(rows("SELECT s, p, o FROM spo"))
        assert facts == set(rows("SELECT s, p, o FROM ops"))
        for p, relation in kb.relations().items():
            assert len({(s, p, o) for s, o in relation.sample} & facts) == min(relation.facts, 32)
        return {
            "terms": set(term.values()),
            "facts": {tuple(map(term.get, fact)) for fact in facts},
            "labels": {term[node]: label for node, label in rows("SELECT node, label FROM labels")},
            "names": {(key, kind, term[node]) for key, kind, node in rows("SELECT key, kind, node FROM names")},
            "words": set(rows("SELECT word, name FROM words")),
            "relations": {term[p]: relation.facts for p, relation in kb.relations().items()},
            "classes": {term[node]: members for node, members in kb.classes().items()},
            "counts": (kb.triples(), kb.entities()),
        }


@pytest.fixture
def place(new_place):
    return load_turtle(new_place(), BASE)


@settings(derandomize=True, max_examples=2, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_any_changes_equal_one_load_of_what_is_left(new_place, random):
    pieces = load_turtle(new_place(), BASE)
    statements = random.sample(STATEMENTS, len(STATEMENTS))
    for start in range(0, len(statements), 3):
        load_turtle(pieces, "\n".join(statements[start : start + 3]))
    assert contents(pieces) == contents(load_turtle(new_place(), "\n".join([BASE, *STATEMENTS])))
    random.shuffle(statements)
    for _ in range(3):
        load_turtle(pieces, statements.pop() + statements.pop() + ":never :loaded 1 .", remove=True)
    assert contents(pieces) == contents(load_turtle(new_place(), "\n".join([BASE, *statements])))


def test_small_chunks_equal_one(new_place, monkeypatch):
    text = "\n".join(STATEMENTS * 2) + "".join(f":n{n} :next :n{n * n % 50} ." for n in range(90))
    whole = contents(load_turtle(new_place(), text))
    for module, limit, value in [
        (sorter, "RUN_BYTES", 1),
        (sorter, "_ROWS_A_PIECE", 7),
        (sorter, "_ROWS_A_PART", 20),
        (writer, "_FACTS_A_JOB", 15),
        (writer, "MAX_MENDED_NODES", 0),
        (node_blocks, "_RANGE_SIZE", 40),
    ]:
        monkeypatch.setattr(module, limit, value)
    assert contents(load_turtle(load_turtle(new_place(), STATEMENTS[0]), text)) == whole


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.lists(st.tuples(st.text("ab", max_size=2), st.integers(0, 3)), min_size=1), min_size=1))
def test_sorting_on_disk(runs):
    with pytest.MonkeyPatch.context() as patch:
        for limit, value in [("RUN_BYTES", 60), ("_ROWS_A_PIECE", 2), ("_ROWS_A_PART", 3)]:
            patch.setattr(sorter, limit, value)
        rows = sorter.Sorter(None)
        for run in runs:
            rows.add(pl.DataFrame(run, ["word", "n"], orient="row"))
        assert [row for part in rows.parts() for row in part.rows()] == sorted({row for run in runs for row in run})


def test_a_removal_fills_a_sample_again(place):
    facts = [f":n{n} :near :n{n + 1} ." for n in range(100)]
    load_turtle(load_turtle(place, "".join(facts)), "".join(facts[:60]), remove=True)
    assert contents(place)["counts"] == (41, 43)


def test_names_stay_while_a_fact_has_their_entity(place, tmp_path):
    for name, text in [("a.txt", "McCoy|knows|Kirk\n"), ("b.txt", "deForest|knows|McCoy\n")]:
        (tmp_path / name).write_text(text)
        load(tmp_path / name, place)
    assert load(tmp_path / "a.txt", place, remove=True).removed == 1
    assert set(contents(place)["labels"].values()) == {"start", "end", "McCoy", "deForest"}


def test_replacing_keeps_only_the_hints(place, new_place, tmp_path):
    (tmp_path / "hints.toml").write_text('scope = "the firm"')
    load_turtle(place, "\n".join(STATEMENTS[:6]), hints=tmp_path / "hints.toml")
    with SmallKb(place) as kb:
        revision = kb.revision()
        load_turtle(place, "\n".join(STATEMENTS[4:]), replace=True)
        assert kb.revision() > revision
        assert kb.hints().scope == ("the firm",)
    assert contents(place) == contents(load_turtle(new_place(), "\n".join(STATEMENTS[4:])))


@pytest.mark.parametrize("change", [{}, {"replace": True}, {"remove": True}])
def test_a_failed_load_changes_nothing(place, tmp_path, change):
    before = contents(place)
    (tmp_path / "good.ttl").write_text(PREFIXES + BASE + ":c :p :d .")
    (tmp_path / "bad.nt").write_text("oops")
    with pytest.raises(InputError):
        load([tmp_path / "good.ttl", tmp_path / "bad.nt"], place, **change)
    assert contents(place) == before


KILLED_LOAD = """
import os, sys
from kbqa.kb_loader import load
from kbqa.store.writing import sqlite as sqlite_writing
sqlite_writing._CACHE_KIB = sqlite_writing._SMALL_INPUT_BYTES = 1
load(sys.argv[1], sys.argv[2], replace=True, progress=lambda stage, *_: stage == "indexing names" and os._exit(9))
"""


@pytest.mark.parametrize("existing", [False, True])
def test_a_killed_load_changes_nothing(new_place, tmp_path, existing):
    place = new_place()
    before = existing and contents(load_turtle(place, BASE))
    more = tmp_path / "more.txt"
    more.write_text("".join(f"a{n}|p|b{n}\n" for n in range(3000)))
    assert subprocess.run([sys.executable, "-c", KILLED_LOAD, more, place], check=False).returncode == 9
    assert (writer.exists(Location.of(place)) and contents(place)) == before
    assert load(more, place).total == 3000 + existing
    if path := Location.of(place).path:
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("small_input", [1, 10**9])
def test_readers_go_on_during_a_load(place, monkeypatch, small_input):
    monkeypatch.setattr("kbqa.store.writing.sqlite._SMALL_INPUT_BYTES", small_input)
    monkeypatch.setattr("kbqa.store.writing.sqlite._CACHE_KIB", 1)
    before, seen = contents(place), []
    many = "".join(f":a{n} :p :b{n} ." for n in range(3000))
    with SmallKb(place) as reader:
        load_turtle(place, many, replace=True, progress=lambda *_: seen.append(contents(place)))
        assert seen
        assert all(each == before for each in seen)
        assert (reader.revision() > 1, reader.triples()) == (True, 3000)


def test_an_answer_never_mixes_two_revisions(new_place, monkeypatch):
    place = load_turtle(new_place(), ":Alien :director :Ridley_Scott . :Heat :director :Michael_Mann .")
    corrected = [":Heat :director :Michael_Mann . :Alien :director :Dan_Bannon ."]
    with kbqa.open(place) as kb:
        execute = kb._store.execute

        def after_a_load(*arguments, **options):
            if corrected:
                load_turtle(place, corrected.pop(), replace=True)
            return execute(*arguments, **options)

        monkeypatch.setattr(kb._store, "execute", after_a_load)
        assert [value.label for value in kb.ask("who directed Alien?").answers] == ["Dan Bannon"]


@pytest.mark.parametrize("existing", [False, True])
def test_a_second_writer_is_refused(new_place, monkeypatch, existing):
    place = load_turtle(new_place(), BASE) if existing else new_place()
    for module in ("sqlite", "postgresql"):
        monkeypatch.setattr(f"kbqa.store.writing.{module}.WAIT_SECONDS", 0)
    with writer.writing(Location.of(place), "add", lambda *_: None) as first:
        with pytest.raises(StoreError, match="is busy"):
            load_turtle(place, ":c :p :d .")
        first.finish()


def test_long_texts_are_kept(place):
    text = " ".join(f"{n * 7919 % 10007:x}" for n in range(3000))
    load_turtle(place, f':book rdfs:label "{text}" ; :at <{EX}{text.replace(" ", "")}> .')
    assert text in contents(place)["labels"].values()
