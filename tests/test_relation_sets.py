import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbqa
from kbqa.cli import main
from kbqa.evaluation.relation_sets import SetGold, official_score
from kbqa.evaluation.set_evaluation import evaluate_relations
from kbqa.relation.sets.decoding import UNFILLED, best_set, likely_readings
from kbqa.relation.sets.manifest import FILE, SHIPPED
from kbqa.relation.sets.vocabulary import Entry, read_vocabulary

HIVES = [
    Entry("h:keeper", "keeper", "who looks after it", ("beekeeper", "apiarist")),
    Entry("h:honeyYield", "honey yield"),
]
OBJECTS = [
    {"id": "h:keeper", "label": "keeper", "description": "who looks after it", "aliases": ["beekeeper", "apiarist"]},
    {"id": "h:honeyYield"},
]
WIKIDATA = [
    {"id": 7, "question": "What is the place of birth of Ada Lovelace?", "relations": ["P19"], "num_of_rels": 1},
    {"id": 8, "question": "Who is the spouse of Ada Lovelace?", "relations": ["P26", "P580"], "num_of_rels": 2},
]


@pytest.fixture(scope="module")
def wikidata():
    return kbqa.relation_predictor("wikidata")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("gold.json").write_text(json.dumps(WIKIDATA))

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return err if status else out

    return run


@pytest.mark.parametrize(
    ("question", "relations"),
    [
        ("Where was the director of Alien born?", ["P19", "P57"]),
        pytest.param("who directed Alien?", ["P57"], marks=pytest.mark.xfail(reason="the head adds a stray P31")),
        ("When did Marie Curie receive the Nobel Prize in Physics?", ["P166", "P585"]),
        ("What is the YouTube channel ID of Veritasium?", ["P2397"]),
        ("Is Ada Lovelace the child of Lord Byron and Lady Byron?", ["P40", "P40"]),
    ],
)
def test_wikidata_relations(wikidata, question, relations):
    assert sorted(wikidata.predict(question).relations) == relations


def test_relations_that_training_never_saw_are_found_by_their_words(wikidata):
    unseen = sorted(set(wikidata.labels) - set(wikidata.trained))[::10]
    found = wikidata.predict_many(f"What is the {wikidata.labels[relation]} of Lisbon?" for relation in unseen)
    assert np.mean([each.relations == (relation,) for each, relation in zip(found, unseen, strict=True)]) > 0.8


def test_threads_agree(wikidata):
    questions = [f"who is the {word} of Ada?" for word in ("father", "mother", "employer", "doctoral advisor")] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(wikidata.predict, questions)) == wikidata.predict_many(questions)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(max_size=60) | st.sampled_from(["? " * 999 + "a", "zqxjkv " * 280, "a" * 2001, "\ud800", "a\0b"]))
def test_any_text_gets_relations_or_an_error(wikidata, text):
    [found] = wikidata.predict_many([text])
    assert bool(found.relations) != bool(found.error)
    assert all(0 <= score <= 1 for score in found.scores)
    assert found.labels == tuple(wikidata.labels[relation] for relation in found.relations)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.json", json.dumps(OBJECTS)),
        ("v.json.gz", json.dumps({"h:keeper": OBJECTS[0] | {"aliases": "beekeeper, apiarist"}, "h:honeyYield": None})),
        ("v.jsonl", "\n".join(map(json.dumps, OBJECTS))),
        (
            "v.txt",
            "\ufeff# hives\r\nh:keeper\tkeeper\twho looks after it\tbeekeeper|apiarist\r\n\r\n<h:honeyYield> \r\n",
        ),
        (
            "v.csv",
            'Hives\n\nLabel,ID,Aliases,Description\nkeeper,h:keeper,"beekeeper, apiarist",who looks after it\n'
            ",h:honeyYield\n",
        ),
        (
            "v.csv",
            "id;label;description;aliases\nh:keeper;keeper;who looks after it;beekeeper, apiarist\n"
            "h:honeyYield;;;\n;;;\n",
        ),
    ],
)
def test_vocabulary_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    assert read_vocabulary(tmp_path / name) == HIVES


def test_a_relation_called_name_is_no_header(tmp_path):
    (tmp_path / "v.txt").write_text("name\nid\nage\n")
    assert [entry.id for entry in read_vocabulary(tmp_path / "v.txt")] == ["name", "id", "age"]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("v.json", '["a",\n', "line 2: not valid JSON"),
        ("v.json", '["a", 3]', "relation 2: expected"),
        ("v.json", "[]", "holds no relations"),
        ("v.json.gz", "[]", "cannot read"),
        ("v.txt", "a\tone\na\ttwo\n", "line 2: a is listed twice"),
        ("v.csv", "id,label\na,one, two\n", "line 2: expected at most 2 fields"),
        ("v.ttl", "", "is RDF"),
    ],
)
def test_bad_vocabulary_files(tmp_path, name, text, problem):
    (tmp_path / name).write_text(text)
    with pytest.raises(kbqa.InputError, match=problem):
        kbqa.relation_predictor(tmp_path / name)


def test_a_new_vocabulary(tmp_path):
    (tmp_path / "v.json").write_text(json.dumps([*OBJECTS, "h:queenAge", "h:builtIn", "P19", "P569"]))
    predictor = kbqa.relation_predictor(tmp_path / "v.json")
    assert predictor.predict("how much honey does the Amber hive yield?").relations == ("h:honeyYield",)
    assert set(predictor.predict("where was the beekeeper of the Amber hive born?").relations) == {"h:keeper", "P19"}


