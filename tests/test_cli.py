import io
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import kbqa
from kbqa.answer.results import Answer, Candidate, Fact, Mention, Reading, Reason, Value
from kbqa.cli import commands, main

MANUAL = Path(__file__).parents[1] / "docs" / "cli.md"
DEMO = "http://example.org/kbqa/demo/"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds only a few input files."""
    monkeypatch.chdir(tmp_path)
    Path("films.txt").write_text("Alien|directed_by|Ridley Scott\nJaws|directed_by|Steven Spielberg\n")
    Path("gold.csv").write_text("question,answers,kind\nwho directed Alien?,Ridley Scott,fact\nwho?,Ann,other\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def replying(monkeypatch):
    """Makes every question get the given answer, or raise the given exception."""

    def replying(reply):
        def ask(*_, **__):
            if isinstance(reply, BaseException):
                raise reply
            return reply

        monkeypatch.setattr(kbqa.KB, "ask", ask)

    return replying


@pytest.mark.parametrize("name", commands.commands)
def test_the_manual_has_every_command_and_option(name):
    sections = MANUAL.read_text(encoding="utf-8").split("\n## ")
    [section] = [text for text in sections if text.startswith(f"kbqa {name}\n")]
    for option in commands.commands[name].params:
        if isinstance(option, click.Option):
            assert option.help
            assert any(f"`{option.opts[0]}{end}" in section for end in "` ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "who?", "--kb", "absent.db"], "absent.db"),
        (["ask", "who?", "--kb", "films.txt"], "films.txt"),
        (["ask", "who?", "--limit", "0"], "--limit"),
        (["ask", "who?", "--file", "gold.csv"], "--file cannot be used with a question"),
        (["ask", "--file", "gold.csv", "--choose", "1"], "--choose cannot be used with --file"),
        (["ask", "--file", "absent.txt"], "absent.txt"),
        (["load"], "load"),
        (["load", "films.txt", "--format", "parquet"], "parquet"),
        (["eval", "gold.csv", "--report", "absent/report.html"], "absent does not exist"),
        (["eval", "gold.csv", "--output", "gold.csv"], "would be overwritten"),
        (["eval", "gold.csv", "--report", "kbqa.db"], "would be overwritten"),
        (["eval", "gold.csv", "--report", "out", "--output", "./out"], "name the same file"),
        (["info", "--kb", "mysql://ann:secret@127.0.0.1/films"], "not mysql://"),
        (["load", "films.txt", "--kb", "https://example.invalid/sparql"], "only reads the SPARQL endpoint"),
        (["eval", "gold.csv", "--pools", "films.txt", "--covered"], "--covered cannot be used with --pools"),
        (["train", ".", "gold.csv", "--out", "model"], "either one file of examples"),
        (["train", "gold.csv", "--out", "model", "--steps", "5"], "--steps cannot be used"),
        (["fly"], "No such command"),
    ],
)
def test_an_error_is_one_line_and_status_2(run, arguments, message):
    result = run(*arguments)
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("Error: ")
    assert result.err.count("\n") == 1
    assert message in result.err


def test_load_goes_to_the_default_kb_or_the_variable(run, monkeypatch):
    result = run("load", "films.txt")
    assert result.status == 0
    assert result.out.startswith("Read 2 triples, 2 of them new.\n")
    assert result.out.endswith("kbqa.db holds 2 triples.\n")
    assert "0 of them new" in run("load", "films.txt").out
    monkeypatch.setenv("KBQA_KB", "other.db")
    assert "other.db holds 2 triples" in run("load", "films.txt").out


def test_drafted_hints_can_be_edited_and_applied(run):
    run("load", "films.txt")
    draft = run("info", "--hints")
    assert draft.err == ""
    Path("hints.toml").write_text(draft.out.replace("# directed_by = []", 'directed_by = ["helmed by"]'))
    assert run("load", "--hints", "hints.toml").status == 0
    assert '\ndirected_by = ["helmed by"]' in run("info", "--hints").out


def test_eval_scores_a_file_of_predictions(run):
    Path("predictions.jsonl").write_text('{"id": 0, "answers": ["ridley scott"]}\n')
    Path("ids.txt").write_text("0\n")
    arguments = ["eval", "gold.csv", "--predictions", "predictions.jsonl"]
    table = [" ".join(line.split()) for line in run(*arguments, "--report", "report.html").out.splitlines()]
    assert "Answer F1 50.0%" in table
    assert "fact 1 100.0% 100.0% 100.0% 100.0%" in table
    assert "Errors: 1" in Path("report.html").read_text()
    assert json.loads(run(*arguments, "--ids", "ids.txt", "--json").out)["answer_f1"] == 1


def test_kb_text_is_shown_and_not_obeyed(run, replying):
    label = "[red]Zoë[/red]\x1b[2J\x9b\n"
    replying(Answer((Value("x:a", label),), 1, reading=label, question="q"))
    result = run("ask", "q")
    assert result.out == "[red]Zoë[/red]\\x1b[2J\\x9b\\n\n"
    assert "\x1b" not in result.err
    assert json.loads(run("ask", "q", "--json").out)["answers"] == [{"value": "x:a", "label": label}]


def test_a_declined_question_shows_the_reason_and_the_nearest_readings(run, replying):
    nearest = Reading((Value("x:a", "Malta"),), 1, reading="the place of birth of Ann")
    replying(Answer(question="q", reason=Reason("no_fact", "No such fact."), alternatives=(nearest,)))
    result = run("ask", "q")
    assert result.status == 1
    assert result.out.startswith("No answer: No such fact.\n")
    assert "1. the place of birth of Ann" in result.out
    assert "Malta" not in result.out


def test_a_namesake_is_pointed_out(run, replying):
    mention = Mention("Paris", 0, 5, 1, True, tuple(Candidate(iri, "Paris", "exact", 1) for iri in ("x:1", "x:2")))
    other = Reading((Value("x:tx", "Texas"),), 1, subject=Value("x:2", "Paris"))
    chosen = Reading((Value("x:fr", "France"),), 1, subject=Value("x:1", "Paris"))
    replying(Answer(**vars(chosen), question="q", alternatives=(other,), mentions=(mention,)))
    assert "For another Paris (--choose 1): Texas" in run("ask", "q").err


def test_an_interrupt_is_quiet(run, replying):
    run("load", "films.txt")
    replying(KeyboardInterrupt())
    result = run("ask", "q")
    assert (result.status, result.err.strip()) == (130, "")


def test_a_bug_is_not_mistaken_for_no_answer(run, replying):
    replying(ZeroDivisionError())
    assert run("ask", "q").status == 2


def test_a_closed_pipe_is_quiet(demo):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kbqa", "info", "--hints", "--kb", demo.path]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_ask_falls_back_on_the_demo_and_says_so(run):
    result = run("ask", "where was Mark Mifsud born?")
    assert (result.status, result.out) == (0, "Malta\n")
    assert "demo KB" in result.err


def test_ask_json(run):
    reply = json.loads(run("ask", "where was Mark Mifsud born?", "--json").out)
    assert reply["answers"] == [{"value": DEMO + "Malta", "label": "Malta"}]
    assert reply["relation"] == {"value": DEMO + "birthPlace", "label": "place of birth", "inverse": False}
    assert (reply["total"], reply["reason"]) == (1, None)


def test_ask_explain(run):
    out = run("ask", "who directed Alien?", "--explain").out
    assert f"<{DEMO}Alien>" in out
    assert "Alien | director | Ridley Scott" in out
    assert "SELECT" in out


def test_only_a_single_question_is_told_to_choose(run, replying):
    replying(Answer(question="q", reason=Reason("no_fact", "None."), alternatives=(Reading(reading="the ships"),)))
    Path("q.txt").write_text("q\n")
    assert run("ask", "q").out == "No answer: None.\nNearest readings (--choose N answers with one):\n  1. the ships\n"
    assert run("ask", "--file", "q.txt").out == "> q\nNo answer: None.\nNearest readings:\n  1. the ships\n\n"


def test_a_description_lists_its_facts_once(run, replying):
    ann = Value("http://example.org/ann", "Ann")
    fact = Fact(ann, Value("http://example.org/age", "age"), Value("30", "30"))
    replying(Answer(question="", answers=(ann,), total=1, reading="Ann", facts=(fact,), description="A painter"))
    result = run("ask", "who is Ann?")
    assert result.out == "Ann: A painter\n  Ann | age | 30\n"
    assert result.err.endswith("Read as: a description of Ann\n")
    assert run("ask", "who is Ann?", "--explain").out.count("Ann | age | 30") == 1


def test_a_cut_list_shows_its_total(run):
    lines = run("ask", "what did Jane Austen write?", "--limit", "2").out.splitlines()
    assert lines[2:] == ["... 2 of 6 answers (--limit N shows more)"]


@pytest.mark.parametrize("entity", [f"{DEMO}Paris_Texas", f"<{DEMO}Paris_Texas>"])
def test_ask_pins_an_entity(run, entity):
    assert run("ask", "what is the population of Paris?", "--entity", entity).out == "24500\n"


def test_exact_linking_refuses_a_typo(run):
    assert run("ask", "where was Albert Einstien born?").out == "Ulm\n"
    assert run("ask", "where was Albert Einstien born?", "--linking", "exact").status == 1


def test_every_line_of_a_file_gets_its_reply(run):
    Path("questions.txt").write_bytes(b"\xef\xbb\xbfwho directed Alien?\r\n\r\ncaf\xe9\r\nwho wrote Hamlet?")
    result = run("ask", "--file", "questions.txt", "--json")
    replies = [json.loads(line) for line in result.out.splitlines()]
    assert result.status == 0
    assert [reply["question"] for reply in replies] == ["who directed Alien?", "", "caf?", "who wrote Hamlet?"]
    assert [reply["reason"]["code"] for reply in replies[1:3]] == ["invalid_question"] * 2
    assert replies[3]["answers"][0]["label"] == "William Shakespeare"


def test_a_long_file_gets_the_same_replies_from_several_processes(run, monkeypatch):
    Path("questions.txt").write_bytes(b"who directed Alien?\n\ncaf\xe9\nwho wrote Hamlet?\n" * 50)
    alone = run("ask", "--file", "questions.txt", "--json")
    monkeypatch.setattr("kbqa.cli.batch._processes_for", lambda _: 2)
    assert run("ask", "--file", "questions.txt", "--json") == alone
    assert alone.out.count("\n") == 200


def test_the_prompt_answers_until_the_input_ends(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("who directed Alien?\n\nwho wrote Hamlet?\n"))
    result = run("ask")
    assert (result.status, result.out) == (0, "Ridley Scott\nWilliam Shakespeare\n")


def test_info_and_eval_on_a_loaded_kb(run):
    run("load", "films.txt")
    assert json.loads(run("info", "--json").out)["triples"] == 2
    assert "directed by" in run("info").out
    assert json.loads(run("eval", "gold.csv", "--json", "--output", "out.jsonl").out)["answer_f1"] == 0.5
    assert [json.loads(line)["f1"] for line in Path("out.jsonl").read_text().splitlines()] == [1, 0]


def test_ask_imports_nothing_heavy(demo):
    command = [sys.executable, "-X", "importtime", "-m", "kbqa", "ask", "who directed Alien?", "--kb", demo.path]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "kbqa.answer.answerer" in imported
    assert not imported & {"torch", "rich", "polars", "sqlalchemy", "pyoxigraph", "kbqa.evaluation", "kbqa.kb_loader"}
