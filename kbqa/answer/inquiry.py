"""One question on its way through linking, search and the decision to answer."""

import math
from collections.abc import Sequence

from kbqa.answer.accounting import Accountant, Leftover
from kbqa.answer.candidates import Candidate, rank_candidates
from kbqa.answer.confidence import THRESHOLD, confidence, signals
from kbqa.answer.flags import flag_mentions
from kbqa.answer.grammar import Grammar
from kbqa.answer.guide import ModelGuide
from kbqa.answer.presentation import Presenter
from kbqa.answer.results import Reason
from kbqa.answer.search import Search
from kbqa.answer.single_fact import SingleFactGuide
from kbqa.answer.view import View
from kbqa.linking.linker import REAL_WORD_TYPO_COST, Link, Linked, Linking
from kbqa.linking.spans import propose_spans
from kbqa.model.runtime import Model
from kbqa.model.scoring import Scoring
from kbqa.model.words import Sentence, Span, overlap
from kbqa.relation.detector import DetectorModel
from kbqa.terms import Node

_FLOOR = -18.0
_DECISIONS = 60
_LIKELY_NAME = math.log(0.3)
# The confidence of a reading that ignores part of the question, relative to what it would be.
_INCOMPLETE = 0.1
_WILD_GUESS = 0.005


class Inquiry:
    def __init__(
        self, view: View, model: Model, sentence: Sentence, linking: Linking = "near", pinned: Node | None = None
    ) -> None:
        self._view = view
        self._calibration = model.manifest.calibration
        sentence = _without_scope(sentence, view.schema.hints.scope)
        self.question = question = model.encode(sentence)
        self.mentions = view.linker.link(sentence, question.tags, linking)
        self.mentions += list(flag_mentions(view.sampler, sentence, self.mentions))
        if pinned is not None:
            self.mentions = self._pinning(pinned)
        self.grammar = Grammar(view.sampler, sentence, self.mentions)
        scoring = Scoring(model, question, self.grammar.marks)
        self.guide = (
            SingleFactGuide(self.grammar, scoring, view, pinned, model)
            if isinstance(model, DetectorModel)
            else ModelGuide(self.grammar, scoring, view.sampler, pinned)
        )
        search = Search(self.grammar, self.guide, _FLOOR, _DECISIONS)
        self.accountant = Accountant(self.grammar, question, scoring, model.lexicon)
        self.candidates = rank_candidates(view, search, self.guide, self.accountant)
        self._dead_ends = search.dead_ends
        # A wild guess that uses no name from the question is near to nothing.
        self.answered = [
            each
            for each in self.candidates
            if each.values and (each.start is not None or each.probability > _WILD_GUESS)
        ]

    def _pinning(self, node: Node) -> list[Linked]:
        """The mentions, with the one that names `node`, or else the tagger's first choice, standing for it alone."""
        span = next(
            (mention.span for mention in self.mentions if any(link.node == node for link in mention.links)), None
        )
        span = span or next(iter(propose_spans(self.question.sentence, self.question.tags, -math.inf, 1)))
        link = Link(node, self._view.kb.info([node])[node], "exact", 0.0)
        return [Linked(span, 0.0, (link,)), *(other for other in self.mentions if not overlap(other.span, span))]

    def signals(self, candidate: Candidate) -> dict[str, float]:
        return signals(candidate, self.candidates, self._dead_ends)

    def confidence(self, candidate: Candidate) -> float:
        return confidence(self.signals(candidate), self._calibration) * (
            1 if self.is_complete(candidate) else _INCOMPLETE
        )

    def is_complete(self, candidate: Candidate) -> bool:
        return not candidate.account.leftovers and _misspelt(candidate) is None

    def reason(self, presenter: Presenter) -> Reason | None:
        """Why the best candidate is not to be given; None if it is."""
        best = next(iter(self.candidates), None)
        if best and best in self.answered[:1] and self.confidence(best) >= THRESHOLD:
            return None
        typed, dead_end = self.question.sentence.typed, next(iter(self._dead_ends), None)
        if span := self._unknown_name(best):
            return Reason("no_entity", f'The knowledge base has nothing named "{typed(span)}".')
        if dead_end and (best is None or dead_end.score > best.score):
            choice, moves = dead_end.choices[-1].choice, dead_end.state.moves
            if choice == "unsupported":
                return Reason("not_understood", "This is not a form that kbqa can answer. Ask for one thing at a time.")
            if choice == "none" and moves:
                about = f' about "{typed(moves[0].span)}"' if moves[0].span else ""
                return Reason("no_fact", f"The knowledge base has no such fact{about}.")
        if best is None:
            return Reason("not_understood", "No reading of the question fits the knowledge base.")
        if best.too_much_work:
            return Reason("too_much_work", f"It would take too long to work out {presenter.in_english(best.plan)}.")
        if best.account.leftovers:
            kind, span = best.account.leftovers[0]
            if kind == "word":
                return Reason("no_fact", f'The knowledge base has no fact that gives the "{typed(span)}".')
            return Reason("not_understood", f'No reading accounts for the {kind} "{typed(span)}".')
        if not best.values:
            return Reason("no_fact", f"The knowledge base has no facts that give {presenter.in_english(best.plan)}.")
        return Reason("not_understood", "No reading of the question is likely enough.")

    def _unknown_name(self, best: Candidate | None) -> Span | None:
        if best and (span := _misspelt(best)):
            return span
        sentence = self.question.sentence
        tagged = list(propose_spans(sentence, self.question.tags, _LIKELY_NAME, 3))
        ignored = best.account.leftovers if best else [Leftover("name", span) for span in tagged]
        for kind, left in ignored:
            span = next((span for span in tagged if overlap(span, left)), left if kind == "name" else None)
            if span and not any(m.span[0] <= span[0] and span[1] <= m.span[1] for m in self.mentions):
                return span
        return None


def _without_scope(sentence: Sentence, scope: Sequence[str]) -> Sentence:
    """The question with "in Acme" blanked out, if Acme is all that the KB covers. Offsets stay as they were."""
    for name in sorted(scope, key=len, reverse=True):
        if span := sentence.find(name):
            start, end = span
            while start and sentence.keys[start - 1] in ("the", "in", "of", "at", "across", "within"):
                start -= 1
            left, right = sentence.characters((start, end + (sentence.keys[end : end + 1] == ("s",))))
            blanked = Sentence.of(sentence.text[:left] + " " * (right - left) + sentence.text[right:])
            sentence = blanked if any(blanked.keys) else sentence
    return sentence


def _misspelt(candidate: Candidate) -> Span | None:
    """A name that the candidate takes for a typo, though it is made of real words."""
    return next(
        (move.span for move in candidate.moves if move.referent and move.referent.cost >= REAL_WORD_TYPO_COST), None
    )
