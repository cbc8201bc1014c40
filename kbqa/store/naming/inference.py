"""Works out which of a KB's own properties name the members of each class, from their words and values."""

import json
from collections import defaultdict

import polars as pl
import sqlalchemy as sa

from kbqa.hints import Hints
from kbqa.store.naming.rules import NameRule, Role, Usage, choose_rules, suggested_role
from kbqa.store.naming.vocabulary import ALIAS_PROPERTIES, LABEL_PROPERTIES
from kbqa.store.tables import classes, relations, spo, terms
from kbqa.store.writing.database import Database
from kbqa.terms import TYPE_RELATIONS, TermKind

# By relation: its IRI, its role and the role's owner.
_Candidates = dict[int, tuple[str, Role, str | None]]


def infer_name_rules(database: Database, hints: Hints) -> list[NameRule]:
    """The rules for every class, each class's best first."""
    candidates = _candidates(database, {*LABEL_PROPERTIES, *ALIAS_PROPERTIES, *hints.names, *hints.hide})
    labelling = database.find([iri for iri in (*LABEL_PROPERTIES, *hints.names) if iri not in hints.hide])
    usages = _usages(database, candidates, list(labelling.values())) if candidates else {}
    return [rule for of_class in sorted(usages, key=str) for rule in choose_rules(of_class, usages[of_class])]


def _candidates(database: Database, taken: set[str]) -> _Candidates:
    """The relations whose words or sample values suggest a role."""
    query = sa.select(relations.c.p, terms.c.value, relations.c.sample).where(terms.c.id == relations.c.p)
    objects = {
        (p, iri): [o for _, o in json.loads(sample)] for p, iri, sample in database.execute(query) if iri not in taken
    }
    sampled = pl.DataFrame({"id": sorted({o for sample in objects.values() for o in sample})}, {"id": pl.Int64})
    rows = database.matching(terms, sampled.with_columns(kind=TermKind.LITERAL.value), "value")
    literals = dict(rows.select("id", "value").iter_rows())

    candidates: _Candidates = {}
    for (p, iri), sample in objects.items():
        if role := suggested_role(iri, [literals[o] for o in sample if o in literals], len(sample)):
            candidates[p] = (iri, *role)
    return candidates


def _usages(database: Database, candidates: _Candidates, labelling: list[int]) -> dict[str | None, list[Usage]]:
    typed, label, class_term = spo.alias(), spo.alias(), terms.alias()
    has_label = sa.exists().where(label.c.s == spo.c.s, label.c.p.in_(labelling))
    typing = list(database.find(TYPE_RELATIONS).values())
    length = sa.func.length(terms.c.value)
    query = (
        sa.select(
            class_term.c.value,
            spo.c.p,
            sa.func.coalesce(sa.func.max(classes.c.members), 0),
            sa.func.count(spo.c.s.distinct()),
            sa.func.count(sa.case((has_label, spo.c.s)).distinct()),
            sa.func.count(spo.c.o.distinct()),
            sa.func.count(),
            sa.func.count(sa.func.coalesce(terms.c.number, terms.c.date)),
            sa.func.avg(length).cast(sa.Double),
            sa.func.max(length),
        )
        .join_from(spo, terms, terms.c.id == spo.c.o)
        .outerjoin(typed, sa.and_(typed.c.s == spo.c.s, typed.c.p.in_(typing)))
        .outerjoin(classes, classes.c["class"] == typed.c.o)
        .outerjoin(class_term, class_term.c.id == typed.c.o)
        .where(spo.c.p.in_(candidates), terms.c.kind == TermKind.LITERAL.value)
        .where(sa.or_(class_term.c.id.is_(None), class_term.c.kind == TermKind.IRI.value))
        .group_by(class_term.c.value, spo.c.p)
    )
    usages = defaultdict(list)
    for of_class, p, *counts in database.execute(query):
        usages[of_class].append(Usage(*candidates[p], *counts))
    return usages
