"""Rebuilds the shipped model from the base encoder and the data folders."""

import gc
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from kbqa.errors import InputError
from kbqa.model.manifest import Manifest
from kbqa.model.runtime import Model
from kbqa.training.calibration import calibrate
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
        _claim(work, {"data": sorted(str(path.resolve()) for path in data), "steps": steps, "seed": seed})
        freebase = freebase_kb(corpus, work)
        torch.manual_seed(seed)
        trainer = Trainer(work)
        mix = Mix(corpus, work, steps * BATCH, seed, report)
        # The lessons are millions of objects that the collector would otherwise walk again and again.
        gc.freeze()
        try:
            trainer.fit(mix.draw, mix.seen_contexts, steps, seed, report)
        finally:
            gc.unfreeze()
        export_encoders(trainer, work, folder)
        export_heads(trainer.adapter, trainer.scorer, folder)
        manifest = Manifest(BASE_ENCODER, seed, steps, mix.trained_relations)
        manifest.write(folder)
        report("calibrating")
        replace(manifest, calibration=calibrate(Model(folder), corpus, freebase, mix.held_out_databases)).write(folder)


def _claim(work: Path, run: dict[str, object]) -> None:
    """What a work folder holds is right for one run only."""
    work.mkdir(parents=True, exist_ok=True)
    record = work / "run.json"
    if record.exists() and (earlier := json.loads(record.read_bytes())) != run:
        raise InputError(
            f"{work} belongs to another run ({json.dumps(earlier)}); give the same options, or a new folder"
        )
    record.write_text(json.dumps(run), encoding="utf-8")
