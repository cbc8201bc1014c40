"""The data folders: which files they hold, and which questions must stay out of training."""

import json
import random
import tarfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from kbqa.errors import InputError
from kbqa.evaluation.files import read_text
from kbqa.model.words import Sentence, Span
from kbqa.names import name_key
from kbqa.training.replay import every_span

_HELD_OUT = ("annotated_*_valid*", "annotated_*_test*", "*test*.json*", "valid.json*", "questions.jsonl*")
_QUESTION_FIELDS = ("question", "corrected_question", "Query", "string")
_CLOSE_ENOUGH = 80
_KBS_FOR_CALIBRATION = 20


class Corpus:
    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder; give the folders that hold the training data")
        self._files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())

    def all(self, *patterns: str) -> list[Path]:
        return [path for pattern in patterns for path in self._files if path.match(pattern)]

    def find(self, *patterns: str) -> Path | None:
        return next(iter(self.all(*patterns)), None)

    def rows(self, *patterns: str) -> list[list[str]]:
        """The tab-separated rows of the first file that matches; none if there is no such file."""
        path = self.find(*patterns)
        return [line.split("\t") for line in read_text(path).rstrip("\n").split("\n")] if path else []

    def records(self, pattern: str) -> list[dict[str, Any]]:
        path = self.find(pattern)
        return _records(path) if path else []

    def unpack(self, pattern: str, work: Path) -> tuple[list[Path], list[Path]]:
        """An archive's KBs with their questions: the folders to train on, and those kept for calibration."""
        if (archive := self.find(pattern)) is None:
            return [], []
        if not work.exists():
            with tarfile.open(archive) as packed:
                packed.extractall(work, filter="data")
        folders = sorted(path.parent for path in work.rglob("questions.jsonl"))
        random.Random(0).shuffle(folders)
        return folders[_KBS_FOR_CALIBRATION:], folders[:_KBS_FOR_CALIBRATION]

    @cached_property
    def _held_out(self) -> set[str]:
        questions: list[str] = []
        for path in self.all(*_HELD_OUT):
            if ".json" in path.name:
                questions += _questions_in(_records(path))
            else:
                questions += [line.rpartition("\t")[2] for line in read_text(path).split("\n")]
        return set(map(name_key, questions))

    def is_held_out(self, *wordings: str | None) -> bool:
        """Whether any wording of a question is in a validation or test set in the folders."""
        return any(name_key(wording) in self._held_out for wording in wordings if wording)


def _records(path: Path) -> Any:
    text = read_text(path)
    return [json.loads(line) for line in text.split("\n") if line] if ".jsonl" in path.name else json.loads(text)


def _questions_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[field] for field in _QUESTION_FIELDS if isinstance(value.get(field), str))
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _questions_in(item)


def locate(sentence: Sentence, name: str) -> Span | None:
    """Where a name is written, or something close to it."""
    if span := sentence.find(name):
        return span
    key = name_key(name)
    scored = ((fuzz.ratio(key, "".join(sentence.keys[slice(*span)])), span) for span in every_span(sentence))
    score, span = max(scored, default=(0, None))
    return span if score >= _CLOSE_ENOUGH else None
