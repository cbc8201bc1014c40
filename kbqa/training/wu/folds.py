"""SimpleQuestions-Balance: all the questions, split again so that half of dev and test ask about unseen relations."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.evaluation.files import numbered_lines, reading, tab_fields
from kbqa.terms import freebase_iri
from kbqa.training.corpus import Corpus

FOLDS = 10
PARTS = ("train", "valid", "test")
# The paper's Table 1. A set of another size is split in the same shares.
_TRAIN, _DEV_SEEN, _DEV_UNSEEN, _TEST_SEEN, _TEST_UNSEEN = _SIZES = (75_819, 5_383, 5_758, 10_766, 10_717)
# The authors draw again until more than 300 of the 1,837 relations are in test-unseen.
_TEST_RELATIONS = 300 / 1837
_DRAWS = 1000


class Question(NamedTuple):
    subject: str
    relation: str
    object: str
    text: str
    mention: str
    # The other relations of its pool, with spaces between; None if it has no pool.
    rivals: str | None
    # Only the pools of the official validation and test questions are published.
    is_scored: bool

    @property
    def iri(self) -> str:
        return freebase_iri(self.relation)


class Fold(NamedTuple):
    train: list[Question]
    valid: list[Question]
    test: list[Question]

    @property
    def seen(self) -> set[str]:
        return {question.iri for question in self.train}


def required(corpus: Corpus, pattern: str) -> Path:
    if (path := corpus.find(pattern)) is None:
        raise InputError(f"the data folder has no file named {pattern}")
    return path


def read_questions(corpus: Corpus) -> list[Question]:
    questions = []
    for part in PARTS:
        mentions = _by_row(required(corpus, f"mentions.{part}.tsv*"), 1)
        pool_file = corpus.find("pools.train.tsv*") if part == "train" else required(corpus, f"pools.{part}.tsv*")
        pools = _by_row(pool_file, 2) if pool_file else {}
        for row, (place, line) in enumerate(numbered_lines(required(corpus, f"annotated_fb_data_{part}*"))):
            with reading(place):
                subject, relation, object_, text = tab_fields(line, "subject", "relation", "object", "question")
            is_scored = part != "train" and row in pools
            questions.append(
                Question(subject, relation, object_, text, mentions.get(row, ""), pools.get(row), is_scored)
            )
    return questions


def _by_row(path: Path, column: int) -> dict[int, str]:
    fields = {}
    for place, line in numbered_lines(path):
        cells = [*line.split("\t"), "", ""]
        with reading(place):
            fields[int(cells[0])] = cells[column].strip()
    return fields


def make_fold(questions: Sequence[Question], number: int, seed: int) -> Fold:
    rng = random.Random(f"{seed}/{number}")
    _, dev_seen, dev_unseen, test_seen, test_unseen = (round(size * len(questions) / sum(_SIZES)) for size in _SIZES)
    counts = Counter(question.relation for question in questions)
    for _ in range(_DRAWS):
        tested = _relations_with(test_unseen, counts, rng)
        if len(tested) > _TEST_RELATIONS * len(counts):
            break
    developed = _relations_with(dev_unseen, Counter({r: n for r, n in counts.items() if r not in tested}), rng)
    if not tested or not developed:
        raise InputError(f"{len(counts)} relations in {len(questions)} questions are too few to leave some unseen")

    fold, spare, seen = Fold([], [], []), [], set()
    for question in rng.sample(questions, len(questions)):
        if question.relation in tested:
            fold.test.append(question)
        elif question.relation in developed:
            fold.valid.append(question)
        elif question.relation in seen:
            spare.append(question)
        else:
            # One question of each other relation is trained on, so that the seen parts are all seen.
            seen.add(question.relation)
            fold.train.append(question)
    rng.shuffle(spare)
    fold.test.extend(spare[:test_seen])
    fold.valid.extend(spare[test_seen : test_seen + dev_seen])
    fold.train.extend(spare[test_seen + dev_seen :])
    rng.shuffle(fold.train)
    return fold


def _relations_with(wanted: int, counts: Counter[str], rng: random.Random) -> set[str]:
    """Relations at random, until their questions number `wanted`."""
    chosen = set()
    for relation in rng.sample(sorted(counts), len(counts)):
        if counts[relation] <= wanted:
            chosen.add(relation)
            wanted -= counts[relation]
    return chosen


def with_relations(fold: Fold, count: int, size: int, seed: int) -> Fold:
    """The fold with `size` training questions about `count` relations: the commonest, as only they have enough."""
    kept = {relation for relation, _ in Counter(each.relation for each in fold.train).most_common(count)}
    firsts = {each.relation: each for each in fold.train if each.relation in kept}
    others = [each for each in fold.train if each.relation in kept and each is not firsts[each.relation]]
    train = [*firsts.values(), *others[: max(size - len(firsts), 0)]]
    random.Random(seed).shuffle(train)
    return fold._replace(train=train)


def write_fold(fold: Fold, folder: Path) -> None:
    """Lay a fold out as SimpleQuestions is, so that `kbqa eval` and training read it."""
    folder.mkdir(parents=True, exist_ok=True)
    for part, questions in zip(PARTS, fold, strict=True):
        rows = list(enumerate(questions))
        pooled = [(row, q) for row, q in rows if q.is_scored or (part == "train" and q.rivals is not None)]
        tables = (
            ["\t".join(question[:4]) for question in questions],
            [f"{row}\t{question.mention}" for row, question in rows],
            [f"{row}\t{question.relation}\t{question.rivals}" for row, question in pooled],
        )
        for path, lines in zip(part_files(folder, part), tables, strict=True):
            path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def part_files(folder: Path, part: str) -> tuple[Path, Path, Path]:
    """The questions, mentions and pools of one part of a written fold."""
    return folder / f"annotated_fb_data_{part}.txt", folder / f"mentions.{part}.tsv", folder / f"pools.{part}.tsv"
