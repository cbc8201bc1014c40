"""A researcher's own relation detector, behind the product's interfaces."""

import math
import sys

import pytest

import kbqa
from kbqa.errors import InputError, ModelError
from kbqa.model.manifest import Manifest

FACTS = "Ana Ruiz|place_of_birth|Lima\nAna Ruiz|employer|Acme\nLima|country|Peru\n"


class Stubborn:
    """Always prefers one relation, whatever is asked."""

    def __init__(self, label):
        self.label = label
        self.trained_relations = ["http://rdf.freebase.com/ns/people.person.employer"]
        self.mentions = []

    def score(self, question, mention, relations):
        self.mentions.append(question[slice(*mention)])
        return [9.0 * (relation.words.label == self.label) for relation in relations]


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "facts.txt").write_text(FACTS)
    kbqa.load(tmp_path / "facts.txt", kb=tmp_path / "kb.db").close()
    return tmp_path / "kb.db"


@pytest.mark.parametrize(("label", "expected"), [("place of birth", "Lima"), ("employer", "Acme")])
def test_the_detector_alone_chooses_the_relation(kb, label, expected):
    detector = Stubborn(label)
    with kbqa.open(kb, model=detector) as opened:
        answer = opened.ask("where was Ana Ruiz born?")
    assert [value.label for value in answer.best.answers] == [expected]
    assert "Ana Ruiz" in detector.mentions


def test_pools_are_scored_by_the_detectors_own_training_relations(tmp_path):
    relations = ["/people/person/employer", "/people/person/place_of_birth"]
    (tmp_path / "test.txt").write_text("".join(f"/m/01\t{each}\t/m/02\twhat of Ana Ruiz?\n" for each in relations))
    (tmp_path / "pools.tsv").write_text("0\t{0}\t{1}\n1\t{1}\t{0}\n".format(*relations))
    scored = kbqa.evaluate_pools(tmp_path / "test.txt", tmp_path / "pools.tsv", model=Stubborn("employer"))
    assert {part: each.relation_accuracy for part, each in scored.by_relation.items()} == {"seen": 1, "unseen": 0}


@pytest.mark.parametrize("scores", [[], [math.nan, 0.0]])
def test_unusable_scores_are_an_error(kb, scores):
    detector = Stubborn("employer")
    detector.score = lambda *_: scores
    with kbqa.open(kb, model=detector) as opened, pytest.raises(ModelError, match="finite score"):
        opened.ask("where was Ana Ruiz born?")


def test_an_object_that_is_no_detector_is_refused(kb):
    with pytest.raises(InputError, match="a folder, or a detector"):
        kbqa.open(kb, model=object())


def open_stubborn(folder):
    return Stubborn((folder / "label.txt").read_text())


def test_a_folder_is_opened_by_an_installed_package_only(kb, tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    (folder / "label.txt").write_text("employer")
    Manifest("none", 0, 0, [], detector="stubborn").write(folder)
    with pytest.raises(ModelError, match="no installed package"):
        kbqa.open(kb, model=folder)

    (package := tmp_path / "site" / "stubborn-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: stubborn\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[kbqa.detectors]\nstubborn = {__name__}:open_stubborn\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(package.parent)])
    with kbqa.open(kb, model=folder) as opened:
        assert opened.ask("where was Ana Ruiz born?").best.relation.label == "employer"
