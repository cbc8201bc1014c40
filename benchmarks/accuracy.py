"""Loads each benchmark's KB, and prints the shipped model's scores on it.

    python benchmarks/accuracy.py DATA_FOLDER KB_FOLDER [--part dev] [NAME ...]

The KBs are kept in KB_FOLDER, where the other benchmarks can use them. `--part dev` gives the figures to tune on.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import kbqa
from kbqa.evaluation.summary import summarise

SETS = ("metaqa", "geoquery", "spider", "ck25", "pathquestion", "freebase", "pools", "dbpedia", "wikidata")


def evaluations(name: str, data: Path, kbs: Path, part: str, model: Path | None) -> Iterator[kbqa.Evaluation]:
    split, freebase = "valid" if part == "dev" else "test", data / "freebase"
    simple, mentions = freebase / f"annotated_fb_data_{split}.txt.gz", freebase / f"mentions.{split}.tsv.gz"
    if name == "pools":
        yield kbqa.evaluate_pools(simple, freebase / f"pools.{split}.tsv.gz", mentions=mentions, model=model)
    elif name == "freebase":
        names = freebase / "fb-standin.names.tsv.gz"
        with kbqa.load(freebase / "fb-standin.txt.gz", kbs / "freebase.db", names=names, model=model) as kb:
            yield kb.evaluate(simple, mentions=mentions)
    elif name in ("dbpedia", "wikidata"):
        pattern = f"simpledbpediaqa/{split}.*" if name == "dbpedia" else f"simplequestions/*_{split}_answerable*"
        with kbqa.load(sorted((data / name / "kb").glob("*.nt.gz")), kbs / f"{name}.db", model=model) as kb:
            yield kb.evaluate(next((data / name).glob(pattern)), covered=True)
    else:
        for questions in sorted((data / "kbs" / name).rglob("questions.jsonl*")):
            with kbqa.load(questions.parent.glob("kb.*"), kbs / f"{questions.parent.name}.db", model=model) as kb:
                yield kb.evaluate(questions, part=part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("kbs", type=Path)
    parser.add_argument("names", nargs="*", default=SETS, metavar="NAME")
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", type=Path)
    options = parser.parse_intermixed_args()
    options.kbs.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        found = list(evaluations(name, options.data, options.kbs, options.part, options.model))
        whole = found[0] if len(found) == 1 else summarise(Path(name), [r for each in found for r in each.results])
        for title, scores in {
            "all": whole.overall,
            **(whole.by_hops if name == "metaqa" else whole.by_relation),
        }.items():
            shares = ", ".join(f"{key} {share:.1%}" for key, share in scores.to_dict().items() if key != "questions")
            print(f"{name} ({title}, {scores.questions} questions): {shares}", flush=True)
