"""Plans as SQL.

Each set of nodes becomes a common table expression with a column `n` that holds no node twice. A set can also be
compiled to a test of one node, so wherever two sets meet, the cheaper is listed and the other tested. `CROSS JOIN`
and a unary plus keep SQLite's planner to that choice.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
    Edge,
    Ends,
    Follow,
    Measure,
    Members,
    Named,
    NodeSet,
    Not,
    Path,
    Plan,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.store.plans.costs import Costs
from kbqa.store.plans.parts import (
    adds_nothing,
    after_first_step,
    as_condition,
    backwards,
    bound_measure,
    comparison,
    edges_of,
    follow,
    instances,
    path_of,
    unfiltered,
)
from kbqa.store.reading.connections import Dialect
from kbqa.terms import Node

_TRUE, _FALSE = "1 = 1", "1 = 0"
# Up to this many nodes are sought in an index one by one; a longer list is tested against what the index holds.
_FEW = 16
# Longer lists are written into the statement, since the number of parameters is limited.
_MAX_BOUND_NODES = 100
_AGGREGATES = {"max": "max", "min": "min", "average": "avg", "sum": "sum"}


class Query(NamedTuple):
    text: str
    parameters: dict[str, float]


class Index(NamedTuple):
    """The table that is sorted for reading an edge, and its columns for the edge's two ends."""

    table: str
    start: str
    end: str


# By `Edge.inverse`.
INDEXES = (Index("spo", "s", "o"), Index("ops", "o", "s"))


def list_query(nodes: NodeSet, limit: int | None, costs: Costs, dialect: Dialect) -> Query:
    """The query for the nodes of a set: best first if it is ranked, else in the order of their ids."""
    compiler = _Compiler(costs, dialect)
    order = "place, n" if isinstance(nodes, Ranked) else "n"
    cut = "" if limit is None else f" LIMIT {compiler.bind(limit)}"
    return compiler.query(f"SELECT n FROM {compiler.rows(nodes)} ORDER BY {order}{cut}")


def value_query(plan: Plan, costs: Costs, dialect: Dialect) -> Query:
    """The query for a plan's one value. That of a list is its length."""
    compiler = _Compiler(costs, dialect)
    if plan.output == "exists":
        return compiler.query(f"SELECT EXISTS (SELECT 1 FROM {compiler.rows(plan.nodes)})")
    if plan.output in ("list", "count"):
        return compiler.query(f"SELECT count(*) FROM {compiler.rows(plan.nodes)}")
    return compiler.query(compiler.aggregate(plan.output, plan.nodes, Measure(plan.path, "number")))


def links_query(
    nodes: Sequence[Node], edge: Edge, condition: Condition, limit: int, costs: Costs, dialect: Dialect
) -> Query:
    """The query for each node and, as comma-separated text, up to `limit` ends of `edge` that meet `condition`."""
    compiler = _Compiler(costs, dialect)
    start = Named(tuple(nodes))
    table, near, far = INDEXES[edge.inverse]
    meets = compiler.meets(follow(start, (Step(edge),)), f"link.{far}", condition)
    ends = (
        f"SELECT {far} AS found FROM {table} link WHERE link.{near} = c.n AND link.p = {compiler.bind(edge.relation)}"
        f" AND {meets} LIMIT {compiler.bind(limit)}"
    )
    joined = f"SELECT {dialect.join.format('found')} FROM ({ends}) e"
    return compiler.query(f"SELECT c.n, ({joined}) FROM {compiler.rows(start)} c")


