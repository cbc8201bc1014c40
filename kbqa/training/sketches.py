"""Lessons from questions that come without a KB: the options are drawn from a catalogue of relations."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kbqa.linking.quantities import find_quantities
from kbqa.model.features import mark_words
from kbqa.model.options import AT_ARGUMENT, AT_OPERATOR, AT_START, POLARITIES, Option, Trait, Wording, class_wording
from kbqa.model.words import FUNCTION_WORDS, Sentence, Span, name_sense, overlap
from kbqa.relation.wording import RelationWords
from kbqa.training.lessons import Draft, Lesson, make_lesson

# A relation's identifier, and whether it is read backwards. Two identifiers joined by ".." cross a link node.
Directed = tuple[str, bool]
_ENTITY = Trait.ENTITY.value
SAYS_MORE = re.compile(
    r"\d|\b([a-z]{3,}est|most|least|best|first|second|third|last|than|not|never|without|before|after|two|three|and)\b"
)


class Entry(NamedTuple):
    """A relation as its own KB words it, and what a plainer or a better-typed KB would show of it."""

    words: RelationWords
    kind: int = _ENTITY
    range: Wording | None = None
    reverse: str | None = None


@dataclass(eq=False)
class Catalogue:
    entries: dict[str, Entry] = field(default_factory=dict)
    # For each step, the sets of steps that were seen beside it at some node.
    company: dict[Directed, list[Sequence[Directed]]] = field(default_factory=dict)
    # Steps with like names or of one type, which are the hardest to tell apart.
    kin: dict[str, Sequence[Directed]] = field(default_factory=dict)
    # Steps as often as they are asked about.
    common: list[Directed] = field(default_factory=list)
    # How often a lesson shows relations in the KB's own way.
    native_share: float = 0.4

    def note_together(self, steps: Sequence[Directed]) -> None:
        if len(steps) > 1:
            for step in steps:
                self.company.setdefault(step, []).append(steps)

    def turned(self, step: Directed) -> Directed:
        reverse = None if step[1] or ".." in step[0] else self.entries[step[0]].reverse
        return (reverse, False) if reverse in self.entries and reverse else (step[0], not step[1])

    def beside(self, step: Directed, rng: random.Random) -> list[Directed]:
        """Other steps that a node with this one might have."""
        together = rng.choice(self.company.get(step) or [()])
        kin = self.kin.get(step[0], ())
        return [*_some(together, 14, rng), *_some(kin, 3, rng), *rng.choices(self.common, k=3)]


class Leg(NamedTuple):
    """One `follow` or `has` of a sketch. `rivals` are the subject's own other steps, where they are known."""

    step: Directed
    rivals: Sequence[Directed] = ()
    span: Span | None = None
    target: str | None = None


class Sketch(NamedTuple):
    """A question that starts from a name. `others` are further spans that a KB would find a name for."""

    question: str
    name: Span
    legs: tuple[Leg, ...]
    ending: str = "list"
    others: tuple[Span, ...] = ()


def sketch_lesson(sketch: Sketch, catalogue: Catalogue, rng: random.Random) -> Lesson:
    style = "native" if rng.random() < catalogue.native_share else rng.choice(("bare", "typed"))
    sentence = Sentence.of(sketch.question)
    names = [sketch.name, *(leg.span for leg in sketch.legs if leg.span)]
    spans = [*names, *_some(sketch.others, 5, rng), *_parts(sketch.name, sentence, rng)]
    menus = _Menus(catalogue, style, rng)
    first = menus.option("follow", sketch.legs[0].step) if sketch.legs else Option("follow")
    own_class = first.source if style == "typed" else None
    starts = [Option("name", _ENTITY, target=own_class if span == sketch.name else None, span=span) for span in spans]
    if style == "typed":
        starts += [Option("class", _ENTITY, target=class_) for class_ in (first.source, first.target) if class_]
    drafts: list[Draft] = [(AT_START, starts, "unsupported" if sketch.ending == "unsupported" else starts[0])]
    arrived: Directed | None = None
    for leg in sketch.legs:
        right, rivals = menus.around(leg, arrived)
        if leg.span:
            free = [span for span in spans if not overlap(span, sketch.name)]
            has = [rival._replace(kind="has", span=rng.choice([leg.span, *free])) for rival in rivals[:8]]
            has = [rival._replace(traits=rival.traits | Trait.IN_RANGE.value) for rival in has]
            right_has = right._replace(kind="has", span=leg.span, traits=right.traits | Trait.IN_RANGE.value)
            drafts += [(AT_OPERATOR, [right, *rivals], "has"), (AT_ARGUMENT, has, right_has), (POLARITIES, [], "is")]
        else:
            drafts.append((AT_OPERATOR, rivals, right))
            arrived = leg.step
    # The public sets label "the largest town in X" with one step, which must not teach that the plan ends there.
    rest = [i for i in range(len(sentence.words)) if not any(start <= i < end for start, end in names)]
    other_names = any(sentence.shapes[i] for i in rest if sentence.keys[i] not in FUNCTION_WORDS)
    says_more = other_names or SAYS_MORE.search(" ".join(sentence.keys[i] for i in rest))
    if sketch.legs and not says_more:
        drafts.append((AT_OPERATOR, menus.onward(arrived or catalogue.turned(sketch.legs[0].step)), sketch.ending))
    classes = {class_ for _, options, _ in drafts for option in options for class_ in option.wordings[2:] if class_}
    class_words = (
        {word for class_ in classes for word in class_.name.split()} - FUNCTION_WORDS if style == "typed" else ()
    )
    marks = mark_words(sentence, spans, (quantity.span for quantity in find_quantities(sentence)), class_words)
    return make_lesson(_recased(sentence, names, rng), None if other_names else names, marks, drafts, rng)


