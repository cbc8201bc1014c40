"""Runs plans on the engine, whole or not at all."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kbqa.errors import TooMuchWork
from kbqa.plan import Condition, Edge, Measure, Members, Named, NodeSet, Plan, Ranked, Reaches, Step
from kbqa.store.endpoint.dialects import EngineCompiler
from kbqa.store.endpoint.reader import Reader
from kbqa.store.endpoint.schema import Schema
from kbqa.store.endpoint.stages import Stages, is_plain
from kbqa.store.endpoint.transport import Rejected
from kbqa.store.plans.parts import tidy
from kbqa.store.plans.support import supporting_facts
from kbqa.store.protocol import Fact, KnowledgeBase, Outcome
from kbqa.terms import Node

MOST_ANSWERS = 200_000
# A list up to this long is fetched whole, however few are wanted, so that it can be put in a stable order.
_SHORT_LIST = 1000
# The share of the time limit that a plan with little work allowed, or a query for supporting facts, may take.
_BRIEF = 1 / 6
_LITTLE_WORK = 1_000_000


class Runner:
    def __init__(self, kb: KnowledgeBase, reader: Reader, schema: Schema) -> None:
        self._kb = kb
        self._reader = reader
        self._neighbours = schema.neighbours
        self._hierarchy: dict[Members, Members] = {}

    def execute(self, plan: Plan, limit: int | None, work: int | None) -> Outcome:
        reader = self._reader
        seconds = reader.engine.seconds * (_BRIEF if work is not None and work < _LITTLE_WORK else 1)
        with self._blaming_the_plan():
            if plan.output == "list":
                return self._list(plan.nodes, limit, seconds)
            if reader.virtuoso and plan.output in ("sum", "average"):
                values = self._stages(seconds).values(plan.nodes, Measure(plan.path, "number"))
                divisor = len(values) if plan.output == "average" else 1
                return Outcome(value=tidy(math.fsum(values) / divisor) if values else None)
            if reader.virtuoso and not is_plain(plan.nodes):
                count = len(self._stages(seconds).listed(plan.nodes))
                return Outcome(value=count > 0 if plan.output == "exists" else count)
            if plan.output == "exists":
                body = self._compiler(seconds).nodes(plan.nodes, "?answer")
                return Outcome(value=reader.engine.ask(f"ASK {{ {body}\n}}", seconds))
            query = "\n".join(self._compiler(seconds).query(plan))
            rows = reader.select("?answer", f"{{ {query}\n}}", 1, seconds).rows
            if plan.output == "count":
                return Outcome(value=reader.number(rows[0][0]) if rows else 0)
            return Outcome(value=tidy(float(reader.nodes.term(rows[0][0]).value)) if rows and rows[0][0] else None)

    def support(self, plan: Plan, answers: Sequence[Node], limit: int) -> list[Fact]:
        seconds = self._reader.engine.seconds * _BRIEF

        def select(nodes: NodeSet, most: int) -> list[Node]:
            with self._blaming_the_plan():
                return self._first(nodes, most, seconds)[0][:most]

        def links(nodes: Sequence[Node], edge: Edge, condition: Condition, most: int) -> dict[Node, list[Node]]:
            found = self._remembered_links(nodes, edge, condition)
            if found is None:
                found = defaultdict(list)
                with self._blaming_the_plan():
                    for node, end in sorted(self._links(nodes, edge, condition, seconds)):
                        found[node].append(end)
            return {node: found[node][:most] for node in nodes if found.get(node)}

        return supporting_facts(plan, answers, limit, select, links)

    def _compiler(self, seconds: float) -> EngineCompiler:
        return self._stages(seconds).compiler if self._reader.virtuoso else EngineCompiler(self._kb, self._reader)

    def _stages(self, seconds: float) -> Stages:
        return Stages(self._kb, self._reader, seconds, self._hierarchy)

    def _links(self, nodes: Sequence[Node], edge: Edge, condition: Condition, seconds: float) -> list[tuple[Node, ...]]:
        if self._reader.virtuoso and not (is_plain(condition) and is_plain(Named(tuple(nodes)))):
            return self._stages(seconds).links(nodes, edge, condition)
        body = self._compiler(seconds).links(nodes, edge, condition)
        return self._reader.select("?node ?end", body, _SHORT_LIST, seconds).rows

    @contextmanager
    def _blaming_the_plan(self) -> Iterator[None]:
        """A plan that a sound engine cannot compile is declined. If the engine fails any query, that is an error."""
        try:
            yield
        except Rejected as error:
            self._reader.engine.ask("ASK {}")
            raise TooMuchWork(str(error)) from None

    def _first(self, nodes: NodeSet, most: int, seconds: float) -> tuple[list[Node], bool]:
        """At least the first `most` nodes of a set, and whether they are all."""
        reader, compiler = self._reader, self._compiler(seconds)
        term = reader.nodes.term
        if reader.virtuoso and not is_plain(nodes):
            return self._stages(seconds).listed(nodes), True
        if not isinstance(nodes, Ranked) or (nodes.skip, nodes.take) == (0, 1):
            rows, whole = reader.select("?answer", compiler.nodes(nodes, "?answer"), most, seconds)
            return sorted({node for (node,) in rows}, key=lambda node: (term(node).value, node)), whole
        rows, whole = reader.select("?answer ?score", compiler.ranked(nodes, "?answer", "?score"), None, seconds)
        if not whole:
            raise TooMuchWork(f"{reader.engine.address} cannot send so long a ranking whole.")
        sign = -1 if nodes.descending else 1
        rows.sort(key=lambda row: (sign * float(term(row[1]).value), term(row[0]).value))
        return list(dict.fromkeys(node for node, _ in rows)), True

    def _list(self, nodes: NodeSet, limit: int | None, seconds: float) -> Outcome:
        found, whole = self._first(nodes, max(limit or MOST_ANSWERS, _SHORT_LIST), seconds)
        if whole:
            return Outcome(tuple(found[:limit]), len(found))
        body = self._compiler(seconds).nodes(nodes, "?answer")
        total = self._reader.count(f"SELECT DISTINCT ?answer WHERE {{ {body}\n}}", seconds)
        wanted = total if limit is None else min(limit, total)
        if wanted > MOST_ANSWERS:
            raise TooMuchWork(f"The question has {wanted:,} answers. Set a limit of at most {MOST_ANSWERS:,}.")
        if len(found) < wanted:
            found = [node for (node,) in self._reader.pages("?answer", body, wanted, seconds)]
        return Outcome(tuple(found[:wanted]), total)

    def _remembered_links(
        self, nodes: Sequence[Node], edge: Edge, condition: Condition
    ) -> dict[Node, list[Node]] | None:
        """The links to a named node, or to where it leads, if the search has fetched one for each of `nodes`."""
        match condition:
            case Reaches((), Named(ends)):
                targets = set(ends)
            case Reaches((Step(last, (), False),), Named(ends)):
                targets = {node for end in ends for node in self._neighbours.seen(end, last.reversed())}
            case _:
                return None
        found: dict[Node, list[Node]] = defaultdict(list)
        for target in sorted(targets):
            for node in self._neighbours.seen(target, edge.reversed()):
                found[node].append(target)
        for node in nodes:
            found[node] = found[node] or [end for end in self._neighbours.seen(node, edge) if end in targets]
        return found if all(found[node] for node in nodes) else None
