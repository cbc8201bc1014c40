"""Sketches over Wikidata and DBpedia: LC-QuAD, SimpleQuestions' Wikidata edition, and the properties' aliases."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from kbqa.model.options import Trait
from kbqa.model.words import FUNCTION_WORDS, Sentence, Span, overlap
from kbqa.names import local_name, name_key
from kbqa.relation.wording import iri_words, plain_words, relation_words
from kbqa.training.corpus import Corpus, locate
from kbqa.training.sketches import Catalogue, Directed, Entry, Leg, Sketch

_KINDS = {"wikibase-item": Trait.ENTITY, "quantity": Trait.NUMBER, "time": Trait.DATE}
_TYPING = ("P31", "http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
_TERM = r"(?:<[^>]*>|\?\w+|wdt?:\w+)"
_PATTERN = re.compile(rf"({_TERM})\s+({_TERM})\s+({_TERM})")
_PREPOSITIONS = ("by", "in", "of", "to", "at", "on", "for", "from", "with", "as", "after")
_ASKED_OF = ("what is the {} of \0", "what is \0's {}", "{} of \0", "tell me the {} of \0", "what {} does \0 have")
_ASKED_BACK = ("whose {} is \0", "what has \0 as its {}", "what is \0 the {} of", "which ones have the {} \0")

Triple = tuple[str, str, str]


@dataclass
class LinkedData:
    catalogue: Catalogue = field(default_factory=Catalogue)
    simple: list[Sketch] = field(default_factory=list)
    lcquad: list[Sketch] = field(default_factory=list)
    aliases: list[tuple[str, str]] = field(default_factory=list)


def read_linked_data(corpus: Corpus, simple_questions: Sequence[Sketch]) -> LinkedData:
    data = LinkedData()
    entries = data.catalogue.entries
    for row in corpus.records("properties.jsonl*"):
        if row["label"] and row.get("datatype") != "external-id" and not row["label"].endswith(" ID"):
            kind = _KINDS.get(row.get("datatype") or "wikibase-item", Trait.TEXT).value
            entries[row["id"]] = Entry(relation_words(row["id"], [row["label"]], row["description"]), kind)
            plain = [alias for alias in row["aliases"] if re.fullmatch(r"[a-z]{3,}( [a-z]+){0,3}", alias)]
            data.aliases += [(row["id"], alias) for alias in plain[:12]]
    at_entity: dict[str, dict[Directed, None]] = {}
    known = {name_key(sketch.question): sketch for sketch in simple_questions}
    for subject, relation, object_, question in corpus.rows("annotated_wd_data_train.txt*"):
        step = ("P" + relation[1:], relation[0] == "R")
        if step[0] in entries and (twin := known.get(name_key(question))):
            data.simple.append(twin._replace(legs=(Leg(step),)))
            at_entity.setdefault(subject, {})[step] = None
            at_entity.setdefault(object_, {})[step[0], not step[1]] = None
    labels = {row[0]: row[1] for row in corpus.rows("wikidata/labels.tsv*")}
    for row in corpus.records("lcquad2.json*"):
        wordings = [row["question"], row["paraphrased_question"]]
        if not corpus.is_held_out(*map(str, wordings), row["NNQT_question"]):
            for question in wordings:
                if isinstance(question, str) and 15 < len(question) < 140 and "{" not in question:
                    data.lcquad += _sketches(data, question, row["sparql_wikidata"], labels.get, at_entity)
    for row in corpus.records("lcquad1/train-data.json*"):
        if not corpus.is_held_out(row["corrected_question"]):
            for iri in re.findall(r"<(http://dbpedia.org/(?:ontology|property)/[a-z][^>]*)>", row["sparql_query"]):
                entries.setdefault(iri, Entry(relation_words(iri)))
            data.lcquad += _sketches(data, row["corrected_question"], row["sparql_query"], _title, at_entity)
    _index(data, at_entity)
    return data


def _title(iri: str) -> str:
    return iri_words(iri) if "/ontology/" in iri else re.sub(r" \(.*\)$", "", local_name(iri).replace("_", " "))


def _index(data: LinkedData, at_entity: dict[str, dict[Directed, None]]) -> None:
    catalogue = data.catalogue
    for steps in at_entity.values():
        catalogue.note_together(tuple(steps))
    catalogue.common = [leg.step for sketch in (*data.simple[::8], *data.lcquad) for leg in sketch.legs]
    by_word: dict[str, list[Directed]] = {}
    for identifier, entry in catalogue.entries.items():
        for word in sorted(set(entry.words.label.split()) - FUNCTION_WORDS):
            by_word.setdefault(word, []).append((identifier, False))
    for identifier, entry in catalogue.entries.items():
        like = [step for word in entry.words.label.split() for step in by_word.get(word, ())[:20]]
        catalogue.kin[identifier] = [
            step for step in like if catalogue.entries[step[0]].words.label != entry.words.label
        ]


def _sketches(
    data: LinkedData,
    question: str,
    query: str,
    label: Callable[[str], str | None],
    at_entity: dict[str, dict[Directed, None]],
) -> Iterator[Sketch]:
    """The sketch of a query that is a chain from a named entity, with other entities hung on it."""
    head, _, body = query.partition("{")
    if re.search(r"\bp[sq]?:|filter|order by", body, re.IGNORECASE):
        return
    triples = [tuple(re.sub(r"^wdt?:", "", term.strip("<>")) for term in found) for found in _PATTERN.findall(body)]
    classes = {s: plain_words(label(o) or "") for s, p, o in triples if p in _TYPING and s[0] == "?" and o[0] != "?"}
    links: list[Triple] = [(s, p, o) for s, p, o in triples if not (p in _TYPING and s in classes)]
    sentence = Sentence.of(question)
    spans: dict[str, Span] = {}
    for entity in dict.fromkeys(end for s, _, o in links for end in (s, o) if end[0] != "?"):
        span = locate(sentence, label(entity) or "?")
        if span is None or any(overlap(span, other) for other in spans.values()):
            return
        spans[entity] = span
    if not spans or any(p not in data.catalogue.entries for _, p, _ in links):
        return
    for s, p, o in links:
        for end, inverse in ((s, False), (o, True)):
            if end in spans:
                at_entity.setdefault(end, {})[p, inverse] = None
    start = next(iter(spans))
    asked = re.findall(r"\?\w+", head)
    ending = "exists" if "ASK" in head else "count" if "COUNT" in head else "list"
    if ending == "list" and len(asked) > 1:
        yield Sketch(question, spans[start], (), "unsupported")
    elif (legs := _walk(start, links, spans, classes, asked[:1])) and _agrees(question, ending):
        yield Sketch(question, spans[start], legs, ending)


def _agrees(question: str, ending: str) -> bool:
    """Some of LC-QuAD's wordings lost their "how many", or gained one."""
    counts = re.search(r"how many|number of|count|total", question, re.IGNORECASE) is not None
    return counts if ending == "count" else not question.lower().startswith("how many")


