"""What the head chooses among: relations as names and vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.model.runtime import Model
from kbqa.relation.sets.vocabulary import Entry
from kbqa.relation.wording import plain_words, relation_words

_ALIASES = 24


class Choices(NamedTuple):
    """One row for each choice. A choice is a relation, or several of which any one would do."""

    relations: list[tuple[str, ...]]
    # In plain words, the label first.
    names: list[list[str]]
    # The unit vector that the encoder matches with a question's words.
    vectors: np.ndarray


def choices_of(entries: Sequence[Entry], vectors: np.ndarray, groups: Sequence[Sequence[str]] = ()) -> Choices:
    """A choice for each entry, followed by one for each group of entries."""
    names = [list(dict.fromkeys(map(plain_words, (entry.label, *entry.aliases[:_ALIASES])))) for entry in entries]
    rows = {entry.id: row for row, entry in enumerate(entries)}
    members = [[rows[relation] for relation in group] for group in groups]
    pooled = np.vstack([vectors, *(vectors[group].mean(0) for group in members)]).astype(np.float32)
    return Choices(
        [(entry.id,) for entry in entries] + [tuple(group) for group in groups],
        names + [list(dict.fromkeys(names[row][0] for row in group)) for group in members],
        pooled / np.linalg.norm(pooled, axis=1, keepdims=True),
    )


def entry_vectors(model: Model, entries: Sequence[Entry], width: int) -> np.ndarray:
    """Each relation's vector, with its two directions added, since a set does not say which way one is read."""
    forwards = [relation_words(entry.id, [entry.label], entry.description).wordings[0] for entry in entries]
    both = np.array(model.vectors([*forwards, *(wording.reversed() for wording in forwards)]))[:, :width]
    return both[: len(entries)] + both[len(entries) :]
