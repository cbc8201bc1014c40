"""Answers questions on one KB with one model."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from kbqa.answer.candidates import Candidate
from kbqa.answer.english import as_question
from kbqa.answer.inquiry import Inquiry
from kbqa.answer.presentation import Presenter, shown_mentions
from kbqa.answer.results import Answer, Reason
from kbqa.answer.view import View
from kbqa.errors import InputError
from kbqa.linking.linker import Linking
from kbqa.linking.spans import propose_spans
from kbqa.model.runtime import Model
from kbqa.model.words import LONGEST_QUESTION, Sentence
from kbqa.plan import Edge
from kbqa.relation.detector import RelationChoice, score_relations
from kbqa.relation.wording import RelationWords, relation_words
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node

# With four pieces to a word, this is what the encoder has positions for.
MOST_WORDS = 120
_ALTERNATIVES = 4
_ANSWERS_PER_ALTERNATIVE = 10


class Answerer:
    """Safe to share between threads. Without a KB it can only rank relations."""

    def __init__(self, kb: KnowledgeBase | None, model: Model) -> None:
        self._kb = kb
        self.model = model
        self._view: View | None = None

    def view(self) -> View:
        assert self._kb
        if self._view is None or self._view.revision != self._kb.revision():
            self._view = View(self._kb, self.model.lexicon)
        return self._view

    def ask(
        self,
        question: str,
        *,
        limit: int | None = None,
        linking: Linking = "near",
        entity: str | None = None,
        choice: int = 0,
    ) -> Answer:
        if not question.strip():
            raise InputError("the question is empty")
        if len(question) > LONGEST_QUESTION:
            raise InputError(f"the question has {len(question):,} characters, and may have {LONGEST_QUESTION:,}")
        view, sentence = self.view(), Sentence.of(question)
        pinned = None if entity is None else self._node(entity)
        if len(sentence.words) > MOST_WORDS or not any(sentence.keys):
            size = f"more than {MOST_WORDS} words" if any(sentence.keys) else "no words"
            return Answer(question=question, reason=Reason("not_understood", f"The question has {size}."))
        inquiry, presenter = Inquiry(view, self.model, sentence, linking, pinned), Presenter(view)
        reason = inquiry.reason(presenter)
        ranked = list(islice(_with_namesakes(inquiry), _ALTERNATIVES + (reason is None)))
        if choice:
            if choice > (available := len(ranked) - (reason is None)):
                raise InputError(f"there is no alternative {choice}: the question has {available}")
            ranked.insert(0, ranked.pop(choice - (reason is not None)))
            reason = None
        few = min(limit or _ANSWERS_PER_ALTERNATIVE, _ANSWERS_PER_ALTERNATIVE)
        readings = [presenter.reading(*each, few if rank else limit) for rank, each in enumerate(ranked)]
        chosen = {} if reason else vars(readings.pop(0))
        mentions = shown_mentions(inquiry.question.sentence, inquiry.mentions, ranked[0][0] if ranked else None)
        return Answer(question=question, reason=reason, alternatives=tuple(readings), mentions=mentions, **chosen)

    def read_ahead(self, questions: Sequence[object]) -> None:
        """Make the asking of these questions quicker. What cannot be asked is left for `ask` to refuse."""
        texts = (text for text in questions if isinstance(text, str) and len(text) <= LONGEST_QUESTION)
        sentences = (Sentence.of(text) for text in texts if text.isprintable())
        self.model.read_ahead([each for each in sentences if 0 < len(each.words) <= MOST_WORDS])

    def _node(self, iri: str) -> Node:
        if (node := self.view().kb.find([iri]).get(iri)) is None:
            raise InputError(f"the knowledge base has no entity <{iri}>")
        return node

    def rank_relations(self, question: str, mention: str | None, relations: Sequence[tuple[str, bool]]) -> list[float]:
        """Scores for (IRI, inverse) pairs, which need not be in the KB. Without a mention, the tagger finds one."""
        sentence = Sentence.of(" ".join(question.split()))
        if len(sentence.words) > MOST_WORDS:
            raise InputError(f"the question has more than {MOST_WORDS} words")
        encoded = self.model.encode(sentence)
        span = sentence.find(mention) if mention else None
        span = span or next(iter(propose_spans(sentence, encoded.tags, -math.inf, 1)), (0, 0))
        choices = [RelationChoice(iri, inverse, self._words(iri)) for iri, inverse in relations]
        return score_relations(self.model, encoded, span, choices)

    def _words(self, iri: str) -> RelationWords:
        node = self._kb.find([iri]).get(iri) if self._kb else None
        return relation_words(iri) if node is None else self.view().schema.relation(node).words

    def relation_label(self, iri: str) -> str:
        return self._words(iri).label

    def relations_of(self, entity: str) -> list[tuple[str, bool]]:
        view = self.view()
        edges = (edge for edges in view.kb.edges(view.kb.find([entity]).values(), 1).values() for edge in edges)
        return [
            (view.schema.relation(edge.relation).iri, edge.inverse) for edge in edges if edge not in view.schema.hidden
        ]

    def sample_questions(self, count: int) -> list[str]:
        """Questions about the commonest relations, each of which does get an answer."""
        return list(
            islice((text for text in self._drafted_questions() if self.ask(text, limit=1).reason is None), count)
        )

    def _drafted_questions(self) -> Iterator[str]:
        view = self.view()
        relations, presenter = view.kb.relations(), Presenter(view)
        unlisted = {
            *view.kb.name_relations(),
            *view.schema.descriptions,
            *(edge.relation for edge in view.schema.typing),
        }
        for relation in sorted(relations.keys() - unlisted, key=lambda node: -relations[node].facts)[:40]:
            info = view.kb.info({node for pair in relations[relation].sample for node in pair})
            named = (s for s, o in relations[relation].sample if info[s].label and info[o].label)
            if Edge(relation) not in view.schema.hidden and (subject := next(named, None)) is not None:
                question = as_question(presenter.node(subject), presenter.relation(relation))
                if len(question) <= LONGEST_QUESTION:
                    yield question


def _with_namesakes(inquiry: Inquiry) -> Iterator[tuple[Candidate, float]]:
    """The candidates that have answers, with their confidence; after each, the same reading for its namesakes."""
    ceiling = 1.0
    for candidate in inquiry.answered:
        ceiling = min(ceiling, inquiry.confidence(candidate))
        yield candidate, ceiling
        yield from ((namesake, ceiling / 2) for namesake in candidate.namesakes)
