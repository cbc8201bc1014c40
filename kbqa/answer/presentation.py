"""Candidates and mentions as callers see them."""

import math
from collections.abc import Sequence

from kbqa.answer import results
from kbqa.answer.candidates import Candidate
from kbqa.answer.english import in_english
from kbqa.answer.results import Entity, Fact, Mention, Reading, Relation, Value
from kbqa.answer.values import answer_values, as_value
from kbqa.answer.view import View
from kbqa.linking.linker import Linked
from kbqa.model.words import Sentence, Span
from kbqa.plan import Edge, Plan, Step
from kbqa.relation.schema import english
from kbqa.store import protocol
from kbqa.store.plans.sparql import to_sparql
from kbqa.terms import Node, TermKind

_FACTS = 100
_MAIN_RELATIONS = 12
_FACTS_PER_RELATION = 3
_CANDIDATES_SHOWN = 20


class Presenter:
    def __init__(self, view: View) -> None:
        self._view = view
        self._kb = view.kb

    def node(self, node: Node) -> str:
        if node in self._view.schema.class_set:
            return self._view.schema.class_wordings(node)[0].name
        return as_value(self._kb.info([node])[node]).label

    def relation(self, node: Node) -> str:
        return self._view.schema.relation(node).words.label

    def reached(self, step: Step) -> Node | None:
        ends = self._view.sampler.ends(step.edge) if step.edge.relation in self._kb.relations() else None
        return self._view.sampler.main_class(dict.fromkeys(ends.every_class, 1)) if ends and ends.every_class else None

    def in_english(self, plan: Plan) -> str:
        return in_english(plan, self)

    def reading(self, candidate: Candidate, confidence: float, limit: int | None) -> Reading:
        plan, outcome, values = candidate.plan, candidate.outcome, candidate.values
        if outcome.total > len(values) and (limit is None or limit > len(values)):
            outcome = self._kb.execute(plan, limit)
            values = answer_values(self._kb, outcome)
        start = candidate.start
        edge = next((move.edges[0] for move in candidate.moves if move.edges), None)
        describes = start is not None and candidate.moves[-1].op == "describe"
        if start is not None and describes:
            facts = self._main_facts(start)
        else:
            facts = self._kb.support(plan, outcome.nodes[: min(limit or _FACTS, _FACTS)], _FACTS)
        info = self._kb.info({node for s, _, o in facts for node in (s, o)}.union(() if start is None else [start]))
        return Reading(
            answers=values[:limit],
            total=outcome.total or len(values),
            confidence=round(confidence, 4),
            reading=self.in_english(plan),
            subject=None if start is None else as_value(info[start]),
            relation=edge and self.edge(edge),
            sparql=to_sparql(plan, self._kb),
            facts=tuple(
                Fact(as_value(info[s]), Value(self._iri(p), self.relation(p)), as_value(info[o])) for s, p, o in facts
            ),
            description=self._description(start) if start is not None and describes else None,
        )

    def edge(self, edge: Edge) -> Relation:
        return Relation(self._iri(edge.relation), self.relation(edge.relation), edge.inverse)

    def _iri(self, relation: Node) -> str:
        return self._view.schema.relation(relation).iri

    def _description(self, node: Node) -> str:
        entity = self.entity(node)
        return entity.description or entity.type or ""

    def entity(self, node: Node) -> Entity:
        schema, value = self._view.schema, as_value(self._kb.info([node])[node])
        texts = (
            text
            for relation in schema.descriptions
            if Edge(relation) not in schema.hidden
            for text in english(self._kb.info(self._kb.follow([node], Edge(relation), 400).get(node, [])).values())
        )
        main = self._view.sampler.samples([(node,)])[0].main_class if schema.hidden.isdisjoint(schema.typing) else None
        return Entity(value.value, value.label, None if main is None else self.node(main), next(texts, None))

    def listed_edges(self, node: Node, limit: int) -> list[tuple[Edge, list[Node]]]:
        """The entity's relations that are worth showing, commonest first, its own before those that point at it."""
        schema, relations = self._view.schema, self._kb.relations()
        unlisted = {*schema.descriptions, *self._kb.name_relations()}
        edges = self._kb.edges([node], limit).get(node, {})
        listed = [edge for edge in edges if edge not in schema.hidden and edge.relation not in unlisted]
        # An endpoint's summary may lack its rarest relations.
        sizes = {edge: relations[edge.relation].facts if edge.relation in relations else 0 for edge in listed}
        return [(edge, edges[edge]) for edge in sorted(listed, key=lambda edge: (edge.inverse, -sizes[edge]))]

    def _main_facts(self, node: Node) -> list[protocol.Fact]:
        return [
            (other, edge.relation, node) if edge.inverse else (node, edge.relation, other)
            for edge, others in self.listed_edges(node, _FACTS_PER_RELATION)[:_MAIN_RELATIONS]
            for other in others
        ]


def shown_mentions(sentence: Sentence, mentions: Sequence[Linked], best: Candidate | None) -> tuple[Mention, ...]:
    referents = [move.referent for move in best.moves if move.referent] if best else []
    # A contest between two entities is one referent, made of the mentions at its two ends.
    used = [
        span
        for span, _, links, _ in mentions
        for each in referents
        if span == each.span
        or (span[0] == each.span[0] and each.links[0] in links and each.links[-1] not in links)
        or (span[1] == each.span[1] and each.links[-1] in links and each.links[0] not in links)
    ]
    return mentions_using(sentence, mentions, used)


def mentions_using(sentence: Sentence, mentions: Sequence[Linked], used: Sequence[Span | None]) -> tuple[Mention, ...]:
    shown = []
    for span, score, links, _ in mentions:
        # An entity's label is a literal too, but no second candidate.
        labels = {link.info.label for link in links if link.info.term.kind != TermKind.LITERAL}
        links = tuple(
            link for link in links if link.info.term.kind != TermKind.LITERAL or link.info.label not in labels
        )
        candidates = tuple(
            results.Candidate(value.value, value.label, link.match, round(math.exp(-link.cost), 2))
            for link in links[:_CANDIDATES_SHOWN]
            for value in [as_value(link.info)]
        )
        start, end = sentence.characters(span)
        shown.append(Mention(sentence.typed(span), start, end, round(math.exp(score), 4), span in used, candidates))
    return tuple(shown)
