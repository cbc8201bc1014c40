"""Keeps the `relations` and `classes` tables in step with the facts, at a cost that follows the changed facts."""

import json
from collections.abc import Iterable

import polars as pl
import sqlalchemy as sa

from kbqa.store.tables import classes, ops, relations, spo
from kbqa.store.writing.database import Database
from kbqa.store.writing.node_blocks import blocks, within

SAMPLE_SIZE = 32
_MAX_HOPEFUL = 390_000
FACT_SCHEMA = pl.Schema(dict.fromkeys("spo", pl.UInt32))


class RelationChanges:
    """Gathers what a load does to each relation.

    A relation's sample is the pairs that come first in a fixed shuffle, so two samples merge into one.
    """

    def __init__(self) -> None:
        self._counts = pl.DataFrame(schema={"p": pl.UInt32, "facts": pl.Int64})
        self._hopeful = [pl.DataFrame(schema=FACT_SCHEMA)]
        # For each relation whose sample is full, its last pair's place in the shuffle.
        self._bounds = pl.DataFrame(schema={"p": pl.UInt32, "bound": pl.UInt64})

    def add(self, facts: pl.DataFrame) -> None:
        self._count(facts, 1)
        self._consider(facts)

    def remove(self, facts: pl.DataFrame) -> None:
        self._count(facts, -1)

    def store(self, database: Database, last_id: int) -> None:
        earlier = database.matching(relations, self._counts.select("p"), "facts", "sample")
        pairs = [(s, p, o) for p, _, sample in earlier.iter_rows() for s, o in json.loads(sample)]
        kept = pl.DataFrame(pairs, FACT_SCHEMA, orient="row")
        if (self._counts["facts"] < 0).any():
            kept = database.matching(spo, kept).cast(FACT_SCHEMA)
        self._consider(kept)
        totals = pl.concat([self._counts, earlier.select("p", "facts").cast(self._counts.schema)]).group_by("p").sum()

        sizes = totals.join(self._samples().group_by("p").len(), on="p", how="left").fill_null(0)
        for short in blocks(sizes.filter(pl.col("len") < pl.col("facts").clip(0, SAMPLE_SIZE))["p"]):
            for block in blocks(range(1, last_id + 1)):
                facts = database.frame(sa.select(spo).where(within(spo.c.s, block), within(spo.c.p, short)))
                self._consider(facts.cast(FACT_SCHEMA))

        samples = self._samples().sort("s", "o").group_by("p").agg(sample=pl.format("[{},{}]", "s", "o").str.join(","))
        database.delete(relations, earlier.select("p"))
        rows = totals.join(samples, on="p").with_columns(sample=pl.format("[{}]", "sample"))
        database.insert(relations, rows.sort("p"))

    def _count(self, facts: pl.DataFrame, sign: int) -> None:
        counts = facts.group_by("p").agg(facts=pl.len().cast(pl.Int64) * sign)
        self._counts = pl.concat([self._counts, counts]).group_by("p").sum()

    def _consider(self, facts: pl.DataFrame) -> None:
        # Once a sample is full, few facts can still get into it.
        bounded = facts.join(self._bounds, on="p", how="left")
        self._hopeful.append(bounded.filter((_shuffled() < pl.col("bound")).fill_null(True)).select("s", "p", "o"))
        if sum(map(len, self._hopeful)) > _MAX_HOPEFUL + self._hopeful[0].height:
            self._samples()

    def _samples(self) -> pl.DataFrame:
        pool = pl.concat(self._hopeful).unique().sort(_shuffled())
        sampled = pool.group_by("p").head(SAMPLE_SIZE).select("s", "p", "o")
        self._hopeful = [sampled]
        self._bounds = sampled.group_by("p").agg(bound=pl.when(pl.len() >= SAMPLE_SIZE).then(_shuffled().max()))
        return sampled


def _shuffled() -> pl.Expr:
    """A pair's place in a fixed shuffle. It is plain wrapping arithmetic, as polars' own hash changes by version."""
    odd = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)
    mixed = (pl.col("s").cast(pl.UInt64) * odd + pl.col("o").cast(pl.UInt64)) * odd
    return mixed.xor(mixed // pl.lit(2**32, pl.UInt64)) * odd


def update_classes(database: Database, changed: Iterable[int], typing: list[int]) -> None:
    """Recount the members of the `changed` classes, which the `typing` relations lead to."""
    # Counting distinct members is much slower, and only a second typing relation can repeat one.
    count = sa.func.count(ops.c.s.distinct()) if len(typing) > 1 else sa.func.count()
    for block in blocks(changed):
        members = sa.select(ops.c.o, count).where(within(ops.c.o, block), ops.c.p.in_(typing))
        database.execute(sa.delete(classes).where(within(classes.c["class"], block)))
        database.execute(sa.insert(classes).from_select(["class", "members"], members.group_by(ops.c.o)))
