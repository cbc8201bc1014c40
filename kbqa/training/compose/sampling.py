"""Draws chains, constraints and superlatives from the facts of a world, so that they have answers."""

from dataclasses import replace

from kbqa.training.compose import quantities
from kbqa.training.compose.draft import Draft, UnsayableError
from kbqa.training.compose.english import inflected
from kbqa.training.compose.groups import Group, noun_phrase, ranked, select
from kbqa.training.compose.phrases import (
    Clause,
    Phrase,
    follow,
    name,
    negated,
    of,
    paired,
    relate,
    relate_to_name,
    sharing,
)
from kbqa.training.compose.schema import Arc, Kind, Measure, Node
from kbqa.training.script import ScriptMove

# Repeats set the odds of each sort of clause.
MIXED = ("has",) * 10 + ("compare",) * 6 + ("nested",) * 3 + ("not", "count")
SIMPLE = ("has", "has", "has", "compare")


def arcs_from(kind: Kind, nodes: list[Node], onward: bool = False) -> list[Arc]:
    """The arcs that lead anywhere from `nodes`; with `onward`, only to where a chain can go on."""
    arcs = [arc for arc in kind.arcs if not arc.reach.keys().isdisjoint(nodes)]
    return [arc for arc in arcs if not arc.target.is_value] if onward else arcs


def measure_of(draft: Draft, kind: Kind, nodes: list[Node], ordered: bool = False) -> Measure:
    """A measure that one of `nodes` has; with `ordered`, not a mere identifying number."""
    usable = [measure for measure in kind.measures if not measure.values.keys().isdisjoint(nodes)]
    # Tables are full of keys, which people seldom mention.
    keys = not ordered and draft.chance(0.25)
    return draft.pick([measure for measure in usable if keys or "i" not in measure.words.flags])


def named_thing(draft: Draft, values: float = 0.0) -> Phrase:
    kind = draft.pick(draft.kinds if draft.chance(values) else draft.things)
    return name(draft, kind, draft.pick(kind.members))


def is_many(draft: Draft, group: Group) -> bool:
    """The number that an asker would use, who need not know how many answers there are."""
    arc = group.clauses[0].arc if group.clauses else None
    if len(group.nodes) > 1:
        return draft.chance(0.85)
    return (arc is None or arc.back.many) and draft.chance(0.45)


def step(draft: Draft, phrase: Phrase, arc: Arc) -> Group:
    """What `arc` leads to from `phrase`, less the entity that the chain began at."""
    if phrase.weight == 0 and phrase.kind.is_value:
        clause = relate_to_name(draft, arc.back, phrase.nodes[0])
    else:
        clause = relate(draft, arc.back, phrase)
    group = select(draft, arc.target, [clause], from_name=1)
    if phrase.origin in group.nodes:
        group.nodes = [node for node in group.nodes if node is not phrase.origin]
        clause.filters = ()
        if arc.back is phrase.via and draft.chance(0.55):
            group.adjectives = ["other"]
    if not group.nodes:
        raise UnsayableError
    return group


def _twice(draft: Draft, phrase: Phrase, arc: Arc) -> Group:
    """Two steps in one word, such as "grandchild"."""
    noun, ends = draft.pick(arc.twice), arc.follow(arc.follow(phrase.nodes))
    clause = relate(draft, arc.back, phrase)
    text, _ = of(draft, inflected(noun, len(ends) > 1), phrase)
    clause = Clause(
        clause.predicate._replace(base="be", rest=f" {text}", past=False),
        set(ends).__contains__,
        start=(*phrase.moves, follow(arc.path), follow(arc.path)),
        other=phrase,
        role=noun,
    )
    return select(draft, arc.target, [clause])


