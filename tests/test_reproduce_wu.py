"""The reproduction of Wu et al. (2019), on a small made-up SimpleQuestions."""

import json
import random
import subprocess
import sys
from collections import Counter

import pytest

import kbqa
from kbqa.errors import InputError, ModelError

pytest.importorskip("torch", reason="needs the train extra")
pytest.importorskip("spacy", reason="needs the train extra")

import torch
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.cli.reproduce import reproduce as command
from kbqa.model.manifest import Manifest
from kbqa.model.runtime import Model
from kbqa.model.words import word_set
from kbqa.relation.detector import RelationChoice
from kbqa.relation.hr_bilstm import HrBiLstm, question_tokens
from kbqa.relation.wording import relation_words
from kbqa.terms import FREEBASE
from kbqa.training.adversary import AdapterLosses, Weights
from kbqa.training.corpus import Corpus
from kbqa.training.freebase import read_freebase
from kbqa.training.networks import identity
from kbqa.training.wu.folds import Question, make_fold, part_files, with_relations
from kbqa.training.wu.network import Network
from kbqa.training.wu.reproduction import reproduce
from kbqa.training.wu.rows import ROWS, PaperRow
from kbqa.training.wu.study import Settings, Split, Study
from kbqa.training.wu.tables import tables
from kbqa.training.wu.vectors import Vectors, adapted, read_vectors, transe

NOUNS = sorted(
    word_set(
        "dentist teacher landlord coach doctor lawyer banker tailor barber pilot chef editor agent nurse priest judge "
        "driver mentor partner rival sponsor tenant heir guide"
    )
)
PEOPLE = [f"{first} {last}" for first in ("Ana", "Ben", "Cleo", "Dan") for last in ("Ruiz", "Okafor", "Marsh")]
SITE = "www.freebase.com"
IRIS = [f"{FREEBASE}people.person.{noun}" for noun in NOUNS]


def lines(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("freebase"), random.Random(0)
    path = {noun: f"{SITE}/people/person/{noun}" for noun in NOUNS}
    facts = [(number, noun, rng.randrange(len(PEOPLE))) for number in range(len(PEOPLE)) for noun in NOUNS]
    rng.shuffle(facts)
    triples = {fact: (f"{SITE}/m/0{fact[0]}", path[fact[1]], f"{SITE}/m/0{fact[2]}") for fact in facts}
    for part, own in (("train", facts[:40]), ("valid", facts[40:160]), ("test", facts[160:])):
        questions, mentions, pools = part_files(folder, part)
        lines(questions, [(*triples[fact], f"who is the {fact[1]} of {PEOPLE[fact[0]]}?") for fact in own])
        lines(mentions, [(row, PEOPLE[fact[0]]) for row, fact in enumerate(own)])
        rivals = [" ".join(path[noun] for noun in NOUNS if noun != fact[1]) for fact in own]
        lines(pools, [(row, path[fact[1]], rivals[row]) for row, fact in enumerate(own)])
    lines(folder / "freebase-FB2M.txt", triples.values())
    lines(
        folder / "FB5M.name.txt",
        [(f"<fb:m.0{n}>", "<fb:type.object.name>", f'"{p}"', ".") for n, p in enumerate(PEOPLE)],
    )
    lines(folder / "relation.2M.list", [(f"/people/person/{noun}",) for noun in NOUNS])
    words = [*NOUNS, "who", "is", "the", "of", "people", "person"]
    (folder / "vectors.txt").write_text(
        f"{len(words)} 32\n"
        + "".join(f"{w} {' '.join(f'{rng.gauss(0, 0.3):.3f}' for _ in range(32))}\n" for w in words)
    )
    return folder


@pytest.fixture(scope="module")
def options(data):
    return Settings(epochs=40, steps=2, vectors=data / "vectors.txt")


@pytest.fixture(scope="module")
def study(data, options, tmp_path_factory):
    out = tmp_path_factory.mktemp("wu")
    reproduce(data, out, folds=[0], rows=["final", "hr-bilstm"], settings=options, end_to_end=10)
    return Study(data, out, options, lambda line: None)


def made_up(counts):
    return [
        Question("", f"/a/b/r{r}", "", f"q{r}-{n}", "", None, False) for r, k in enumerate(counts) for n in range(k)
    ]


def test_a_fold_has_the_sizes_of_table_1():
    counts = [1 + 4_000 // (rank + 9) * 5 for rank in range(1837)]
    counts[0] += 108_443 - sum(counts)
    fold = make_fold(made_up(counts), 0, 0)
    seen = {each.relation for each in fold.train}
    sizes = [Counter(each.relation in seen for each in part) for part in fold]
    table = [{True: 75_819}, {True: 5_383, False: 5_758}, {True: 10_766, False: 10_717}]
    assert [dict(part) for part in sizes] == [pytest.approx(part, abs=10) for part in table]
    assert len({each.relation for each in fold.test} - seen) > 300


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.integers(1, 30), min_size=10, max_size=40), st.integers(0, 9))
def test_a_fold_is_a_seeded_partition_whose_unseen_parts_are_apart(counts, number):
    questions = made_up(counts + [1] * 40)
    fold = make_fold(questions, number, 0)
    assert sorted(each for part in fold for each in part) == sorted(questions)
    assert fold == make_fold(questions, number, 0) != make_fold(questions, number, 1)
    valid, test = ({each.iri for each in part} - fold.seen for part in fold[1:])
    assert valid and test and valid.isdisjoint(test)


