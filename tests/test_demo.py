import pyoxigraph
import pytest

import kbqa
from kbqa import demo_file
from kbqa.terms import RDFS

DEMO = "http://example.org/kbqa/demo/"


@pytest.fixture(scope="module")
def select():
    graph = pyoxigraph.Store()
    for source in demo_file.SOURCES:
        graph.load(path=source)
    prefixes = {"": DEMO, "rdfs": RDFS}
    return lambda query: [tuple(term.value for term in row) for row in graph.query(query, prefixes=prefixes)]


def test_everything_mentioned_has_a_label(select):
    query = "SELECT ?x {{ {{ ?x ?p ?o }} UNION {{ ?s ?x ?o }} UNION {{ ?s ?p ?x }} {} {} }}"
    ours = "FILTER(STRSTARTS(STR(?x), STR(:)))"
    assert select(query.format(ours, "FILTER NOT EXISTS { ?x rdfs:label ?label }")) == []


@pytest.mark.parametrize(("end", "declared"), [("?s", "rdfs:domain"), ("?o", "rdfs:range")])
def test_facts_keep_to_the_schema(select, end, declared):
    query = f"""SELECT ?s ?p ?o {{ ?s ?p ?o . ?p {declared} ?class . FILTER(isIRI({end}) && {end} != :Mark_Mifsud)
        FILTER NOT EXISTS {{ {end} a/rdfs:subClassOf* ?class }} }}"""
    assert select(query) == []


def test_mark_mifsud_has_only_a_name_and_a_birthplace(select):
    facts = set(select("SELECT ?p ?o { :Mark_Mifsud ?p ?o }"))
    assert facts == {(RDFS + "label", "Mark Mifsud"), (DEMO + "birthPlace", DEMO + "Malta")}


@pytest.fixture
def one_fact_demo(tmp_path, monkeypatch):
    source = tmp_path / "facts.ttl"
    source.write_text("<x:a> <x:p> <x:b> .")
    monkeypatch.setattr(demo_file, "SOURCES", [source])
    monkeypatch.setattr(demo_file, "user_cache_path", (tmp_path / "cache").joinpath)
    return source


def test_the_file_is_built_once_for_each_content(one_fact_demo, tmp_path):
    first = demo_file.demo_file()
    assert list((tmp_path / "cache" / "kbqa").iterdir()) == [first]
    built = first.stat().st_mtime_ns
    assert demo_file.demo_file().stat().st_mtime_ns == built
    one_fact_demo.write_text("<x:a> <x:p> <x:c> .")
    assert demo_file.demo_file() != first


def test_a_damaged_file_is_built_again(one_fact_demo):
    demo_file.demo_file().write_bytes(b"damaged")
    with kbqa.demo_kb() as kb:
        assert kb.path.stat().st_size > 1000


def test_it_opens_where_the_cache_cannot_be_written(one_fact_demo, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    with kbqa.demo_kb() as kb:
        assert kb.path.is_file()
        assert not kb.path.is_relative_to(tmp_path)


@pytest.mark.parametrize(
    ("question", "labels"),
    [
        ("where was Mark Mifsud born?", {"Malta"}),
        ("what is the capital of France?", {"Paris"}),
        ("what is the population of Japan?", {"124000000"}),
        ("how many people live in Berlin?", {"3700000"}),
        ("who wrote Dune?", {"Frank Herbert"}),
        ("who directed Dune?", {"Denis Villeneuve"}),
        ("who painted the Mona Lisa?", {"Leonardo da Vinci"}),
        ("who founded Microsoft?", {"Bill Gates", "Paul Allen"}),
        ("where was Einstein born?", {"Ulm"}),
        ("when was Albert Einstein born?", {"1879-03-14"}),
        ("what did George Orwell write?", {"Animal Farm", "Nineteen Eighty-Four"}),
        ("who directed Who Framed Roger Rabbit?", {"Robert Zemeckis"}),
        ("how long is the Amazon?", {"6400"}),
        ("where was the director of Alien born?", {"South Shields"}),
        ("what is the tallest mountain?", {"Mount Everest"}),
        ("what is the longest river?", {"Nile"}),
        ("which country has the largest population?", {"India"}),
        ("how many planets are there?", {"8"}),
        ("did Ridley Scott direct Alien?", {"yes"}),
    ],
)
def test_first_questions(demo, question, labels):
    assert {value.label for value in demo.ask(question).answers} == labels


@pytest.mark.parametrize("question", ["where was Zebulon Quarrington born?", "who is Mark Mifsud married to?"])
def test_what_it_lacks_is_declined(demo, question):
    answer = demo.ask(question)
    assert answer.answers == ()
    assert answer.reason.code in ("no_entity", "no_fact")