def chain(draft: Draft, steps: int, onward: bool = False) -> Group:
    """Where `steps` steps lead from a name; with `onward`, to things that more can be asked about."""
    phrase = named_thing(draft, values=0.25)
    while True:
        last = steps == 1 and not onward
        arcs = arcs_from(phrase.kind, phrase.nodes, onward=not last)
        doubled = [arc for arc in arcs if arc.twice]
        if steps > 1 and doubled and draft.chance(0.15):
            group, steps = _twice(draft, phrase, draft.pick(doubled)), steps - 2
        elif steps > 1 and not phrase.many and not phrase.kind.is_value and draft.chance(0.17):
            arc = draft.pick([arc for arc in arcs_from(phrase.kind, phrase.nodes) if arc.back.many])
            group, steps = select(draft, phrase.kind, [sharing(draft, arc, phrase)]), steps - 2
            group.adjectives = ["other"] * (not group.clauses[0].role and draft.chance(0.2))
        else:
            # Going back makes sense only where the way back branches.
            arcs = [arc for arc in arcs if arc.back is not phrase.via or arc.many]
            back = [arc for arc in arcs if arc.back is phrase.via]
            group, steps = step(draft, phrase, draft.pick(back if back and draft.chance(0.15) else arcs)), steps - 1
        if not group.nodes:
            raise UnsayableError
        if steps == 0:
            return group
        phrase = nested_phrase(draft, group)


def nested_phrase(draft: Draft, group: Group) -> Phrase:
    many = bool(group.top) or (not group.ranking and is_many(draft, group))
    determiner = "" if many and not group.top and draft.chance(0.25) else "the"
    return noun_phrase(draft, group, many, determiner, with_role=0.75)


def _nested(draft: Draft, arc: Arc, node: Node, sort: str) -> Clause:
    """A clause about what `arc` leads to from `node`: "written by authors born in Paris"."""
    inner = select(draft, arc.target, [clause(draft, arc.target, node, sort, [arc.back])], from_name=0.9)
    many = draft.chance(0.55)
    unique = len(inner.nodes) == 1 and inner.clauses[0].start
    phrase = noun_phrase(draft, inner, many and not unique, "the" if unique else "" if many else "a")
    outer = relate(draft, arc, phrase)
    if arc.nouns and phrase.filters and draft.chance(0.3):
        outer.tail = f"whose {draft.pick(arc.nouns)} {inner.clauses[0].predicate.finite()}"
    if phrase.filters and not inner.clauses[0].start and draft.chance(0.6):
        # With no name to start from, the class that is asked about mostly comes first.
        outer.start, outer.role = (), ""
    return outer


def clause(draft: Draft, kind: Kind, node: Node, sort: str, used: list[Arc | None]) -> Clause:
    """A clause of the given sort that holds of `node`, about none of the `used` arcs."""
    if sort == "compare":
        measure = measure_of(draft, kind, [node])
        return quantities.compared(draft, measure, measure.values[node], measure.dates.get(node, ""))
    if sort in ("between", "average", "rival"):
        measure = measure_of(draft, kind, [node], ordered=True)
        if sort == "rival":
            return quantities.against_entity(draft, kind, measure, node)
        build = quantities.between if sort == "between" else quantities.against_average
        return build(draft, measure, measure.values[node])
    free = [arc for arc in kind.arcs if arc not in used]
    if sort == "none":
        return quantities.having_any(draft, draft.pick([arc for arc in free if node not in arc.reach]), False)
    arcs = [arc for arc in free if node in arc.reach]
    if sort in ("count", "both"):
        arc = draft.pick([arc for arc in arcs if arc.many and (sort == "count" or len(arc.reach[node]) > 1)])
        if sort == "count":
            return quantities.counted(draft, arc, node)
        first, second = draft.rng.sample(arc.reach[node], 2)
        return paired(draft, arc, first, second, both=True)
    if sort == "nested":
        arc = draft.pick([arc for arc in arcs if not arc.target.is_value])
        return _nested(draft, arc, draft.pick(arc.reach[node]), draft.pick(SIMPLE))
    # A constraint that many things meet is more natural than one that singles a thing out.
    arc = draft.pick([arc for arc in arcs if arc.back.many or draft.chance(0.05 if used or sort != "has" else 0.3)])
    end = draft.pick(arc.reach[node])
    if sort == "some":
        return quantities.having_any(draft, arc, True)
    if sort == "has":
        return relate_to_name(draft, arc, end)
    others = [other for other in arc.back.reach if other not in arc.reach[node]]
    if sort == "or":
        return paired(draft, arc, end, draft.pick(others), both=False)
    if len(others) > 1 and draft.chance(0.1):
        first, second = draft.rng.sample(others, 2)
        return negated(paired(draft, arc, first, second, both=False))
    return negated(relate_to_name(draft, arc, draft.pick(others)))


