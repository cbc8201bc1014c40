"""Lessons from Spider's training databases: the search finds the plans that yield each question's answers.

A count of 3 is yielded by many wrong plans, so the gold SQL says which names, columns and operators may be used.
"""

import json
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import CONDITIONS, Move, Referent, State, build_plan
from kbqa.answer.samples import ENTITY
from kbqa.answer.search import Search, Weighed
from kbqa.answer.view import View
from kbqa.model.options import ENDINGS
from kbqa.model.words import Sentence
from kbqa.names import local_name, name_key
from kbqa.training.lessons import Lesson, lesson_from_choices
from kbqa.training.replay import grammar_for
from kbqa.training.supervision import plan_f1

_DECISIONS = 500
_PLANS_RUN = 150
_DERIVATIONS = 3
_OFF_BY_ONE = {(">=", -1.0): ">", (">", 1.0): ">=", ("<=", 1.0): "<", ("<", -1.0): "<="}


def spider_lessons(view: View, folder: Path, rng: random.Random) -> Iterator[list[Lesson]]:
    """For each question that some plan answers, a lesson for each of the shortest such plans."""
    for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        sentence = Sentence.of(row["question"])
        guide = _SqlGuide(view, sentence, row["sql"])
        search = Search(guide.grammar, guide, floor=-12, decisions=_DECISIONS)
        lessons: list[Lesson] = []
        kept: list[tuple[Move, ...]] = []
        for found in islice((found for found in search if guide.is_complete(found.state.moves)), _PLANS_RUN):
            moves = found.state.moves
            if (
                not any(_pads(moves, other) for other in kept)
                and plan_f1(view.kb, build_plan(moves), row["answers"]) == 1
            ):
                kept.append(moves)
                lessons.append(lesson_from_choices(guide.grammar, [step.choice for step in found.choices], rng))
                search.floor = max(search.floor, found.score - 1.1)
                if len(lessons) == _DERIVATIONS:
                    break
        if lessons:
            yield lessons


def _pads(longer: tuple[Move, ...], shorter: tuple[Move, ...]) -> bool:
    """Whether a plan only adds idle moves to another. Going on from rows to their names is not idle."""
    own, other = ([(move.op, move.edges, move.span) for move in moves] for moves in (longer, shorter))
    lists_names = own[:-2] == other[:-1] and (own[-2][0], own[-1][0]) == ("follow", "list")
    return not lists_names and all(move in own for move in other)


