"""From a question's words to the entities and values that they may name."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

import numpy as np

from kbqa.linking.identifiers import IdentifierMatcher
from kbqa.linking.loose import LooseMatcher
from kbqa.linking.other_names import PLACES, USUAL_CODES
from kbqa.linking.spans import propose_spans
from kbqa.model.lexicon import Lexicon
from kbqa.model.words import FUNCTION_WORDS, Sentence, Span, singular
from kbqa.names import name_key, name_words
from kbqa.plan import Edge
from kbqa.store.protocol import KnowledgeBase, Name, NameKind, NodeInfo
from kbqa.terms import Node

Linking = Literal["near", "exact"]
Match = Literal["exact", "partial", "near"]

# FocusPrune: the tagger's best spans are looked up, and those that name nothing are dropped.
_SPAN_FLOOR = -13.0
_SPANS_LOOKED_UP = 48
_MENTIONS_KEPT = 10
_LOOSE_FLOOR = math.log(0.05)
_LOOSE_SPANS = 3
# One character may normalise to several words, and every way of cutting a name in two is tried.
_LOOSE_WORDS = 32
# An ordinary word is taken for a name only where the tagger leans that way.
_ORDINARY_FLOOR = math.log(0.3)
_LIKELY_ID = math.log(0.5)
_NODES_PER_NAME = 64
_LONGEST_CODE = 4

# Log-odds against an exact label.
_KIND_COST = {NameKind.LABEL: 0.0, NameKind.VALUE: 0.0, NameKind.ALIAS: 0.3, NameKind.SHORTENED: 0.4}
_OTHER_SPELLING_COST = 0.1
_PLURAL_COST = 0.5
_LOOSE_COST = 0.7
# `Mary Smith` is one letter from `Mark Smith`, but more likely another person than a typo.
REAL_WORD_TYPO_COST = 3.0


# A name, how it matches, and the cost of that.
_Found = tuple[Name, Match, float]


class Link(NamedTuple):
    node: Node
    info: NodeInfo
    match: Match
    cost: float


class Linked(NamedTuple):
    """A span, the tagger's log-probability that it is a name, and what it may name, best first."""

    span: Span
    score: float
    links: tuple[Link, ...]
    is_cut: bool = False


class Schema(Protocol):
    """What linking needs of a KB's schema."""

    hidden: frozenset[Edge]

    @property
    def classes_by_word(self) -> Mapping[str, list[Node]]: ...

    def types(self, nodes: Collection[Node]) -> dict[Node, set[Node]]: ...


