"""Fills the `labels`, `names` and `words` tables."""

from collections.abc import Callable, Collection

import polars as pl
import sqlalchemy as sa

from kbqa.store.database import Database
from kbqa.store.name_forms import key_of, phrases, shortened
from kbqa.store.name_sources import NameSources
from kbqa.store.name_vocabulary import REDIRECT
from kbqa.store.node_blocks import Block, blocks, in_facts, within
from kbqa.store.protocol import NameKind
from kbqa.store.tables import labels, names, ops, spo, terms, words
from kbqa.terms import TermKind

Progress = Callable[[str, int, int], None]

# Nobody types a longer literal into a question.
MAX_VALUE_LENGTH = 120


def rebuild(database: Database, sources: NameSources, last_id: int, progress: Progress) -> None:
    for table in (labels, names, words):
        database.execute(sa.delete(table))
    _index(database, sources, range(1, last_id + 1), progress)


def mend(database: Database, sources: NameSources, nodes: set[int], progress: Progress) -> None:
    """Index `nodes` again, and leave the rest alone."""
    redirects = list(database.find([REDIRECT]).values())
    nodes = nodes | {
        target
        for block in blocks(nodes)
        for target in database.column(sa.select(spo.c.o).where(within(spo.c.s, block), spo.c.p.in_(redirects)))
    }
    removed: set[str] = set()
    for block in blocks(nodes):
        # Only a node with a label has names, so a load of new nodes needs no pass over `names`.
        if named := database.column(sa.select(labels.c.node).where(within(labels.c.node, block))):
            database.execute(sa.delete(labels).where(within(labels.c.node, named)))
            removed.update(
                database.execute(sa.delete(names).where(within(names.c.node, named)).returning(names.c.key)).scalars()
            )
    _index(database, sources, nodes, progress)
    _drop_unused_words(database, removed)


def _drop_unused_words(database: Database, keys: set[str]) -> None:
    """Drop the words of those `keys` that no longer name an entity."""
    rows = database.matching(names, pl.DataFrame({"key": list(keys)}, schema={"key": pl.String}), "kind")
    unused = sorted(keys.difference(rows.filter(pl.col("kind") != NameKind.VALUE.value)["key"]))
    for start in range(0, len(unused), 10_000):
        database.execute(sa.delete(words).where(sa.func.replace(words.c.name, " ", "").in_(unused[start:][:10_000])))


def _index(database: Database, sources: NameSources, nodes: Collection[int], progress: Progress) -> None:
    redirects = list(database.find([REDIRECT]).values())
    done = 0
    for block in blocks(nodes):
        progress("indexing names", done, len(nodes))
        own = sources.names(block)
        best = own.filter("is_label")
        database.insert(labels, best.select("node", label="name"))
        forms = [
            _of_kind(best, NameKind.LABEL),
            _of_kind(own.filter(~pl.col("is_label")), NameKind.ALIAS),
            _of_kind(shortened(best), NameKind.SHORTENED),
            _of_kind(_values(database, sources, block), NameKind.VALUE),
        ]
        found = pl.concat(forms)
        if redirects:
            found = _with_redirects(database, sources, block, found, redirects[0])
        _insert(database, found)
        done += len(block)
    progress("indexing names", done, len(nodes))


def _of_kind(found: pl.DataFrame, kind: NameKind) -> pl.DataFrame:
    return found.select("node", "name").with_columns(kind=kind.value)


def _values(database: Database, sources: NameSources, block: Block) -> pl.DataFrame:
    literals = sa.select(terms.c.id.label("node"), terms.c.value.label("name"), terms.c.qualifier).where(
        within(terms.c.id, block),
        terms.c.kind == TermKind.LITERAL.value,
        sa.func.length(terms.c.value) <= MAX_VALUE_LENGTH,
    )
    if sources.hidden:
        # Linking a hidden value would confirm that the KB holds it.
        literals = literals.where(in_facts(terms.c.id, besides=sources.hidden))
    return database.frame(literals).filter(sources.in_our_languages(pl.col("qualifier")))


def _with_redirects(
    database: Database, sources: NameSources, block: Block, found: pl.DataFrame, redirect: int
) -> pl.DataFrame:
    """Give each page's label to the page that it redirects to. A page with no other facts keeps no name."""
    has_facts = in_facts(spo.c.s, besides=[redirect, *sources.relations])
    stubs = database.column(sa.select(spo.c.s).where(within(spo.c.s, block), spo.c.p == redirect, ~has_facts))
    links = database.frame(sa.select(ops.c.s, ops.c.o).where(within(ops.c.o, block), ops.c.p == redirect))
    parts = [found]
    for pages in blocks(links["s"].unique()):
        titles = sources.names(pages).filter("is_label").join(links, left_on="node", right_on="s")
        parts.append(_of_kind(titles.select("name", node="o"), NameKind.ALIAS))
    return pl.concat(parts).filter(~pl.col("node").is_in(stubs))


def _insert(database: Database, found: pl.DataFrame) -> None:
    found = found.with_columns(name=phrases(found["name"])).with_columns(key=key_of(pl.col("name")))
    found = found.filter(pl.col("key") != "")
    keys = found.group_by("key", "node").agg(pl.col("kind").min())
    database.insert(names, keys.sort("key", "kind", "node"))

    several = found.filter(pl.col("kind") != NameKind.VALUE.value, pl.col("name").str.contains(" ", literal=True))
    by_word = several.select("name").unique().with_columns(word=pl.col("name").str.split(" ")).explode("word")
    database.insert(words, by_word.sort("word", "name"))
