"""Seeded dumps of a given shape, as N-Triples or Turtle.

python benchmarks/synthetic.py mixed 2000000 mixed.nt
python benchmarks/synthetic.py freebase 16000000 freebase.ttl
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

PREFIXES = {
    "fb": "http://rdf.freebase.com/ns/",
    "res": "http://example.org/resource/",
    "ont": "http://example.org/ontology/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
# Each entity has a name and, on average, seven other facts, as in FB2M.
TRIPLES_PER_ENTITY = 8
FB2M_RELATIONS = 6_701
_ENTITIES_A_CHUNK = 100_000
_SYLLABLES = [
    start + vowel + end for start in "bcdfghjklmnprstvwz" for vowel in "aeiou" for end in ("", "", "n", "r", "l", "s")
]


def skewed(random: np.random.Generator, limit: int, count: int) -> np.ndarray:
    """Ranks below `limit` by Zipf's law."""
    return (np.exp(random.random(count) * np.log(limit + 1)) - 1).astype(np.int64)


def _scattered(numbers: np.ndarray, limit: int) -> np.ndarray:
    """A fixed shuffle, so that hubs and neighbours are not near each other in the file."""
    return (numbers * 2_654_435_761 + 12_345) % limit


def _words(count: int) -> pl.Series:
    random, syllables = np.random.default_rng(1), pl.Series(_SYLLABLES)
    first, second, third = (syllables.gather(random.integers(len(syllables), size=count)) for _ in range(3))
    return first + second + third.zip_with(pl.Series(random.random(count) < 0.5), pl.Series([""]))


def _phrases(random: np.random.Generator, words: pl.Series, count: int, separator: str) -> pl.Series:
    """One to four words each. Common words make many of the short ones recur."""
    lengths = random.choice([1, 2, 3, 4], count, p=[0.12, 0.52, 0.24, 0.12])
    parts = [words.gather(skewed(random, len(words), count)).set(pl.Series(lengths <= n), None) for n in range(4)]
    return pl.select(pl.concat_str(parts, separator=separator, ignore_nulls=True)).to_series()


def triples(shape: str, count: int) -> Iterator[pl.DataFrame]:
    """About `count` triples, grouped by subject, as Turtle terms `s`, `p` and `o`.

    `freebase` has opaque ids, 6,701 relations, hubs and shared names. `mixed` has long IRIs, 300 relations, classes,
    numbers, dates and sentences.
    """
    random, entities, words = np.random.default_rng(0), count // TRIPLES_PER_ENTITY, _words(400_000)
    titles = words.str.to_titlecase()
    if shape == "freebase":
        relations = "fb:" + _words(80).gather(np.arange(FB2M_RELATIONS) % 80) + "." + words[:FB2M_RELATIONS] + "."
        relations += _phrases(random, words, FB2M_RELATIONS, "_")
    else:
        relations = "ont:" + words[:300] + titles[300:600]

    def entity(numbers: np.ndarray) -> pl.Series:
        digits = pl.Series(_scattered(numbers, 2**31 - 1)).cast(pl.String)
        if shape == "freebase":
            return "fb:m.0" + digits
        return "res:" + titles.gather(numbers % len(titles)) + "_" + titles.gather(numbers % 1_009) + "_" + digits

    for start in range(0, entities, _ENTITIES_A_CHUNK):
        own = np.arange(start, min(start + _ENTITIES_A_CHUNK, entities))
        size = len(own) * (TRIPLES_PER_ENTITY - 1)
        subjects = own[(random.random(size) ** 2 * len(own)).astype(np.int64)]
        used = skewed(random, len(relations), size)
        # Half of the facts lead to a few hubs, each by a relation that suits it.
        to_hub = random.random(size) < 0.5
        ranks = np.where(to_hub, skewed(random, entities, size), random.integers(entities, size=size))
        used = np.where(to_hub & (ranks < 1_000), (ranks * 7 + used % 3) % len(relations), used)
        facts = pl.DataFrame({"n": subjects, "p": relations.gather(used), "o": entity(_scattered(ranks, entities))})
        if shape == "mixed":
            facts = _with_classes_and_literals(random, facts, used, words)
        names = '"' + _phrases(random, titles, len(own), " ") + '"@en'
        labels = pl.DataFrame({"n": own}).with_columns(p=pl.lit("rdfs:label"), o=names)
        chunk = pl.concat([labels, facts]).sort("n", maintain_order=True)
        yield chunk.select(s=entity(chunk["n"].to_numpy()), p="p", o="o")


def _with_classes_and_literals(
    random: np.random.Generator, facts: pl.DataFrame, used: np.ndarray, words: pl.Series
) -> pl.DataFrame:
    size, kind = facts.height, pl.lit(pl.Series(used % 12))
    numbers = pl.Series(skewed(random, 10**7, size)).cast(pl.String)
    dates = pl.Series(random.integers(-40_000, 20_000, size)).cast(pl.Date).cast(pl.String)
    sentences = _phrases(random, words, size, " ") + " is the " + _phrases(random, words, size, ", ") + "."
    classes = "ont:" + words[:200].str.to_titlecase().gather(skewed(random, 200, size))
    return facts.with_columns(
        p=pl.when(kind == 1).then(pl.lit("rdf:type")).otherwise("p"),
        o=pl.when(kind == 1)
        .then(classes)
        .when(kind == 3)
        .then('"' + numbers + '"^^xsd:integer')
        .when(kind == 5)
        .then('"' + dates + '"^^xsd:date')
        .when(kind == 8)
        .then('"' + sentences + '"@en')
        .otherwise("o"),
    )


def _in_full(term: pl.Expr) -> pl.Expr:
    opened = term.str.replace_many([f"{prefix}:" for prefix in PREFIXES], [f"<{iri}" for iri in PREFIXES.values()])
    return pl.when(term.str.ends_with("@en")).then(term).otherwise(opened + ">")


def write(shape: str, count: int, file: BinaryIO, *, turtle: bool) -> None:
    s, p, o = map(pl.col, "spo")
    if turtle:
        file.write("".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items()).encode())
        start = pl.when(s.is_first_distinct()).then(s).otherwise(pl.lit("   "))
        terms = [start, p, o, pl.when(s.is_last_distinct()).then(pl.lit(".")).otherwise(pl.lit(";"))]
    else:
        terms = [_in_full(s), _in_full(p), _in_full(o), pl.lit(".")]
    for chunk in triples(shape, count):
        lines = chunk.select(pl.concat_str(terms, separator=" "))
        file.write(lines.write_csv(include_header=False, quote_style="never").encode())


if __name__ == "__main__":
    with Path(sys.argv[3]).open("wb") as output:
        write(sys.argv[1], int(sys.argv[2]), output, turtle=sys.argv[3].endswith(".ttl"))
