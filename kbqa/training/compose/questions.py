"""The forms of question, and their mix."""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import accumulate

from kbqa.training.compose import quantities, sampling
from kbqa.training.compose.draft import Draft, Moves, UnsayableError
from kbqa.training.compose.english import article, plural
from kbqa.training.compose.frames import LIST, Asked, ask_column, ask_count, ask_group, ask_measure, filler, request
from kbqa.training.compose.groups import Group, noun_phrase, ranked, select
from kbqa.training.compose.phrases import Phrase, follow, name, relate
from kbqa.training.compose.sampling import SIMPLE, arcs_from, chain, constrained, is_many, nested_phrase, some_sorts
from kbqa.training.compose.unsupported import unsupported
from kbqa.training.script import Scripted, ScriptMove

_EXISTS = ScriptMove("exists")
_ATTEMPTS = 25


def _ask_about(draft: Draft, phrase: Phrase, avoid: Group | None = None) -> Asked:
    """Ask one more step on from a phrase, along none of the relations that describe `avoid`."""
    used = [clause.arc for clause in avoid.clauses] if avoid else []
    arcs = [arc for arc in arcs_from(phrase.kind, phrase.nodes) if arc not in used]
    if draft.chance(len(phrase.kind.measures) / (1 + 1.3 * len(arcs) + len(phrase.kind.measures))):
        return ask_measure(draft, phrase, sampling.measure_of(draft, phrase.kind, phrase.nodes))
    group = sampling.step(draft, phrase, draft.pick(arcs))
    return ask_group(draft, group, is_many(draft, group))


def _ask(draft: Draft, group: Group, further: float = 0.25) -> Asked:
    """Ask for a group itself or, with probability `further`, for something about it."""
    many = bool(group.top) or (not group.ranking and (len(group.nodes) > 1 or draft.chance(0.7)))
    if not group.nodes:
        raise UnsayableError
    if not draft.chance(further if group.kind.members[0].label else 0.85):
        return ask_group(draft, group, many)
    if draft.chance(0.08):
        return ask_column(draft, group, draft.pick(arcs_from(group.kind, group.nodes)), many)
    determiner = draft.say("the|the|all|") if many and not group.ranking else "the"
    return _ask_about(draft, noun_phrase(draft, group, many, determiner), group)


def _fact(draft: Draft, steps: int) -> Asked:
    if draft.chance(0.22):
        phrase = nested_phrase(draft, chain(draft, steps - 1, True)) if steps > 1 else sampling.named_thing(draft)
        return ask_measure(draft, phrase, sampling.measure_of(draft, phrase.kind, phrase.nodes))
    group = chain(draft, steps)
    return ask_group(draft, group, is_many(draft, group))


def _all_of(draft: Draft) -> Group:
    return select(draft, draft.pick(draft.kinds if draft.chance(0.3) else draft.things), [])


def _listing(draft: Draft) -> Asked:
    group = _all_of(draft)
    if draft.chance(0.2):
        forms = "what {0} are there|which {0} do we have|what {0} exist|what are the different {0}|list every {1}"
        return draft.say(forms, plural(group.noun), group.noun) + filler(draft, 0.15), (*group.moves, LIST)
    if group.kind.is_value or draft.chance(0.6):
        return ask_group(draft, group, True)
    return _ask_about(draft, noun_phrase(draft, group, True, draft.say("the|all|all the|")))


def _constraints(draft: Draft, sorts: tuple[str, ...], extra: tuple[int, ...] = (0, 0, 0, 1)) -> Asked:
    """One clause of one of `sorts`, with as many ordinary ones as drawn from `extra`."""
    wanted = [*some_sorts(draft, extra, SIMPLE), draft.pick(sorts)]
    if draft.chance(0.3):
        wanted.reverse()
    return _ask(draft, constrained(draft, wanted))


def _either(draft: Draft) -> Asked:
    kind = draft.pick(draft.things)
    clauses = [sampling.clauses(draft, kind, [draft.pick(SIMPLE)])[0] for _ in range(2)]
    group = select(draft, kind, clauses, joiner="or")
    return ask_count(draft, group) if draft.chance(0.2) else _ask(draft, group, 0.15)


