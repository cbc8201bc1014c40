"""What a query may do, its limits, and the formats of its result."""

import csv
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pyoxigraph as ox
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from small_kb import EX, PREFIXES, load_turtle

import kbqa
from kbqa.cli.sparql import sparql
from kbqa.errors import InputError, TooMuchWork
from kbqa.sparql.engine import budget
from kbqa.sparql.query import run_query
from kbqa.sparql.results import spelt
from kbqa.sparql.syntax.parser import Parser
from kbqa.store.reading.sql import SqlStore

P = f"PREFIX : <{EX}> "
FACTS = r"""
:ann :code 01, "1"^^xsd:int, 1.50, 1 ; :salary 90 ; :boss :bob ; rdfs:label "Ann" .
:bob :salary 120 ; :note "=1+1", "-5", "a\t\"b\",\r\n<c> & \\u0041"@en-GB, [ :code 2 ] .
:secret :salary 7 .
"""
RING = "".join(f":n{i} :next :n{(i + 1) % 3000} ." + "\n" for i in range(3000))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    (folder / "hints.toml").write_text('hide = ["salary"]')
    return load_turtle(folder / "kb.db", FACTS + RING, hints=folder / "hints.toml")


@pytest.fixture(scope="module")
def kb(path):
    with kbqa.open(path) as opened:
        yield opened


def column(kb, query):
    return sorted(term.value if term else "" for (term,) in kb.sparql(P + query).rows)


def test_literals_keep_their_text(kb):
    assert column(kb, "SELECT ?v { :ann :code ?v }") == ["01", "1", "1", "1.50"]
    assert column(kb, "SELECT ?v { :ann :code ?v FILTER(?v = 1) }") == ["01", "1", "1"]
    assert column(kb, "SELECT ?v { :ann :code ?v FILTER(sameTerm(?v, 01)) }") == ["01"]
    assert column(kb, "SELECT ?x { ?x :code 1.50 }") == [EX + "ann"]
    assert column(kb, "SELECT ?x { ?x :code 1.5 }") == []
    assert column(kb, 'SELECT ?x { BIND(CONCAT("A", "nn") AS ?l) ?x rdfs:label ?l }') == [EX + "ann"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('IF("a"@en, 1, 2)', "1"),
        ("0 / 2.5", "0"),
        ("1 / 0", ""),
        ("1 / 3", "0.333333333333333333"),
        ('"NaN"^^xsd:double < 1', "false"),
        ('REGEX("b", "[a-c-[b]]") || !REGEX("c", "[a-c-[b]]")', "false"),
        ('REGEX("[&", "^[[&&]+$")', "true"),
        (r'REGEX("a\n", "a$")', "false"),
        ('REGEX("a", "(")', ""),
        ('REPLACE("ab", "(a)", "$12")', "a2b"),
        ("sameTerm(BNODE('a'), BNODE('a')) && !sameTerm(BNODE(), BNODE()) && NOW() = NOW()", "true"),
        ("RAND() < 1 && isIRI(UUID()) && STRLEN(STRUUID()) = 36", "true"),
    ],
)
def test_values_that_the_comparison_with_oxigraph_leaves_open(kb, expression, value):
    assert column(kb, f"SELECT ({expression} AS ?v) {{}}") == [value]


@pytest.mark.parametrize(
    "pattern",
    [
        "?x :salary ?v",
        "?x ?p 90",
        ":bob !:note ?v",
        "VALUES ?p { :salary } ?x ?p ?v",
        ":ann :boss/:salary+ ?v",
        ":ann :boss ?x FILTER EXISTS { ?x :salary [] }",
        "?x :boss* ?y FILTER(STRENDS(STR(?x), 'secret'))",
        "VALUES ?x { :secret 120 } ?x :boss* ?y",
    ],
)
def test_hidden_properties_match_nothing(kb, pattern):
    assert kb.sparql(f"{P} ASK {{ {pattern} }}").boolean is False


