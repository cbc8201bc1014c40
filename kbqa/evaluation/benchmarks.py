"""Readers for questions with their gold answers, subjects or relations."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kbqa.errors import InputError
from kbqa.evaluation.files import extension, json_lines, numbered_lines, read_json, read_text, reading, tab_fields
from kbqa.terms import freebase_iri

WIKIDATA_ITEM = "http://www.wikidata.org/entity/"
WIKIDATA_PROPERTY = "http://www.wikidata.org/prop/direct/"
_FREEBASE_ID = re.compile(r"www\.freebase\.com/|fb:|/\w+/|m\.\w+$")

# A relation's IRI, and whether it is read from object to subject.
Directed = tuple[str, bool]


@dataclass(frozen=True)
class Gold:
    """A question and what is known of its answer. A field that the benchmark does not give is None."""

    question: str
    # Every right answer. Empty means that the question has none.
    answers: tuple[str, ...] | None = None
    subject: str | None = None
    # Any one of these is right.
    relations: tuple[Directed, ...] | None = None
    mention: str | None = None
    kind: str | None = None
    hops: int | None = None
    # The benchmark's own id, else the question's row, counted from 0.
    id: str = ""
    # SimpleQuestions' object: one right answer of possibly many, so no ground for an F1.
    one_answer: str | None = None
    # For each of `relations`, the class that its answers must have, if any.
    answer_classes: tuple[str | None, ...] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.question, str) or not self.question.strip():
            raise ValueError("the question is empty, or is not text")


def read_benchmark(path: str | PathLike[str]) -> list[Gold]:
    """The questions of a benchmark file, in order. The format follows the extension, under any compression."""
    path = Path(path)
    reader = _READERS.get(extension(path))
    if reader is None:
        raise InputError(f"cannot tell the format of {path}: a benchmark's name ends in {', '.join(_READERS)}")
    golds = [gold if gold.id else replace(gold, id=str(row)) for row, gold in enumerate(reader(path))]
    if not golds:
        raise InputError(f"{path} holds no questions")
    [(commonest, uses)] = Counter(gold.id for gold in golds).most_common(1)
    if uses > 1:
        raise InputError(f"{path} has more than one question with the id {commonest!r}")
    return golds


def entity_iri(identifier: str) -> str:
    """The IRI for a Freebase or Wikidata id. Anything else is taken to be an IRI already."""
    if re.fullmatch(r"Q\d+", identifier):
        return WIKIDATA_ITEM + identifier
    return freebase_iri(identifier) if _FREEBASE_ID.match(identifier) else identifier


def directed_relation(identifier: str) -> Directed:
    """A relation from its IRI or id. `^` before it, or Wikidata's `R19` for `P19`, marks the inverse."""
    inverse = identifier.startswith("^")
    identifier = identifier.removeprefix("^")
    if re.fullmatch(r"[PR]\d+", identifier):
        return f"{WIKIDATA_PROPERTY}P{identifier[1:]}", inverse != identifier.startswith("R")
    return entity_iri(identifier), inverse


def answer_text(answer: object) -> str:
    """A JSON string, number or boolean as the text that answers are compared by."""
    if not isinstance(answer, str | int | float):
        raise ValueError(f"an answer must be a string, a number or a boolean, not {json.dumps(answer)}")
    return answer if isinstance(answer, str) else json.dumps(answer)


def as_list(field: Any) -> list[Any]:
    return field if isinstance(field, list) else [field]


def _read_simple_questions(path: Path) -> Iterator[Gold]:
    for place, line in numbered_lines(path):
        with reading(place):
            subject, relation, answer, question = tab_fields(line, "subject", "relation", "object", "question")
            yield Gold(
                question,
                subject=entity_iri(subject) or None,
                relations=(directed_relation(relation),),
                one_answer=entity_iri(answer) or None,
            )


