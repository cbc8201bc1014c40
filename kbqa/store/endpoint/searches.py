"""Ways to find the terms that may spell a name. Each finds too many or too few; the caller checks them."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from urllib.parse import urlencode
from urllib.request import Request

from kbqa.errors import StoreError, TooMuchWork
from kbqa.names import name_words
from kbqa.store.endpoint.reader import VALUES_PER_QUERY, Reader, batches, union
from kbqa.store.endpoint.schema import SCANNABLE, Schema
from kbqa.store.endpoint.transport import Rejected, Transport
from kbqa.store.naming.ranks import MAX_VALUE_LENGTH
from kbqa.store.plans.sparql_terms import constant, string
from kbqa.terms import Node, Term

# How many of a text index's hits are compared with the name.
_HITS = 20_000
_LONGEST_ACCENTED = 40
_MOST_ACCENTED = 100
_SEARCH_RESULTS = 20

# Engines disagree about patterns beyond ASCII, so a term is matched in its percent-encoded form.
_ENCODED = "LCASE(ENCODE_FOR_URI(STR(?node)))"
_NOT_IN_KEY = '"%25..|%..|[^a-z0-9]"'
_GAP = "[^a-z0-9]*"
_NAMESPACE = '"^.*%(2f|23)|^[a-z]+%3a"'
_QUALIFIER = '"%(25)?2[8c].*$"'


class Searches:
    def __init__(self, reader: Reader, schema: Schema) -> None:
        self._reader = reader
        self._schema = schema

    def held(self, terms: Iterable[Term]) -> list[Node]:
        """Those of `terms` that are in some fact, each found through an index."""
        reader, found = self._reader, []
        for batch in batches(dict.fromkeys(map(constant, terms)), VALUES_PER_QUERY):
            given = reader.listing("?node", batch)
            facts = ["?s ?p ?node", *(["?node ?p ?o"] if any(term[0] == "<" for term in batch) else [])]
            # EXISTS stops at the first fact, but after VALUES Virtuoso takes it to be false.
            tests = facts if reader.virtuoso else [f"FILTER EXISTS {{ {fact} }}" for fact in facts]
            found += [node for (node,) in reader.select("?node", union(f"{given} {test}" for test in tests)).rows]
        return found

    def scan(self, keys: Collection[str]) -> list[Node]:
        """The texts and IRIs of a small KB that may have one of `keys`, whole or shortened."""
        return self._matching(self._everything(_starting(keys)), _has_key(keys))

    def scan_from(self, prefix: str, limit: int) -> list[Node]:
        test = f"STRSTARTS(REPLACE(?text, {_NOT_IN_KEY}, ''), {string(_skeleton(prefix))})"
        return self._matching(self._everything(_starting([prefix]), only_names=True), test, limit)

    def scan_for_word(self, word: str, limit: int) -> list[Node]:
        test = f"REGEX(?text, {string(f'(^|%(25)?..|[^a-z0-9]){_skeleton(word)}($|[^a-z0-9])')})"
        source = self._everything(_skeleton(word), only_names=True)
        return self._matching(source, test, limit) if _skeleton(word) else []

    def in_text_index(self, typed: Mapping[str, str]) -> list[Node]:
        """The names in Virtuoso's text index that may have one of the keys of `typed`."""
        hits = [self._hits(text, _HITS) for text in typed.values() if name_words(text)]
        # It refuses a phrase that has only noise words, and one that is too common is left to the exact look-up.
        with suppress(Rejected, TooMuchWork):
            return self._matching(union(hits), _has_key(typed)) if hits else []
        return []

    def with_word_in_text_index(self, word: str, limit: int) -> list[Node]:
        with suppress(Rejected, TooMuchWork):
            return [node for (node,) in self._reader.select("?node", f"{{ {self._hits(word, limit)} }}", limit).rows]
        return []

    def _hits(self, text: str, limit: int) -> str:
        # The expression is a language of its own, so nothing but letters and digits goes into it.
        phrases = {" ".join(re.findall(r"[^\W_]+", form)) for form in (text.lower(), " ".join(name_words(text)))}
        expression = string(" OR ".join(f'"{phrase}"' for phrase in sorted(phrases) if phrase))
        names = ", ".join(map(self._reader.constant, self._schema.name_properties()))
        pattern = f"?s ?p ?node . ?node <bif:contains> {expression} FILTER(?p IN ({names}))"
        return f"SELECT ?node WHERE {{ {pattern} }} LIMIT {limit}"

    def _everything(self, rough: str, only_names: bool = False) -> str:
        """The terms that hold the pattern `rough` or an unusual character. It spares most terms the exact test."""
        test = f'REGEX(STR(?node), {string(f"{rough}|[^ -~]|[%&]")}, "i")'
        names = self._reader.values("?p", properties) if (properties := self._schema.name_properties()) else ""
        parts = []
        if names or not only_names:
            parts.append(f"{names * only_names} ?s ?p ?node FILTER(isLiteral(?node))")
        if self._schema.survey.namespaces:
            parts += ["?node ?p ?o FILTER(isIRI(?node))", "?s ?p ?node FILTER(isIRI(?node))"]
        # The limit keeps an engine from moving the exact test inside.
        return union(f"SELECT DISTINCT ?node WHERE {{ {part} FILTER({test}) }} LIMIT {SCANNABLE}" for part in parts)

    def _matching(self, source: str, test: str, limit: int | None = None) -> list[Node]:
        """The `?node`s of `source` that pass a `test` on their encoded `?text`."""
        text = f"IF(isIRI(?node), REPLACE({_ENCODED}, {_NAMESPACE}, ''), {_ENCODED})"
        body = f"{source} FILTER(STRLEN(STR(?node)) <= {4 * MAX_VALUE_LENGTH}) BIND({text} AS ?text) FILTER({test})"
        return [node for (node,) in self._reader.select("?node", body, limit).rows] if source else []


