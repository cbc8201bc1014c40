"""Collects everything that names a node, and ranks it."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from kbqa.hints import Hints
from kbqa.store.naming.forms import identifier_label
from kbqa.store.naming.ranks import CAPITALISED, FOREIGN, KEPT_AS_ALIASES, TIER_OF_USE, UNTAGGED, Tier, language_rank
from kbqa.store.naming.rules import NameRule
from kbqa.store.naming.vocabulary import (
    ABOUT,
    ALIAS_PROPERTIES,
    DISAMBIGUATES,
    LABEL_PROPERTIES,
    REDIRECT,
    SCHEMA_CLASSES,
    SCHEMA_RELATIONS,
    WIKI_PAGE,
)
from kbqa.store.tables import classes, given_names, ops, qualifiers, relations, spo, terms
from kbqa.store.writing.database import Database
from kbqa.store.writing.node_blocks import Block, blocks, in_facts, within
from kbqa.terms import DBO, TYPE_RELATIONS, TermKind

# What DBpedia says of every page, even of one that only redirects.
_PAGE_DATA = (
    *(
        f"{DBO}wikiPage{name}"
        for name in ("ID", "RevisionID", "Length", "OutDegree", "WikiLink", "WikiLinkText", "ExternalLink")
    ),
    *(f"http://xmlns.com/foaf/0.1/{name}" for name in ("primaryTopic", "isPrimaryTopicOf")),
    "http://www.w3.org/ns/prov#wasDerivedFrom",
    "http://purl.org/dc/terms/subject",
    "http://dbpedia.org/property/wikiPageUsesTemplate",
)
_RANK = ["tier", "language", "priority", "position"]


def _ranked(names: pl.DataFrame, tier: Tier | None = None) -> pl.DataFrame:
    """`node`, `name` and every column of the ranking; those that `names` lacks are equal for all."""
    defaults = {column: pl.lit(int(tier or 0) if column == "tier" else 0) for column in _RANK if column not in names}
    return names.with_columns(**defaults).select("node", "name", pl.col(_RANK).cast(pl.Int64))


class NameSources:
    def __init__(self, database: Database, hints: Hints, rules: list[NameRule]) -> None:
        self._database = database
        self._rules = rules
        tiers = dict.fromkeys(hints.names, Tier.HINTED)
        for iris, tier in ((LABEL_PROPERTIES, Tier.STANDARD), (ALIAS_PROPERTIES, Tier.ALIAS)):
            tiers |= {iri: tier for iri in iris if iri not in tiers}
        self.hidden = list(database.find(hints.hide).values())
        found = database.find([iri for iri in tiers if iri not in hints.hide])
        self.relations = list(found.values())
        self._properties = pl.DataFrame(
            [(p, int(tiers[iri]), priority) for priority, (iri, p) in enumerate(found.items())],
            schema=dict.fromkeys(["p", "tier", "priority"], pl.Int64),
            orient="row",
        )
        self._wordings = pl.DataFrame(
            [(node, name) for iri, node in database.find(list(hints.entities)).items() for name in hints.entities[iri]],
            schema={"node": pl.Int64, "name": pl.String},
            orient="row",
        )
        self._languages = {0: UNTAGGED} | {
            id: language_rank(value) for id, value in database.execute(sa.select(qualifiers))
        }
        self.foreign_qualifiers = [id for id, rank in self._languages.items() if rank == FOREIGN]
        self.redirects = list(database.find([REDIRECT]).values())
        self.disambiguations = list(database.find([DISAMBIGUATES]).values())
        self.page_data = list(database.find(_PAGE_DATA).values())
        self._about = list(database.find([ABOUT]).values())
        self._typing = list(database.find(TYPE_RELATIONS).values())
        self._schema_classes = list(database.find(SCHEMA_CLASSES).values())
        self._schema_relations = list(database.find(SCHEMA_RELATIONS).values())
        self._rule_ids = database.find([iri for rule in rules for iri in (rule.of_class, *rule.properties) if iri])

    def names(self, block: Block) -> pl.DataFrame:
        """Each `name` of each `node` that is in some fact; `is_label` marks a node's best one."""
        entities = self._database.frame(
            sa.select(terms.c.id.label("node")).where(
                within(terms.c.id, block), terms.c.kind != TermKind.LITERAL.value, in_facts(terms.c.id)
            )
        )
        if self._about:
            entities = entities.join(self._wiki_pages(block), on="node", how="anti")
        stated = self._literals(block, self.relations).join(self._properties, on="p")
        foreign = pl.col("language") == FOREIGN
        stated = stated.with_columns(tier=pl.when(foreign).then(Tier.FOREIGN.value).otherwise("tier"))
        names = pl.concat(
            [_ranked(stated), self._given(block), *self._inferred(block), _ranked(self._wordings, Tier.EXTRA)]
        )
        names = names.with_columns(pl.col("name").str.strip_chars()).filter(pl.col("name") != "")
        unnamed = entities.join(names.filter(pl.col("tier") <= Tier.FOREIGN.value), on="node", how="anti")
        names = pl.concat([names.join(entities, on="node", how="semi"), self._from_identifiers(unnamed)])
        names = names.sort("node", *_RANK, "name").with_columns(is_label=pl.col("node").is_first_distinct())
        return names.filter(pl.col("is_label") | pl.col("tier").is_in(KEPT_AS_ALIASES)).select(
            "node", "name", "is_label"
        )

    def _wiki_pages(self, block: Block) -> pl.DataFrame:
        """Wikidata's sitelinks, which would crowd out the item whose name they share."""
        query = sa.select(spo.c.s.label("node"), terms.c.value).where(
            within(spo.c.s, block), spo.c.p.in_(self._about), terms.c.id == spo.c.s
        )
        return self._database.frame(query).filter(pl.col("value").str.contains(f"^{WIKI_PAGE}"))

    def _literals(self, block: Block, properties: list[int]) -> pl.DataFrame:
        query = sa.select(spo.c.s.label("node"), spo.c.p, terms.c.value.label("name"), terms.c.qualifier).where(
            within(spo.c.s, block), spo.c.p.in_(properties), terms.c.id == spo.c.o
        )
        literals = self._database.frame(query.where(terms.c.kind == TermKind.LITERAL.value))
        return literals.with_columns(
            language=pl.col("qualifier").replace_strict(self._languages, return_dtype=pl.Int64)
        )

    def _given(self, block: Block) -> pl.DataFrame:
        given = self._database.frame(sa.select(given_names).where(within(given_names.c.node, block)))
        return _ranked(given.rename({"source": "priority"}), Tier.GIVEN)

    def _inferred(self, block: Block) -> Iterator[pl.DataFrame]:
        if not self._rules:
            return
        ids = self._rule_ids
        values = self._literals(block, list({ids[iri] for rule in self._rules for iri in rule.properties}))
        types = self._database.frame(
            sa.select(spo.c.s.label("node"), spo.c.o).where(within(spo.c.s, block), spo.c.p.in_(self._typing))
        )
        values = values.filter(pl.col("language") != FOREIGN).join(types, on="node", how="left")
        groups = values.partition_by("o", "p", as_dict=True)
        for priority, rule in enumerate(self._rules):
            keys = [(ids.get(rule.of_class or ""), ids[iri]) for iri in rule.properties]
            if all(key in groups for key in keys):
                names, *rest = (groups[key].select("node", "name", "language") for key in keys)
                for part in rest:
                    names = names.join(part, on="node").select(
                        "node", "language", name=pl.concat_str("name", "name_right", separator=" ")
                    )
                yield _ranked(names.with_columns(priority=priority), TIER_OF_USE[rule.use])

    def _from_identifiers(self, unnamed: pl.DataFrame) -> pl.DataFrame:
        keys = unnamed.select(id="node").with_columns(kind=TermKind.IRI.value)
        iris = self._database.matching(terms, keys, "value").rename({"id": "node"})
        spelt = iris.with_columns(name=pl.Series(map(identifier_label, iris["value"]), dtype=pl.String))
        spelt = spelt.drop_nulls("name")
        schema = [node for block in blocks(spelt["node"]) for node in self._relations_and_classes(block)]
        capitalised = pl.col("name").str.contains(CAPITALISED)
        tier = pl.when(capitalised).then(Tier.CAPITALISED_IDENTIFIER.value).otherwise(Tier.IDENTIFIER.value)
        return _ranked(spelt.filter(~pl.col("node").is_in(schema)).with_columns(tier=tier))

    def _relations_and_classes(self, block: Block) -> list[int]:
        node = terms.c.id
        is_schema = sa.or_(
            sa.exists().where(relations.c.p == node),
            sa.exists().where(classes.c["class"] == node),
            sa.exists().where(spo.c.s == node, spo.c.p.in_(self._typing), spo.c.o.in_(self._schema_classes)),
            sa.exists().where(spo.c.s == node, spo.c.p.in_(self._schema_relations)),
            sa.exists().where(ops.c.o == node, ops.c.p.in_(self._schema_relations)),
        )
        return self._database.column(sa.select(node).where(within(node, block), is_schema))
