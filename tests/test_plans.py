"""What each form of plan yields, which facts support it, and how much work it takes."""

import pytest
from small_kb import EX, SmallKb, load_turtle

from kbqa.errors import TooMuchWork
from kbqa.plan import AnyOf, Compare, Ends, Follow, Measure, Named, Not, Plan, Ranked, Reaches, Statistic, Where
from kbqa.store.plans.sparql import to_sparql
from kbqa.terms import date_key

FACTS = """
:alien a :Film; :director :scott; :minutes 117; :released "1979-05-25"^^xsd:date; :actor :weaver, :holm; :fee 0.1 .
:runner a :Film; :director :scott; :minutes "117"; :released "June 25, 1982"; :actor :ford; :fee 0.2 .
:aliens a :Film; :director :cameron; :minutes 137, 154; :released "1986"^^xsd:gYear; :actor :weaver .
:avatar a :Film; :minutes "162"^^:duration; :actor :weaver .
:duel a :Short; :minutes "unknown" .
:cameron :directed :avatar; :born :kapuskasing .
:scott :born :shields .
:shields :in :england . :england :in :uk . :uk :in :europe .
:kapuskasing :in :canada . :canada :in :commonwealth . :commonwealth :in :canada .
"""


@pytest.fixture(scope="module")
def kb(new_place):
    with SmallKb(load_turtle(new_place(), FACTS)) as store:
        yield store


@pytest.fixture
def films(kb):
    return kb.members("Film")


@pytest.fixture
def minutes(kb):
    return Measure(kb.path("minutes"), "number")


def answers(kb, nodes):
    return " ".join(sorted(kb.names(kb.execute(Plan(nodes)).nodes)))


def facts(kb, plan, limit=20):
    return [" ".join(kb.names(fact)) for fact in kb.support(plan, kb.execute(plan).nodes, limit)]


@pytest.mark.parametrize(
    ("start", "path", "expected"),
    [
        ("alien", "director", "scott"),
        ("scott", "^director", "alien runner"),
        ("cameron", "^director|directed", "aliens avatar"),
        ("weaver", "^actor director born", "kapuskasing shields"),
        ("shields", "in+", "england europe uk"),
        ("canada", "in+", "canada commonwealth"),
        ("europe", "^in+ ^born", "scott"),
        ("duel", "director", ""),
    ],
)
def test_follow(kb, start, path, expected):
    assert answers(kb, Follow(kb.given(start), kb.path(path))) == expected


def test_other_sets(kb):
    assert answers(kb, kb.members("Film", "Short")) == "alien aliens avatar duel runner"
    assert answers(kb, Ends(*kb.path("director"))) == "cameron scott"
    assert answers(kb, Follow(kb.given("holm"), kb.path("^actor actor"), kb.given("holm").nodes)) == "weaver"
    assert answers(kb, kb.given("ford", "ford")) == "ford"
    assert answers(kb, Named(())) == ""


def test_conditions(kb, films):
    by_scott = Reaches(kb.path("director"), kb.given("scott"))
    with_weaver = Reaches(kb.path("actor"), kb.given("weaver"))
    assert answers(kb, Where(Where(films, by_scott), with_weaver)) == "alien"
    assert answers(kb, Where(films, Not(by_scott))) == "aliens avatar"
    assert answers(kb, Where(films, Not(Reaches(kb.path("director"))))) == "avatar"
    assert answers(kb, Where(films, AnyOf((by_scott, Reaches((), kb.given("avatar")))))) == "alien avatar runner"
    assert answers(kb, Where(films, Reaches(kb.path("director born in+"), kb.given("uk")))) == "alien runner"
    assert answers(kb, Where(films, AnyOf(()))) == ""


@pytest.mark.parametrize(
    ("comparator", "expected"),
    [
        ("=", "runner"),
        ("!=", "alien aliens"),
        ("<", "alien"),
        ("<=", "alien runner"),
        (">", "aliens"),
        (">=", "aliens runner"),
    ],
)
def test_a_year_is_a_period(kb, films, comparator, expected):
    released = Measure(kb.path("released"), "date")
    assert answers(kb, Where(films, Compare(released, comparator, date_key(1982), date_key(1983)))) == expected


def test_comparisons(kb, films, minutes):
    assert answers(kb, Where(films, Compare(minutes, "=", 117))) == "alien runner"
    assert answers(kb, Where(films, Compare(minutes, ">", Statistic("max", kb.given("aliens"))))) == "avatar"
    assert answers(kb, Where(films, Compare(minutes, "<", Statistic("average", films)))) == "alien aliens runner"
    assert answers(kb, Where(films, Compare(minutes, ">", Statistic("min", kb.given("duel"))))) == ""
    assert answers(kb, Where(films, Compare(Measure(kb.path("director"), "count"), "=", 0))) == "avatar"
    others = Measure(kb.path("actor"), "count", kb.given("holm", "ford"))
    assert answers(kb, Where(films, Compare(others, ">=", 1))) == "alien runner"


def test_ranking(kb, films, minutes):
    assert kb.names(kb.execute(Plan(Ranked(films, minutes, descending=True, take=2))).nodes) == ["avatar", "aliens"]
    assert answers(kb, Ranked(kb.members("Film", "Short"), minutes, descending=False)) == "alien runner"
    assert answers(kb, Ranked(films, minutes, descending=False, take=2)) == "alien runner"
    assert answers(kb, Ranked(films, minutes, descending=False, skip=1)) == "aliens"
    assert answers(kb, Ranked(films, minutes, descending=False, skip=3)) == ""
    assert answers(kb, Ranked(Ends(*kb.path("actor")), Measure(kb.path("^actor"), "count"), True)) == "weaver"


