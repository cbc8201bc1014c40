"""Plans as standard SPARQL 1.1 over the KB's own IRIs."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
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
from kbqa.store.plans.parts import Within, adds_nothing, bound_measure, choices_of, comparison, edges_of
from kbqa.store.plans.sparql_terms import constant, numeral, read_date, read_number
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import RDF, XSD, Node, Term, TermKind

Lines = list[str]

_ANSWER = "?answer"
_AGGREGATES = {"max": "MAX", "min": "MIN", "average": "AVG", "sum": "SUM"}
# A blank node is described by at most this many of its facts.
_DESCRIBING_FACTS = 8


@runtime_checkable
class HasOpenHierarchy(Protocol):
    """A store whose classes may have more subclasses than a plan lists."""

    def superclass_step(self, members: Members) -> Step | None: ...


def to_sparql(plan: Plan, kb: KnowledgeBase) -> str:
    """A query that selects the plan's answers as `?answer`, or an ASK. The sum or average of nothing has no row."""
    text = "\n".join(Compiler(kb).query(plan))
    return f"PREFIX xsd: <{XSD}>\n{text}" if "xsd:" in text else text


def _block(head: str, body: Lines, tail: str = "") -> Lines:
    if len(body) == 1:
        return [f"{head} {{ {body[0].removesuffix(' .')} }} {tail}".strip()]
    return [f"{head} {{".strip(), *(f"  {line}" for line in body), f"}} {tail}".strip()]


def _select(projection: str, body: Lines, modifiers: str = "") -> Lines:
    return _block(f"SELECT {projection} WHERE", body, modifiers)


def _group(body: Lines) -> Lines:
    return _block("", body)


def _union(branches: Sequence[Lines]) -> Lines:
    return [line for index, branch in enumerate(branches) for line in _block("UNION" if index else "", branch)]


def _has_subquery(part: NodeSet | Condition | None) -> bool:
    match part:
        case Ranked():
            return True
        case Compare(measure, _, bound):
            return measure.scale == "count" or isinstance(bound, Statistic)
        case Follow(inner) | Not(inner) | Reaches(_, inner):
            return _has_subquery(inner)
        case Where(source, condition):
            return _has_subquery(source) or _has_subquery(condition)
        case AnyOf(choices):
            return any(map(_has_subquery, choices))
    return False