class _Compiler:
    """Builds one statement. Ids are bound as parameters, so plans of one shape share a prepared statement."""

    def __init__(self, costs: Costs, dialect: Dialect) -> None:
        self._costs = costs
        self._dialect = dialect
        self._tables: list[str] = []
        self._parameters: dict[str, float] = {}
        self._listed: dict[NodeSet, str] = {}
        self._aliases = 0

    def query(self, select: str) -> Query:
        return Query(f"WITH RECURSIVE {', '.join(self._tables)} {select}", self._parameters)

    def bind(self, value: float) -> str:
        name = f"v{len(self._parameters)}"
        self._parameters[name] = value
        return f":{name}"

    def _alias(self, prefix: str) -> str:
        self._aliases += 1
        return f"{prefix}{self._aliases}"

    def _table(self, columns: str, select: str, name: str | None = None) -> str:
        name = name or self._alias("t")
        self._tables.append(f"{name}({columns}) AS ({select})")
        return name

    def _ids(self, nodes: Sequence[Node]) -> list[str]:
        if len(nodes) > _MAX_BOUND_NODES:
            return [f"{node:d}" for node in dict.fromkeys(nodes)]
        return [self.bind(node) for node in dict.fromkeys(nodes)]

    # Sets, listed.

    def rows(self, nodes: NodeSet) -> str:
        """The name of a table of the set's nodes."""
        name = self._listed.get(nodes)
        if name is None:
            name = self._listed[nodes] = self._list(nodes)
        return name

    def _list(self, nodes: NodeSet) -> str:
        match nodes:
            case Named(()):
                return self._table("n", f"SELECT 0 WHERE {_FALSE}")
            case Named(given):
                return self._table("n", "VALUES " + ", ".join(f"({node})" for node in self._ids(given)))
            case Members():
                return self.rows(instances(nodes))
            case Ends(step):
                return self._table("n", " UNION ".join(map(self._all_ends, edges_of(step))))
            case Follow(source, path, leave_out) if leave_out:
                return self._filter(follow(source, path), [Not(Reaches((), Named(leave_out)))])
            case Follow(Named((start,)), (Step(edge, (), False),)):
                # Straight from the index, which is sorted and has no repeats.
                table, near, far = INDEXES[edge.inverse]
                facts = f"{near} = {self.bind(start)} AND p = {self.bind(edge.relation)}"
                return self._table("n", f"SELECT {far} FROM {table} WHERE {facts}")
            case Follow(source, path):
                return self._move(self.rows(follow(source, path[:-1])), path[-1]) if path else self.rows(source)
            case Where():
                return self._where(nodes)
            case Ranked():
                return self._ranked(nodes)

    def _all_ends(self, edge: Edge) -> str:
        table, end, _ = INDEXES[not edge.inverse]  # This order yields equal ends together.
        return f"SELECT DISTINCT {end} FROM {table} WHERE p = {self.bind(edge.relation)}"

    def _move(self, source: str, step: Step, with_origin: bool = False) -> str:
        """The table of where `step` leads from the table `source`."""
        name = self._alias("t")
        edges = edges_of(step)
        # UNION drops the rows seen before, which is also what ends a walk round a cycle.
        select = "SELECT" if step.repeated or len(edges) > 1 else "SELECT DISTINCT"
        select += " c.origin," * with_origin
        links = []
        for edge in edges:
            table, near, far = INDEXES[edge.inverse]
            links.append((f"f.{far}", f"{table} f WHERE f.{near} = c.n AND f.p = {self.bind(edge.relation)}"))
        if step.repeated and len(links) > 1 and self._dialect.recurses_once:
            ends = " UNION ALL ".join(f"SELECT {end} FROM {facts}" for end, facts in links)
            links = [("e.n", f"LATERAL ({ends}) e(n)")]
        starts = (source, name) if step.repeated else (source,)
        moves = [f"{select} {end} FROM {start} c CROSS JOIN {facts}" for start in starts for end, facts in links]
        return self._table("origin, n" if with_origin else "n", " UNION ".join(moves), name)

    def _pairs(self, nodes: NodeSet, path: Path) -> str:
        """The table of each node (`origin`) with each node that `path` leads to from it."""
        table = self._table("origin, n", f"SELECT n, n FROM {self.rows(nodes)}")
        for step in path:
            table = self._move(table, step, with_origin=True)
        return table

    def _filter(self, nodes: NodeSet, conditions: Sequence[Condition]) -> str:
        tests = " AND ".join(self.meets(nodes, "c.n", condition) for condition in conditions)
        return self._table("n", f"SELECT c.n FROM {self.rows(nodes)} c WHERE {tests}")

    def _where(self, nodes: Where) -> str:
        source, conditions = unfiltered(nodes)
        cost = self._costs.of(source)
        if cost <= _FEW:
            return self._filter(source, conditions)
        cheapest, *others = sorted(conditions, key=self._costs.of_meeting)
        if others:
            return self._filter(Where(source, cheapest), others)
        implied = adds_nothing(source, conditions)
        if implied or self._costs.of_meeting(cheapest) < cost:
            match cheapest:
                case Reaches(path, target) if target is not None:
                    reached = follow(target, backwards(path))
                    return self.rows(reached) if implied else self._filter(reached, [Reaches((), source)])
                case AnyOf(choices):
                    tables = [self.rows(Where(source, choice)) for choice in choices]
                    return self._table("n", " UNION ".join(f"SELECT n FROM {table}" for table in tables))
        return self._filter(source, conditions)

    def _ranked(self, nodes: Ranked) -> str:
        best = "max(score) DESC" if nodes.descending else "min(score)"
        rank = "dense_rank" if nodes.skip else "rank"
        scores = self._scores(nodes.source, nodes.measure)
        places = self._table("n, place", f"SELECT n, {rank}() OVER (ORDER BY {best}) FROM {scores} GROUP BY n")
        wanted = f"place > {self.bind(nodes.skip)} AND place <= {self.bind(nodes.skip + nodes.take)}"
        return self._table("n, place", f"SELECT n, place FROM {places} WHERE {wanted}")

    # Measures.

    def _scores(self, nodes: NodeSet, measure: Measure) -> str:
        """The table of each node with each of its values."""
        pairs = self._pairs(nodes, measure.path)
        if measure.scale != "count":
            value = f"t.{measure.scale}"
            select = f"SELECT c.origin, {value} FROM {pairs} c CROSS JOIN terms t WHERE t.id = c.n"
            return self._table("n, score", f"{select} AND {value} IS NOT NULL")
        counts = self._within(follow(nodes, measure.path), "c.n", measure.among)
        ones = self._table(
            "n, one", f"SELECT c.origin, 1 FROM {pairs} c WHERE {counts} UNION ALL SELECT n, 0 FROM {self.rows(nodes)}"
        )
        return self._table("n, score", f"SELECT n, sum(one) FROM {ones} GROUP BY n")

    def aggregate(self, function: str, nodes: NodeSet, measure: Measure) -> str:
        return f"SELECT {_AGGREGATES[function]}(score) FROM {self._scores(nodes, measure)}"

    def _compares(self, value: str, condition: Compare) -> str:
        if isinstance(condition.bound, Statistic):
            bounds = [f"({self.aggregate(condition.bound.function, condition.bound.nodes, bound_measure(condition))})"]
        else:
            bounds = [self.bind(float(condition.bound))]
        if condition.until is not None:
            bounds.append(self.bind(float(condition.until)))
        return comparison(condition.comparator, value, bounds, "AND", "OR")

    # Tests of one node. They are never NULL, so NOT is safe. `scope` holds every node that the test will meet.

    def meets(self, scope: NodeSet, node: str, condition: Condition) -> str:
        match condition:
            case Not(inner):
                return f"NOT ({self.meets(scope, node, inner)})"
            case AnyOf(choices):
                return f"({' OR '.join(self.meets(scope, node, choice) for choice in choices) or _FALSE})"
            case Reaches((), target):
                return self._within(scope, node, target)
            case Compare(measure) if measure.scale == "count":
                scores = self._scores(scope, measure)
                return f"+{node} IN (SELECT n FROM {scores} WHERE {self._compares('score', condition)})"
            case Compare(Measure((), scale)):
                term = self._alias("x")
                test = self._compares(f"{term}.{scale}", condition)
                return f"EXISTS (SELECT 1 FROM terms {term} WHERE {term}.id = {node} AND {test})"
            case Reaches(path, target) if target is not None and self._is_cheaper_backwards(scope, condition):
                return self._listed_in(node, self.rows(follow(target, backwards(path))))
            case _:
                return self._leads(scope, node, condition)

    def _is_cheaper_backwards(self, scope: NodeSet, condition: Reaches) -> bool:
        match condition:
            case Reaches((Step(repeated=False),), Named(given)) if len(given) <= _FEW:
                return False  # Both ends are known, so it is one look-up.
        return self._costs.of_meeting(condition) < self._costs.of(follow(scope, condition.path))

    def _leads(self, scope: NodeSet, node: str, condition: Reaches | Compare) -> str:
        step, rest = path_of(condition)[0], after_first_step(condition)
        reached = follow(scope, (step,))
        if step.repeated and rest != Reaches(()):
            arrives = self.meets(reached, "c.n", rest)
            origins = self._table("n", f"SELECT c.origin FROM {self._pairs(scope, (step,))} c WHERE {arrives}")
            return self._listed_in(node, origins)
        # Anything deep gets a table of its own: each node on the way is then tested once, and SQLite's parser, which
        # overflows at about ten nested queries, sees a flat statement.
        shallow = not path_of(rest) and (isinstance(rest, Compare) or isinstance(rest.target, Named | Members | None))
        good_ends = None if shallow else self._filter(reached, [rest])
        tests = []
        for edge in edges_of(step):
            table, near, far = INDEXES[edge.inverse]
            fact = self._alias("f")
            end = f"{fact}.{far}"
            arrives = self._listed_in(end, good_ends) if good_ends else self.meets(reached, end, rest)
            tests.append(
                f"EXISTS (SELECT 1 FROM {table} {fact} WHERE {fact}.{near} = {node}"
                f" AND {fact}.p = {self.bind(edge.relation)} AND {arrives})"
            )
        return f"({' OR '.join(tests)})"

    def _within(self, scope: NodeSet, node: str, nodes: NodeSet | None) -> str:
        match nodes:
            case None:
                return _TRUE
            case Named(()):
                return _FALSE
            case Named(given):
                return f"{'+' * (len(given) > _FEW)}{node} IN ({', '.join(self._ids(given))})"
            case Follow(source, path, leave_out) if leave_out:
                left_out = self._within(scope, node, Named(leave_out))
                return f"NOT ({left_out}) AND {self._within(scope, node, follow(source, path))}"
            case Where(source, condition):
                return f"{self._within(scope, node, source)} AND {self.meets(scope, node, condition)}"
            case Ranked():
                return self._listed_in(node, self.rows(nodes))
            case _:
                return self.meets(scope, node, as_condition(nodes))

    @staticmethod
    def _listed_in(node: str, table: str) -> str:
        return f"+{node} IN (SELECT n FROM {table})"