class _Menus:
    """Options for one lesson, whose KB stores each relation one way round, and shows more or less of it."""

    def __init__(self, catalogue: Catalogue, style: str, rng: random.Random) -> None:
        self._catalogue = catalogue
        self._style = style
        self._rng = rng
        self._turn_share = 0.04 if style == "native" else 0.35
        self._compounds = style != "native" and rng.random() < 0.4
        self._stored: dict[Directed, Directed] = {}

    def _as_stored(self, step: Directed) -> Directed:
        if step not in self._stored:
            other = self._catalogue.turned(step)
            if self._rng.random() < self._turn_share:
                self._stored |= {step: (other[0], not other[1]), other: other}
            else:
                self._stored[step] = step
                if self._style != "native":
                    self._stored[other] = (step[0], not step[1])
        return self._stored[step]

    def option(self, kind: str, step: Directed, arrived: Directed | None = None) -> Option:
        stored = self._as_stored(step)
        option = _option(self._catalogue, kind, stored, self._style, self._compounds)
        if arrived and stored[0] == (last := self._as_stored(arrived))[0]:
            return option._replace(traits=option.traits | (Trait.REPEATS if stored == last else Trait.RETURNS).value)
        return option

    def around(self, leg: Leg, arrived: Directed | None) -> tuple[Option, list[Option]]:
        right = self.option("follow", leg.step, arrived)
        if leg.target and self._style == "typed":
            right = right._replace(target=class_wording(leg.target))
        steps = [*_some(leg.rivals, 22, self._rng), *self._catalogue.beside(leg.step, self._rng)]
        if arrived:
            steps.append(self._catalogue.turned(arrived))
        rivals = [self.option("follow", step, arrived) for step in steps if step != leg.step]
        # Only their types tell `film.genre` from `album.genre`, and nothing `birth place` from `place of birth`.
        if right.last and (self._style != "native" or not (right.source or right.target)):
            sense = (name_sense(right.last.name), right.last.role)
            rivals = [
                rival for rival in rivals if rival.last and (name_sense(rival.last.name), rival.last.role) != sense
            ]
        if right.last and right.traits & _ENTITY and not right.first and self._rng.random() < 0.5:
            rivals.append(right._replace(last=right.last.reversed(), source=right.target, target=right.source))
        return right, rivals

    def onward(self, arrived: Directed) -> list[Option]:
        back = self._catalogue.turned(arrived)
        steps = [back, *_some(self._catalogue.beside(back, self._rng), 7, self._rng)]
        return [self.option("follow", step, arrived) for step in steps]


@cache
def _option(catalogue: Catalogue, kind: str, step: Directed, style: str, compounds: bool) -> Option:
    identifier, inverse = step
    if ".." in identifier:
        ends = identifier.split("..")[:: -1 if inverse else 1]
        first, last = (_option(catalogue, kind, (end, inverse), style, compounds) for end in (ends[0], ends[-1]))
        return last._replace(first=first.last, traits=last.traits | (Trait.TWO_STEPS | Trait.CROSSES_LINK).value)
    entry = catalogue.entries[identifier]
    wording = entry.words.wordings[0]
    ends_ = (entry.words.domain, entry.words.range)
    if style != "native":
        name = re.sub(r"^(\w+) of (\w+)$", r"\2 \1", wording.name) if compounds else wording.name
        wording = wording._replace(name=name, context=name)
        ends_ = (entry.words.domain, entry.range) if style == "typed" else (None, None)
    if inverse:
        return Option(kind, _ENTITY, wording.reversed(), None, ends_[1], ends_[0])
    return Option(kind, entry.kind, wording, None, *ends_)


def _some(items: Sequence, most: int, rng: random.Random) -> Sequence:
    return items if len(items) <= most else rng.sample(items, most)


def _parts(name: Span, sentence: Sentence, rng: random.Random) -> list[Span]:
    """In a large KB, a part of a name is often a name too."""
    start, end = sorted((rng.randrange(*name), rng.randrange(*name)))
    is_part = (start, end + 1) != name and sentence.keys[start] and sentence.keys[end]
    return [(start, end + 1)] if is_part and rng.random() < 0.4 else []


def _recased(sentence: Sentence, names: Sequence[Span], rng: random.Random) -> str:
    """Much of the public data is in lower case, where many people write names with capitals."""
    text, chance = sentence.text, rng.random()
    if not text.isascii() or chance > 0.45:
        return text
    if chance < 0.1:
        return text.lower()
    for position in (position for span in names for position in range(*span)):
        start = sentence.offsets[position][0]
        if sentence.keys[position] not in ("of", "the", "and", "in", "s") or any(position == span[0] for span in names):
            text = text[:start] + text[start].upper() + text[start + 1 :]
    return text
