"""Linking a text, finding entities by name, and describing one."""

import pytest
from serving import EX, SECRET, make_kb

import kbqa


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with kbqa.open(make_kb(tmp_path_factory.mktemp("kb"))) as opened:
        yield opened


@pytest.mark.parametrize("typed", ["Ridley Scott", "ridl", "Scott", "scott rid", "Ridley Scot", "Ridely Scott"])
def test_find(kb, typed):
    assert kbqa.Entity(EX + "scott", "Ridley Scott", "person", "A film maker") in kb.find(typed)


def test_find_puts_the_exact_name_first_and_keeps_to_the_limit(kb):
    found = kb.find("extra 1", limit=3)
    assert (found[0].label, len(found)) == ("Extra 1", 3)


@pytest.mark.parametrize("typed", ["", "?!", "zzzz", "107", SECRET])
def test_find_gives_only_entities(kb, typed):
    assert kb.find(typed) == ()


def test_describe_counts_what_it_cuts_and_hides_what_is_hidden(kb):
    description = kb.describe(f"<{EX}alien>", limit=5)
    sizes = {each.relation.value: (len(each.values), each.total) for each in description.properties}
    assert (sizes[EX + "starring"], sizes[EX + "director"]) == ((5, 70), (1, 1))
    assert SECRET not in str(description.to_dict())


def test_describe_lists_facts_that_point_at_the_entity_last(kb):
    last = kb.describe(EX + "scott").properties[-1]
    assert last.relation.inverse
    assert {value.label for value in last.values} == {"Alien", "Fast & Furious"}


def test_link_takes_whole_names(kb):
    text = "In Málaga, Ridley Scott directed Alien."
    assert {text[each.start : each.end] for each in kb.link(text) if each.used} == {"Málaga", "Ridley Scott", "Alien"}


@pytest.mark.parametrize(
    ("verb", "given", "message"),
    [("describe", EX + "nothing", "no entity"), ("link", "a " * 200, "120 words"), ("find", "a" * 2001, "2,000")],
)
def test_bad_input(kb, verb, given, message):
    with pytest.raises(kbqa.InputError, match=message):
        getattr(kb, verb)(given)
