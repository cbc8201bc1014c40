"""Keeps the `relations` and `classes` tables in step with the facts, at a cost that follows the new facts."""

import json

import polars as pl
import sqlalchemy as sa

from kbqa.store.database import Database
from kbqa.store.node_blocks import blocks, within
from kbqa.store.tables import classes, ops, relations

SAMPLE_SIZE = 32


def update_relations(database: Database, new_facts: pl.DataFrame) -> None:
    """Count `new_facts` in. A sample is the pairs that come first when shuffled, so two samples merge into one."""
    counts = dict(new_facts.group_by("p").len().iter_rows())
    pairs = []
    for block in blocks(counts):
        for p, facts, sample in database.execute(sa.select(relations).where(within(relations.c.p, block))).all():
            counts[p] += facts
            pairs += [(s, p, o) for s, o in json.loads(sample)]
        database.execute(sa.delete(relations).where(within(relations.c.p, block)))

    facts = new_facts.select("s", "p", "o")
    pool = pl.concat([facts, pl.DataFrame(pairs, schema=facts.schema, orient="row")]).with_columns(place=_shuffled())
    samples = pool.group_by("p").agg(pl.col("s", "o").bottom_k_by("place", SAMPLE_SIZE)).sort("p")
    rows = [(p, counts[p], json.dumps(sorted(zip(s, o, strict=True)))) for p, s, o in samples.iter_rows()]
    database.insert(relations, pl.DataFrame(rows, schema=["p", "facts", "sample"], orient="row"))


def _shuffled() -> pl.Expr:
    """A pair's place in a fixed shuffle. It is plain wrapping arithmetic, as polars' own hash changes by version."""
    odd = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)
    mixed = (pl.col("s").cast(pl.UInt64) * odd + pl.col("o").cast(pl.UInt64)) * odd
    return mixed.xor(mixed // pl.lit(2**32, pl.UInt64)) * odd


def update_classes(database: Database, changed: set[int], typing: list[int]) -> None:
    """Recount the members of the `changed` classes, which the `typing` relations lead to."""
    for block in blocks(changed):
        members = sa.select(ops.c.o, sa.func.count(ops.c.s.distinct())).where(
            within(ops.c.o, block), ops.c.p.in_(typing)
        )
        database.execute(sa.delete(classes).where(within(classes.c["class"], block)))
        database.execute(sa.insert(classes).from_select(["class", "members"], members.group_by(ops.c.o)))
