"""Sketches from SimpleQuestions, WebQSP and other one-fact questions over Freebase."""

import random
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from kbqa.errors import InputError
from kbqa.kb_loader import load
from kbqa.model.options import Trait, class_wording
from kbqa.model.words import Sentence, Span
from kbqa.relation.wording import iri_words, relation_words
from kbqa.store.protocol import KnowledgeBase
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import FREEBASE, freebase_iri
from kbqa.training.corpus import Corpus, locate
from kbqa.training.replay import every_span
from kbqa.training.sketches import Catalogue, Directed, Entry, Leg, Sketch

_NEEDS = "training needs at least annotated_fb_data_train.txt, freebase-FB2M.txt and FB5M.name.txt in the data folders"
_KINDS = {"type.datetime": Trait.DATE, "type.int": Trait.NUMBER, "type.float": Trait.NUMBER, "type.text": Trait.TEXT}


@dataclass
class Freebase:
    catalogue: Catalogue = field(default_factory=lambda: Catalogue(native_share=0.7))
    simple: list[Sketch] = field(default_factory=list)
    web: list[Sketch] = field(default_factory=list)
    extra: list[Sketch] = field(default_factory=list)
    # The type that each relation leads to, where the schema is at hand.
    ranges: dict[str, str] = field(default_factory=dict)
    reverses: dict[str, str] = field(default_factory=dict)

    def step(self, identifier: str) -> Directed:
        """The forward step for a relation, which joins the catalogue."""
        parts = [_dotted(part) for part in identifier.split("..")]
        for part in parts:
            if part not in self.catalogue.entries:
                range_ = self.ranges.get(part, "type.")
                worded = None if range_.startswith("type.") else class_wording(iri_words(FREEBASE + range_))
                kind = _KINDS.get(range_, Trait.ENTITY).value
                reverse = self.reverses.get(part)
                self.catalogue.entries[part] = Entry(relation_words(FREEBASE + part), kind, worded, reverse)
                if reverse:
                    self.step(reverse)
        return "..".join(parts), False


def _dotted(identifier: str) -> str:
    return freebase_iri(identifier).removeprefix(FREEBASE)


def freebase_facts(corpus: Corpus) -> Path:
    if (facts := corpus.find("*FB2M.txt*", "*FB5M.txt*", "fb-standin.txt*")) is None:
        raise InputError(_NEEDS)
    return facts


def freebase_kb(corpus: Corpus, work: Path) -> Path:
    path = work / "freebase.db"
    if not path.exists():
        facts = freebase_facts(corpus)
        names = corpus.find("FB5M.name.txt*", "fb-standin.names.tsv*")
        if not (names and corpus.find("annotated_fb_data_train*")):
            raise InputError(_NEEDS)
        load([facts], path, names=names)
    return path


def read_freebase(corpus: Corpus, work: Path, rng: random.Random, *, unasked_rivals: bool = False) -> Freebase:
    """Without `unasked_rivals`, a relation that no question asks about is not shown as a wrong option either."""
    data = Freebase()
    for relation, _, range_, reverse in corpus.rows("schema.tsv*"):
        data.ranges[_dotted(relation)] = _dotted(range_)
        if reverse:
            data.reverses[_dotted(relation)] = _dotted(reverse)
    with closing(SqlStore(freebase_kb(corpus, work))) as kb:
        _read_simple_questions(data, corpus, kb)
    _read_webqsp(data, corpus, rng)
    for row in corpus.records("extra-onehop.jsonl*"):
        span = Sentence.of(row["question"]).find(row["mention"] or "")
        # FreebaseQA's quiz questions hold many clues that their one fact leaves unused.
        if span and len(row["question"].split()) <= 12 and not corpus.is_held_out(row["question"]):
            data.extra.append(Sketch(row["question"], span, (Leg(data.step(row["relation"])),)))
    by_type: dict[str, list[Directed]] = {}
    for relation in sorted({step[0] for step in data.catalogue.company if ".." not in step[0]}):
        by_type.setdefault(relation.rpartition(".")[0], []).append((relation, False))
    data.catalogue.kin = {relation: by_type.get(relation.rpartition(".")[0], []) for relation in data.catalogue.entries}
    if not unasked_rivals:
        _drop_unasked(data)
    return data


