"""A mock of Wikidata's query service and search API, on which any query over the whole KB times out."""

import json
import re

import pyoxigraph as ox
import pytest
from sparql_server import oxigraph, serving

from kbqa.answer.answerer import Answerer
from kbqa.model.runtime import Model
from kbqa.store.endpoint import EndpointStore, schema_file
from kbqa.terms import RDFS, SKOS, WD, WD_PROP, WDT, WIKIBASE

TURTLE = f"""
@prefix wd: <{WD}> . @prefix wdt: <{WDT}> . @prefix p: <{WD_PROP}> . @prefix wikibase: <{WIKIBASE}> .
@prefix rdfs: <{RDFS}> . @prefix skos: <{SKOS}> .
wd:P19 wikibase:directClaim wdt:P19; rdfs:label "place of birth"@en, "Geburtsort"@de; skos:altLabel "born in"@en .
wd:P31 wikibase:directClaim wdt:P31; rdfs:label "instance of"@en .
wd:P279 wikibase:directClaim wdt:P279; rdfs:label "subclass of"@en .
wd:Q42 rdfs:label "Douglas Adams"@mul, "Дуглас Адамс"@ru; wdt:P31 wd:Q5; wdt:P19 wd:Q350; p:P19 wd:statement1 .
wd:Q7 rdfs:label "J. K. McRowling"@en; wdt:P31 wd:Q5; wdt:P19 wd:Q8 .
wd:Q350 rdfs:label "Cambridge"@en, "Cambridge"@de; wdt:P31 wd:Q515 . wd:Q8 rdfs:label "Ятэ"@ru; wdt:P31 wd:Q9 .
wd:Q5 rdfs:label "human"@en . wd:Q515 rdfs:label "city"@en . wd:Q9 rdfs:label "old town"@en; wdt:P279 wd:Q515 .
"""
TIMED_OUT = b'{"head": {"vars": ["count"]}, "results": {"bindings": [ SPARQL-QUERY: queryStr=SELECT'


@pytest.fixture
def wikidata(tmp_path, monkeypatch):
    monkeypatch.setattr(schema_file, "user_cache_path", tmp_path.joinpath)
    monkeypatch.setenv("KBQA_ENDPOINT_TOKEN", "for-the-endpoint")
    graph = ox.Store()
    graph.load(TURTLE, ox.RdfFormat.TURTLE)
    sound = oxigraph(graph)

    def service(exchange):
        is_whole = re.search(r"\{ \?s \?(p|end) \?o \}|ENCODE_FOR_URI|MD5", exchange.query)
        return exchange.reply(TIMED_OUT) if is_whole else sound(exchange)

    def search(exchange):
        assert exchange.parameters["action"] == ["wbsearchentities"] and exchange.parameters["language"] == ["en"]
        # It matches by prefix, so some hits have another name.
        hits = ["Q7", "Q42"] if "rowling" in exchange.parameters["search"][0].lower() else []
        exchange.reply(json.dumps({"search": [{"id": hit, "concepturi": WD + hit} for hit in hits]}).encode())

    with serving(service) as site, serving(search) as api, EndpointStore(site.url, search_api=api.url) as store:
        yield store, site, api


def test_questions_need_no_scan_and_no_count(wikidata):
    store, site, api = wikidata
    answerer = Answerer(store, Model(None))
    store.revision()
    site.requests.clear()

    def labels(question):
        return [value.label for value in answerer.ask(question).answers]

    assert labels("where was douglas adams born?") == ["Cambridge"]
    assert len(site.requests) < 25
    assert labels("where was jk mcrowling born?") == ["Ятэ"]
    assert labels("how many cities are there?") == ["2"]
    assert (store.triples(), store.entities()) == (None, None)
    assert not any("ENCODE_FOR_URI" in request.query for request in site.requests)
    assert api.requests and not any(request.headers["Authorization"] for request in api.requests)


def test_statements_and_other_languages_stay_in_the_engine(wikidata):
    store, _, _ = wikidata
    (adams,) = store.find([WD + "Q42"]).values()
    ends = store.info([end for ends in store.edges([adams], 9)[adams].values() for end in ends])
    assert sorted(info.label for info in ends.values()) == ["Cambridge", "Douglas Adams", "human"]
