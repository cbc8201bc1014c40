"""The SPARQL compiler, for queries that an engine runs and nobody reads."""

from collections.abc import Sequence

from kbqa.errors import TooMuchWork
from kbqa.plan import Condition, Edge, Follow, Named, NodeSet, Ranked, Step
from kbqa.store.endpoint.reader import Reader
from kbqa.store.plan_sparql import Compiler, Lines
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import Node, Term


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
    def __init__(self, kb: KnowledgeBase, reader: Reader, seconds: float) -> None:
        super().__init__(kb, reader)
        self._seconds = seconds

    def _is_blank(self, node: Node) -> bool:
        return False

    def _constant(self, node: Node) -> str:
        return self._reader.constant(node)