def test_describe_follows_blank_nodes_and_hides(kb):
    triples = kb.sparql(P + "DESCRIBE ?x { :ann :boss ?x }").triples
    assert sorted(p.value.removeprefix(EX) for _, p, _ in triples) == ["code", *["note"] * 4]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n  ?s ?p }", "line 2, column 9: expected an object, found '}'"),
        ("SELECT * { ?s ?p 'a }", "column 18: this quote is not closed"),
        ("SELECT * { ?s ex:p ?o }", "prefix ex: is not declared"),
        ("SELECT * { ?s <p> ?o }", "not a full, valid IRI"),
        ("SELECT * { ?s ?p ?o ?a ?b ?c }", "expected '.' or '}'"),
        (r"ASK { FILTER REGEX('1', '\d') }", "not a valid escape"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "neither in GROUP BY"),
        ("ASK { ?s ?p ?o FILTER(COUNT(?o)) }", "only in SELECT"),
        ("ASK { ?s ?p ?o BIND(1 AS ?o) }", "already has a value"),
        ("ASK { FILTER(<urn:f>(1)) }", "not part of SPARQL"),
        ("CONSTRUCT { ?s a/a ?o } {}", "property path"),
        ("", "expected SELECT"),
        ("ASK { SERVICE <urn:x> { ?s ?p ?o } }", "SERVICE is refused"),
        ("SELECT * {} ORDER BY EXISTS { { SELECT * { OPTIONAL { service silent ?x {} } } } }", "SERVICE is refused"),
        ("SELECT * FROM <urn:x> {}", "FROM is refused"),
        ("DESCRIBE <urn:x> FROM NAMED <urn:x>", "FROM is refused"),
        ("LOAD <urn:x>", "LOAD is refused"),
        ("PREFIX : <urn:> DELETE WHERE { ?s ?p ?o }", "DELETE is refused"),
        ("ASK {} ; DROP ALL", "expected the end"),
        pytest.param("ASK " + "{" * 65 + "}" * 65, "nested more than 64", id="deep"),
        pytest.param("ASK {" + "OPTIONAL {}" * 201 + "}", "more than 200 steps", id="steps"),
        pytest.param("ASK {}" + " " * 100_000, "more than 100,000 characters", id="long"),
        pytest.param(f"ASK {{ ?s {'a/' * 99}a {'1,' * 99}1 }}", "2,000 triple patterns", id="many"),
        pytest.param(f"ASK {{ FILTER({'1 + ' * 5000}1) }}", "chains too many", id="chain"),
        ("ASK { FILTER REGEX('a', '((a{999}){999}){999}') }", "too large"),
    ],
)
def test_refusals_name_the_cause(kb, query, message):
    with pytest.raises(InputError) as raised:
        kb.sparql(query)
    assert message in str(raised.value)


def test_what_is_within_the_limits_runs(kb):
    assert kb.sparql("ASK { FILTER" + "(" * 63 + "true" + ")" * 63 + "}").boolean
    assert kb.sparql("ASK {" + "FILTER EXISTS {" * 63 + "}" * 64).boolean
    assert column(kb, f"SELECT ?x {{ :n0 {':next/' * 499}:next ?x }}") == [EX + "n500"]
    assert column(kb, f"SELECT ?x {{ {'OPTIONAL { :ann :boss ?x } ' * 200} }}") == [EX + "bob"]
    assert column(kb, "SELECT ?x { ?x rdfs:label ?l FILTER(?l != 'SERVICE') } # FROM") == [EX + "ann"]


