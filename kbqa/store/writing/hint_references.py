"""Turns the references in a hints file (IRIs, local names or labels) into IRIs."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa

from kbqa.errors import InputError
from kbqa.hints import LIST_KEYS, Hints
from kbqa.names import local_name, name_key
from kbqa.store.naming.vocabulary import DIRECT_CLAIM
from kbqa.store.protocol import NameKind
from kbqa.store.tables import classes, labels, names, ops, relations, terms
from kbqa.store.writing.database import Database
from kbqa.terms import RDFS, TermKind

_SHOWN = 5
_NEIGHBOURS = 200

# IRIs with their labels.
Known = list[tuple[str, str | None]]


class HintResolver:
    def __init__(self, database: Database, path: Path) -> None:
        self._database = database
        self._path = path

    def resolve(self, written: Hints) -> Hints:
        return Hints(
            relations=self._table("relations", written.relations, lambda _: self._relations),
            classes=self._table("classes", written.classes, lambda _: self._classes),
            entities=self._table("entities", written.entities, self._entities),
            names=self.properties("names", written.names),
            hide=self.properties("hide", written.hide),
            scope=written.scope,
        )

    def properties(self, key: str, references: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._one(key, reference, self._relations) for reference in references))

    def _table(
        self, key: str, written: dict[str, tuple[str, ...]], known: Callable[[str], Known]
    ) -> dict[str, tuple[str, ...]]:
        wordings: dict[str, tuple[str, ...]] = {}
        for reference, more in written.items():
            iri = self._one(key, reference, known(reference))
            wordings[iri] = tuple(dict.fromkeys((*wordings.get(iri, ()), *more)))
        return wordings

    def _one(self, key: str, reference: str, known: Known) -> str:
        matches = _matches(reference, known)
        if len(matches) == 1:
            return matches[0]
        place = f"{self._path}: {reference!r} under `{key}`"
        if matches:
            raise InputError(f"{place} is ambiguous. Write one of these IRIs: {', '.join(matches[:_SHOWN])}.")
        spellings = {text.casefold(): text for iri, label in known for text in (local_name(iri), label) if text}
        near = get_close_matches((local_name(reference) or reference).casefold(), spellings, _SHOWN, cutoff=0.5)
        advice = f" Nearest: {', '.join(repr(spellings[text]) for text in near)}." if near else ""
        if reference in LIST_KEYS:
            advice = f" If you mean the list `{reference}`, write it above the first table."
        raise InputError(f"{place} is not in the knowledge base.{advice}")

    def _labelled(self, condition: sa.ColumnElement[bool]) -> Known:
        query = sa.select(terms.c.value, labels.c.label).outerjoin_from(terms, labels, labels.c.node == terms.c.id)
        return [
            (iri, label)
            for iri, label in self._database.execute(query.where(terms.c.kind == TermKind.IRI.value, condition))
        ]

    @cached_property
    def _relations(self) -> Known:
        claims = sa.select(terms.c.value, labels.c.label).where(
            terms.c.id == relations.c.p,
            ops.c.o == relations.c.p,
            ops.c.p.in_(self._database.find([DIRECT_CLAIM]).values()),
            labels.c.node == ops.c.s,
        )
        own = self._labelled(terms.c.id.in_(sa.select(relations.c.p)))
        return own + [(iri, label) for iri, label in self._database.execute(claims)]

    @cached_property
    def _classes(self) -> Known:
        direct = self._labelled(terms.c.id.in_(sa.select(classes.c["class"])))
        subclass = list(self._database.find([RDFS + "subClassOf"]).values())
        return direct + self._labelled(terms.c.id.in_(sa.select(ops.c.o).where(ops.c.p.in_(subclass))))

    def _entities(self, reference: str) -> Known:
        """The entities that `reference` may mean or, failing any, some with names like it."""
        if exact := self._labelled(terms.c.id.in_(self._database.find([reference]).values())):
            return exact
        key = name_key(reference)
        named = sa.select(names.c.node).where(names.c.kind != NameKind.VALUE.value)
        by_label = self._labelled(terms.c.id.in_(named.where(names.c.key == key)))
        if _matches(reference, by_label):
            return by_label
        # Local names have no index, so this scan comes last.
        endings = [terms.c.value.endswith(text, autoescape=True) for text in (reference, quote(reference))]
        before = named.where(names.c.key < key).order_by(names.c.key.desc()).limit(_NEIGHBOURS)
        after = named.where(names.c.key >= key).order_by(names.c.key).limit(_NEIGHBOURS)
        return self._labelled(sa.or_(*endings, terms.c.id.in_(before), terms.c.id.in_(after)))


def _matches(reference: str, known: Known) -> list[str]:
    """The IRIs that `reference` spells most exactly."""
    key = name_key(reference)
    readings: list[Callable[[str, str | None], bool]] = [
        lambda iri, label: reference == iri,
        lambda iri, label: reference == local_name(iri),
        lambda iri, label: reference == label,
        lambda iri, label: bool(key) and key in (name_key(local_name(iri)), name_key(label or "")),
    ]
    for reading in readings:
        if matches := {iri for iri, label in known if reading(iri, label)}:
            return sorted(matches)
    return []
