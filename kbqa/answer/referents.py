"""What a question's mentions may stand for in a plan."""

from collections.abc import Sequence
from itertools import islice, permutations

from kbqa.answer.moves import Referent
from kbqa.answer.samples import ENTITY, Sampler
from kbqa.linking.linker import Link, Linked
from kbqa.model.words import FUNCTION_WORDS, Sentence
from kbqa.names import name_key
from kbqa.terms import Node, TermKind

_CLASSES_PER_NAME = 6
_COMPARING = ("more", "less", "most", "least", "first", "last")


def group_links(sampler: Sampler, sentence: Sentence, mentions: Sequence[Linked]) -> list[Referent]:
    types = sampler.schema.types({link.node for mention in mentions for link in mention.links})
    groups: list[tuple[Linked, list[Link], bool]] = []
    for mention in mentions:
        by_class: dict[Node | str | None, list[Link]] = {}
        for link in mention.links:
            classes = dict.fromkeys(types.get(link.node, ()), 1)
            own = sampler.main_class(classes) if classes else None
            by_class.setdefault("value" if link.info.term.kind == TermKind.LITERAL else own, []).append(link)
        values = by_class.pop("value", [])
        before = [key for key in sentence.keys[: mention.span[0]] if key][-1:]
        every = before in (["named"], ["called"])
        groups += [(mention, links, every) for links in islice(by_class.values(), _CLASSES_PER_NAME)]
        if values and _is_more_than_a_name(sampler, sentence, values, mention.links):
            groups.append((mention, values, True))
    samples = sampler.samples([tuple(link.node for link in links) for _, links, _ in groups])
    return [
        Referent(mention.span, tuple(links), sample, every, mention.is_cut, mention.score)
        for (mention, links, every), sample in zip(groups, samples, strict=True)
    ]


def _is_more_than_a_name(sampler: Sampler, sentence: Sentence, values: list[Link], links: Sequence[Link]) -> bool:
    """Whether a text is held by anything besides the one entity that it names."""
    exits = sampler.exits(sampler.samples([tuple(link.node for link in values)])[0])
    holders = {node for exit_ in exits.values() for node in exit_.nodes}
    text = name_key(values[0].info.term.value)
    # A code stands for its entity too, unless the question speaks of the code: "which airport has the code LHR?"
    worded = (word for edge in exits for word in sampler.schema.relation(edge.relation).words.label.split())
    by_code = set(sentence.keys).isdisjoint(set(worded) - FUNCTION_WORDS)
    named = {link.node for link in links if by_code or name_key(link.info.label or "") == text}
    return len(holders) > 1 or not holders <= named


def find_contest(sampler: Sampler, sentence: Sentence, referents: Sequence[Referent]) -> Referent | None:
    """The two entities of "which is longer, the Nile or the Amazon?", which can only be ranked."""
    keys, words = sentence.keys, sentence.words
    if "or" not in keys:
        return None
    pairs = permutations([each for each in referents if each.sample.kind == ENTITY], 2)
    # A painter may be older than a sculptor, but of namesakes those of one class are meant.
    for first, second in sorted(pairs, key=lambda pair: not sampler.alike(pair[0].sample, pair[1].sample)):
        between = [key for key in keys[first.span[1] : second.span[0]] if key != "the"]
        opening = first.span[0] - (keys[first.span[0] - 1] == "the")
        if between != ["or"] or any(keys[second.span[1] :]):
            continue
        comparing = any(key in _COMPARING or key.endswith(("er", "est")) for key in keys[1:opening])
        if comparing and (words[opening - 1] in ",:-–—?" or keys[opening - 1].endswith(("er", "first", "est"))):
            links = (first.links[0], second.links[0])
            (pair,) = sampler.samples([tuple(link.node for link in links)])
            return Referent((first.span[0], second.span[1]), links, pair, every=True)
    return None
