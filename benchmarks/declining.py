"""How often a question is declined once its entity, or its fact, is taken out of the KB.

    python benchmarks/declining.py [--part dev|test] KB QUESTIONS [KB QUESTIONS ...]

It takes questions whose best reading is right and lists stored facts about one entity, declined or not.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from kbqa.answer.answerer import Answerer
from kbqa.evaluation.benchmarks import read_benchmark
from kbqa.evaluation.selection import select
from kbqa.model.runtime import Model
from kbqa.store.reading.sql import SqlStore
from kbqa.training.removal import is_removable, rightness, without

PER_KB = 600
# Few at a time, so that the KB keeps its shape.
REMOVED_TOGETHER = 0.1


def measure(model: Model, kb: Path, benchmark: str, part: str) -> dict[str, Counter]:
    golds = select(read_benchmark(benchmark), part=part)
    with SqlStore(kb) as store:
        answerer = Answerer(store, model)
        asked = (
            (gold, answerer.ask(gold.question)) for gold in random.Random(0).sample(golds, min(len(golds), PER_KB))
        )
        right = [answer for gold, answer in asked if is_removable(answer) and rightness(gold, answer) == 1]
    outcomes = {"entity": Counter[str](), "fact": Counter[str]()}
    groups = round(1 / REMOVED_TOGETHER)
    for what, counts in outcomes.items():
        for answers in filter(None, (right[start::groups] for start in range(groups))):
            with without(kb, answers, what) as store:
                answerer = Answerer(store, model)
                reasons = (answerer.ask(answer.question).reason for answer in answers)
                counts.update(reason.code if reason else "answered" for reason in reasons)
    return outcomes


def show(title: str, outcomes: dict[str, Counter]) -> None:
    for what, counts in outcomes.items():
        if total := counts.total():
            print(f"{title}, {what} removed: {1 - counts['answered'] / total:.1%} of {total} declined {dict(counts)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", type=Path)
    parser.add_argument("pairs", nargs="+", metavar="KB QUESTIONS")
    options = parser.parse_args()
    model, overall = Model(options.model), {"entity": Counter[str](), "fact": Counter[str]()}
    for kb, benchmark in zip(options.pairs[::2], options.pairs[1::2], strict=True):
        outcomes = measure(model, Path(kb), benchmark, options.part)
        show(Path(kb).name, outcomes)
        overall = {what: counts + outcomes[what] for what, counts in overall.items()}
    show("all", overall)