def _count(draft: Draft) -> Asked:
    form = draft.rng.random()
    if form < 0.14:
        return ask_count(draft, _all_of(draft))
    if form < 0.5:
        group = chain(draft, draft.pick((1, 1, 1, 2, 2)))
        arc = group.clauses[0].arc
        if arc and not arc.back.many and len(group.nodes) == 1:
            raise UnsayableError
        return ask_count(draft, group)
    if form < 0.85:
        sorts = (*sampling.MIXED, "none", "or", "between", "rival", "some")
        return ask_count(draft, constrained(draft, some_sorts(draft, (1, 1, 2), sorts)))
    inner = sampling.superlative(draft) if form > 0.94 else constrained(draft, some_sorts(draft, (0, 1), SIMPLE))
    phrase = noun_phrase(draft, inner, not inner.ranking)
    arcs = [arc for arc in arcs_from(inner.kind, inner.nodes) if arc.many or phrase.many]
    return ask_count(draft, sampling.step(draft, phrase, draft.pick(arcs)))


def _yes_no(draft: Draft) -> Asked:
    if draft.chance(0.1):
        group = constrained(draft, some_sorts(draft, (1, 2), SIMPLE))
        many = draft.chance(0.6)
        text = noun_phrase(draft, group, many, "any" if many else "a").text
        return f"{'are' if many else 'is'} there {text}", (*group.moves, _EXISTS)
    subject = noun_phrase(draft, chain(draft, 1, True), False) if draft.chance(0.2) else sampling.named_thing(draft)
    kind = subject.kind
    if len(subject.nodes) > 1:
        raise UnsayableError
    if draft.typed and draft.chance(0.1):
        guess = draft.pick([kind, *kind.subkinds, *kind.subkinds, draft.pick(draft.things)])
        text = f"is {subject.text} {article(draft.pick(guess.nouns))}"
        return text, (*subject.moves, ScriptMove("type", target=guess.iri), _EXISTS)
    # What holds of another thing of the kind is mostly false of this one, and as plausible.
    model = subject.nodes[0] if draft.chance(0.45) else draft.pick(kind.members)
    sort = draft.pick(("has",) * 9 + ("compare", "compare", "rival", "rival", "count", "some", "nested"))
    clause = sampling.clause(draft, kind, model, sort, [])
    if not clause.filters or any(move.target and move.target == subject.moves[0].target for move in clause.filters):
        raise UnsayableError
    text = clause.predicate.inverted(subject.text, False)
    if draft.chance(0.07):
        text = draft.say("is it true that {} {}|can you confirm that {} {}", subject.text, clause.predicate.finite())
    return text, (*subject.moves, *clause.filters, _EXISTS)


def _superlative(draft: Draft, further: float, top: bool = False) -> Asked:
    return _ask(draft, sampling.superlative(draft, top=top), further)


def _through_superlative(draft: Draft) -> Asked:
    """A further superlative, or two further steps, on from a superlative."""
    inner = sampling.superlative(draft)
    if inner.clauses:
        raise UnsayableError
    phrase, arc = nested_phrase(draft, inner), draft.pick(arcs_from(inner.kind, inner.nodes, onward=True))
    if arc.many and draft.chance(0.6):
        return _ask(draft, sampling.superlative(draft, relate(draft, arc.back, phrase)), 0.15)
    group = sampling.step(draft, phrase, arc)
    return _ask_about(draft, nested_phrase(draft, group), group)


def _best_within(draft: Draft) -> Asked:
    """As in "the tallest tower in Kest", where no word but a preposition names the relation."""
    owner = draft.pick(draft.things)
    arc = draft.pick([arc for arc in owner.arcs if arc.many and not arc.straying and arc.target is not owner])
    kind, node = arc.target, draft.pick(list(arc.reach))
    if sum(other.target is kind and other.many for other in owner.arcs) > 1:
        raise UnsayableError
    nodes, whole = list(arc.reach[node]), name(draft, owner, node)
    ranking = quantities.best_by_value(draft, sampling.measure_of(draft, kind, nodes, ordered=True), nodes)
    if not ranking.before:
        raise UnsayableError
    link = "in" if owner.naming == "place" else draft.say("of|by|from" if owner.is_person else "of|in|at|from")
    noun, moves = draft.pick(kind.nouns), (*whole.moves, follow(arc.path), *ranking.filters)
    text = f"the {ranking.before} {noun} {link} {whole.text} {ranking.by}".strip()
    if draft.chance(0.3):
        return _ask_about(draft, Phrase(text, kind, list(filter(ranking.holds, nodes)), moves, weight=2))
    if draft.chance(0.15):
        return f"which {noun} {link} {whole.text} is the {ranking.before} {ranking.by}".strip(), (*moves, LIST)
    return request(draft, text, False), (*moves, LIST)


