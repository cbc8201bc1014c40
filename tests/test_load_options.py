import gzip
import io
import os
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import kbqa
from kbqa.cli import main
from kbqa.errors import InputError
from kbqa.kb_loader import load

EX = "http://example.org/"


def facts(*names):
    return "".join(f"<{EX}{name}> <{EX}likes> <{EX}tea> .\n" for name in names)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return name


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pipe_in(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["load", *arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return run


def test_a_folder_is_read_to_any_depth_and_says_what_it_passes_over():
    write("data/a.nt", facts("a"))
    write("data/more/b.ttl.gz", facts("b"))
    write("data/more/part-0.gz", facts("c"))
    for name in ("README.txt", ".git/c.nt", "._a.nt", "logo.png", "kb.skipped.txt"):
        write(f"data/{name}", "no triples")
    Path("data/more/up").symlink_to("..")
    load("data/a.nt", "data/other.db")
    for added in (3, 0):
        report = load(["data", "data/a.nt"], "data/kb.db")
        assert (report.read, report.added) == (3, added)
    assert report.notes == ("data: passed over ._a.nt, .git, README.txt, kb.db, kb.skipped.txt, logo.png, other.db.",)


def test_a_folder_may_hold_the_names_and_hints_of_its_load():
    write("data/part-0", facts("a"))
    options = {"names": write("data/names.tsv", f"{EX}a\tAnn\n"), "hints": write("data/hints.toml", "")}
    report = load("data", "kb.db", format="nt", **options)
    assert (report.total, report.names, report.notes) == (1, 1, ())


def test_a_folder_without_data_is_an_error():
    write("data/part-0", facts("a"))
    with pytest.raises(InputError, match=r"holds no data files, only part-0. Give --format"):
        load("data", "kb.db")


@pytest.mark.parametrize(
    "content",
    [
        f"# started\n{facts('a')}".encode(),
        gzip.compress(facts("a").encode()),
        f"PREFIX : <{EX}>\n:a :likes :tea .".encode(),
        f"@prefix ex: <{EX}> . ex:a ex:likes ex:tea .".encode(),
        f'{{"@id": "{EX}a", "{EX}likes": {{"@id": "{EX}tea"}}}}'.encode(),
        f"""<?xml version="1.0"?><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{EX}">
        <rdf:Description rdf:about="{EX}a"><likes rdf:resource="{EX}tea"/></rdf:Description></rdf:RDF>""".encode(),
    ],
)
def test_standard_input_tells_its_own_format(pipe_in, content):
    load(write("a.nt", facts("a")), "kb.db")
    pipe_in(content)
    report = load("-", "kb.db")
    assert (report.read, report.added) == (1, 0)


def test_standard_input_may_need_a_format_and_is_named_in_errors(pipe_in):
    pipe_in(b"a|likes|tea\n")
    with pytest.raises(InputError, match=r"^standard input: its content does not tell its format"):
        load("-", "kb.db")
    pipe_in(b"a|likes|tea\n")
    assert load("-", "kb.db", format="triples").added == 1
    pipe_in(facts("a").encode() + b"oops\n")
    with pytest.raises(InputError, match=r"^standard input, line 2"):
        load("-", "kb.db")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_named_pipe():
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", f"_:a <{EX}likes> _:b .\n"), daemon=True).start()
    assert load("pipe", "kb.db").added == 1


def test_a_sqlite_file_is_read_as_a_database():
    with closing(sqlite3.connect("our #1 shop?.db")) as shop:
        shop.executescript("CREATE TABLE tea (name, price); INSERT INTO tea VALUES ('Assam', 4), ('Sencha', 7)")
    with kbqa.load("our #1 shop?.db", "kb.db") as kb:
        assert [value.label for value in kb.ask("what is the price of Sencha?").answers] == ["7"]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("kb.db", "is a knowledge base"),
        ("https://ann:secret@example.org/a.nt", "fetches nothing"),
        ("nosuchdb://ann:secret@/shop", "nosuchdb"),
        (Path("postgresql://ann:secret@/shop"), "must be a string"),
        ("missing.nt", "no such file"),
    ],
)
def test_sources_that_are_refused(source, problem):
    load(write("a.nt", facts("a")), "kb.db")
    with pytest.raises(InputError, match=problem) as refusal:
        load(source, "kb.db")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("languages", "kept"),
    [("en", ["en", "en-GB", "en-US"]), ("EN_gb, de", ["en", "en-GB", "de"]), (["enm", "de"], ["enm", "de"])],
)
def test_languages(languages, kept):
    def texts(tags):
        return facts("a") + "".join(f'<{EX}a> <{EX}says> "hi"{tag} .\n' for tag in ["", *(f"@{t}" for t in tags)])

    report = load(write("all.nt", texts(["mul", "en", "en-GB", "en-US", "enm", "de"])), "kb.db", languages=languages)
    assert f"Left out {5 - len(kept)} texts in other languages." in report.notes
    expected = load(write("kept.nt", texts(["mul", *kept])), "kb.db")
    assert (expected.added, expected.total) == (0, expected.read)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"languages": "english"}, "as codes"),
        ({"languages": ""}, "as codes"),
        ({"replace": True, "remove": True}, "not both"),
    ],
)
def test_options_that_are_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        load(write("a.nt", facts("a")), "kb.db", **options)
    assert not Path("kb.db").exists()


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="'replce'"):
        load(write("a.nt", facts("a")), "kb.db", replce=True)


def test_replace_and_remove(command):
    command(write("old.nt", facts("a", "b", "c")))
    replaced = command(write("new.nt", facts("c", "d")), "--replace")
    assert replaced == (0, "Read 2 triples, to replace 3.\nkbqa.db holds 2 triples.\n")
    assert command("old.nt", "--remove") == (0, "Read 3 triples, and removed 1.\nkbqa.db holds 1 triples.\n")


@pytest.mark.parametrize(
    "arguments",
    [["empty.nt"], ["bad.nt", "--skip-invalid"], ["de.nt", "--languages", "en"], ["--names", "names.tsv"], []],
)
def test_nothing_replaces_nothing(command, arguments):
    command(write("a.nt", facts("a")))
    write("empty.nt", "# nothing\n"), write("bad.nt", "oops\n"), write("names.tsv", f"{EX}a\tAnn\n")
    write("de.nt", f'<{EX}a> <{EX}says> "hallo"@de .\n')
    assert command(*arguments, "--replace")[0] == 2
    assert load("a.nt", "kbqa.db").added == 0


def test_skipped_lines_are_counted_and_kept_beside_the_kb(command):
    write("data/a.nt", facts("a") + "oops\n" + facts("b"))
    status, said = command("data/a.nt", "--kb", "data/tea.db", "--skip-invalid")
    assert status == 0
    assert said.splitlines()[:2] == [
        "Read 2 triples, 2 of them new.",
        "Skipped 1 invalid line: see data/tea.skipped.txt.",
    ]
    assert Path("data/tea.skipped.txt").read_text().endswith("\noops\n")