def test_a_file_of_a_fitted_vocabulary_is_that_vocabulary(wikidata, tmp_path):
    (tmp_path / "v.txt").write_text("\n".join(wikidata.labels))
    assert kbqa.relation_predictor(tmp_path / "v.txt").trained == wikidata.trained


def test_a_kbs_own_relations(run):
    Path("films.txt").write_text(
        "Alien|directed_by|Ridley Scott\nAlien|release_year|1979\nJaws|directed_by|Spielberg\n"
    )
    run("load", "films.txt", "--kb", "films.db")
    assert json.loads(run("relations", "who directed Alien?", "--kb", "films.db", "--json"))["labels"] == [
        "directed by"
    ]


def test_a_damaged_or_mismatched_model(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / "head.onnx").write_bytes(b"cut")
    with pytest.raises(kbqa.ModelError, match="damaged"):
        kbqa.relation_predictor("dbpedia", folder)
    (folder / FILE).write_text(json.dumps(json.loads((folder / FILE).read_text()) | {"encoder": "other"}))
    with pytest.raises(kbqa.ModelError, match="another encoder"):
        kbqa.relation_predictor("dbpedia", folder)


def test_the_command_defaults_to_dbpedia_and_needs_no_torch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from kbqa.cli import main; main()"
    command = [sys.executable, "-c", code, "relations", "who directed Alien?", "--json"]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(out)["relations"] == ["dbo:director"]


def test_a_file_gets_a_reply_for_each_line(run):
    Path("q.txt").write_text("\ufeffwhere was Ada born?\r\n\r\nwho is Ada's father?\r\n", encoding="utf-8", newline="")
    lines = run("relations", "--file", "q.txt", "--vocabulary", "dbpedia", "--json").splitlines()
    assert [json.loads(line)["relations"] for line in lines] == [["dbo:birthPlace"], [], ["dbo:parent"]]
    assert "no file wikidta" in run("relations", "who?", "--vocabulary", "wikidta", status=2)


def test_the_beam_adds_up_the_orders_of_a_set():
    after = {(): [0.6, 0.4, 0], (0,): [0, 0.5, 0.5], (1,): [1, 0, 0]}

    def next_logits(prefixes):
        rows = [after.get(tuple(row for row in prefix if row != UNFILLED), [0, 0, 1]) for prefix in prefixes.tolist()]
        return np.log(np.array(rows) + 1e-12)

    readings = {reading: weight for reading, weight in likely_readings(next_logits).items() if weight > 1e-6}
    assert readings == pytest.approx({(0, 1): 0.7, (0,): 0.3})


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ({(0,): 0.9, (1,): 0.1}, ["a"]),
        ({(0,): 0.5, (1,): 0.5}, ["a", "b"]),
        ({(0, 0): 0.8, (0,): 0.2}, ["a", "a"]),
        ({(2,): 0.7, (1,): 0.3}, ["b"]),
        ({(): 0.9, (0,): 0.1}, []),
    ],
)
def test_the_set_with_the_best_expected_f1(readings, expected):
    assert [relation for relation, _ in best_set(readings, [("a",), ("b",), ("a", "b")])[0]] == expected


@pytest.mark.parametrize(
    ("slots", "nested", "predicted", "expected"),
    [
        (["ab", "c"], True, "ab", (1, 1 / 2, 2 / 3)),
        (["a"], True, "aax", (2 / 3, 1, 4 / 5)),
        (["a", "a"], True, "a", (1, 1 / 2, 2 / 3)),
        (["ab", "a"], True, "ab", (1, 1 / 2, 2 / 3)),
        (["a"], False, "aax", (1 / 3, 1, 1 / 2)),
        (["a", "a", "b"], False, "aa", (1, 2 / 3, 4 / 5)),
        (["a"], False, "", (0, 0, 0)),
    ],
)
def test_the_official_metric(slots, nested, predicted, expected):
    gold = SetGold(0, "?", tuple(map(tuple, slots)), nested)
    assert official_score(gold, list(predicted)) == pytest.approx(expected)


def test_eval_scores_a_smart_file_and_its_own_submission(run):
    outputs = ("--submission", "s.json", "--output", "p.jsonl", "--report", "r.html")
    figures = json.loads(run("eval", "gold.json", "--json", *outputs))
    assert [figures[key] for key in ("precision", "recall", "f1")] == pytest.approx([1, 3 / 4, 5 / 6])
    assert figures["by_frequency"]["100+"]["questions"] >= 1
    assert [(row["id"], row["relations"]) for row in json.loads(Path("s.json").read_text())] == [
        (7, ["P19"]),
        (8, ["P26"]),
    ]
    assert "P26; P580" in Path("r.html").read_text()
    for file in ("s.json", "p.jsonl"):
        assert "0.833" in run("eval", "gold.json", "--predictions", file)
    assert "overwritten" in run("eval", "gold.json", "--submission", "gold.json", status=2)
    assert "is in the vocabulary dbpedia" in run("eval", "gold.json", "--vocabulary", "dbpedia", status=2)


def test_a_question_without_a_prediction_scores_nothing(run):
    Path("s.json").write_text('[{"id": 7, "relations": ["P19"]}]')
    assert evaluate_relations("gold.json", predictions="s.json").overall.f1 == 0.5


def test_unlabelled_questions_get_a_submission_with_no_empty_list(run):
    questions = ["who directed Alien?", "???"]
    rows = [{"id": f"smart-2021-rl-dbpedia-test-{row}", "question": text} for row, text in enumerate(questions)]
    Path("test.json").write_text(json.dumps(rows))
    assert json.loads(run("eval", "test.json", "--submission", "s.json", "--json"))["f1"] is None
    first, second = json.loads(Path("s.json").read_text())
    assert first == rows[0] | {"relations": ["dbo:director"]} and second["relations"]
