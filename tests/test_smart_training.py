import json
import random

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

import kbqa  # noqa: E402
from kbqa.evaluation.relation_sets import SetGold  # noqa: E402
from kbqa.model.manifest import SHIPPED  # noqa: E402
from kbqa.relation.sets.manifest import SetManifest  # noqa: E402
from kbqa.training.corpus import Corpus  # noqa: E402
from kbqa.training.smart import recipe  # noqa: E402
from kbqa.training.smart.data import read_task  # noqa: E402
from kbqa.training.smart.fitting import fit_head  # noqa: E402
from kbqa.training.smart.grid import run_grid  # noqa: E402

VOCABULARY = ["dbo:birthPlace", "dbp:birthPlace", "dbo:author", "dbo:spouse", "dbo:wingspan"]
FORMS = {
    "where was {} born": [["dbo:birthPlace", "dbp:birthPlace"]],
    "what city is {} from": [["dbo:birthPlace"]],
    "who wrote {} then": [["dbo:author"]],
    "whom did the writer of {} marry": [["dbo:author"], ["dbo:spouse"]],
}


def rows(names):
    return [
        {"id": form.format(name), "question": form.format(name), "relations": slots, "num_of_rels": len(slots)}
        for name in names
        for form, slots in FORMS.items()
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smart")
    names = [
        f"{first} {last}" for first in ("anna", "boris", "carla", "dora", "emil") for last in ("lee", "fox", "ray")
    ]
    (folder / "dbpedia-relation-vocabulary.json").write_text(json.dumps(VOCABULARY))
    (folder / "dbpedia-train.json").write_text(json.dumps(rows([*names, "PAUL"])))
    (folder / "dbpedia-test.json").write_text(json.dumps(rows(["paul", "rosa"])))
    return folder


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    base = tmp_path_factory.mktemp("base")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(base)
    (base / "vocab.txt").write_bytes((SHIPPED / "vocab.txt").read_bytes())
    return recipe.Recipe(str(base), "80/20", False, True, 1.0, 30, 0.01, 0)


def test_a_test_question_is_not_trained_on(data):
    task = read_task(Corpus([data]), "dbpedia", True)
    assert len(task.published) == 60
    assert not any("PAUL" in gold.question for gold in task.published)


def test_labels_are_normalised_and_given_back_as_the_commonest(data):
    classes, given = recipe.normalised_classes(read_task(Corpus([data]), "dbpedia", True), {"dbp:birthPlace": 2})
    assert classes["dbo:birthPlace"] == classes["dbp:birthPlace"] != classes["dbo:author"]
    assert given == ["dbp:birthPlace", "dbo:author", "dbo:spouse", "dbo:wingspan"]


@pytest.mark.parametrize(("split", "sizes"), [("80/20", [60]), ("99/1", [3]), ("cv", [100, 100, 100])])
def test_splits_part_the_questions(split, sizes):
    folds = recipe.splits(range(300), split)
    assert [len(validation) for _, validation in folds] == sizes
    assert all(sorted(training + validation) == list(range(300)) for training, validation in folds)


def test_copy_paste_triples_the_questions_and_keeps_their_words():
    gold = SetGold(0, "who wrote the book Dune", (("P50",),))
    copies = recipe.copy_pasted([gold], random.Random(0))
    assert copies[0] == gold and len(copies) == 3 and copies[1] != gold
    assert all(sorted(copy.question.split()) == sorted(gold.question.split()) for copy in copies)


def test_the_classifier_learns_and_resumes(data, settings, tmp_path):
    manifest = recipe.train_classifier(data, "dbpedia", settings, tmp_path / "model", tmp_path, print)
    assert SetManifest.read(tmp_path / "model") == manifest
    assert "dbo:wingspan" not in manifest.trained_relations["dbpedia"]
    predictor = kbqa.relation_predictor("dbpedia", tmp_path / "model")
    assert set(predictor.predict("whom did the writer of rosa marry").relations) == {"dbo:author", "dbo:spouse"}
    assert predictor.predict("where was rosa born").relations == ("dbo:birthPlace",)
    with pytest.raises(kbqa.ModelError, match="dbpedia only"):
        kbqa.relation_predictor("wikidata", tmp_path / "model")
    said = []
    assert recipe.train_classifier(data, "dbpedia", settings, tmp_path / "model", tmp_path, said.append) == manifest
    assert said[-1] == "resuming after epoch 30"


def test_the_grid_has_the_rows_of_table_2(data, settings, tmp_path):
    lines = list(run_grid(data, ["dbpedia"], settings._replace(epochs=1), tmp_path / "grid", tmp_path, print))
    approaches = [line.split(" | ")[1] for line in lines[2:]]
    assert approaches == ["base + 80/20", "base + 80/20 + da", "base + 99/1 + da", "base + cv + da"]
    assert len(list((tmp_path / "grid" / "dbpedia-cv-da").glob("*.onnx"))) == 3


def test_the_head_learns_a_vocabulary(data, tmp_path):
    manifest = fit_head(data, tmp_path / "model", tmp_path, epochs=16, report=print)
    assert list(manifest.trained_relations) == ["dbpedia"]
    predictor = kbqa.relation_predictor("dbpedia", tmp_path / "model")
    assert list(predictor.labels) == VOCABULARY
    assert set(predictor.predict("whom did the writer of rosa klein marry").relations) == {"dbo:author", "dbo:spouse"}
    assert predictor.predict("where was rosa klein born").relations == ("dbo:birthPlace",)


def test_a_folder_of_other_things_is_not_written_to(data, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(kbqa.InputError, match="new or empty folder"):
        fit_head(data, tmp_path, tmp_path, report=print)
