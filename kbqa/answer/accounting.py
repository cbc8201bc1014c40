"""Does a plan account for the whole question?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.answer.expectation import SORTS
from kbqa.answer.grammar import Grammar
from kbqa.answer.leftovers import FRAMING, Coverage, Leftover, LeftoverFinder
from kbqa.answer.moves import Move, State
from kbqa.answer.results import Value
from kbqa.model.lexicon import MATCH_CHANNELS, Lexicon
from kbqa.model.options import Role
from kbqa.model.runtime import Encoded
from kbqa.model.scoring import Scoring
from kbqa.model.words import FUNCTION_WORDS, singular, word_set
from kbqa.names import name_key

_ASKING = word_set("what which many number name names list show give find count return")
# Adjectives that do not make a noun another relation.
_NO_SORT = word_set("same other main current own exact actual usual primary only whole entire")
_SAME_SPELLING = 0.55
_SAME_MEANING = 0.62
_RELATED_MEANING = 0.35
_ROLE_MEANING = 0.45
_NO_ROWS = word_set("who whom where when how")
_OF = (("of",), ("of", "the"))


class Account(NamedTuple):
    leftovers: tuple[Leftover, ...]
    # How many words bear on nothing in the plan: any words; those that name a class; those that name something else.
    stray_words: int
    stray_classes: int
    stray_names: int
    # How far from anything in the plan is the worst noun asked of something: `president` in "the president of X".
    stray_noun: float
    # Whether the question asks for one class and the plan yields another.
    other_class: bool
    # Whether it answers "who" with a number or with a table's nameless rows, "when" with a thing, and so on.
    other_kind: bool
    # How weakly the question supports the plan's vaguest step.
    weakest_step: float

    @property
    def cost(self) -> float:
        """Log-odds against the plan."""
        strays = self.stray_words + self.stray_classes + 0.5 * self.stray_names
        return 3.0 * len(self.leftovers) + strays + 2.5 * (self.other_class or self.other_kind)


class Accountant:
    def __init__(self, grammar: Grammar, question: Encoded, scoring: Scoring, lexicon: Lexicon) -> None:
        self._grammar = grammar
        self._sentence = question.sentence
        self._scoring = scoring
        self._leftovers = LeftoverFinder(grammar, question, lexicon)
        keys = (*question.sentence.keys, "")
        self._content = [i for i, key in enumerate(keys) if key and key not in FUNCTION_WORDS and key not in FRAMING]
        self._asked_nouns = [
            i
            for i in self._content
            if keys[i] not in SORTS
            and (keys[i + 1] == "of" or (keys[i - 1] == "s" and keys[i - 2] not in FUNCTION_WORDS))
        ]

    def is_echo(self, moves: Sequence[Move], values: Sequence[Value]) -> bool:
        """Whether the answer is only a text that the question gave."""
        if len(values) != 1 or values[0].datatype is None or moves[-1].op != "list":
            return False
        given = (self._sentence.typed(move.span) for move in moves if move.span and move.variant in (None, "is", "="))
        return name_key(values[0].label) in map(name_key, given)

    def account(self, state: State) -> Account:
        used = np.zeros(len(self._sentence.words), bool)
        for start, end in state.spans:
            used[start:end] = True
        options = [move.option for move in state.moves if move.option]
        matches = [self._scoring.matches(wording) for option in options for wording in option.wordings if wording]
        spelling, meaning, _ = np.max(matches, axis=0).T if matches else np.zeros((MATCH_CHANNELS, len(used)))
        acronyms = {_initials(wording.name) for option in options for wording in option.wordings if wording}
        abbreviating = [word.removesuffix("s") in acronyms for word in self._sentence.words]
        spelt = used | (spelling > _SAME_SPELLING) | abbreviating
        coverage = Coverage(used.tolist(), spelt.tolist(), (spelt | (meaning > _SAME_MEANING)).tolist())
        explained = coverage.explained
        stray = {i for i in self._content if not explained[i] and meaning[i] < _RELATED_MEANING}
        support = [
            max(float(self._scoring.matches(w)[~used, :2].max(initial=0)) for w in (option.last, option.target) if w)
            for option in options
            if option.span is None and (option.last or option.target)
        ]
        return Account(
            leftovers=(
                *self._leftovers.find(state, coverage),
                *self._unmet_role(state, explained, meaning),
                *self._other_sort(state, stray),
                *self._stopped_short(state, stray),
                *(Leftover("condition", span) for span in self._grammar.unmet_flags(state)),
            ),
            stray_words=len(stray),
            stray_classes=len({i for at in self._grammar.classes.named.values() for i in at if not explained[i]}),
            stray_names=len(stray.intersection(referent.span[0] for referent in self._grammar.referents)),
            stray_noun=max(
                (_SAME_MEANING - float(meaning[i]) for i in self._asked_nouns if not explained[i]), default=0
            ),
            other_class=self._yields_other_class(state, coverage.used) or self._yields_bare_rows(state),
            other_kind=self._grammar.expectation.is_unfit(state)
            or (self._lists_rows(state) and not _NO_ROWS.isdisjoint(self._sentence.keys[:2])),
            weakest_step=min(support, default=1.0),
        )

    def _unmet_role(self, state: State, explained: list[bool], meaning: np.ndarray) -> Iterator[Leftover]:
        """The king of Spain is not whoever points at Spain by some relation that has nothing to do with kings."""
        keys, (start, step) = self._sentence.keys, state.moves[:2]
        if (
            start.span
            and state.moves[-1].op not in ("sum", "average")
            and step.op == "follow"
            and step.option
            and step.option.last
            and step.option.last.role == Role.INVERSE
        ):
            for i in self._asked_nouns:
                beside = i == start.span[1] + 1 or (i < start.span[0] and keys[i + 1 : start.span[0]] in _OF)
                is_one = keys[i] == singular(keys[i]) and (i > start.span[0] or "the" in keys[max(i - 3, 0) : i])
                if beside and is_one and not explained[i] and meaning[i] < _ROLE_MEANING:
                    yield Leftover("word", (i, i + 1))

    def _other_sort(self, state: State, stray: set[int]) -> Iterator[Leftover]:
        """A "middle name" is not the given name, nor the "olympic code" the currency code."""
        stems = [*map(singular, self._sentence.keys), ""]
        steps = (move.option.last for move in state.moves if move.op in ("follow", "has") and move.option)
        for step in steps:
            words = [singular(word) for word in step.name.split()] if step and step.role == Role.FORWARD else []
            if len(words) > 1 and FUNCTION_WORDS.isdisjoint(words) and set(words[:-1]).isdisjoint(stems):
                sorts = (i for i in stray if stems[i + 1] == words[-1] and stems[i - 1] in ("the", "s"))
                yield from (Leftover("word", (i, i + 2)) for i in sorts if stems[i] not in _NO_SORT)

    def _stopped_short(self, state: State, stray: set[int]) -> Iterator[Leftover]:
        """The answer to "in what category ..." is not the things that have a category."""
        keys, sample = self._sentence.keys, state.sample
        asked = [i for i in stray if i and keys[i - 1] in ("what", "which") and state.moves[-1].op == "list"]
        for i in asked:
            if sample and keys[i] not in SORTS and self._grammar.has_relation(sample, singular(keys[i])):
                yield Leftover("word", (i, i + 1))

    @staticmethod
    def _lists_rows(state: State) -> bool:
        sample = state.sample
        return bool(sample and sample.nameless and sample.main_class is not None and state.moves[-1].op == "list")

    def _yields_bare_rows(self, state: State) -> bool:
        """Whether the plan lists the nameless rows of a table that the question does not ask for."""
        return self._lists_rows(state) and bool(
            state.sample and state.sample.any_class.isdisjoint(self._grammar.classes.named)
        )

    def _yields_other_class(self, state: State, used: list[bool]) -> bool:
        """Whether "which ships ..." would be answered with things that are no ships."""
        keys, sample = (*self._sentence.keys, ""), state.sample
        if not sample or not sample.any_class or state.moves[-1].op == "exists":
            return False
        first = next((i for i in self._content if not used[i]), None)
        if first is None or _ASKING.isdisjoint(keys[:first]):
            return False
        # In "which ship captain ...", the word may belong to the step instead.
        last = next((move.option.last for move in reversed(state.moves) if move.op == "follow" and move.option), None)
        if last and last.role == Role.FORWARD and self._scoring.matches(last)[first : first + 2, 0].max() > 0.9:
            return False
        asked = {
            class_
            for class_, positions in self._grammar.classes.named.items()
            if any(first <= i <= first + 1 and not used[i] and keys[i + 1] != "s" for i in positions)
        }
        return bool(asked) and asked.isdisjoint(sample.any_class)


def _initials(name: str) -> str | None:
    """`OS` for `operating system`."""
    words = name.upper().split()
    return "".join(word[0] for word in words) if len(words) > 1 else None
