"""Oxigraph, running a plan's SPARQL on the same triples, finds what the store finds."""

from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import pyoxigraph as ox
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from small_kb import EX, PREFIXES, SmallKb, load_turtle

from kbqa.answer.english import in_english
from kbqa.plan import (
    AnyOf,
    Compare,
    Edge,
    Ends,
    Follow,
    Measure,
    Named,
    Not,
    Plan,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.store.plans.costs import Costs
from kbqa.store.plans.sparql import to_sparql
from kbqa.terms import XSD, TermKind, date_key

# Typed literals are in canonical form, since Oxigraph rewrites others. Sums of these are exact in any order.
NUMBERS = ["1", "2", "7", "-3", "2.5", '"2"', '"007"', '"1e1"', '"+.5"', '"7"^^:metres', '"2"@en', '"n/a"', '"INF"']
DATES = [
    *('"1994-05-01"^^xsd:date', '"1994"^^xsd:gYear', '"1994-05"^^xsd:gYearMonth', '"-0044-03-15"^^xsd:date'),
    *('"1995-01-01T10:30:15Z"^^xsd:dateTime', '"1994-05-01"', '"1994-12-31 23:59"', '"2001-02-03"^^:day'),
    *('"August 8, 1986"', '"1 May 1994"@en', '"Sept. 30 2001"', '"1994"', '"1994-13-01"', '"1994/5/1/"', '""'),
]
TEXTS = [
    *(r'"say \"hi\""', r'"back\\slash\\"', r'"\\u0022 \\U00000022"', r'"two\nlines\r\t"', '"Łódź 🙂"@pl', '"x"@en-gb'),
    *(r'"\" } UNION { ?answer ?p ?o } #"', '"?answer ."', '"x"', "true"),
]
LINKS = ("p", "q", "r")


def random_graph(random):
    entities = [f":e{index}" for index in range(7)] + ["_:b"]
    lines = ['_:b rdfs:label "Blank" . :e0 :p :e1 . :e1 :p :e0 . :e2 :q :e2 . :e0 a :A . :e1 a :B .']
    objects = dict.fromkeys(LINKS, tuple(entities)) | {"size": NUMBERS, "date": DATES, "note": TEXTS}
    for entity in entities:
        lines.append(f"{entity} a {random.choice((':A', ':B'))} .")
        for relation, choices in objects.items():
            count = random.choice((0, 1, 1, 2, 3)) + (entity == ":e0")
            lines += [f"{entity} :{relation} {end} ." for end in random.sample(choices, count)]
    return "\n".join(lines)


class RandomPlans:
    """Plans of every form, steered by what the store holds so that most have answers."""

    def __init__(self, kb, random):
        self.kb, self.random = kb, random
        self.entities = self.nodes(kb.members("A", "B"))

    def nodes(self, nodes):
        return self.kb.execute(Plan(nodes)).nodes

    def some(self, nodes):
        return tuple(self.random.sample(nodes, min(len(nodes), self.random.choice((1, 1, 2, 4)))))

    def chance(self, probability):
        return self.random.random() < probability

    def path(self, *lengths):
        def edge():
            return Edge(self.kb.node(self.random.choice(LINKS)), self.chance(0.4))

        length = self.random.choice(lengths)
        return tuple(Step(edge(), (edge(),) if self.chance(0.2) else (), self.chance(0.2)) for _ in range(length))

    def values(self):
        return self.kb.path(self.random.choice(("size", "date", "note")))

    def measure(self, depth):
        scale = self.random.choice(("number", "date", "count"))
        if scale == "count":
            return Measure(self.path(0, 1, 1, 1, 2), scale, self.set(depth - 1) if self.chance(0.4) else None)
        return Measure(self.path(0, 0, 1) + self.kb.path("size" if scale == "number" else "date"), scale)

    def set(self, depth):
        """A set of entities."""
        form = self.random.choice(("follow", "where", "where", "ranked") if depth > 0 else ("named", "class", "ends"))
        match form:
            case "named" if self.chance(0.3):
                values = self.values()
                return Follow(Named(self.some(self.nodes(Ends(*values)))), (values[0].reversed(),))
            case "named":
                return Named(self.some(self.entities))
            case "class":
                return self.kb.members(*self.some(["A", "B"]))
            case "ends":
                return Ends(*self.path(1))
        source = self.set(self.random.randrange(depth))
        if form == "follow":
            return Follow(source, self.path(0, 1, 1, 1, 2, 3), self.some(self.entities) if self.chance(0.3) else ())
        if form == "where" and self.chance(0.15):
            path = self.path(1)
            return Where(Ends(path[0].reversed()), self.with_parts(path, source))
        if form == "where":
            return Where(source, self.condition(depth))
        return self.ranked(source, self.measure(depth))

    def ranked(self, source, measure):
        return Ranked(source, measure, self.chance(0.5), self.random.choice((1, 1, 2, 3)), int(self.chance(0.3)))

    def with_parts(self, path, target):
        onwards = self.path(1)[0]._replace(repeated=True)
        return AnyOf((Reaches(path, target), Reaches((*path, onwards), target)))

    def condition(self, depth):
        match self.random.choice(("reaches", "reaches", "value", "compare", "compare", *("not", "any") * (depth > 0))):
            case "reaches" if self.chance(0.2):
                return self.with_parts(self.path(1, 1, 2), self.set(depth - 1))
            case "reaches":
                return Reaches(self.path(0, 1, 1, 2), self.set(depth - 1) if self.chance(0.8) else None)
            case "value":
                values = self.values()
                return Reaches(self.path(0, 1) + values, Named(self.some(self.nodes(Ends(*values)))))
            case "compare":
                return self.compare(self.measure(depth), self.set(depth - 1))
            case "not":
                return Not(self.condition(depth - 1))
        return AnyOf((self.condition(depth - 1), self.condition(depth - 1)))

    def compare(self, measure, others):
        comparator = self.random.choice(("=", "!=", "<", "<=", ">", ">="))
        if self.chance(0.3):
            return Compare(measure, comparator, Statistic(self.random.choice(("max", "min", "average")), others))
        dates = [(date_key(1994), date_key(1995)), (date_key(1994, 5, 1), date_key(1994, 5, 2))]
        bound, until = self.random.choice(dates if measure.scale == "date" else [(1, 2.5), (2, 7), (0, 2)])
        return Compare(measure, comparator, bound, until if self.chance(0.4) else None)

    def plan(self):
        nodes = self.set(self.random.choice((1, 2, 2, 3)))
        output = self.random.choice(("list", "list", "list", "values", "count", "exists", "sum", "average"))
        if output == "values":
            values, own = Follow(nodes, self.values()), Measure((), self.random.choice(("number", "date")))
            dated = Follow(nodes, self.kb.path("date" if own.scale == "date" else "size"))
            test = self.compare(own, dated)
            return Plan(
                self.random.choice((values, self.ranked(dated, own), Where(dated, test), Where(dated, Not(test))))
            )
        if output in ("sum", "average"):
            path = self.path(0, 1) + self.kb.path("size")
            return Plan(nodes, output, path) if self.chance(0.7) else Plan(Follow(nodes, path), output)
        return Plan(nodes, output)


def as_rdf(term):
    if term.kind == TermKind.LITERAL:
        return ox.Literal(term.value, language=term.language, datatype=term.datatype and ox.NamedNode(term.datatype))
    return ox.NamedNode(term.value) if term.kind == TermKind.IRI else "blank"


def open_both(folder, turtle):
    graph = ox.Store()
    graph.load(PREFIXES + turtle, ox.RdfFormat.TURTLE)
    return SmallKb(load_turtle(folder / "kb.db", turtle)), graph


def assert_agreement(kb, graph, plan):
    outcome, query = kb.execute(plan), to_sparql(plan, kb)
    result = graph.query(query)
    if plan.output == "exists":
        assert bool(result) is outcome.value, query
        return outcome
    theirs = ["blank" if isinstance(row["answer"], ox.BlankNode) else row["answer"] for row in result]
    if plan.output == "list":
        assert Counter(theirs) == Counter(as_rdf(info.term) for info in kb.info(outcome.nodes).values()), query
    else:
        expected = [] if outcome.value is None else [pytest.approx(outcome.value)]
        assert [float(answer.value) for answer in theirs] == expected, query
    return outcome


def assert_stored(kb, facts):
    for subject, relation, end in facts:
        assert end in kb.follow([subject], Edge(relation), 100)[subject]


class Numbered:
    reached = staticmethod(lambda step: None)
    node = relation = staticmethod(str)


def test_random_plans_agree(tmp_path_factory):
    tally = Counter()

    @settings(
        max_examples=8,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def check(random):
        kb, graph = open_both(tmp_path_factory.mktemp("graph"), random_graph(random))
        with kb:
            plans = RandomPlans(kb, random)
            for _ in range(50):
                plan = plans.plan()
                outcome = assert_agreement(kb, graph, plan)
                facts = kb.support(plan, outcome.nodes, 20)
                assert_stored(kb, facts)
                assert in_english(plan, Numbered)
                # Sets this small are always read from one side. Arbitrary costs take the compiler down its other paths.
                with patch.object(Costs, "_estimate", lambda *_: random.choice((1, 20, 400, 8000))):
                    assert kb.execute(plan) == outcome
                    assert kb.execute(replace(plan, output="count")).value == len(plans.nodes(plan.nodes))
                tally.update(plans=1, answered=bool(outcome.nodes or outcome.value), supported=bool(facts))

    check()
    assert tally["answered"] > 0.7 * tally["plans"]
    assert tally["supported"] > 0.6 * tally["plans"]


@pytest.fixture(scope="module")
def literals(tmp_path_factory):
    facts = [f":e{index} :value {literal} ." for index, literal in enumerate(NUMBERS + DATES + TEXTS)]
    blanks = '[] rdfs:label "Twin"; :age 3 . [] rdfs:label "Twin"; :age 4 . [] :height 5 . [] :height 5 .'
    kb, graph = open_both(tmp_path_factory.mktemp("literals"), "\n".join([*facts, blanks]))
    with kb:
        yield kb, graph


def test_every_literal_is_named_and_read_alike(literals):
    kb, graph = literals
    values = Ends(*kb.path("value"))
    for node, info in kb.info(kb.execute(Plan(values)).nodes).items():
        assert assert_agreement(kb, graph, Plan(Follow(Named((node,)), kb.path("^value")))).total == 1
        for scale, value in (("number", info.number), ("date", info.date)):
            test = Compare(Measure((), scale), "!=" if value is None else "=", value or 0)
            assert assert_agreement(kb, graph, Plan(Where(Named((node,)), test), "exists")).value is (value is not None)


def test_one_step_is_one_line(literals):
    kb, _ = literals
    assert to_sparql(Plan(Follow(kb.given("e1"), kb.path("value"))), kb) == (
        f"SELECT DISTINCT ?answer WHERE {{ <{EX}e1> <{EX}value> ?answer }}"
    )
    seven = Named(kb.execute(Plan(Follow(kb.given("e2"), kb.path("value")))).nodes)
    assert to_sparql(Plan(Follow(seven, kb.path("^value")), "exists"), kb) == (
        f'PREFIX xsd: <{XSD}>\nASK {{ ?x1 <{EX}value> "7"^^xsd:integer }}'
    )


def test_blank_nodes_are_told_apart_by_their_facts(literals):
    kb, graph = literals
    for twin in kb.execute(Plan(Ends(*kb.path("^age")))).nodes:
        assert assert_agreement(kb, graph, Plan(Follow(Named((twin,)), kb.path("age")))).total == 1
    alike = Named(kb.execute(Plan(Ends(*kb.path("^height")))).nodes[:1])
    assert "other blank nodes may fit this description" in to_sparql(Plan(alike), kb)
