"""Our SPARQL engine finds what Oxigraph finds on the same triples."""

import itertools
import random
from collections import Counter

import pyoxigraph as ox
import pytest
from small_kb import EX, PREFIXES, SmallKb, load_turtle
from test_sparql_agreement import RandomPlans, random_graph

from kbqa.kb_loader import load
from kbqa.sparql.engine import budget
from kbqa.sparql.query import run_query
from kbqa.store.plans.sparql import to_sparql
from kbqa.terms import XSD, Term, TermKind

PROLOGUE = f"PREFIX : <{EX}> PREFIX xsd: <{XSD}> "
ENTITIES = [f":e{index}" for index in range(6)]
# In canonical form, since Oxigraph rewrites other literals.
VALUES = ["1", "2", "7", "-3", "2.5", '"a"', '"b"', '"Ab"@en', "true", '"1994-05-01"^^xsd:date']
VARIABLES = ["?a", "?b", "?c", "?d"]


def open_both(folder, turtle, place=None):
    graph = ox.Store()
    graph.load(PREFIXES + turtle, ox.RdfFormat.TURTLE)
    (folder / "facts.ttl").write_text(PREFIXES + turtle, encoding="utf-8")
    load([folder / "facts.ttl"], place := place or folder / "kb.db")
    return SmallKb(place), graph


def comparable(term):
    """Engines may name blank nodes, and spell a computed number, as they like."""
    if isinstance(term, ox.Literal):
        plain = term.language or term.datatype.value == XSD + "string"
        term = Term(TermKind.LITERAL, term.value, None if plain else term.datatype.value, term.language)
    elif isinstance(term, ox.NamedNode | ox.BlankNode):
        term = Term(TermKind.IRI if isinstance(term, ox.NamedNode) else TermKind.BLANK, term.value)
    if term and term.datatype in (XSD + "double", XSD + "float", XSD + "decimal"):
        return term._replace(value=f"{float(term.value) + 0:.12g}")
    return term and ("blank" if term.kind == TermKind.BLANK else term)


def both_results(kb, graph, query):
    ours, theirs = run_query(kb, PROLOGUE + query), graph.query(PROLOGUE + query)
    if ours.form == "ask":
        return [ours.boolean], [bool(theirs)]
    rows = ours.rows or ours.triples
    expected = [[row[name] for name in ours.variables] for row in theirs] if ours.form == "select" else set(theirs)
    return ([tuple(map(comparable, row)) for row in side] for side in (rows, expected))


class RandomQueries:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.fresh = (f"?v{number}" for number in itertools.count())

    def pick(self, *choices):
        return self.random.choice(choices)

    def graph(self):
        nodes = [*ENTITIES, "_:b"]
        ends = {":p": nodes, ":q": nodes, ":r": VALUES}
        return "".join(
            f"{node} {relation} {end} ."
            for node in nodes
            for relation, choices in ends.items()
            for end in self.random.sample(choices, self.pick(0, 1, 1, 2, 3))
        ).replace(" .", " .\n") + " ".join(f"{entity} a :C ." for entity in ENTITIES)

    def node(self):
        return self.pick(*VARIABLES * 6, *ENTITIES)

    def path(self, depth):
        if depth == 0:
            return self.pick(":p", ":q", "^:p", "^:q")
        one, other = self.path(depth - 1), self.path(self.random.randrange(depth))
        return self.pick(f"({one}/{other})", f"({one}|{other})+", f"({one})+", f"({one})*", f"({one})?", f"^({one})")

    def triple(self):
        verb = self.pick(":p", ":p", ":q", ":q", ":r", ":r", "?e", self.path(1), self.path(2), "!(:p|a)")
        return f"{self.node()} {verb} {self.pick(*VARIABLES * 8, *VALUES) if verb == ':r' else self.node()} ."

    def condition(self, depth):
        one, other = self.pick(*VARIABLES), self.pick(*VARIABLES, *ENTITIES[:2], *VALUES[:3])
        if depth and self.random.random() < 0.5:
            inner = f"{self.triple()} {self.pick('', self.triple(), f'FILTER({self.condition(0)})')}"
            first, second = self.condition(depth - 1), self.condition(0)
            return self.pick(
                f"EXISTS {{ {inner} }}",
                f"NOT EXISTS {{ {inner} }}",
                f"({first} || {second})",
                f"!({first} && {second})",
            )
        return self.pick(f"{one} != {other}", f"{one} = {other}", f"BOUND({one})", f"isIRI({one})", f"{one} + 1 > 2")

    def group(self, depth):
        elements = [self.triple(), *(self.element(depth) for _ in range(self.pick(0, 1, 1, 2, 3)))]
        return f"{{ {' '.join(elements)} }}"

    def element(self, depth):
        match self.pick("triple", "triple", "filter", "bind", "values", *("nested",) * 5 * (depth > 0)):
            case "triple":
                return self.triple()
            case "filter":
                return f"FILTER({self.condition(2)})"
            case "bind":
                return (
                    f"BIND({self.pick('?a', '?b + 1', 'COALESCE(?c, ?d, 7)', self.condition(0))} AS {next(self.fresh)})"
                )
            case "values":
                rows = (f"({self.pick(*ENTITIES, 'UNDEF')} {self.pick(*ENTITIES, 'UNDEF', 'UNDEF')})" for _ in range(4))
                return f"VALUES ({' '.join(self.random.sample(VARIABLES, 2))}) {{ {' '.join(rows)} }}"
        inner, other = self.group(depth - 1), self.group(depth - 1)
        return self.pick(
            *[f"OPTIONAL {inner}"] * 2, f"MINUS {inner}", f"{inner} UNION {other}", inner, f"{{ {self.select(inner)} }}"
        )

    def select(self, group):
        one, other = self.random.sample(VARIABLES, 2)
        count = f"(COUNT({self.pick('*', other, f'DISTINCT {other}')}) AS {next(self.fresh)})"
        return self.pick(
            f"SELECT * {group}",
            f"SELECT {one} {other} {group}",
            f"SELECT DISTINCT {one} {other} {group}",
            f"SELECT {one} {count} {group} GROUP BY {one}",
            f"SELECT {one} {count} {group} GROUP BY {one} HAVING (COUNT(*) > 1)",
            f"SELECT {count} {group}",
            f"SELECT {one} {{ {group} FILTER(isIRI({one})) }} ORDER BY DESC({one}) OFFSET 1 LIMIT 3",
        )

    def query(self):
        group = self.group(2)
        return self.pick(*[self.select(group)] * 8, f"ASK {group}", f"CONSTRUCT {{ ?a :s ?b . ?c :t 1 }} {group}")