def test_values(kb, films):
    def value(*plan):
        return repr(kb.execute(Plan(*plan), limit=1).value)

    assert value(Follow(films, kb.path("actor")), "count") == "3"
    assert (value(films, "exists"), value(Named(()), "exists")) == ("True", "False")
    assert value(films, "sum", kb.path("minutes")) == "687"
    assert value(films, "average", kb.path("minutes")) == "137.4"
    assert value(films, "sum", kb.path("fee")) == "0.3"
    assert value(kb.given("duel"), "sum", kb.path("minutes")) == "None"
    # Both of Scott's films lead to both fees.
    assert value(films, "sum", kb.path("director ^director fee")) == "0.6"


@pytest.mark.parametrize("limit", [0, 2, 4, 9])
def test_a_cut_list_keeps_its_total(kb, films, limit):
    outcome = kb.execute(Plan(films), limit)
    assert (outcome.nodes, outcome.total) == (kb.execute(Plan(films)).nodes[:limit], 4)


def test_support_runs_from_the_start_in_stored_direction(kb):
    plan = Plan(Follow(kb.given("ford"), kb.path("^actor director born")))
    assert facts(kb, plan) == ["runner actor ford", "runner director scott", "scott born shields"]
    assert facts(kb, plan, limit=1) == ["runner actor ford"]
    plan = Plan(Follow(kb.given("cameron"), kb.path("^director|directed")))
    assert sorted(facts(kb, plan)) == ["aliens director cameron", "cameron directed avatar"]


def test_support_of_conditions_and_values(kb, films, minutes):
    assert facts(kb, Plan(Ranked(films, minutes, descending=True))) == ["avatar type Film", "avatar minutes 162"]
    longer = Compare(minutes, ">", Statistic("max", kb.given("alien")))
    assert facts(kb, Plan(Where(kb.given("avatar"), longer), "exists")) == ["avatar minutes 162", "alien minutes 117"]
    inside = Plan(Where(kb.given("shields"), Reaches(kb.path("in+"), kb.given("europe"))), "exists")
    assert facts(kb, inside) == ["shields in england", "england in uk", "uk in europe"]
    total = Plan(kb.given("aliens"), "sum", kb.path("minutes"))
    assert sorted(facts(kb, total)) == ["aliens minutes 137", "aliens minutes 154"]


def within(kb, relation, onwards, name):
    """What `relation` ties to an entity or to any of its parts."""
    choices = (Reaches(kb.path(path), kb.given(name)) for path in (relation, f"{relation} {onwards}+"))
    return Where(Ends(*kb.path("^" + relation)), AnyOf(tuple(choices)))


def test_support_leaves_out_facts_that_lead_elsewhere(kb):
    assert facts(kb, Plan(within(kb, "actor", "in", "holm"))) == ["alien actor holm"]
    assert facts(kb, Plan(within(kb, "born", "in", "uk"))) == [
        "scott born shields",
        "shields in england",
        "england in uk",
    ]


def test_sparql_for_an_entity_with_its_parts_is_one_chain(kb):
    assert to_sparql(Plan(within(kb, "born", "in", "uk")), kb).replace(EX, "").splitlines()[1:-1] == [
        "  ?x1 <in>* <uk> .",
        "  ?answer <born> ?x1 .",
    ]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    people = "".join(f":p{n} a :Person; :in :land; :home :h{n // 2}; :boss :p{n // 10} ." for n in range(4000))
    with SmallKb(load_turtle(tmp_path_factory.mktemp("crowd") / "kb.db", people)) as store:
        yield store


def test_plans_start_from_the_small_side(crowd):
    people, residents = crowd.members("Person"), Follow(crowd.given("land"), crowd.path("^in"))
    at_home = [Reaches(crowd.path("home"), crowd.given(home)) for home in ("h7", "h9")]
    in_land = Reaches(crowd.path("in"), crowd.given("land"))
    for nodes, count in [
        (Where(people, at_home[0]), 2),
        (Where(residents, at_home[0]), 2),
        (Where(Where(people, in_land), at_home[0]), 2),
        (Where(people, AnyOf(tuple(at_home))), 4),
        (Where(crowd.given("p5"), in_land), 1),
        (Where(crowd.given("land"), Reaches(crowd.path("^in home"), crowd.given("h1999"))), 1),
        (Where(crowd.given("p3999"), Reaches(crowd.path("boss+"), crowd.given("p0"))), 1),
        (Where(crowd.given("p0"), Reaches(crowd.path("^boss+"), crowd.given("p3999"))), 1),
    ]:
        assert crowd.execute(Plan(nodes, "count"), work=200).value == count


def test_an_entity_with_its_parts_is_read_from_the_entity(crowd):
    staff = within(crowd, "boss", "boss", "p39")
    typed = Where(staff, Reaches((), crowd.members("Person")))
    for nodes in (staff, typed, Where(crowd.members("Person"), staff.condition)):
        assert crowd.execute(Plan(nodes, "count"), work=2000).value == 110


def test_a_count_is_whole_or_refused(crowd):
    homes = Plan(Follow(crowd.members("Person"), crowd.path("home")), "count")
    with pytest.raises(TooMuchWork):
        crowd.execute(homes, work=200)
    assert crowd.execute(homes, limit=5).value == 2000
