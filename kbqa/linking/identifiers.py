"""Ids as names. The name index leaves out opaque ones such as `Q42`, so they are tried under the KB's namespaces."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from kbqa.model.words import Sentence, Span
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node, TermKind

_RELATIONS_SAMPLED = 100
_NAMESPACES = 40
_IDS_A_QUESTION = 4
_CHUNK = re.compile(r"""[^\s"“”'’<>(),;?!]*[^\s"“”'’<>(),;?!.:]""")
_IRI = re.compile(r"https?://.+|urn:.+")
# An ordinal, a decade or an amount with its unit is no id.
_ID = re.compile(r"(?!\d+[a-z]{1,3}$)(?=.*\d)(?=.*[A-Za-z]).{3,}")


class IdentifierMatcher:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def find(self, sentence: Sentence, named: list[Span], likely: list[Span]) -> Iterator[tuple[Span, list[Node]]]:
        """The ids and IRIs outside the spans already `named`. A bare number must be among the `likely` names."""
        tried = 0
        for chunk in _CHUNK.finditer(sentence.text):
            text, span = chunk[0], sentence.span_at(*chunk.span())
            is_id = _IRI.fullmatch(text) or _ID.fullmatch(text) or (text.isdigit() and span in likely)
            if span and is_id and not any(start <= span[0] and span[1] <= end for start, end in named):
                # OBO writes `GO:0008150` for `.../GO_0008150`.
                spellings = dict.fromkeys([text, text.replace(":", "_"), text.upper()])
                iris = [text] if _IRI.fullmatch(text) else [ns + each for ns in self._namespaces for each in spellings]
                found = self._kb.find(iris)
                if nodes := [found[iri] for iri in iris if iri in found]:
                    yield span, nodes
                if (tried := tried + 1) == _IDS_A_QUESTION:
                    return

    @cached_property
    def _namespaces(self) -> list[str]:
        commonest = sorted(self._kb.relations().values(), key=lambda each: -each.facts)[:_RELATIONS_SAMPLED]
        sampled = self._kb.info({node for each in commonest for pair in each.sample for node in pair}).values()
        iris = sorted(each.term.value for each in sampled if each.term.kind == TermKind.IRI)
        counts = Counter(re.sub(r"[^/#]*$", "", iri) for iri in iris)
        return [namespace for namespace, _ in counts.most_common(_NAMESPACES) if namespace]
