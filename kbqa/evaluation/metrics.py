"""How far a list of answers agrees with the gold answers."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from kbqa.answer.results import Value
from kbqa.names import local_name

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
_IRI = re.compile(r"[a-z][a-z\d+.-]*:\S+")
_TRUTH = {"true": "yes", "false": "no"}
# What a sum or an average of doubles may be off by, relative to its size.
_FLOAT_NOISE = Decimal("1e-14")


class Overlap(NamedTuple):
    """Of the `given` answers, `right` are gold. Of the `wanted` gold answers, `found` were given."""

    right: int
    given: int
    found: int
    wanted: int

    @property
    def f1(self) -> float:
        if not self.right:
            return float(self.given == self.wanted == 0)
        precision, recall = self.right / self.given, self.found / self.wanted
        return 2 * precision * recall / (precision + recall)


def answer_f1(gold: Sequence[str], answers: Sequence[Value]) -> float:
    """F1 from 0 to 1. With no gold answers, only an empty list is right."""
    return answer_overlap(gold, answers).f1


def answer_overlap(gold: Sequence[str], answers: Sequence[Value]) -> Overlap:
    """Match each gold string to the answers' values, labels and IRI endings, or to their numbers.

    Answers that share a label count once, since a gold list of labels cannot tell them apart.
    """
    labels_by_text = defaultdict(set)
    for answer in answers:
        label = _fold(answer.label)
        labels_by_text[label].add(label)
        labels_by_text[_fold(answer.value)].add(label)
        if answer.datatype is None and _IRI.fullmatch(answer.value):
            labels_by_text[_fold(local_name(answer.value))].add(label)
    labels = {_fold(answer.label) for answer in answers}
    numbers = sorted((Decimal(label), label) for label in labels if _NUMBER.fullmatch(label))

    wanted = set(map(_fold, gold))
    matches = [labels_by_text[text] | _same_number(text, numbers) for text in wanted]
    return Overlap(len(set().union(*matches)), len(labels), sum(map(bool, matches)), len(wanted))


@lru_cache(maxsize=1 << 16)
def _fold(text: str) -> str:
    """Text without case, underscores or accents. Unlike a name key it keeps punctuation: -85 is not 85."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("_", " ")
    folded = " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
    return _TRUTH.get(folded, folded)


def _same_number(gold: str, numbers: list[tuple[Decimal, str]]) -> set[str]:
    """The labels of the sorted `numbers` that round to `gold`. A gold with no decimals is exact."""
    if not numbers or not _NUMBER.fullmatch(gold):
        return set()
    number = Decimal(gold)
    margin = abs(number) * _FLOAT_NOISE
    if "." in gold:
        margin += Decimal("0.5").scaleb(int(number.as_tuple().exponent))
    low = bisect_left(numbers, number - margin, key=lambda pair: pair[0])
    high = bisect_right(numbers, number + margin, key=lambda pair: pair[0])
    return {label for _, label in numbers[low:high]}
