import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.linking.quantities import find_quantities
from kbqa.model.words import Sentence
from kbqa.names import name_key
from kbqa.terms import date_key


def only(text):
    (quantity,) = find_quantities(Sentence.of(f"is it {text}?"))
    return quantity


@pytest.mark.parametrize(
    ("text", "number"),
    [("1,234,567", 1234567), ("2.5 million", 2_500_000), ("twenty-one", 21), ("-40", -40), ("$5k", 5000), ("0.5", 0.5)],
)
def test_numbers(text, number):
    assert (only(text).number, only(text).ordinal) == (number, False)


@pytest.mark.parametrize("text", ["25 kg", "25kg", "25GB", "２５"])
def test_a_number_is_read_however_it_is_typed(text):
    assert only(text).number == 25


@pytest.mark.parametrize(("text", "number"), [("fourth", 4), ("22nd", 22), ("twenty-first", 21)])
def test_ordinals(text, number):
    assert (only(text).number, only(text).ordinal) == (number, True)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("1994", (1994,), (1995,)),
        ("the 1990s", (1990,), (2000,)),
        ("the 19th century", (1801,), (1901,)),
        ("2001-09-03", (2001, 9, 3), (2001, 9, 4)),
        ("March 2, 1973", (1973, 3, 2), (1973, 3, 3)),
        ("2nd of March 1973", (1973, 3, 2), (1973, 3, 3)),
        ("May 1968", (1968, 5), (1968, 6)),
    ],
)
def test_periods(text, start, end):
    assert only(text).period == (date_key(*start), date_key(*end))


def test_a_dash_between_numbers_is_no_minus():
    assert [quantity.number for quantity in find_quantities(Sentence.of("ages 10-20"))] == [10, 20]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("abSé łø.,-–'’&12 ", max_size=30))
def test_the_words_of_a_name_make_up_its_key(text):
    assert "".join(Sentence.of(text).keys) == name_key(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["1", "20", "1990s", "may", "million", "-", ",", "first", "²", "٣", "2001-09-03"])))
def test_quantities_never_overlap(words):
    spans = [quantity.span for quantity in find_quantities(Sentence.of(" ".join(words)))]
    assert all(start < end for start, end in spans)
    assert all(spans[i][1] <= spans[i + 1][0] for i in range(len(spans) - 1))
