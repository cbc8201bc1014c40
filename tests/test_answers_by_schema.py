"""Questions that turn on a hierarchy, a standard vocabulary or an id, through the shipped model."""

import pytest
from test_load_support import EX, PREFIXES

import kbqa
from kbqa.answer.depth import _DIRECT

WORKSHOP = """
@prefix so: <http://schema.org/> .
:Tool a rdfs:Class ; rdfs:label "Tool" .
:Saw a rdfs:Class ; rdfs:label "Saw" ; rdfs:subClassOf :Tool ; rdfs:comment "A toothed blade." ;
    <http://www.w3.org/2004/02/skos/core#altLabel> "Ripper" .
:Drill a rdfs:Class ; rdfs:label "Drill" ; rdfs:subClassOf :Tool .
:Hacksaw a rdfs:Class ; rdfs:label "Hacksaw" ; rdfs:subClassOf :Saw .
:ida a :Joiner ; rdfs:label "Ida Brandt" ; so:givenName "Ida" ; so:additionalName "Marie" ; so:familyName "Brandt" ;
    :born_in :ulm ; <http://www.w3.org/2002/07/owl#sameAs> <http://example.com/Ida_Brandt> .
:olaf a :Joiner ; rdfs:label "Olaf Lund" ; :currency_code "EUR" ; :born_in :bern .
:ulm a :Town ; rdfs:label "Ulm" ; :partOf :swabia . :bern a :Town ; rdfs:label "Bern" ; :partOf :switzerland .
:swabia a :Region ; rdfs:label "Swabia" ; :partOf :germany .
:germany a :Country ; rdfs:label "Germany" . :switzerland a :Country ; rdfs:label "Switzerland" .
:TX_0004711 a :Shed ; :colour "red" ; :windows 3 ; :owner :ida .
:TX_0004712 a :Shed ; :colour "blue" ; :windows 4 ; :owner :ida .
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "workshop.ttl"
    path.write_text(PREFIXES + WORKSHOP)
    with kbqa.load(path, kb=path.with_suffix(".db")) as opened:
        yield opened


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what is the superclass of Hacksaw?", "Saw"),
        ("what are the subclasses of Tool?", "Drill|Saw"),
        ("list all subclasses of Tool", "Drill|Hacksaw|Saw"),
        ("how many direct subclasses does Tool have?", "2"),
        ("is Hacksaw a subclass of Tool?", "yes"),
        ("what is the definition of Saw?", "A toothed blade."),
        ("what is another name for Saw?", "Ripper"),
        ("what is Ida Brandt's middle name?", "Marie"),
        ("where was Ida Marie Brandt born?", "Ulm"),
        ("in which country was Ida Brandt born?", "Germany"),
        ("what is the colour of TX_0004711?", "red"),
        ("what is the colour of TX:0004712?", "blue"),
        (f"who is the owner of {EX}TX_0004711?", "Ida Brandt"),
        ("how many windows do the sheds of Ida Brandt have?", "7"),
        ("what is the colour of TX_0004713?", ""),
        ("who was Ida Brandt married to?", ""),
        ("what is the olympic code of Olaf Lund?", ""),
    ],
)
def test_answer(kb, question, expected):
    assert "|".join(sorted(value.label for value in kb.ask(question).answers)) == expected


def test_tied_namesakes_do_not_go_by_the_order_of_loading(tmp_path):
    towns = [f':{town} rdfs:label "Perth" ; :population {size} .' for town, size in (("t7", 1), ("t10", 2))]
    for name, ordered in (("a", towns), ("b", towns[::-1])):
        (tmp_path / f"{name}.ttl").write_text(PREFIXES + "\n".join(ordered))
        with kbqa.load(tmp_path / f"{name}.ttl", tmp_path / f"{name}.db") as kb:
            assert kb.ask("what is the population of Perth?").subject.value == EX + "t7"


def test_the_verb_direct_does_not_cut_a_hierarchy_short():
    assert not _DIRECT.search("which plays did ida direct in a town in germany")
    assert _DIRECT.search("the direct parts of germany")
