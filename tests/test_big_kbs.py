"""Questions on small KBs in the shapes in which Wikidata, DBpedia and Freebase are published."""

import pytest

import kbqa

PREFIXES = "".join(
    f"@prefix {prefix}: <{iri}> .\n"
    for prefix, iri in {
        "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        "skos": "http://www.w3.org/2004/02/skos/core#",
        "schema": "http://schema.org/",
        "wikibase": "http://wikiba.se/ontology#",
        "wd": "http://www.wikidata.org/entity/",
        "wds": "http://www.wikidata.org/entity/statement/",
        "wdt": "http://www.wikidata.org/prop/direct/",
        "wdno": "http://www.wikidata.org/prop/novalue/",
        "p": "http://www.wikidata.org/prop/",
        "ps": "http://www.wikidata.org/prop/statement/",
        "dbr": "http://dbpedia.org/resource/",
        "dbo": "http://dbpedia.org/ontology/",
        "dbp": "http://dbpedia.org/property/",
        "fb": "http://rdf.freebase.com/ns/",
        "key": "http://rdf.freebase.com/key/",
    }.items()
)
WIKIDATA = """
wd:Q1 a wikibase:Item, wdno:P102 ; rdfs:label "Ada Quill"@mul ; skos:altLabel "A. B. Quill"@en ;
    wdt:P31 wd:Q5 ; wdt:P19 wd:Q2 ; wdt:P26 wd:Q4 ; wdt:P20 wd:Q6 ; p:P19 wds:a, wds:b .
wds:a a wikibase:Statement ; wikibase:rank wikibase:NormalRank ; ps:P19 wd:Q2 .
wds:b a wikibase:Statement ; wikibase:rank wikibase:DeprecatedRank ; ps:P19 wd:Q3 .
wd:Q2 a wikibase:Item ; rdfs:label "Leeds"@en ; wdt:P1464 wd:Q9 .
wd:Q3 a wikibase:Item ; rdfs:label "York"@en . wd:Q5 a wikibase:Item ; rdfs:label "human"@en .
wd:Q4 wdt:P26 wd:Q1 . wd:Q6 a wikibase:Item ; rdfs:label "Hull"@en .
wd:P19 wikibase:directClaim wdt:P19 ; wikibase:claim p:P19 ; rdfs:label "place of birth"@en, "Geburtsort"@de .
wd:P26 wikibase:directClaim wdt:P26 ; rdfs:label "spouse"@en .
""" + "".join(
    f"""<https://l{n}.wikipedia.org/wiki/Ada_Quill> a schema:Article ; schema:about wd:Q1 ;
    schema:inLanguage "l{n}" ; schema:name "Ada Quill"@fr .\n"""
    for n in range(300)
)
DBPEDIA = """
dbr:Blue_Moor a dbo:Book, wd:Q571 ; rdfs:label "Blue Moor"@en ; dbo:wikiPageID 1 ;
    dbo:author dbr:Ada_Quill ; dbp:author "A. Quill"@en ; dbo:wikiPageWikiLink dbr:Leeds, dbr:Ada_Quill .
dbr:Red_Fen a dbo:Book, wd:Q571 ; rdfs:label "Red Fen"@en ; dbp:author dbr:Ada_Quill .
dbr:Grey_Tor a dbo:Book ; rdfs:label "Grey Tor"@en ; dbo:author dbr:Ada_Quill ; dbp:author dbr:Ada_Quill .
dbr:Ada_Quill rdfs:label "Ada Quill"@en ; dbo:birthPlace dbr:Leeds ; dbo:wikiPageWikiLinkText "York"@en .
dbr:Leeds rdfs:label "Leeds"@en ; dbo:populationTotal 750000 ; dbp:populationAsOf 2011 .
dbr:Lady_Marsh rdfs:label "Lady Marsh"@en ; dbo:wikiPageRedirects dbr:Ada_Quill ; dbo:wikiPageID 2 ;
    dbo:wikiPageWikiLink dbr:Ada_Quill .
dbr:The_Scribe rdfs:label "The Scribe"@en ; dbo:wikiPageDisambiguates dbr:Ada_Quill ; dbo:wikiPageID 3 .
"""
FREEBASE = """
fb:m.01 fb:type.object.name "Ada Quill"@en, "Ада Квилл"@ru ; fb:common.topic.alias "Lady Marsh"@en ;
    fb:type.object.type fb:common.topic, fb:people.person ; fb:type.object.key "/en/ada" ; key:en "ada" ;
    fb:people.person.place_of_birth fb:m.03 ; fb:people.person.spouse_s fb:m.09 .
fb:m.02 fb:type.object.name "Bo Reed"@en ; fb:type.object.type fb:common.topic, fb:people.person ;
    fb:people.person.spouse_s fb:m.09 ; fb:freebase.valuenotation.is_reviewed fb:people.person.place_of_birth .
fb:m.03 fb:type.object.name "Лидс"@ru, "Leeds"@en ; fb:type.object.type fb:common.topic, fb:location.citytown .
fb:m.09 fb:people.marriage.spouse fb:m.01, fb:m.02 .
fb:people.person.place_of_birth fb:type.object.name "Place of birth"@en .
"""


