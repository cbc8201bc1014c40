"""Lessons: a question with the right choice at each decision, in the compact form that training reads."""

import random
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move, State
from kbqa.answer.routes import stems
from kbqa.model.features import option_table
from kbqa.model.options import OPTION_KINDS, Option, Wording
from kbqa.model.words import Span

_OPTIONS = 28
_KIND, _LAST, _SPAN = 0, 2, slice(-2, None)


class Decision(NamedTuple):
    keywords: tuple[str, ...]
    # As `option_table` gives them, with rows counted from 1 in the lesson's wordings.
    options: np.ndarray
    # A keyword, or the row of an option.
    right: str | int


class Lesson(NamedTuple):
    question: str
    # The spans to tag as names; None where they are not known.
    names: tuple[Span, ...] | None
    marks: np.ndarray
    wordings: tuple[Wording, ...]
    decisions: tuple[Decision, ...]


Draft = tuple[tuple[str, ...], Sequence[Option], str | Option]


@cache
def _shared(wording: Wording) -> Wording:
    return wording


def make_lesson(
    question: str, names: Iterable[Span] | None, marks: np.ndarray, drafts: Iterable[Draft], rng: random.Random
) -> Lesson:
    """Pack decisions given as (keywords, options, the right one), keeping a sample of the wrong options."""
    rows: dict[Wording | None, int] = {None: 0}
    decisions = []
    for keywords, options, right in drafts:
        kept = [option for option in dict.fromkeys(options) if option != right]
        if len(kept) > _OPTIONS:
            kept = rng.sample(kept, _OPTIONS)
        if isinstance(right, Option):
            kept.insert(0, right)
        for option in kept:
            for wording in option.wordings:
                rows.setdefault(wording, len(rows))
        decisions.append(
            Decision(keywords, option_table(kept, rows).astype(np.int32), right if isinstance(right, str) else 0)
        )
    wordings = tuple(_shared(wording) for wording in rows if wording)
    return Lesson(question, None if names is None else tuple(names), marks, wordings, tuple(decisions))


def lesson_from_choices(grammar: Grammar, choices: Sequence[str | Move], rng: random.Random) -> Lesson:
    """The lesson that teaches one series of choices, against all else that the grammar offers on the way."""
    drafts: list[Draft] = []
    state: State | None = State()
    for choice in choices:
        assert state
        options = [move.option for move in grammar.moves(state) if move.option]
        right = choice if isinstance(choice, str) else choice.option
        assert right
        drafts.append((grammar.keywords(state), options, right))
        state = grammar.take(state, choice)
    names = [choice.referent.span for choice in choices if isinstance(choice, Move) and choice.referent]
    tagged = "unsupported" not in choices and grammar.contest is None
    return make_lesson(grammar.sentence.text, names if tagged else None, grammar.marks, drafts, rng)


def made_unanswerable(lesson: Lesson, rng: random.Random, has_synonyms: bool = False) -> Lesson:
    """The lesson as it would be if the KB lacked one of the names or relations that it needs.

    In a schema that `has_synonyms`, a relation that shares a word with the missing one might do, so it goes too.
    """
    needed = [
        position
        for position, (_, options, right) in enumerate(lesson.decisions)
        if isinstance(right, int) and OPTION_KINDS[options[right, _KIND]] not in ("class", "ends", "limit")
    ]
    if not needed:
        return lesson
    position = rng.choice(needed[1:] if len(needed) > 1 and rng.random() < 0.6 else needed)
    keywords, options, right = lesson.decisions[position]
    assert isinstance(right, int)
    marks = lesson.marks
    if position == 0:
        start, end = options[right, _SPAN]
        kept = (options[:, _SPAN] != (start, end)).any(1)
        marks = marks.copy()
        marks[start:end, 0] = 0
        for left, after in options[kept, _SPAN]:
            marks[left:after, 0] = 1
    elif gone := options[right, _LAST]:
        names = [{wording.name, *(stems(wording.name) if has_synonyms else ())} for wording in lesson.wordings]
        kept = np.array([row == 0 or names[row - 1].isdisjoint(names[gone - 1]) for row in options[:, _LAST]])
    else:
        kept = np.arange(len(options)) != right
    return lesson._replace(
        marks=marks, decisions=(*lesson.decisions[:position], Decision(keywords, options[kept], "none"))
    )
