"""Refuses a table that contradicts the KB's copy of it, since a load only adds and both would then be answered."""

import polars as pl

from kbqa.kb_loader.tables.earlier import stored_literals, stored_rows
from kbqa.kb_loader.tables.table import SUBJECT, Table, iri, row_prefix
from kbqa.kb_loader.tables.triples import table_triples
from kbqa.names import local_name
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import RDF, RDFS

_LABEL = RDFS + "label"
_CORRECT = "To correct it, --remove the old file first, or load all the files with --replace."
# Of the rows that only one of two versions has.
_ROWS_COMPARED = 20_000


def refuse_other_version(kb: KnowledgeBase, table: Table, base: str) -> None:
    own = table.rows.read(SUBJECT)[SUBJECT]
    if not own[0].startswith(row_prefix(table, base)) or table.sheet.hints.key:
        _refuse_other_values(kb, table, base)
        return
    stored = stored_rows(kb, iri(base, "class", table.types[0]), row_prefix(table, base))
    gone, new = stored.filter(~stored.is_in(own.implode())), own.filter(~own.is_in(stored.implode()))
    if gone.is_empty() or new.is_empty():
        return
    shares_rows = len(gone) < len(stored)
    gone, new = gone.head(_ROWS_COMPARED), new.head(_ROWS_COMPARED).implode()
    added = pl.concat(batch.frame.filter(pl.col("s").is_in(new)) for batch in table_triples(table, {}, base))
    edited = _alike(stored_literals(kb, gone.to_list()), added.drop_nulls("qualifier"))
    if len(edited) and (shares_rows or 2 * len(edited) > len(gone)):
        problem = (
            f"the knowledge base holds another version of this table, and would keep the rows of both. {_CORRECT}"
            " To keep both, give this table another name. A row that would be there twice"
        )
        raise table.sheet.error(None, problem, edited[0])


def _alike(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """What the `old` rows are called that share their name, and most of their values, with a `new` one."""
    # A column that is a link in the KB has no values there.
    new = new.filter(pl.col("p").is_in(old["p"].unique().implode()))
    name = pl.col("o").filter(pl.col("p") == _LABEL).first()
    called = pl.coalesce(name, pl.col("o").sort_by("p", "o").str.join(", ")).over("s")
    old, new = (rows.select("s", "p", "o", called=called) for rows in (old, new))
    kept = old.join(new.select("called", "p", "o", kept=True).unique(), on=["called", "p", "o"], how="left")
    shares = kept.group_by("s", "called").agg(pl.col("kept").fill_null(False).mean())
    return shares.filter(pl.col("kept") > 0.5)["called"].sort()


def _refuse_other_values(kb: KnowledgeBase, table: Table, base: str) -> None:
    """For rows whose IRI holds their id. They may gain properties, but not a second value in place of the first."""
    for batch in table_triples(table, {}, base):
        new = batch.frame.drop_nulls("qualifier")
        subjects = batch.frame.filter(pl.col("p") == RDF + "type")["s"].unique(maintain_order=True)
        old = stored_literals(kb, subjects.to_list())
        lost, gained = (a.join(b, on=["s", "p", "o"], how="anti") for a, b in ((old, new), (new, old)))
        clashes = lost.join(gained, on=["s", "p"]).sort(pl.col("p") != _LABEL, "s", "p")
        for s, p, was, now in clashes.select("s", "p", "o", "o_right").head(1).iter_rows():
            problem = (
                f"the knowledge base already has the id {local_name(s)}, whose {local_name(p)} is {was!r} there and"
                f" {now!r} here. If this is unrelated data, load it under another --base. {_CORRECT}"
            )
            raise table.sheet.error(None, problem, "")
