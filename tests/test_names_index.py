import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_load_support import EX, Scratch

from kbqa.names import name_key, name_words
from kbqa.store.naming.forms import identifier_label, key_of, phrases
from kbqa.store.protocol import NameKind
from kbqa.terms import FREEBASE

LABEL, ALIAS, SHORTENED = NameKind.LABEL, NameKind.ALIAS, NameKind.SHORTENED


@pytest.fixture
def kb(tmp_path):
    return Scratch(tmp_path)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("aZ019.+#&'`_- ") | st.text(st.characters(max_codepoint=127)) | st.text(), min_size=1))
def test_keys_of_a_column_equal_those_of_one_name(texts):
    joined = phrases(pl.Series(texts))
    assert joined.to_list() == [" ".join(name_words(text)) for text in texts]
    assert pl.select(key_of(pl.lit(joined))).to_series().to_list() == [name_key(text) for text in texts]


def test_languages_and_properties_in_order(kb):
    kb.turtle("""
        :Q1 rdfs:label "plain", "many"@mul, "deutsch"@de ; foaf:name "english"@en .
        :Q2 rdfs:label "plain", "many"@mul ; skos:altLabel "other"@en, "autre"@fr .
        :Q3 skos:prefLabel "second" ; rdfs:label "zeroth", " " .
        :Q4 rdfs:label "nur deutsch"@de .
        :Q5 skos:altLabel "only alias" .""")
    assert kb.labels() == {"Q1": "english", "Q2": "many", "Q3": "zeroth", "Q4": "nur deutsch", "Q5": "only alias"}
    assert kb.named("many") == {"Q1": ALIAS, "Q2": LABEL}
    assert kb.named("other") == {"Q2": ALIAS}
    assert kb.named("deutsch") == kb.named("autre") == {}
    short = kb.short()
    assert {short[p] for p in kb.meta("name_relations")} == {"label", "prefLabel", "altLabel", "name"}


def test_shortened_labels(kb):
    kb.turtle("""
        :Q1 rdfs:label "Alien (1979 film)" . :Q2 rdfs:label "Paris, Texas (film)" . :Q3 rdfs:label "Paris" .
        :Q4 rdfs:label "10,000 Maniacs" . :Q5 rdfs:label "Farewell, my love" . :Q6 rdfs:label "(Untitled)" .""")
    shortened = kb.rows("SELECT key FROM names WHERE kind = ?", SHORTENED.value)
    assert shortened == [("alien",), ("paris",), ("paristexas",)]
    assert kb.named("paris") == {"Q3": LABEL, "Q2": SHORTENED}


def test_values_and_words(kb):
    kb.turtle(f""":Q1 rdfs:label "El-Sisi" ; skos:altLabel "Sisi" ; :p 1994, "Two words", "zwei"@de, "{"x" * 121}" .""")
    values = kb.rows("SELECT key FROM names WHERE kind = ?", NameKind.VALUE.value)
    assert values == [("1994",), ("elsisi",), ("sisi",), ("twowords",)]
    assert kb.derived()["words"] == {("el", "el sisi"), ("sisi", "el sisi")}


@pytest.mark.parametrize(
    ("identifier", "label"),
    [
        ("Albert_Einstein", "Albert Einstein"),
        ("Leonardo_DiCaprio", "Leonardo DiCaprio"),
        ("map#newMexico", "new Mexico"),
        ("McDonald", "McDonald"),
        ("Caf%C3%A9_Society", "Café Society"),
        ("Apollo_11", "Apollo 11"),
    ],
)
def test_identifiers_that_say_something(identifier, label):
    assert identifier_label(EX + identifier) == label


@pytest.mark.parametrize(
    "identifier",
    ["m.04v3q", "Q42", "P19", "people/17", "row_3", "GO_0008150", "d41d8cd98f00b204e9800998ecf8427e", "x7Kq2mZ9a"],
)
def test_opaque_identifiers(identifier):
    assert identifier_label(EX + identifier) is None
    assert identifier_label("urn:uuid:123e4567-e89b-12d3-a456-426614174000") is None
    assert identifier_label(FREEBASE + "m.unknown") is None


def test_relations_and_classes_have_only_stated_labels(kb):
    kb.turtle("""
        :Ulm a :City ; :liesOn :Danube . :City rdfs:subClassOf :Place . :Unused a owl:Class .
        :liesOn rdfs:comment "x" . :flowsTo rdfs:label "flows into" . :Danube :flowsTo [] .""")
    assert kb.labels() == {"Ulm": "Ulm", "Danube": "Danube", "flowsTo": "flows into"}


def test_redirects_are_aliases_of_their_target(kb):
    kb.turtle(":Big_Apple dbo:wikiPageRedirects :New_York . :Gotham dbo:wikiPageRedirects :New_York ; :hero :Batman .")
    assert kb.named("bigapple") == {"New_York": ALIAS}
    assert kb.named("gotham") == {"New_York": ALIAS, "Gotham": LABEL}


def test_private_name_properties(kb):
    report = kb.turtle("""
        :e1 a :Employee ; :first_name "Ada" ; :last_name "King" ; :title "Engineer" ; :city_name "Ulm" .
        :e2 a :Employee ; :first_name "Bo" ; :last_name "Li" ; rdfs:label "Staff 2" ; :title "Clerk" .
        :d1 a :Department ; :dept_name "Sales" ; :head_name "Ada" .
        :Book_One a :Book ; :title "Emma" ; :author_name "Jane Austen" .
        :x1 a :Artist ; :band_name "Blur" .
        :Paris a :City ; :mayorName "Anne" .
        :x2 :hasName "Untyped" .""")
    assert kb.labels() == {
        "e1": "Ada King",
        "e2": "Staff 2",
        "d1": "Sales",
        "Book_One": "Emma",
        "x1": "Blur",
        "Paris": "Paris",
        "x2": "Untyped",
    }
    assert kb.named("boli") == {"e2": ALIAS}
    assert kb.named("engineer") == kb.named("ulm") == kb.named("anne") == {}
    assert "Names of Employee come from first_name + last_name." in report.notes
    assert [kb.short()[p] for p in kb.meta("name_relations")] == ["label"]


def test_only_unique_codes_are_aliases(kb):
    airports = [("Heathrow", "LHR", "GB"), ("Gatwick", "LGW", "GB"), ("Orly", "ORY", "FR")]
    report = kb.turtle(
        "".join(f':{name} a :Airport ; :iataCode "{code}" ; :countryCode "{land}" .' for name, code, land in airports)
    )
    assert kb.named("lhr") == {"Heathrow": ALIAS}
    assert kb.named("fr") == {}
    assert report.notes == ("Aliases of Airport come from iataCode.",)
