"""Times answers against one forward pass of bert-base-uncased, and a cold `kbqa ask` against `import torch`.

    python benchmarks/speed.py KB QUESTIONS [KB QUESTIONS ...]

Needs the train extra and an idle machine. Every question is asked once, so no answer comes from a cache.
"""

import random
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import torch
from transformers import AutoModel, AutoTokenizer

import kbqa
from kbqa.evaluation.benchmarks import read_benchmark

PEER = "google-bert/bert-base-uncased"
QUESTIONS = 1000
PEER_QUESTIONS = 100
COLD_RUNS = 9


def milliseconds(run: Callable, inputs: Sequence) -> list[float]:
    times = []
    for given in inputs:
        start = perf_counter()
        run(given)
        times.append((perf_counter() - start) * 1000)
    return times


def warm(kb: str, benchmark: str, tokenizer: Callable, peer: Callable) -> None:
    golds = read_benchmark(benchmark)
    random.Random(0).shuffle(golds)
    groups: dict[str, list[str]] = {}
    for gold in golds:
        groups.setdefault("single fact" if gold.kind in (None, "fact") else "multi-step", []).append(gold.question)
    for kind, questions in sorted(groups.items()):
        questions = list(dict.fromkeys(questions))[: 2 * QUESTIONS]
        warm_up, timed = questions[::2], questions[1::2]
        with kbqa.open(kb) as opened:
            opened.ask_many(warm_up)
            ours = milliseconds(opened.ask, timed)
        tokenized = [tokenizer(question, return_tensors="pt") for question in timed[:PEER_QUESTIONS]]
        with torch.inference_mode():
            theirs = median(milliseconds(lambda inputs: peer(**inputs), tokenized))
        print(
            f"{Path(kb).name}, {kind}: median {median(ours):.2f} ms, "
            f"99th percentile {quantiles(ours, n=100)[-1]:.1f} ms; BERT {theirs:.1f} ms; {theirs / median(ours):.1f}x"
        )


def cold() -> None:
    def timed(*command: str) -> float:
        runs = milliseconds(lambda _: subprocess.run(command, check=True, capture_output=True), range(COLD_RUNS))
        return median(runs)

    ours = timed(str(Path(sys.executable).with_name("kbqa")), "ask", "where was Mark Mifsud born?")
    theirs = timed(sys.executable, "-c", "import torch")
    print(f"cold kbqa ask: {ours:.0f} ms; import torch {theirs:.0f} ms; {theirs / ours:.1f}x")


if __name__ == "__main__":
    cold()
    bert = AutoTokenizer.from_pretrained(PEER), AutoModel.from_pretrained(PEER).eval()
    for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        warm(*pair, *bert)
