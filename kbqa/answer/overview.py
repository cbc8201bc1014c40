"""What a KB holds, at a glance."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from kbqa.terms import OWL, RDFS, TYPE_RELATIONS

if TYPE_CHECKING:
    from kbqa.answer.answerer import Answerer

_SAMPLE_QUESTIONS = 5
_TOP_RELATIONS = 10


@dataclass(frozen=True)
class RelationCount:
    value: str
    label: str
    facts: int


@dataclass(frozen=True)
class Info:
    """What a KB holds. `triples` counts the distinct ones loaded, and nothing derived."""

    # These two are None for an endpoint that is too big to count.
    triples: int | None
    entities: int | None
    relations: int
    classes: int
    top_relations: tuple[RelationCount, ...]
    sample_questions: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The figures as `--json` prints them."""
        return asdict(self)


def overview(answerer: Answerer) -> Info:
    store = answerer.view().kb
    relations = store.relations()
    iris = {node: info.term.value for node, info in store.info(relations).items()}
    # Names and schema outnumber the rest in most KBs, and say nothing of what this one is about.
    unlisted = {*TYPE_RELATIONS, *store.hints().hide, *(iris.get(node) for node in store.name_relations())}
    listed = (node for node, iri in iris.items() if iri not in unlisted and not iri.startswith((RDFS, OWL)))
    top = sorted(listed, key=lambda node: -relations[node].facts)[:_TOP_RELATIONS]
    return Info(
        triples=store.triples(),
        entities=store.entities(),
        relations=len(relations),
        classes=len(store.classes()),
        top_relations=tuple(
            RelationCount(iris[node], answerer.relation_label(iris[node]), relations[node].facts) for node in top
        ),
        sample_questions=tuple(answerer.sample_questions(_SAMPLE_QUESTIONS)),
    )
