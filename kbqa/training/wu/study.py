"""One reproduction's folder: its folds, general embeddings and trained models, each made once."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from kbqa.evaluation.files import numbered_lines
from kbqa.model.manifest import Manifest
from kbqa.relation import hr_bilstm
from kbqa.terms import freebase_iri
from kbqa.training.checkpoints import claim_folder
from kbqa.training.corpus import Corpus
from kbqa.training.freebase import freebase_facts, freebase_kb
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import BASE_ENCODER
from kbqa.training.trainer import BATCH
from kbqa.training.wu.fitting import fit, last_weights
from kbqa.training.wu.folds import Fold, Question, make_fold, read_questions, required, with_relations, write_fold
from kbqa.training.wu.network import Network
from kbqa.training.wu.ours import train_ours
from kbqa.training.wu.rows import ROWS, OurRow, PaperRow
from kbqa.training.wu.vectors import Vectors, adapted, joint_vectors, read_triples, read_vectors

# An adapter is trained for this share of its baseline's epochs.
_ADAPTER_SHARE = 0.25
# Figure 4 trains on 60,000 of the 75,819 questions.
_CURVE_SHARE = 60_000 / 75_819
_OUR_EPOCHS = 2


@dataclass(frozen=True)
class Settings:
    """`epochs` is for the paper's models, and `steps` for ours. `fraction` is of each fold's training questions."""

    seed: int = 0
    fraction: float = 1.0
    epochs: int = 20
    steps: int | None = None
    vectors: Path | None = None


class Split(NamedTuple):
    """A fold, cut down for Figure 4 to a number of training `relations` if that is given."""

    fold: int
    relations: int | None = None

    @property
    def name(self) -> str:
        return f"fold-{self.fold}" + (f"-relations-{self.relations}" if self.relations else "")


class Study:
    def __init__(self, data: Path, out: Path, settings: Settings, report: Callable[[str], None]) -> None:
        self._corpus, self.out, self.settings, self.report = Corpus([data]), out, settings, report
        self._questions: list[Question] = read_questions(self._corpus)
        self._relation_list = required(self._corpus, "relation.2M.list*")
        self._data = data.resolve()
        vectors = settings.vectors and str(settings.vectors.resolve())
        claim_folder(out, asdict(settings) | {"data": str(self._data), "vectors": vectors})
        self.work = out / "work"
        self.work.mkdir(exist_ok=True)
        self._folds: dict[Split, Fold] = {}

    def fold(self, split: Split) -> Fold:
        if split not in self._folds:
            fold = make_fold(self._questions, split.fold, self.settings.seed)
            size = math.ceil(len(fold.train) * self.settings.fraction)
            if split.relations:
                fold = with_relations(fold, split.relations, math.ceil(size * _CURVE_SHARE), self.settings.seed)
            self._folds[split] = fold._replace(train=fold.train[:size])
        return self._folds[split]

    def data(self, split: Split) -> Path:
        """The folder of the split's questions, mentions and pools."""
        folder = self.out / split.name / "data"
        if not folder.exists():
            write_fold(self.fold(split), folder.with_suffix(".partial"))
            folder.with_suffix(".partial").rename(folder)
        return folder

    def model(self, split: Split, name: str) -> Path:
        return self.out / split.name / "models" / name

    def is_trained(self, split: Split, name: str) -> bool:
        return Manifest.is_in(self.model(split, name))

    def kb(self) -> Path:
        return freebase_kb(self._corpus, self.work)

    @cached_property
    def _relations(self) -> list[str]:
        """The relation list, and whatever else the questions and their pools name."""
        named = {line.strip() for _, line in numbered_lines(self._relation_list)}
        for question in self._questions:
            named.update([question.relation, *(question.rivals or "").split() * question.is_scored])
        return sorted(set(map(freebase_iri, named)))

    @cached_property
    def _triples(self) -> Tensor:
        return read_triples(freebase_facts(self._corpus), self._relations)

    def _kept(self, name: str, make: Callable[[], Vectors]) -> Vectors:
        path = self.work / f"{name}-vectors.npz"
        if not path.exists():
            self.report(f"preparing the {name} vectors")
            make().save(path)
        return Vectors.load(path)

    def general(self, is_adapted: bool = False) -> Vectors:
        """The general embeddings. They rest on the KB and the relations' names, and on no question."""
        seed, own = self.settings.seed, self.settings.vectors
        if is_adapted:
            return self._kept("adapted", lambda: adapted(self.general(), self._triples, seed))
        if own:
            return self._kept("given", lambda: read_vectors(own, self._relations))
        return self._kept("joint", lambda: joint_vectors(self._triples, self._relations, seed))

    def train(self, split: Split, name: str) -> None:
        """Write a row's model folder, unless it is there."""
        if self.is_trained(split, name):
            return
        row, fold, seed = ROWS[name], self.fold(split), self.settings.seed
        if isinstance(row, PaperRow) and row.start:
            self.train(split, row.start)

        def report(line: str) -> None:
            self.report(f"{split.name}, {name}: {line}")

        report(f"training on {len(fold.train):,} questions")
        checkpoint = self._checkpoint(split, name)
        data = [f"{self._data.name}: SimpleQuestions-Balance {split.name}, {len(fold.train)} training questions"]
        with writing_model(self.model(split, name)) as folder:
            if isinstance(row, OurRow):
                self.kb()
                steps = self.settings.steps or math.ceil(_OUR_EPOCHS * len(fold.train) / BATCH)
                train_ours(row, self.data(split), self.work, checkpoint, folder, steps, seed, report)
                Manifest(BASE_ENCODER, seed, steps, sorted(fold.seen), data=data).write(folder)
            else:
                steps = self._train_paper(row, split, checkpoint, folder, report)
                base = self.settings.vectors.name if self.settings.vectors else BASE_ENCODER
                Manifest(base, seed, steps, sorted(fold.seen), data=data, detector=hr_bilstm.KIND).write(folder)
        if not any(isinstance(other, PaperRow) and other.start == name for other in ROWS.values()):
            checkpoint.unlink()

    def _checkpoint(self, split: Split, name: str) -> Path:
        return self.work / f"{split.name}-{name}.pt"

    def _train_paper(
        self, row: PaperRow, split: Split, checkpoint: Path, folder: Path, report: Callable[[str], None]
    ) -> int:
        hr_bilstm.require_spacy()
        general, seed = self.general(row.adapted), self.settings.seed
        torch.manual_seed(seed)
        network, epochs = Network(general), float(self.settings.epochs)
        if row.start:
            network.load_state_dict(last_weights(self._checkpoint(split, row.start)))
            epochs *= _ADAPTER_SHARE
        steps = fit(network, row.variant, self.fold(split), epochs, seed + bool(row.start), checkpoint, report)
        network.export(folder, row.variant.mapped)
        return steps
