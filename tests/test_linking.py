"""Each kind of name that must link, and each that must not, through the shipped model."""

import pytest
from test_load_support import PREFIXES

import kbqa

BORN = {
    "Abdel Fattah El-Sisi": "Cairo",
    "Lech Wałęsa": "Popowo",
    "Søren Kierkegaard": "Copenhagen",
    "Conan O’Brien": "Brookline",
    "Martin Luther King, Jr.": "Atlanta",
    "J. R. R. Tolkien": "Bloemfontein",
    "Wolfgang Amadeus Mozart": "Salzburg",
    "Michael Jackson": "Gary",
    "Mark Smith": "Leeds",
}
DIRECTED = {
    "Who Framed Roger Rabbit": "Robert Zemeckis",
    "Alien (film)": "Ridley Scott",
    "Rocky II": "Sylvester Stallone",
    "Thelma & Louise": "Ridley Scott",
    "Spider-Man": "Sam Raimi",
    "Dune": "Denis Villeneuve",
}
FACTS = [
    *((name, "birthPlace", place) for name, place in BORN.items()),
    *((title, "director", name) for title, name in DIRECTED.items()),
    ("United States of America", "capital", "Washington"),
    ("West Virginia", "capital", "Charleston"),
    ("Baden–Württemberg", "capital", "Stuttgart"),
    ("Iceland", "capital", "Reykjavik"),
    ("Zambia", "capital", "Lusaka"),
    ("Lech Wałęsa", "occupation", "electrician"),
]
OTHERS = """
:novel rdfs:label "Dune" ; :author [ rdfs:label "Frank Herbert" ] .
:airport rdfs:label "Teresina Airport" ; skos:altLabel "THE" ; :capital [ rdfs:label "Nowhere" ] .
:code rdfs:label "IS" ; :capital [ rdfs:label "Nowhere" ] .
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    names = dict.fromkeys(name for subject, _, object_ in FACTS for name in (subject, object_))
    ids = {name: f":e{number}" for number, name in enumerate(names)}
    lines = [f'{id_} rdfs:label "{name}" .' for name, id_ in ids.items()]
    lines += [f"{ids[subject]} :{relation} {ids[object_]} ." for subject, relation, object_ in FACTS]
    path = tmp_path_factory.mktemp("linking") / "kb.ttl"
    path.write_text(PREFIXES + OTHERS + "\n".join(lines), encoding="utf-8")
    with kbqa.load(path, kb=path.with_suffix(".db")) as opened:
        yield opened


def labels(answer):
    return [value.label for value in answer.answers]


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("where was abdel fattah el sisi born?", "Cairo"),
        ("where was el sisi born?", "Cairo"),
        ("what is the capital of Baden-Wurttemberg?", "Stuttgart"),
        ("where was Conan O'Brien born?", "Brookline"),
        ("where was martin luther king jr born", "Atlanta"),
        ("where was JRR Tolkien born?", "Bloemfontein"),
        ("where was Lech Walesa born?", "Popowo"),
        ("where was Soren Kierkegaard born?", "Copenhagen"),
        ("who directed Thelma and Louise?", "Ridley Scott"),
        ("WHO DIRECTED SPIDERMAN?", "Sam Raimi"),
        ("what is the capital of the United States of America?", "Washington"),
        ("who directed who framed roger rabbit", "Robert Zemeckis"),
        ("what is Michael Jackson's place of birth?", "Gary"),
        ("who are the electricians?", "Lech Wałęsa"),
        ("where was Mozart born?", "Salzburg"),
        ("where was Mr. Kierkegaard born?", "Copenhagen"),
        ("where was Jackson, Michael born?", "Gary"),
        ("where was Wolfgang Mozart born?", "Salzburg"),
        ("where was Michael Jackon born?", "Gary"),
        ("what is the capital of Icelnad?", "Reykjavik"),
        ("who directed Alien?", "Ridley Scott"),
        ("who directed Dune?", "Denis Villeneuve"),
        ("who wrote Dune?", "Frank Herbert"),
    ],
)
def test_links(kb, question, label):
    assert labels(kb.ask(question)) == [label]


@pytest.mark.parametrize(
    "question",
    [
        "who directed Rocky IV?",
        "who directed Rocky?",
        "who directed Alien 3?",
        "who directed Dune II?",
        "where was Michael Jordan born?",
        "where was Mary Smith born?",
        "what is the capital of Virginia?",
        "what is the capital of Gambia?",
        "what is the capital of atlantis",
    ],
)
def test_another_name_does_not_link(kb, question):
    answer = kb.ask(question)
    assert (answer.answers, answer.reason.code) == ((), "no_entity")


def test_a_code_is_not_the_ordinary_word(kb):
    assert [mention.text for mention in kb.ask("what is the capital of Iceland?").mentions] == ["Iceland"]
    assert labels(kb.ask("what is the capital of IS?")) == ["Nowhere"]


@pytest.mark.parametrize("name", ["Mozart", "Michael Jackon"])
def test_exact_linking_takes_no_partial_or_near_match(kb, name):
    assert kb.ask(f"where was {name} born?", linking="exact").reason.code == "no_entity"
