"""Answer times on the Freebase stand-in, and on the same facts among generated ones of FB2M's size.

python benchmarks/scale.py DATA/freebase SCRATCH

The generated facts use FB2M's relations, half of them lead to hubs that are the stand-in's own, and the two million
generated names are drawn from the words of the stand-in's names, so that a typo has many more neighbours.
"""

import gzip
import random
import sys
from itertools import chain
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import numpy as np
import polars as pl
import synthetic

import kbqa
from kbqa.evaluation.annotations import with_mentions
from kbqa.evaluation.benchmarks import read_benchmark

ENTITIES, FACTS, QUESTIONS = 2_000_000, 14_000_000, 200


def table(path: Path, *columns: str) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", has_header=False, quote_char=None, new_columns=columns, infer_schema=False)


def pad(data: Path, facts_file: Path, names_file: Path) -> None:
    generator = np.random.default_rng(0)
    facts = table(data / "fb-standin.txt.gz", "s", "p", "o").with_columns(pl.col("o").str.split(" ")).explode("o")
    names = table(data / "fb-standin.names.tsv.gz", "id", "name").drop_nulls()
    ids = "www.freebase.com/m/1" + pl.int_range(ENTITIES, eager=True).cast(pl.String)

    words = names["name"].str.split(" ").explode()
    parts = [words.gather(generator.integers(len(words), size=ENTITIES)) for _ in range(3)]
    short = pl.Series(generator.random(ENTITIES) < 0.6)
    made_up = (parts[0] + " " + parts[1]).zip_with(short, parts[0] + " " + parts[1] + " " + parts[2])
    namesakes = names["name"].gather(generator.integers(names.height, size=ENTITIES))
    made_up = namesakes.zip_with(pl.Series(generator.random(ENTITIES) < 0.1), made_up)
    pl.DataFrame({"id": ids, "name": made_up}).write_csv(
        names_file, separator="\t", include_header=False, quote_style="never"
    )

    with gzip.open(data / "relation.2M.list.gz", "rt") as lines:
        relations = "www.freebase.com" + pl.Series(lines.read().split())
    named = facts.join(names, left_on="o", right_on="id", how="semi")
    hubs = named.group_by("p", "o").len().sort("len", "p", "o", descending=True)
    half = FACTS // 2
    to_hubs = hubs.select("p", "o")[synthetic.skewed(generator, hubs.height, half)]
    others = pl.DataFrame(
        {
            "p": relations.gather(synthetic.skewed(generator, len(relations), half)),
            "o": ids.gather(generator.integers(ENTITIES, size=half)),
        }
    )
    padding = pl.concat([to_hubs, others]).select(s=ids.gather(generator.integers(ENTITIES, size=FACTS)), p="p", o="o")
    padding.write_csv(facts_file, separator="\t", include_header=False, quote_style="never")


def questions(data: Path) -> dict[str, list[str]]:
    golds = with_mentions(read_benchmark(data / "annotated_fb_data_test.txt.gz"), data / "mentions.test.tsv.gz")
    chooser = random.Random(0)
    chooser.shuffle(golds)
    facts = table(data / "fb-standin.txt.gz", "s", "p", "o")
    hubs = set(facts["o"].value_counts(sort=True)["o"].head(500).str.replace("www.freebase.com/m/", "m."))

    def misspelt(question: str, mention: str) -> str:
        place = chooser.choice([n for n, letter in enumerate(mention) if letter.isalpha()] or [0])
        return question.replace(mention, mention[:place] + chooser.choice("aeiost") + mention[place + 1 :])

    plain, rest = golds[: 2 * QUESTIONS], golds[2 * QUESTIONS :]
    typed = (gold for gold in rest if gold.mention and len(gold.mention) > 6 and gold.mention in gold.question.lower())
    return {
        "as written": [gold.question for gold in plain],
        "with a typo": [misspelt(gold.question.lower(), gold.mention) for gold in typed][: 2 * QUESTIONS],
        "about a hub": [gold.question for gold in rest if gold.subject.rpartition("/")[2] in hubs][: 2 * QUESTIONS],
    }


def milliseconds(kb: kbqa.KB, question: str) -> float:
    start = perf_counter()
    kb.ask(question, limit=20)
    return (perf_counter() - start) * 1000


def compare(kind: str, times: list[list[float]]) -> None:
    (a, a99), (b, b99) = ((median(own), quantiles(own, n=100)[-1]) for own in zip(*times, strict=True))
    medians, tails = f"{a:.1f} and {b:.1f} ms ({b / a:.2f}x)", f"{a99:.0f} and {b99:.0f} ms ({b99 / a99:.2f}x)"
    print(f"{kind}, {len(times)} questions: median {medians}, 99th percentile {tails}")


def main(data: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    facts, names = [data / "fb-standin.txt.gz"], [data / "fb-standin.names.tsv.gz"]
    small, large = folder / "stand-in.db", folder / "padded.db"
    if not small.exists():
        kbqa.load(facts, small, names=names).close()
    if not large.exists():
        more_facts, more_names = folder / "padding.txt", folder / "padding.names.tsv"
        pad(data, more_facts, more_names)
        kbqa.load([*facts, more_facts], large, names=[*names, more_names]).close()
    asked = questions(data)
    for path in (small, large):
        # So that neither is read from the disk.
        path.read_bytes()
    with kbqa.open(small) as few, kbqa.open(large) as many:
        # The kinds and the KBs take turns, and the first half only warms the caches.
        mixed = chain.from_iterable(zip(*asked.values(), strict=True))
        times = [[milliseconds(kb, question) for kb in (few, many)] for question in mixed][len(asked) * QUESTIONS :]
    for position, kind in enumerate(asked):
        compare(kind, times[position :: len(asked)])
    compare("all", times)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
