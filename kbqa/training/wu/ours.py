"""Our default networks and trainer, on one fold's training part alone."""

import random
from collections.abc import Callable
from pathlib import Path

import torch

from kbqa.errors import InputError
from kbqa.training.corpus import Corpus
from kbqa.training.export import export_encoders, export_heads
from kbqa.training.freebase import read_freebase
from kbqa.training.mix import sketched
from kbqa.training.trainer import Trainer
from kbqa.training.wu.rows import OurRow


def train_ours(
    row: OurRow,
    fold: Path,
    work: Path,
    checkpoint: Path,
    out: Path,
    steps: int,
    seed: int,
    report: Callable[[str], None],
) -> None:
    """Write the networks to `out`. `work` holds the Freebase KB, which gives each subject's other relations."""
    data = read_freebase(Corpus([fold]), work, random.Random(seed), unasked_rivals=row.unasked_rivals)
    # The other styles of wording a relation are for other KBs.
    data.catalogue.native_share = 1.0
    source = sketched(data.simple, data.catalogue)
    if source is None:
        raise InputError(f"no training question in {fold} contains its mention")
    contexts = {name: entry.words.wordings[0].context for name, entry in data.catalogue.entries.items()}
    seen = {contexts[sketch.legs[0].step[0]] for sketch in data.simple}
    torch.manual_seed(seed)
    trainer = Trainer(work, row.losses, sorted(set(contexts.values())) if row.offsets else ())
    trainer.adapter.mapping.requires_grad_(row.mapping)
    trainer.fit(lambda rng: ("simplequestions", source(rng)), sorted(seen), steps, seed, report, checkpoint)
    export_encoders(trainer, work, out)
    export_heads(trainer.adapter, trainer.scorer, out)