def _skeleton(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key)


def _starting(keys: Collection[str]) -> str:
    """A pattern for a text, or an IRI's last part, that starts as one of `keys` does."""
    starts = sorted({_GAP.join(_skeleton(key)[:3]) for key in keys} - {""})
    return f"(^|[/#:]){_GAP}({'|'.join(starts) or '$'})"


def _has_key(keys: Collection[str]) -> str:
    """A test that the letters of `?text` are a key's. A text with accents or `&` may lack some of them."""
    skeletons = sorted({*map(_skeleton, keys)} - {""})
    lacking = [
        "".join(f"{letter}{{0,{len(list(run))}}}" for letter, run in groupby(skeleton)).replace("{0,1}", "?")
        for skeleton in skeletons[: _MOST_ACCENTED * (len(skeletons) <= _MOST_ACCENTED)]
        if len(skeleton) <= _LONGEST_ACCENTED
    ]
    tests = ["false"]
    for text in ("?text", f"REPLACE(?text, {_QUALIFIER}, '')"):
        letters = f"REPLACE({text}, {_NOT_IN_KEY}, '')"
        guard = "" if text == "?text" else f"REGEX(?text, {_QUALIFIER}) && "
        if skeletons:
            tests.append(f'{guard}REGEX({letters}, "^({"|".join(skeletons)})$")')
        if lacking:
            accented = f'REGEX(?text, "%(25)?([c-f]|26)") && {letters} != ""'
            tests.append(f'{guard}{accented} && REGEX({letters}, "^({"|".join(lacking)})$")')
    return " || ".join(f"({test})" for test in tests)


def search_wikibase(api: Transport, text: str, seconds: float) -> list[str]:
    """The IRIs of the items that Wikidata's own search gives for a name, the best known first."""
    parameters = {"action": "wbsearchentities", "format": "json", "language": "en", "limit": _SEARCH_RESULTS}
    reply = api.send(Request(f"{api.address.url}?{urlencode(parameters | {'search': text})}"), seconds)
    try:
        return [str(hit["concepturi"]) for hit in json.loads(reply.body)["search"]]
    except (ValueError, LookupError, TypeError):
        raise StoreError(f"{api.address} failed a search: {api.quoted(reply.body.decode(errors='replace'))}") from None
