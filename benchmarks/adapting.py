"""Adapts the model on 200 of MetaQA's development questions, and scores it on the test part.

python benchmarks/adapting.py METAQA_KB METAQA_QUESTIONS
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import kbqa
from kbqa.evaluation.benchmarks import read_benchmark
from kbqa.evaluation.selection import select
from kbqa.training import adapt

# By hops. The command holds a fifth of them out.
EXAMPLES = {1: 40, 2: 80, 3: 80}

if __name__ == "__main__":
    kb, questions = map(Path, sys.argv[1:])
    golds = select(read_benchmark(questions), part="dev")
    rng = random.Random(0)
    chosen = [
        gold for hops, count in EXAMPLES.items() for gold in rng.sample([g for g in golds if g.hops == hops], count)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        examples, model = Path(scratch, "examples.jsonl"), Path(scratch, "model")
        examples.write_text("".join(json.dumps({"question": g.question, "answers": g.answers}) + "\n" for g in chosen))
        began = perf_counter()
        print(adapt(kb, examples, model), f"in {perf_counter() - began:.0f} s", flush=True)
        with kbqa.open(kb, model=model) as opened:
            for hops, scores in opened.evaluate(questions, part="test").by_hops.items():
                print(f"{hops} hops, {scores.questions} questions: answer F1 {scores.answer_f1:.1%}")
