"""Plans read as English. Each node here is its own label."""

import pytest

from kbqa.answer.english import as_question, in_english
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
    reached = staticmethod({Step(Edge("studio", True)): "film", Step(Edge("located in", True), (), True): "place"}.get)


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
        ("is city of", "what X is the city of", "the city of X"),
        ("member of", "what X is a member of", "the members of X"),
        ("is a", "the type of X", "the things whose type is X"),
        ("directed by", "the director of X", "the things directed by X"),
        ("containedby", "what X is contained by", "the things contained by X"),
        ("in language", "the language of X", "the things whose language is X"),
        ("broader", "the broader term of X", "the things whose broader term is X"),
        ("domain includes", "the domain of X", "the things whose domain is X"),
        ("located in the county", "the counties that X is located in", "the things located in the county X"),
        ("borders", "what X borders", "the things that border X"),
        ("starring", "what X stars", "the things that star X"),
        ("rating", "the rating of X", "the things whose rating is X"),
        ("acted in", "what X acted in", "the things that acted in X"),
        ("born in", "what X was born in", "the things born in X"),
        ("award received", "the awards that X received", "the things that received the award X"),
        ("date founded", "the date founded of X", "the things whose date founded is X"),
        ("films in this genre", "the films in the genre X", "the things whose films in this genre include X"),
        ("people born here", "the people born in X", "the things whose people born here include X"),
        ("part of+", "what X is directly or indirectly part of", "the things directly or indirectly part of X"),
    ],
)
def test_one_step(relation, forwards, backwards):
    assert read(Follow(named("X"), path(relation))) == forwards
    assert read(Follow(named("X"), path("^" + relation))) == backwards


@pytest.mark.parametrize(
    ("relation", "question"),
    [
        ("genre", "what is the genre of X?"),
        ("has tags", "what are the tags of X?"),
        ("based on", "what is X based on?"),
        ("flows through", "what does X flow through?"),
        ("award received", "X received which award?"),
    ],
)
def test_questions(relation, question):
    assert as_question("X", relation) == question


def test_sets():
    assert read(Follow(named("X"), path("^studio"))) == "the films whose studio is X"
    assert read(Follow(named("Alien"), path("director", "spouse"))) == "the spouse of the director of Alien"
    assert read(Follow(named("A", "B"), path("director"))) == "the director of A or B"
    assert read(Ends(*path("director"))) == "the directors"
    assert read(Follow(named("X"), path("^actor", "actor"), ("X",))) == (
        "the actors of the things whose actor is X, other than X"
    )
    assert read(Where(Follow(named("X"), path("^director")), Reaches((), FILMS))) == "the films whose director is X"
    assert read(Where(Follow(named("X"), path("^studio")), BY_SCOTT)) == (
        "the films whose studio is X and whose director is Ridley Scott"
    )
    married = Reaches(path("spouse"))
    assert read(Where(Follow(named("X"), path("child")), married)) == "the children of X with a spouse"
    assert read(Where(Follow(named("X"), path("boss", "child")), married)) == (
        "those among (the children of the boss of X) with a spouse"
    )


def test_an_entity_with_its_parts():
    def within(name, onwards="located in+"):
        return AnyOf((Reaches(path("birthplace"), named(name)), Reaches(path("birthplace", onwards), named(name))))

    born = Ends(*path("^birthplace"))
    assert read(Where(born, within("Peru"))) == "the things whose birthplace is Peru or a place in it"
    assert read(Where(Where(born, within("Peru")), Reaches((), PEOPLE)), "count") == (
        "the number of people whose birthplace is Peru or a place in it"
    )
    assert read(Where(PEOPLE, Not(AnyOf((*within("Peru").conditions, within("Chile")))))) == (
        "the people whose birthplace is not Peru or Chile or a place in one of them"
    )
    assert read(Where(named("Ana"), within("Peru", "^narrower+")), "exists") == (
        "whether Ana's birthplace is Peru or anything under it"
    )
    assert read(Where(PEOPLE, within("Lima", "^located in+"))) == (
        "the people whose birthplace is Lima or anything which it is directly or indirectly located in"
    )
    assert read(Where(born, Not(within("Peru")))) == (
        "the things that have a birthplace and whose birthplace is not Peru or a place in it"
    )


