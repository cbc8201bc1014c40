"""Adds batches of triples and names to a KB, and brings its derived tables up to date."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

import polars as pl
import sqlalchemy as sa

from kbqa.hints import Hints, HintsFile
from kbqa.store import database, name_index, summaries
from kbqa.store.batches import Batch, Triples
from kbqa.store.database import Database
from kbqa.store.dictionary import Dictionary
from kbqa.store.hint_references import HintResolver
from kbqa.store.location import Location
from kbqa.store.name_inference import NameRule, infer_name_rules
from kbqa.store.name_sources import NameSources
from kbqa.store.node_blocks import blocks, in_facts, within
from kbqa.store.tables import classes, given_names, ops, relations, spo, terms
from kbqa.terms import TYPE_RELATIONS

Progress = Callable[[str, int, int], None]

# Facts wait as integers, because long sorted runs go into an index fastest.
MAX_WAITING_FACTS = 16_000_000
# When a load touches more nodes than this, rebuilding the name index beats mending it.
MAX_MENDED_NODES = 200_000
# A load that is this small a part of the KB, and brings no new relation or class, keeps the choice of names.
_NEGLIGIBLE_SHARE = 0.001

_FACT = ["s", "p", "o"]


def exists(location: Location) -> bool:
    return location.path is not None and database.exists(location.path)


@contextmanager
def writing(location: Location, change: str, progress: Progress) -> Iterator["Writer"]:
    if change != "add" or location.path is None:
        raise NotImplementedError("replace, remove and PostgreSQL come with the new writer")
    with database.transaction(location.path) as transaction:
        yield Writer(transaction, progress)


class Writer:
    """One load: `add` every batch, then `finish`."""

    def __init__(self, database: Database, progress: Progress) -> None:
        self._database = database
        self._progress = progress
        self._dictionary = Dictionary(database)
        self._hints = Hints.from_dict(database.get("hints", {}))
        self._entities: int = database.get("entities", 0)
        self._schema_size = self._count_schema()
        self._next_position: int = database.get("given_names", 0)
        self._waiting: list[pl.DataFrame] = []
        # No stored fact has a later term than this.
        self._last_stored_id = self._dictionary.last_id
        # The nodes whose names may have changed; None for all.
        self._touched: set[int] | None = set() if self._last_stored_id else None
        self._touched_classes: set[int] = set()
        self._typing = list(database.find(TYPE_RELATIONS).values())
        self.triples: int = database.get("triples", 0)
        self.triples_added = 0
        self.triples_removed = 0
        self.names_added = 0
        self.name_rules = [NameRule.from_json(rule) for rule in database.get("inferred_names", [])]

    def add(self, batch: Batch) -> None:
        if batch.frame.is_empty():
            return
        if isinstance(batch, Triples):
            self._add_triples(batch.frame)
        else:
            self._add_names(batch.frame)

    def finish(self, hints: HintsFile | None = None) -> None:
        """Fill the derived tables, and put `hints` in place of the earlier ones."""
        self._store_waiting()
        self._dictionary.hand_over()
        summaries.update_classes(self._database, self._touched_classes, self._typing)
        earlier_hints = self._hints
        if self.triples_added > self.triples * _NEGLIGIBLE_SHARE or self._count_schema() != self._schema_size:
            self._infer_names()
        self._index_names()
        if hints is not None:
            self._apply(hints)
        if self.triples_added or self.names_added or self._hints != earlier_hints or not self._revision():
            self._database.put(
                revision=self._revision() + 1,
                triples=self.triples,
                entities=self._entities,
                given_names=self._next_position,
                hints=asdict(self._hints),
                name_relations=self._name_sources().relations,
                inferred_names=self.name_rules,
            )

    def _revision(self) -> int:
        return self._database.get("revision", 0)

    def _count_schema(self) -> list[int]:
        return [self._database.column(sa.select(sa.func.count()).select_from(t))[0] for t in (relations, classes)]

    def _add_triples(self, triples: pl.DataFrame) -> None:
        resources = [triples.select(value=column, qualifier=pl.lit(None, pl.String)) for column in ("s", "p")]
        ids = self._dictionary.encode(pl.concat([*resources, triples.select(value="o", qualifier="qualifier")]))
        facts = pl.DataFrame({name: ids.slice(n * triples.height, triples.height) for n, name in enumerate(_FACT)})
        self._typing = sorted({*self._typing, *facts["p"].filter(triples["p"].is_in(TYPE_RELATIONS)).unique()})
        self._waiting.append(facts.with_columns(literal=triples["qualifier"].is_not_null()))
        if sum(map(len, self._waiting)) >= MAX_WAITING_FACTS:
            self._store_waiting()

    def _add_names(self, names: pl.DataFrame) -> None:
        nodes = self._dictionary.encode(names.select(value="iri", qualifier=pl.lit(None, pl.String)))
        rows = names.select("source", "name", node=nodes, position=pl.int_range(pl.len()) + self._next_position)
        self._next_position += rows.height
        if added := self._database.insert(given_names, rows.sort("node", "position")):
            self.names_added += added
            self._touch(nodes)

    def _store_waiting(self) -> None:
        if not self._waiting:
            return
        facts = pl.concat(self._waiting).unique()
        self._waiting = []
        maybe_stored = facts.select(_FACT).filter(pl.max_horizontal(_FACT) <= self._last_stored_id)
        facts = facts.join(self._database.matching(spo, maybe_stored.sort(_FACT)), on=_FACT, how="anti")
        links = facts.filter(~pl.col("literal"))
        self._count_new_entities(pl.concat([facts["s"], links["o"]]).unique())

        done = 0
        for table in (spo, ops):
            order = table.columns.keys()
            for part in facts.select(order).sort(order).iter_slices(500_000):
                done += self._database.insert(table, part)
                self._progress("storing facts", done // 2, facts.height)
        summaries.update_relations(self._database, facts)
        self._touched_classes.update(links.filter(pl.col("p").is_in(self._typing))["o"].unique())
        self._touch(pl.concat([facts[column].unique() for column in _FACT]))
        self._last_stored_id = self._dictionary.last_id
        self.triples += facts.height
        self.triples_added += facts.height

    def _count_new_entities(self, nodes: pl.Series) -> None:
        self._entities += nodes.len()
        for block in blocks(nodes.filter(nodes <= self._last_stored_id)):
            counted = sa.select(sa.func.count()).where(within(terms.c.id, block), in_facts(terms.c.id))
            self._entities -= self._database.column(counted)[0]

    def _touch(self, nodes: pl.Series) -> None:
        if self._touched is not None:
            self._touched.update(nodes.unique().head(MAX_MENDED_NODES + 1))
            if len(self._touched) > MAX_MENDED_NODES:
                self._touched = None

    def _infer_names(self) -> None:
        rules = infer_name_rules(self._database, self._hints)
        if rules != self.name_rules:
            self.name_rules, self._touched = rules, None

    def _name_sources(self) -> NameSources:
        return NameSources(self._database, self._hints, self.name_rules)

    def _index_names(self) -> None:
        if self._touched is None:
            name_index.rebuild(self._database, self._name_sources(), self._dictionary.last_id, self._progress)
        elif self._touched:
            name_index.mend(self._database, self._name_sources(), self._touched, self._progress)
        self._touched = set()

    def _apply(self, written: HintsFile) -> None:
        # Properties come first, as they decide the labels by which the file may refer to entities.
        resolver = HintResolver(self._database, written.path)
        names, hide = resolver.properties("names", written.hints.names), resolver.properties("hide", written.hints.hide)
        if (names, hide) != (self._hints.names, self._hints.hide):
            self._hints, self._touched = replace(self._hints, names=names, hide=hide), None
            self._infer_names()
            self._index_names()

        earlier = self._hints.entities
        self._hints = resolver.resolve(written.hints)
        if self._hints.entities != earlier:
            self._touch(pl.Series(list(self._database.find([*earlier, *self._hints.entities]).values())))
            self._index_names()
