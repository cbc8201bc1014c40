"""What a worker does for each request. A job takes the KB first, and returns the reply's body ready to send."""

import codecs
import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from kbqa.answer.results import Answer, Entity, Mention, Value, plain
from kbqa.api import KB, Linking
from kbqa.errors import TooMuchWork
from kbqa.model.words import FUNCTION_WORDS
from kbqa.names import name_key, name_words
from kbqa.serve.limits import ROWS
from kbqa.serve.negotiation import best_format
from kbqa.sparql.results import QueryResult
from kbqa.terms import RDF, XSD, Term, TermKind

_NO_ANSWER_QUERY = "SELECT ?answer WHERE { FILTER(1 = 0) }"
_WORDS_COMPLETED = 4
_SUGGESTIONS = 6


class Asked(NamedTuple):
    question: str
    linking: Linking = "near"
    entity: str | None = None
    choice: int = 0

    def of(self, kb: KB, limit: int) -> Answer:
        return kb.ask(self.question, limit=limit, linking=self.linking, entity=self.entity, choice=self.choice)

    def whole(self, kb: KB) -> Answer:
        answer = self.of(kb, ROWS)
        if answer.total > ROWS:
            raise TooMuchWork(f"The question has {answer.total:,} answers, and a reply may list {ROWS:,}.")
        return answer


@dataclass(frozen=True)
class Mentions:
    mentions: tuple[Mention, ...]


@dataclass(frozen=True)
class Entities:
    entities: tuple[Entity, ...]


@dataclass(frozen=True)
class Suggestions:
    """Entities whose names could take the place of `typed`, which is the end of the text."""

    typed: str = ""
    entities: tuple[Entity, ...] = ()


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=plain).encode()


def ask(kb: KB, asked: Asked, limit: int, offset: int) -> bytes:
    answer = asked.of(kb, offset + limit)
    return _json(replace(answer, answers=answer.answers[offset:]) if offset else answer)


def ask_in_batch(kb: KB, question: str, limit: int, linking: Linking) -> bytes:
    return _json(kb.ask_many([question], limit=limit, linking=linking)[0])


def ask_as_csv(kb: KB, asked: Asked) -> bytes:
    rows = tuple(
        (Term(TermKind.LITERAL, value.label), Term(TermKind.LITERAL, value.value)) for value in asked.whole(kb).answers
    )
    # Excel reads UTF-8 only after a byte-order mark.
    return codecs.BOM_UTF8 + QueryResult("select", ("label", "value"), rows).serialize("csv")


def link(kb: KB, text: str) -> bytes:
    return _json(Mentions(kb.link(text)))


def find(kb: KB, text: str, limit: int) -> bytes:
    return _json(Entities(kb.find(text, limit)))


def suggest(kb: KB, text: str) -> bytes:
    """Completions for the longest end of a half-typed question that begins a name."""
    for word in list(re.finditer(r"\S+", text))[-_WORDS_COMPLETED:]:
        typed = text[word.start() :]
        key = name_key(typed)
        if len(key) > 1 and not FUNCTION_WORDS.issuperset(name_words(typed)):
            found = tuple(entity for entity in kb.find(typed, _SUGGESTIONS) if _has_part(entity.label, key))
            if found:
                return _json(Suggestions(typed, found))
    return _json(Suggestions())


def _has_part(label: str, key: str) -> bool:
    words = name_words(label)
    return any("".join(words[start:]).startswith(key) for start in range(len(words)))


def describe(kb: KB, iri: str, limit: int) -> bytes:
    return _json(kb.describe(iri, limit))


def relations(kb: KB, question: str, vocabulary: str | None) -> bytes:
    return _json(kb.relations(question, vocabulary).to_dict())


def info(kb: KB) -> bytes:
    return _info(kb, kb.revision())


@lru_cache(maxsize=1)
def _info(kb: KB, revision: int) -> bytes:
    return _json(kb.info().to_dict())


def health(kb: KB) -> bytes:
    kb.revision()  # Fails if the KB cannot be read.
    return _json({"status": "ok"})


def sparql(kb: KB, query: str, accept: str, timeout: float) -> tuple[bytes, str]:
    """The result, and its media type."""
    result = kb.sparql(query, timeout=timeout, limit=ROWS)
    format = best_format(accept, result.formats)
    return result.serialize(format), result.formats[format]


def text2sparql(kb: KB, question: str, dataset: str) -> bytes:
    return _json(
        {"dataset": dataset, "question": question, "query": kb.ask(question, limit=1).sparql or _NO_ANSWER_QUERY}
    )


def gerbil(kb: KB, question: str, language: str) -> bytes:
    """The answer as QALD JSON. A question in another language than English gets none."""
    answer = Asked(question).whole(kb) if language.lower().partition("-")[0] == "en" else Answer(question=question)
    query = answer.sparql or _NO_ANSWER_QUERY
    if re.search(r"^ASK\b", query, re.MULTILINE):
        result: dict[str, Any] = {"head": {}, "boolean": answer.answers[0].value == "true"}
    else:
        bindings = [{"answer": _binding(value)} for value in answer.answers]
        result = {"head": {"vars": ["answer"]}, "results": {"bindings": bindings}}
    asked = [{"language": language, "string": question}]
    return _json({"questions": [{"id": "1", "question": asked, "query": {"sparql": query}, "answers": [result]}]})


def _binding(value: Value) -> dict[str, str]:
    if value.datatype is None:
        return {"type": "bnode" if value.value.startswith("_:") else "uri", "value": value.value.removeprefix("_:")}
    is_text = value.datatype in (XSD + "string", RDF + "langString")
    return {"type": "literal", "value": value.value} | ({} if is_text else {"datatype": value.datatype})