def _drop_unasked(data: Freebase) -> None:
    """A relation that is only ever wrong is learned as wrong, whatever a question says."""
    asked = {sketch.legs[0].step for sketch in (*data.simple, *data.web, *data.extra)}

    @cache
    def kept(steps: tuple[Directed, ...]) -> tuple[Directed, ...]:
        return tuple(step for step in steps if step in asked)

    catalogue = data.catalogue
    catalogue.kin = {relation: kept(tuple(kin)) for relation, kin in catalogue.kin.items()}
    catalogue.company = {step: [kept(tuple(pool)) for pool in pools] for step, pools in catalogue.company.items()}
    data.simple = [
        sketch._replace(legs=tuple(leg._replace(rivals=kept(tuple(leg.rivals))) for leg in sketch.legs))
        for sketch in data.simple
    ]


def _read_simple_questions(data: Freebase, corpus: Corpus, kb: KnowledgeBase) -> None:
    mentions = {int(row[0]): row[1] for row in corpus.rows("mentions.train.tsv*")}
    pools = {int(row[0]): row[2].split() for row in corpus.rows("pools.train.tsv*")}
    steps = {node: data.step(info.term.value) for node, info in kb.info(kb.relations()).items()}
    catalogue = data.catalogue
    for row, (subject, relation, _, question) in enumerate(corpus.rows("annotated_fb_data_train*")):
        if corpus.is_held_out(question):
            continue
        sentence = Sentence.of(question)
        keys = {span: "".join(sentence.keys[slice(*span)]) for span in every_span(sentence)}
        named = kb.named(set(keys.values()), 1 if mentions else 10_000)
        others = tuple(span for span, key in keys.items() if key in named)
        node = kb.find([freebase_iri(subject)]).get(freebase_iri(subject))
        span: Span | None
        if mentions:
            span = sentence.find(mentions[row]) if mentions[row] else None
        else:
            span = next((span for span in others if any(name.node == node for name in named[keys[span]])), None)
            if span is None and node is not None and (label := kb.info([node])[node].label):
                span = locate(sentence, label)
        if span is None:
            continue
        own = [steps[edge.relation] for edge in kb.edges([node], 1).get(node, ()) if not edge.inverse] if node else []
        step = data.step(relation)
        pool = tuple(dict.fromkeys([step, *own, *map(data.step, pools.get(row, ()))]))
        if len(pool) > 1:
            catalogue.company.setdefault(step, []).append(pool)
        catalogue.common.append(step)
        data.simple.append(Sketch(question, span, (Leg(step, pool),), others=tuple(o for o in others if o != span)))
    for together in [together for seen in catalogue.company.values() for together in seen[:20]]:
        for step in together:
            catalogue.company.setdefault(step, [together])


def _read_webqsp(data: Freebase, corpus: Corpus, rng: random.Random) -> None:
    """WebQSP comes with its entity masked, so a name from SimpleQuestions stands in."""
    relations = [row[0] for row in corpus.rows("webqsp/relations.txt*")]
    tested = {row[2] for row in corpus.rows("WebQSP.RE.test*")}
    by_type: dict[str, list[Sketch]] = {}
    for sketch in data.simple:
        by_type.setdefault(sketch.legs[0].step[0].rpartition(".")[0], []).append(sketch)
    for golds, pool, masked in corpus.rows("WebQSP.RE.train*"):
        before, found, after = masked.removeprefix("$ARG1 ").removesuffix(" $ARG2").partition("<e>")
        right, wrong = ([relations[int(i) - 1] for i in ids.split() if i.isdigit()] for ids in (golds, pool))
        if not found or not right or masked in tested or "." not in right[0]:
            continue
        step = data.step(right[0])
        donor = rng.choice(by_type.get(step[0].split("..")[0].rpartition(".")[0], data.simple))
        name = Sentence.of(donor.question).typed(donor.name)
        question = before + name + after
        rivals = tuple(data.step(rival) for rival in wrong if "." in rival and rival not in right)
        if span := Sentence.of(question).span_at(len(before), len(before + name)):
            data.web.append(Sketch(question, span, (Leg(step, rivals),)))
