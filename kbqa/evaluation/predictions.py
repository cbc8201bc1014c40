"""Prediction files: one answer a line, in the shape that `ask --json` prints or a plainer one."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kbqa.answer.results import Answer, Candidate, Mention, Reading, Reason, Relation, Value
from kbqa.errors import InputError
from kbqa.evaluation.benchmarks import Gold, answer_text, as_list, directed_relation, entity_iri
from kbqa.evaluation.files import json_lines, reading
from kbqa.evaluation.results import Result, judge

_NO_PREDICTION = Reason("not_understood", "The system gave no answer.")


def prediction_line(result: Result) -> str:
    verdicts = {
        "correct": result.correct,
        "f1": result.overlap and result.overlap.f1,
        "best_f1": result.best_overlap and result.best_overlap.f1,
        "fault": result.fault,
        "milliseconds": result.milliseconds,
    }
    gold = {name: value for name, value in asdict(result.gold).items() if value is not None}
    record = {"id": gold.pop("id"), "question": gold.pop("question"), "gold": gold}
    return json.dumps(record | verdicts | result.answer.to_dict()) + "\n"


def judge_predictions(path: Path, golds: list[Gold]) -> list[Result]:
    """Judge each question's prediction, found by its id or else its text. A missing one counts as declined."""
    by_id, by_text = {}, {}
    for place, record in json_lines(path):
        with reading(place):
            answer = _answer(record)
            if "id" in record:
                by_id[str(record["id"])] = answer
            else:
                by_text[record["question"].strip()] = answer
    found = [by_id.get(gold.id) or by_text.get(gold.question.strip()) for gold in golds]
    if not any(found):
        raise InputError(f"no prediction in {path} has the id or the text of a question to score")
    linked = any(answer and answer.mentions for answer in found)
    return [
        judge(gold, answer or Answer(question=gold.question, reason=_NO_PREDICTION), linked=linked)
        for gold, answer in zip(golds, found, strict=True)
    ]


def _answer(record: dict[str, Any]) -> Answer:
    if not record.keys() & {"answers", "subject", "relation"}:
        raise ValueError('a prediction needs "answers", "subject" or "relation"')
    chosen = _reading(record)
    reason = None
    if isinstance(given := record.get("reason"), dict):
        reason = Reason(given["code"], given.get("message", ""))
    elif not (chosen.answers or chosen.subject or chosen.relation):
        reason = _NO_PREDICTION
    return Answer(
        **vars(chosen),
        question=record.get("question", ""),
        reason=reason,
        alternatives=tuple(map(_reading, record.get("alternatives", ()))),
        mentions=tuple(map(_mention, record.get("mentions", ()))),
    )


def _reading(record: dict[str, Any]) -> Reading:
    answers = () if record.get("answers") is None else tuple(map(_value, as_list(record["answers"])))
    subject = _value(record["subject"]) if record.get("subject") else None
    return Reading(
        answers=answers,
        total=len(answers),
        confidence=float(record.get("confidence") or 0),
        reading=record.get("reading"),
        subject=subject and Value(entity_iri(subject.value), subject.label),
        relation=_relation(record["relation"]) if record.get("relation") else None,
        sparql=record.get("sparql"),
    )


def _value(given: Any) -> Value:
    if not isinstance(given, dict):
        given = {"value": given}
    value = answer_text(given["value"])
    return Value(value, answer_text(given.get("label") or value), given.get("datatype"))


def _relation(given: Any) -> Relation:
    named = _value(given)
    iri, inverse = directed_relation(named.value)
    return Relation(iri, named.label, inverse or (isinstance(given, dict) and bool(given.get("inverse"))))


def _mention(given: dict[str, Any]) -> Mention:
    return replace(Mention(**given), candidates=tuple(Candidate(**each) for each in given["candidates"]))
