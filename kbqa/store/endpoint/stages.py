"""Plans for Virtuoso, in stages that it gets right.

Given transitive paths, negation or a subquery beside a join, it fails or, worse, returns wrong rows. So it is sent
only chains of triples, and their results are combined here.
"""

import operator
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from statistics import fmean

from kbqa.errors import TooMuchWork
from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
    Edge,
    Follow,
    Measure,
    Members,
    Named,
    NodeSet,
    Not,
    Path,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.store.endpoint.dialects import VirtuosoCompiler, coarse_test, coarse_value
from kbqa.store.endpoint.reader import VALUES_PER_QUERY, Reader, batches
from kbqa.store.plans.parts import backwards, bound_measure, follow
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node

# The rows that all the stages of one plan may fetch.
MOST_ROWS = 100_000
_LEADERS = 400
_COMPARATORS = {
    **{"=": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_STATISTICS = {"max": max, "min": min, "average": fmean}

Links = dict[Node, set[Node]]


def is_plain(part: NodeSet | Condition | None) -> bool:
    """Whether one chain of triples, with short lists of values, says it all."""
    match part:
        case Named(nodes):
            return 0 < len(nodes) <= VALUES_PER_QUERY
        case Follow(source, path, leave_out):
            return not leave_out and is_plain(Reaches(path, source))
        case Reaches(path, target):
            return not any(step.repeated for step in path) and is_plain(target)
        case Where(source, condition):
            return is_plain(source) and is_plain(condition)
    return not isinstance(part, Ranked | Compare | Not | AnyOf)


class Stages:
    """One plan's run, with one allowance of time and rows."""

    def __init__(self, kb: KnowledgeBase, reader: Reader, seconds: float, hierarchy: dict[Members, Members]) -> None:
        self._kb = kb
        self._reader = reader
        self._deadline = time.monotonic() + seconds
        self._rows_left = MOST_ROWS
        self._hierarchy = hierarchy
        self._sets: dict[NodeSet, set[Node]] = {}
        self.compiler = VirtuosoCompiler(kb, reader, self._with_subclasses)

    def listed(self, nodes: NodeSet) -> list[Node]:
        """The whole set: best first if it is ranked, and else in the order of its terms."""
        scores = self._ranking(nodes) if isinstance(nodes, Ranked) else dict.fromkeys(self._set(nodes), 0.0)
        return sorted(scores, key=lambda node: (scores[node], self._reader.nodes.term(node).value, node))

    def values(self, nodes: NodeSet, measure: Measure) -> list[float]:
        return [value for own in self._measured(nodes, measure).values() for value in own]

    def links(self, nodes: Collection[Node], edge: Edge, condition: Condition) -> list[tuple[Node, ...]]:
        found = self._links(Named(tuple(nodes)), (Step(edge),))
        kept = self._set(Where(_named(end for ends in found.values() for end in ends), condition))
        return [(node, end) for node, ends in found.items() for end in ends & kept]

    def _rows(self, columns: str, body: str) -> list[tuple[Node, ...]]:
        rows = self._reader.all_rows(columns, body, self._rows_left, self._seconds())
        self._rows_left -= len(rows)
        return rows

    def _seconds(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TooMuchWork(f"{self._reader.engine.address} did not finish the plan in time.")
        return left

    def _with_subclasses(self, members: Members, upwards: Step) -> Members:
        if members not in self._hierarchy:
            below = self._set(Follow(Named(members.classes[:1]), (upwards.reversed(),)))
            self._hierarchy[members] = Members(tuple({*members.classes, *below}), members.typing)
        return self._hierarchy[members]

    # Sets.

    def _set(self, nodes: NodeSet) -> set[Node]:
        if nodes not in self._sets:
            self._sets[nodes] = self._worked_out(nodes)
        return self._sets[nodes]

    def _worked_out(self, nodes: NodeSet) -> set[Node]:
        match nodes:
            case Named(given):
                return set(given)
            case Ranked():
                return set(self._ranking(nodes))
            case Where(source, condition) if not is_plain(nodes):
                return self._meeting(source, condition)
            case Follow(source, path, leave_out) if leave_out:
                return self._set(follow(source, path)).difference(leave_out)
            case Follow(source, path) if not is_plain(nodes):
                if not path:
                    return self._set(source)
                if path[-1].repeated:
                    return _ends(self._closure(self._set(follow(source, path[:-1])), path[-1]))
                parts = self._parts(follow(source, path[:-1]))
                return {node for part in parts for node in self._set(Follow(part, path[-1:]))}
        return {node for (node,) in self._rows("?answer", self.compiler.nodes(nodes, "?answer"))}

    def _parts(self, nodes: NodeSet) -> list[NodeSet]:
        """Plain sets that together are `nodes`."""
        if is_plain(nodes):
            return [nodes]
        return [Named(tuple(batch)) for batch in batches(sorted(self._set(nodes)), VALUES_PER_QUERY)]

    def _meeting(self, source: NodeSet, condition: Condition) -> set[Node]:
        match condition:
            case Not(inner):
                return self._set(source) - self._set(Where(source, inner))
            case AnyOf(choices):
                return {node for choice in choices for node in self._set(Where(source, choice))}
            case Compare():
                return self._compared(source, condition)
        path, target = condition.path, condition.target
        first = next((n for n, step in enumerate(path) if step.repeated), len(path))
        if first < len(path) and (target is None or isinstance(source, Named)):
            found = self._links(source, path)
            kept = self._set(Where(_named(_ends(found)), Reaches((), target))) if target else _ends(found)
            return {node for node, ends in found.items() if ends & kept}
        if target is None:
            return {node for part in self._parts(source) for node in self._set(Where(part, condition))}
        target = follow(target, backwards(path[first:]))
        if not first and not is_plain(target) and not is_plain(source):
            return self._set(source) & self._set(target)
        tests = [Reaches(path[:first], part) for part in self._parts(target)]
        return {node for part in self._parts(source) for test in tests for node in self._set(Where(part, test))}

    # Paths.

    def _links(self, source: NodeSet, path: Path, test: str = "") -> Links:
        """For each node that `path` leads anywhere from, the ends. Ends that fail `test` may be left out."""
        if not path:
            return {node: {node} for node in self._set(source)}
        found: Links = defaultdict(set)
        if is_plain(Reaches(path)):
            for part in self._parts(source):
                for node, end in self._rows("?node ?end", f"{self.compiler.ends(part, path)} {test}"):
                    found[node].add(end)
            return found
        before = self._links(source, path[:-1])
        if not path[-1].repeated:
            onwards = self._links(_named(_ends(before)), path[-1:], test)
            return {node: ends for node, stops in before.items() if (ends := _ends(onwards, stops))}
        moves = self._closure(_ends(before), path[-1])
        for node, level in before.items():
            while level := _ends(moves, level) - found[node]:
                found[node] |= level
            self._seconds()
        return {node: ends for node, ends in found.items() if ends}

    def _closure(self, starts: set[Node], step: Step) -> Links:
        """Each single move of a repeated step that can be made, from `starts` onwards."""
        moves: Links = {}
        level, visited = starts, set(starts)
        while level:
            found = self._links(_named(level), (step._replace(repeated=False),))
            moves |= found
            level = _ends(found) - visited
            visited |= level
        return moves

    # Measures.

    def _measured(self, nodes: NodeSet, measure: Measure, test: str = "") -> dict[Node, list[float]]:
        found = self._links(nodes, measure.path, test)
        if measure.scale == "count":
            ends = _ends(found)
            kept = self._set(Where(_named(ends), Reaches((), measure.among))) if measure.among else ends
            return {node: [len(kept.intersection(found.get(node, ())))] for node in self._set(nodes)}
        literals = self._kb.info([end for end in _ends(found) if self._reader.is_literal(end)])
        values = {end: value for end, info in literals.items() if (value := getattr(info, measure.scale)) is not None}
        return {node: own for node, ends in found.items() if (own := [values[end] for end in ends if end in values])}

    def _compared(self, source: NodeSet, condition: Compare) -> set[Node]:
        bound, until = condition.bound, condition.until
        if isinstance(bound, Statistic):
            if not (others := self.values(bound.nodes, bound_measure(condition))):
                return set()
            bound = _STATISTICS[bound.function](others)  # type: ignore[operator]
        holds, start = _COMPARATORS[condition.comparator], float(bound)

        def side(value: float) -> int:
            return -1 if value < start else int(value > start if until is None else value >= until)

        test = coarse_test(condition.measure.scale, condition.comparator, start, start if until is None else until)
        measured = self._measured(source, condition.measure, test)
        return {node for node, values in measured.items() if any(holds(side(value), 0) for value in values)}

    def _ranking(self, nodes: Ranked) -> dict[Node, float]:
        """The ranked nodes, with scores of which the lowest is best."""
        sign = -1 if nodes.descending else 1
        for source in (self._leaders(nodes), nodes.source):
            measured = {} if source is None else self._measured(source, nodes.measure)
            scores = {node: min(sign * value for value in values) for node, values in measured.items()}
            places = sorted(set(scores.values()) if nodes.skip else scores.values())
            if len(places) >= nodes.skip + nodes.take:
                break
        wanted = set(places[nodes.skip :][: nodes.take])
        return {node: score for node, score in scores.items() if score in wanted}

    def _leaders(self, nodes: Ranked) -> NodeSet | None:
        """The nodes that are ahead of all others by a rough score, which spares fetching a large set."""
        source, measure = nodes.source, nodes.measure
        counts = measure.scale == "count"
        if not (measure.path and is_plain(Follow(source, measure.path))) or isinstance(source, Named):
            return None
        if counts and not (nodes.descending and is_plain(measure.among)):
            return None
        body, score = self.compiler.ends(source, measure.path, measure.among), "COUNT(DISTINCT ?end)"
        if not counts:
            test, value = coarse_value(measure.scale)
            body, score = f"{body} FILTER({test})", f"{'MAX' if nodes.descending else 'MIN'}({value})"
        order = "DESC(?score)" if nodes.descending else "?score"
        best = f"SELECT ?node ({score} AS ?score) WHERE {{ {body} }} GROUP BY ?node ORDER BY {order} LIMIT {_LEADERS}"
        rows, whole = self._reader.select("?node ?score", f"{{ {best} }}", None, self._seconds())
        if not whole or not all(score for _, score in rows):
            return None
        scores = {node: float(self._reader.nodes.term(score).value) for node, score in rows}
        # Others may tie with the last of a full list.
        last = (min if nodes.descending else max)(scores.values()) if len(rows) == _LEADERS else None
        return _named(node for node, score in scores.items() if score != last)


def _named(nodes: Iterable[Node]) -> Named:
    return Named(tuple(sorted(set(nodes))))


def _ends(links: Links, of: Iterable[Node] | None = None) -> set[Node]:
    return {end for node in (links if of is None else of) for end in links.get(node, ())}
