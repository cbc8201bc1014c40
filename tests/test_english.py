"""Plans read as English. Each node here is its own label."""

import pytest

from kbqa.answer.english import in_english
from kbqa.plan import (
    AnyOf,
    Compare,
    Edge,
    Ends,
    Follow,
    Measure,
    Members,
    Named,
    Not,
    Plan,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.terms import date_key


class OwnLabels:
    node = relation = staticmethod(str)
    reached = staticmethod({Step(Edge("studio", True)): "film"}.get)


def read(*plan):
    return in_english(Plan(*plan), OwnLabels)


def path(*steps):
    return tuple(Step(Edge(step.strip("^+"), step[0] == "^"), (), step[-1] == "+") for step in steps)


def named(*labels):
    return Named(labels)


FILMS, CITIES, PEOPLE = (Members((name,), Step(Edge("type"))) for name in ("Film", "City", "Person"))
POPULATION, YEAR = Measure(path("population"), "number"), Measure(path("year"), "date")
BY_SCOTT = Reaches(path("director"), named("Ridley Scott"))


@pytest.mark.parametrize(
    ("relation", "forwards", "backwards"),
    [
        ("place of birth", "the place of birth of X", "the things whose place of birth is X"),
        ("has genre", "the genre of X", "the things whose genre is X"),
        ("has tags", "the tags of X", "the things whose tags include X"),
        ("is city of", "the things whose city is X", "the city of X"),
        ("directed by", "the things which X is directed by", "the things that are directed by X"),
        ("in language", "the things which X is in language", "the things that are in language X"),
        ("borders", "the things which X borders", "the things that border X"),
        ("acted in", "the things which X acted in", "the things that acted in X"),
        (
            "part of+",
            "the things which X is directly or indirectly part of",
            "the things that are directly or indirectly part of X",
        ),
    ],
)
def test_one_step(relation, forwards, backwards):
    assert read(Follow(named("X"), path(relation))) == forwards
    assert read(Follow(named("X"), path("^" + relation))) == backwards


def test_sets():
    assert read(Follow(named("X"), path("^studio"))) == "the films whose studio is X"
    assert read(Follow(named("Alien"), path("director", "spouse"))) == "the spouse of the director of Alien"
    assert read(Follow(named("A", "B"), path("director"))) == "the director of A or B"
    assert read(Ends(*path("director"))) == "the directors of anything"
    assert read(Follow(named("X"), path("^actor", "actor"), ("X",))) == (
        "(the actor of any of the things whose actor is X), other than X"
    )
    assert read(Where(Follow(named("X"), path("^director")), Reaches((), FILMS))) == "the films whose director is X"


@pytest.mark.parametrize(
    ("condition", "clause"),
    [
        (Not(BY_SCOTT), "whose director is not Ridley Scott"),
        (Not(Not(BY_SCOTT)), "whose director is Ridley Scott"),
        (Not(Reaches(path("director"))), "that have no director"),
        (Not(Reaches(path("flows through"), named("X"))), "that do not flow through X"),
        (Not(Reaches(path("^likes"), PEOPLE)), "which none of the people likes"),
        (Not(Reaches(path("^likes"))), "which nothing likes"),
        (Reaches(path("director", "spouse"), named("X")), "whose director's spouse is X"),
        (AnyOf((BY_SCOTT, Reaches((), named("Duel")))), "whose director is Ridley Scott or that are Duel"),
        (Not(AnyOf((BY_SCOTT, Reaches(path("sequel"))))), "whose director is not Ridley Scott and that have no sequel"),
        (Compare(POPULATION, "<=", 2.5), "whose population is at most 2.5"),
        (Not(Compare(POPULATION, ">", 1e6)), "with no population that is more than 1000000"),
        (Compare(Measure(path("actor"), "count"), "<", 3), "whose number of actors is fewer than 3"),
        (Compare(YEAR, "<", Statistic("min", named("Duel"))), "whose year is before the earliest year of Duel"),
        (Compare(YEAR, "=", date_key(1990), date_key(2000)), "whose year is in the years 1990 to 1999"),
        (Compare(YEAR, ">=", date_key(1990, 12), date_key(1991)), "whose year is in or after December 1990"),
        (Compare(YEAR, "!=", date_key(1990, 5, 31), date_key(1990, 6)), "whose year is not on 31 May 1990"),
    ],
)
def test_conditions(condition, clause):
    assert read(Where(FILMS, condition)) == f"the films {clause}"


def test_brackets_show_what_a_clause_belongs_to():
    young = Compare(YEAR, ">", date_key(1990), date_key(1991))
    married = Where(PEOPLE, Reaches(path("spouse")))
    assert read(Where(Where(FILMS, Reaches(path("director"), married)), young)) == (
        "the films (whose director is any of the people that have some spouse) and whose year is after 1990"
    )
    assert read(Where(FILMS, Reaches(path("director"), Where(married, young)))) == (
        "the films whose director is any of the people that have some spouse and whose year is after 1990"
    )


def test_rankings():
    in_peru = Where(CITIES, Reaches(path("country"), named("Peru")))
    assert read(Ranked(in_peru, POPULATION, True)) == (
        "the city with the highest population among the cities whose country is Peru"
    )
    assert read(Ranked(CITIES, POPULATION, False, take=3)) == "the 3 cities with the lowest population"
    assert read(Ranked(FILMS, YEAR, True, skip=21)) == "the film with the 22nd latest year"
    assert read(Ranked(FILMS, YEAR, False, take=2, skip=1)) == "the films with the second to third earliest year"
    assert read(Ranked(CITIES, Measure(path("^born in"), "count", PEOPLE), True)) == (
        "the city with the highest number of people that are born in it"
    )


def test_outputs():
    recent = Where(Where(FILMS, BY_SCOTT), Compare(YEAR, ">", date_key(1990), date_key(1991)))
    assert read(recent, "count") == "the number of films whose director is Ridley Scott and whose year is after 1990"
    assert read(Follow(named("X"), path("child")), "count") == "the number of children of X"
    assert read(CITIES, "sum", path("population")) == "the total population of the cities"
    assert read(CITIES, "average", path("mayor", "age")) == "the average mayor's age of the cities"
    assert read(Where(named("Alien"), BY_SCOTT), "exists") == "whether Alien's director is Ridley Scott"
    assert read(Where(named("Alien"), Not(Reaches((), FILMS))), "exists") == "whether Alien is not a film"
    assert read(FILMS, "exists") == "whether there is anything among the films"
