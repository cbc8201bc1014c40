"""The spaCy component."""

import pickle

import pytest
import spacy
from serving import EX, make_kb
from spacy.tokens import Doc

import kbqa.spacy_component  # noqa: F401


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("kbqa", config={"kb": str(make_kb(tmp_path_factory.mktemp("kb")))})
    return pipeline


def links(doc):
    return [(span.text, span.kb_id_.removeprefix(EX)) for span in doc.spans["kbqa"]]


def test_a_question_gets_its_mentions_and_answer(nlp):
    doc = Doc(nlp.vocab).from_bytes(nlp("who directed Alien?").to_bytes())
    assert links(doc) == [("Alien", "alien")]
    assert doc._.kbqa_answer["answers"][0]["label"] == "Ridley Scott"


def test_a_long_text_is_linked_throughout(nlp):
    doc = nlp("Last year Ridley Scott went to Málaga. " * 60)
    assert links(doc) == [("Ridley Scott", "scott"), ("Málaga", "malaga")] * 60
    assert doc._.kbqa_answer["reason"]["code"] == "invalid_question"


def test_an_empty_text(nlp):
    assert links(nlp("")) == []


def test_the_pipeline_can_be_saved_and_pickled(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert links(spacy.load(tmp_path)("who directed Alien?")) == [("Alien", "alien")]
    component = pickle.loads(pickle.dumps(nlp.get_pipe("kbqa")))
    assert links(component(nlp.make_doc("who directed Alien?"))) == [("Alien", "alien")]
