"""The plan scorer, set up for one question."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kbqa.model.features import KEYWORD_INDEX, OPTION_COLUMNS, option_table
from kbqa.model.lexicon import MATCH_CHANNELS
from kbqa.model.options import KEYWORDS, Option, Wording
from kbqa.model.runtime import Encoded, Model

_NO_OPTIONS = np.zeros((1, 1, OPTION_COLUMNS), np.int64)


class Decided(NamedTuple):
    """A decision's log-probabilities, keywords first, and what the scorer carries on from it."""

    scores: np.ndarray
    keywords: tuple[str, ...]
    state: np.ndarray
    memory: np.ndarray
    summaries: np.ndarray
    evidence: np.ndarray


# A decision, and the position in its scores of the choice that was made.
Chosen = tuple[Decided, int]


@cache
def _positions(keywords: tuple[str, ...]) -> np.ndarray:
    return np.array([KEYWORD_INDEX[keyword] for keyword in keywords])


class Scoring:
    def __init__(self, model: Model, question: Encoded, marks: np.ndarray) -> None:
        self._model = model
        self._sentence = question.sentence
        length, shapes = len(marks), model.scorer_shapes
        self._rows: dict[Wording | None, int] = {None: 0}
        # Row 0 of each wording table stands for an empty slot.
        self._inputs = {
            "words": question.words[None],
            "tags": question.tags[None],
            "marks": marks[None],
            "vectors": np.zeros((1, 1, shapes["vectors"][-1]), np.float32),
            "matches": np.zeros((1, 1, length, MATCH_CHANNELS), np.float32),
            "held": np.zeros((1, 1, 2), np.float32),
            "state": np.zeros(shapes["state"], np.float32),
            "memory": np.zeros((1, length, shapes["memory"][-1]), np.float32),
            "keyword": np.array([len(KEYWORDS)]),
            "summary": np.zeros(shapes["summary"], np.float32),
            "evidence": np.zeros((1, length, shapes["evidence"][-1]), np.float32),
        }
        self._without_options = self._inputs | {"options": _NO_OPTIONS}

    def _learn(self, options: Sequence[Option]) -> None:
        rows = self._rows
        new = list(dict.fromkeys(w for option in options for w in option.wordings if w and w not in rows))
        if new:
            rows.update((wording, row) for row, wording in enumerate(new, len(rows)))
            matches, held = self._model.lexicon.match(self._sentence, [wording.name for wording in new])
            for name, more in (("vectors", np.array(self._model.vectors(new))), ("matches", matches), ("held", held)):
                self._inputs[name] = np.concatenate([self._inputs[name], more[None]], axis=1)

    def matches(self, wording: Wording) -> np.ndarray:
        """How each word matches a wording that some decision has offered."""
        return self._inputs["matches"][0, self._rows[wording]]

    def decide(self, after: Chosen | None, keywords: tuple[str, ...], options: Sequence[Option]) -> Decided:
        if options:
            self._learn(options)
            inputs = self._inputs | {"options": option_table(options, self._rows)[None]}
        else:
            inputs = self._without_options.copy()
        if after:
            last, choice = after
            inputs["state"], inputs["memory"] = last.state, last.memory
            if (row := choice - len(last.keywords)) >= 0:
                inputs["summary"], inputs["evidence"] = last.summaries[:, row], last.evidence[:, row]
            else:
                inputs["keyword"] = _positions(last.keywords)[choice : choice + 1]
        logits, *carried = self._model.scorer.run(None, inputs)
        offered = np.concatenate([logits[0, _positions(keywords)], logits[0, len(KEYWORDS) :][: len(options)]])
        return Decided(offered - np.logaddexp.reduce(offered), keywords, *carried)
