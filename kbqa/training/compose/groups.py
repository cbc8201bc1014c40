"""Groups: the things of one kind that meet some clauses, as moves, as a noun phrase and as a wh-question."""

import re
from dataclasses import dataclass, field, replace

from kbqa.training.compose.draft import Draft, Moves, UnsayableError
from kbqa.training.compose.english import article, inflected
from kbqa.training.compose.phrases import Clause, Phrase, follow, of
from kbqa.training.compose.schema import Kind, Node, reverse
from kbqa.training.script import ScriptMove

_LOCATIVE = ("in", "at")
# Verbs that say too little for a bare "what" to stand in for the class word.
_VAGUE = re.compile(
    r"belongs|comes|came|lies|has|contains|includes|falls|is (in|on|at|for|from|marked|linked|associated)\b"
)


@dataclass
class Group:
    kind: Kind
    noun: str
    clauses: list[Clause]
    moves: Moves
    nodes: list[Node]
    # Whether the moves need no class, so that the question may do without the class word.
    classless: bool
    joiner: str = "and"
    # A superlative, and the cardinal of a top-k.
    ranking: Clause | None = None
    top: str = ""
    # "other", for a chain that has come back along its own relation.
    adjectives: list[str] = field(default_factory=list)


def everything(draft: Draft, kind: Kind, noun: str = "", uses: Moves = ()) -> Moves:
    """Moves that start from all of a kind. With no class for it, a relation that the question mentions stands in."""
    if kind.iri:
        return (ScriptMove("class", target=kind.iri),)
    if draft.typed:
        owner = draft.pick(kind.arcs)
        if len(kind.arcs) > 1 and not any(move.path == owner.path for move in uses):
            raise UnsayableError
        return (*everything(draft, owner.target), follow(owner.back.path))
    # A measure does not tell the kind apart if another kind has one by the same name.
    nouns = {noun for measure in kind.measures if uses and measure.path == uses[0].path for noun in measure.words.nouns}
    others = (measure for other in draft.kinds if other is not kind for measure in other.measures)
    ambiguous = any(not nouns.isdisjoint(measure.words.nouns) for measure in others)
    for arc in kind.arcs:
        tested = any(move.op == "some" and move.path == arc.path for move in uses)
        covers = len(arc.reach) >= (0.6 if ambiguous else 0.85) * len(kind.members)
        if noun in arc.back.nouns and arc.target is not kind and covers and not tested:
            return (ScriptMove("ends", arc.back.path[-1:]),)
    if ambiguous or not uses or any(move.op == "or" or move.variant == "not" for move in uses):
        raise UnsayableError
    return (ScriptMove("ends", reverse(uses[0].path[:1])),)


def select(
    draft: Draft,
    kind: Kind,
    clauses: list[Clause],
    from_name: float = 0.65,
    joiner: str = "and",
    later: Moves = (),
) -> Group:
    """The members of `kind` that meet `clauses`. `later` are the moves that will come next, if they are known."""
    nodes = kind.members
    if joiner == "or":
        nodes = [node for node in nodes if any(clause.holds(node) for clause in clauses)]
    else:
        for clause in clauses:
            nodes = list(filter(clause.holds, nodes))
    stated = kind
    if kind.subkinds and nodes and not (clauses and clauses[0].head) and draft.chance(0.35):
        witness = draft.pick(nodes)
        stated = next((subkind for subkind in kind.subkinds if witness in subkind.members), kind)
        nodes = [node for node in nodes if node in stated.members]
    noun = draft.pick(stated.nouns)
    needed = [clause for clause in clauses if not clause.filters]
    starters = needed or [clause for clause in clauses if clause.start]
    if len(needed) > 1 or (needed and (not needed[0].start or joiner == "or")):
        raise UnsayableError
    first = None
    if starters and joiner == "and" and (needed or not draft.typed or draft.chance(from_name)):
        first = starters[0]
    rest = [clause.filters for clause in clauses if clause is not first]
    filters = tuple(move for moves in rest for move in (*moves, *[ScriptMove("or")] * (joiner == "or")))
    filters = filters[: -1 if joiner == "or" else None]
    if first is None:
        return Group(
            kind, noun, clauses, everything(draft, stated, noun, filters + later) + filters, nodes, False, joiner
        )
    mixed = first.strays or (stated is not kind and not set(filter(first.holds, kind.members)) <= set(stated.members))
    if mixed and not stated.iri:
        raise UnsayableError
    typing = (ScriptMove("type", target=stated.iri),) * mixed
    return Group(kind, noun, clauses, first.start + typing + filters, nodes, not mixed and stated is kind)


