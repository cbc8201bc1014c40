"""Noun phrases, and the clauses that tie one thing to another, each built together with its moves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from kbqa.training.compose.draft import Draft, Moves, UnsayableError
from kbqa.training.compose.english import BE, HAVE, Verb, agreeing, article, inflected, plural
from kbqa.training.compose.schema import Arc, Kind, Node, Path
from kbqa.training.script import ScriptMove


@dataclass
class Phrase:
    """A noun phrase. `moves` reach its `nodes`; `filters`, if it has any, tell them from the rest of their kind."""

    text: str
    kind: Kind
    nodes: list[Node]
    moves: Moves
    filters: Moves = ()
    many: bool = False
    # 0 for a name, 1 for a phrase that can still take a possessive, 2 for one that ends in a modifier.
    weight: int = 0
    # The entity that a chain began at, and the arc that it took last.
    origin: Node | None = None
    via: Arc | None = None


@dataclass
class Clause:
    """Something said of a thing, in each of the forms that English has for it."""

    predicate: Verb
    holds: Callable[[Node], bool]
    # Moves that narrow a set to what the clause holds of, and moves that start from just that.
    filters: Moves = ()
    start: Moves = ()
    # Words for after the noun, before it, and in its place (singular and plural).
    tail: str = ""
    before: str = ""
    head: tuple[str, str] | None = None
    # The thing is the `role` of `other`, and `other` `gapped`s it.
    other: Phrase | None = None
    role: str = ""
    gapped: Verb | None = None
    # The arc from the thing to `other`, and whether `start` also reaches things of other kinds.
    arc: Arc | None = None
    strays: bool = False
    # The last arc of a clause that goes out and comes back.
    returns_by: Arc | None = None
    # "by population", for after a superlative adjective.
    by: str = ""


def follow(path: Path) -> ScriptMove:
    return ScriptMove("follow", path)


def prefixed(path: Path, filters: Moves) -> Moves:
    """`filters` as tested from one relation further away, or nothing if a path would grow too long."""
    if any(len(path + move.path) > 3 for move in filters):
        return ()
    return tuple(move if move.op == "or" else replace(move, path=path + move.path) for move in filters)


def possessive(text: str, many: bool = False) -> str:
    return text + ("'" if many and text.endswith("s") else "'s")


def of(draft: Draft, noun: str, owner: Phrase, before: str = "") -> tuple[str, int]:
    """An of-phrase or a possessive, and its weight."""
    quoted = owner.text[-1] in "\"'"
    if owner.weight < 2 and not (quoted or owner.kind.is_value) and draft.chance(0.35 if owner.weight == 0 else 0.25):
        return f"{possessive(owner.text, owner.many)} {before}{noun}", 1
    return f"the {before}{noun} {'for' if owner.kind.is_value or draft.chance(0.04) else 'of'} {owner.text}", 2


def name(draft: Draft, kind: Kind, node: Node, classed: float = 0.16) -> Phrase:
    """A node by its name, with the class word beside it with probability `classed`."""
    label = node.label
    if not label:
        raise UnsayableError
    if kind.is_person and draft.chance(0.04):
        surname = label.rpartition(" ")[2]
        if len(surname) > 3 and surname.isalpha() and sum(surname in other.label for other in kind.members) == 1:
            label = surname
    text, span = draft.mark(label)
    if draft.chance(0.2 if kind.name_path or node.iri is None else 0.05):
        text = draft.say("\"{}\"|'{}'", text)
    if draft.chance(classed):
        if kind.is_value:
            forms = "the {0} {1}|the {1} {0}|{0} {1}" if kind.naming == "value" else "{0} {1}|the {0} {1}"
        elif kind.is_person:
            forms = "the {0} {1}|{0} {1}|the {0} named {1}|the {0} called {1}"
        else:
            forms = "the {0} {1}|the {0} {1}|the {1} {0}|{0} {1}|the {0} named {1}|the {0} called {1}"
        noun = draft.pick(kind.nouns)
        text = text if noun.lower() in label.lower() else draft.say(forms, noun, text)
    elif kind.naming == "thing" and not label.lower().startswith("the ") and draft.chance(0.2):
        text = f"the {text}"
    moves = (ScriptMove("name", span=span, target=node.iri),)
    filters = (ScriptMove("has", span=span, target=node.iri, variant="is"),)
    return Phrase(text, kind, [node], moves, filters, origin=node)


def _predicates(draft: Draft, arc: Arc, other: Phrase) -> tuple[list[Verb], list[str]]:
    """Ways to say that `arc` leads to `other`: as predicates, and as words after a noun."""
    text = other.text
    verbs = [verb.then(text) for verb in arc.verbs]
    # A bare preposition is how people most often put it: "books by", "towns in".
    brief = [full for verb, full in zip(arc.verbs, verbs, strict=True) if verb.base == "be" and len(verb.rest) < 7]
    predicates, tails = verbs * 3 + brief * 6, []
    if arc.nouns:
        noun = inflected(draft.pick(arc.nouns), other.many)
        # With the class word beside the name, "has the author the writer X" would stutter.
        classed = any(f"{word} " in text or text.endswith(word) for word in arc.target.nouns)
        one_of_several = arc.many and not other.many and not arc.target.is_value
        its = "their" if arc.source.is_person else agreeing("its", "their")
        if one_of_several:
            had = draft.say("{0} as {1}|{0} as {1}|{0} among {2} {3}", text, article(noun), its, plural(noun))
        elif classed and noun in text:
            had = text
        else:
            forms = "{1} as {0}|{1} as the {0}|{1} as {2} {0}" + "|the {0} {1}|{0} {1}" * (0 if classed else 2)
            had = draft.say(forms, noun, text, its)
        if other.weight == 0:
            predicates += [HAVE.then(had)] * (1 if verbs or one_of_several else 3)
            if not classed and (not one_of_several or draft.chance(0.3)):
                tails.append(f"whose {noun} {BE.finite(other.many)} {text}")
        elif not verbs and not arc.back.nouns:
            predicates.append(HAVE.then(f"{text} as {noun}"))
    if arc.back.nouns:
        noun = draft.pick(arc.back.nouns)
        role = agreeing(article(noun) if arc.back.many else f"the {noun}", plural(noun))
        predicates += [BE.then(f"{role} of {text}")] * 2
    if not predicates and arc.plain:
        predicates.append(HAVE.then(text))
    return predicates, tails


def relate(draft: Draft, arc: Arc, other: Phrase) -> Clause:
    """The clause that holds of whatever `arc` leads from to `other`."""
    back, ends = arc.back, set(other.nodes)
    predicates, tails = _predicates(draft, arc, other)
    clause = Clause(
        draft.pick(predicates),
        lambda node: not ends.isdisjoint(arc.reach.get(node, ())),
        prefixed(arc.path, other.filters),
        (*other.moves, follow(back.path)) if other.moves else (),
        other=other,
        arc=arc,
        strays=not back.straying.isdisjoint(ends),
    )
    if tails and draft.chance(0.2 if arc.verbs else 0.4):
        clause.tail = draft.pick(tails)
    # A long subject strands its verb too far from the gap.
    wieldy = len(other.text) < 60 or not (arc.verbs or back.nouns)
    if back.verbs and wieldy and draft.chance(len(back.verbs) / (len(back.verbs) + 0.8 * len(arc.verbs))):
        clause.gapped = draft.pick(back.verbs)
    if back.nouns:
        clause.role = draft.pick(back.nouns)
    elif back.plain and draft.chance(0.5):
        clause.role = draft.pick(arc.source.nouns)
    return clause


def relate_to_name(draft: Draft, arc: Arc, node: Node) -> Clause:
    """As `relate`, with the forms that only a name allows: "jazz albums", "which mammals"."""
    other = name(draft, arc.target, node)
    # A name can modify a noun too ("Lisbon museums") where only one relation could be meant.
    compound = arc.plain and not arc.many and not arc.target.is_value and arc.back.many and len(node.label) < 16
    if not draft.chance(0.6 if set(arc.flags) & set("~an") else 0.07 * compound):
        return relate(draft, arc, other)
    text, span = draft.mark(node.label)
    other = replace(
        other,
        text=text,
        moves=(replace(other.moves[0], span=span),),
        filters=(replace(other.filters[0], span=span),),
    )
    clause = relate(draft, arc, other)
    clause.tail, clause.gapped, clause.role = "", None, ""
    if "n" in arc.flags:
        # Both numbers carry the same mark, and only one of them ends up in the question.
        clause.head = text, text.replace(node.label, plural(node.label))
        clause.predicate = BE.then(agreeing(article(text), clause.head[1]))
        return clause
    clause.before = text
    if "a" in arc.flags:
        clause.predicate = BE.then(text)
    return clause


def negated(clause: Clause) -> Clause:
    """The opposite of a clause that is one `has`, or `has` moves joined by "or"."""
    filters = tuple(replace(move, variant="not") for move in clause.filters if move.op != "or")
    head, copula, rest = clause.tail.partition(" is ")
    return Clause(
        clause.predicate.negative(),
        lambda node: not clause.holds(node),
        filters,
        tail=f"{head} is not {rest}" if copula else "",
        other=clause.other,
        gapped=clause.gapped.negative() if clause.gapped else None,
        arc=clause.arc,
    )


def paired(draft: Draft, arc: Arc, first: Node, second: Node, both: bool) -> Clause:
    """A clause about either or both of two names."""
    one, two = (name(draft, arc.target, node, classed=0) for node in (first, second))
    text = draft.say("both {} and {}|{} and {}" if both else "{} or {}|{} or {}|either {} or {}", one.text, two.text)
    filters = one.filters + (() if both else (ScriptMove("or"),)) + two.filters
    clause = relate(draft, arc, Phrase(text, arc.target, [first, second], (), filters, many=both))
    clause.role = ""
    if both:
        clause.tail = ""
        clause.holds = lambda node: {first, second} <= set(arc.reach.get(node, ()))
        clause.start = (*one.moves, follow(arc.back.path), clause.filters[1]) if not clause.strays else ()
    return clause


def sharing(draft: Draft, arc: Arc, other: Phrase) -> Clause:
    """Out along `arc` and back again, as in "with the same author as X"."""
    shared = arc.follow(other.nodes)
    ends = set(arc.back.follow(shared)) - set(other.nodes)
    verbs = [verb for verb in arc.verbs if not verb.rest.endswith(" as")]
    predicates = [verb.then(f"the same {draft.pick(arc.target.nouns)} as {other.text}") for verb in verbs]
    for noun in arc.nouns or (arc.target.nouns[:1] if arc.plain else ()):
        predicates += [
            HAVE.then(f"the same {noun} as {other.text}"),
            Verb("share").then(
                draft.say("{0} with {2}|the same {1} as {2}|the {1} of {2}", article(noun), noun, other.text)
            ),
        ]
        if arc.many:
            predicates.append(HAVE.then(f"{article(noun)} in common with {other.text}"))
    return Clause(
        draft.pick(predicates),
        ends.__contains__,
        start=(*other.moves, follow(arc.path), follow(arc.back.path)),
        other=other,
        role=draft.pick(arc.fellows) if arc.fellows else "",
        strays=not arc.back.straying.isdisjoint(shared),
        returns_by=arc.back,
    )