@pytest.mark.parametrize("seed", range(2))
def test_random_queries_agree(tmp_path, new_place, monkeypatch, seed):
    if seed % 2:  # Small data must meet the seams between batches too.
        monkeypatch.setattr(budget, "_FIRST_BATCH", 3)
    queries, answered = RandomQueries(seed), 0
    kb, graph = open_both(tmp_path, queries.graph(), new_place())
    with kb:
        for _ in range(100):
            ours, theirs = both_results(kb, graph, query := queries.query())
            assert Counter(ours) == Counter(theirs), query
            answered += bool(ours)
    assert answered > 50


@pytest.mark.parametrize("seed", range(2))
def test_the_queries_that_ask_shows_give_its_answers(tmp_path, seed):
    chance = random.Random(seed)
    with SmallKb(load_turtle(tmp_path / "kb.db", random_graph(chance))) as kb:
        plans = RandomPlans(kb, chance)
        for plan in (plans.plan() for _ in range(40)):
            outcome, result = kb.execute(plan), run_query(kb, query := to_sparql(plan, kb))
            if plan.output == "exists":
                assert result.boolean is outcome.value, query
            elif plan.output == "list":
                assert Counter(result.rows) == Counter((info.term,) for info in kb.info(outcome.nodes).values()), query
            else:
                expected = [] if outcome.value is None else [pytest.approx(outcome.value)]
                assert [float(term.value) for (term,) in result.rows] == expected, query