def test_figure_4_trains_on_so_many_relations_and_questions():
    fewer = with_relations(make_fold(made_up([20] * 60), 0, 0), 10, 100, 0)
    assert (len(fewer.seen), len(fewer.train)) == (10, 100)


def test_the_name_becomes_one_token():
    assert question_tokens("What's  Ana Ruiz's job?", (8, 16)) == ["what", "'s", "<e>", "'s", "job", "?"]


def test_the_baseline_learns_and_everything_is_published(study):
    figures = json.loads((study.out / "fold-0/scores/hr-bilstm.json").read_text())
    assert figures["seen"]["micro"] > 0.9
    assert figures["all"]["questions"] == sum(each.is_scored for each in study.fold(Split(0)).test)
    assert figures["end_to_end"]["questions"] == 10 and figures["end_to_end"]["accuracy"] > 0
    assert "| final | 0 |" in (study.out / "results.md").read_text()
    assert (study.out / "figure-5.png").read_bytes().startswith(b"\x89PNG")
    manifest = Manifest.read(study.model(Split(0), "final"))
    assert set(manifest.trained_relations) == study.fold(Split(0)).seen < set(IRIS)
    assert "fold-0" in manifest.data[0]


def test_the_exported_detector_scores_as_the_trained_one(study):
    network = Network(study.general())
    network.load_state_dict(torch.load(study.work / "fold-0-hr-bilstm.pt")["best"])
    words = torch.tensor(network.general.word_rows([["who", "is", "the", "chef", "of", "<e>"]]))
    cosines = network.encode_questions(words) @ network.encode_relations(torch.arange(len(IRIS)), False).T
    choices = [RelationChoice(iri, False, relation_words(iri)) for iri in network.general.relations]
    scores = HrBiLstm(study.model(Split(0), "hr-bilstm")).score("who is the chef of Ana", (19, 22), choices)
    assert [score / 50 for score in scores] == pytest.approx(cosines[0].tolist(), abs=0.02)


def test_a_papers_model_answers_on_another_kb_without_torch(study, tmp_path):
    noun, other = (iri.rpartition(".")[2] for iri in sorted(study.fold(Split(0)).seen)[:2])
    (tmp_path / "kb.txt").write_text(f"Ana Ruiz|{noun}|Eva Weiss\nAna Ruiz|{other}|Finn Novak\n")
    kbqa.load(tmp_path / "kb.txt", kb=tmp_path / "kb.db").close()
    script = "import sys; sys.modules['torch'] = None; from kbqa.cli import main; main(sys.argv[1:])"
    arguments = ["ask", f"who is the {noun} of Ana Ruiz?", "--json", "--kb", tmp_path / "kb.db"]
    command = [sys.executable, "-c", script, *arguments, "--model", study.model(Split(0), "final")]
    reply = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [each["label"] for each in reply["answers"]] == ["Eva Weiss"]
    with pytest.raises(ModelError, match="only a relation detector"):
        Model(study.model(Split(0), "final"))


def test_finished_runs_are_kept_and_other_settings_refused(data, options, study):
    reported = []
    reproduce(data, study.out, folds=[0], rows=["final"], settings=options, report=reported.append)
    assert reported == []
    with pytest.raises(InputError, match="belongs to another run"):
        reproduce(data, study.out, settings=Settings(seed=1))


def test_the_command_runs_every_row_of_the_paper_and_figure_4(data, tmp_path):
    common = ["wu", str(data), "--out", str(tmp_path), "--vectors", str(data / "vectors.txt"), "--epochs", "1"]
    rows = [name for name, row in ROWS.items() if isinstance(row, PaperRow)]
    for more in (["--rows", ",".join(rows), "--only", "train"], ["--rows", "frozen", "--relations", "4, 8"]):
        printed = CliRunner().invoke(command, [*common, "--folds", "1", *more], catch_exceptions=False).stdout
    assert "| frozen | 1 | 8 |" in printed and "| final |" not in printed
    assert len(Manifest.read(tmp_path / "fold-1-relations-4/models/frozen").trained_relations) == 4
    assert (tmp_path / "figure-4.png").exists()
    general = Vectors.load(tmp_path / "work/given-vectors.npz").relation_vectors
    levels = {name: Vectors.load(tmp_path / f"fold-1/models/{name}/vectors.npz").relation_vectors for name in rows}
    assert [name for name in rows if torch.equal(levels[name], general.half().float())] == ["frozen"]


