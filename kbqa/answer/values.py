"""Nodes and outcomes as the values that callers see."""

from kbqa.answer.results import Value
from kbqa.names import local_name
from kbqa.plan import Edge
from kbqa.store.protocol import KnowledgeBase, NodeInfo, Outcome
from kbqa.terms import RDF, XSD, Node, TermKind

_CELLS_SHOWN = 5
_CELL_LENGTH = 80


def as_value(info: NodeInfo) -> Value:
    term = info.term
    if term.kind == TermKind.LITERAL:
        return Value(term.value, term.value, term.datatype or (RDF + "langString" if term.language else XSD + "string"))
    if term.kind == TermKind.BLANK:
        return Value(f"_:{term.value}", info.label or "(unnamed)")
    return Value(term.value, info.label or local_name(term.value))


def answer_values(kb: KnowledgeBase, outcome: Outcome) -> tuple[Value, ...]:
    value = outcome.value
    if isinstance(value, bool):
        return (Value(str(value).lower(), "yes" if value else "no", XSD + "boolean"),)
    if value is not None:
        whole = float(value).is_integer()
        # Fifteen digits are all that a sum of doubles has.
        text = str(int(value)) if whole else f"{value:.15g}"
        return (Value(text, text, XSD + ("integer" if whole else "double")),)
    info = kb.info(outcome.nodes)
    sketches = _sketches(kb, [node for node in outcome.nodes if info[node].label is None])
    return tuple(as_value(info[node]._replace(label=sketches.get(node, info[node].label))) for node in outcome.nodes)


def _sketches(kb: KnowledgeBase, unnamed: list[Node]) -> dict[Node, str]:
    """A table's row that has no name is shown by its class and a few of its cells: `route (Oslo, Bergen, 202)`."""
    typing = kb.find([RDF + "type"]).get(RDF + "type") if unnamed else None
    types = kb.follow(unnamed, Edge(typing), 1) if typing is not None else {}
    if not types:
        return {}
    hidden = {typing, *kb.find(kb.hints().hide).values()}
    cells = {
        node: {
            edge.relation: others[0] for edge, others in edges.items() if not (edge.inverse or edge.relation in hidden)
        }
        for node, edges in kb.edges(types, 1).items()
    }
    info = kb.info({node for own in cells.values() for pair in own.items() for node in pair}.union(*types.values()))
    sketches = {}
    for node, own in cells.items():
        ranked = sorted(
            (info[o].term.kind == TermKind.LITERAL, info[p].term.value, info[o].label) for p, o in own.items()
        )
        if shown := [label for *_, label in ranked if label and len(label) <= _CELL_LENGTH][:_CELLS_SHOWN]:
            sketches[node] = f"{as_value(info[types[node][0]]).label.replace('_', ' ')} ({', '.join(shown)})"
    return sketches