@pytest.mark.parametrize(
    ("condition", "clause"),
    [
        (Not(BY_SCOTT), "whose director is not Ridley Scott"),
        (Not(Not(BY_SCOTT)), "whose director is Ridley Scott"),
        (Not(Reaches(path("director"))), "with no director"),
        (Not(Reaches(path("flows through"), named("X"))), "that do not flow through X"),
        (Not(Reaches(path("^likes"), PEOPLE)), "that no person likes"),
        (Not(Reaches(path("^likes"))), "that nothing likes"),
        (Reaches(path("director", "spouse"), named("X")), "whose director's spouse is X"),
        (AnyOf((BY_SCOTT, Reaches((), named("Duel")))), "whose director is Ridley Scott or that are Duel"),
        (Not(AnyOf((BY_SCOTT, Reaches(path("sequel"))))), "whose director is not Ridley Scott and that have no sequel"),
        (Compare(POPULATION, "<=", 2.5), "whose population is at most 2.5"),
        (Not(Compare(POPULATION, ">", 1e6)), "with no population that is more than 1000000"),
        (Compare(Measure(path("actor"), "count"), "<", 3), "with fewer than 3 actors"),
        (Compare(Measure(path("set in"), "count", CITIES), "=", 1), "set in exactly 1 city"),
        (Not(Compare(Measure(path("actor"), "count"), "<", 3)), "whose number of actors is not fewer than 3"),
        (AnyOf((BY_SCOTT, Reaches(path("director"), named("Lee")))), "whose director is Ridley Scott or Lee"),
        (Compare(YEAR, ">", Statistic("min", named("Duel"))), "whose year is after the earliest year of Duel"),
        (Compare(YEAR, "<", Statistic("min", named("Duel"))), "whose year is before that of Duel"),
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
        "the films (whose director is any of the people with a spouse) and whose year is after 1990"
    )
    assert read(Where(FILMS, Reaches(path("director"), Where(married, young)))) == (
        "the films whose director is any of the people that have a spouse and whose year is after 1990"
    )


def test_a_range_names_its_measure_once():
    middling = Where(Where(CITIES, Compare(POPULATION, ">=", 5)), Compare(POPULATION, "<=", 9))
    assert read(middling) == "the cities whose population is at least 5 and at most 9"


def test_rankings():
    in_peru = Where(CITIES, Reaches(path("country"), named("Peru")))
    assert read(Ranked(in_peru, POPULATION, True)) == (
        "the city with the highest population among those whose country is Peru"
    )
    assert read(Ranked(CITIES, POPULATION, False, take=3)) == "the 3 cities with the lowest population"
    assert read(Ranked(FILMS, YEAR, True, skip=21)) == "the film with the 22nd latest year"
    assert read(Ranked(FILMS, YEAR, False, take=2, skip=1)) == "the films with the second to third earliest year"
    assert read(Ranked(CITIES, Measure(path("^born in"), "count", PEOPLE), True)) == (
        "the city that the most people were born in"
    )
    assert (
        read(Ranked(named("Lima", "Cusco"), POPULATION, True))
        == "whichever of Lima and Cusco has the highest population"
    )
    assert read(Ranked(PEOPLE, Measure(path("^author"), "count"), True, skip=1)) == (
        "the person that is the author of the second most things"
    )


def test_outputs():
    assert read(Ranked(CITIES, Measure(path("^home", "child"), "count"), True)) == (
        "the city with the highest number of children of the things that have it as their home"
    )
    recent = Where(Where(FILMS, BY_SCOTT), Compare(YEAR, ">", date_key(1990), date_key(1991)))
    assert read(recent, "count") == "the number of films whose director is Ridley Scott and whose year is after 1990"
    assert read(Follow(named("X"), path("child")), "count") == "the number of children of X"
    assert read(CITIES, "sum", path("population")) == "the total population of the cities"
    assert read(CITIES, "average", path("mayor", "age")) == "the average mayor's age of the cities"
    assert read(Where(named("Alien"), BY_SCOTT), "exists") == "whether Alien's director is Ridley Scott"
    assert read(Where(named("Alien"), Not(Reaches((), FILMS))), "exists") == "whether Alien is not a film"
    assert read(FILMS, "exists") == "whether there are any films"
    assert read(FILMS, "sum", path("total")) == "the combined total of the films"
    assert read(Where(named("Peru"), Reaches(path("^located in"), named("Lima"))), "exists") == (
        "whether Lima is located in Peru"
    )
