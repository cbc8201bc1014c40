import json
import random
import shutil

import pytest

import kbqa
from kbqa.errors import InputError

pytest.importorskip("torch", reason="needs the train extra")

from kbqa.model.manifest import SHIPPED, Manifest
from kbqa.model.runtime import Model
from kbqa.training import adapt, rebuild
from kbqa.training.corpus import Corpus
from kbqa.training.everyday import everyday_lessons
from kbqa.training.freebase import read_freebase
from kbqa.training.polishing import polish

FIRST = ["Ana", "Ben", "Cleo", "Dan", "Eva", "Finn", "Gina", "Hugo"]
LAST = ["Ruiz", "Okafor", "Marsh", "Weiss", "Novak"]
PEOPLE = [f"{first} {last}" for first in FIRST for last in LAST]


def test_adapting_learns_relations_whose_names_say_nothing(tmp_path):
    rng = random.Random(0)
    facts = {(name, code): rng.choice(PEOPLE) for name in PEOPLE for code in ("xq1", "zk7", "vv3")}
    (tmp_path / "kb.txt").write_text("".join(f"{name}|{code}|{other}\n" for (name, code), other in facts.items()))
    forms = {"xq1": "who is the dentist of {}?", "zk7": "who taught {}?", "vv3": "who is {}'s landlord?"}
    examples = [{"question": forms[code].format(name), "answers": [other]} for (name, code), other in facts.items()]
    (tmp_path / "examples.jsonl").write_text("".join(json.dumps(example) + "\n" for example in examples[:-3]))
    kbqa.load(tmp_path / "kb.txt", kb=tmp_path / "kb.db").close()

    report = adapt(tmp_path / "kb.db", tmp_path / "examples.jsonl", tmp_path / "model")

    assert (report.examples, report.held_out) == (117, 23)
    assert report.before < 0.5 and report.after > 0.9
    with kbqa.open(tmp_path / "kb.db", model=tmp_path / "model") as kb:
        for example in examples[-3:]:
            assert [value.label for value in kb.ask(example["question"]).answers] == example["answers"]


@pytest.fixture
def official(tmp_path):
    """A folder laid out as SimpleQuestions is published, with a names file and no mentions or pools."""
    folder = tmp_path / "data"
    folder.mkdir()
    site = "www.freebase.com"
    forms = {"place_of_birth": "where was {} born", "profession": "what does {} do for a living"}
    rows = [
        (f"{site}/m/0{number}", f"{site}/people/person/{relation}", f"{site}/m/0x{len(relation)}", form.format(name))
        for number, name in enumerate(PEOPLE)
        for relation, form in forms.items()
    ]
    (folder / "freebase-FB2M.txt").write_text("".join("\t".join(row[:3]) + "\n" for row in rows))
    names = (f'<fb:m.0{number}>\t<fb:type.object.name>\t"{name}"\t.\n' for number, name in enumerate(PEOPLE))
    (folder / "FB5M.name.txt").write_text("".join(names))
    (folder / "annotated_fb_data_train.txt").write_text("".join("\t".join(row) + "\n" for row in rows))
    (folder / "annotated_fb_data_test.txt").write_text("\t".join(rows[0]).upper() + "?\n")
    return folder


def test_mentions_and_pools_are_derived_and_test_questions_left_out(official, tmp_path):
    sketches = read_freebase(Corpus([official]), tmp_path, random.Random(0)).simple
    assert len(sketches) == 2 * len(PEOPLE) - 1
    assert (sketches[0].question, sketches[0].name) == ("what does Ana Ruiz do for a living", (2, 4))
    assert {step for step, _ in sketches[0].legs[0].rivals} == {
        "people.person.profession",
        "people.person.place_of_birth",
    }


def test_a_rebuild_writes_a_model_and_resumes(official, tmp_path):
    """This downloads the base encoder."""
    work, out, lines = tmp_path / "work", tmp_path / "model", []
    rebuild([official], out, work=work, steps=3)
    assert Manifest.read(out).trained_relations[0].endswith("people.person.place_of_birth")
    with kbqa.open(work / "freebase.db", model=out) as kb:
        assert kb.evaluate(official / "annotated_fb_data_train.txt", gold_subjects=True).overall.questions == 80
    written = (out / "scorer.onnx").read_bytes()
    rebuild([official], out, work=work, steps=3, report=lines.append)
    assert "resuming at step 3" in lines
    assert (out / "scorer.onnx").read_bytes() == written
    with pytest.raises(InputError, match="belongs to another run"):
        rebuild([official], out, work=work, steps=4)


def test_polishing_teaches_the_scorer_from_answers_and_columns(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "kb.txt").write_text(
        "".join(f"{name}|xq1|Oslo\n{name}|zk7|Oslo\n{name}|vv3|Rome\n" for name in PEOPLE)
    )
    rows = [{"question": f"where does {name} sail?", "answers": ["Oslo"], "uses": ["zk7"]} for name in PEOPLE]
    rows.append({"question": "how tall is Ana Ruiz?", "answers": [], "about": "Ana Ruiz"})
    (tmp_path / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    folder = shutil.copytree(SHIPPED, tmp_path / "model")

    *answered, declined = everyday_lessons(tmp_path, Model(), 0)
    assert {lesson.wordings[lesson.decisions[1].options[0, 2] - 1].name for lesson in answered} == {"zk7"}
    assert declined.decisions[-1].right == "none"

    polish(folder, answered, lambda rng: declined, 0)
    confidences = []
    for model in (SHIPPED, folder):
        with kbqa.load(tmp_path / "data", tmp_path / "kb.db", model=model) as kb:
            confidences.append(kb.ask("where does Ana Ruiz sail?").best.confidence)
    assert confidences[1] > confidences[0]
    assert (folder / "adapter.onnx").read_bytes() == (SHIPPED / "adapter.onnx").read_bytes()


def test_a_folder_of_other_files_is_not_overwritten(official):
    with pytest.raises(InputError, match="something other than a model"):
        rebuild([official], official)