def _by_age(draft: Draft) -> Asked:
    """The oldest has the highest age but the earliest date, and dates are far the commoner."""
    ages = [(kind, each) for kind in draft.things for each in kind.measures if "old" in each.words.more]
    kind, measure = draft.pick(ages)
    if draft.chance(0.3):
        clause = quantities.against_entity(draft, kind, measure, draft.pick(list(measure.values)))
        return _ask(draft, select(draft, kind, [clause]))
    ranking = quantities.best_by_value(draft, measure, kind.members)
    if not ranking.before:
        raise UnsayableError
    return _ask(draft, ranked(select(draft, kind, [], later=ranking.filters), ranking), 0.5)


def _one_of_two(draft: Draft) -> Asked:
    """As in "which is older, Kest or Varn?" """
    kind = draft.pick(draft.things)
    measure, high = sampling.measure_of(draft, kind, kind.members, ordered=True), draft.chance(0.6)
    first, second = (draft.pick([node for node in measure.values if node.label]) for _ in range(2))
    if first.label == second.label:
        raise UnsayableError
    text, span = draft.mark(f"{first.label} or {second.label}")
    subject = draft.say(
        "who|who|which {}" if kind.is_person else "which|which|which one|which {}", draft.pick(kind.nouns)
    )
    predicate = quantities.exceeding(draft, measure, high, "").finite().strip().removesuffix(" than")
    if predicate.endswith(("before", "after")):
        raise UnsayableError
    rank = ScriptMove("rank", measure.path, variant="max" if high else "min")
    return f"{subject} {predicate}, {text}", (ScriptMove("name", span=span, target=first.iri), rank, LIST)


def _most_common(draft: Draft) -> Asked:
    kind = draft.pick(draft.things)
    clauses = sampling.clauses(draft, kind, some_sorts(draft, (0, 0, 0, 1), SIMPLE))
    arcs = [arc for arc in kind.arcs if arc.nouns and arc.back.many and not arc.straying and arc.target is not kind]
    arc = draft.pick([arc for arc in arcs if all(arc is not clause.arc for clause in clauses)])
    group = select(draft, kind, clauses, from_name=0.3, later=(follow(arc.path),))
    if not arc.follow(group.nodes):
        raise UnsayableError
    high, noun = draft.chance(0.82), draft.pick(arc.nouns)
    things = noun_phrase(draft, group, True, draft.say("the|all|||")).text
    level = f"{'most' if high else 'least'} {draft.say('common|common|frequent|popular')}"
    if draft.chance(0.25):
        text = draft.say("which {1} is {0} among {2}|among {2}, which {1} is the {0}", level, noun, things)
    else:
        forms = "the {0} {1} of {2}|the {0} {1} among {2}|the {1} that is {0} for {2}"
        text = request(
            draft,
            draft.say(forms + "|the {0} {1}|the {0} {3} {1}" * (not clauses), level, noun, things, group.noun),
            False,
        )
    rank = ScriptMove("rank", arc.back.path, variant="max" if high else "min")
    return text, (*group.moves, follow(arc.path), rank, LIST)


def _values_by_count(draft: Draft) -> Asked:
    """As in "Which genre has the most albums?", "Which colours do more than two cars have?" """
    kind = draft.pick([kind for kind in draft.kinds if kind.naming == "value"])
    arc = draft.pick([arc for arc in kind.arcs if arc.many and not arc.straying])
    # Counted, a value plainly "has" the things that have it.
    back, arc = arc.back, copy(arc)
    arc.plain = back.plain
    if draft.chance(0.5):
        return _ask(draft, select(draft, kind, [quantities.counted(draft, arc, draft.pick(list(arc.reach)))]), 0)
    ranking = quantities.best_by_count(draft, arc, kind.members)
    return _ask(draft, ranked(select(draft, kind, [], later=ranking.filters), ranking), 0)