@pytest.mark.parametrize("option", [["--folds", "2-1"], ["--folds", "one"], ["--relations", "0"], ["--fraction", "0"]])
def test_the_command_refuses_a_bad_option(data, tmp_path, option):
    result = CliRunner().invoke(command, ["wu", str(data), "--out", str(tmp_path), *option])
    assert result.exit_code == 2 and option[0] in result.stderr


def test_a_bad_request_is_refused_before_anything_is_written(data, tmp_path):
    with pytest.raises(InputError, match="no row named 'best'"):
        reproduce(data, tmp_path / "out", rows=["best"])
    with pytest.raises(InputError, match="no fold 10"):
        reproduce(data, tmp_path / "out", folds=[10])
    with pytest.raises(InputError, match=r"no file named mentions\.train"):
        reproduce(tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_interrupted_run_ends_as_an_unbroken_one(data, tmp_path):
    def interrupt(line):
        if "epoch 1" in line:
            raise KeyboardInterrupt

    options, reported = Settings(epochs=3, vectors=data / "vectors.txt"), []
    with pytest.raises(KeyboardInterrupt):
        Study(data, tmp_path / "broken", options, interrupt).train(Split(0), "mapping")
    for name in ("broken", "whole"):
        Study(data, tmp_path / name, options, reported.append).train(Split(0), "mapping")
    assert "fold-0, mapping: resuming after epoch 1" in reported
    broken, whole = (tmp_path / name / "fold-0/models/mapping/question.onnx" for name in ("broken", "whole"))
    assert broken.read_bytes() == whole.read_bytes()


def test_ours_is_never_shown_a_relation_that_training_does_not_ask_about(study):
    def shown(**how):
        read = read_freebase(Corpus([study.data(Split(0))]), study.work, random.Random(0), **how)
        legs = [sketch.legs[0] for sketch in read.simple]
        steps = [step for leg in legs for step in (*leg.rivals, *read.catalogue.beside(leg.step, random.Random(0)))]
        return {FREEBASE + name for name, _ in steps}

    assert shown() == study.fold(Split(0)).seen
    assert shown(unasked_rivals=True) == set(IRIS)


def test_ours_trains_on_a_fold(data, options, study):
    """This downloads the base encoder."""
    assert "| ours | 0 |" in reproduce(data, study.out, folds=[0], rows=["ours"], settings=options)
    assert Model(study.model(Split(0), "ours")).trained_relations == study.fold(Split(0)).seen


def test_own_vectors_name_relations_in_any_freebase_form(tmp_path):
    (tmp_path / "v.txt").write_text("Chef 9 9\nchef 0 2\n/people/person/dentist 1 5\n\n")
    vectors = read_vectors(tmp_path / "v.txt", IRIS)
    assert vectors.words[2:] == ["chef"] and vectors.word_vectors[2].tolist() == [0, 2]
    assert vectors.relation_vectors[NOUNS.index("dentist")].tolist() == [1, 5]


@pytest.mark.parametrize("second", ["b 1", "b 1 x", "b 1 nan"])
def test_a_bad_vector_is_named_by_its_line(tmp_path, second):
    (tmp_path / "v.txt").write_text(f"a 1 2\n{second}\n")
    with pytest.raises(InputError, match="line 2"):
        read_vectors(tmp_path / "v.txt", IRIS)


def test_only_adapted_vectors_move_a_relation_without_facts(study):
    text = study.general()
    triples = torch.tensor([(n, n % 5, n + 1) for n in range(500)])
    joint = text._replace(relation_vectors=transe(triples, text, 0, joint=True))
    worded = torch.nn.functional.normalize(text.relation_vectors)
    assert ((joint.relation_vectors - worded).norm(dim=1) > 1e-3).tolist() == [row < 5 for row in range(len(IRIS))]
    assert ((adapted(joint, triples, 0).relation_vectors - worded).norm(dim=1) > 1e-3).all()


@pytest.mark.parametrize("weights", [Weights(squared=1), Weights(adversarial=1, reconstruction=1)])
def test_the_adapters_losses_draw_the_mapping_towards_the_targets(weights):
    torch.manual_seed(0)
    general, mapping, losses = torch.randn(64, 8), identity(8), AdapterLosses(8, weights)
    optimiser = torch.optim.RMSprop([*mapping.parameters(), *losses.parameters()], lr=0.005)
    for _ in range(300):
        optimiser.zero_grad()
        losses(mapping(general), general + 2, mapping, general).backward()
        optimiser.step()
    assert mapping(general).mean().item() > 1


def test_tables_give_the_spread_over_folds():
    def run(share):
        return {
            part: {"questions": 9, "relations": 3, "micro": share, "macro": 0.5, "seen_rate": 0.1}
            for part in ("seen", "unseen")
        }

    assert "| ours | 0, 1 | 80.0±14.1 / 50.0±0.0 |" in tables(
        {(Split(0), "ours"): run(0.7), (Split(1), "ours"): run(0.9)}
    )