@pytest.fixture(scope="module")
def kbs(tmp_path_factory):
    folder, opened = tmp_path_factory.mktemp("big"), {}
    for name, text in {"wikidata": WIKIDATA, "dbpedia": DBPEDIA, "freebase": FREEBASE}.items():
        (folder / f"{name}.ttl").write_text(PREFIXES + text, encoding="utf-8")
        opened[name] = kbqa.load(folder / f"{name}.ttl", folder / f"{name}.db")
    yield opened
    for kb in opened.values():
        kb.close()


@pytest.mark.parametrize(
    ("kb", "question", "labels"),
    [
        ("wikidata", "where was Ada Quill born?", ["Leeds"]),
        ("wikidata", "who was born in Leeds?", ["Ada Quill"]),
        ("wikidata", "who was born in York?", []),
        ("wikidata", "where did A. B. Quill die?", ["Hull"]),
        ("wikidata", "who is the spouse of A. B. Quill?", ["Q4"]),
        ("wikidata", "what language does Ada Quill speak?", []),
        ("dbpedia", "who wrote Blue Moor?", ["Ada Quill"]),
        ("dbpedia", "how many authors does Blue Moor have?", ["1"]),
        ("dbpedia", "who wrote Red Fen?", ["Ada Quill"]),
        ("dbpedia", "which books did Ada Quill write?", ["Blue Moor", "Grey Tor", "Red Fen"]),
        ("dbpedia", "what is the population of Leeds?", ["750000"]),
        ("dbpedia", "where was Lady Marsh born?", ["Leeds"]),
        ("dbpedia", "where was The Scribe born?", ["Leeds"]),
        ("dbpedia", "who is Lady Marsh?", ["Ada Quill"]),
        ("freebase", "where was Lady Marsh born?", ["Leeds"]),
        ("freebase", "who is Ada Quill married to?", ["Bo Reed"]),
        ("freebase", "where was Bo Reed born?", []),
    ],
)
def test_answers(kbs, kb, question, labels):
    assert sorted(value.label for value in kbs[kb].ask(question).answers) == labels


def test_a_redirect_is_no_answer(kbs):
    reply = kbs["dbpedia"].ask("which wiki page links to Ada Quill?")
    assert "Lady Marsh" not in [value.label for reading in (reply, *reply.alternatives) for value in reading.answers]


@pytest.mark.parametrize(
    ("kb", "question", "kind"),
    [
        ("wikidata", "who is A. B. Quill?", "human"),
        ("dbpedia", "what is Red Fen?", "book"),
        ("freebase", "who is Bo Reed?", "person"),
    ],
)
def test_a_class_that_everything_has_describes_nothing(kbs, kb, question, kind):
    assert kbs[kb].ask(question).description == kind
