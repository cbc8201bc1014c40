"""What the adapter adds: short runs on SimpleQuestions, with one fold's relations kept out of training.

    python benchmarks/adapter.py FREEBASE_FOLDER [STEPS]

Each variant is scored on the published validation pools, by seen and unseen relations.
"""

import random
import sys
import tempfile
from pathlib import Path

import torch

import kbqa
from kbqa.model.manifest import Manifest
from kbqa.terms import FREEBASE, freebase_iri
from kbqa.training.corpus import Corpus
from kbqa.training.export import export_encoders, export_heads
from kbqa.training.freebase import read_freebase
from kbqa.training.mix import sketched
from kbqa.training.networks import BASE_ENCODER
from kbqa.training.trainer import Trainer

VARIANTS = ("no mapping", "mapping, detection loss only", "mapping, with the paper's losses")


def main(folder: Path, steps: int, work: Path) -> None:
    corpus = Corpus([folder])
    unseen = {freebase_iri(relation) for fold, relation in corpus.rows("sqb-dev-unseen*") if fold == "0"}
    data = read_freebase(corpus, work, random.Random(0))
    sketches = [sketch for sketch in data.simple if FREEBASE + sketch.legs[0].step[0] not in unseen]
    seen = sorted({sketch.legs[0].step[0] for sketch in sketches})
    # An unseen relation is not shown as a wrong option either.
    catalogue = data.catalogue
    catalogue.native_share = 1.0

    def allowed(steps_: list) -> list:
        return [step for step in steps_ if FREEBASE + step[0] not in unseen]

    catalogue.common = allowed(catalogue.common)
    catalogue.kin = {relation: allowed(kin) for relation, kin in catalogue.kin.items()}
    catalogue.company = {step: [allowed(pool) for pool in pools] for step, pools in catalogue.company.items()}
    sketches = [each._replace(legs=(each.legs[0]._replace(rivals=allowed(each.legs[0].rivals)),)) for each in sketches]
    contexts = sorted({catalogue.entries[relation].words.wordings[0].context for relation in seen})
    valid, pools, mentions = map(corpus.find, ("annotated_fb_data_valid*", "pools.valid*", "mentions.valid*"))
    for variant in VARIANTS:
        torch.manual_seed(0)
        (work / "checkpoint.pt").unlink(missing_ok=True)
        trainer = Trainer(work, adapter_losses=variant == VARIANTS[2])
        trainer.adapter.mapping.requires_grad_(variant != VARIANTS[0])
        source = sketched(sketches, catalogue)
        trainer.fit(lambda rng, source=source: ("", source(rng)), contexts, steps, 0, lambda line: None)
        (model := work / variant).mkdir()
        export_encoders(trainer, work, model)
        export_heads(trainer.adapter, trainer.scorer, model)
        Manifest(BASE_ENCODER, 0, steps, [FREEBASE + relation for relation in seen]).write(model)
        scored = kbqa.evaluate_pools(valid, pools, mentions=mentions, model=model)
        for name, scores in scored.by_relation.items():
            micro, macro = scores.relation_accuracy, scores.macro_relation_accuracy
            print(f"{variant}: {name}, {scores.questions} questions: micro {micro:.1%}, macro {macro:.1%}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 600, Path(scratch))
