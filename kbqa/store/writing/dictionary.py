"""Gives every term its integer id."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from kbqa.errors import InputError
from kbqa.store import tables
from kbqa.store.batches import BLANK_PREFIX
from kbqa.store.writing.database import Database, term_keys
from kbqa.store.writing.literal_values import with_number_and_date
from kbqa.store.writing.node_blocks import blocks, in_facts, within
from kbqa.store.writing.sorter import Sorter
from kbqa.store.writing.term_memory import TermMemory
from kbqa.terms import TermKind

# Twice an id must fit PostgreSQL's integer.
MAX_TERMS = 2**30 - 1


class Dictionary:
    """Ids count up from 1 in the order in which terms first come, so the same input gives the same file."""

    def __init__(self, database: Database, *, may_grow: bool) -> None:
        self._database = database
        self._may_grow = may_grow
        self.last_id: int = database.column(sa.select(sa.func.max(tables.terms.c.id)))[0] or 0
        # Terms up to this one were there before the load.
        self.last_stored_id = self.last_id
        self._qualifiers = {"": 0} | {value: id for id, value in database.execute(sa.select(tables.qualifiers))}
        self._memory = TermMemory()
        self._keys = Sorter(database.scratch)

    def resources(self, values: pl.Series) -> np.ndarray:
        """The ids of IRIs and blank nodes."""
        # Dumps list a subject's facts together.
        starts = values.ne_missing(values.shift())
        distinct = values.filter(starts)
        ids = self._encode(distinct, np.full(len(distinct), -1))
        return ids[starts.to_numpy().cumsum() - 1]

    def objects(self, values: pl.Series, qualifiers: pl.Series) -> np.ndarray:
        """The ids of terms as in `Triples`."""
        for qualifier in qualifiers.drop_nulls().unique(maintain_order=True):
            if qualifier not in self._qualifiers:
                self._qualifiers[qualifier] = id = len(self._qualifiers)
                self._database.insert(tables.qualifiers, pl.DataFrame({"id": [id], "value": [qualifier]}))
        numbers = qualifiers.replace_strict(self._qualifiers, default=-1, return_dtype=pl.Int64)
        return self._encode(values, numbers.fill_null(-1).to_numpy())

    def finish(self) -> None:
        """Make the new terms findable. No more can be encoded."""
        del self._memory
        for part in self._keys.parts():
            self._database.insert(tables.term_keys, part)

    def _encode(self, values: pl.Series, qualifiers: np.ndarray) -> np.ndarray:
        """`qualifiers` is -1 where the term is no literal. A term that may not be added gets the id 0."""
        prints = self._memory.prints(values, qualifiers + 1)
        ids = self._memory.ids(prints)
        unknown = np.flatnonzero(ids == 0)
        while len(unknown):
            firsts = unknown[prints.at(unknown).first_rows()]
            found = self._find_or_add(_as_rows(values.gather(firsts), qualifiers[firsts]))
            self._memory.add(prints.at(firsts[found > 0]), found[found > 0])
            ids[unknown] = self._memory.ids(prints.at(unknown))
            unknown = unknown[(ids[unknown] == 0) & self._may_grow]
        return ids

    def _find_or_add(self, rows: pl.DataFrame) -> np.ndarray:
        ids = np.zeros(rows.height, np.uint32)
        if self.last_stored_id:
            stored = self._database.terms_spelt(rows["value"])
            ids[:] = rows.join(stored, on=rows.columns, how="left", maintain_order="left")["id"].fill_null(0)
        if self._may_grow and len(new := np.flatnonzero(ids == 0)):
            if self.last_id + len(new) > MAX_TERMS:
                raise InputError(f"A knowledge base holds at most {MAX_TERMS:,} terms. Use a SPARQL engine for more.")
            ids[new] = np.arange(self.last_id + 1, self.last_id + 1 + len(new))
            self.last_id += len(new)
            self._add(rows[new].with_columns(id=ids[new]))
        return ids

    def _add(self, rows: pl.DataFrame) -> None:
        spelt = pl.col("qualifier").replace_strict({id: value for value, id in self._qualifiers.items()})
        literals = rows.select("value", qualifier=pl.when(kind=TermKind.LITERAL.value).then(spelt))
        self._database.insert(tables.terms, rows.hstack(with_number_and_date(literals).select("number", "date")))
        self._keys.add(pl.DataFrame([term_keys(rows["value"]).cast(pl.UInt32), rows["id"]]))


def drop_unused(database: Database, nodes: np.ndarray) -> None:
    """Delete those of `nodes` that no fact has any more, with the names given to them."""
    terms = tables.terms
    for block in blocks(nodes.tolist()):
        is_used = in_facts(terms.c.id) | sa.exists().where(tables.relations.c.p == terms.c.id)
        unused = database.frame(sa.select(terms.c.id, terms.c.value).where(within(terms.c.id, block), ~is_used))
        database.delete(tables.given_names, unused.select(node="id"))
        database.delete(tables.term_keys, unused.select(term_keys(unused["value"]), "id"))
        database.delete(terms, unused.select("id"))


def _as_rows(values: pl.Series, qualifiers: np.ndarray) -> pl.DataFrame:
    """The terms as the table spells them."""
    value, is_literal = pl.col("value"), pl.col("qualifier") >= 0
    is_blank = ~is_literal & value.str.starts_with(BLANK_PREFIX)
    kind = pl.when(is_literal).then(TermKind.LITERAL.value).when(is_blank).then(TermKind.BLANK.value)
    return pl.DataFrame({"value": values, "qualifier": qualifiers}).select(
        kind=kind.otherwise(TermKind.IRI.value).cast(pl.Int64),
        value=pl.when(is_blank).then(value.str.strip_prefix(BLANK_PREFIX)).otherwise(value),
        qualifier=pl.col("qualifier").clip(0).cast(pl.Int64),
    )
