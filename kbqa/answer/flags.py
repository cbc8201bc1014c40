"""Yes-or-no columns. In "which products are discontinued?", the column's own word stands for its value `true`."""

from collections.abc import Iterator, Sequence

from kbqa.answer.moves import Move, Referent
from kbqa.answer.samples import Sampler
from kbqa.linking.linker import Link, Linked
from kbqa.model.words import Sentence, Span, overlap
from kbqa.plan import Edge
from kbqa.terms import Node

_YES, _NO = ("true", "yes", "y"), ("false", "no", "n")


def flag_mentions(sampler: Sampler, sentence: Sentence, mentions: Sequence[Linked]) -> Iterator[Linked]:
    if sampler.flags is None:
        sampler.flags = dict(_flags(sampler))
    if not {*_YES, *_NO}.isdisjoint(sentence.keys):
        return
    for words, links in sampler.flags.items():
        span = sentence.find(words)
        # "The status of X" asks for the value.
        asks_value = span and sentence.keys[span[1] : span[1] + 1] == ("of",)
        if span and not asks_value and not any(overlap(span, each.span) for each in mentions):
            yield Linked(span, 0.0, links)


def unmet_flags(
    sampler: Sampler, sentence: Sentence, referents: Sequence[Referent], moves: Sequence[Move]
) -> Iterator[Span]:
    """The flags whose own column a plan does not test. All columns share one `yes`, so that value is not enough."""
    for referent in referents:
        words = " ".join(filter(None, sentence.keys[slice(*referent.span)]))
        tested = (_flag_words(sampler, edge.relation) for move in moves for edge in move.edges)
        if sampler.flags and referent.links == sampler.flags.get(words) and words not in tested:
            yield referent.span


def _flags(sampler: Sampler) -> Iterator[tuple[str, tuple[Link, ...]]]:
    kb = sampler.kb
    info = kb.info({name.node for names in kb.named({*_YES, *_NO}, 16).values() for name in names})
    marks = {node: about for node, about in info.items() if about.term.value.lower() in (*_YES, *_NO)}
    for relation, about in kb.relations().items() if marks else ():
        values = {o for _, o in about.sample}
        if values <= marks.keys() and Edge(relation) not in sampler.schema.hidden:
            held = kb.follow(marks, Edge(relation, inverse=True), 1)
            links = tuple(
                Link(node, marks[node], "partial", 0.0) for node in held if marks[node].term.value.lower() in _YES
            )
            if links:
                yield _flag_words(sampler, relation), links


def _flag_words(sampler: Sampler, relation: Node) -> str:
    return sampler.schema.relation(relation).words.label.removeprefix("is ").removeprefix("has ")
