"""Does a plan account for the whole question?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.answer.grammar import Grammar, State
from kbqa.answer.moves import Move
from kbqa.answer.results import Value
from kbqa.linking.loose import is_numeral
from kbqa.linking.spans import OUTSIDE
from kbqa.model.lexicon import Lexicon
from kbqa.model.options import Role
from kbqa.model.runtime import Encoded
from kbqa.model.scoring import Scoring
from kbqa.model.words import FUNCTION_WORDS, Span, word_set
from kbqa.names import name_key

_NEGATIONS = word_set(
    "not no never none neither nor without except excluding outside non cannot dont doesnt didnt isnt arent wasnt "
    "werent hasnt havent"
)
_SUPERLATIVES = word_set("most least fewest maximum minimum")
# Words with which people frame a request.
_FRAMING = word_set(
    "name names list show give tell find return please called named different distinct unique number total count"
)
_SORTS = word_set("type types kind kinds sort form example examples title titles amount order sum average terms part")
_SAME_SPELLING = 0.55
_SAME_MEANING = 0.62
_RELATED_MEANING = 0.35
_TAGGED = 0.5
_ASKING = word_set("what which many number name names list show give find count return")
import os

W = eval(os.environ.get("W", "(0.5,1.0,2.5)"))


class Leftover(NamedTuple):
    """Words that a plan may not ignore, and does. `kind` is name, number, negation or superlative."""

    kind: str
    span: Span


class Account(NamedTuple):
    leftovers: tuple[Leftover, ...]
    # How many other words bear on nothing in the plan, and how weakly the question supports its vaguest step.
    stray_words: int
    weakest_step: float
    # How many classes the question names and the plan never meets; whether it asks for one and gets another.
    stray_classes: int
    other_class: bool
    # How far from anything in the plan is the worst noun asked of something: `president` in "the president of X".
    stray_noun: float

    @property
    def cost(self) -> float:
        """Log-odds against the plan."""
        return 3.0 * len(self.leftovers) + W[0] * self.stray_words + W[1] * self.stray_classes + W[2] * self.other_class


class Accountant:
    def __init__(
        self, grammar: Grammar, question: Encoded, scoring: Scoring, lexicon: Lexicon, scope: Sequence[str]
    ) -> None:
        self._grammar = grammar
        self._sentence = sentence = question.sentence
        self._scoring = scoring
        self._lexicon = lexicon
        self._tagged = (np.exp(question.tags[:, OUTSIDE]) < 1 - _TAGGED).tolist()
        self._scope = [span for name in scope if (span := sentence.find(name))]
        content = [i for i, key in enumerate(sentence.keys) if key and key not in FUNCTION_WORDS]
        # In a question with a capital on every word, capitals mark no name.
        self._capitals_tell = not all(sentence.shapes[i] for i, key in enumerate(sentence.keys) if i and key)
        self._content = content
        keys = (*sentence.keys, "")
        self._asked_nouns = [
            i
            for i in content
            if keys[i] not in _FRAMING and keys[i] not in _SORTS
            if keys[i + 1] == "of" or (i > 0 and keys[i - 1] == "s" and keys[i - 2] not in FUNCTION_WORDS)
        ]

    def is_echo(self, moves: Sequence[Move], values: Sequence[Value]) -> bool:
        """Whether the answer is only a text that the question gave."""
        if len(values) != 1 or values[0].datatype is None or moves[-1].op != "list":
            return False
        given = (self._sentence.typed(move.span) for move in moves if move.span and move.variant in (None, "is", "="))
        return name_key(values[0].label) in map(name_key, given)

    def account(self, state: State) -> Account:
        moves = state.moves
        length = len(self._sentence.words)
        used = np.zeros(length, bool)
        for start, end in (*self._scope, *(move.span for move in moves if move.span)):
            used[start:end] = True
        options = [move.option for move in moves if move.option]
        matches = [self._scoring.matches(wording) for option in options for wording in option.wordings if wording]
        best = np.max(matches, axis=0) if matches else np.zeros((length, 3))
        explained = (used | (best[:, 0] > _SAME_SPELLING) | (best[:, 1] > _SAME_MEANING)).tolist()
        related = (best[:, 1] > _RELATED_MEANING).tolist()
        keys = self._sentence.keys
        stray = sum(not (explained[i] or related[i] or keys[i] in _FRAMING) for i in self._content)
        support = [
            max(float(self._scoring.matches(w)[~used, :2].max(initial=0)) for w in (option.last, option.target) if w)
            for option in options
            if option.span is None and (option.last or option.target)
        ]
        leftovers = (*self._names(explained, used.tolist()), *self._operators(moves, explained, used.tolist()))
        nouns = (i for i in self._asked_nouns if not explained[i])
        stray_noun = max((_SAME_MEANING - float(best[i, 1:].max()) for i in nouns), default=0.0)
        classes = self._grammar.named_classes
        unmet = {i for positions in classes.values() for i in positions if not explained[i]}
        return Account(
            leftovers, stray, min(support, default=1.0), len(unmet), self._yields_other_class(state, used), stray_noun
        )

    def _yields_other_class(self, state: State, used: np.ndarray) -> bool:
        """Whether "which ships ..." would be answered with things that are no ships."""
        keys, sample = (*self._sentence.keys, ""), state.sample
        if not self._grammar.named_classes or not sample or not sample.any_class or state.moves[-1].op == "exists":
            return False
        first = next((i for i in self._content if keys[i] not in _FRAMING and not used[i]), None)
        if first is None or _ASKING.isdisjoint(keys[:first]):
            return False
        last = next((move.option.last for move in reversed(state.moves) if move.op == "follow" and move.option), None)
        asked = [
            (class_, i)
            for class_, positions in self._grammar.named_classes.items()
            for i in positions
            if first <= i <= first + 1 and not used[i] and keys[i + 1] != "s"
        ]
        # In "which ship captain ...", the word may belong to the step instead.
        if last and last.role == Role.FORWARD and self._scoring.matches(last)[first : first + 2, 0].max() > 0.9:
            return False
        return bool(asked) and not any(class_ in sample.any_class for class_, _ in asked)

    def _names(self, explained: list[bool], used: list[bool]) -> Iterator[Leftover]:
        sentence = self._sentence
        counted = {i for quantity in self._grammar.quantities for i in range(*quantity.span)}
        runs: list[Span] = []
        for i, key in enumerate(sentence.keys):
            if explained[i] or not key or i in counted or key in _FRAMING:
                continue
            opens_sentence = i == 0 or sentence.words[i - 1] in ".?!"
            capital = self._capitals_tell and sentence.shapes[i] > opens_sentence
            sequel = i > 0 and used[i - 1] and is_numeral(key) and (key != "i" or self._tagged[i])
            if sequel or ((key not in FUNCTION_WORDS or sentence.shapes[i] == 2) and (self._tagged[i] or capital)):
                joins = runs and all(self._tagged[between] for between in range(runs[-1][1], i))
                runs.append((runs.pop()[0] if joins else i, i + 1))
        return (Leftover("name", span) for span in runs)

    def _operators(self, moves: Sequence[Move], explained: list[bool], used: list[bool]) -> Iterator[Leftover]:
        keys, ops = self._sentence.keys, {move.op for move in moves}
        worded = {word for move in moves if move.option for w in move.option.wordings if w for word in w.name.split()}
        for quantity in self._grammar.quantities:
            start, end = quantity.span
            if any(used[start:end]) or worded.issuperset(keys[start:end]) or keys[start - 1] == "all":
                continue
            if keys[start : end + 1] in (("first", "name"), ("first", "names")):
                continue
            # "Which one", "at least 1" and "the first to open" need no number in the plan.
            if quantity.number == 1 and (
                "rank" in ops or (not quantity.ordinal and (keys[start - 1] != "than" and keys[start - 1] != "exactly"))
            ):
                continue
            yield Leftover("number", quantity.span)
        denials = sum(move.variant in ("not", "!=") for move in moves)
        for i, key in enumerate(keys):
            if used[i] or key in worded:
                continue
            if key in _NEGATIONS or (key == "t" and keys[i - 2].endswith("n")):
                # "Not more than 5" is a comparison, and "neither ... nor" one denial.
                if key == "nor" or ("compare" in ops and _COMPARING.search(" ".join(keys[i + 1 : i + 5]))):
                    continue
                denials -= 1
                if denials < 0:
                    yield Leftover("negation", (i - 2 if key == "t" else i, i + 1))
            elif "rank" not in ops and not explained[i] and keys[i - 1] != "at" and self._is_superlative(key):
                yield Leftover("superlative", (i, i + 1))

    def _is_superlative(self, key: str) -> bool:
        return key in _SUPERLATIVES or (
            len(key) > 5 and key.endswith("est") and self._lexicon.is_common(key[:-2] + "r")
        )


_COMPARING = re.compile(r"\b(than|exceed\w*|over|under|above|below|before|after)\b")