CUBE = "?a :next ?b . ?c :next ?d . ?e :next ?f"


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT (COUNT(*) AS ?n) {{ {CUBE} }}",
        f"ASK {{ {CUBE} FILTER(?a = 1) }}",
        f"SELECT ?a {{ {CUBE} }} ORDER BY ?f LIMIT 1",
        f"SELECT ?a {{ {CUBE} }} OFFSET 99999999999",
        "SELECT (COUNT(*) AS ?n) { ?a :next* ?b . ?b :next* ?c }",
        "SELECT (COUNT(*) AS ?n) {" + "".join(f" VALUES ?v{i} {{ 1 2 3 4 5 }}" for i in range(20)) + "}",
        f"ASK {{ FILTER REGEX('{'a' * 60}!', '^(a|aa)+$') }}",
        f"ASK {{ FILTER(REPLACE('{'a' * 60}!', '^(a|aa)+$', '')) }}",
    ],
    ids=["count", "filter", "sort", "offset", "paths", "values", "regex", "replace"],
)
def test_the_time_limit_stops_any_thread(kb, query):
    start = time.process_time()
    with ThreadPoolExecutor(1) as pool, pytest.raises(TooMuchWork, match=r"0\.2 seconds"):
        pool.submit(kb.sparql, P + query, timeout=0.2).result()
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT * {{ {CUBE} }}",
        f"SELECT ?a {{ {CUBE} }} ORDER BY ?f",
        f"SELECT (COUNT(DISTINCT *) AS ?n) {{ {CUBE} }}",
        f"SELECT (GROUP_CONCAT(?a) AS ?n) {{ {CUBE} }}",
        f"SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT ?d ?f {{ {CUBE} }} }}",
        f"CONSTRUCT {{ [] :p ?a }} {{ {CUBE} }}",
        "ASK { BIND('aaaaaaaaaa' AS ?v0)"
        + "".join(f"BIND(REPLACE(?v{i}, 'a', ?v0) AS ?v{i + 1})" for i in range(9))
        + "}",
        "ASK { BIND('a' AS ?v0)" + "".join(f"BIND(CONCAT(?v{i}, ?v{i}) AS ?v{i + 1})" for i in range(50)) + "}",
    ],
    ids=["rows", "sort", "count", "concat", "distinct", "construct", "replace", "doubling"],
)
def test_memory_is_bounded(kb, query, monkeypatch):
    monkeypatch.setattr(budget, "MAX_BYTES", 2**20)
    with pytest.raises(TooMuchWork, match="1 MB of memory"):
        kb.sparql(P + query)


def test_a_result_is_whole_or_refused(kb):
    assert len(kb.sparql(P + "SELECT * { :ann :code ?v }", limit=4).rows) == 4
    assert len(kb.sparql(f"{P} SELECT * {{ {CUBE} FILTER(?a != ?f) }} LIMIT 4", limit=4).rows) == 4
    for query in ("SELECT * { :ann :code ?v }", "CONSTRUCT WHERE { :ann :code ?v }", "DESCRIBE :ann"):
        with pytest.raises(TooMuchWork, match="more than 3 rows"):
            kb.sparql(P + query, limit=3)


def test_a_limit_ends_a_subquery_early(kb):
    assert len(kb.sparql(f"{P} SELECT * {{ SELECT ?a {{ {CUBE} }} }} LIMIT 2", timeout=5).rows) == 2


def test_each_back_end_stops_in_time_and_goes_on(new_place, tmp_path):
    (tmp_path / "ring.ttl").write_text(PREFIXES + RING)
    with kbqa.load(tmp_path / "ring.ttl", new_place()) as kb:
        with pytest.raises(TooMuchWork, match=r"0\.2 seconds"):
            kb.sparql(f"{P} SELECT (COUNT(*) AS ?n) {{ {CUBE} }}", timeout=0.2)
        chain = " ".join(f"OPTIONAL {{ ?v{i} :next ?v{i + 1} }}" for i in range(1, 12))
        assert column(kb, f"SELECT (COUNT(DISTINCT ?v12) AS ?n) {{ ?v0 :next ?v1 {chain} }}") == ["3000"]
        assert kb.export(io.BytesIO()) == 3000


def test_threads_get_their_own_answers(kb):
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda i: column(kb, f"SELECT ?y {{ :n{i} :next ?x OPTIONAL {{ ?x :next ?y }} }}"), range(200))
    assert list(found) == [[f"{EX}n{i + 2}"] for i in range(200)]


def test_a_load_during_a_query_is_seen_whole(tmp_path, monkeypatch):
    with SqlStore(load_turtle(tmp_path / "kb.db", ":a :p 1; :q 1 .")) as store:
        info = store.info

        def loading_once(nodes):
            monkeypatch.setattr(store, "info", info)
            load_turtle(tmp_path / "kb.db", ":a :p 2; :q 2 .")
            return info(nodes)

        monkeypatch.setattr(store, "info", loading_once)
        assert len(run_query(store, P + "SELECT * { { :a :p ?x FILTER(?x > 0) } UNION { :a :q ?x } }").rows) == 4


