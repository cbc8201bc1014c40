"""Rebuilds the shipped model from the base encoder and the data folders."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from kbqa.model.manifest import Manifest
from kbqa.model.runtime import Model
from kbqa.training.calibration import calibrate
from kbqa.training.checkpoints import claim_folder
from kbqa.training.corpus import Corpus
from kbqa.training.export import export_encoders, export_heads
from kbqa.training.freebase import freebase_kb
from kbqa.training.mix import Mix
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import BASE_ENCODER
from kbqa.training.trainer import BATCH, Trainer

STEPS = 9_000


def rebuild(
    data: Sequence[Path],
    out: Path,
    *,
    work: Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    report: Callable[[str], None] = lambda line: None,
) -> None:
    """Train a model into `out`. A run that is given the same `work` folder again goes on from its checkpoint."""
    corpus, steps = Corpus(data), steps or STEPS
    with writing_model(out) as folder, tempfile.TemporaryDirectory() as scratch:
        work = work or Path(scratch)
        claim_folder(work, {"data": sorted(str(path.resolve()) for path in data), "steps": steps, "seed": seed})
        freebase = freebase_kb(corpus, work)
        torch.manual_seed(seed)
        trainer = Trainer(work)
        mix = Mix(corpus, work, steps * BATCH, seed, report)
        trainer.fit(mix.draw, mix.seen_contexts, steps, seed, report, work / "checkpoint.pt")
        export_encoders(trainer, work, folder)
        export_heads(trainer.adapter, trainer.scorer, folder)
        manifest = Manifest(
            BASE_ENCODER, seed, steps, mix.trained_relations, data=[path.resolve().name for path in data]
        )
        manifest.write(folder)
        report("calibrating")
        replace(manifest, calibration=calibrate(Model(folder), corpus, freebase, mix.held_out_databases)).write(folder)