def clauses(draft: Draft, kind: Kind, sorts: list[str]) -> list[Clause]:
    """Clauses that all hold of some one thing, in an order that reads without ambiguity."""
    node = draft.pick(kind.members)
    found: list[Clause] = []
    for sort in sorts:
        new = clause(draft, kind, node, sort, [old.arc for old in found])
        if not new.arc and any(old.filters[:1] and old.filters[0].path == new.filters[0].path for old in found):
            raise UnsayableError
        found.append(new)
    if sum(bool(new.other and new.other.weight == 2) for new in found) > 1:
        raise UnsayableError
    # What follows a nested phrase would seem to belong to it, so that goes last.
    return sorted(found, key=lambda c: 2 if c.other and c.other.weight else 0 if c.before or c.head else 1)


def constrained(draft: Draft, sorts: list[str], from_name: float = 0.65) -> Group:
    kind = draft.pick(draft.things)
    return select(draft, kind, clauses(draft, kind, sorts), from_name)


def some_sorts(draft: Draft, counts: tuple[int, ...], sorts: tuple[str, ...] = MIXED) -> list[str]:
    return [draft.pick(sorts) for _ in range(draft.pick(counts))]


def superlative(draft: Draft, inner: Clause | None = None, top: bool = False) -> Group:
    """The best of a group by a value or a count. `inner` is a clause that the group must meet."""
    kind = inner.arc.source if inner and inner.arc else draft.pick(draft.things)
    found = (
        [inner] if inner else clauses(draft, kind, some_sorts(draft, (0, 0, 1), ("has",) * 6 + ("compare", "nested")))
    )
    nodes = [node for node in kind.members if all(each.holds(node) for each in found)]
    arcs = [arc for arc in kind.arcs if all(arc is not each.arc for each in found)]
    if draft.chance(0.3):
        ranking = quantities.best_by_count(draft, draft.pick([arc for arc in arcs if arc.many]), nodes)
    elif draft.chance(0.16):
        via = draft.pick([arc for arc in arcs if not arc.many and arc.target is not kind])
        ranking = quantities.best_by_value(draft, measure_of(draft, via.target, via.target.members, True), nodes, via)
    else:
        ranking = quantities.best_by_value(draft, measure_of(draft, kind, nodes, ordered=True), nodes)
    if any(move.path == ranking.filters[0].path for each in found for move in each.filters):
        raise UnsayableError
    # After a nested phrase, "with the most ..." would seem to belong to that.
    if not ranking.before and any(each.other and each.other.weight == 2 for each in found) and draft.chance(0.75):
        raise UnsayableError
    group = ranked(select(draft, kind, found, later=ranking.filters), ranking)
    if not group.nodes or (top and (len(ranking.filters) > 1 or len(nodes) < 4)):
        raise UnsayableError
    if top:
        text, span = draft.cardinal(draft.pick((2, 3, 3, 3, 4, 5, 5, 10)))
        limit = ScriptMove("limit", span=span)
        group = replace(group, top=draft.say("{}|{}|top {}", text), moves=(*group.moves, limit))
        rank = ranking.filters[0]
        numbers = [measure for measure in kind.measures if measure.path == rank.path and not measure.words.is_date]
        if numbers and rank.variant == "max" and not ranking.before and draft.chance(0.35):
            ranking.tail, group.top = f"by {draft.pick(numbers[0].words.nouns)}", f"top {text}"
    return group
