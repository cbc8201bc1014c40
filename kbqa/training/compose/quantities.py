"""Clauses that compare or rank things by a number, a date or a count."""

import operator
import re
from calendar import month_name
from collections.abc import Callable

from kbqa.training.compose.draft import Draft, Moves, Span, UnsayableError
from kbqa.training.compose.english import BE, HAVE, ORDINALS, Verb, article, graded, plural
from kbqa.training.compose.phrases import Clause, name
from kbqa.training.compose.schema import Arc, Kind, Measure, Node, Path
from kbqa.training.script import ScriptMove

_TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_AMOUNTS = {
    ">": "more than {}|more than {}|over {}",
    "<": "less than {}|less than {}|under {}",
    ">=": "at least {}|at least {}|{} or more|no less than {}",
    "<=": "at most {}|no more than {}|not more than {}|{} or less|up to {}",
    "=": "{}|{}|exactly {}",
}
_LEVELS = {
    ">": "above {}|over {}|greater than {}|higher than {}|more than {}|larger than {}|bigger than {}|exceeding {}",
    "<": "below {}|under {}|less than {}|lower than {}|smaller than {}",
    ">=": "at least {}|{} or more|{} or higher|{} or above|greater than or equal to {}|not less than {}",
    "<=": "at most {}|{} or less|{} or lower|less than or equal to {}|not more than {}|not above {}",
    "=": "{}|{}|equal to {}|exactly {}",
    "!=": "not {}|other than {}|not equal to {}",
}
_TIMES = {
    ">": "after {}|after {}|later than {}",
    "<": "before {}|before {}|earlier than {}|prior to {}",
    ">=": "in or after {}|since {}|in {} or later|from {} onwards|no earlier than {}",
    "<=": "in or before {}|in {} or earlier|no later than {}",
    "=": "in {}",
    "!=": "in a year other than {}",
}
_UNITS = re.compile(r"metres|km|mm|dollars|minutes|tons|megabytes|years$")
_COMPARATORS = (">", ">", ">", ">", "<", "<", "<", ">=", ">=", "<=", "=", "=")


def _compare(path: Path, variant: str, span: Span | None = None, target: str | None = None) -> Moves:
    return (ScriptMove("compare", path, span, target, variant),)


def _test(measure: Measure, variant: str, bound: float) -> Callable[[Node], bool]:
    values, test = measure.values, _TESTS[variant]
    return lambda node: node in values and test(values[node], bound)


def _bound(draft: Draft, measure: Measure, value: float, variant: str) -> float:
    """A round number that `value` stands in `variant` to."""
    if variant == "=":
        return value
    step = 10 ** max(0, len(str(int(abs(value)))) - draft.pick((1, 2, 2)))
    if measure.words.is_date or value < 100:
        step = draft.pick((1, 1, 5, 10)) if value > 20 else 1
    below = (value - 0.01) // step * step
    return below if variant[0] == ">" else value // step * step + step


