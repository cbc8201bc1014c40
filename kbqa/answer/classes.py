"""The moves that choose a class: to start from, to narrow a set to, or to end a step at."""

from collections.abc import Iterator
from functools import cached_property

from kbqa.answer.moves import Move
from kbqa.answer.routes import Router
from kbqa.answer.samples import ENTITY, Route, Sample, Sampler
from kbqa.model.options import Option, Trait
from kbqa.model.words import Sentence, singular
from kbqa.terms import Node

MOST_CLASSES = 32
_FEW_CLASSES = 3


class Classes:
    def __init__(self, sampler: Sampler, router: Router, sentence: Sentence) -> None:
        self._sampler = sampler
        self._schema = sampler.schema
        self._router = router
        self._keys = sentence.keys
        self._stems = [singular(key) for key in sentence.keys]
        self._sharing_a_word = {class_ for stem in self._stems for class_ in self._schema.classes_by_word.get(stem, ())}

    @cached_property
    def named(self) -> dict[Node, list[int]]:
        """The classes whose whole name is in the question, with the positions of its last word."""
        named = {}
        for class_ in sorted(self._sharing_a_word):
            for wording in self._schema.class_wordings(class_):
                words = [singular(word) for word in wording.name.split()]
                if set(words).issubset(self._stems):
                    named[class_] = [position for position, stem in enumerate(self._stems) if stem == words[-1]]
        return named

    @cached_property
    def _likely(self) -> list[Node]:
        """The classes that share a word with the question, and then the largest."""
        shortest = sorted(self._sharing_a_word, key=lambda each: (len(self._schema.class_wordings(each)[0].name), each))
        return list(dict.fromkeys([*shortest, *self._schema.classes[:MOST_CLASSES]]))[:MOST_CLASSES]

    def starts(self) -> list[Move]:
        return [self._choosing("class", class_, 0) for class_ in self._likely]

    def types(self, sample: Sample) -> list[Move]:
        some, every = Trait.SOME_BELONG.value, Trait.ALL_BELONG.value
        return [
            self._choosing("type", class_, some * (class_ in sample.any_class) | every * (class_ in sample.every_class))
            for class_ in dict.fromkeys([*sorted(sample.any_class)[:MOST_CLASSES], *self._likely])
        ]

    def _choosing(self, op: str, class_: Node, traits: int) -> Move:
        return self._ending_at(Move(op, Option(op, traits | ENTITY)), class_)

    def _ending_at(self, move: Move, class_: Node) -> Move:
        return self._worded(move, class_)._replace(members=self._schema.members(class_))

    def _worded(self, move: Move, class_: Node | None) -> Move:
        assert move.option
        return move._replace(option=move.option._replace(target=self._router.class_wording(class_)))

    def narrowed(self, step: Move) -> list[Move]:
        """A step; and if it leads to several classes, that step to each one that the question names."""
        assert step.route
        target = step.route.target
        if step.edges[-1].inverse and target.any_class.isdisjoint(self.named) and (tables := self._unrelated(target)):
            return [self._worded(step, None), *(self._ending_at(step, class_) for class_ in tables)]
        if not target.any_class or not self.named:
            return [step]
        anywhere = self._sampler.ends(step.edges[-1])
        # A large set may hold classes that its sample does not show.
        unseen = anywhere.any_class - anywhere.every_class if target.is_partial else frozenset()
        mixed = [class_ for class_ in self.named if class_ in (target.any_class - target.every_class) | unseen]
        typed = [*(self._ending_at(step, class_) for class_ in mixed), *self._to_wholes(step)]
        if target.main_class in mixed:
            step = self._worded(step, None)
        elif target.main_class not in self.named and (
            own := [class_ for class_ in self.named if class_ in anywhere.any_class & target.every_class]
        ):
            step = self._worded(step, own[0])
        return [step, *typed]

    def _unrelated(self, sample: Sample) -> list[Node]:
        """The few classes of a set whose nodes share none, as when two tables have a column `department`."""
        if sample.every_class or not self._schema.is_small or not 1 < len(sample.any_class) <= _FEW_CLASSES:
            return []
        classes = sorted(sample.any_class)
        own = [
            {edge for edge in self._sampler.exits(self._sampler.of_class(each)) if not edge.inverse} for each in classes
        ]
        # Paintings and prints have the same relations, and a question that names neither means both.
        return classes if 2 * len(set.intersection(*own)) < max(map(len, own)) else []

    def _to_wholes(self, step: Move) -> Iterator[Move]:
        """A step that leads to a town also leads to the country that it is part of, if a country is asked for."""
        assert step.route
        route = step.route
        asked = [c for c, at in self.named.items() if any(self._keys[i - 1] in ("what", "which") for i in at if i)]
        if step.parts or step.edges[-1].inverse or not asked or not route.target.any_class.isdisjoint(asked):
            return
        for hop in self._sampler.hops(self._sampler.wholes(route.target)):
            for class_ in asked:
                if class_ in hop.target.any_class and hop.step.edge != step.edges[-1]:
                    yield self._ending_at(step._replace(route=Route(route.source, (*route.hops, hop))), class_)
