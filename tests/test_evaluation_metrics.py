import pytest

from kbqa.answer.results import Value
from kbqa.evaluation.metrics import answer_f1


def literals(*texts):
    return [Value(text, text) for text in texts]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("http://x/a", Value("http://x/a", "Ann")),
        ("sao_paulo", Value("http://x/a", "São Paulo")),
        ("Côte d'Ivoire", Value("http://x/C%C3%B4te_d'Ivoire", "Ivory Coast")),
        ("true", Value("true", "yes")),
        ("no", Value("false", "false")),
        ("3.33", Value("3.3333", "3.3333")),
        ("1500000", Value("1.5E6", "1.5E6")),
        ("4", Value("4.0", "4.0")),
    ],
)
def test_matches(gold, answer):
    assert answer_f1([gold], [answer]) == 1


@pytest.mark.parametrize(
    ("gold", "answer"),
    [("3.33", "3.34"), ("4", "4.4"), ("85", "-85"), ("C++", "C"), ("2", "1/2"), ("5550100123456", "5550100123457")],
)
def test_mismatches(gold, answer):
    assert answer_f1([gold], literals(answer)) == 0


def test_f1_weighs_precision_and_recall():
    assert answer_f1(["a", "b", "c", "d"], literals("a", "x")) == pytest.approx(1 / 3)


def test_answers_with_one_label_count_once():
    answers = [Value("http://x/1", "Paris"), Value("http://x/2", "Paris"), Value("http://x/3", "Rome")]
    assert answer_f1(["paris"], answers) == pytest.approx(2 / 3)


def test_empty_lists():
    assert answer_f1([], []) == 1
    assert answer_f1([], literals("a")) == 0
    assert answer_f1(["a"], []) == 0
