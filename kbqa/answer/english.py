"""A plan's reading in English, for people to check that the question was understood.

A set is a noun phrase, and a condition is a relative clause. Brackets go round a phrase wherever a clause that
follows could otherwise be taken as part of it.
"""

from collections.abc import Sequence
from typing import Protocol

from kbqa.answer.english_grammar import (
    Form,
    Phrase,
    Wording,
    belonging_to,
    is_plural,
    ordinal,
    plural,
    to_be,
    with_article,
    wording,
)
from kbqa.answer.english_values import numeral, period
from kbqa.plan import (
    AnyOf,
    Compare,
    Condition,
    Ends,
    Follow,
    Measure,
    Members,
    Named,
    NodeSet,
    Not,
    Path,
    Plan,
    Ranked,
    Reaches,
    Statistic,
    Step,
    Where,
)
from kbqa.relation.wording import relation_words
from kbqa.store.plans.parts import Within, adds_nothing, as_condition, backwards, choices_of, unfiltered
from kbqa.terms import Node


class Words(Protocol):
    def node(self, node: Node) -> str:
        """The label of an entity, value or class."""

    def relation(self, node: Node) -> str:
        """A relation's lower-case wording, such as `place of birth`, `directed by`, `has genre` or `borders`."""

    def reached(self, step: Step) -> Node | None:
        """The class of all that a step leads to, if there is one."""


