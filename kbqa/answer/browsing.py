"""Looking around a KB without a question: a text's mentions, entities by name, and an entity's facts."""

import math
from collections.abc import Iterator
from itertools import islice

from kbqa.answer.answerer import MOST_WORDS
from kbqa.answer.presentation import Presenter, mentions_using
from kbqa.answer.results import Description, Entity, Mention, Property
from kbqa.answer.values import as_value
from kbqa.answer.view import View
from kbqa.errors import InputError, TooMuchWork
from kbqa.model.runtime import Model
from kbqa.model.words import LONGEST_QUESTION, Sentence, Span, overlap
from kbqa.names import name_key, name_words
from kbqa.plan import Edge, Follow, Named, Plan, Step
from kbqa.store.protocol import NameKind
from kbqa.terms import Node, TermKind

_LIKELY_NAME = math.log(0.05)
# Names that are looked at, beyond those asked for, to find the best known.
_NAMES_WEIGHED = 40
_RELATIONS = 200
# Index rows that counting one relation's values may read.
_COUNTING_WORK = 200_000


def link(view: View, model: Model, text: str) -> tuple[Mention, ...]:
    """The mentions, likeliest first. Those marked as used are likely names, and do not overlap."""
    sentence = _sentence(text)
    if not any(sentence.keys):
        return ()
    linked = view.linker.link(sentence, model.encode(sentence).tags)
    used: list[Span] = []
    # The tagger knows questions. In a statement, capitals and the longest exact name say more than its scores.
    for mention in sorted(linked, key=lambda each: (each.links[0].match != "exact", each.span[0] - each.span[1])):
        is_written_as_name = mention.links[0].match == "exact" and any(sentence.shapes[slice(*mention.span)])
        if (is_written_as_name or mention.score > _LIKELY_NAME) and not any(overlap(mention.span, s) for s in used):
            used.append(mention.span)
    return mentions_using(sentence, linked, used)


def find(view: View, text: str, limit: int) -> tuple[Entity, ...]:
    presenter = Presenter(view)
    return tuple(map(presenter.entity, islice(_named_like(view, _sentence(text), limit + _NAMES_WEIGHED), limit)))


def describe(view: View, iri: str, limit: int) -> Description:
    iri = iri.removeprefix("<").removesuffix(">")
    if (node := view.kb.find([iri]).get(iri)) is None:
        raise InputError(f"the knowledge base has no entity <{iri}>")
    presenter = Presenter(view)
    listed = presenter.listed_edges(node, limit + 1)
    ends = dict(listed[:_RELATIONS])
    info = view.kb.info({other for others in ends.values() for other in others})
    properties = tuple(
        Property(
            presenter.edge(edge),
            tuple(as_value(info[other]) for other in others[:limit]),
            len(others) if len(others) <= limit else _count(view, node, edge),
        )
        for edge, others in ends.items()
    )
    return Description(presenter.entity(node), properties, len(listed) - len(ends))


def _sentence(text: str) -> Sentence:
    if len(text) > LONGEST_QUESTION:
        raise InputError(f"the text has {len(text):,} characters, and may have {LONGEST_QUESTION:,}")
    sentence = Sentence.of(text)
    if len(sentence.words) > MOST_WORDS:
        raise InputError(f"the text has more than {MOST_WORDS} words")
    return sentence


def _count(view: View, node: Node, edge: Edge) -> int | None:
    try:
        return int(
            view.kb.execute(Plan(Follow(Named((node,)), (Step(edge),)), "count"), work=_COUNTING_WORK).value or 0
        )
    except TooMuchWork:
        return None


def _named_like(view: View, sentence: Sentence, most: int) -> Iterator[Node]:
    """Entities by how well their names match, and among equal matches the best known first."""
    seen = set(view.kb.relations())
    for nodes in _matches(view, sentence, most):
        info = view.kb.info(set(nodes) - seen)
        seen.update(info)
        entities = [(node,) for node in dict.fromkeys(nodes) if node in info and info[node].term.kind == TermKind.IRI]
        for sample in sorted(view.sampler.samples(entities), key=lambda sample: -view.sampler.popularity(sample)):
            yield sample.nodes[0]


def _matches(view: View, sentence: Sentence, most: int) -> Iterator[list[Node]]:
    """The nodes whose names are the text, start with it, hold all its words, and resemble it."""
    key, words = name_key(sentence.text), name_words(sentence.text)
    if not key:
        return
    yield [name.node for name in view.kb.named({key: sentence.text}, most).get(key, ())]
    starting = view.kb.names_from(key, most)
    yield [name.node for name in starting if name.kind != NameKind.ALIAS]
    longer = (name.split() for name in view.kb.names_with(max(words, key=len), 5 * most))
    keys = ["".join(name) for name in longer if all(any(own.startswith(word) for own in name) for word in words)]
    yield [name.node for names in view.kb.named(keys[:most], most).values() for name in names][:most]
    yield [name.node for name in starting]
    whole = {(0, len(sentence.words)): 0.0}
    yield [link.node for mention in view.linker.link_spans(sentence, whole) for link in mention.links]