class _SqlGuide:
    def __init__(self, view: View, sentence: Sentence, sql: str) -> None:
        self._view = view
        self._texts = {name_key(text) for text in re.findall(r"'([^']*)'", sql)}
        spans = filter(None, (sentence.find(text) for text in sorted(self._texts)))
        self.grammar: Grammar = grammar_for(view, sentence, spans)
        sql = " ".join(re.sub(r"'[^']*'", "''", sql).replace("`", "").lower().split())
        # Sorting the whole list does not change the set of answers.
        self._sql = sql = re.sub(r"\b\w+\.(?=[a-z])", "", sql if " limit " in sql else sql.partition(" order by ")[0])
        self._words = set(re.findall(r"\w+", sql))
        self._selected = set(re.findall(r"\w+", sql.partition(" from ")[0]))
        self._tested = set(re.findall(r"(\w+) (?:[<>=]+|between) (?:''|-?\d)", sql))
        tests = re.findall(r"(\w+|count\([^)]*\)) ([<>=]+) (-?\d[\d.]*|''|\(select)", sql)
        for column, low, high in re.findall(r"(\w+|count\([^)]*\)) between (\S+) and ([^ )]+)", sql):
            tests += [(column, ">=", low), (column, "<=", high)]
        self._tests = [
            ("count" if "(" in column else column, op.replace("<>", "!="), bound) for column, op, bound in tests
        ]
        self._ordered = set(re.findall(r"(?:order by |(?:min|max)\()(\w+)", sql)) - {"count"}
        self._numbers = len(re.findall(r"(?:[<>=]|between|and) -?\d", sql))
        self._ending = next((op for op in ("count", "sum", "avg") if sql.startswith(f"select {op}(")), "list")
        self._ranks = self._says(r" limit |^select (min|max)\(|= \(select (min|max)\(")
        self._denies = self._says(r"\bnot\b|\bexcept\b|<>")

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, self._sql) is not None

    def _keywords(self, state: State) -> Iterator[str]:
        ops = [move.op for move in state.moves]
        if state.awaits == "variant" and ops[-1] == "compare":
            return iter(sorted(self._comparators(state.moves[-1])))
        said = {
            self._ending.replace("avg", "average"): True,
            "has": bool(self._texts),
            "is": True,
            "not": self._denies,
            "some": self._says(r"\b(join|in|except|intersect|null)\b") and ops.count("some") < 2,
            "compare": self._says(r"[<>]|between|= (-?\d|'')") and ops.count("compare") < 3,
            "or": self._says(r"\b(or|union)\b| in \(('|\d)"),
            "rank": self._ranks and "rank" not in ops,
            "limit": self._says(r" limit (?!1\b)"),
            "max": self._says(r"\bdesc\b|max\("),
            "min": not self._says(r"\bdesc\b|max\("),
        }
        return (keyword for keyword in self.grammar.keywords(state) if said.get(keyword))

    def _comparators(self, move: Move) -> set[str]:
        """The ways in which the SQL compares this move's column with this move's bound."""
        assert move.route
        column = "count" if move.route.scale == "count" else "".join(self._columns(move)[-1:])
        number = move.quantity.number if move.quantity else None
        found = set()
        for tested, op, bound in self._tests:
            # A key may be tested under the name that it has in another table.
            if tested != column and not (tested.endswith("id") and column.endswith("id")):
                continue
            if not bound[-1].isdigit():
                found |= {op} if (bound == "(select") == (move.quantity is None) else set()
            elif number == float(bound):
                found.add(op)
            elif column == "count" and number is not None:
                # "More than one" is often written `>= 2`.
                found |= (
                    {_OFF_BY_ONE[op, number - float(bound)]} if (op, number - float(bound)) in _OFF_BY_ONE else set()
                )
        return found

    def weigh(self, state: State, carry: Any) -> Iterator[Weighed]:
        yield from (Weighed(keyword, 0 if keyword in ENDINGS else -0.05) for keyword in self._keywords(state))
        for move in self.grammar.moves(state):
            if self._admits(state, move):
                backwards = bool(move.span and state.spans[1:] and move.span < state.spans[-1])
                yield Weighed(
                    move, -1 - 0.3 * max(len(move.edges) - 1, 0) - 1.2 * backwards + 0.01 * bool(move.members)
                )

    def _columns(self, move: Move) -> list[str]:
        return [local_name(self._view.schema.relation(edge.relation).iri).lower() for edge in move.edges]

    def _named(self, referent: Referent) -> set[str]:
        """The SQL's texts that a referent stands for."""
        typed = self.grammar.sentence.keys[slice(*referent.span)]
        whole = self._texts & {"".join(typed), *(name_key(link.info.label or "") for link in referent.links)}
        return whole or (set(typed) if self._texts.issuperset(typed) else set())

    def _admits(self, state: State, move: Move) -> bool:
        if move.members:
            class_ = move.members.classes[0]
            if local_name(self._view.kb.info([class_])[class_].term.value).lower() not in self._words:
                return False
        if move.lacking or (move.referent and not self._named(move.referent)):
            return False
        columns = self._columns(move)
        if not self._words.issuperset(columns):
            return False
        if move.route is None or move.op == "follow":
            return True
        # Only counting makes sense of a path that starts from a value.
        if move.route.source.kind != ENTITY and move.op in ("rank", "compare") and move.route.scale != "count":
            return False
        if move.op == "compare":
            return bool(self._comparators(move))
        if move.op == "rank":
            return self._says(r"order by count\(") if move.route.scale == "count" else columns[-1] in self._ordered
        return move.op != "some" or (not self._ranks and (move.route.target.kind == ENTITY or self._says("null")))

    def is_complete(self, moves: tuple[Move, ...]) -> bool:
        ops = [move.op for move in moves]
        columns = {column for move in moves for column in self._columns(move)}
        named = {text for move in moves if move.referent for text in self._named(move.referent)}
        quantities = [move for move in moves if move.op == "compare" and move.quantity]
        dates = sum(move.quantity.number is None for move in quantities if move.quantity)
        last = next((move for move in reversed(moves) if move.op == "follow"), None)
        return (
            len(self._texts - named) <= dates
            and len(quantities) + self._says(r"count\([^)]*\) >= 1\b") >= self._numbers
            and ("rank" in ops) == self._ranks
            and ("or" in ops) == self._says(r"\b(or|union)\b")
            and any(move.variant in ("not", "!=") for move in moves) == self._denies
            and (not self._says(r"[<>] \(select") or any(op in CONDITIONS for op in ops))
            and (not self._says(r"^select \w+\((?!\*)") or last is None or self._columns(last)[-1] in self._words)
            and (self._ending in ("list", "count") or bool(self._selected & columns))
            and (not self._says(r"^select count\(distinct (?!\w*id\b)") or bool(self._selected & columns))
            and (bool(named) or columns >= self._tested)
        )