_NUMBER_WORDS = {"=": "", "!=": "other than", "<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_COUNT_WORDS = _NUMBER_WORDS | {"=": "exactly", "<": "fewer than"}
# The gap is for "in" or "on".
_PERIOD_WORDS = {"=": "{}", "!=": "not {}", "<": "before", "<=": "{} or before", ">": "after", ">=": "{} or after"}
# By whether the ranking is descending.
_EXTREMES = {"number": ("lowest", "highest"), "date": ("earliest", "latest"), "count": ("lowest", "highest")}
_BEYOND = {"max": ">", "min": "<"}
# In these hierarchies one thing is under another, and not in it.
_RANKING_WORDS = ("broader", "narrower", "sub")


def in_english(plan: Plan, words: Words) -> str:
    """The plan as a phrase, such as `the number of films whose director is Ridley Scott`."""
    return _Reader(words).plan(plan)


def as_question(name: str, relation: str) -> str:
    """The question that asks for a relation of a named thing, such as `what is Alien based on?`."""
    words = wording(relation)
    if words.role:
        return f"what {to_be(is_plural(words.role))} the {belonging_to(words.role, Phrase(name, is_name=True))}?"
    if words.form is Form.COMPLEMENT:
        verb, _, rest = words.predicate().partition(" ")
        return f"what {verb} {name} {rest}?"
    if words.form is Form.VERB:
        return f"what does {name} {words.predicate(many=True)}?"
    return f"{name} {words.text} {f'which {words.takes}' if words.takes else 'what'}?"


_SOMETHING, _IT = Phrase("something"), Phrase("it")


class _Reader:
    def __init__(self, words: Words) -> None:
        self._words = words

    def plan(self, plan: Plan) -> str:
        if plan.output == "exists":
            return f"whether {self._claim(plan.nodes)}"
        nodes = self._set(plan.nodes, many=plan.output != "list")
        if plan.output == "list":
            return nodes.text
        if plan.output == "count":
            return f"the number of {_bare(nodes)}"
        function = "total" if plan.output == "sum" else "average"
        return self._statistic(function, Measure(plan.path, "number"), nodes).text

    def _claim(self, nodes: NodeSet) -> str:
        source, conditions = unfiltered(nodes)
        if not (isinstance(source, Named) and len(source.nodes) == 1 and conditions):
            return f"there are any {_bare(self._set(nodes, many=True))}"
        name = self._words.node(source.nodes[0])
        clauses = self._all_of(conditions, many=False)
        pronoun, _, rest = clauses.text.partition(" ")
        if clauses.compound or pronoun == "with":
            return f"{name} is something {clauses.text}"
        return {"that": f"{name} {rest}", "whose": f"{name}'s {rest}", "which": f"{rest} {name}"}[pronoun]

    # Sets.

    def _set(self, nodes: NodeSet, many: bool = False) -> Phrase:
        match nodes:
            case Named(given):
                return Phrase(self._names(given, "and"), plural=len(given) > 1, is_name=True)
            case Members(classes):
                return Phrase(f"the {plural(self._class(classes))}", plural=True)
            case Ends(step):
                if role := self._wording(step._replace(repeated=False)).role:
                    return Phrase(f"the {plural(role)}", plural=True)
                return self._described(self._noun(nodes), [as_condition(nodes)])
            case Follow(source, path, leave_out):
                start = self._target(source) if isinstance(source, Named) else self._set(source)
                phrase = self._follow(start, path, many)
                if not leave_out:
                    return phrase
                return Phrase(f"{phrase.text}, other than {self._names(leave_out, 'and')}", phrase.plural, True)
            case Where():
                return self._where(nodes)
            case Ranked():
                return self._ranked(nodes)

    def _where(self, nodes: Where) -> Phrase:
        source, conditions = _class_first(nodes)
        if isinstance(source, Members) or adds_nothing(source, conditions):
            return self._described(self._noun(source), conditions)
        if isinstance(source, Ends | Follow) and (step := _last_step(source)) and not self._wording(step).role:
            return self._described(self._noun(source), [as_condition(source), *conditions])
        head = self._set(source, many=True)
        match source:
            case Ends() | Follow(Named(), (_,), ()):
                return self._qualified(head.text, conditions)
        return self._qualified(f"those among {head.text if head.is_name else f'({head.text})'}", conditions)

    def _described(self, noun: str | None, conditions: Sequence[Condition]) -> Phrase:
        return self._qualified(f"the {plural(noun or 'thing')}", conditions)

    def _qualified(self, head: str, conditions: Sequence[Condition]) -> Phrase:
        return Phrase(f"{head} {_after_noun(self._all_of(conditions, many=True))}", True, True)

    def _noun(self, nodes: NodeSet) -> str | None:
        """What each node of a set is."""
        source = _class_first(nodes)[0]
        if isinstance(source, Members):
            return self._class(source.classes)
        step = _last_step(source)
        return step and self._kind(step)

    def _names(self, nodes: Sequence[Node], conjunction: str) -> str:
        *others, last = dict.fromkeys(map(self._words.node, nodes)) or ["nothing"]
        return f"{', '.join(others)} {conjunction} {last}" if others else last

    def _class(self, classes: Sequence[Node]) -> str:
        """The first class stands for its subclasses too."""
        label = self._words.node(classes[0])
        return label.lower() if label.istitle() else label

    def _kind(self, step: Step) -> str | None:
        words = self._wording(step)
        if words.takes and not words.inverse:
            return words.takes
        class_ = self._words.reached(step)
        return None if class_ is None else self._class([class_])

    def _target(self, nodes: NodeSet | None) -> Phrase:
        """Any one node of a set."""
        match nodes:
            case None:
                return _SOMETHING
            case Named(given):
                return Phrase(self._names(given, "or"), is_name=True)
            case Members(classes) if not is_plural(kind := self._class(classes)):
                return Phrase(with_article(kind))
        return _any_of(self._set(nodes))

    def _wording(self, step: Step) -> Wording:
        words = wording(self._words.relation(step.edge.relation))
        return words._replace(inverse=step.edge.inverse, repeated=step.repeated)

    def _owner(self, path: Path) -> str | None:
        """A path of nouns as a possessive, such as `director's `; None for any other path."""
        roles = [self._wording(step).role for step in path]
        return "".join(f"{role}'s " for role in roles) if all(role and not is_plural(role) for role in roles) else None

    def _follow(self, start: Phrase, path: Path, many: bool = False) -> Phrase:
        for index, step in enumerate(path, start=1):
            several = start.plural or (many and index == len(path))
            if role := self._wording(step).role:
                noun = plural(role) if several else role
                start = Phrase(f"the {belonging_to(noun, start)}", is_plural(noun), start.open)
                continue
            kind, clause = self._kind(step), self._clause(self._wording(step).reversed(), _any_of(start), many=True)
            if not kind and not several and clause.text.startswith("which "):
                start = Phrase(f"what {clause.text.removeprefix('which ')}", open=True)
            else:
                start = Phrase(f"the {plural(kind or 'thing')} {_after_noun(clause)}", True, True)
        return start

    def _ranked(self, nodes: Ranked) -> Phrase:
        source, several = nodes.source, nodes.take != 1
        noun = isinstance(source, Ends) and self._wording(source.step).role
        whole = bool(noun) or isinstance(source, Members)
        noun = noun or self._noun(source) or "one"
        head = (plural(noun) if nodes.skip else f"{nodes.take} {plural(noun)}") if several else noun
        clause = self._leading(nodes)
        if isinstance(source, Named) and not several and clause.text.startswith("that "):
            names = self._names(source.nodes, "and")
            return Phrase(f"whichever of {names} {clause.text.removeprefix('that ')}", open=True)
        leading = clause._replace(text=_after_noun(clause))
        if whole:
            return Phrase(f"the {head} {leading.text}", several, True)
        among = self._set(source, many=True).text
        if (rest := among.removeprefix(f"the {plural(noun)} ")) != among and not rest.startswith("of "):
            among = f"those {rest}"
        return Phrase(f"the {head} {leading.closed} among {among}", several, True)

    def _leading(self, nodes: Ranked) -> Phrase:
        """The clause for the places that a ranking takes."""
        place, several = "", nodes.take != 1
        if nodes.skip:
            place = ordinal(nodes.skip + 1) + f" to {ordinal(nodes.skip + nodes.take)}" * several + " "
        if counted := self._counted(nodes.measure, f"the {place}{'most' if nodes.descending else 'fewest'}", several):
            return counted
        measure, extreme = self._measure(nodes.measure), _EXTREMES[nodes.measure.scale][nodes.descending]
        return _having(f"the {place}{extreme} {measure.text}", several)._replace(open=measure.open)

    # Measures.

    def _counted(self, measure: Measure, quantity: str, many: bool) -> Phrase | None:
        """The clause for a count along one step, such as `that flow through at least 3 cities`."""
        if measure.scale != "count" or len(measure.path) != 1 or not isinstance(measure.among, Members | None):
            return None
        words = self._wording(measure.path[0])
        role = None if measure.among else words.role
        if words.form is Form.NOUN and words.role and not role:
            return None
        noun = role or (self._noun(measure.among) if measure.among else self._kind(measure.path[0])) or "thing"
        counted = f"{quantity} {noun if quantity.endswith(' 1') else plural(noun)}"
        return (
            _having(counted, many) if role else self._clause(words, Phrase(counted, not quantity.endswith(" 1")), many)
        )

    def _measure(self, measure: Measure) -> Phrase:
        """A noun, with no article, for what is measured."""
        path, among = measure.path, measure.among
        owner, words = self._owner(path[:-1]), self._wording(path[-1]) if path else None
        noun = owner + words.role if owner is not None and words and words.role else None
        if measure.scale == "count":
            if noun and not owner:
                counted = Phrase(plural(noun))
            elif path:
                things = self._follow(_IT, path, many=True)
                counted = things._replace(text=things.text.removeprefix("the "))
            else:
                counted = Phrase("times it is")
            if isinstance(among, Members) and counted.text.startswith("things "):
                counted = counted._replace(text=plural(self._class(among.classes)) + counted.text[len("things") :])
            elif among:
                counted = Phrase(f"{counted.closed} among {self._set(among, many=True).text}", open=True)
            return counted._replace(text=f"number of {counted.text}")
        kind = "date" if measure.scale == "date" else "value"
        if noun or not path:
            return Phrase(noun or kind)
        if owner is not None and words and not words.inverse:
            return Phrase(f'{owner}{"direct or indirect " * words.repeated}"{words.text}" {kind}')
        values = self._follow(_IT, path)
        if values.text.startswith(("the things ", "what ")):
            return Phrase(f"{kind} among {values.text}", open=True)
        return Phrase(values.text.removeprefix("the "), open=values.open)

    def _statistic(self, function: str, measure: Measure, nodes: Phrase) -> Phrase:
        noun = self._measure(measure)
        joint = "over" if noun.open or noun.text.endswith(" it") or measure.scale == "count" else "of"
        if function in noun.text.split():
            function = "combined" if function == "total" else f"{function} of the"
        return Phrase(f"the {function} {noun.closed} {joint} {nodes.text}", open=nodes.open or joint == "over")

    def _bound(self, condition: Compare) -> Phrase:
        """The comparator with its bound: `at least 3`, `in or after 1990`."""
        measure, bound, until = condition.measure, condition.bound, condition.until
        comparator = (_COUNT_WORDS if measure.scale == "count" else _NUMBER_WORDS)[condition.comparator]
        preposition = "on" if until is None else "in"
        if isinstance(bound, Statistic):
            nodes = self._set(bound.nodes, many=True)
            # To exceed the highest of a thing's values is simply to exceed it.
            if nodes.is_name and not nodes.plural and condition.comparator[0] == _BEYOND.get(bound.function):
                value = Phrase(f"that of {nodes.text}")
            else:
                extremes = dict(zip(("min", "max"), _EXTREMES[measure.scale], strict=True))
                value = self._statistic(extremes.get(bound.function, "average"), measure, nodes)
            if until is not None:
                value = Phrase(f"the range from {value.closed} up to {numeral(until)}")
        elif measure.scale == "date":
            preposition, text = period(int(bound), None if until is None else int(until))
            value = Phrase(text)
        elif until is None:
            value = Phrase(numeral(bound))
        else:
            value = Phrase(f"the range from {numeral(bound)} up to but not including {numeral(until)}")
        if measure.scale == "date" or until is not None:
            comparator = _PERIOD_WORDS[condition.comparator].format(preposition)
        return value._replace(text=f"{comparator} {value.text}".lstrip())

    # Conditions.

    def _all_of(self, conditions: Sequence[Condition], many: bool) -> Phrase:
        clauses: list[Phrase] = []
        for before, condition in zip([None, *conditions], conditions, strict=False):
            match before, condition:
                # A range names its measure once.
                case Compare(measure), Compare(same) as upper if (
                    measure == same and measure.scale != "count" and not clauses[-1].open
                ):
                    bound = self._bound(upper)
                    clauses[-1] = Phrase(f"{clauses[-1].text} and {bound.text}", open=bound.open)
                case _:
                    clauses.append(self._condition(condition, many))
        return self._clauses(clauses)

    @staticmethod
    def _clauses(clauses: Sequence[Phrase], conjunction: str = "and") -> Phrase:
        if len(clauses) < 2:
            return clauses[0] if clauses else Phrase("that cannot be")
        *others, last = clauses
        texts = [*(clause.closed for clause in others), last.closed if last.compound else last.text]
        return Phrase(f" {conjunction} ".join(texts), open=True, compound=True)

    def _condition(self, condition: Condition | Within, many: bool, negated: bool = False) -> Phrase:
        be = to_be(many) + " not" * negated
        match condition:
            case Not(inner):
                return self._condition(inner, many, not negated)
            case AnyOf(()) if negated:
                return Phrase("that may be anything")
            case AnyOf():
                clauses = [self._condition(choice, many, negated) for choice in _names_together(choices_of(condition))]
                return self._clauses(clauses, "and" if negated else "or")
            case Within(path, onwards, target):
                return self._reaching(path, self._with_parts(target, onwards), many, negated)
            case Reaches((), Members(classes)):
                kind = self._class(classes)
                return Phrase(f"that {be} {plural(kind) if many else with_article(kind)}")
            case Reaches((), target):
                phrase = self._target(target)
                return Phrase(f"that {be} {phrase.text}", open=phrase.open)
            case Reaches(path, target):
                return self._reaching(path, self._target(target), many, negated)
            case Compare(measure):
                bound = self._bound(condition)
                plain = not negated and condition.until is None and not isinstance(condition.bound, Statistic)
                if plain and (counted := self._counted(measure, bound.text, many)):
                    return counted
                noun = self._measure(measure)
                if negated and measure.scale != "count":
                    # Not the opposite comparison: this also holds where there is no value at all.
                    return Phrase(f"with no {noun.closed} that is {bound.text}", open=bound.open)
                return Phrase(f"whose {noun.closed} is{' not' * negated} {bound.text}", open=bound.open)

    def _with_parts(self, nodes: NodeSet, onwards: Step) -> Phrase:
        """`Germany or a place in it`, where `onwards` leads from the place to Germany."""
        target, kind = self._target(nodes), self._kind(onwards.reversed())
        whole = "it" if isinstance(nodes, Named) and len(nodes.nodes) == 1 else "one of them"
        label = self._words.relation(onwards.edge.relation)
        if relation_words("", [label]).parts_lie_backwards is (not onwards.edge.inverse):
            tie = f"{'under' if any(word in label for word in _RANKING_WORDS) else 'in'} {whole}"
        else:
            tie = self._clause(self._wording(onwards), Phrase(whole), many=False).text
        return Phrase(f"{target.closed} or {with_article(kind) if kind else 'anything'} {tie}")

    def _reaching(self, path: Path, target: Phrase, many: bool, negated: bool) -> Phrase:
        last = self._wording(path[-1])
        if target is not _SOMETHING and (owner := self._owner(path[:-1])) and last.form is Form.NOUN and last.role:
            clause = self._clause(last, target, many, negated)
            return clause._replace(text=f"whose {owner}{clause.text.removeprefix('whose ')}")
        end = _any_of(self._follow(target, backwards(path[1:])))
        return self._clause(self._wording(path[0]), end, many, negated)

    @staticmethod
    def _clause(words: Wording, end: Phrase, many: bool, negated: bool = False) -> Phrase:
        """A relative clause for the things from which a step leads to `end`."""
        other = Phrase("anything") if negated and end is _SOMETHING else end
        short = None
        if words.form is Form.NOUN and (role := words.role):
            if end is _IT and not negated and not is_plural(role):
                return _having(f"it as {'their' if many else 'its'} {role}", many)._replace(short=None)
            if end is _SOMETHING:
                return _having(f"no {role}" if negated else role if is_plural(role) else with_article(role), many)
            verb = ("do not include" if negated else "include") if is_plural(role) else "is" + " not" * negated
            text = f"whose {role} {verb} {other.text}"
        elif words.form is Form.NOUN:
            text = f"that {to_be(many)}{' not' * negated} the {belonging_to(words.reversed().role or '', other)}"
        elif not words.inverse:
            label = f"the {words.takes} " if words.takes and end.is_name else ""
            text = f"that {words.predicate(many, negated)} {label}{other.text}"
            if words.form is Form.COMPLEMENT and not words.roles[1] and not negated:
                short = text.split(" ", 2)[2]
        elif negated and end is _SOMETHING:
            text = f"which nothing {words.predicate()}"
        elif negated and end.text.startswith(("any of ", "a ", "an ")) and not end.is_name:
            article, _, rest = end.text.partition(" ")
            nothing = end._replace(text=f"{'none' if article == 'any' else 'no'} {rest}")
            text = f"which {nothing.closed} {words.predicate()}"
        else:
            text = f"which {end.closed} {words.predicate(end.plural, negated)}"
        if text.startswith("which "):
            return Phrase(text, short=f"that {text.removeprefix('which ')}")
        return Phrase(text, open=end.open, short=short)


def _having(what: str, many: bool) -> Phrase:
    return Phrase(f"that {'have' if many else 'has'} {what}", short=f"with {what}")


def _after_noun(clause: Phrase) -> str:
    return clause.short or clause.text


def _any_of(nodes: Phrase) -> Phrase:
    return Phrase(f"any of {nodes.text}", open=nodes.open) if nodes.plural else nodes


def _bare(nodes: Phrase) -> str:
    """A set's phrase without its article, to follow `the number of` or `any`."""
    if nodes.plural and not nodes.is_name and nodes.text.startswith("the "):
        return nodes.text.removeprefix("the ")
    return f"things among {nodes.text.removeprefix('those among ')}"


def _last_step(nodes: NodeSet) -> Step | None:
    """The step that leads to a set, unless some nodes are then left out."""
    match nodes:
        case Ends(step) | Follow(_, (*_, step), ()):
            return step
    return None


def _class_first(nodes: NodeSet) -> tuple[NodeSet, list[Condition]]:
    """As `unfiltered`, but a class among the conditions comes to the front, where it gives the phrase its noun."""
    source, conditions = unfiltered(nodes)
    if isinstance(source, Ends | Follow) and _last_step(source):
        for condition in conditions:
            if isinstance(condition, Reaches) and not condition.path and isinstance(condition.target, Members):
                others = [other for other in conditions if other is not condition]
                return condition.target, others if adds_nothing(source, others) else [as_condition(source), *others]
    return source, conditions


def _names_together(choices: list[Condition | Within]) -> list[Condition | Within]:
    """Choices that differ only in a name become one: `whose director is A or B`."""
    merged: list[Condition | Within] = []
    for choice in choices:
        match merged[-1:], choice:
            case [Reaches(path, Named(these))], Reaches(same, Named(those)) if path == same:
                merged[-1] = Reaches(path, Named(these + those))
            case [Within(path, step, Named(these))], Within(same, onwards, Named(those)) if (path, step) == (
                same,
                onwards,
            ):
                merged[-1] = Within(path, step, Named(these + those))
            case _:
                merged.append(choice)
    return merged