def _from_record(record: dict[str, Any]) -> Gold:
    given = {key: value for key, value in record.items() if value not in (None, "")}
    answers = given.get("answers", given.get("answer"))
    relations = as_list(given.get("relations", given.get("relation", [])))
    if answers is None and not relations and "subject" not in given:
        raise ValueError('there is nothing to score against: give "answers", "relation" or "subject"')
    # A table with empty cells is often saved with 1.0 for 1.
    hops = str(given.get("hops", "")).removesuffix(".0")
    if hops and not hops.isdecimal():
        raise ValueError(f'"hops" must be a whole number, not {given["hops"]!r}')
    return Gold(
        record["question"],
        answers=None if answers is None else tuple(map(answer_text, as_list(answers))),
        subject=entity_iri(given["subject"]) if "subject" in given else None,
        relations=tuple(map(directed_relation, relations)) or None,
        mention=str(given["mention"]) if "mention" in given else None,
        kind=str(given["kind"]) if "kind" in given else None,
        hops=int(hops) if hops else None,
        id=str(given.get("id", "")),
    )


def _read_json_lines(path: Path) -> Iterator[Gold]:
    for place, record in json_lines(path):
        with reading(place):
            yield _from_record(record)


def _read_csv(path: Path) -> Iterator[Gold]:
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    header: list[str] = []
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            with reading(f"{path}, line {rows.line_num}"):
                if header:
                    yield _from_record(_csv_record(header, cells))
                elif "question" not in (header := [cell.lower() for cell in cells]):
                    raise ValueError(f"expected a header with a question column, found {row}")
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}") from error


def _csv_record(header: list[str], cells: list[str]) -> dict[str, Any]:
    if len(cells) < len(header) or any(cells[len(header) :]):
        raise ValueError(f"expected {len(header)} fields, found {len(cells)}; quote a field that holds a comma")
    record: dict[str, Any] = dict(zip(header, cells, strict=False))
    for name in record.keys() & {"answers", "answer", "relations", "relation"}:
        cell = record[name]
        if cell.startswith("[") and cell.endswith("]"):
            record[name] = json.loads(cell)
        else:
            record[name] = [part.strip() for part in cell.split("|") if part.strip()]
    return record


def _from_simple_dbpedia(record: dict[str, Any]) -> Gold:
    predicates = record["PredicateList"]
    return Gold(
        record["Query"],
        subject=record["Subject"],
        relations=tuple((each["Predicate"], each["Direction"] == "backward") for each in predicates),
        answer_classes=tuple(each.get("Constraint") for each in predicates),
        id=str(record["ID"]),
    )


def _from_qald(record: dict[str, Any]) -> Gold:
    english = [each["string"] for each in record["question"] if each["language"].split("-")[0] == "en"]
    if not english:
        raise ValueError("it has no English wording")
    answers = []
    for result in record["answers"]:
        if "boolean" in result:
            answers.append(answer_text(result["boolean"]))
        else:
            answers += [term["value"] for row in result["results"].get("bindings", ()) for term in row.values()]
    return Gold(
        english[0], answers=tuple(dict.fromkeys(answers)), kind=record.get("answertype"), id=str(record.get("id", ""))
    )


def _read_json(path: Path) -> Iterator[Gold]:
    convert: Callable[[dict[str, Any]], Gold]
    match read_json(path):
        case {"Questions": list(records)}:
            convert = _from_simple_dbpedia
        case {"questions": list(records)}:
            convert = _from_qald
        case list(records):
            convert = _from_record
        case _:
            raise InputError(f"{path} is not QALD JSON, SimpleDBpediaQA or a list of questions")
    for number, record in enumerate(records, 1):
        with reading(f"{path}, question {number}"):
            yield convert(record)


_READERS = {
    ".txt": _read_simple_questions,
    ".tsv": _read_simple_questions,
    ".jsonl": _read_json_lines,
    ".csv": _read_csv,
    ".json": _read_json,
}
