"""Names to nodes, on an engine that has no index of name keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

import polars as pl

from kbqa.errors import TooMuchWork
from kbqa.names import name_key, name_words
from kbqa.plan import Edge
from kbqa.store.endpoint.labels import Labels, rank_of
from kbqa.store.endpoint.nodes import iri_node
from kbqa.store.endpoint.reader import Reader
from kbqa.store.endpoint.schema import Schema
from kbqa.store.endpoint.searches import Searches, search_wikibase
from kbqa.store.endpoint.spellings import likeliest_spelling, spellings
from kbqa.store.endpoint.transport import Transport
from kbqa.store.naming.forms import identifier_label, shortened
from kbqa.store.naming.ranks import FOREIGN, MAX_VALUE_LENGTH
from kbqa.store.naming.vocabulary import DISAMBIGUATES, REDIRECT
from kbqa.store.plans.sparql_terms import is_iri
from kbqa.store.protocol import Name, NameKind
from kbqa.terms import Node, TermKind

# An engine's own search is tried for the first few texts, which are the likeliest names.
_SEARCHED = 3
# With more texts than this, they are guesses at a typo, and each is tried in one spelling.
_MANY_TEXTS = 150
_BEARERS = 256


class Lookup:
    def __init__(self, reader: Reader, schema: Schema, labels: Labels, search_api: Transport | None) -> None:
        self._reader = reader
        self._term = reader.nodes.term
        self._schema = schema
        self._labels = labels
        self._search_api = search_api
        self._searches = Searches(reader, schema)
        self._named: dict[tuple[str, str], list[Name]] = {}
        self._with_word: dict[tuple[str, int], list[str]] = {}

    def __len__(self) -> int:
        return len(self._named) + len(self._with_word)

    def named(self, typed: Mapping[str, str], limit: int) -> dict[str, list[Name]]:
        """`typed` has a text for each key, the likeliest names first."""
        typed = {key: text.encode(errors="replace").decode() for key, text in typed.items()}
        if new := {key: text for key, text in typed.items() if key and (key, text) not in self._named}:
            found = self._names_of(self._candidates(new))
            self._named.update({(key, text): found.get(key, []) for key, text in new.items()})
        return {key: names[:limit] for key, text in typed.items() if (names := self._named.get((key, text)))}

    def names_from(self, prefix: str, limit: int) -> list[Name]:
        scans = self._schema.is_scannable and prefix.isascii()
        found = self._names_of(
            self._searches.scan_from(prefix, _BEARERS) if scans else self._candidates({prefix: prefix})
        )
        names = (name for key in sorted(found) if key.startswith(prefix) for name in found[key])
        first: dict[Node, Name] = {}
        for name in names:
            if name.kind != NameKind.VALUE:
                first.setdefault(name.node, name)
        return list(first.values())[:limit]

    def names_with(self, word: str, limit: int) -> list[str]:
        if (word, limit) not in self._with_word:
            found = []
            if self._schema.is_scannable:
                found = self._searches.scan_for_word(word, 2 * limit)
            elif self._schema.survey.has_text_index and self._schema.name_properties():
                found = self._searches.with_word_in_text_index(word, limit)
            terms = list(map(self._term, found))
            texts = [t.value if t.kind == TermKind.LITERAL else identifier_label(t.value) or "" for t in terms]
            if self._joins_names():
                texts += [name for names in self._labels.names(self._bearers(found)).values() for name in names]
            phrases = map(name_words, [*texts, *(name for _, name in _shortened(enumerate(texts)))])
            self._with_word[word, limit] = sorted({" ".join(each) for each in phrases if word in each and each[1:]})
        return self._with_word[word, limit][:limit]

    def _joins_names(self) -> bool:
        """Whether some names are a given name and a family name, which no one literal holds."""
        return any(len(rule.properties) > 1 for rule in self._schema.survey.rules)

    def _candidates(self, typed: dict[str, str]) -> list[Node]:
        """Literals that may be the names or hold them, and entities that may bear them."""
        survey, searches = self._schema.survey, self._searches
        many, best = len(typed) > _MANY_TEXTS, dict(islice(typed.items(), _SEARCHED))
        texts = list(typed.values())
        if self._joins_names():
            texts += [" ".join(words[cut:]) for words in map(str.split, texts) for cut in range(1, len(words))]
        found = []
        if self._schema.is_scannable:
            with suppress(TooMuchWork):
                found += searches.scan({*map(name_key, texts), *typed})
                # The scan compares only ASCII letters.
                texts = [text for text in texts if not name_key(text).isascii()]
        elif self._search_api and not many:
            hits = (search_wikibase(self._search_api, text, self._reader.engine.seconds) for text in best.values())
            found += [self._reader.nodes.iri(hit) for each in hits for hit in each if is_iri(hit)]
        elif survey.has_text_index and self._schema.name_properties() and not many:
            found += searches.in_text_index(best)
        guesses = (
            likeliest_spelling(text, survey) if many else spellings(text, survey, self._reader.virtuoso)
            for text in dict.fromkeys(texts)
        )
        return found + searches.held(term for terms in guesses for term in terms)

    def _bearers(self, candidates: list[Node]) -> list[Node]:
        """The entities among `candidates`, and those that have one of the literals as a name."""
        neighbours, properties = self._schema.neighbours, self._schema.name_properties()
        literals = [node for node in candidates if self._term(node).kind == TermKind.LITERAL]
        neighbours.fetch(literals, properties, True, _BEARERS)
        bearers = (
            end for node in literals for p in properties for end in neighbours.seen(node, Edge(p, True))[:_BEARERS]
        )
        return list(dict.fromkeys([*(n for n in candidates if self._term(n).kind != TermKind.LITERAL), *bearers]))

    def _names_of(self, candidates: list[Node]) -> dict[str, list[Name]]:
        """By key, all that the candidates and their bearers are called. A search's own order is kept."""
        names = {node: own for node, own in self._labels.names(self._bearers(candidates)).items() if own}
        found = []
        for iri, kind in ((REDIRECT, NameKind.ALIAS), (DISAMBIGUATES, NameKind.SHORTENED)):
            for page in list(names):
                if targets := self._schema.neighbours.seen(page, Edge(iri_node(iri))):
                    title = names.pop(page)[0].removesuffix(" (disambiguation)")
                    found += [(kind, target, title) for target in targets]
        for node, (label, *aliases) in names.items():
            found += [(NameKind.LABEL, node, label), *((NameKind.ALIAS, node, alias) for alias in aliases)]
        found += [(NameKind.SHORTENED, *each) for each in _shortened((node, own[0]) for node, own in names.items())]
        for node, term in zip(candidates, map(self._term, candidates), strict=True):
            if term.kind == TermKind.LITERAL and len(term.value) <= MAX_VALUE_LENGTH and rank_of(term) != FOREIGN:
                found.append((NameKind.VALUE, node, term.value))
        by_key: dict[str, dict[Node, Name]] = defaultdict(dict)
        for kind, node, text in sorted(found, key=lambda each: each[0]):
            by_key[name_key(text)].setdefault(node, Name(node, kind))
        return {key: list(own.values()) for key, own in by_key.items()}


def _shortened(labels: Iterable[tuple[Node, str]]) -> list[tuple[Node, str]]:
    qualified = [(node, label) for node, label in labels if "(" in label or "," in label]
    return shortened(pl.DataFrame(qualified, ["node", "name"], orient="row")).rows() if qualified else []