def ranked(group: Group, ranking: Clause) -> Group:
    nodes = list(filter(ranking.holds, group.nodes))
    return replace(group, ranking=ranking, moves=group.moves + ranking.filters, nodes=nodes)


def _relative(draft: Draft, kind: Kind, clause: Clause, many: bool, full: bool = False) -> str:
    """A clause as words after a noun; with `full`, not as a reduced relative."""
    if clause.tail:
        return clause.tail
    other = clause.other
    if clause.gapped and other and other.weight < 2:
        verb, preposition = clause.gapped.split()
        if preposition in _LOCATIVE and kind.naming == "place" and verb.rest + verb.base != "be" and draft.chance(0.5):
            return f"where {other.text} {verb.finite(other.many)}"
        if preposition and draft.chance(0.2):
            return f"{preposition} {'whom' if kind.is_person else 'which'} {other.text} {verb.finite(other.many)}"
        pronoun = draft.say("that|who|whom|that|" if kind.is_person else "that|that|that|which|")
        return f"{pronoun or 'that' * full} {other.text} {clause.gapped.finite(other.many)}"
    reduced = clause.predicate.reduced(many)
    if reduced and not full and draft.chance(0.7):
        return reduced
    return f"{draft.say('who|who|that' if kind.is_person else 'that|that|which')} {clause.predicate.finite(many)}"


def _relatives(draft: Draft, group: Group, clauses: list[Clause], many: bool) -> str:
    text, previous, subjective = "", "", False
    for clause in clauses:
        words = _relative(draft, group.kind, clause, many, full=bool(previous) and draft.chance(0.5))
        if previous and (group.joiner == "or" or clause is not group.ranking):
            finite = previous.startswith(("that ", "which ", "who ", "whose "))
            if finite and subjective and not clause.gapped and not previous.startswith("whose") and draft.chance(0.8):
                words = f"{_joiner(draft, group, clause)} {clause.predicate.finite(many)}"
            elif finite or group.joiner == "or" or words.split()[0] == previous.split()[0] or draft.chance(0.3):
                words = f"{_joiner(draft, group, clause)} {words}"
        text, previous, subjective = f"{text} {words}", words.strip(), not clause.gapped
    return text


def _joiner(draft: Draft, group: Group, clause: Clause) -> str:
    return "but" if group.joiner == "and" and clause.predicate.negated and draft.chance(0.5) else group.joiner


def is_circular(group: Group, clause: Clause) -> bool:
    """Whether the clause would read like "the code that is the code of X"."""
    if clause.gapped or not clause.role or clause.predicate.base != "be" or " of " not in clause.predicate.rest:
        return False
    return group.kind.is_value or group.noun in clause.predicate.rest.partition("\x03")[0]


def _nominal(group: Group, clauses: list[Clause], many: bool) -> tuple[str, list[Clause]]:
    """The noun with what goes before it, and the clauses that remain to be said."""
    noun, first = inflected(group.noun, many), clauses[0] if clauses and group.joiner == "and" else None
    if first and (first.head or first.before):
        return first.head[many] if first.head else f"{first.before} {noun}", clauses[1:]
    return noun, clauses


def noun_phrase(draft: Draft, group: Group, many: bool, determiner: str = "the", with_role: float = 0.6) -> Phrase:
    """The group as a noun phrase. Its determiner may also be "a" or empty."""
    noun, clauses = _nominal(group, group.clauses, many)
    before = "".join(f"{word} " for word in (group.top, *group.adjectives) if word)
    ranking, last = group.ranking, []
    if ranking and ranking.before:
        before += f"{ranking.before} "
    elif ranking:
        last = [ranking]
    first = group.clauses[0] if group.clauses else None
    owner = first.other if first and first.role and group.joiner == "and" else None
    if first and is_circular(group, first):
        with_role = 1
    if first and owner and (group.classless or first.role == group.noun) and draft.chance(with_role):
        noun, clauses = inflected(first.role, many), group.clauses[1:]
        if determiner == "the" and not clauses and not last and not (ranking and ranking.by):
            text, weight = of(draft, noun, owner, before)
            return _phrase(group, text, many, weight)
        text, weight = f"{before}{noun} of {owner.text}", 2
    else:
        if group.kind.is_person and group.classless and noun.startswith(group.noun[:-1]) and draft.chance(0.3):
            noun = inflected("person", many)
        text, weight = before + noun, 1
    clauses = clauses + last
    if len(clauses) == 2 and last and last[0].predicate.base == "have" and draft.chance(0.3):
        clauses.reverse()
    text += _relatives(draft, group, clauses, many)
    if ranking and ranking.by:
        text, weight = f"{text} {ranking.by}", 2
    if group.adjectives and determiner.endswith(("distinct", "different")):
        determiner = "the"
    text = article(text) if determiner == "a" else f"{determiner} {text}".lstrip()
    return _phrase(group, text, many, 2 if clauses else weight)


