"""Does a plan account for the whole question?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move
from kbqa.linking.loose import is_numeral
from kbqa.linking.spans import OUTSIDE
from kbqa.model.lexicon import Lexicon
from kbqa.model.runtime import Encoded
from kbqa.model.scoring import Scoring
from kbqa.model.words import FUNCTION_WORDS, Span, word_set

_NEGATIONS = word_set(
    "not no never none neither nor without except excluding outside non cannot dont doesnt didnt isnt arent wasnt "
    "werent hasnt havent"
)
_SUPERLATIVES = word_set("most least fewest maximum minimum")
# Words with which people frame a request.
_FRAMING = word_set(
    "name names list show give tell find return please called named different distinct unique number total count"
)
_SAME_SPELLING = 0.55
_SAME_MEANING = 0.62
_RELATED_MEANING = 0.35
_TAGGED = 0.5


class Leftover(NamedTuple):
    """Words that a plan may not ignore, and does. `kind` is name, number, negation or superlative."""

    kind: str
    span: Span


class Account(NamedTuple):
    leftovers: tuple[Leftover, ...]
    # How many other words bear on nothing in the plan, and how weakly the question supports its vaguest step.
    stray_words: int
    weakest_step: float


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

    def account(self, moves: Sequence[Move]) -> Account:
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
        return Account(leftovers, stray, min(support, default=1.0))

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
