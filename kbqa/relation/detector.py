"""Relation detection on its own: which of some relations does a question ask for?"""

import math
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from kbqa.errors import InputError, ModelError
from kbqa.model.features import mark_words
from kbqa.model.manifest import Manifest
from kbqa.model.options import AT_OPERATOR, AT_START, Option, Trait
from kbqa.model.runtime import Encoded, Model
from kbqa.model.scoring import Scoring
from kbqa.model.words import Sentence, Span
from kbqa.relation.wording import RelationWords

_ENTRY_POINTS = "kbqa.detectors"


class RelationChoice(NamedTuple):
    """A relation that a question may ask for. `inverse` reads it from object to subject."""

    iri: str
    inverse: bool
    words: RelationWords


@runtime_checkable
class RelationDetector(Protocol):
    """Chooses the one relation that a question asks of an entity. Threads may call it at once."""

    @property
    def trained_relations(self) -> Collection[str]:
        """The IRIs of the relations that its training questions asked about."""

    def score(self, question: str, mention: tuple[int, int], relations: Sequence[RelationChoice]) -> Sequence[float]:
        """A logit for each relation. `question[start:end]` of `mention` is the entity's name."""


class DetectorModel(Model):
    """The shipped model finds the names in a question, and another detector chooses the relation."""

    def __init__(self, detector: RelationDetector) -> None:
        super().__init__()
        self._detector = detector
        self.trained_relations = frozenset(detector.trained_relations)

    def detect(self, sentence: Sentence, mention: Span, relations: Sequence[RelationChoice]) -> list[float]:
        characters = sentence.characters(mention) if mention[1] else (0, 0)
        scores = [float(score) for score in self._detector.score(sentence.text, characters, relations)]
        if len(scores) != len(relations) or not all(map(math.isfinite, scores)):
            raise ModelError(f"the detector must give a finite score to each of {len(relations)} relations: {scores}")
        return scores


def open_model(source: str | PathLike[str] | RelationDetector | None) -> Model:
    """The model in a folder, the one around a detector, or the shipped one."""
    if source is None:
        return Model()
    if not isinstance(source, str | PathLike):
        if not isinstance(source, RelationDetector):
            raise InputError("a model is a folder, or a detector with `score` and `trained_relations`")
        return DetectorModel(source)
    folder = Path(source)
    kind = Manifest.read(folder).detector
    return Model(folder) if kind is None else DetectorModel(_open_detector(kind, folder))


def _open_detector(kind: str, folder: Path) -> RelationDetector:
    """Only installed code can open a folder, so a stranger's folder runs nothing of its own."""
    from importlib.metadata import entry_points

    from kbqa.relation import hr_bilstm

    if kind == hr_bilstm.KIND:
        return hr_bilstm.HrBiLstm(folder)
    for entry in entry_points(group=_ENTRY_POINTS, name=kind):
        return entry.load()(folder)
    raise ModelError(f"{folder} holds a detector of the kind {kind!r}, which no installed package provides")


def score_relations(model: Model, question: Encoded, mention: Span, relations: Sequence[RelationChoice]) -> list[float]:
    """A score for each relation as the first step from the entity at `mention`."""
    if isinstance(model, DetectorModel):
        return model.detect(question.sentence, mention, relations)
    scoring = Scoring(model, question, mark_words(question.sentence, [mention]))
    started = scoring.decide(None, AT_START, [Option("name", Trait.ENTITY.value, span=mention)])
    options = [
        Option("follow", Trait.ENTITY.value, usual.reversed() if inverse else usual, None, *words.ends(inverse))
        for _, inverse, words in relations
        for usual in words.wordings[:1]
    ]
    return scoring.decide((started, len(AT_START)), AT_OPERATOR, options).scores[len(AT_OPERATOR) :].tolist()