class Linker:
    def __init__(self, kb: KnowledgeBase, lexicon: Lexicon, schema: Schema) -> None:
        self._kb = kb
        self._lexicon = lexicon
        self._schema = schema
        self._loose = LooseMatcher(kb, lexicon, schema.classes_by_word)
        self._identifiers = IdentifierMatcher(kb)

    def link(self, sentence: Sentence, tags: np.ndarray, linking: Linking = "near") -> list[Linked]:
        spans = propose_spans(sentence, tags, _SPAN_FLOOR, _SPANS_LOOKED_UP)
        # The tagger seldom takes the noun of "order 5002" for part of a name.
        spans |= {span: max(spans.get(span, _LOOSE_FLOOR), _LOOSE_FLOOR) for span in self._numbered(sentence)}
        linked = self.link_spans(sentence, spans, linking)
        likely = [span for span, score in spans.items() if score > _LIKELY_ID]
        for span, nodes in self._identifiers.find(sentence, [each.span for each in linked], likely):
            links = tuple(Link(node, info, "exact", 0.0) for node, info in self._kb.info(nodes).items())
            linked.append(Linked(span, spans.get(span, _SPAN_FLOOR), links))
        return linked

    def _numbered(self, sentence: Sentence) -> Iterator[Span]:
        words = [(at, key) for at, key in enumerate(sentence.keys) if key]
        for (start, noun), (last, number) in pairwise(words):
            if number.isdigit() and noun in self._schema.classes_by_word:
                yield start, last + 1

    def link_spans(self, sentence: Sentence, spans: dict[Span, float], linking: Linking = "near") -> list[Linked]:
        """Link scored spans, given best first."""
        keys = {span: "".join(sentence.keys[span[0] : span[1]]) for span in spans}
        singulars = {span: _singulars(key) if linking == "near" else () for span, key in keys.items()}
        texts: dict[str, str] = {}
        for span, key in keys.items():
            texts.setdefault(key, sentence.typed(span))
        for span, forms in singulars.items():
            head, _, last = sentence.typed(span).rpartition(" ")
            for key, word in zip(forms, _singulars(last.lower()), strict=False):
                texts.setdefault(key, f"{head} {word}".strip())
            texts |= {key: key for key in forms if key not in texts}
        named = self._kb.named(texts, _NODES_PER_NAME)
        found: dict[Span, list[_Found]] = {}
        for rank, (span, score) in enumerate(spans.items()):
            names: list[_Found] = [(name, "exact", 0.0) for name in named.get(keys[span], ())]
            if not names:
                names = [(name, "partial", _PLURAL_COST) for key in singulars[span] for name in named.get(key, ())]
            if not names and keys[span] in USUAL_CODES and linking == "near":
                coded = self._look_up([USUAL_CODES[keys[span]]], "partial", _PLURAL_COST)
                names = [each for each in coded if each[0].kind == NameKind.VALUE]
            if not names and keys[span] in PLACES and linking == "near":
                names = self._look_up(PLACES[keys[span]], "partial", _PLURAL_COST)
            may_be_loose = linking == "near" and rank < _LOOSE_SPANS and score > _LOOSE_FLOOR
            if may_be_loose and len(typed := name_words(sentence.typed(span))) <= _LOOSE_WORDS:
                names += self._with_class_word(typed)
                names += self._loosely(typed, names) or ([] if names else self._qualified(typed))
            if names and len(found) < _MENTIONS_KEPT and (score > _ORDINARY_FLOOR or not _is_filler(sentence, span)):
                found[span] = names
        info = self._kb.info({name.node for names in found.values() for name, _, _ in names})
        linked = (self._checked(sentence, span, spans[span], names, info) for span, names in found.items())
        return [mention for mention in linked if mention.links]

    def _with_class_word(self, typed: list[str]) -> Iterator[_Found]:
        """`The Aurora ship` names the ship Aurora."""
        for word, rest in ((typed[-1], typed[:-1]), (typed[0], typed[1:])) if len(typed) > 1 else ():
            if classes := self._schema.classes_by_word.get(singular(word)):
                found = self._look_up([" ".join(rest)], "partial", 0.0)
                types = self._schema.types([name.node for name, _, _ in found])
                yield from (each for each in found if not types.get(each[0].node, set()).isdisjoint(classes))

    def _qualified(self, typed: list[str]) -> list[_Found]:
        """`Perth, Scotland` names the Perth that has some fact with Scotland. A middle name qualifies likewise."""
        halves = [(typed[:cut], typed[cut:]) for cut in range(len(typed) - 1, 0, -1)]
        halves += [(typed[::2], typed[1:2])] * (len(typed) == 3)
        named = self._named(" ".join(half) for pair in halves for half in pair)
        for head, tail in (map("".join, pair) for pair in halves):
            if head in named and tail in named:
                qualifiers = {name.node for name in named[tail]}
                entities = [name for name in named[head] if name.kind != NameKind.VALUE]
                edges = self._kb.edges([name.node for name in entities], _NODES_PER_NAME)
                tied = {
                    node
                    for node, own in edges.items()
                    for edge, others in own.items()
                    if edge not in self._schema.hidden and not qualifiers.isdisjoint(others)
                }
                if tied:
                    return [(name, "partial", _PLURAL_COST) for name in entities if name.node in tied]
        return []

    def _loosely(self, typed: list[str], exact: list[_Found]) -> list[_Found]:
        # A surname that is only some literal's text may still stand for the person.
        if any(name.kind != NameKind.VALUE for name, _, _ in exact) or FUNCTION_WORDS.issuperset(typed):
            return []
        sharing = self._loose.names_sharing_a_word(typed)
        partial = self._look_up(self._loose.partial(typed, sharing), "partial", _LOOSE_COST)
        if partial or exact:
            return [each for each in partial if not exact or each[0].kind != NameKind.VALUE]
        cost = REAL_WORD_TYPO_COST if all(map(self._lexicon.is_common, typed)) else _LOOSE_COST
        return self._look_up(self._loose.near(typed, sharing), "near", cost)

    def _named(self, phrases: Iterable[str]) -> dict[str, list[Name]]:
        """What each phrase, a name's words with spaces between them, names; by its key."""
        return self._kb.named({phrase.replace(" ", ""): phrase for phrase in phrases}, _NODES_PER_NAME)

    def _look_up(self, phrases: Iterable[str], match: Match, cost: float) -> list[_Found]:
        named = self._named(phrases)
        return [(name, match, cost) for key in sorted(named) for name in named[key]][:_NODES_PER_NAME]

    def _checked(
        self,
        sentence: Sentence,
        span: Span,
        score: float,
        names: list[_Found],
        info: dict[Node, NodeInfo],
    ) -> Linked:
        typed, signs = sentence.typed(span), _minus_signs(sentence, span)
        links: dict[Node, Link] = {}
        relations = self._kb.relations()
        for name, match, cost in names:
            label = info[name.node].label or ""
            if name.node in relations or _is_signed_otherwise(label, name.kind, signs):
                continue
            if name.node not in links and not _mistakes_word_for_code(sentence, span, score, label):
                cost += _KIND_COST[name.kind] + _OTHER_SPELLING_COST * (label != typed and not typed.islower())
                links[name.node] = Link(name.node, info[name.node], match, cost)
        return Linked(span, score, tuple(sorted(links.values(), key=_likeliest_first)), len(names) >= _NODES_PER_NAME)


