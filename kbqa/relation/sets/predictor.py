"""What a relation-set predictor gives, and what every kind of predictor shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kbqa.errors import InputError
from kbqa.model.words import LONGEST_QUESTION
from kbqa.names import name_key

_ALTERNATIVES = 5
_LEAST_ALTERNATIVE = 0.02


class ScoredRelation(NamedTuple):
    relation: str
    label: str
    score: float


@dataclass(frozen=True)
class RelationSet:
    """A question's relations, likeliest first. One that the question uses twice is listed twice.

    `labels` and `scores` run beside `relations`; a score is the probability that the relation is needed.
    """

    question: str
    relations: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    # The likeliest of those left out.
    alternatives: tuple[ScoredRelation, ...] = ()
    # Why one of many questions could not be read.
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The prediction as `--json` prints it."""
        return {
            "question": self.question,
            "relations": list(self.relations),
            "labels": list(self.labels),
            "scores": list(self.scores),
            "alternatives": [other._asdict() for other in self.alternatives],
            "error": self.error,
        }


class RelationPredictor(ABC):
    """Predicts over one vocabulary. Threads may share it."""

    def __init__(self, labels: Mapping[str, str], trained: Mapping[str, int]) -> None:
        # The vocabulary: each relation's label.
        self.labels = labels
        # How many training questions needed each relation.
        self.trained = trained

    @abstractmethod
    def choose(self, question: str) -> tuple[Sequence[tuple[str, float]], Mapping[str, float]]:
        """The relations to give, each with its probability; and the probabilities of their nearest rivals."""

    def predict(self, question: str) -> RelationSet:
        """Raises `InputError` for an empty or overlong question."""
        _check(question)
        chosen, rivals = self.choose(question)
        chosen = sorted(chosen, key=lambda pair: -pair[1])
        relations = tuple(relation for relation, _ in chosen)
        others = [
            ScoredRelation(relation, self.labels[relation], round(score, 4))
            for relation, score in sorted(rivals.items(), key=lambda pair: -pair[1])
            if relation not in relations and score >= _LEAST_ALTERNATIVE
        ]
        labels = tuple(self.labels[relation] for relation in relations)
        scores = tuple(round(score, 4) for _, score in chosen)
        return RelationSet(question, relations, labels, scores, tuple(others[:_ALTERNATIVES]))

    def predict_many(self, questions: Iterable[str]) -> list[RelationSet]:
        """One prediction for each question, in order. One that cannot be read has an `error` and no relations."""
        return list(self.predict_each(questions))

    def predict_each(self, questions: Iterable[str]) -> Iterator[RelationSet]:
        """Like `predict_many`, but give each prediction before reading the next question."""
        if isinstance(questions, str):
            raise InputError("expected a list of questions, not one string; use predict for one")
        return map(self._reply, questions)

    def _reply(self, question: str) -> RelationSet:
        try:
            return self.predict(question)
        except InputError as error:
            return RelationSet(str(question).encode(errors="replace").decode(), error=str(error))


def _check(question: str) -> None:
    if not isinstance(question, str):
        raise InputError(f"the question must be a string, not {type(question).__name__}")
    if len(question) > LONGEST_QUESTION:
        raise InputError(f"the question has {len(question):,} characters, and the limit is {LONGEST_QUESTION:,}")
    if question.encode(errors="replace").decode() != question:
        raise InputError("the question is not valid UTF-8")
    if not name_key(question):
        raise InputError("the question has no words" if question.strip() else "the question is empty")