def _walk(
    node: str, links: list[Triple], spans: dict[str, Span], classes: dict[str, str], goal: list[str]
) -> tuple[Leg, ...]:
    legs = []
    while links:
        here = [(link, link[2] == node) for link in links if node in (link[0], link[2])]
        if not here:
            return ()
        link, inverse = min(here, key=lambda found: found[0][0 if found[1] else 2] not in spans)
        other = link[0 if inverse else 2]
        legs.append(Leg((link[1], inverse), span=spans.get(other), target=classes.get(other) or None))
        links = [rest for rest in links if rest is not link]
        node = node if other in spans else other
    return tuple(legs) if goal in ([], [node]) else ()


def alias_sketch(data: LinkedData, names: Sequence[str], rng: random.Random) -> Sketch:
    """A question that asks for a property by one of its aliases, which the lesson does not show."""
    identifier, alias = rng.choice(data.aliases)
    inverse = data.catalogue.entries[identifier].kind == Trait.ENTITY and rng.random() < 0.3
    alias = re.sub(r"^(is|has|was) (the |an? )?", "", alias)
    if alias.split()[-1] in _PREPOSITIONS:
        forms: Sequence[str] = ("what is {} \0", "who was {} \0") if inverse else ("what is \0 {}", "\0 was {} what")
    else:
        forms = _ASKED_BACK if inverse else _ASKED_OF
    before, _, after = rng.choice(forms).format(alias).partition("\0")
    name = rng.choice(names)
    question = before + name + after + rng.choice(("", "?"))
    span = Sentence.of(question).span_at(len(before), len(before + name))
    assert span
    return Sketch(question, span, (Leg((identifier, inverse)),))
