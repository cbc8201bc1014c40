"""Whatever the words, a question gets an answer or a reason, and the two never disagree."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PHRASES = """who|what is|which|how many|whose|is|where was|the|of|in|by|and|or|not|no|than|more|at least|between|most|
largest|oldest|second|top 3|average|total|same|named|films|cities|countries|people|rivers|directed|born|population|
length|capital|Paris|Germany|Alien|Dune|Einstein|Tom Hanks|Nile|Europe|1994|5 million|March 2, 1973|1990s|0|-1|
's|,|?|é"""
QUESTIONS = st.lists(st.sampled_from([phrase.strip() for phrase in PHRASES.split("|")]), min_size=1, max_size=12)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(QUESTIONS.map(" ".join))
def test_a_reply_is_consistent(demo, question):
    answer = demo.ask(question)
    assert bool(answer.answers) == (answer.reason is None) == (answer.sparql is not None)
    assert answer.total == len(answer.answers)
    assert answer.reason or 0.5 <= answer.confidence <= 1
    assert all(reading.answers and reading.reading and reading.sparql for reading in answer.alternatives)
    assert all(question[mention.start : mention.end] == mention.text for mention in answer.mentions)


@pytest.mark.parametrize("figure", ["9" * 23, "3x"])
def test_a_figure_that_cannot_be_read_is_not_ignored(demo, figure):
    assert demo.ask(f"what are the top {figure} longest rivers?").reason


def test_full_width_letters_are_letters(demo):
    assert [value.label for value in demo.ask("ｗｈｏ ｄｉｒｅｃｔｅｄ Ａｌｉｅｎ？").answers] == ["Ridley Scott"]


def test_a_word_that_normalises_to_thousands_is_declined(demo):
    assert demo.ask("ﷺ" * 1999).reason


def test_utf_16_is_named_as_the_fault(demo):
    [answer] = demo.ask_many(["who directed Alien?".encode("utf-16-le").decode()])
    assert "UTF-8" in answer.reason.message
    assert demo.ask("who directed Alien?\0").answers


def test_both_names_of_a_contest_are_marked_as_used(demo):
    answer = demo.ask("which is longer, the Nile or the Amazon?")
    assert sorted(mention.text for mention in answer.mentions if mention.used) == ["Amazon", "Nile"]
