"""The head's training examples: each question through the frozen encoder, once."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.evaluation.relation_sets import SetGold
from kbqa.model.runtime import Model
from kbqa.relation.sets.choices import Choices, choices_of, entry_vectors
from kbqa.relation.sets.decoding import MOST_CHOICES
from kbqa.relation.sets.matching import SHORTLIST, WIDTH, Matcher, Question, Shortlist, read_question
from kbqa.training.smart.data import Task

# A relation's vector is stored with this many levels to a standard deviation, which compresses to about five bits.
_LEVELS = 6
_LEAST_GROUP_USES = 2
_OPEN_SHARE = 0.4
_OPEN_SIZES = (4, 600)
_WITH_ALIASES = 0.25
_UNANSWERABLE = 0.04
# A class is a relation only in Wikidata's habits.
_TYPING = ("P31",)


class Example(NamedTuple):
    words: np.ndarray
    gist: np.ndarray
    # The shortlist, padded to its full length with the row -1.
    rows: np.ndarray
    matches: np.ndarray
    summaries: np.ndarray
    # The rows of the right choices, in the order of the question's query.
    answer: list[int]


class Examples(NamedTuple):
    # The relations' vectors as they are stored: integers, and the size of one step.
    vectors: np.ndarray
    vector_scale: np.float32
    groups: list[tuple[str, ...]]
    choices: Choices
    # By the question's id: against the whole vocabulary, and against a random part of it taken for a new one.
    fitted: dict[str | int, Example]
    open: dict[str | int, Example]


def prepare(model: Model, task: Task, golds: Sequence[SetGold], seed: int) -> Examples:
    rng = random.Random(seed)
    vectors = entry_vectors(model, task.entries, WIDTH)
    scale = np.float32(vectors.std() / _LEVELS)
    steps = (vectors / scale).round().clip(-127, 127).astype(np.int8)
    uses = Counter(tuple(sorted(set(slot))) for gold in golds for slot in gold.slots or ())
    groups = sorted(slot for slot, count in uses.items() if len(slot) > 1 and count >= _LEAST_GROUP_USES)
    choices = choices_of(task.entries, steps * scale, groups)
    rows = {relations: row for row, relations in enumerate(choices.relations)}
    matcher = Matcher(choices, model.lexicon)
    bare = Matcher(choices._replace(names=[names[:1] for names in choices.names]), model.lexicon)
    # Rivals are drawn nearly as often as they are asked for, so that being common says little.
    weights = np.array([(uses[entry.id,] + 0.3) ** 0.75 * (entry.id not in _TYPING) for entry in task.entries])
    totals = weights.cumsum().tolist()
    examples = Examples(steps, scale, groups, choices, {}, {})
    for gold in golds:
        slots = [tuple(sorted(set(slot))) for slot in gold.slots or ()][:MOST_CHOICES]
        question = read_question(model, gold.question)
        answer = [rows.get(slot, rows[slot[:1]]) for slot in slots]
        examples.fitted[gold.id] = whole = _example(question, matcher.shortlist(question), answer)
        slots = [slot for slot in dict.fromkeys(slots) if slot != _TYPING]
        if slots and rng.random() < _OPEN_SHARE:
            answer = [] if rng.random() < _UNANSWERABLE else [rows[rng.choice(slot),] for slot in slots]
            same = {choices.names[rows[relation,]][0] for slot in slots for relation in slot}
            size = round(np.exp(rng.uniform(*np.log(_OPEN_SIZES))))
            rivals = rng.choices(range(len(totals)), cum_weights=totals, k=size)
            among = np.array(sorted({*answer, *(row for row in rivals if choices.names[row][0] not in same)}))
            if len(among):
                shortlist = (matcher if rng.random() < _WITH_ALIASES else bare).shortlist(question, among)
                if set(answer) <= set(shortlist.rows.tolist()):
                    examples.open[gold.id] = _example(question, shortlist, answer)._replace(words=whole.words)
    return examples


def _example(question: Question, shortlist: Shortlist, answer: list[int]) -> Example:
    def padded(array: np.ndarray, kind: type, filling: int = 0) -> np.ndarray:
        full: np.ndarray = np.full((SHORTLIST, *array.shape[1:]), filling, kind)
        full[: len(array)] = array
        return full

    return Example(
        question.words.astype(np.float16),
        question.gist.astype(np.float16),
        padded(shortlist.rows, np.int64, -1),
        padded(shortlist.matches, np.float16),
        padded(shortlist.summaries, np.float16),
        answer,
    )