def _number(draft: Draft, measure: Measure, value: float) -> tuple[str, Span]:
    if value != int(value):
        return draft.mark(str(value))
    number = int(value)
    if measure.words.is_date:
        return draft.mark(str(number))
    for size, word, chance in ((10**9, "billion", 0.8), (10**6, "million", 0.65), (10**3, "thousand", 0.06)):
        if size <= number < 1000 * size and number % max(1000, size // 10) == 0 and draft.chance(chance):
            return draft.mark(f"{number / size:g} {word}")
    if 0 < number <= 10 and draft.chance(0.4):
        return draft.cardinal(number)
    return draft.mark(f"{number:,}" if number > 9999 and draft.chance(0.35) else str(number))


def _day(draft: Draft, date: str) -> tuple[str, Span]:
    year, month, day = date[:4], month_name[int(date[5:7])], str(int(date[8:10]))
    return draft.mark(draft.say("{0}|{0}|{3} {2} {1}|{2} {3}, {1}", date, year, month, day))


def _levelled(draft: Draft, measure: Measure, level: str) -> tuple[Verb, str]:
    """As in "has a price above 5", and "whose price is above 5" or nothing."""
    noun = draft.pick(measure.words.nouns)
    bare = level[0] >= "\ue000" or level.startswith(("at ", "exactly"))
    had = draft.say("{0} of {2}|{0} of {2}|{1} {2}" if bare else "{0} {2}|{1} {2}", article(noun), noun, level)
    return HAVE.then(had), f"whose {noun} is {level}" if draft.chance(0.4) else ""


def _dated(draft: Draft, measure: Measure, time: str) -> tuple[Verb, str]:
    if measure.words.verbs and draft.chance(0.85):
        return draft.pick(measure.words.verbs).then(time), ""
    return _levelled(draft, measure, time.removeprefix("in ") if time[3] >= "\ue000" else time)


def _adjectives(measure: Measure, high: bool) -> tuple[str, ...]:
    return measure.words.more if high else measure.words.less


def compared(draft: Draft, measure: Measure, value: float, date: str = "") -> Clause:
    """A comparison with a number or date that holds of `value`."""
    words = measure.words
    variant = "!=" if draft.chance(0.015) else draft.pick(_COMPARATORS)
    if variant == "=" and value > 999 and draft.chance(0.8):
        variant = ">"
    if "i" in words.flags or (words.is_date and draft.chance(0.2)):
        variant = "="
    bound = _bound(draft, measure, value, variant)
    if bound <= 0 < value:
        raise UnsayableError
    text, span = _number(draft, measure, bound)
    adjectives = _adjectives(measure, variant == ">") if variant in "<>" else ()
    before = tail = ""
    if words.is_date:
        forms = _TIMES[variant]
        if date and variant in ("<", ">", "=") and draft.chance(0.25):
            text, span = _day(draft, date if variant == "=" else f"{int(bound):04}{date[4:]}")
            forms = forms.replace("in {", "on {")
        elif variant == "=" and "m" in words.flags and draft.chance(0.3):
            before, tail = (text, "") if draft.chance(0.4) else ("", f"from {text}")
        predicate, whose = _dated(draft, measure, draft.say(forms, text))
        tail = tail or whose
    else:
        amount = f"{text} {words.unit}" if words.unit and draft.chance(0.5) else text
        if adjectives and draft.chance(0.35):
            predicate = BE.then(f"{graded(draft.pick(adjectives), False)} than {amount}")
        elif words.verbs and variant != "!=" and draft.chance(0.55):
            verb = draft.pick(words.verbs)
            predicate = verb.filled(draft.say(_AMOUNTS[variant], amount if verb.rest.endswith("{}") else text))
            if variant == "<=" and draft.chance(0.3):
                predicate = verb.filled(f"more than {text}").negative()
        else:
            predicate, tail = _levelled(draft, measure, draft.say(_LEVELS[variant], amount))
    holds = _test(measure, variant, bound)
    return Clause(predicate, holds, _compare(measure.path, variant, span), tail=tail, before=before)


def between(draft: Draft, measure: Measure, value: float) -> Clause:
    low, high = _bound(draft, measure, value, ">"), _bound(draft, measure, value, "<")
    (first, start), (second, end) = _number(draft, measure, low), _number(draft, measure, high)
    level, words = f"between {first} and {second}", measure.words
    if words.is_date:
        predicate, tail = _dated(draft, measure, level if draft.chance(0.8) else f"from {first} to {second}")
    elif words.verbs and draft.chance(0.4):
        predicate, tail = draft.pick(words.verbs).filled(level), ""
    else:
        predicate, tail = _levelled(draft, measure, level)
    filters = _compare(measure.path, ">=", start) + _compare(measure.path, "<=", end)
    return Clause(predicate, lambda node: low <= measure.values.get(node, low - 1) <= high, filters, tail=tail)


def _gradable(verb: Verb) -> bool:
    """One can "seat the most people" or "cost more", but not "stand the most metres"."""
    return verb.base != "be" and not _UNITS.search(verb.rest)


def exceeding(draft: Draft, measure: Measure, high: bool, rival: str) -> Verb:
    """As in "is longer than", "costs more than" or "was born after" `rival`."""
    words, adjectives = measure.words, _adjectives(measure, high)
    if adjectives and draft.chance(0.6):
        return BE.then(f"{graded(draft.pick(adjectives), False)} than {rival}")
    if words.verbs and draft.chance(0.7):
        verb = draft.pick(words.verbs)
        if words.is_date:
            return verb.then(draft.say("after|later than" if high else "before|earlier than")).then(rival)
        if _gradable(verb):
            few = "less" if verb.rest.endswith("{}") else draft.say("fewer|fewer|less")
            return verb.filled("more" if high else few).then(f"than {rival}")
    levels = ("earlier", "later") if words.is_date else ("lower|smaller", "higher|greater|larger|bigger")
    return HAVE.then(f"{article(draft.say(levels[high]))} {draft.pick(words.nouns)} than {rival}")


def against_entity(draft: Draft, kind: Kind, measure: Measure, node: Node) -> Clause:
    rival = draft.pick(list(measure.values))
    if rival is node:
        raise UnsayableError
    other, high = name(draft, kind, rival), measure.values[node] > measure.values[rival]
    variant, tail = "<>"[high], ""
    predicate = exceeding(draft, measure, high, other.text)
    if measure.values[node] == measure.values[rival]:
        variant, predicate = "=", HAVE.then(f"the same {draft.pick(measure.words.nouns)} as {other.text}")
    elif not measure.words.is_date and draft.chance(0.2):
        level = draft.say("greater|higher|larger" if high else "lower|smaller|less")
        tail = f"whose {draft.pick(measure.words.nouns)} is {level} than that of {other.text}"
    filters = _compare(measure.path, variant, other.moves[0].span, rival.iri)
    return Clause(predicate, _test(measure, variant, measure.values[rival]), filters, tail=tail)


def against_average(draft: Draft, measure: Measure, value: float) -> Clause:
    if measure.words.is_date:
        raise UnsayableError
    mean = sum(measure.values.values()) / len(measure.values)
    variant, noun = "<>"[value > mean], draft.pick(measure.words.nouns)
    predicate, tail = exceeding(draft, measure, value > mean, draft.say("average|the average")), ""
    if draft.chance(0.5):
        predicate, tail = _levelled(draft, measure, draft.say(_LEVELS[variant], draft.say("average|the average")))
    elif draft.chance(0.2):
        predicate = HAVE.then(f"{'an above' if value > mean else 'a below'} average {noun}")
    return Clause(predicate, _test(measure, variant, mean), _compare(measure.path, variant), tail=tail)


def quantified(draft: Draft, arc: Arc, amount: str, many: bool = True) -> Verb:
    """As in "wrote <amount> books" or "has <amount> children". `amount` is a template for the noun."""
    if arc.straying:
        raise UnsayableError
    nouns = arc.nouns or (arc.target.nouns if arc.plain else ())
    # A thing "has no birthplace"; nobody says that it "was born in no city".
    verbs = arc.verbs if arc.many or not nouns else ()
    options = [(verb, draft.pick(arc.target.nouns)) for verb in verbs] + [(HAVE, noun) for noun in nouns]
    verb, noun = draft.pick(options)
    if arc.source.tallies(noun):
        raise UnsayableError
    text = amount.format(plural(noun) if many else noun)
    return verb.then(article(text[2:]) if text.startswith("a ") else text)


def counted(draft: Draft, arc: Arc, node: Node) -> Clause:
    """A comparison of how many nodes `arc` leads to, which holds of `node`."""
    size = len(arc.reach[node])
    variant = draft.pick((">", ">", ">=", ">=", "<", "<=", "=") if size > 1 else ("<", "<=", "="))
    bound = {">": draft.rng.randint(1, max(1, size - 1)), ">=": min(size, draft.pick((2, 2, 3, 5))), "<": size + 1}.get(
        variant, size
    )
    text, span = draft.cardinal(bound)
    forms = {"<": "fewer than {}|less than {}", "=": "exactly {}|{}|only {}"}.get(variant, _AMOUNTS[variant])
    if bound == 1 and variant == "<=":
        forms = "at most {}|no more than {}"
    amount, target = draft.say(forms, text) + draft.say(" | | | | different ") * (bound > 1) + " {}", None
    if variant in "<>" and draft.chance(0.15):
        rival = draft.pick(list(arc.reach))
        other, bound = name(draft, arc.source, rival), len(arc.reach[rival])
        variant, target = "<>"[size > bound], rival.iri
        span = other.moves[0].span or span
        if size == bound or target is None or "{" in other.text:
            raise UnsayableError
        amount = f"{'more' if size > bound else 'fewer'} {{}} than {other.text}"
    test = _TESTS[variant]
    return Clause(
        quantified(draft, arc, amount, bound != 1 or target is not None),
        lambda node: test(len(arc.reach.get(node, ())), bound),
        _compare(arc.path, variant, span, target),
        arc=arc,
    )


def having_any(draft: Draft, arc: Arc, wanted: bool) -> Clause:
    if wanted:
        amount = draft.say("a {{}}|at least one {{}}|any {{}}|some {{}}" if arc.many else "a {{}}")
        predicate = quantified(draft, arc, amount, amount.startswith(("any", "some")))
    elif draft.chance(0.45):
        predicate = quantified(draft, arc, "no {}", arc.many)
    else:
        predicate = quantified(draft, arc, "any {}" if arc.many else "a {}", arc.many).negative()
    filters = (ScriptMove("some", arc.path, variant="is" if wanted else "not"),)
    return Clause(predicate, lambda node: (node in arc.reach) == wanted, filters, arc=arc)


def extreme(draft: Draft, measure: Measure, high: bool) -> str:
    """As in "highest", "earliest" and the like, for before the measure's noun."""
    if measure.words.is_date:
        return draft.say("latest|most recent" if high else "earliest")
    return draft.say("highest|highest|largest|greatest|biggest|maximum" if high else "lowest|lowest|smallest|minimum")


def _place(draft: Draft, size: int) -> tuple[str, int, Moves]:
    """Now and then an ordinal for before a superlative: its text, its number and its move."""
    if size < 3 or not draft.chance(0.11):
        return "", 1, ()
    place = min(size, draft.pick((2, 2, 2, 3, 3, 4, 5, 6)))
    text, span = draft.mark(ORDINALS[place][draft.chance(0.2)])
    return f"{text} ", place, (ScriptMove("limit", span=span),)


def _ranked(scores: dict[Node, float], high: bool, place: int) -> Callable[[Node], bool]:
    levels = sorted(set(scores.values()), reverse=high)
    if len(levels) < max(2, place):
        raise UnsayableError
    return lambda node: scores.get(node) == levels[place - 1]


def best_by_value(draft: Draft, measure: Measure, nodes: list[Node], via: Arc | None = None) -> Clause:
    """A superlative among `nodes` by their own measure, or by that of what `via` leads to."""
    high, words = draft.chance(0.62), measure.words
    holders = {node: via.reach[node][0] for node in nodes if node in via.reach} if via else {n: n for n in nodes}
    scores = {node: measure.values[holder] for node, holder in holders.items() if holder in measure.values}
    ordinal, place, limit = _place(draft, len(scores))
    adjectives, before, tail, by = _adjectives(measure, high), "", "", ""
    verbs = [verb for verb in words.verbs if words.is_date or _gradable(verb)]
    noun, level = draft.pick(words.nouns), ordinal + extreme(draft, measure, high)
    if adjectives and draft.chance(0.62):
        before = ordinal + graded(draft.pick(adjectives), True)
        if not high and words.more and draft.chance(0.3) and graded(words.more[0], True).startswith("most"):
            before = f"{ordinal}least {words.more[0]}"
        predicate = BE.then(f"the {before}")
    elif "s" in words.flags and not via and draft.chance(0.25):
        before = ordinal + draft.say("largest|biggest" if high else "smallest")
        by = draft.say("by {}|by {}|in terms of {}|in {}", noun)
        predicate = BE.then(f"the {before} {by}")
    elif verbs and draft.chance(0.5):
        verb = draft.pick(verbs)
        if words.is_date:
            predicate = verb.then(ordinal + draft.say("last|most recently|latest" if high else "first|earliest"))
        else:
            few = "least" if verb.rest.endswith("{}") else draft.say("fewest|least")
            predicate = verb.filled(f"the {ordinal}{'most' if high else few}")
    else:
        predicate = HAVE.then(f"the {level} {noun}")
        tail = f"whose {noun} is the {level}" if draft.chance(0.1) else ""
    if via:
        owned = draft.pick(via.nouns)
        tail = f"whose {owned} {predicate.finite()}" if draft.chance(0.6) else ""
        predicate, before = HAVE.then(f"the {before} {owned}" if before else f"the {level} {owned} {noun}"), ""
    rank = ScriptMove("rank", (via.path if via else ()) + measure.path, variant="max" if high else "min")
    return Clause(predicate, _ranked(scores, high, place), (rank, *limit), tail=tail, before=before, by=by)


def best_by_count(draft: Draft, arc: Arc, nodes: list[Node]) -> Clause:
    high = draft.chance(0.8)
    scores: dict[Node, float] = {node: len(arc.reach.get(node, ())) for node in nodes}
    ordinal, place, limit = _place(draft, len(scores) // 2)
    amount = draft.say(
        "most|most|most|most|largest number of|highest number of|greatest number of|most number of"
        if high
        else "fewest|fewest|least|smallest number of|least number of|lowest number of"
    )
    predicate = quantified(draft, arc, f"{'the ' * (bool(ordinal) or draft.chance(0.92))}{ordinal}{amount} {{}}")
    rank = ScriptMove("rank", arc.path, variant="max" if high else "min")
    return Clause(predicate, _ranked(scores, high, place), (rank, *limit))
