import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import kbqa
from kbqa.answer.answerer import Answerer

DEMO = "http://example.org/kbqa/demo/"
FILMS = "Alien|directed_by|Ridley Scott\nJaws|directed_by|Steven Spielberg\nAlien|release_year|1979\n"


@pytest.fixture
def films(tmp_path):
    (tmp_path / "films.txt").write_text(FILMS)
    with kbqa.load(tmp_path / "films.txt", kb=tmp_path / "films.db") as kb:
        yield kb


def labels(answer):
    return [value.label for value in answer.answers]


def test_every_public_name_resolves():
    assert [getattr(kbqa, name).__name__ for name in kbqa.__all__] == kbqa.__all__
    assert not hasattr(kbqa, "SqlStore")


def test_importing_the_package_imports_nothing_else():
    code = "import sys, kbqa; print([name for name in sys.modules if name.startswith('kbqa.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_answering_leaves_nothing_but_the_demo_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    subprocess.run([sys.executable, "-c", "import kbqa; kbqa.demo_kb().ask('who wrote Dune?')"], check=True)
    assert {path.name for path in tmp_path.iterdir()} <= {"kbqa"}


def test_load_reports_what_it_added(films, tmp_path):
    assert (films.last_load.read, films.last_load.added) == (3, 3)
    again = films.load([tmp_path / "films.txt"])
    assert (again.added, again.total) == (0, 3)


def test_a_missing_kb_is_an_error_and_never_the_demo(tmp_path):
    with pytest.raises(kbqa.StoreError, match=r"absent\.db"):
        kbqa.open(tmp_path / "absent.db")
    assert list(tmp_path.iterdir()) == []


def test_a_closed_kb_says_so(films):
    films.close()
    films.close()
    with pytest.raises(kbqa.StoreError, match="is closed"):
        films.ask("who directed Alien?")


def test_the_demo_cannot_be_changed(demo, tmp_path):
    with pytest.raises(kbqa.StoreError, match="read-only"):
        demo.load(tmp_path / "films.txt")


@pytest.mark.parametrize("options", [{"limit": 0}, {"linking": "fuzzy"}, {"choice": -1}])
def test_bad_options(demo, options):
    with pytest.raises(kbqa.InputError, match="must be"):
        demo.ask("who directed Alien?", **options)


def test_a_missing_model_fails_at_once(films, tmp_path):
    with pytest.raises(kbqa.ModelError):
        kbqa.open(films.path, model=tmp_path / "absent")
    with pytest.raises(kbqa.ModelError):
        kbqa.load(tmp_path / "films.txt", tmp_path / "new.db", model=tmp_path / "absent")
    assert not (tmp_path / "new.db").exists()


@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile])
def test_another_file_at_the_path_is_read_afresh(films, tmp_path, put):
    assert labels(films.ask("who directed Alien?")) == ["Ridley Scott"]
    (tmp_path / "books.txt").write_text("Emma|author|Jane Austen\nDune|author|Frank Herbert\n")
    kbqa.load(tmp_path / "books.txt", tmp_path / "books.db").close()
    put(tmp_path / "books.db", films.path)
    assert "Dune -> Frank Herbert" in films.draft_hints()
    answer = films.ask("who is the author of Dune?")
    assert (labels(answer), answer.relation.label) == (["Frank Herbert"], "author")


def test_answers_follow_a_load_and_nothing_is_printed(films, tmp_path, capfd):
    assert labels(films.ask("who directed Alien?")) == ["Ridley Scott"]
    (tmp_path / "more.txt").write_text("Heat|directed_by|Michael Mann\nRan|directed_by|Akira Kurosawa\n")
    films.load(tmp_path / "more.txt")
    assert labels(films.ask("who directed Heat?")) == ["Michael Mann"]
    assert capfd.readouterr() == ("", "")


def test_info(films):
    info = films.info()
    assert (info.triples, info.relations) == (3, 2)
    assert (info.top_relations[0].label, info.top_relations[0].facts) == ("directed by", 2)


def test_ask_many_answers_as_ask_does(demo):
    questions = ["who wrote Hamlet?", "where was the director of Alien born?", "who wrote Hamlet?", "? " * 200] * 20
    assert demo.ask_many(iter(questions)) == [demo.ask(question) for question in questions]


def test_ask_many_declines_what_cannot_be_asked(demo):
    answers = demo.ask_many(["", "who wrote Hamlet?", "x" * 2001, "caf\udce9", float("nan")])
    assert [answer.reason and answer.reason.code for answer in answers] == [
        "invalid_question",
        None,
        "invalid_question",
        "invalid_question",
        "invalid_question",
    ]
    assert labels(answers[1]) == ["William Shakespeare"]


def test_threads_share_one_kb():
    questions = ["who directed Alien?", "what is the capital of Spain?"] * 8
    with kbqa.demo_kb() as kb, ThreadPoolExecutor(4) as pool:
        assert list(map(labels, pool.map(kb.ask, questions))) == [["Ridley Scott"], ["Madrid"]] * 8


@pytest.fixture
def benchmark(tmp_path):
    rows = [
        ("who directed Alien?", "Alien", "director", "Ridley Scott"),
        ("where was Albert Einstein born?", "Albert_Einstein", "birthPlace", "Ulm"),
        ("who directed Zardoz?", "Zardoz", "director", "John Boorman"),
    ]
    records = [{"question": q, "subject": DEMO + s, "relation": DEMO + r, "answers": [a]} for q, s, r, a in rows]
    path = tmp_path / "questions.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_evaluate(demo, benchmark):
    scores = demo.evaluate(benchmark).overall
    assert (scores.accuracy, scores.answer_f1, scores.coverage, scores.answered_f1) == (2 / 3, 2 / 3, 2 / 3, 1)
    assert demo.evaluate(benchmark, covered=True).overall.accuracy == 1


def test_evaluate_relation_detection_alone(demo, benchmark, tmp_path):
    assert demo.evaluate(benchmark, gold_subjects=True).overall.relation_accuracy == 2 / 3
    (tmp_path / "pools.tsv").write_text(f"2\t{DEMO}director\t{DEMO}composer {DEMO}genre\n")
    (tmp_path / "mentions.tsv").write_text("2\tZardoz\n")
    evaluation = kbqa.evaluate_pools(benchmark, tmp_path / "pools.tsv", mentions=tmp_path / "mentions.tsv")
    assert evaluation.overall.to_dict() == {"questions": 1, "relation_accuracy": 1, "macro_relation_accuracy": 1}


def test_a_read_that_a_load_overtakes_is_repeated(films, tmp_path, monkeypatch):
    (tmp_path / "more.txt").write_text("Alien|directed_by|Dan O'Bannon\n")
    ask, asked = Answerer.ask, []

    def ask_then_load(*arguments, **options):
        asked.append(ask(*arguments, **options))
        if len(asked) == 1:
            kbqa.load(tmp_path / "more.txt", films.path).close()
        return asked[-1]

    monkeypatch.setattr(Answerer, "ask", ask_then_load)
    assert sorted(labels(films.ask("who directed Alien?"))) == ["Dan O'Bannon", "Ridley Scott"]
    assert labels(asked[0]) == ["Ridley Scott"]
