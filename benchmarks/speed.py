"""Times answers against forward passes of bert-base-uncased, and a cold `kbqa ask` against `import torch`.

    python benchmarks/speed.py KB QUESTIONS [KB QUESTIONS ...]

Needs the train extra and an idle machine. Every question is asked once, so no answer comes from a cache.
"""

import random
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
from transformers import AutoModel, AutoTokenizer

import kbqa
from kbqa.evaluation.benchmarks import read_benchmark

PEER = "google-bert/bert-base-uncased"
QUESTIONS = 1000
PEER_QUESTIONS = 100
COLD_RUNS = 9
BATCH_QUESTIONS = 10_000
PEER_BATCH = 32
PEER_BATCHES = 8
KBQA = Path(sys.executable).with_name("kbqa")


def run(command: Sequence[str | Path]) -> None:
    subprocess.run(command, check=True, capture_output=True)


def milliseconds(job: Callable, inputs: Sequence) -> list[float]:
    times = []
    for given in inputs:
        start = perf_counter()
        job(given)
        times.append((perf_counter() - start) * 1000)
    return times


def questions_by_kind(benchmark: str) -> dict[str, list[str]]:
    golds = read_benchmark(benchmark)
    random.Random(0).shuffle(golds)
    groups: dict[str, list[str]] = {}
    for gold in golds:
        groups.setdefault("single fact" if gold.kind in (None, "fact") else "multi-step", []).append(gold.question)
    return {kind: list(dict.fromkeys(questions)) for kind, questions in sorted(groups.items())}


def warm(kb: str, groups: dict[str, list[str]], tokenizer: Callable, peer: Callable) -> None:
    for kind, questions in groups.items():
        warm_up, timed = questions[: 2 * QUESTIONS : 2], questions[1 : 2 * QUESTIONS : 2]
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


def batch(kb: str, questions: list[str], tokenizer: Callable, peer: Callable) -> None:
    """The whole command, against the peer's forward passes alone, just before and just after it."""
    starts = range(0, min(len(questions), PEER_BATCH * PEER_BATCHES) - PEER_BATCH + 1, PEER_BATCH)
    batches = [tokenizer(questions[at : at + PEER_BATCH], padding=True, return_tensors="pt") for at in starts]
    with TemporaryDirectory() as folder, torch.inference_mode():
        (file := Path(folder, "questions.txt")).write_text("\n".join(questions), encoding="utf-8")
        passes = milliseconds(lambda inputs: peer(**inputs), batches)
        (whole,) = milliseconds(run, [(KBQA, "ask", "--file", file, "--kb", kb)])
        passes += milliseconds(lambda inputs: peer(**inputs), batches)
    ours, theirs = 1000 * len(questions) / whole, 1000 * PEER_BATCH / median(passes)
    print(
        f"{Path(kb).name}, a file of {len(questions):,} single facts: "
        f"{ours:.0f} a second; BERT {theirs:.0f}; {ours / theirs:.1f}x"
    )


def cold() -> None:
    ours = median(milliseconds(run, [(KBQA, "ask", "where was Mark Mifsud born?")] * COLD_RUNS))
    theirs = median(milliseconds(run, [(sys.executable, "-c", "import torch")] * COLD_RUNS))
    print(f"cold kbqa ask: {ours:.0f} ms; import torch {theirs:.0f} ms; {theirs / ours:.1f}x")


if __name__ == "__main__":
    cold()
    bert = AutoTokenizer.from_pretrained(PEER), AutoModel.from_pretrained(PEER).eval()
    for place, benchmark in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        kinds = questions_by_kind(benchmark)
        warm(place, kinds, *bert)
        batch(place, kinds["single fact"][:BATCH_QUESTIONS], *bert)
