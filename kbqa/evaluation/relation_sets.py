"""SMART's relation prediction files, and its official metric."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kbqa.errors import InputError
from kbqa.evaluation.files import extension, json_lines, read_json, reading

# One relation that a question needs, as the alternatives of which any is right.
Slot = tuple[str, ...]


class SetGold(NamedTuple):
    # As the file has it, since a submission must repeat it.
    id: str | int
    question: str
    # None for a question without labels.
    slots: tuple[Slot, ...] | None
    # Whether the file lists alternatives, as DBpedia's does. Wikidata's is flat, and has its own precision.
    nested: bool = False


class SetScore(NamedTuple):
    precision: float
    recall: float
    f1: float


def is_smart(path: Path) -> bool:
    """Whether a benchmark file is SMART's, with or without labels."""
    match read_json(path) if extension(path) == ".json" else None:
        case [{"num_of_rels": _} | {"relation_labels": _} | {"relations": [list(), *_]}, *_]:
            return True
        case [{"id": str(identifier)}, *_]:
            return re.search(r"\brl-(dbpedia|wikidata)\b", identifier) is not None
    return False


def read_sets(paths: Sequence[Path]) -> list[SetGold]:
    golds: dict[str, SetGold] = {}
    for path in paths:
        before = len(golds)
        for place, record in _records(path):
            with reading(place):
                gold = _gold(record, len(golds))
                if golds.setdefault(str(gold.id), gold) is not gold:
                    raise ValueError(f"another question has the id {gold.id!r}")
        if len(golds) == before:
            raise InputError(f"{path} holds no questions")
    return list(golds.values())


def read_submission(path: Path, golds: Sequence[SetGold]) -> list[list[str]]:
    """The relations predicted for each gold: by its id or, if a record has none, by its question."""
    given: dict[tuple[str, str], list[str]] = {}
    for place, record in _records(path):
        with reading(place):
            field = "id" if "id" in record else "question"
            relations = record["relations"]
            if not isinstance(relations, list) or not all(isinstance(relation, str) for relation in relations):
                raise ValueError('"relations" must be a flat list of strings')
            if given.setdefault((field, str(record[field])), relations) != relations:
                raise ValueError(f"the {field} {record[field]!r} has another prediction already")
    found = [given.get(("id", str(gold.id)), given.get(("question", gold.question))) for gold in golds]
    if all(relations is None for relations in found):
        raise InputError(f"no prediction in {path} has the id or the wording of a question in the benchmark")
    return [relations or [] for relations in found]


def vocabulary_of(golds: Sequence[SetGold]) -> str | None:
    """`dbpedia` or `wikidata`, by the labels or else by the ids."""
    relations = [relation for gold in golds for slot in gold.slots or () for relation in slot]
    for name, pattern in (("dbpedia", r"db[op]:.+"), ("wikidata", r"P\d+")):
        labelled = all(re.fullmatch(pattern, relation) for relation in relations)
        if labelled if relations else all(name in str(gold.id).lower() for gold in golds):
            return name
    return None


def official_score(gold: SetGold, predicted: Sequence[str]) -> SetScore:
    slots, left = gold.slots or (), list(predicted)
    for slot in slots:
        if (first := next((relation for relation in slot if relation in left), None)) is not None:
            left.remove(first)
    filled = len(predicted) - len(left)
    if not filled:
        return SetScore(0.0, 0.0, 0.0)
    right = sum(any(relation in slot for slot in slots) for relation in predicted) if gold.nested else filled
    precision, recall = right / len(predicted), filled / len(slots)
    return SetScore(precision, recall, 2 * precision * recall / (precision + recall))


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    if extension(path) == ".jsonl":
        return json_lines(path)
    if not isinstance(records := read_json(path), list):
        raise InputError(f"{path} is not a JSON list, as SMART's files are")
    return ((f"{path}, question {number}", record) for number, record in enumerate(records, 1))


def _gold(record: dict[str, Any], row: int) -> SetGold:
    question, relations = record["question"], record.get("relations")
    if not isinstance(question, str):
        raise ValueError("the question is not text")
    if relations is None:
        return SetGold(record.get("id", row), question, None)
    slots = tuple(tuple(slot) if isinstance(slot, list) else (slot,) for slot in relations)
    if not isinstance(relations, list) or not all(isinstance(relation, str) for slot in slots for relation in slot):
        raise ValueError(f'"relations" must be a list of strings, or of lists of them, not {json.dumps(relations)}')
    return SetGold(record.get("id", row), question, slots, any(isinstance(slot, list) for slot in relations))
