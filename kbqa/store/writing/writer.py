"""Changes a KB's facts and names, and brings its derived tables up to date."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from types import ModuleType
from typing import Literal

import numpy as np
import polars as pl
import sqlalchemy as sa

from kbqa.aliases import Progress
from kbqa.errors import InputError, StoreError
from kbqa.hints import Hints, HintsFile
from kbqa.names import local_name
from kbqa.store import tables
from kbqa.store.batches import Batch, Triples
from kbqa.store.location import Location
from kbqa.store.naming import index as name_index
from kbqa.store.naming.inference import infer_name_rules
from kbqa.store.naming.rules import NameRule
from kbqa.store.naming.sources import NameSources
from kbqa.store.tables import classes, given_names, ops, relations, spo, terms
from kbqa.store.writing import summaries
from kbqa.store.writing.background import Background
from kbqa.store.writing.database import Database
from kbqa.store.writing.dictionary import drop_unused
from kbqa.store.writing.hint_references import HintResolver
from kbqa.store.writing.intake import Intake
from kbqa.store.writing.node_blocks import blocks, in_facts, within
from kbqa.store.writing.sorter import Sorter
from kbqa.terms import TYPE_RELATIONS

Change = Literal["add", "replace", "remove"]

# When a load touches more nodes than this, rebuilding the name index beats mending it.
MAX_MENDED_NODES = 200_000
# A load that is this small a part of the KB, and changes no count of relations or classes, keeps the choice of names.
_NEGLIGIBLE_SHARE = 0.001
_FACTS_A_JOB = 400_000


def exists(location: Location) -> bool:
    return _back_end(location).exists(location)


@contextmanager
def writing(
    location: Location, change: Change, progress: Progress, input_bytes: int | None = None
) -> Iterator["Writer"]:
    """One load, which creates the KB if need be. Nothing shows unless the block ends normally.

    `input_bytes` is the size of the files to be read, if that is known.
    """
    if change == "remove" and not exists(location):
        raise StoreError(f"There is no knowledge base at {location} to remove triples from.")
    with _back_end(location).transaction(location, input_bytes) as database, closing(Background()) as background:
        yield Writer(database, change, background, progress)


def _back_end(location: Location) -> ModuleType:
    if location.kind == "endpoint":
        raise InputError(f"kbqa only reads the SPARQL endpoint {location}. Load into a file or into PostgreSQL.")
    if location.kind == "postgresql":
        from kbqa.store.writing import postgresql

        return postgresql
    from kbqa.store.writing import sqlite

    return sqlite


class Writer:
    """`add` every batch, then `finish`."""

    def __init__(self, database: Database, change: Change, background: Background, progress: Progress) -> None:
        self._database = database
        self._background = background
        self._progress = progress
        self._removing = change == "remove"
        self._revision: int = database.get("revision", 0)
        self._hints = Hints.from_dict(database.get("hints", {}))
        self.triples_added = 0
        self.triples_removed = self._empty() if change == "replace" else 0
        self._names_changed = False
        self.triples: int = database.get("triples", 0)
        self._entities: int = database.get("entities", 0)
        self.name_rules = [NameRule.from_json(rule) for rule in database.get("inferred_names", [])]
        self.copied_to_names: set[str] = set(database.get("copied_to_names", []))
        self._intake = Intake(database, may_add_terms=not self._removing)

    def add(self, batch: Batch) -> None:
        if isinstance(batch, Triples) and not self._removing:
            self.copied_to_names.update(batch.copied_to_names)
        if not batch.frame.is_empty():
            self._background.run(self._intake.take, batch)

    def finish(self, hints: HintsFile | None = None) -> None:
        """Make the change, and put `hints` in place of the earlier ones."""
        self._background.wait()
        self._background.run(self._intake.dictionary.finish)
        if self._intake.dictionary.last_stored_id:
            self._background.wait()
            self._change()
        else:
            self._fill()
        earlier_hints = self._hints
        if hints is not None:
            self._apply(hints)
        if leaking := sorted(self.copied_to_names.intersection(self._hints.hide)):
            raise InputError(
                f"The column {local_name(leaking[0])} is to be hidden, but its values are in the names of a table's"
                " rows. Load the tables with --replace and these --hints, so that they are named without it."
            )
        if self._has_changed() or self._hints != earlier_hints or not self._revision:
            self._database.put(
                revision=self._revision + 1,
                triples=self.triples,
                entities=self._entities,
                given_names=self._intake.next_position,
                hints=asdict(self._hints),
                name_relations=self._name_sources().relations,
                inferred_names=self.name_rules,
                copied_to_names=sorted(self.copied_to_names),
            )

    def _empty(self) -> int:
        """Delete all but the hints, and count the triples."""
        triples = self._database.get("triples", 0)
        for table in tables.metadata.sorted_tables:
            if table is not tables.meta:
                self._database.execute(sa.delete(table))
        self._database.put(triples=0, entities=0, given_names=0, inferred_names=[], copied_to_names=[])
        return triples

    def _has_changed(self) -> bool:
        return bool(self.triples_added or self.triples_removed or self._names_changed)

    def _fill(self) -> None:
        """The load into a KB that holds nothing."""
        self._store_facts()
        self._store_names()
        self._entities = len(self._intake.entities())
        self._database.analyse()
        self._infer_names()
        self._rebuild_names()

    def _change(self) -> None:
        database, nodes = self._database, self._intake.nodes()
        schema_size, entities = self._count_schema(), self._intake.entities()
        self._entities -= self._count_in_facts(entities[entities <= self._intake.dictionary.last_stored_id])
        touched, before = set(), None
        if len(nodes) <= MAX_MENDED_NODES:
            sources = self._name_sources()
            touched = name_index.with_dependants(database, sources, nodes.tolist())
            stored = {node for node in touched if node <= self._intake.dictionary.last_stored_id}
            before = name_index.entries(database, sources, stored)

        self._store_facts()
        self._store_names()
        self._entities += self._count_in_facts(entities) if self._removing else len(entities)
        if not self._has_changed():
            return
        if self._removing:
            drop_unused(database, nodes)
        rules = self.name_rules
        is_large = self.triples_added + self.triples_removed > self.triples * _NEGLIGIBLE_SHARE
        if is_large:
            database.analyse()
        if is_large or self._count_schema() != schema_size:
            self._infer_names()
        if before is None or self.name_rules != rules:
            self._rebuild_names()
        else:
            name_index.mend(database, before, name_index.entries(database, self._name_sources(), touched))

    def _count_schema(self) -> list[int]:
        return [self._database.column(sa.select(sa.func.count()).select_from(t))[0] for t in (relations, classes)]

    def _count_in_facts(self, nodes: np.ndarray) -> int:
        counted = sa.select(sa.func.count()).where(in_facts(terms.c.id))
        return sum(self._database.column(counted.where(within(terms.c.id, each)))[0] for each in blocks(nodes.tolist()))

    def _store_facts(self) -> None:
        database, intake = self._database, self._intake
        write = database.delete if self._removing else database.insert
        changes, by_object = summaries.RelationChanges(), Sorter(database.scratch)
        changed_classes: set[int] = set()
        done, total = 0, 2 * intake.facts.rows

        def store(table: sa.Table, facts: pl.DataFrame) -> None:
            nonlocal done
            self._background.run(write, table, facts)
            done += facts.height
            self._progress("removing facts" if self._removing else "storing facts", done, total)

        for facts in self._changed_facts():
            store(spo, facts)
            by_object.add(facts.select("o", "p", "s"))
            (changes.remove if self._removing else changes.add)(facts)
            changed_classes.update(facts.filter(pl.col("p").is_in(intake.typing))["o"].unique())
        for part in by_object.parts():
            for facts in part.iter_slices(_FACTS_A_JOB):
                store(ops, facts)
        self._background.wait()
        changes.store(database, intake.dictionary.last_id)
        summaries.update_classes(
            database, filter(intake.is_entity, changed_classes), list(database.find(TYPE_RELATIONS).values())
        )
        if self._removing:
            self.triples_removed = by_object.rows
            self.triples -= by_object.rows
        else:
            self.triples_added = by_object.rows
            self.triples += by_object.rows

    def _changed_facts(self) -> Iterator[pl.DataFrame]:
        """In order, the facts of the load that the KB lacks or, for a removal, has."""
        last_stored_id = self._intake.dictionary.last_stored_id
        for part in self._intake.facts.parts():
            for facts in part.iter_slices(_FACTS_A_JOB):
                if last_stored_id:
                    stored = self._database.matching(spo, facts.filter(pl.max_horizontal(pl.all()) <= last_stored_id))
                    how: Literal["semi", "anti"] = "semi" if self._removing else "anti"
                    facts = facts.join(stored.cast(facts.schema), on=facts.columns, how=how, maintain_order="left")
                yield facts

    def _store_names(self) -> None:
        """A removal of facts leaves the names of what other facts still mention."""
        if self._removing and self._intake.has_triples:
            return
        key = ["node", "source", "name"]
        for names in self._intake.names.parts():
            names = names.unique(key, keep="first", maintain_order=True)
            nodes = names.select("node").unique().filter(pl.col("node") <= self._intake.dictionary.last_stored_id)
            stored = self._database.matching(given_names, nodes, "position", "source", "name").cast(names.schema)
            if self._removing:
                changed = stored.join(names, on=key, how="semi").select("node", "position")
                self._database.delete(given_names, changed)
            else:
                changed = names.join(stored, on=key, how="anti", maintain_order="left")
                self._database.insert(given_names, changed)
            self._names_changed |= not changed.is_empty()

    def _infer_names(self) -> None:
        self.name_rules = infer_name_rules(self._database, self._hints)

    def _name_sources(self) -> NameSources:
        return NameSources(self._database, self._hints, self.name_rules)

    def _rebuild_names(self) -> None:
        last_id = self._intake.dictionary.last_id
        name_index.rebuild(self._database, self._name_sources(), last_id, self._background, self._progress)
        self._database.analyse()

    def _apply(self, written: HintsFile) -> None:
        # Properties come first, as they decide the labels by which the file may refer to entities.
        database, resolver = self._database, HintResolver(self._database, written.path)
        names, hide = resolver.properties("names", written.hints.names), resolver.properties("hide", written.hints.hide)
        if (names, hide) != (self._hints.names, self._hints.hide):
            self._hints = replace(self._hints, names=names, hide=hide)
            self._infer_names()
            self._rebuild_names()

        hints, sources = resolver.resolve(written.hints), self._name_sources()
        nodes = database.find([*self._hints.entities, *hints.entities]).values()
        touched = name_index.with_dependants(database, sources, nodes)
        before = name_index.entries(database, sources, touched)
        self._hints = hints
        name_index.mend(database, before, name_index.entries(database, self._name_sources(), touched))
