"""Turns a scripted question into the choices that the search would have to make on its KB."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kbqa.answer.grammar import Grammar
from kbqa.answer.moves import Move, State
from kbqa.answer.view import View
from kbqa.model.words import Sentence, Span
from kbqa.plan import Edge
from kbqa.terms import TermKind
from kbqa.training.script import Scripted, ScriptMove

_LONGEST_NAME = 8
_UNSURE = -2.0


def every_span(sentence: Sentence) -> Iterator[Span]:
    """All the spans that could be a name, the longest first."""
    keys = sentence.keys
    for size in range(min(_LONGEST_NAME, len(keys)), 0, -1):
        yield from (
            (start, start + size) for start in range(len(keys) - size + 1) if keys[start] and keys[start + size - 1]
        )


def grammar_for(view: View, sentence: Sentence, names: Iterable[Span]) -> Grammar:
    """The grammar as a perfect tagger would set it up, with every other span that names something as a rival."""
    spans = dict.fromkeys(names, 0.0)
    spans |= {span: _UNSURE for span in every_span(sentence) if span not in spans}
    return Grammar(view.sampler, sentence, view.linker.link_spans(sentence, spans))


def replay(view: View, scripted: Scripted) -> tuple[Grammar, list[str | Move]] | None:
    """None if the grammar does not offer one of the script's moves."""
    sentence = Sentence.of(scripted.question)
    named = [move.span for move in scripted.moves if move.span and (move.op in ("name", "has") or move.target)]
    grammar = grammar_for(view, sentence, filter(None, (sentence.span_at(*span) for span in named)))
    choices: list[str | Move] = []
    state: State | None = State()
    pending = list(scripted.moves)
    while pending and state:
        wanted = pending[0]
        choice: str | Move | None
        if state.awaits == "variant":
            choice = wanted.variant
        elif wanted.op in grammar.keywords(state):
            choice = wanted.op
        else:
            fitting = [move for move in grammar.moves(state) if _fits(view, sentence, move, wanted)]
            choice = next(iter(fitting), None)
            if wanted.op == "follow" and len(fitting) > 1:
                choice = _with_class(view, fitting, pending)
            if choice is None and wanted.op == "follow" and len(wanted.path) > 1:
                pending[:1] = [replace(wanted, path=wanted.path[:1]), replace(wanted, path=wanted.path[1:])]
                continue
        if choice is None:
            return None
        choices.append(choice)
        state = grammar.take(state, choice)
        if state and state.awaits in ("operator", "nothing"):
            pending.pop(0)
    return (grammar, choices) if state or choices == ["unsupported"] else None


def _with_class(view: View, fitting: list[Move], pending: list[ScriptMove]) -> Move:
    """A step narrowed to a class takes the place of the script's `type`, and is right too where it drops nothing."""
    for move in fitting:
        if move.members and move.route:
            if pending[1].op == "type" and _class_iri(view, move) == pending[1].target and pending[2].op != "exists":
                del pending[1]
                return move
            if move.members.classes[0] in move.route.target.every_class:
                return move
    return fitting[0]


def _class_iri(view: View, move: Move) -> str:
    assert move.members
    return view.kb.info(move.members.classes[:1])[move.members.classes[0]].term.value


def _fits(view: View, sentence: Sentence, move: Move, wanted: ScriptMove) -> bool:
    if move.op != wanted.op or len(move.edges) != len(wanted.path):
        return False
    for step, (iri, inverse) in zip(move.route.path if move.route else (), wanted.path, strict=True):
        if not any(_is(view, edge, iri, inverse) for edge in (step.edge, *step.also)):
            return False
    span = sentence.span_at(*wanted.span) if wanted.span else None
    if move.quantity:
        return (
            span is not None
            and not wanted.target
            and move.quantity.span[0] < span[1]
            and span[0] < move.quantity.span[1]
        )
    if move.members and not move.route:
        return _class_iri(view, move) == wanted.target
    if move.referent is None:
        return span is None
    terms = [link.info.term for link in move.referent.links]
    if wanted.target is None:
        return move.span == span and terms[0].kind == TermKind.LITERAL
    return move.span == span and any(term.value == wanted.target for term in terms)


def _is(view: View, edge: Edge, iri: str, inverse: bool) -> bool:
    return edge.inverse == inverse and view.schema.relation(edge.relation).iri == iri
