"""Each form of question, on a small KB of a kind that training never saw, through the shipped model."""

import pyoxigraph
import pytest
from test_load_support import EX, PREFIXES

import kbqa

APIARY = """
:Queen rdfs:subClassOf :Bee .
:ana a :Beekeeper ; rdfs:label "Ana Ruiz" ; :born_in :avila ; :born_on "1971-04-02" ; :HAS_PHONE "555-0100" ;
    :age "53" ; rdfs:comment "A beekeeper from Castile"@en, "Apicultora"@es .
:ben a :Beekeeper ; rdfs:label "Ben Okafor" ; :born_in :perth ; :born_on "1990-11-20" ; :HAS_PHONE "555-0199" ;
    :age "34" ; :mentor :ana .
:cleo a :Beekeeper ; rdfs:label "Cleo Marsh" ; :age "101" ; :mentor :ben .
:dan a :Beekeeper ; rdfs:label "Dan Weiss" ; :age "9" ; :born_in :perth2 .
:avila a :Town ; rdfs:label "Avila" ; :population "58000" ; :partOf :castile .
:perth a :Town ; rdfs:label "Perth" ; :population "2100000" ; :partOf :australia .
:perth2 a :Town ; rdfs:label "Perth" ; :population "47000" ; :partOf :scotland .
:castile a :Region ; rdfs:label "Castile" ; :partOf :spain .
:spain a :Country ; rdfs:label "Spain" . :australia a :Country ; rdfs:label "Australia" .
:scotland a :Country ; rdfs:label "Scotland" .
:h1 a :Hive ; rdfs:label "Amber" ; :owned_by :ana ; :weight 40 ; :built 1994 ; :colour "white" ; :elev 900 .
:h2 a :Hive ; rdfs:label "Bramble" ; :owned_by :ana ; :weight 25 ; :built 2005 ; :colour "green" ; :elev 30 .
:h3 a :Hive ; rdfs:label "Clover" ; :owned_by :ben ; :weight 61 ; :built 1994 ; :colour "white" ; :elev 12 .
:h4 a :Hive ; rdfs:label "Dahlia" ; :owned_by :ana, :cleo ; :weight 10 ; :built 2019 ; :colour "blue" ; :elev 75 .
:ben :membership [ :club :jelly ; :since 2012 ] .
:jelly a :Club ; rdfs:label "Royal Jelly Society" .
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("answers") / "apiary.ttl"
    path.write_text(PREFIXES + APIARY)
    return path


@pytest.fixture(scope="module")
def kb(source):
    with kbqa.load(source, kb=source.with_suffix(".db")) as opened:
        yield opened


def labels(reading):
    return {value.label for value in reading.answers}


ANSWERS = [
    ("where was Ana Ruiz born?", "Avila"),
    ("when was Ana Ruiz born?", "1971-04-02"),
    ("which hives does Ben Okafor own?", "Clover"),
    ("who is the mentor of Ben Okafor?", "Ana Ruiz"),
    ("whose mentor is Ben Okafor?", "Cleo Marsh"),
    ("where was the owner of Clover born?", "Perth"),
    ("what is the population of the town where the owner of Amber was born?", "58000"),
    ("which other hives have the same owner as Amber?", "Bramble|Dahlia"),
    ("which white hives does Ana Ruiz own?", "Amber"),
    ("list all the hives", "Amber|Bramble|Clover|Dahlia"),
    ("hives from 1994", "Amber|Clover"),
    ("which hives were built in 1994?", "Amber|Clover"),
    ("who has the phone number 555-0100?", "Ana Ruiz"),
    ("how many hives does Ana Ruiz own?", "3"),
    ("how many people live in Avila?", "58000"),
    ("does Ben Okafor own Clover?", "yes"),
    ("does Ben Okafor own Amber?", "no"),
    ("which hive is the heaviest?", "Clover"),
    ("what is the second heaviest hive?", "Amber"),
    ("what are the 2 lightest hives?", "Dahlia|Bramble"),
    ("who is the oldest beekeeper?", "Cleo Marsh"),
    ("which beekeeper owns the most hives?", "Ana Ruiz"),
    ("which hives weigh more than 30?", "Amber|Clover"),
    ("which hives are heavier than Amber?", "Clover"),
    ("which beekeepers were born after 1980?", "Ben Okafor"),
    ("what is the total weight of the hives?", "136"),
    ("what is the average weight of the white hives?", "50.5"),
    ("which hives are not white?", "Bramble|Dahlia"),
    ("which beekeepers do not own any hive?", "Dan Weiss"),
    ("which hives are green or blue?", "Bramble|Dahlia"),
    ("which towns are part of Spain?", "Avila"),
    ("which club is Ben Okafor a member of?", "Royal Jelly Society"),
    ("what is the population of Perth, Scotland?", "47000"),
]


@pytest.mark.parametrize(("question", "expected"), ANSWERS)
def test_answer_and_its_query(kb, source, question, expected):
    answer = kb.ask(question)
    assert labels(answer) == set(expected.split("|"))
    graph = pyoxigraph.Store()
    graph.load(path=source)
    found = graph.query(answer.sparql)
    if isinstance(found, pyoxigraph.QueryBoolean):
        assert bool(found) == (expected == "yes")
    else:
        values = [row["answer"].value for row in found]
        assert sorted(values) == sorted(value.value for value in answer.answers)


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("where was Zelda Fitzgerald born?", "no_entity"),
        ("what is the largest town in Portugal?", "no_entity"),
        ("what is the population of York?", "no_entity"),
        ("where was Cleo Marsh born?", "no_fact"),
        ("was Cleo Marsh born in Avila?", "no_fact"),
        ("what is the salary of Ana Ruiz?", "no_fact"),
        ("who is the mayor of Avila?", "no_fact"),
        ("who is the king of Spain?", "no_fact"),
        ("which hives were built in 1850?", "no_fact"),
        ("what are the weight and the colour of Amber?", "not_understood"),
        ("?!", "not_understood"),
        ("who " * 200, "not_understood"),
    ],
)
def test_declines(kb, question, code):
    answer = kb.ask(question)
    assert (answer.answers, answer.reason.code) == ((), code)


@pytest.mark.parametrize(
    "question",
    [
        "who was the fourth owner of Amber?",
        "who owned Amber in 1066?",
        "what is the population of Avila and Perth?",
    ],
)
def test_no_part_of_a_question_is_dropped(kb, question):
    assert kb.ask(question).answers == ()


def test_a_negation_is_not_dropped(kb):
    assert "Avila" not in labels(kb.ask("where was Ana Ruiz not born?"))
    assert "Ben Okafor" not in labels(kb.ask("who doesn't own Clover?"))


def test_a_signed_value_is_not_the_unsigned_one(tmp_path):
    path = tmp_path / "jars.ttl"
    jars = zip("PQRS", ("B", "B-", "B+", "B"), strict=True)
    path.write_text(PREFIXES + "".join(f':{n} a :Jar ; rdfs:label "Jar {n}" ; :grade "{grade}" .' for n, grade in jars))
    with kbqa.load(path, kb=tmp_path / "kb.db") as kb:
        assert labels(kb.ask("which jars have grade B?")) == {"Jar P", "Jar S"}
        assert labels(kb.ask("which jars have grade B-?")) == {"Jar Q"}


def test_a_name_with_too_many_bearers_is_not_counted_in_part(tmp_path):
    path = tmp_path / "towns.ttl"
    path.write_text(PREFIXES + "".join(f':t{n} a :Town ; rdfs:label "Perth" ; :population {n} .' for n in range(100)))
    with kbqa.load(path, kb=tmp_path / "kb.db") as kb:
        assert kb.ask("what is the total population of the towns named Perth?").reason.code == "too_much_work"
        assert kb.ask("what is the population of Perth?").total == 1


def test_who_is(kb):
    answer = kb.ask("who is Ana Ruiz?")
    assert (labels(answer), answer.description) == ({"Ana Ruiz"}, "A beekeeper from Castile")
    assert ("born in", "Avila") in [(fact.relation.label, fact.object.label) for fact in answer.facts]


def test_a_namesake_is_an_alternative_that_can_be_chosen_or_pinned(kb):
    question = "what is the population of Perth?"
    answer = kb.ask(question)
    assert labels(answer) | labels(answer.alternatives[0]) == {"2100000", "47000"}
    assert kb.ask(question, choice=1).answers == answer.alternatives[0].answers
    assert labels(kb.ask(question, entity=EX + "perth2")) == {"47000"}
    assert labels(kb.ask(question, entity=EX + "perth")) == {"2100000"}
    with pytest.raises(kbqa.InputError, match="no alternative 9"):
        kb.ask(question, choice=9)


def test_hints_add_wordings_and_hide_facts(source, tmp_path):
    hints = tmp_path / "hints.toml"
    hints.write_text(
        'hide = ["HAS_PHONE"]\nscope = ["Beeland"]\n[relations]\nelev = "altitude"\n[classes]\nHive = "skep"\n'
        '[entities]\n"Ana Ruiz" = "Nita"'
    )
    with kbqa.load(source, kb=tmp_path / "kb.db") as kb:
        assert kb.ask("how many hives are there in Beeland?").reason.code == "no_entity"
        kb.load(hints=hints)
        assert labels(kb.ask("how many hives are there in Beeland?")) == {"4"}
        assert labels(kb.ask("what is the altitude of Amber?")) == {"900"}
        assert labels(kb.ask("how many skeps does Nita own?")) == {"3"}
        for question in ("what is the phone number of Ana Ruiz?", "who has the phone 555-0100?", "who is Ana Ruiz?"):
            assert "555-0100" not in str(kb.ask(question).to_dict() | {"question": "", "reason": ""})


def test_a_count_covers_a_class_far_larger_than_any_sample(tmp_path):
    path = tmp_path / "big.ttl"
    hives = (
        f':h{n} a :Hive ; rdfs:label "hive no {n}" ; :weight {n * 7 % 5003} ; :owned_by :ana .' for n in range(5000)
    )
    path.write_text(PREFIXES + ':ana a :Beekeeper ; rdfs:label "Ana Ruiz" .\n' + "\n".join(hives))
    with kbqa.load(path, kb=tmp_path / "kb.db") as kb:
        assert labels(kb.ask("how many hives does Ana Ruiz own?")) == {"5000"}
        heaviest = max(range(5000), key=lambda n: n * 7 % 5003)
        assert labels(kb.ask("which hive has the highest weight?")) == {f"hive no {heaviest}"}
        listed = kb.ask("which hives does Ana Ruiz own?")
        assert len(listed.answers) == listed.total == 5000