def _statistic(draft: Draft, op: str) -> Asked:
    """The sum, the average or the extreme of a measure over a group."""
    kind = draft.pick(draft.things)
    measure = sampling.measure_of(draft, kind, kind.members, ordered=True)
    words = measure.words
    clauses = sampling.clauses(draft, kind, some_sorts(draft, (0, 0, 1, 1, 1)))
    group = select(draft, kind, clauses, later=(follow(measure.path),))
    if (words.is_date and op != "rank") or (op == "sum" and "t" not in words.flags):
        raise UnsayableError
    if len(measure.values.keys() & group.nodes) < 2:
        raise UnsayableError
    things, noun = noun_phrase(draft, group, True, draft.say("the|all|all the||")), draft.pick(words.nouns)
    high = draft.chance(0.6)
    moves: Moves
    if op == "rank":
        level = quantities.extreme(draft, measure, high)
        moves = (ScriptMove("rank", measure.path, variant="max" if high else "min"), follow(measure.path), LIST)
    else:
        level = draft.say("total|total|total|combined|sum of the|overall" if op == "sum" else "average|average|mean")
        moves = (follow(measure.path), ScriptMove(op))
    forms = "the {0} {1} of {2}|the {0} {1} of {2}|the {0} {1} for {2}|the {0} {1} {3} {2}"
    forms += "|the {0} {1}|the {0} {4} {1}" * (not clauses and len(noun.split()) < 3 and group.noun in kind.nouns)
    wanted = draft.say(forms, level, noun, things.text, draft.say("among|across"), group.noun)
    if "of " + things.text not in wanted and things.text not in wanted and group.noun not in wanted:
        # Without the class word, the measure has to say which class is meant.
        owners = sum(noun in other.words.nouns for each in draft.kinds for other in each.measures)
        if owners > 1:
            raise UnsayableError
    text = request(draft, wanted, False)
    if op != "rank" and draft.chance(0.3):
        plain = ask_measure(draft, things, measure)[0]
        if plain.startswith("how"):
            forms = (
                "{} in total|{} altogether|{} combined|in total, {}" if op == "sum" else "{} on average|on average, {}"
            )
            text = draft.say(forms, plain)
    return text, group.moves + moves


def _describe(draft: Draft) -> Asked:
    thing = sampling.named_thing(draft)
    forms = "who is {0}|who is {0}|who was {0}" if thing.kind.is_person else "what is {0}|what is {0}|what was {0}"
    forms += "|tell me about {0}|describe {0}|what do you know about {0}|give me information on {0}|details of {0}"
    return draft.say(forms, thing.text), (*thing.moves, ScriptMove("describe"))


_MIX: list[tuple[float, Callable[[Draft], Asked]]] = [
    (14, partial(_fact, steps=1)),
    (17, partial(_fact, steps=2)),
    (13, partial(_fact, steps=3)),
    (2, _listing),
    (2, partial(_constraints, sorts=("has",), extra=(0,))),
    (4, partial(_constraints, sorts=("has", "has", "nested"), extra=(1, 1, 1, 2))),
    (1.5, partial(_constraints, sorts=("nested",), extra=(0,))),
    (4, partial(_constraints, sorts=("compare",))),
    (3.5, partial(_constraints, sorts=("between", "average", "rival", "rival", "count", "count", "count"))),
    (3, partial(_constraints, sorts=("not", "not", "not", "none", "none", "none", "some"))),
    (1.6, partial(_constraints, sorts=("or", "both"))),
    (0.7, _either),
    (7.5, _count),
    (3.5, _yes_no),
    (5.5, partial(_superlative, further=0)),
    (3.5, partial(_superlative, further=1)),
    (1.2, partial(_superlative, further=0.2, top=True)),
    (2, _through_superlative),
    (3, _best_within),
    (5, _by_age),
    (0.8, _one_of_two),
    (1.8, _most_common),
    (1.8, _values_by_count),
    (1, partial(_statistic, op="rank")),
    (1.2, partial(_statistic, op="sum")),
    (1.4, partial(_statistic, op="average")),
    (1.5, _describe),
    (4, unsupported),
]
_FORMS = [form for _, form in _MIX]
_ODDS = list(accumulate(weight for weight, _ in _MIX))


def compose(draft: Draft) -> Scripted | None:
    """A question of a random form, or None if the world has none of that form to give."""
    (form,) = draft.rng.choices(_FORMS, cum_weights=_ODDS)
    for _ in range(_ATTEMPTS):
        try:
            text, moves = form(draft)
        except UnsayableError:
            continue
        if all(len(move.path) <= 3 for move in moves):
            return draft.finish(text, moves)
    return None
