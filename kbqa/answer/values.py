"""Nodes and outcomes as the values that callers see."""

from kbqa.answer.results import Value
from kbqa.names import local_name
from kbqa.store.protocol import KnowledgeBase, NodeInfo, Outcome
from kbqa.terms import RDF, XSD, TermKind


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
    return tuple(as_value(info[node]) for node in outcome.nodes)