def _phrase(group: Group, text: str, many: bool, weight: int) -> Phrase:
    phrase = Phrase(text, group.kind, group.nodes, group.moves, many=many, weight=weight)
    if len(group.clauses) == 1:
        clause = group.clauses[0]
        phrase.origin = clause.other.origin if clause.other else None
        phrase.via = clause.arc.back if clause.arc else clause.returns_by
        # Seen from further away, only one positive test of one node still means the same.
        plain = len(clause.filters) == 1 and clause.filters[0].variant != "not" and clause.filters[0].span
        counts = clause.arc and not clause.other
        if plain and not counts and not group.ranking and not clause.strays and group.noun in group.kind.nouns:
            phrase.filters = clause.filters
    return phrase


def wh_question(draft: Draft, group: Group, many: bool, counting: bool = False) -> str:
    """As in "which books did X write", with the group's last clause as the main one."""
    clauses = group.clauses + ([group.ranking] if group.ranking else [])
    if not clauses:
        raise UnsayableError
    *others, main = clauses
    noun, others = _nominal(group, others, many)
    first = group.clauses[0] if group.clauses else main
    if others and first.role and first.other and group.classless and group.joiner == "and" and draft.chance(0.5):
        noun, others = f"{inflected(first.role, many)} of {first.other.text}", group.clauses[1:]
        others = others if group.ranking else others[:-1]
    noun = " ".join(word for word in (group.top, *group.adjectives, noun) if word)
    wh = f"{'how many' if counting else draft.say('which|what')} {noun}"
    if others and not group.ranking and (group.joiner == "or" or draft.chance(0.4)):
        said = ", ".join(clause.predicate.finite(many) for clause in others)
        return f"{wh} {said} {_joiner(draft, group, main)} {main.predicate.finite(many)}"
    alone = len(clauses) == 1 and not counting and not group.top
    person = group.kind.is_person
    vague = not person and _VAGUE.match((main.gapped or main.predicate).finite())
    if alone and person and group.classless and main.tail.startswith("whose") and draft.chance(0.5):
        return main.tail
    if alone and group.classless and not vague and draft.chance(0.7 if person else 0.3):
        wh = ("who" if person else "what") + " else" * bool(group.adjectives)
        many = False
    wh += _relatives(draft, group, others, many)
    if main.gapped and main.other:
        return _gapped_question(draft, group, main, wh, alone)
    if main.tail.startswith("whose") and main.other and alone and not main.predicate.negated and draft.chance(0.3):
        noun, _, rest = main.tail.removeprefix("whose ").partition(" is ")
        if rest:
            return f"{rest} is the {noun} of {wh}"
    return f"{wh} {main.predicate.finite(many)}"


def _gapped_question(draft: Draft, group: Group, clause: Clause, wh: str, alone: bool) -> str:
    """A question whose wh-phrase is the object: fronted, with or without its preposition, or left in place."""
    assert clause.gapped and clause.other
    whole, subject, many = clause.gapped, clause.other.text, clause.other.many
    verb, preposition = whole.split()
    also = "also " if group.adjectives and whole.base != "be" and not whole.negated else ""
    place = group.kind.naming == "place" or (clause.arc and "@" in clause.arc.back.flags)
    if alone and place and group.classless and preposition in (*_LOCATIVE, "from") and draft.chance(0.5):
        return f"where {(whole if preposition == 'from' else verb).inverted(subject, many)}"
    if draft.chance(0.3 if also else 0.1):
        wh = wh.replace(" other", "").replace(" else", "") if also else wh
        return f"{subject} {also}{whole.finite(many)} {wh}"
    if (
        preposition
        and preposition not in ("as", "of")
        and not wh.startswith("what else")
        and wh != "what"
        and draft.chance(0.25)
    ):
        return f"{preposition} {'whom' if wh == 'who' else wh} {verb.inverted(subject, many)}"
    return f"{wh} {whole.inverted(subject, many)}"
