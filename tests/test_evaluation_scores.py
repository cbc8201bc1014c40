import json
from pathlib import Path

import pytest

import kbqa
from kbqa.answer.results import Answer, Candidate, Mention, Reading, Reason, Relation, Value
from kbqa.evaluation.benchmarks import Gold
from kbqa.evaluation.results import judge
from kbqa.evaluation.runs import run_pools
from kbqa.evaluation.scores import precision_coverage
from kbqa.evaluation.selection import is_covered
from kbqa.evaluation.summary import summarise
from kbqa.store.reading.sql import SqlStore

DEMO = "http://example.org/kbqa/demo/"
HOSTILE = '<script>alert("$x")</script>'


def gold(row, relation, answers, kind):
    return Gold(f"{HOSTILE} {row}", answers, "x:ann", ((relation, False),), "Ann", kind, 1, str(row))


def reading(subject, relation, labels, confidence):
    answers = tuple(Value(label, label) for label in labels)
    return Reading(answers, len(answers), confidence, HOSTILE, Value(subject, HOSTILE), Relation(relation, "r"))


def answer(best, *, declined=False, mention="ann", candidate="x:ann"):
    mentions = (Mention(mention, 0, 3, 0.9, True, (Candidate(candidate, "Ann", "exact", 1.0),)),)
    if declined:
        return Answer(question="q", reason=Reason("no_fact", HOSTILE), alternatives=(best,), mentions=mentions)
    return Answer(**vars(best), question="q", mentions=mentions)


CASES = [
    (gold(0, "x:born", ("a",), "fact"), answer(reading("x:ann", "x:born", "a", 0.9))),
    (gold(1, "x:born", ("a", "b", "c"), "fact"), answer(reading("x:ann", "x:died", "a", 0.8))),
    (gold(2, "x:born", ("a",), HOSTILE), answer(reading("x:ann", "x:born", "a", 0.2), declined=True)),
    (gold(3, "x:wrote", ("a",), HOSTILE), answer(reading("x:bo", "x:wrote", "z", 0.6), mention="bo", candidate="x:bo")),
]


@pytest.fixture
def evaluation():
    results = [judge(*case, milliseconds=row + 1.0) for row, case in enumerate(CASES)]
    return summarise(Path("q.jsonl"), results, {"x:born"})


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_figures(evaluation):
    assert evaluation.overall.to_dict() == pytest.approx(
        {
            "questions": 4,
            "accuracy": 2 / 4,
            "macro_accuracy": 1 / 3,
            "mention_accuracy": 3 / 4,
            "candidate_recall": 3 / 4,
            "entity_accuracy": 3 / 4,
            "relation_accuracy": 3 / 4,
            "macro_relation_accuracy": 5 / 6,
            "answer_f1": 1.5 / 4,
            "micro_answer_f1": 4 / 9,
            "best_f1": 2.5 / 4,
            "coverage": 3 / 4,
            "answered_accuracy": 1 / 3,
            "answered_f1": 1.5 / 3,
        }
    )
    assert evaluation.speed.median_ms == 2.5


def test_groups(evaluation):
    figures = evaluation.to_dict()
    assert figures["by_kind"]["fact"]["answer_f1"] == 0.75
    assert figures["by_hops"]["1"]["questions"] == 4
    assert {name: each["questions"] for name, each in figures["by_relation"].items()} == {"seen": 3, "unseen": 1}


def test_faults(evaluation):
    faults = [result.fault for result in evaluation.results]
    assert faults == [None, "wrong relation", "declined a right reading", "entity not among the candidates"]


def test_precision_coverage(evaluation):
    assert precision_coverage(evaluation.results) == [
        (0.9, 0.25, 1),
        (0.8, 0.5, 0.75),
        (0.6, 0.75, 0.5),
        (0.2, 1, 0.625),
    ]


def test_declining_is_right_when_there_is_no_answer():
    result = judge(Gold("q", ()), CASES[2][1])
    assert (result.overlap.f1, result.fault) == (1, None)


def test_the_report_shows_text_as_text(evaluation, tmp_path):
    evaluation.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("<script>") == 1
    assert "&lt;script&gt;alert(&quot;$x&quot;)&lt;/script&gt; 1" in page
    assert page.count("<details") == 3
    assert "<th>Answer F1</th><td>37.5%</td>" in page
    assert "<polyline" in page


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_written_predictions_score_the_same(evaluation, tmp_path, name):
    records = [vars(gold) | {"relations": gold.relations[0][0]} for gold, _ in CASES]
    evaluation.write_predictions(tmp_path / name)
    again = kbqa.evaluate_predictions(write_lines(tmp_path / "q.jsonl", *records), tmp_path / name)
    assert again.overall == evaluation.overall


def test_another_systems_predictions_on_simple_questions(tmp_path):
    benchmark = tmp_path / "q.txt"
    benchmark.write_text("Q1\tP19\tQ2\ta?\nQ2\tR19\tQ1\tb?\nQ2\tR19\tQ1\tc?\nQ3\tP20\tQ2\td?\n")
    predictions = write_lines(
        tmp_path / "p.jsonl",
        {"question": "b?", "subject": "Q2", "relation": "R19"},
        {"id": 0, "subject": "Q1", "relation": "P19", "answers": ["Q2"]},
        {"id": 2, "subject": "Q2", "relation": "P19"},
    )
    scores = kbqa.evaluate_predictions(benchmark, predictions).overall
    assert (scores.accuracy, scores.entity_accuracy, scores.coverage) == (0.5, 0.75, 0.75)
    # The object is one right answer of many, and this system reports no candidates.
    assert scores.answer_f1 is scores.candidate_recall is None
    with pytest.raises(kbqa.InputError, match="no prediction in"):
        kbqa.evaluate_predictions(benchmark, predictions, ids=["3"])


def test_a_tie_in_a_pool_does_not_favour_the_gold_relation():
    class Undecided:
        def rank_relations(self, question, mention, relations):
            return [0.0] * len(relations)

    pools = {"3": [("x:wrote", False), ("x:born", False)]}
    [result] = run_pools([CASES[3][0]], pools, Undecided())
    assert (result.relation, result.entity, result.overlap) == (False, None, None)


@pytest.mark.parametrize(
    ("subject", "relation", "inverse", "answer_class", "covered"),
    [
        ("Alien", "director", False, None, True),
        ("Alien", "director", True, None, False),
        ("Ridley_Scott", "director", True, "Film", True),
        ("Ridley_Scott", "director", True, "Novel", False),
        ("Ridley_Scott", "director", True, "Absent", False),
        ("Absent", "director", False, None, False),
        ("Alien", "absent", False, None, False),
    ],
)
def test_covered(demo, subject, relation, inverse, answer_class, covered):
    classes = (answer_class and DEMO + answer_class,)
    question = Gold("q", subject=DEMO + subject, relations=((DEMO + relation, inverse),), answer_classes=classes)
    store = SqlStore(demo.path)
    assert is_covered(store, question) is covered
    store.close()