PIECES = """SELECT * ?x ?y { } ( ) [ ] . ; , :ann :code a 1 -1.5 "a" @en ^^ + - / | ^ ! ? = < && FILTER
OPTIONAL UNION MINUS BIND AS VALUES UNDEF EXISTS NOT IN COUNT SUM DISTINCT GROUP ORDER BY LIMIT STR REGEX _:b GRAPH"""
VALID = [
    "SELECT ?x ( SUM ( ?y ) AS ?z ) { ?x :code + ?y FILTER ( REGEX ( STR ( ?y ) , '1' ) ) } GROUP BY ?x ORDER BY ?z",
    "CONSTRUCT { ?x a [ a ?y ] } { VALUES ?x { :ann } OPTIONAL { ?x :code ?y } BIND ( - ?y / 2 AS ?z ) } LIMIT 1",
]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(VALID),
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 1), st.sampled_from(PIECES.split())), max_size=2),
)
def test_a_mistyped_query_runs_or_is_refused(kb, query, edits):
    words = query.split()
    for place, replaced, piece in edits:
        words[place : place + replaced] = [piece]
    try:
        assert kb.sparql(P + " ".join(words)).serialize()
    except InputError as error:
        assert edits and "line 1, column" in str(error)


@pytest.mark.parametrize("format", ["json", "xml", "tsv"])
def test_results_read_back_exactly(kb, format):
    result = kb.sparql(P + "SELECT ?x ?v ?none { ?x :code|:note ?v }")
    syntax = ox.QueryResultsFormat.from_media_type(result.formats[format])
    read = [[term and str(term) for term in row] for row in ox.parse_query_results(result.serialize(format), syntax)]
    assert len(read) == 9 and read == [[term and spelt(term) for term in row] for row in result.rows]
    assert bool(ox.parse_query_results(kb.sparql("ASK {}").serialize(format), syntax))


def test_csv_holds_no_formula(kb):
    text = kb.sparql(P + "SELECT ?v { :bob :note ?v FILTER isLiteral(?v) } ORDER BY ?v").serialize("csv").decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["v"], ["-5"], ["'=1+1"], ['a\t"b",\r\n<c> & \\u0041']]


def test_graph_results(kb):
    for query, size in (("CONSTRUCT { ?x :has [ :value ?v ] } { ?x :note ?v }", 8), ("DESCRIBE :nobody", 0)):
        result = kb.sparql(P + query)
        for format, media_type in result.formats.items():
            assert len(set(ox.parse(result.serialize(format), ox.RdfFormat.from_media_type(media_type)))) == size
    with pytest.raises(InputError, match="one of turtle"):
        result.serialize("csv")


def test_an_endpoint_is_sent_no_comment_or_escape_to_misread():
    parser = Parser(r'PREFIX : <urn:> ASK { ?s :p "\u0022 }", -1 # \u000A SERVICE' + "\nFILTER(?s<:q) }")
    parser.query()
    assert parser.tokens.portable_text() == r'PREFIX : <urn:> ASK { ?s <urn:p> "\" }", -1 FILTER(?s< <urn:q>) }'


def test_the_command(path, tmp_path):
    def run(*arguments, **options):
        result = CliRunner().invoke(sparql, ["--kb", str(path), *arguments], catch_exceptions=False, **options)
        return result.stdout

    query = P + r"SELECT ?l ?x { ?x rdfs:label ?n BIND(CONCAT(?n, '\u001B') AS ?l) }"
    assert run(query).splitlines() == ["l        x", f"-------  {'-' * 24}", rf"Ann\x1b  <{EX}ann>"]
    (tmp_path / "q.rq").write_text(query, encoding="utf-8-sig")
    assert run("--file", str(tmp_path / "q.rq")) == run(input=query) == run("-", input=query) == run(query)
    assert json.loads(run(query, "--json"))["head"] == {"vars": ["l", "x"]}
    assert run("ASK {}") == "yes\n"
    assert run(P + "CONSTRUCT WHERE { ?x :boss ?y }", "--format", "nt") == f"<{EX}ann> <{EX}boss> <{EX}bob> .\n"
