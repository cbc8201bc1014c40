"""The recipe of Benmaarouf and Steinmetz (2021): BERT as a multi-label classifier, with binary cross-entropy."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from kbqa.errors import InputError, ModelError
from kbqa.evaluation.relation_sets import SetGold, official_score
from kbqa.relation.sets.classifier import TOKENIZER, network_file, passing
from kbqa.relation.sets.manifest import SetManifest
from kbqa.training.base import fast_precision
from kbqa.training.corpus import Corpus
from kbqa.training.export import export_quantised
from kbqa.training.model_folder import writing_model
from kbqa.training.smart.data import Task, read_task, relation_counts
from kbqa.training.smart.loop import Report, fit
from kbqa.training.smart.packing import run_name, write_entries

EPOCHS = 20
_BATCH = 32
_LONGEST = 256
_COPIES = 3
_FOLDS = 3
_VALIDATION_SHARES = {"80/20": 0.2, "99/1": 0.01}
_THRESHOLDS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6)
# The paper's rates differ by depth, and are not given. The new layer learns this much faster than the encoder.
_NEW_LAYER_RATE = 10
# This many batches are drawn at once and sorted by length, which saves padding.
_ROUND = 20


class Recipe(NamedTuple):
    base: str
    split: str
    augment: bool
    inferred: bool
    fraction: float
    epochs: int
    rate: float
    seed: int


class _Network(nn.Module):
    def __init__(self, base: str, shares: Tensor) -> None:
        super().__init__()
        self.encoder = _pretrained(AutoModel, base, attn_implementation="eager")
        self.dropout = nn.Dropout(0.1)
        self.classes = nn.Linear(self.encoder.config.hidden_size, len(shares))
        # Starting from each class's frequency spares the epochs that it takes to learn that nearly all are absent.
        self.classes.bias.data = shares.logit()

    def logits(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.classes(self.dropout(self.encoder(ids, attention_mask=mask).last_hidden_state[:, 0])).float()

    def forward(self, ids: Tensor) -> Tensor:
        return self.logits(ids).sigmoid()


def _pretrained(kind: Any, base: str, **options: str) -> Any:
    try:
        return kind.from_pretrained(base, **options)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the base model {base}: {error}") from error


def normalised_classes(task: Task, counts: dict[str, int]) -> tuple[dict[str, int], list[str]]:
    """Each relation's class, and the relation that each class is given back as: its commonest.

    DBpedia's labels lose their prefix and case, so `dbo:recordLabel` and `dbp:recordLabel` are one class.
    """
    members: dict[str, list[str]] = {}
    for entry in task.entries:
        members.setdefault(entry.label if task.name == "dbpedia" else entry.id, []).append(entry.id)
    rows = {relation: row for row, group in enumerate(members.values()) for relation in group}
    return rows, [max(group, key=lambda relation: counts.get(relation, 0)) for group in members.values()]


def splits(golds: Sequence[SetGold], split: str) -> list[tuple[list[SetGold], list[SetGold]]]:
    """The training and validation part of each fold."""
    if split == "cv":
        return [
            ([gold for row, gold in enumerate(golds) if row % _FOLDS != fold], list(golds[fold::_FOLDS]))
            for fold in range(_FOLDS)
        ]
    cut = max(1, round(len(golds) * _VALIDATION_SHARES[split]))
    return [(list(golds[cut:]), list(golds[:cut]))]


def copy_pasted(golds: Sequence[SetGold], rng: random.Random) -> list[SetGold]:
    """Each question three times: as it is, and twice cut in two and pasted together the other way round."""
    copies = list(golds)
    for gold in list(golds) * (_COPIES - 1):
        words = gold.question.split()
        cut = rng.randrange(len(words))
        copies.append(gold._replace(question=" ".join(words[cut:] + words[:cut])))
    return copies


def _inputs(tokenizer: Tokenizer, golds: Sequence[SetGold]) -> tuple[Tensor, Tensor]:
    encoded = [torch.tensor(tokenizer.encode(gold.question).ids) for gold in golds]
    masks = [torch.ones_like(ids) for ids in encoded]
    return nn.utils.rnn.pad_sequence(encoded, batch_first=True), nn.utils.rnn.pad_sequence(masks, batch_first=True)


def _batches(golds: Sequence[SetGold], rng: random.Random) -> list[list[SetGold]]:
    shuffled, batches = rng.sample(golds, len(golds)), []
    for start in range(0, len(shuffled), _ROUND * _BATCH):
        drawn = sorted(shuffled[start : start + _ROUND * _BATCH], key=lambda gold: len(gold.question))
        batches += [drawn[first : first + _BATCH] for first in range(0, len(drawn), _BATCH)]
    return rng.sample(batches, len(batches))


def _trained(
    golds: list[SetGold], rows: dict[str, int], tokenizer: Tokenizer, recipe: Recipe, checkpoint: Path, report: Report
) -> _Network:
    classes = max(rows.values()) + 1

    def targets(batch: Sequence[SetGold]) -> Tensor:
        matrix = torch.zeros(len(batch), classes)
        for row, gold in zip(matrix, batch, strict=True):
            row[[rows[relation] for slot in gold.slots or () for relation in slot]] = 1
        return matrix

    def loss(batch: Sequence[SetGold]) -> Tensor:
        with fast_precision():
            logits = network.logits(*_inputs(tokenizer, batch))
        return functional.binary_cross_entropy_with_logits(logits, targets(batch), reduction="sum") / len(batch)

    uses = torch.stack([targets(batch).sum(0) for batch in _batches(golds, random.Random(0))]).sum(0)
    torch.manual_seed(recipe.seed)
    network = _Network(recipe.base, (uses + 0.5) / (len(golds) + 1))
    groups: list[dict[str, Any]] = [
        {"params": network.encoder.parameters(), "lr": recipe.rate},
        {"params": network.classes.parameters(), "lr": recipe.rate * _NEW_LAYER_RATE},
    ]
    if recipe.augment:
        golds = copy_pasted(golds, random.Random(recipe.seed))
    fit(
        network,
        torch.optim.AdamW(groups, fused=True),
        lambda rng: _batches(golds, rng),
        loss,
        epochs=recipe.epochs,
        seed=recipe.seed,
        checkpoint=checkpoint,
        report=report,
    )
    return network


def train_classifier(data: Path, name: str, recipe: Recipe, out: Path, work: Path, report: Report) -> SetManifest:
    """Write the classifier for one vocabulary to `out`. Its threshold is the best on the validation questions."""
    task = read_task(Corpus([data]), name, recipe.inferred)
    if task is None:
        raise InputError(f"{data} has no files named like {name}-relation-vocabulary.json and {name}-train.json")
    golds = task.published + task.inferred
    golds = random.Random(recipe.seed).sample(golds, round(len(golds) * recipe.fraction))
    if len(golds) < _FOLDS:
        raise InputError(f"{len(golds)} training questions are too few")
    folds = splits(golds, recipe.split)
    counts = relation_counts(golds if recipe.split == "cv" else folds[0][0])
    rows, given = normalised_classes(task, counts)
    tokenizer = _pretrained(AutoTokenizer, recipe.base).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST)
    scores: dict[float, list[float]] = {threshold: [] for threshold in _THRESHOLDS}
    with writing_model(out, SetManifest.read) as folder:
        for fold, (training, validation) in enumerate(folds):
            report(f"{name}, fold {fold + 1} of {len(folds)}: {len(training):,} questions")
            checkpoint = work / f"classifier-{run_name(task, recipe, fold)}.pt"
            network = _trained(training, rows, tokenizer, recipe, checkpoint, report)
            for batch in _batches(validation, random.Random(0)):
                with torch.no_grad(), fast_precision():
                    found: np.ndarray = network.logits(*_inputs(tokenizer, batch)).sigmoid().numpy()
                for threshold, f1s in scores.items():
                    for gold, probabilities in zip(batch, found, strict=True):
                        f1s.append(official_score(gold, [given[row] for row in passing(probabilities, threshold)]).f1)
            export_quantised(network, {"ids": ((1, "pieces"), True)}, 1, network_file(folder, fold))
        threshold = max(scores, key=lambda threshold: fmean(scores[threshold]))
        settings = recipe._asdict() | {"folds": len(folds), "threshold": threshold}
        f1 = round(fmean(scores[threshold]), 4)
        manifest = SetManifest("classifier", recipe.base, recipe.seed, task.files, settings, {name: counts}, {name: f1})
        manifest.write(folder)
        tokenizer.save(str(folder / TOKENIZER))
        write_entries(folder, name, task.entries, [[relation] for relation in given])
    return manifest
