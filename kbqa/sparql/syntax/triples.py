"""The grammar of triple patterns. Property paths become joins, unions and `Repeat`s, as the standard defines them."""

from collections.abc import Callable
from itertools import pairwise

from kbqa.sparql.syntax.tokens import Tokens
from kbqa.sparql.syntax.tree import Group, Pattern, Repeat, Slot, Triple, Union
from kbqa.terms import RDF, Term, TermKind

_TYPE, _FIRST, _REST, _NIL = (Term(TermKind.IRI, RDF + name) for name in ("type", "first", "rest", "nil"))
_VERB_STARTS = ("variable", "iri", "name", "a", "^", "!", "(")
# A short list of objects after a long path would otherwise multiply into millions.
MAX_PATTERNS = 2_000

# What links a subject to an object.
Path = Callable[[Slot, Slot], list[Pattern]]


class TripleParser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        # Every triple pattern so far, those inside paths too.
        self.triples: list[Triple] = []

    def same_subject(self) -> list[Pattern]:
        parts: list[Pattern] = []
        subject = self._node(parts, "a triple pattern or '}'")
        if not parts or self._tokens.at(*_VERB_STARTS):
            self._properties(subject, parts)
        return parts

    def _triple(self, subject: Slot, predicate: Slot, end: Slot, excluded: tuple[Term, ...] = ()) -> Triple:
        if len(self.triples) == MAX_PATTERNS:
            raise self._tokens.error(f"there are more than {MAX_PATTERNS:,} triple patterns")
        self.triples.append(Triple(subject, predicate, end, excluded))
        return self.triples[-1]

    def _link(self, predicate: Slot) -> Path:
        return lambda subject, end: [self._triple(subject, predicate, end)]

    def _properties(self, subject: Slot, parts: list[Pattern]) -> None:
        tokens = self._tokens
        while True:
            path = self._link(tokens.variable()) if tokens.at("variable") else self._alternatives()
            while True:
                inner: list[Pattern] = []
                parts += path(subject, self._node(inner, "an object")) + inner
                if not tokens.accept(","):
                    break
            if not tokens.at(";"):
                return
            while tokens.accept(";"):
                pass
            if not tokens.at(*_VERB_STARTS):
                return

    def _node(self, parts: list[Pattern], what: str) -> Slot:
        tokens = self._tokens
        if tokens.at("variable"):
            return tokens.variable()
        if token := tokens.accept("blank"):
            return f"#{token.text}"
        if tokens.at("["):
            node = tokens.fresh()
            with tokens.inside("[", "]"):
                if not tokens.at("]"):
                    self._properties(node, parts)
            return node
        if not tokens.at("("):
            return tokens.constant(what)
        cells: list[Slot] = []
        with tokens.inside("(", ")"):
            while not tokens.at(")"):
                cells.append(tokens.fresh())
                parts.append(self._triple(cells[-1], _FIRST, self._node(parts, "a list's item or ')'")))
        cells.append(_NIL)
        parts += (self._triple(cell, _REST, rest) for cell, rest in pairwise(cells))
        return cells[0]

    def _alternatives(self) -> Path:
        paths = [self._sequence()]
        while self._tokens.accept("|"):
            paths.append(self._sequence())
        return _either(paths)

    def _sequence(self) -> Path:
        paths = [self._step()]
        while self._tokens.accept("/"):
            paths.append(self._step())

        def joined(subject: Slot, end: Slot) -> list[Pattern]:
            stops = pairwise([subject, *(self._tokens.fresh() for _ in paths[1:]), end])
            return [part for path, ends in zip(paths, stops, strict=True) for part in path(*ends)]

        return joined

    def _step(self) -> Path:
        tokens = self._tokens
        inverse = tokens.accept("^")
        if tokens.accept("!"):
            path = self._negated()
        elif tokens.at("("):
            with tokens.inside("(", ")"):
                path = self._alternatives()
        else:
            path = self._link(self._property())
        if not tokens.at_signed_number() and (modifier := tokens.accept("*", "+", "?")):
            path = self._repeated(path, modifier.kind)
        return _reversed(path) if inverse else path

    def _repeated(self, path: Path, modifier: str) -> Path:
        source, target = self._tokens.fresh(), self._tokens.fresh()
        return lambda subject, end: [Repeat(subject, end, modifier, Group(path(source, target)), source, target)]

    def _property(self) -> Term:
        if not self._tokens.at("a", "iri", "name"):
            raise self._tokens.expected("a property")
        return _TYPE if self._tokens.accept("a") else self._tokens.iri()

    def _negated(self) -> Path:
        tokens = self._tokens
        forwards: list[Term] = []
        backwards: list[Term] = []
        if tokens.at("("):
            with tokens.inside("(", ")"):
                while tokens.accept("|") if forwards or backwards else not tokens.at(")"):
                    (backwards if tokens.accept("^") else forwards).append(self._property())
        else:
            (backwards if tokens.accept("^") else forwards).append(self._property())

        def any_but(excluded: tuple[Term, ...]) -> Path:
            return lambda subject, end: [self._triple(subject, tokens.fresh(), end, excluded)]

        paths = [any_but(tuple(forwards))] if forwards or not backwards else []
        return _either([*paths, _reversed(any_but(tuple(backwards)))] if backwards else paths)


def _reversed(path: Path) -> Path:
    return lambda subject, end: path(end, subject)


def _either(paths: list[Path]) -> Path:
    if len(paths) == 1:
        return paths[0]
    return lambda subject, end: [Union([Group(path(subject, end)) for path in paths])]
