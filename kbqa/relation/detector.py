"""Relation detection on its own: which of some relations does a question ask for?"""

from collections.abc import Sequence

from kbqa.model.features import mark_words
from kbqa.model.options import AT_OPERATOR, AT_START, Option, Trait
from kbqa.model.runtime import Encoded, Model
from kbqa.model.scoring import Scoring
from kbqa.model.words import Span
from kbqa.relation.wording import RelationWords


def score_relations(
    model: Model, question: Encoded, mention: Span, relations: Sequence[tuple[RelationWords, bool]]
) -> list[float]:
    """The log-probability of each (relation, inverse) as the first step from the entity at `mention`."""
    scoring = Scoring(model, question, mark_words(question.sentence, [mention]))
    started = scoring.decide(None, AT_START, [Option("name", Trait.ENTITY.value, span=mention)])
    options = [
        Option("follow", Trait.ENTITY.value, usual.reversed() if inverse else usual, None, *words.ends(inverse))
        for words, inverse in relations
        for usual in words.wordings[:1]
    ]
    return scoring.decide((started, len(AT_START)), AT_OPERATOR, options).scores[len(AT_OPERATOR) :].tolist()