OPERANDS = [
    *("0", "2", "-7", "2.5", "-2.5", "1.5e0", '"0.5"^^xsd:float', '"NaN"^^xsd:double', '"-INF"^^xsd:double', "true"),
    *('""', '"a"', '"Łab c"', '"12"', '"1e2"', '"a"@en', '"banana"@en', '"a"@en-gb', '"en"', ":e0", '"x"^^:other'),
    *(
        '"1994-05-01"^^xsd:date',
        '"-0044-03-15"^^xsd:date',
        '"1994"^^xsd:gYear',
        '"1995-01-01T10:30:15.5Z"^^xsd:dateTime',
    ),
    *('"1995-01-01T12:00:15.5+01:30"^^xsd:dateTime', "UNDEF"),
]
UNARY = (
    "STR LANG DATATYPE ABS CEIL FLOOR ROUND STRLEN UCASE LCASE ENCODE_FOR_URI YEAR MONTH DAY HOURS MINUTES SECONDS"
    " TIMEZONE TZ MD5 SHA1 SHA256 SHA384 SHA512 isIRI isBlank isLiteral isNumeric xsd:string xsd:boolean xsd:integer"
    " xsd:decimal xsd:float xsd:double xsd:dateTime xsd:date - + !"
)
BINARY = "LANGMATCHES CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLANG STRDT sameTerm SUBSTR CONCAT COALESCE REGEX"
EXPRESSIONS = [
    *(f"{name}(?x)" for name in UNARY.split()),
    *(f"{name}(?x, ?y)" for name in BINARY.split()),
    *(f"?x {sign} ?y" for sign in ("=", "!=", "<", ">", "+", "-", "*", "/", "&&", "||")),
    *(
        "?x IN (?y, 2)",
        "?x NOT IN (?y)",
        "IF(?x, ?y, 1)",
        "SUBSTR(?x, 2, ?y)",
        "?x -1 * 2",
        'REPLACE(?x, "(a)|(z)", "$2[$1]")',
    ),
    *(r'REGEX(?x, "^\\p{Lu}[a-c]. .$")', 'REGEX(?x, "^B A N", "ix")', 'REGEX(?x, ".", "q")'),
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    turtle = ":e0 :r 1, 2, 2.5; :p :e1; :list (1 2) . :e1 :r 7, 1; :p [ :r 'a' ] . :e2 :r 'b', 3; :p :e0 ."
    kb, graph = open_both(tmp_path_factory.mktemp("small"), turtle)
    with kb:
        yield kb, graph


def oxigraph_departs(expression, x, y):
    """Where Oxigraph 0.5 does not follow SPARQL 1.1, or adds to it."""
    given = [term for term in (x, y) if term]
    match expression:
        case "STR(?x)" | "xsd:string(?x)":  # It respells numbers.
            return x.datatype == XSD + "double"
        case "!(?x)" | "?x && ?y" | "?x || ?y" | "IF(?x, ?y, 1)":  # A text with a language has no truth value.
            return any(term.language for term in given)
        case "?x < ?y" | "?x > ?y":
            return x == y or any(term.value == "nan" for term in given)
        case "?x - ?y":
            return x.datatype in (XSD + "date", XSD + "dateTime")
        case "?x / ?y":
            return x.value == "0"
        case "STRLANG(?x, ?y)":  # It wants a registered form of tag.
            return y.value == "a"
    return False


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_functions_agree(small, expression):
    tables = " ".join(f"VALUES {name} {{ {' '.join(OPERANDS)} }}" for name in ("?x", "?y") if name in expression)
    ours, theirs = both_results(*small, f"SELECT ?x ?y ({expression} AS ?z) {{ {tables} }}")
    differing = {(x, y) for x, y, _ in set(ours) ^ set(theirs)}
    assert not [operands for operands in differing if not oxigraph_departs(expression, *operands)]
    assert any(value for *_, value in ours)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?x (SUM(?v) AS ?s) (AVG(?v) AS ?a) { ?x :r ?v FILTER(isIRI(?x)) } GROUP BY ?x ORDER BY ?x",
        "SELECT (MIN(?v) AS ?l) (MAX(?v) AS ?h) (SUM(DISTINCT ?v) AS ?s) { ?x :r ?v FILTER(isNumeric(?v)) }",
        "SELECT (MAX(?v) AS ?h) (SUM(?v) AS ?s) (COUNT(?v) AS ?n) (GROUP_CONCAT(?v) AS ?t) { :e1 :list ?v }",
        "SELECT (STRLEN(GROUP_CONCAT(STR(?v); separator='--')) AS ?n) { :e0 :r ?v }",
        "SELECT ?k (COUNT(DISTINCT *) AS ?n) { ?x :r ?v } GROUP BY (isNumeric(?v) AS ?k) ORDER BY DESC(COUNT(*))",
        "SELECT ?v ?x { ?x :r ?v FILTER(isNumeric(?v)) } ORDER BY ?v DESC(?x) LIMIT 4",
        "SELECT DISTINCT ?v { ?x :r ?v FILTER(isNumeric(?v)) } ORDER BY (-?v) LIMIT 3 OFFSET 1",
        "SELECT ?v { [ :list (1 ?v) ; :r 1, 2 ;; ] }",
        "SELECT ?v { ?x :p/:p [ :r ?v ] } ORDER BY ?v VALUES ?x { :e0 }",
        "SELECT ?x { ?x :r ?v FILTER NOT EXISTS { { ?y :r ?w FILTER(?w > ?v) } UNION { ?x :p :e0 } } ?x :p [] }",
        "SELECT ?x { :e0 !(:r|:list|^:r) ?x } ORDER BY ?x",
        "SELECT * { GRAPH ?g { ?s ?p ?o } }",
        "BASE <http://example.org/a/b> SELECT ?v (IRI('c') AS ?i) { <../e2> :p ?v }",
        "SELECT (COUNT(*) AS ?n) { ?x :p* ?y }",
        "CONSTRUCT WHERE { :e2 :p ?x }",
    ],
)
def test_queries_agree_in_order(small, query):
    ours, theirs = both_results(*small, query)
    assert ours == theirs
