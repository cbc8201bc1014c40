"""Fits kbqa's relation-set head on the frozen encoder, for every vocabulary at once."""

import pickle
import random
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.errors import InputError
from kbqa.evaluation.relation_sets import SetGold
from kbqa.model.runtime import Model
from kbqa.relation.sets import open_predictor
from kbqa.relation.sets.decoding import MOST_CHOICES, UNFILLED
from kbqa.relation.sets.head import NETWORK, SHARED, encoder_checksum
from kbqa.relation.sets.manifest import SetManifest
from kbqa.relation.sets.matching import CHANNELS, SUMMARIES, WIDTH
from kbqa.training.base import fast_precision
from kbqa.training.batches import IGNORED
from kbqa.training.corpus import Corpus
from kbqa.training.export import Signature, export_quantised
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import MASKED
from kbqa.training.smart.data import VOCABULARIES, Task, mean_f1, read_task, relation_counts
from kbqa.training.smart.examples import Example, Examples, prepare
from kbqa.training.smart.loop import Report, fit
from kbqa.training.smart.network import KEY, STATE, WORD_INPUTS, Head, Vocabulary
from kbqa.training.smart.packing import run_name, write_entries

EPOCHS = 10
_BATCH = 128
_RATE = 3e-3
_DROPOUT = 0.2
_VALIDATION_SHARE = 0.04
_LEAST_COUNT = 3
# Inferred labels are many and alike, so an epoch takes only a share of them. The same goes for open examples.
_INFERRED_PER_EPOCH = 0.3
_OPEN_PER_EPOCH = 0.4
_SHIFT_LEVELS = 31
_KEY_SCALE = 3

# The vocabulary's name, whether it is taken for a new one, and questions of one length.
Batch = tuple[str, bool, list[Example]]
# The axes are named as the export's example sizes are: the shortlist is its options, and prefixes its wordings.
_SIGNATURE: Signature = {
    "words": ((1, "words", WORD_INPUTS), False),
    "gist": ((1, WIDTH), False),
    "style": ((1, STATE), False),
    "matches": ((1, "options", CHANNELS, "words"), False),
    "summaries": ((1, "options", SUMMARIES), False),
    "keys": ((1, "options", KEY + 1), False),
    "chosen": ((1, "wordings", MOST_CHOICES - 1, KEY + 1), False),
    "taken": ((1, "wordings", "options"), False),
}


class _Learner(nn.Module):
    def __init__(self, vocabularies: dict[str, Vocabulary]) -> None:
        super().__init__()
        self.head = Head(_DROPOUT)
        self.vocabularies = vocabularies
        self.registered = nn.ModuleDict(vocabularies)
        self.projection = nn.Parameter(torch.randn(WIDTH, KEY) * 0.05)
        self.style = nn.Parameter(torch.randn(STATE) * 0.3)

    def loss(self, batch: Batch) -> Tensor:
        name, is_open, examples = batch
        vocabulary = self.vocabularies[name]
        words, gist, rows, matches, summaries = (
            torch.from_numpy(np.stack([example[field] for example in examples])) for field in range(5)
        )
        prefixes, targets = _prefixes(examples, stop=len(vocabulary.vectors))
        with fast_precision():
            keys = functional.pad(vocabulary.vectors @ (self.projection * _KEY_SCALE), (0, 1)).float()
            keys = keys if is_open else keys + vocabulary.own()
            listed, absent = functional.embedding(rows.clamp(min=0), keys), rows < 0
            filled = prefixes != UNFILLED
            queries, bonuses, stops = self.head(
                words.float(),
                gist.float(),
                (self.style if is_open else vocabulary.style)[None],
                matches.float(),
                summaries.float(),
                listed,
                functional.embedding(prefixes.clamp(min=0), keys) * filled[..., None],
                ((prefixes[..., None] == rows[:, None, None]) & filled[..., None]).sum(2).float(),
            )
            which, _ = asked = (targets != IGNORED).nonzero(as_tuple=True)
            bonuses, stops, targets = bonuses[asked].float(), stops[asked].float(), targets[asked]
            if is_open:
                logits = (queries @ listed.transpose(1, 2))[asked] + bonuses + absent[which] * MASKED
                targets = functional.pad(rows[which] == targets[:, None], (0, 1), value=True).byte().argmax(1)
            else:
                logits = (queries[asked] @ keys.T).float()
                logits = logits.scatter_add(1, rows[which].clamp(min=0), bonuses * ~absent[which])
        return functional.cross_entropy(torch.cat([logits, stops], 1), targets, reduction="sum") / _BATCH


def _prefixes(examples: Sequence[Example], stop: int) -> tuple[Tensor, Tensor]:
    """Each answer's prefixes, and the choice that follows each."""
    places = min(MOST_CHOICES, 1 + max(len(example.answer) for example in examples))
    prefixes = np.full((len(examples), places, MOST_CHOICES - 1), UNFILLED)
    targets = np.full((len(examples), places), IGNORED)
    for row, example in enumerate(examples):
        for place, target in enumerate([*example.answer, stop][:places]):
            prefixes[row, place, :place], targets[row, place] = example.answer[:place], target
    return torch.from_numpy(prefixes), torch.from_numpy(targets)


