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
        self._matched: dict[str, tuple[np.ndarray, np.ndarray]] = {}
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
            "options": _NO_OPTIONS,
        }

    def _tables(self, options: Sequence[Option]) -> dict[str, np.ndarray]:
        """The inputs that describe some options. They hold only those options' wordings, as each row costs time."""
        wordings = list(dict.fromkeys([wording for option in options for wording in option.wordings if wording]))
        rows: dict[Wording | None, int] = {None: 0, **{wording: row for row, wording in enumerate(wordings, 1)}}
        tables = {"options": option_table(options, rows)[None]}
        if wordings:
            known = self._matched
            if new := list(dict.fromkeys([wording.name for wording in wordings if wording.name not in known])):
                known.update(zip(new, zip(*self._model.lexicon.match(self._sentence, new), strict=True), strict=True))
            columns = (self._model.vectors(wordings), *zip(*[known[each.name] for each in wordings], strict=True))
            for name, column in zip(("vectors", "matches", "held"), columns, strict=True):
                tables[name] = np.array([self._inputs[name][0, 0], *column])[None]
        return tables

    def matches(self, wording: Wording) -> np.ndarray:
        """How each word matches a wording that some decision has offered."""
        return self._matched[wording.name][0]

    def decide(self, after: Chosen | None, keywords: tuple[str, ...], options: Sequence[Option]) -> Decided:
        inputs = self._inputs | (self._tables(options) if options else {})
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
