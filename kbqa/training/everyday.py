"""Lessons from everyday questions about small tables and graphs, which a language model wrote with their data.

Each folder has `data/` and `questions.jsonl`. A row gives its `answers` and the columns that it `uses`, or else, if
the data cannot answer it, the entity that it is `about`.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbqa.answer.inquiry import Inquiry
from kbqa.answer.moves import Move, State, build_plan
from kbqa.answer.view import View
from kbqa.model.runtime import Model
from kbqa.model.words import Sentence
from kbqa.names import local_name, name_key
from kbqa.terms import Node
from kbqa.training.lessons import Lesson, lesson_from_choices
from kbqa.training.supervision import open_minded_plans, plan_f1
from kbqa.training.worlds import viewing

_DECISIONS = 120


def everyday_lessons(folder: Path, model: Model, seed: int) -> Iterator[Lesson]:
    rng = random.Random(seed)
    with viewing(folder / "data", model.lexicon) as view:
        for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            inquiry = Inquiry(view, model, Sentence.of(row["question"]))
            if choices := _answering(view, inquiry, row) if row["answers"] else _declining(inquiry, row["about"]):
                yield lesson_from_choices(inquiry.grammar, choices, rng)


def _declining(inquiry: Inquiry, about: str) -> list[str | Move] | None:
    span = inquiry.grammar.sentence.find(about)
    named = [move for move in inquiry.grammar.moves(State()) if span and move.span == span]
    return [named[0], "none"] if named else None


def _answering(view: View, inquiry: Inquiry, row: dict[str, Any]) -> list[str | Move] | None:
    """The likeliest plan that yields the answers by way of just those columns. Many wrong plans yield a 3 or a yes."""
    columns = [_relations_of(view, column) for column in row["uses"]]
    allowed = set().union(*columns)

    def admits(move: Move) -> bool:
        # The loader may have named a link after the table that it leads to.
        return not all(columns) or allowed.issuperset(edge.relation for edge in move.edges)

    for found in open_minded_plans(inquiry, _DECISIONS, admits):
        moves = found.state.moves
        steps = [step for move in moves if move.route for step in move.route.path]
        followed = {edge.relation for step in steps for edge in (step.edge, *step.also)}
        if (
            all(column & followed for column in columns if column)
            and all(each.kind == "word" for each in inquiry.accountant.account(found.state).leftovers)
            and plan_f1(view.kb, build_plan(moves), row["answers"]) == 1
        ):
            return [step.choice for step in found.choices]
    return None


def _relations_of(view: View, column: str) -> set[Node]:
    key = name_key(column)
    names = {key, re.sub("(id|no|code)$", "", key)}
    return {node for node in view.kb.relations() if name_key(local_name(view.schema.relation(node).iri)) in names}
