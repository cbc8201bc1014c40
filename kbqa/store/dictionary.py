"""Gives every term its integer id."""

import polars as pl
import sqlalchemy as sa

from kbqa.store import tables
from kbqa.store.batches import BLANK_PREFIX
from kbqa.store.database import Database
from kbqa.store.literal_values import with_number_and_date
from kbqa.terms import TermKind

# Beyond this many terms, look-ups go to the table's index and no longer to memory.
MAX_CACHED_TERMS = 6_000_000

_TERM = ["value", "qualifier"]
_IS_LITERAL = pl.col("qualifier").is_not_null()


class Dictionary:
    """Ids count up from 1 in the order in which terms first come, so the same input gives the same file."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.last_id: int = database.execute(sa.select(sa.func.max(tables.terms.c.id))).scalar() or 0
        self._qualifiers = {"": 0} | {value: id for id, value in database.execute(sa.select(tables.qualifiers))}
        self._cache = pl.DataFrame(schema={"value": pl.String, "qualifier": pl.String, "id": pl.Int64})
        self._cache_is_whole = self.last_id == 0

    def encode(self, terms: pl.DataFrame) -> pl.Series:
        """The id of each `value` and `qualifier` (as in `Triples`), adding the terms that are new."""
        missing = terms.unique(maintain_order=True).join(
            self._cache, on=_TERM, how="anti", nulls_equal=True, maintain_order="left"
        )
        self._cache = pl.concat([self._cache, self._find_or_add(missing)])
        ids = terms.join(self._cache, on=_TERM, how="left", nulls_equal=True, maintain_order="left")["id"]
        if self._cache.height > MAX_CACHED_TERMS:
            self.hand_over()
        return ids

    def hand_over(self) -> None:
        """Let the table's index take over from memory. Building it at once is faster than keeping it up."""
        self._database.execute(sa.schema.CreateIndex(tables.terms_by_value, if_not_exists=True))
        self._cache = self._cache.clear()
        self._cache_is_whole = False

    def _find_or_add(self, terms: pl.DataFrame) -> pl.DataFrame:
        rows = self._as_rows(terms)
        if self._cache_is_whole:
            ids = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
        else:
            stored = self._database.matching(tables.terms, rows, "id")
            ids = rows.join(stored, on=rows.columns, how="left", maintain_order="left")["id"]
        new = ids.is_null()
        ids = ids.fill_null(new.cum_sum().cast(pl.Int64) + self.last_id)
        self.last_id += int(new.sum())

        values = with_number_and_date(terms.filter(new)).select("number", "date")
        self._database.insert(tables.terms, rows.with_columns(id=ids).filter(new).hstack(values))
        return terms.with_columns(id=ids)

    def _as_rows(self, terms: pl.DataFrame) -> pl.DataFrame:
        """The terms as the table spells them."""
        for qualifier in terms["qualifier"].drop_nulls().unique(maintain_order=True):
            if qualifier not in self._qualifiers:
                self._qualifiers[qualifier] = id = len(self._qualifiers)
                self._database.execute(sa.insert(tables.qualifiers).values(id=id, value=qualifier))
        value = pl.col("value")
        kind = (
            pl.when(_IS_LITERAL)
            .then(TermKind.LITERAL.value)
            .when(value.str.starts_with(BLANK_PREFIX))
            .then(TermKind.BLANK.value)
            .otherwise(TermKind.IRI.value)
        )
        return terms.select(
            kind=kind.cast(pl.Int64),
            value=pl.when(_IS_LITERAL).then(value).otherwise(value.str.strip_prefix(BLANK_PREFIX)),
            qualifier=pl.col("qualifier").fill_null("").replace_strict(self._qualifiers, return_dtype=pl.Int64),
        )
