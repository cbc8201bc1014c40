"""A spaCy component: `nlp.add_pipe("kbqa", config={"kb": "films.db"})`."""

from collections.abc import Iterator
from contextlib import suppress

from spacy.language import Language
from spacy.tokens import Doc, Span

import kbqa
from kbqa.answer.results import Mention
from kbqa.errors import InputError

SPANS = "kbqa"
# Short enough that a stretch is within kbqa's limit of words, which counts some tokens as several.
_TOKENS_PER_STRETCH = 40
_MOST_TOKENS = 60


class Component:
    """Puts linked mentions in `doc.spans["kbqa"]`, and the answer's `to_dict()` in `doc._.kbqa_answer`."""

    def __init__(self, kb: str, model: str | None, answer: bool, limit: int | None) -> None:
        self._settings = kb, model, answer, limit
        self._answers = answer
        self._limit = limit
        self.kb = kbqa.open(kb, model)
        if not Doc.has_extension("kbqa_answer"):
            Doc.set_extension("kbqa_answer", default=None)

    def __reduce__(self) -> tuple[type, tuple]:
        """An open KB cannot be pickled, so another process opens its own."""
        return Component, self._settings

    def __call__(self, doc: Doc) -> Doc:
        mentions: list[tuple[int, Mention]] = []
        subject = None
        if self._answers:
            [answer] = self.kb.ask_many([doc.text], limit=self._limit)
            # Plain data, which `Doc.to_bytes` and `nlp.pipe(n_process=...)` can carry.
            doc._.kbqa_answer = answer.to_dict()
            # These know which of several namesakes the question is about.
            mentions = [(0, mention) for mention in answer.mentions if mention.used and not answer.reason]
            subject = answer.subject.value if answer.subject else None
        spans = (_span(doc, *each, subject) for each in mentions or self._linked(doc))
        doc.spans[SPANS] = sorted((span for span in spans if span is not None), key=lambda span: span.start)
        return doc

    def _linked(self, doc: Doc) -> list[tuple[int, Mention]]:
        """The mentions of a text of any length, each with the offset of its stretch."""
        found = []
        for stretch in _stretches(doc):
            # What is past the limits even so, such as encoded data, is not prose.
            with suppress(InputError):
                found += [(stretch.start_char, mention) for mention in self.kb.link(stretch.text) if mention.used]
        return found


def _stretches(doc: Doc) -> Iterator[Span]:
    """Runs of tokens that end with a sentence or, in a long one, before a word that is not part of a name."""
    start = 0
    for token in doc:
        is_full = token.i - start >= _TOKENS_PER_STRETCH
        if token.i > start and (
            token.is_sent_start or (is_full and (token.is_lower or token.i - start >= _MOST_TOKENS))
        ):
            yield doc[start : token.i]
            start = token.i
        if token.text in (".", "?", "!") and token.is_sent_end is None:
            yield doc[start : token.i + 1]
            start = token.i + 1
    if start < len(doc):
        yield doc[start:]


def _span(doc: Doc, offset: int, mention: Mention, subject: str | None) -> Span | None:
    # A literal's value is its own label, and it has no id to link to.
    values = [candidate.value for candidate in mention.candidates if candidate.value != candidate.label]
    if not values:
        return None
    kb_id = subject if subject in values else values[0]
    return doc.char_span(offset + mention.start, offset + mention.end, "ENTITY", kb_id=kb_id, alignment_mode="expand")


@Language.factory("kbqa", default_config={"kb": "kbqa.db", "model": None, "answer": True, "limit": 1000})
def make_component(nlp: Language, name: str, kb: str, model: str | None, answer: bool, limit: int | None) -> Component:
    return Component(kb, model, answer, limit)
