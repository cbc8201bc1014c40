"""A plan's reading in English, for people to check that the question was understood.

A set is a noun phrase, and a condition is a relative clause. Brackets go round a phrase wherever a clause that
follows could otherwise be taken as part of it.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from kbqa.answer.english_grammar import Form, Wording, is_plural, ordinal, plural, with_article, wording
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
from kbqa.store.plan_parts import as_condition, backwards, unfiltered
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


def in_english(plan: Plan, words: Words) -> str:
    """The plan as a phrase, such as `the number of films whose director is Ridley Scott`."""
    return _Reader(words).plan(plan)


class _Phrase(NamedTuple):
    """A noun phrase. It is `open` if it ends in a clause, which more words would seem to continue."""

    text: str
    plural: bool = False
    open: bool = False

    @property
    def closed(self) -> str:
        return f"({self.text})" if self.open else self.text


_SOMETHING = _Phrase("something")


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
            return f"the number of {nodes.text.removeprefix('the ') if nodes.plural else 'things among ' + nodes.text}"
        function = "total" if plan.output == "sum" else "average"
        return self._statistic(function, Measure(plan.path, "number"), nodes).text

    def _claim(self, nodes: NodeSet) -> str:
        source, conditions = unfiltered(nodes)
        if isinstance(source, Named) and len(source.nodes) == 1 and conditions:
            name = self._words.node(source.nodes[0])
            clauses = self._clauses(conditions, many=False).text
            pronoun, _, rest = clauses.partition(" ")
            if len(conditions) == 1 and not _has_choices(conditions[0]) and pronoun in ("that", "whose"):
                return f"{name} {rest}" if pronoun == "that" else f"{name}'s {rest}"
            return f"{name} is something {clauses}"
        return f"there is anything among {self._set(nodes, many=True).text}"

    # Sets.

    def _set(self, nodes: NodeSet, many: bool = False) -> _Phrase:
        match nodes:
            case Named(given):
                return _Phrase(self._names(given, "and"), plural=len(given) > 1)
            case Members(classes):
                return _Phrase(f"the {plural(self._class(classes))}", plural=True)
            case Ends(step):
                return self._follow(_Phrase("anything"), (step._replace(repeated=False),), many=True)
            case Follow(source, path, leave_out):
                phrase = self._follow(self._target(source), path, many)
                if not leave_out:
                    return phrase
                return _Phrase(f"{phrase.closed}, other than {self._names(leave_out, 'and')}", phrase.plural, True)
            case Where():
                source, conditions = _class_first(nodes)
                head = self._set(source, many=True)
                clauses = self._clauses(conditions, many=True).text
                if isinstance(source, Members):
                    return _Phrase(f"{head.text} {clauses}", True, True)
                return _Phrase(f"the things among {head.closed} {clauses}", True, True)
            case Ranked():
                return self._ranked(nodes)

    def _names(self, nodes: Sequence[Node], conjunction: str) -> str:
        *others, last = [self._words.node(node) for node in nodes] or ["nothing"]
        return f"{', '.join(others)} {conjunction} {last}" if others else last

    def _class(self, classes: Sequence[Node]) -> str:
        """The first class stands for its subclasses too."""
        label = self._words.node(classes[0])
        return label.lower() if label.istitle() else label

    def _kind(self, step: Step) -> str | None:
        class_ = self._words.reached(step)
        return None if class_ is None else self._class([class_])

    def _target(self, nodes: NodeSet | None) -> _Phrase:
        """Any one node of a set."""
        if nodes is None:
            return _SOMETHING
        if isinstance(nodes, Named):
            return _Phrase(self._names(nodes.nodes, "or"))
        phrase = self._set(nodes)
        return _Phrase(f"any of {phrase.text}", False, phrase.open) if phrase.plural else phrase

    def _wording(self, step: Step) -> Wording:
        words = wording(self._words.relation(step.edge.relation))
        return words._replace(inverse=words.inverse != step.edge.inverse, repeated=step.repeated)

    def _owner(self, path: Path) -> str | None:
        """A path of nouns as a possessive, such as `director's `; None for any other path."""
        steps = [self._wording(step) for step in path]
        if all(words.is_attribute and not is_plural(words.text) for words in steps):
            return "".join(f"{words.manner}{words.text}'s " for words in steps)
        return None

    def _follow(self, start: _Phrase, path: Path, many: bool = False) -> _Phrase:
        for index, step in enumerate(path, start=1):
            if index > 1 and start.plural:
                start = _Phrase(f"any of {start.text}", False, start.open)
            words = self._wording(step)
            if words.is_attribute:
                several = (many and index == len(path)) or is_plural(words.text)
                noun = words.manner + (plural(words.text) if several else words.text)
                start = _Phrase(f"the {noun} of {start.text}", several, start.open)
            else:
                start = _Phrase(
                    f"the {plural(self._kind(step) or 'thing')} {self._clause(step.reversed(), start, many=True)}",
                    True,
                    True,
                )
        return start

    def _ranked(self, nodes: Ranked) -> _Phrase:
        extreme = _EXTREMES[nodes.measure.scale][nodes.descending]
        if nodes.skip:
            last = f" to {ordinal(nodes.skip + nodes.take)}" if nodes.take > 1 else ""
            extreme = f"{ordinal(nodes.skip + 1)}{last} {extreme}"
        several = nodes.take != 1
        source = _class_first(nodes.source)[0]
        head = self._class(source.classes) if isinstance(source, Members) else None
        head = head or (self._kind(source.path[-1]) if isinstance(source, Follow) and source.path else None) or "one"
        if several:
            head = plural(head) if nodes.skip else f"{nodes.take} {plural(head)}"
        measure = self._measure(nodes.measure)
        text = f"the {head} with the {extreme} {measure.text}"
        if not isinstance(nodes.source, Members):
            text = f"the {head} with the {extreme} {measure.closed} among {self._set(nodes.source, many=True).text}"
        return _Phrase(text, several, True)

    # Measures.

    def _measure(self, measure: Measure) -> _Phrase:
        """A noun, with no article, for what is measured."""
        path, among = measure.path, measure.among
        owner, words = self._owner(path[:-1]), self._wording(path[-1]) if path else None
        noun = owner + words.manner + words.text if owner is not None and words and words.is_attribute else None
        if measure.scale == "count":
            if noun and not owner:
                counted = _Phrase(plural(noun))
            elif path:
                things = self._follow(_Phrase("it"), path, many=True)
                counted = things._replace(text=things.text.removeprefix("the "))
            else:
                counted = _Phrase("times it is")
            if isinstance(among, Members) and counted.text.startswith("things "):
                counted = counted._replace(text=plural(self._class(among.classes)) + counted.text[len("things") :])
            elif among:
                counted = _Phrase(f"{counted.closed} among {self._set(among, many=True).text}", open=True)
            return counted._replace(text=f"number of {counted.text}")
        kind = "date" if measure.scale == "date" else "value"
        if noun or not path:
            return _Phrase(noun or kind)
        if owner is not None and words and not words.inverse:
            return _Phrase(f'{owner}{words.manner}"{words.text}" {kind}')
        values = self._follow(_Phrase("it"), path)
        if values.text.startswith("the things "):
            return _Phrase(f"{kind} among {values.text}", open=True)
        return _Phrase(values.text.removeprefix("the "), open=values.open)

    def _statistic(self, function: str, measure: Measure, nodes: _Phrase) -> _Phrase:
        noun = self._measure(measure)
        joint = "over" if noun.open or noun.text.endswith(" it") or measure.scale == "count" else "of"
        return _Phrase(f"the {function} {noun.closed} {joint} {nodes.text}", open=nodes.open or joint == "over")

    def _bound(self, condition: Compare) -> _Phrase:
        """The comparator with its bound: `at least 3`, `in or after 1990`."""
        measure, bound, until = condition.measure, condition.bound, condition.until
        comparator = (_COUNT_WORDS if measure.scale == "count" else _NUMBER_WORDS)[condition.comparator]
        preposition = "on" if until is None else "in"
        if isinstance(bound, Statistic):
            extremes = dict(zip(("min", "max"), _EXTREMES[measure.scale], strict=True))
            value = self._statistic(extremes.get(bound.function, "average"), measure, self._set(bound.nodes, many=True))
            if until is not None:
                value = _Phrase(f"the range from {value.closed} up to {numeral(until)}")
        elif measure.scale == "date":
            preposition, text = period(int(bound), None if until is None else int(until))
            value = _Phrase(text)
        elif until is None:
            value = _Phrase(numeral(bound))
        else:
            value = _Phrase(f"the range from {numeral(bound)} up to but not including {numeral(until)}")
        if measure.scale == "date" or until is not None:
            comparator = _PERIOD_WORDS[condition.comparator].format(preposition)
        return value._replace(text=f"{comparator} {value.text}".lstrip())

    # Conditions.

    def _clauses(self, conditions: Sequence[Condition], many: bool, conjunction: str = "and") -> _Phrase:
        clauses = [self._condition(condition, many) for condition in conditions]
        if len(clauses) < 2:
            return clauses[0] if clauses else _Phrase("that cannot be")
        texts = [
            f"({clause.text})" if _has_choices(condition) else clause.closed
            for condition, clause in zip(conditions, clauses, strict=True)
        ]
        return _Phrase(f" {conjunction} ".join(texts), open=True)

    def _condition(self, condition: Condition, many: bool, negated: bool = False) -> _Phrase:
        be = ("are" if many else "is") + " not" * negated
        match condition:
            case Not(inner):
                return self._condition(inner, many, not negated)
            case AnyOf(choices) if negated and choices:
                return self._clauses([Not(choice) for choice in choices], many)
            case AnyOf(choices):
                return _Phrase("that may be anything") if negated else self._clauses(choices, many, "or")
            case Reaches((), Members(classes)):
                kind = self._class(classes)
                return _Phrase(f"that {be} {plural(kind) if many else with_article(kind)}")
            case Reaches((), target):
                phrase = self._target(target)
                return _Phrase(f"that {be} {phrase.text}", open=phrase.open)
            case Reaches(path, target) if target and (owner := self._owner(path[:-1])) and self._owner(path[-1:]):
                phrase = self._target(target)
                clause = self._clause(path[-1], phrase, many, negated).removeprefix("whose ")
                return _Phrase(f"whose {owner}{clause}", open=phrase.open)
            case Reaches(path, target):
                phrase = self._follow(self._target(target), backwards(path[1:]))
                if phrase.plural:
                    phrase = _Phrase(f"any of {phrase.text}", False, phrase.open)
                return _Phrase(self._clause(path[0], phrase, many, negated), open=phrase.open)
            case Compare(measure):
                noun, bound = self._measure(measure), self._bound(condition)
                if negated and measure.scale != "count":
                    # Not the opposite comparison: this also holds where there is no value at all.
                    return _Phrase(f"with no {noun.closed} that is {bound.text}", open=bound.open)
                return _Phrase(f"whose {noun.closed} is{' not' * negated} {bound.text}", open=bound.open)

    def _clause(self, step: Step, end: _Phrase, many: bool, negated: bool = False) -> str:
        """A relative clause for the things from which `step` leads to `end`."""
        words = self._wording(step)
        other = "anything" if negated and end is _SOMETHING else end.text
        if words.form is Form.NOUN and words.inverse:
            be = ("are" if many else "is") + " not" * negated
            return f"that {be} the {words.manner}{words.text} of {other}"
        if words.form is Form.NOUN:
            noun = words.manner + words.text
            if end is _SOMETHING:
                return f"that {'have' if many else 'has'} {'no' if negated else 'some'} {noun}"
            verb = ("do not include" if negated else "include") if is_plural(noun) else "is" + " not" * negated
            return f"whose {noun} {verb} {other}"
        if not words.inverse:
            return f"that {words.predicate(many, negated)} {other}"
        if end is _SOMETHING and negated:
            return f"which nothing {words.predicate()}"
        if negated and other.startswith("any of "):
            return f"which none of {end._replace(text=other.removeprefix('any of ')).closed} {words.predicate()}"
        return f"which {end.closed} {words.predicate(negated=negated)}"


def _class_first(nodes: NodeSet) -> tuple[NodeSet, list[Condition]]:
    """As `unfiltered`, but a class among the conditions comes to the front, where it gives the phrase its noun."""
    source, conditions = unfiltered(nodes)
    if isinstance(source, Follow) and not source.leave_out:
        for condition in conditions:
            if isinstance(condition, Reaches) and not condition.path and isinstance(condition.target, Members):
                others = [other for other in conditions if other is not condition]
                return condition.target, [as_condition(source), *others]
    return source, conditions


def _has_choices(condition: Condition) -> bool:
    return _has_choices(condition.condition) if isinstance(condition, Not) else isinstance(condition, AnyOf)