def _batches(tasks: Sequence[Task], prepared: dict[str, Examples], rng: random.Random) -> list[Batch]:
    alike: dict[tuple[str, bool, int], list[Example]] = defaultdict(list)
    for task in tasks:
        examples = prepared[task.name]
        golds = task.published + [gold for gold in task.inferred if rng.random() < _INFERRED_PER_EPOCH]
        for gold in rng.sample(golds, len(golds)):
            example = examples.fitted[gold.id]
            alike[task.name, False, len(example.words)].append(example)
            if gold.id in examples.open and rng.random() < _OPEN_PER_EPOCH:
                alike[task.name, True, len(example.words)].append(examples.open[gold.id])
    batches = []
    for (name, is_open, _), group in alike.items():
        count = -(-len(group) // _BATCH)
        batches += [(name, is_open, group[start::count]) for start in range(count)]
    return rng.sample(batches, len(batches))


def _prepared(model: Model, task: Task, seed: int, work: Path, report: Report) -> Examples:
    path = work / f"{task.name}-{run_name(task, encoder_checksum(model), seed)}.pickle"
    if not path.exists():
        report(f"encoding the {task.name} questions")
        path.with_suffix(".partial").write_bytes(
            pickle.dumps(prepare(model, task, task.published + task.inferred, seed))
        )
        path.with_suffix(".partial").replace(path)
    return pickle.loads(path.read_bytes())


def _vocabulary(task: Task, examples: Examples) -> Vocabulary:
    asked = [row for gold in task.published + task.inferred for row in examples.fitted[gold.id].answer]
    counts = np.bincount(asked, minlength=len(examples.choices.relations))
    return Vocabulary(torch.from_numpy(examples.choices.vectors), torch.from_numpy(counts).float(), _LEAST_COUNT)


@torch.no_grad()
def _write(learner: _Learner, tasks: Sequence[Task], prepared: dict[str, Examples], folder: Path) -> None:
    export_quantised(learner.head, _SIGNATURE, 3, folder / NETWORK)
    projection = (learner.projection * _KEY_SCALE).half().numpy()
    np.savez_compressed(folder / SHARED, projection=projection, style=learner.style.detach().numpy())
    for task in tasks:
        examples, vocabulary = prepared[task.name], learner.vocabularies[task.name]
        shifts, bias = vocabulary.own().split([KEY, 1], 1)
        scale = shifts.abs().max().clamp(min=1e-6) / _SHIFT_LEVELS
        np.savez_compressed(
            folder / f"{task.name}.npz",
            vectors=examples.vectors,
            vector_scale=examples.vector_scale,
            shifts=(shifts / scale).round().to(torch.int8).numpy(),
            shift_scale=scale.numpy(),
            bias=bias[:, 0].numpy(),
            style=vocabulary.style.detach().numpy(),
        )
        write_entries(folder, task.name, task.entries, examples.groups)


def fit_head(
    data: Path,
    out: Path,
    work: Path,
    *,
    vocabularies: Sequence[str] = VOCABULARIES,
    inferred: bool = True,
    epochs: int = EPOCHS,
    encoder: Path | None = None,
    seed: int = 0,
    report: Report,
) -> SetManifest:
    """Write the head and its vocabularies to `out`. What takes long to prepare is kept in `work`."""
    corpus, model = Corpus([data]), Model(encoder)
    whole = [task for name in vocabularies if (task := read_task(corpus, name, inferred))]
    if not whole:
        raise InputError(f"{data} has no files named like dbpedia-relation-vocabulary.json and dbpedia-train.json")
    with writing_model(out, SetManifest.read) as folder:
        prepared = {task.name: _prepared(model, task, seed, work, report) for task in whole}
        tasks: list[Task] = []
        held_out: dict[str, list[SetGold]] = {}
        for task in whole:
            golds = random.Random(seed).sample(task.published, len(task.published))
            cut = max(1, round(len(golds) * _VALIDATION_SHARE))
            held_out[task.name] = golds[:cut]
            tasks.append(task._replace(published=golds[cut:]))
        torch.manual_seed(seed)
        learner = _Learner({task.name: _vocabulary(task, prepared[task.name]) for task in tasks})
        optimiser = torch.optim.AdamW(learner.parameters(), _RATE, betas=(0.9, 0.98), weight_decay=0.1, fused=True)
        checksum = encoder_checksum(model)
        fit(
            learner,
            optimiser,
            lambda rng: _batches(tasks, prepared, rng),
            learner.loss,
            epochs=epochs,
            seed=seed,
            checkpoint=work / f"head-{run_name(tasks, checksum, epochs, seed)}.pt",
            report=report,
        )
        _write(learner, tasks, prepared, folder)
        counts = {task.name: relation_counts(task.published + task.inferred) for task in tasks}
        files = [file for task in tasks for file in task.files]
        manifest = SetManifest("head", checksum, seed, files, {"epochs": epochs}, counts, {})
        manifest.write(folder)
        if encoder is not None:
            # The head is of use only with its encoder, so the folder becomes a whole model.
            for path in encoder.iterdir():
                if path.is_file() and not (folder / path.name).exists():
                    shutil.copyfile(path, folder / path.name)
        scores = {name: mean_f1(open_predictor(name, folder), golds) for name, golds in held_out.items()}
        manifest = replace(manifest, validation_f1=scores)
        manifest.write(folder)
    return manifest
