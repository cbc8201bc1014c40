"""Turns the batches of a load into integers, and holds them until all have come."""

import numpy as np
import polars as pl

from kbqa.store.batches import Batch, Triples
from kbqa.store.writing.database import Database
from kbqa.store.writing.dictionary import Dictionary
from kbqa.store.writing.sorter import Sorter
from kbqa.terms import TYPE_RELATIONS

_MENTIONED, _ENTITY = 1, 2


class Intake:
    """Unless it `may_add_terms`, it drops the rows that have a term unknown to the KB."""

    def __init__(self, database: Database, *, may_add_terms: bool) -> None:
        self.dictionary = Dictionary(database, may_grow=may_add_terms)
        # Columns `s`, `p` and `o`.
        self.facts = Sorter(database.scratch)
        # The columns of the `given_names` table.
        self.names = Sorter(database.scratch)
        self.next_position: int = database.get("given_names", 0)
        self.has_triples = False
        # Those of `TYPE_RELATIONS` that the batches use.
        self.typing: list[int] = []
        # By id, the part that a term plays in the batches.
        self._roles = np.zeros(0, np.uint8)

    def take(self, batch: Batch) -> None:
        (self._take_triples if isinstance(batch, Triples) else self._take_names)(batch.frame)

    def nodes(self) -> np.ndarray:
        """Every term in the batches."""
        return np.flatnonzero(self._roles)

    def entities(self) -> np.ndarray:
        """The subjects, and the objects that are not literals."""
        return np.flatnonzero(self._roles & _ENTITY)

    def is_entity(self, node: int) -> bool:
        return bool(self._roles[node] & _ENTITY)

    def _take_triples(self, triples: pl.DataFrame) -> None:
        self.has_triples = True
        p = self.dictionary.resources(triples["p"])
        s = self.dictionary.resources(triples["s"])
        o = self.dictionary.objects(triples["o"], triples["qualifier"])
        facts = pl.DataFrame({"s": s, "p": p, "o": o})
        self.facts.add(facts.filter(pl.all_horizontal(pl.all() > 0)))
        self.typing = sorted({*self.typing, *facts["p"].filter(triples["p"].is_in(TYPE_RELATIONS)).unique()})
        self._mark(_MENTIONED, p, o)
        self._mark(_ENTITY, s, o[triples["qualifier"].is_null().to_numpy()])

    def _take_names(self, names: pl.DataFrame) -> None:
        nodes = self.dictionary.resources(names["iri"])
        position = pl.int_range(pl.len(), dtype=pl.Int64) + self.next_position
        rows = names.select(node=nodes, position=position, source=pl.col("source").cast(pl.Int8), name="name")
        self.names.add(rows.filter(pl.col("node") > 0).drop_nulls())
        self.next_position += names.height
        self._mark(_MENTIONED, nodes)

    def _mark(self, role: int, *columns: np.ndarray) -> None:
        self._roles.resize(self.dictionary.last_id + 1, refcheck=False)
        for nodes in columns:
            self._roles[nodes] |= role
        self._roles[0] = 0