def _singulars(key: str) -> tuple[str, ...]:
    return tuple(sorted({singular(key), key[:-1]} - {key})) if len(key) > 3 and key.endswith("s") else ()


def _minus_signs(sentence: Sentence, span: Span) -> tuple[bool, bool]:
    """Whether a span has a minus before it and after it. Keys have none, but `B-` is not `B`, nor -5 5."""
    start, end = sentence.characters(span)
    before, after = sentence.text[max(start - 2, 0) : start], sentence.text[end : end + 2]
    return before[-1:] == "-" and not before[:-1].isalnum(), after[:1] == "-" and not after[1:].isalnum()


def _is_signed_otherwise(label: str, kind: NameKind, signs: tuple[bool, bool]) -> bool:
    own = (label[:1] == "-", label[-1:] == "-")
    return own != signs if kind == NameKind.VALUE else own[1] and not signs[1]


def _is_filler(sentence: Sentence, span: Span) -> bool:
    return all(sentence.keys[i] in FUNCTION_WORDS and not sentence.shapes[i] for i in range(*span) if sentence.keys[i])


def _mistakes_word_for_code(sentence: Sentence, span: Span, score: float, label: str) -> bool:
    """Whether a short word in lower case would link to a code, as `is` would to Iceland's `IS`."""
    key = sentence.keys[span[0]]
    if (
        span[1] - span[0] > 1
        or not 1 < len(key) <= _LONGEST_CODE
        or key in USUAL_CODES
        or sentence.shapes[span[0]] == 2
    ):
        return False
    is_code = label.isupper() or key not in name_key(label) or (key in FUNCTION_WORDS and key != name_key(label))
    # "us" is the one function word that people do type for a code.
    return is_code and (score < _ORDINARY_FLOOR or (key in FUNCTION_WORDS and key != "us"))


def _likeliest_first(link: Link) -> tuple[float, int, str]:
    """Ties must not go by the order of loading. Of two ids, the shorter tends to be the older and better known."""
    return link.cost, len(link.info.term.value), link.info.term.value
