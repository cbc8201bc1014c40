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
from kbqa.training.everyday import everyday_lessons
from kbqa.training.export import export_encoders, export_heads
from kbqa.training.freebase import freebase_kb
from kbqa.training.mix import Mix
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import BASE_ENCODER
from kbqa.training.polishing import polish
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
        freebase_kb(corpus, work)  # This refuses folders that lack the data, before the encoder is downloaded.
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
        finish(folder, corpus, mix, work, report)


def finish(folder: Path, corpus: Corpus, mix: Mix, work: Path, report: Callable[[str], None]) -> None:
    """The stages that run the exported model: polishing, then calibration."""
    model = Model(folder)
    seed = model.manifest.seed
    training, held_out = corpus.unpack("everyday.tar.xz", work / "everyday")
    lessons = (lesson for each in training for lesson in everyday_lessons(each, model, seed))
    if everyday := [lesson for lesson in lessons if not corpus.is_held_out(lesson.question)]:
        report(f"polishing on {len(everyday):,} everyday questions")
        polish(folder, everyday, lambda rng: mix.draw(rng)[1], seed)
    report("calibrating")
    dumps = [*(each / "kb.ttl" for each in mix.held_out_databases), *(each / "data" for each in held_out)]
    calibration = calibrate(Model(folder), corpus, freebase_kb(corpus, work), dumps)
    replace(model.manifest, calibration=calibration).write(folder)
