import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from test_changes import STATEMENTS
from test_load_support import EX, PREFIXES, Scratch

from kbqa.errors import InputError, StoreError
from kbqa.kb_loader import load
from kbqa.store.protocol import NameKind


@pytest.fixture
def kb(tmp_path):
    return Scratch(tmp_path)


def test_counts_and_samples(kb):
    kb.turtle("".join(f":n{n} a :Thing ; :next :n{n + 1} ." for n in range(200)) + ':n0 a :First, "text" .')
    derived = kb.derived()
    assert derived["counts"] == (402, 203)
    assert derived["classes"] == {EX + "Thing": 200, EX + "First": 1}
    assert derived["relations"][EX + "next"] == 200

    [(relation,)] = kb.rows("SELECT id FROM terms WHERE value = ?", EX + "next")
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


def test_a_small_load_does_not_index_all_names_again(kb):
    kb.turtle("".join(f":thing_{n} :next :thing_{n + 1} ." for n in range(100)))
    stages = set()
    kb.turtle(':thing_1 rdfs:label "One" .', progress=lambda stage, *_: stages.add(stage))
    assert stages == {"reading", "storing facts"}
    assert (kb.named("one"), kb.named("thing1")) == ({"thing_1": NameKind.LABEL}, {})


def test_a_failed_load_leaves_the_kb_as_it_was(kb):
    kb.turtle(":a :p :b .")
    before = kb.path.read_bytes()
    with pytest.raises(InputError):
        load([kb.write("good.ttl", PREFIXES + ":c :p :d ."), kb.write("bad.nt", "oops")], kb.path)
    assert kb.path.read_bytes() == before


FULL_DISK = """
import resource, signal, sys
from kbqa.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
main(["load", sys.argv[1], "--kb", sys.argv[2]])
"""


def test_a_full_disk_leaves_the_kb_as_it_was(kb):
    kb.turtle(":a :p :b .")
    more = kb.write("more.txt", "".join(f"a{n}|p|b{n}\n" for n in range(9000)))
    result = subprocess.run([sys.executable, "-c", FULL_DISK, more, kb.path], capture_output=True, text=True)
    assert (result.returncode, "Cannot write to" in result.stderr) == (2, True)
    assert kb.triples() == {(EX + "a", EX + "p", EX + "b")}


def test_readers_see_the_old_kb_during_a_load(kb):
    kb.turtle(":a :p :b .")
    seen = set()
    kb.turtle(":c :p :d .", progress=lambda *_: seen.add(len(kb.triples())))
    assert seen == {1}
    # A KB in any other mode would need to write beside its file to be read.
    assert kb.rows("PRAGMA journal_mode") == [("delete",)]
    assert {path.name for path in kb.folder.iterdir()} == {"kb.db", "data.ttl"}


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
