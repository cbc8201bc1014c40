"""Paths with `*`, `+` and `?`, searched breadth first from whichever end is known."""

from collections.abc import Callable, Collection, Iterable, Iterator

from kbqa.sparql.engine.matching import ANY_FACT, Statement
from kbqa.sparql.engine.session import Given, Rows, Session, narrowed
from kbqa.sparql.syntax.tree import Repeat, Slot
from kbqa.terms import Node

_LINK_BYTES, _NODE_BYTES = 50, 250


def repeat(session: Session, path: Repeat, given: Given | None, step: Callable[[Given | None], Rows]) -> Rows:
    def known(slot: Slot) -> set[Node] | None:
        if not isinstance(slot, str):
            return {session.node(slot)}
        values = narrowed(given, [slot])
        return {node for (node,) in values.values} if values else None

    near, far, source, target = path.subject, path.object, path.source, path.target
    starts, ends = known(near), known(far)
    if ends is not None and (starts is None or len(ends) < len(starts)):
        near, far, source, target, starts, ends = far, near, target, source, ends, starts
    links: dict[Node, list[Node]] = {}
    with session.budget.borrowing() as keep:

        def read(nodes: Collection[Node] | None) -> set[Node]:
            """Note the links from these nodes, or from all, and return where they lead."""
            reached = set()
            for batch in session.budget.batches(
                step(None if nodes is None else Given((source,), [(n,) for n in nodes]))
            ):
                before = len(links)
                for row in batch:
                    if nodes is None or row[source] in nodes:
                        links.setdefault(row[source], []).append(row[target])
                        reached.add(row[target])
                keep(_LINK_BYTES * len(batch) + _NODE_BYTES * (len(links) - before))
            return reached

        if starts is None:
            read(None)
            origins: Iterable[Node] = list(links) if path.modifier == "+" else _in_graph(session, None, keep)
        else:
            frontier, seen = starts, set(starts)
            while frontier:
                reached = set().union(
                    *(read({n for (n,) in part}) for part in session.budget.batches((n,) for n in frontier))
                )
                frontier = set() if path.modifier == "?" else reached - seen
                seen |= frontier
                keep(_NODE_BYTES * len(frontier))
            origins = starts
            if path.modifier != "+" and isinstance(near, str) and isinstance(far, str):
                # Between two variables, the path of no steps joins only what the graph holds.
                origins = _in_graph(session, starts, keep)
        for origin in origins:
            session.budget.seconds_left()
            for node in _reach(links, origin, path.modifier):
                if (ends is None or node in ends) and (near != far or node == origin):
                    yield {slot: value for slot, value in ((near, origin), (far, node)) if isinstance(slot, str)}


def _reach(links: dict[Node, list[Node]], origin: Node, modifier: str) -> set[Node]:
    reached = set(links.get(origin, ()))
    waiting = [] if modifier == "?" else list(reached)
    while waiting:
        for node in links.get(waiting.pop(), ()):
            if node not in reached:
                reached.add(node)
                waiting.append(node)
    return reached if modifier == "+" else reached | {origin}


def _in_graph(session: Session, nodes: set[Node] | None, keep: Callable[[int], None]) -> Iterator[Node]:
    """Those of the nodes, or of all, that are the subject or object of a fact."""
    seen: set[Node] = set()
    for end, table in (("s", "spo"), ("o", "ops")):
        if nodes is None:
            found = (row[end] for row in Statement(session, ANY_FACT, None).rows([end], distinct=True))
        elif rest := [node for node in nodes - seen if node >= 0]:
            shown = "".join(f" AND p != {node:d}" for node in session.hidden)
            sql = (
                f"SELECT column1 FROM (VALUES {','.join(f'({node:d})' for node in rest)}) AS given"
                f" WHERE EXISTS (SELECT 1 FROM {table} WHERE {end} = column1{shown})"
            )
            found = (node for (node,) in session.select(sql))
        else:
            return
        for node in found:
            if node not in seen:
                seen.add(node)
                keep(_NODE_BYTES // 2)
                yield node