class Compiler:
    """Every variable is fresh, so a set that is needed twice is written twice and patterns never clash."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._terms: dict[Node, Term] = {}
        self._variables: Counter[str] = Counter()

    def query(self, plan: Plan) -> Lines:
        if plan.output in ("sum", "average"):
            return self._aggregate(plan.output, plan.nodes, Measure(plan.path, "number"), _ANSWER)
        if plan.output == "list" and isinstance(plan.nodes, Ranked):
            score = self._variable("score")
            body = self._ranked(plan.nodes, _ANSWER, score)
            return _select(f"DISTINCT {_ANSWER}", body, _order(plan.nodes, score))
        if plan.output == "list":
            return _select(f"DISTINCT {_ANSWER}", self._set(plan.nodes, _ANSWER))
        node = self._variable("x")
        body = self._set(plan.nodes, node)
        if plan.output == "count":
            return _select(f"(COUNT(DISTINCT {node}) AS {_ANSWER})", body)
        return _block("ASK", body)

    def _variable(self, name: str) -> str:
        self._variables[name] += 1
        return f"?{name}{self._variables[name]}"

    def _term(self, node: Node) -> Term:
        if node not in self._terms:
            self._terms[node] = self._kb.info([node])[node].term
        return self._terms[node]

    def _constant(self, node: Node) -> str:
        return constant(self._term(node))

    def _is_blank(self, node: Node) -> bool:
        return self._term(node).kind == TermKind.BLANK

    def _relation(self, node: Node) -> str:
        term = self._term(node)
        return "a" if term.value == RDF + "type" else constant(term)

    # Paths.

    def _triple(self, start: str, step: Step, end: str, repetition: str = "+") -> str:
        if step.edge.inverse:
            start, step, end = end, step.reversed(), start
        edges = ["^" * edge.inverse + self._relation(edge.relation) for edge in edges_of(step)]
        path = edges[0] if len(edges) == 1 else f"({'|'.join(edges)})"
        return f"{start} {path}{repetition * step.repeated} {end} ."

    def _path(self, start: str, path: Path, end: str) -> Lines:
        stops = [start, *(self._variable("x") for _ in path[1:]), end]
        return [self._triple(stops[index], step, stops[index + 1]) for index, step in enumerate(path)]

    def _end(self, nodes: NodeSet | None) -> tuple[str, Lines]:
        """What to write at a path's end for a node of the set, and the lines that make it one."""
        if isinstance(nodes, Named) and len(nodes.nodes) == 1 and not self._is_blank(nodes.nodes[0]):
            return self._constant(nodes.nodes[0]), []
        node = self._variable("x")
        return node, self._set(nodes, node) if nodes else []

    # Sets.

    def _set(self, nodes: NodeSet, node: str, bound: bool = False) -> Lines:
        """Lines that make the variable `node` a node of the set. It is `bound` if earlier lines give it a value."""
        match nodes:
            case Named(given):
                return self._filter(self._is_one_of(node, given)) if bound else self._named(node, given)
            case Members(classes, typing):
                if isinstance(self._kb, HasOpenHierarchy) and (upwards := self._kb.superclass_step(nodes)):
                    return self._open_members(nodes, upwards, node)
                return self._meets(nodes, node, Reaches((typing,), Named(classes)))
            case Ends(step):
                return [self._triple(self._variable("x"), step._replace(repeated=False), node)]
            case Follow(source, path, leave_out):
                if path:
                    start, lines = self._end(source)
                    lines += self._path(start, path, node)
                else:
                    lines = self._set(source, node, bound)
                return lines + (self._meets(nodes, node, Not(Reaches((), Named(leave_out)))) if leave_out else [])
            case Where(source, condition):
                if adds_nothing(source, [condition]) and (lines := self._pattern(node, condition)):
                    return lines
                return self._set(source, node, bound) + self._meets(source, node, condition)
            case Ranked():
                return self._ranked(nodes, node, self._variable("score"))

    def _open_members(self, members: Members, upwards: Step, node: str) -> Lines:
        typing, top = members.typing, Named(members.classes[:1])
        return self._pattern(node, AnyOf((Reaches((typing,), top), Reaches((typing, upwards), top))))

    def _named(self, node: str, given: Sequence[Node]) -> Lines:
        constants = [self._constant(one) for one in given if not self._is_blank(one)]
        branches = [self._described(node, one) for one in given if self._is_blank(one)]
        if constants or not branches:
            branches.insert(0, [f"VALUES {node} {{ {' '.join(constants)} }}"])
        return branches[0] if len(branches) == 1 else _union(branches)

    def _described(self, node: str, blank: Node) -> Lines:
        """A query cannot name a blank node, so it gives as many of its facts as single it out, names first."""
        names = self._kb.name_relations()
        edges = self._kb.edges([blank], _DESCRIBING_FACTS)[blank]
        facts = [
            (Step(edge), end)
            for edge in sorted(edges, key=lambda edge: (edge.relation not in names, edge.inverse))
            for end in edges[edge]
            if not self._is_blank(end)
        ]
        lines = [f"FILTER(isBlank({node}))"]
        alike: NodeSet | None = None
        for step, end in facts[:_DESCRIBING_FACTS]:
            lines.insert(-1, self._triple(node, step, self._constant(end)))
            value = Named((end,))
            alike = Where(alike, Reaches((step,), value)) if alike else Follow(value, (step.reversed(),))
            if self._kb.execute(Plan(alike, "count")).value == 1:
                return lines
        if alike is None and edges:
            lines.insert(0, self._triple(node, Step(next(iter(edges))), self._variable("x")))
        return self._ambiguous(node, lines)

    def _ambiguous(self, node: str, lines: Lines) -> Lines:
        return [f"# {node} is a blank node, and other blank nodes may fit this description.", *lines]

    def _ranked(self, nodes: Ranked, node: str, score: str) -> Lines:
        best, worst, beats = ("max", "min", ">=") if nodes.descending else ("min", "max", "<=")
        last = self._variable("cut")
        if nodes.skip == 0 and nodes.take == 1:
            lines = _group(self._aggregate(best, nodes.source, nodes.measure, last))
            return [*lines, *self._scores(nodes.source, nodes.measure, node, score), f"FILTER({score} = {last})"]

        def best_scores(owner: str, result: str) -> Lines:
            value = self._variable("score")
            body = self._scores(nodes.source, nodes.measure, owner, value)
            return _group(_select(f"{owner} ({_AGGREGATES[best]}({value}) AS {result})", body, f"GROUP BY {owner}"))

        if nodes.skip:
            window = f"{_order(nodes, last)} OFFSET {nodes.skip} LIMIT {nodes.take}"
            cut = _select(f"DISTINCT {last}", best_scores(self._variable("x"), last), window)
        else:
            top = self._variable("score")
            leaders = _select(top, best_scores(self._variable("x"), top), f"{_order(nodes, top)} LIMIT {nodes.take}")
            cut = _select(f"({_AGGREGATES[worst]}({top}) AS {last})", _group(leaders))
        return [*_group(cut), *best_scores(node, score), f"FILTER({score} {'=' if nodes.skip else beats} {last})"]

    # Measures.

    def _values(self, node: str, measure: Measure, value: str) -> tuple[str, Lines]:
        """The variable for the literals that hold a node's numbers or dates, and lines that read them as `value`."""
        literal = self._variable("value") if measure.path else node
        read = read_date if measure.scale == "date" else read_number
        return literal, self._path(node, measure.path, literal) + read(literal, value)

    def _scores(self, nodes: NodeSet, measure: Measure, node: str, score: str, once: bool = False) -> Lines:
        """Lines that pair each node with its scores: `once` for each literal, however many paths lead to it."""
        lines = self._set(nodes, node)
        if measure.scale != "count":
            literal, values = self._values(node, measure, score)
            columns = " ".join(dict.fromkeys((node, literal, score)))
            return _group(_select(f"DISTINCT {columns}", lines + values)) if once else lines + values
        counted = self._variable("x")
        if measure.path:
            found = self._path(node, measure.path, counted)
        else:
            found = [*self._set(nodes, node), f"BIND({node} AS {counted})"]
        if measure.among:
            found += self._set(measure.among, counted, bound=True)
        projection = f"{node} (COUNT(DISTINCT {counted}) AS {score})"
        return _group(_select(projection, lines + _block("OPTIONAL", found), f"GROUP BY {node}"))

    def _aggregate(self, function: str, nodes: NodeSet, measure: Measure, result: str) -> Lines:
        score = self._variable("score")
        body = self._scores(nodes, measure, self._variable("x"), score, once=function in ("sum", "average"))
        if function == "average" and measure.scale != "number":
            score = f"xsd:double({score})"
        # Without HAVING, SPARQL makes the sum and the average of nothing zero.
        having = "HAVING (COUNT(*) > 0)" if function in ("sum", "average") else ""
        return _select(f"({_AGGREGATES[function]}({score}) AS {result})", body, having)

    # Conditions on a variable that earlier lines bind to nodes of `scope`.

    def _meets(self, scope: NodeSet, node: str, condition: Condition) -> Lines:
        if lines := self._pattern(node, condition):
            return lines
        match condition:
            case Reaches((), target):
                return self._set(target, node, bound=True) if target else []
            case Compare():
                return self._compare(scope, node, condition)
            # The standard leaves open what a subquery means inside EXISTS, so these repeat the scope instead.
            case Not(inner) if _has_subquery(inner):
                return _block("MINUS", self._set(Where(scope, inner), node))
            case AnyOf(choices) if _has_subquery(condition):
                return _union([self._set(Where(scope, choice), node) for choice in choices])
            case _:
                return self._filter(self._test(scope, node, condition))

    def _pattern(self, node: str, condition: Condition) -> Lines:
        """The condition as one chain of triples, which an engine can start from either end; empty if it is none."""
        match choices_of(condition):
            case [Reaches(path, target)] if path:
                end, lines = self._end(target)
                return lines + self._path(node, path, end)
            case [Within(path, onwards, target)]:
                (end, lines), part = self._end(target), self._variable("x")
                return [*lines, self._triple(part, onwards, end, "*"), *self._path(node, path, part)]
        return []

    def _compare(self, scope: NodeSet, node: str, condition: Compare) -> Lines:
        measure, value = condition.measure, self._variable(condition.measure.scale)
        counts = measure.scale == "count"
        lines = self._scores(scope, measure, node, value) if counts else self._values(node, measure, value)[1]
        if isinstance(condition.bound, Statistic):
            bounds = [self._variable("bound")]
            function, others = condition.bound.function, condition.bound.nodes
            lines += _group(self._aggregate(function, others, bound_measure(condition), bounds[0]))
        else:
            bounds = [numeral(condition.bound)]
        if condition.until is not None:
            bounds.append(numeral(condition.until))
        return [*lines, f"FILTER({comparison(condition.comparator, value, bounds, '&&', '||')})"]

    def _test(self, scope: NodeSet, node: str, condition: Condition) -> Lines:
        """The condition as an expression, which may run over several lines."""
        match condition:
            case Reaches((), Named(given)):
                return self._is_one_of(node, given)
            case Not(Reaches((), Named()) | Not() | AnyOf() as inner):
                return _around("!(", self._test(scope, node, inner), ")")
            case Not(inner):
                return _block("NOT EXISTS", self._meets(scope, node, inner))
            case AnyOf(choices):
                return _either([self._test(scope, node, choice) for choice in choices])
            case _:
                return _block("EXISTS", self._meets(scope, node, condition))

    def _is_one_of(self, node: str, given: Sequence[Node]) -> Lines:
        tests = []
        for one in given:
            if self._is_blank(one):
                tests.append(_block("EXISTS", self._described(node, one)))
            else:  # Not `=`, which takes 1 and 1.0 for the same.
                tests.append([f"sameTerm({node}, {self._constant(one)})"])
        return _either(tests)

    @staticmethod
    def _filter(expression: Lines) -> Lines:
        return _around("FILTER(", expression, ")")


def _around(before: str, lines: Lines, after: str) -> Lines:
    lines = [before + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + after]


def _either(tests: Sequence[Lines]) -> Lines:
    lines = [line for index, test in enumerate(tests) for line in _around("  || " if index else "", test, "")]
    return lines or ["false"]


def _order(nodes: Ranked, score: str) -> str:
    return f"ORDER BY DESC({score})" if nodes.descending else f"ORDER BY {score}"
