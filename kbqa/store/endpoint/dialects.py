"""The SPARQL compiler, for queries that an engine runs and nobody reads."""

from collections.abc import Callable, Sequence

from kbqa.errors import TooMuchWork
from kbqa.plan import Comparator, Condition, Edge, Follow, Members, Named, NodeSet, Path, Ranked, Reaches, Scale, Step
from kbqa.store.endpoint.reader import NOTHING, Reader
from kbqa.store.format import NUMBER
from kbqa.store.plans.sparql import Compiler, Lines
from kbqa.store.plans.sparql_terms import numeral, string
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node, Term, date_key

_YEAR = date_key(1) - date_key(0)
_ROUNDING = 1e-9


class EngineCompiler(Compiler):
    def __init__(self, kb: KnowledgeBase, reader: Reader) -> None:
        super().__init__(kb)
        self._reader = reader

    def nodes(self, nodes: NodeSet, node: str) -> str:
        return "\n".join(self._set(nodes, node))

    def ranked(self, nodes: Ranked, node: str, score: str) -> str:
        return "\n".join(self._ranked(nodes, node, score))

    def links(self, nodes: Sequence[Node], edge: Edge, condition: Condition) -> str:
        """A pattern for each `?node` of `nodes` with each `?end` of the edge that meets the condition."""
        start = Named(tuple(nodes))
        lines = [*self._set(start, "?node"), *self._path("?node", (Step(edge),), "?end")]
        return "\n".join(lines + self._meets(Follow(start, (Step(edge),)), "?end", condition))

    def _term(self, node: Node) -> Term:
        return self._reader.nodes.term(node)

    def _ambiguous(self, node: str, lines: Lines) -> Lines:
        raise TooMuchWork(f"No query to {self._reader.engine.address} can single out this blank node.")


class VirtuosoCompiler(EngineCompiler):
    """For the plain sets of `stages`."""

    def __init__(self, kb: KnowledgeBase, reader: Reader, with_subclasses: Callable[[Members, Step], Members]) -> None:
        super().__init__(kb, reader)
        self._with_subclasses = with_subclasses

    def ends(self, nodes: NodeSet, path: Path, among: NodeSet | None = None) -> str:
        """A pattern for each `?node` of a set with each `?end` that a path leads to."""
        lines = self._set(nodes, "?node") + self._path("?node", path, "?end")
        return "\n".join(lines + (self._set(among, "?end") if among else []))

    def _is_blank(self, node: Node) -> bool:
        return False

    def _constant(self, node: Node) -> str:
        return self._reader.constant(node)

    def _named(self, node: str, given: Sequence[Node]) -> Lines:
        values = self._reader.values(node, given)
        return [values, f"FILTER({node} != {NOTHING})"] if NOTHING in values else [values]

    def _set(self, nodes: NodeSet, node: str, bound: bool = False) -> Lines:
        # Never as a filter: its `sameTerm` is not to be trusted.
        return super()._set(nodes, node)

    def _open_members(self, members: Members, upwards: Step, node: str) -> Lines:
        classes = self._with_subclasses(members, upwards).classes
        return self._pattern(node, Reaches((members.typing,), Named(classes)))


def coarse_value(scale: Scale) -> tuple[str, str]:
    """A test that `?end` may be a number or date, and then the number or the year. Virtuoso can read no more."""
    if scale == "number":
        return f"isLiteral(?end) && REGEX(STR(?end), {string(NUMBER)})", "xsd:double(STR(?end))"
    return (
        'isLiteral(?end) && REGEX(STR(?end), "^[+-]?[0-9]{1,8}([-+Z]|$)| [0-9]{4}$")',
        'xsd:integer(REPLACE(STR(?end), "^(.* (?=[0-9]{4}$))?[+]?(-?[0-9]+).*$", "$2"))',
    )


def coarse_test(scale: Scale, comparator: Comparator, start: float, end: float) -> str:
    """A filter that keeps at least each `?end` that stands in `comparator` to the period from `start` to `end`."""
    if scale == "count" or comparator == "!=":
        return ""
    test, value = coarse_value(scale)
    if scale == "date":
        start, end = start // _YEAR, end // _YEAR
    slack = max(abs(start), abs(end)) * _ROUNDING
    tests = [f"{value} >= {numeral(start - slack)}"] * (comparator[0] != "<")
    tests += [f"{value} <= {numeral(end + slack)}"] * (comparator[0] != ">")
    return f"FILTER({test}) FILTER({' && '.join(tests)})"
