"""One question's answer, judged against its gold."""

from dataclasses import dataclass, replace

from kbqa.answer.results import Answer, Mention, Reading
from kbqa.evaluation.benchmarks import Gold
from kbqa.evaluation.metrics import Overlap, answer_overlap
from kbqa.names import name_key


@dataclass(frozen=True)
class Result:
    """Each verdict is None where the gold, or the system, gives nothing to judge it by.

    The stages are those of the best reading, whether or not it was given as the answer.
    """

    gold: Gold
    answer: Answer
    milliseconds: float | None = None
    mention: bool | None = None
    candidate: bool | None = None
    entity: bool | None = None
    relation: bool | None = None
    overlap: Overlap | None = None
    best_overlap: Overlap | None = None

    @property
    def answered(self) -> bool:
        return self.answer.reason is None

    @property
    def correct(self) -> bool | None:
        """Whether both the subject and the relation are right."""
        return None if self.entity is None or self.relation is None else self.entity and self.relation

    @property
    def best_score(self) -> float:
        """The best reading's answer F1 or, without gold answers, whether all that can be judged of it is right."""
        if self.best_overlap is not None:
            return self.best_overlap.f1
        return float(self.entity is not False and self.relation is not False)

    @property
    def fault(self) -> str | None:
        """The first thing that went wrong, if anything did."""
        if self.overlap is not None and self.overlap.f1 == 1:
            return None
        if self.best_score == 1:
            return None if self.answered else "declined a right reading"
        if self.answer.best is None:
            return "no reading"
        if self.entity is False:
            return "entity not among the candidates" if self.candidate is False else "wrong entity"
        if self.relation is False:
            return "wrong relation"
        return "partly right answers" if self.best_score else "wrong answers"


def judge(gold: Gold, answer: Answer, milliseconds: float | None = None, *, linked: bool = True) -> Result:
    """Score an answer. `linked` says whether the system reports its mentions and candidates."""
    best = answer.best or Reading()
    subject = best.subject.value if best.subject else None
    result = Result(gold, _trimmed(answer), milliseconds)
    if gold.subject is not None:
        result = replace(result, entity=subject == gold.subject)
    if gold.subject is not None and linked:
        result = replace(result, candidate=any(_offers(mention, gold.subject) for mention in answer.mentions))
    if gold.mention is not None and linked:
        chosen = max(answer.mentions, key=lambda each: (_offers(each, subject), each.used, each.score), default=None)
        result = replace(result, mention=chosen is not None and name_key(chosen.text) == name_key(gold.mention))
    if gold.relations is not None:
        relation = best.relation and (best.relation.value, best.relation.inverse)
        result = replace(result, relation=relation in gold.relations)
    if gold.answers is not None:
        overlap = answer_overlap(gold.answers, answer.answers)
        best_overlap = overlap if best is answer else answer_overlap(gold.answers, best.answers)
        result = replace(result, overlap=overlap, best_overlap=best_overlap)
    return result


def _offers(mention: Mention, entity: str | None) -> bool:
    return any(candidate.value == entity for candidate in mention.candidates)


def _trimmed(answer: Answer) -> Answer:
    """Only what scoring reads, since every answer of a benchmark is kept in memory."""
    doubted = answer.alternatives[:1] if answer.reason else ()
    return replace(answer, facts=(), alternatives=tuple(replace(reading, facts=()) for reading in doubted))
