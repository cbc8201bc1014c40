"""Full disks, signals, odd paths and damaged files."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import kbqa
from kbqa.cli import main

KBQA = [sys.executable, "-m", "kbqa"]
FILMS = "Alien|directed_by|Ridley Scott\nJaws|directed_by|Steven Spielberg\n"


@pytest.fixture(autouse=True)
def films(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("films.txt").write_text(FILMS)
    Path("gold.csv").write_text("question,answers\nwho directed Alien?,Ridley Scott\n")
    kbqa.load("films.txt").close()


def status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_fills_the_disk_is_one_error(unbuffered):
    with Path("out.json").open("wb") as output:
        result = subprocess.run(
            [*KBQA, "sparql", "SELECT * { ?s ?p ?o }", "--json"],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            check=False,
        )
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)


def test_running_out_of_memory_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(kbqa.KB, "info", lambda _: bytes(2**62))
    assert status("info") == 2
    assert capsys.readouterr().err == "Error: out of memory\n"


def test_a_panic_is_not_mistaken_for_no_answer(monkeypatch):
    def panic(*_, **__):
        raise BaseException

    monkeypatch.setattr(kbqa.KB, "ask", panic)
    assert status("ask", "who?") == 2


def test_a_terminated_load_deletes_its_temporary_files(tmp_path):
    with subprocess.Popen([*KBQA, "load", "-"], stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": "."}) as load:
        while load.poll() is None and not list(tmp_path.glob("kbqa-*/input")):
            time.sleep(0.01)
        load.send_signal(signal.SIGTERM)
        assert load.wait(30) == 143
    assert not list(tmp_path.glob("kbqa-*"))


@pytest.mark.parametrize(
    "command", ["load loop", "load .", "load films.txt --kb loop", "export loop", "eval gold.csv --report loop"]
)
def test_a_link_that_leads_to_itself(command, capsys):
    Path("loop").symlink_to("loop")
    status(*command.split())
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_database_whose_name_is_not_utf8():
    with closing(sqlite3.connect(name := os.fsdecode(b"caf\xe9.sqlite"))) as database:
        database.executescript("CREATE TABLE dish (name TEXT); INSERT INTO dish VALUES ('soup')")
    with kbqa.load(name) as kb:
        assert kb.last_load.added


def test_protected_outputs_are_refused(monkeypatch, capsys):
    # No file is protected from root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert status("export", "films.txt", "--format", "turtle") == 2
    assert Path("films.txt").read_text() == FILMS
    assert status("eval", "gold.csv", "--report", "report.html") == 2
    assert "the folder . is not writable" in capsys.readouterr().err


@pytest.mark.parametrize(
    "use",
    [
        lambda kb: kb.ask("who directed Alien?"),
        lambda kb: kb.sparql("SELECT * { ?s ?p ?o }"),
        lambda kb: kb.export("films.nt"),
        lambda kb: kb.draft_hints(),
    ],
)
def test_zeros_inside_a_page_are_reported_as_damage(use):
    with closing(sqlite3.connect("kbqa.db")) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'terms'")
        [(size,)] = database.execute("PRAGMA page_size")
    with Path("kbqa.db").open("r+b") as file:
        file.seek(page * size - size // 2)
        file.write(bytes(size // 2))
    with kbqa.open("kbqa.db") as kb, pytest.raises(kbqa.StoreError, match="is damaged"):
        use(kb)
    assert not Path("films.nt").exists()
