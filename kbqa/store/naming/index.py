"""Fills the `labels`, `names` and `words` tables."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from kbqa.aliases import Progress
from kbqa.store.naming.forms import key_of, phrases, shortened
from kbqa.store.naming.ranks import MAX_VALUE_LENGTH
from kbqa.store.naming.sources import NameSources
from kbqa.store.protocol import NameKind
from kbqa.store.tables import labels, names, ops, spo, terms, words
from kbqa.store.writing.background import Background
from kbqa.store.writing.database import Database
from kbqa.store.writing.node_blocks import Block, blocks, in_facts, within
from kbqa.store.writing.sorter import Sorter
from kbqa.terms import TermKind

# Nobody types a longer name, and PostgreSQL could not index a much longer one.
MAX_NAME_BYTES = 1_000


class Entries(NamedTuple):
    """The index's rows for some nodes."""

    labels: pl.DataFrame
    names: pl.DataFrame
    words: pl.DataFrame


def rebuild(database: Database, sources: NameSources, last_id: int, background: Background, progress: Progress) -> None:
    for table in (labels, names, words):
        database.execute(sa.delete(table))
    sorters = {table: Sorter(database.scratch) for table in (names, words)}

    def keep(found: pl.DataFrame) -> None:
        for sorter, rows in zip(sorters.values(), _keys_and_words(found), strict=True):
            sorter.add(rows)

    for block in blocks(range(1, last_id + 1)):
        progress("indexing names", block[0] - 1, last_id)
        best, found = _labels_and_names(database, sources, block)
        background.run(keep, found)
        database.insert(labels, best)
    background.wait()
    for table, sorter in sorters.items():
        for part in sorter.parts():
            background.run(database.insert, table, part)
    background.wait()
    progress("indexing names", last_id, last_id)


def with_dependants(database: Database, sources: NameSources, nodes: Iterable[int]) -> set[int]:
    """`nodes`, and the pages that take a name from one of them."""
    nodes = set(nodes)
    lending = sa.select(spo.c.o).where(spo.c.p.in_([*sources.redirects, *sources.disambiguations]))
    return nodes.union(*(database.column(lending.where(within(spo.c.s, block))) for block in blocks(nodes)))


def entries(database: Database, sources: NameSources, nodes: set[int]) -> Entries:
    """What the index should hold for `nodes`, as the facts stand."""
    found = [_labels_and_names(database, sources, block) for block in blocks(nodes or {0})]
    best, named = (pl.concat(parts) for parts in zip(*found, strict=True))
    return Entries(best, *_keys_and_words(named))


def mend(database: Database, before: Entries, after: Entries) -> None:
    """Turn the entries of some nodes into others. Knowing the old ones spares the tables an index by node."""
    gone = Entries(*(old.join(new, on=old.columns, how="anti") for old, new in zip(before, after, strict=True)))
    database.delete(labels, gone.labels.select("node"))
    database.delete(names, gone.names)
    for table, old, new in zip((labels, names, words), before, after, strict=True):
        added = new.join(old, on=old.columns, how="anti").unique()
        database.insert(table, database.absent(table, added.sort(added.columns)))

    # Other entities may have the same name.
    unsure = gone.words.with_columns(key=key_of(pl.col("name")))
    bearers = database.matching(names, unsure.select("key").unique(), "kind")
    unused = unsure.join(bearers.filter(pl.col("kind") != NameKind.VALUE.value), on="key", how="anti")
    database.delete(words, unused.drop("key"))


def _labels_and_names(database: Database, sources: NameSources, block: Block) -> tuple[pl.DataFrame, pl.DataFrame]:
    own = sources.names(block)
    best = own.filter("is_label")
    forms = [
        _of_kind(best, NameKind.LABEL),
        _of_kind(own.filter(~pl.col("is_label")), NameKind.ALIAS),
        _of_kind(shortened(best), NameKind.SHORTENED),
        _of_kind(_values(database, sources, block), NameKind.VALUE),
    ]
    found = pl.concat(forms)
    if sources.redirects or sources.disambiguations:
        found = _with_page_titles(database, sources, block, found)
    return best.select("node", label="name"), found


def _of_kind(found: pl.DataFrame, kind: NameKind) -> pl.DataFrame:
    return found.select("node", "name").with_columns(kind=kind.value)


def _values(database: Database, sources: NameSources, block: Block) -> pl.DataFrame:
    literals = sa.select(terms.c.id.label("node"), terms.c.value.label("name")).where(
        within(terms.c.id, block),
        terms.c.kind == TermKind.LITERAL.value,
        terms.c.qualifier.not_in(sources.foreign_qualifiers),
        sa.func.length(terms.c.value) <= MAX_VALUE_LENGTH,
    )
    if sources.hidden:
        # Linking a hidden value would confirm that the KB holds it.
        literals = literals.where(in_facts(terms.c.id, besides=sources.hidden))
    return database.frame(literals)


def _with_page_titles(database: Database, sources: NameSources, block: Block, found: pl.DataFrame) -> pl.DataFrame:
    """Give the label of a redirect or disambiguation page to the pages it leads to, and no longer to itself."""
    # A page that redirects and has facts of its own is still worth finding.
    has_facts = in_facts(spo.c.s, besides=[*sources.redirects, *sources.relations, *sources.page_data])
    is_signpost = spo.c.p.in_(sources.disambiguations) | (spo.c.p.in_(sources.redirects) & ~has_facts)
    signposts = database.frame(sa.select(spo.c.s).where(within(spo.c.s, block), is_signpost))["s"]
    leading = [*sources.redirects, *sources.disambiguations]
    links = database.frame(sa.select(ops).where(within(ops.c.o, block), ops.c.p.in_(leading)))
    parts = [found]
    for pages in blocks(links["s"].unique()):
        titles = sources.names(pages).filter("is_label").join(links, left_on="node", right_on="s")
        titles = titles.select("p", node="o", name=pl.col("name").str.strip_suffix(" (disambiguation)"))
        parts.append(_of_kind(titles.filter(pl.col("p").is_in(sources.redirects)), NameKind.ALIAS))
        parts.append(_of_kind(titles.filter(pl.col("p").is_in(sources.disambiguations)), NameKind.SHORTENED))
    return pl.concat(parts).filter(~pl.col("node").is_in(signposts.implode()))


def _keys_and_words(found: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    name = pl.col("name")
    found = found.with_columns(name=phrases(found["name"])).filter(name.str.len_bytes().is_between(1, MAX_NAME_BYTES))
    keys = found.group_by("node", key=key_of(name)).agg(pl.col("kind").min()).select("key", "kind", "node")
    several = found.filter(pl.col("kind") != NameKind.VALUE.value, name.str.contains(" ", literal=True))
    return keys, several.select("name").unique().select(word=name.str.split(" "), name=name).explode("word")
