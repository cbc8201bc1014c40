"""Which moves may come next in a plan, given the question and what the KB holds."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from kbqa.answer.moves import CONDITIONS, Move, Referent, retraced
from kbqa.answer.routes import Router, stems
from kbqa.answer.samples import DATE, ENTITY, NUMBER, Exit, Route, Sample, Sampler
from kbqa.linking.linker import Link, Linked
from kbqa.linking.quantities import Quantity, find_quantities, years
from kbqa.model.features import mark_words
from kbqa.model.options import AT_ARGUMENT, AT_OPERATOR, AT_START, ENDINGS, VARIANTS, Option, Trait
from kbqa.model.words import Sentence, Span, overlap, singular
from kbqa.names import name_key
from kbqa.plan import Edge, Step
from kbqa.terms import Node, TermKind

_FIRST_STEPS = 120
_LATER_STEPS = 40
_LACKING_STEPS = 16
_ARGUMENTS = 40
_CLASSES = 32
_CLASSES_PER_NAME = 6
_MOST_MOVES = 9
_MOST_FOLLOWS = 4
_LARGEST_COUNT = 1000
_COMPARING = ("more", "less", "most", "least", "first", "last")


class State(NamedTuple):
    """A plan so far. `awaits` is `start`, `operator`, an operator that needs its argument, `variant` or `nothing`."""

    moves: tuple[Move, ...] = ()
    awaits: str = "start"
    sample: Sample | None = None
    reached_by: Edge | None = None

    @property
    def spans(self) -> list[Span]:
        return [move.span for move in self.moves if move.span]


class _Parts(NamedTuple):
    step: Step
    sample: Sample
    exits: dict[Edge, Exit]


class Grammar:
    def __init__(self, sampler: Sampler, sentence: Sentence, mentions: Sequence[Linked]) -> None:
        self._sampler = sampler
        self._schema = sampler.schema
        self.sentence = sentence
        self.mentions = mentions
        self.router = Router(sampler, stems(" ".join(sentence.keys)))
        self.quantities = find_quantities(sentence)
        self.referents = self._group_links()
        self.contest = self._find_contest()

    @property
    def marks(self) -> np.ndarray:
        names, quantities = [each.span for each in self.referents], [each.span for each in self.quantities]
        return mark_words(self.sentence, names, quantities, self._schema.classes_by_word)

    def _group_links(self) -> list[Referent]:
        types = self._schema.types({link.node for mention in self.mentions for link in mention.links})
        groups: list[tuple[Span, list[Link], bool]] = []
        for mention in self.mentions:
            by_class: dict[Node | str | None, list[Link]] = {}
            for link in mention.links:
                classes = dict.fromkeys(types.get(link.node, ()), 1)
                own = self._sampler.main_class(classes) if classes else None
                by_class.setdefault("value" if link.info.term.kind == TermKind.LITERAL else own, []).append(link)
            values = by_class.pop("value", [])
            before = [key for key in self.sentence.keys[: mention.span[0]] if key][-1:]
            every = before in (["named"], ["called"])
            groups += [(mention.span, links, every) for links in islice(by_class.values(), _CLASSES_PER_NAME)]
            if values and self._is_more_than_a_name(values, mention.links):
                groups.append((mention.span, values, True))
        samples = self._sampler.samples([tuple(link.node for link in links) for _, links, _ in groups])
        return [
            Referent(span, tuple(links), sample, every)
            for (span, links, every), sample in zip(groups, samples, strict=True)
        ]

    def _is_more_than_a_name(self, values: list[Link], links: Sequence[Link]) -> bool:
        """Whether a text is held by anything besides the one entity that it names."""
        exits = self._sampler.exits(self._sampler.samples([tuple(link.node for link in values)])[0])
        holders = {node for exit_ in exits.values() for node in exit_.nodes}
        text = name_key(values[0].info.term.value)
        named = {link.node for link in links if name_key(link.info.label or "") == text}
        return len(holders) > 1 or not holders <= named

    def _find_contest(self) -> Referent | None:
        """The two entities of "which is longer, the Nile or the Amazon?", which can only be ranked."""
        keys, words = self.sentence.keys, self.sentence.words
        if "or" not in keys:
            return None
        for first, second in permutations([each for each in self.referents if each.sample.kind == ENTITY], 2):
            between = [key for key in keys[first.span[1] : second.span[0]] if key != "the"]
            opening = first.span[0] - (keys[first.span[0] - 1] == "the")
            if between != ["or"] or any(keys[second.span[1] :]) or not self._alike(first.sample, second.sample):
                continue
            comparing = any(key in _COMPARING or key.endswith(("er", "est")) for key in keys[1:opening])
            if comparing and (words[opening - 1] in ",:-–—?" or keys[opening - 1].endswith(("er", "first", "est"))):
                links = (first.links[0], second.links[0])
                (pair,) = self._sampler.samples([tuple(link.node for link in links)])
                return Referent((first.span[0], second.span[1]), links, pair, every=True)
        return None

    @staticmethod
    def keywords(state: State) -> tuple[str, ...]:
        if state.awaits == "variant":
            return VARIANTS[state.moves[-1].op]
        return {"start": AT_START, "operator": AT_OPERATOR}.get(state.awaits, AT_ARGUMENT)

    def moves(self, state: State) -> list[Move]:
        """The options at a state, beside its keywords."""
        if state.awaits == "start":
            return self._starts()
        if state.awaits == "variant" or state.sample is None:
            return []
        if state.awaits == "operator":
            return self._follows(state, state.sample)
        if state.awaits == "type":
            return self._types(state.sample)
        if state.awaits == "limit":
            return self._limits(state)
        routes = self.router.routes(state.sample, state.reached_by)
        propose = {"has": self._has, "some": self._some, "compare": self._compare, "rank": self._rank}[state.awaits]
        proposed = self.router.shortlist(list(propose(state, routes)), _ARGUMENTS, lambda proposal: proposal[0])
        return [self._routed(state, route, traits, move) for route, traits, move in proposed]

    def _routed(self, state: State, route: Route, traits: int, move: Move) -> Move:
        if (edges := route.edges) and state.moves[-1].op != "name":
            if retraced(state.moves, edges) is not None:
                traits |= Trait.RETURNS.value
            if edges == next((earlier.edges for earlier in reversed(state.moves) if earlier.route), None):
                traits |= Trait.REPEATS.value
        named = move.referent or move.quantity
        return Move(move.op, self.router.option(move.op, route, traits, named and named.span), route, *move[3:])

    def take(self, state: State, choice: str | Move) -> State | None:
        """The state after a choice, or None if no plan can follow from it."""
        moves = state.moves
        if isinstance(choice, Move):
            if len(moves) >= _MOST_MOVES or (choice.op == "follow" and moves[-1].op == "or"):
                return None
            state = state._replace(moves=(*moves, choice), awaits="variant" if choice.op in VARIANTS else "operator")
            if choice.op == "name" and choice.referent:
                return state._replace(sample=choice.referent.sample)
            if choice.op in ("follow", "ends") and choice.route:
                state = state._replace(sample=choice.route.target, reached_by=choice.edges[-1])
            if choice.members and (state.sample is None or choice.members.classes[0] not in state.sample.every_class):
                state = state._replace(sample=self._sampler.of_class(choice.members.classes[0]))
            return state
        if state.awaits == "variant":
            return state._replace(moves=(*moves[:-1], moves[-1]._replace(variant=choice)), awaits="operator")
        if state.awaits != "operator" or not _allows(state, choice):
            return None
        if choice in (*ENDINGS, "or"):
            return state._replace(moves=(*moves, Move(choice)), awaits="operator" if choice == "or" else "nothing")
        return state._replace(awaits=choice)

    def _starts(self) -> list[Move]:
        moves = []
        for referent in [self.contest] if self.contest else self.referents:
            sample = referent.sample
            option = Option("name", sample.kind, target=self.router.class_wording(sample), span=referent.span)
            moves.append(Move("name", option, referent=referent))
        if self._schema.classes:
            return moves + [self._class_move("class", class_, 0) for class_ in self._classes]
        # Without classes, a large schema offers too many ways to say "everything that has this relation".
        if len(self._sampler.kb.relations()) <= _CLASSES:
            moves += [Move("ends", self.router.option("ends", route), route) for route in self.router.ends()]
        return moves

    @cached_property
    def _classes(self) -> list[Node]:
        """The classes that share a word with the question, and then the largest."""
        index = self._schema.classes_by_word
        sharing = {class_ for key in self.sentence.keys for class_ in index.get(singular(key), ())}
        shortest = sorted(sharing, key=lambda class_: (len(self._schema.class_wordings(class_)[0].name), class_))
        return list(dict.fromkeys([*shortest, *self._schema.classes[:_CLASSES]]))[:_CLASSES]

    def _class_move(self, op: str, class_: Node, traits: int) -> Move:
        wording = self.router.nearest(self._schema.class_wordings(class_))
        return Move(op, Option(op, traits | ENTITY, target=wording), members=self._schema.members(class_))

    def _types(self, sample: Sample) -> list[Move]:
        some, every = Trait.SOME_BELONG.value, Trait.ALL_BELONG.value
        return [
            self._class_move(
                "type", class_, some * (class_ in sample.any_class) | every * (class_ in sample.every_class)
            )
            for class_ in dict.fromkeys([*sorted(sample.any_class)[:_CLASSES], *self._classes])
        ]

    def _follows(self, state: State, sample: Sample) -> list[Move]:
        if sum(move.op == "follow" for move in state.moves) >= _MOST_FOLLOWS:
            return []
        own = self._sampler.exits(sample)
        routes = self.router.steps(sample, own.values(), _FIRST_STEPS if len(state.moves) == 1 else _LATER_STEPS)
        plain = [self._routed(state, route, 0, Move("follow")) for route in routes]
        if state.moves[-1].op == "name" and (inner := self._at_parts(sample)):
            plain = [move for move in plain if len(move.edges) > 1 or move.edges[0] not in inner.exits]
            through_parts = Move("follow", parts=inner.step)
            routes = self.router.steps(inner.sample, inner.exits.values(), _LATER_STEPS)
            plain += [self._routed(state, route, 0, through_parts) for route in routes if len(route.hops) == 1]
            own = own | inner.exits
        moves = [typed for move in plain for typed in self._by_class(move)]
        if sample.kind == ENTITY:
            folded = {edge for exit_ in own.values() for edge in exit_.step.also}
            peers = self._sampler.peers(sample, state.reached_by)
            usual = self._sampler.exits(peers)
            others = [e for edge, e in islice(usual.items(), _LATER_STEPS) if edge not in own and edge not in folded]
            lacking = Move("follow", lacking=True)
            moves += [
                self._routed(state, route, 0, lacking) for route in self.router.steps(peers, others, _LACKING_STEPS)
            ]
        return moves

    def _at_parts(self, whole: Sample) -> _Parts | None:
        """The relations that point at an entity's parts, and so, loosely, at the entity."""
        if whole.kind != ENTITY or (down := self._sampler.parts(whole)) is None:
            return None
        (parts,) = self._sampler.samples([down.nodes])
        own = self._sampler.exits(whole)
        # The whole's own relation to a part, such as its capital, says nothing more.
        exits = {
            edge: exit_
            for edge, exit_ in self._sampler.exits(parts).items()
            if edge.inverse and edge.relation != down.step.edge.relation and edge.reversed() not in own
        }
        return _Parts(down.step, parts, exits)

    def _by_class(self, move: Move) -> list[Move]:
        """A step that leads to several classes may also be taken to just one that the question names."""
        assert move.route and move.option
        target = move.route.target
        if not target.any_class or not self.named_classes:
            return [move]
        anywhere = self._sampler.ends(move.edges[-1])
        # A large set may hold classes that its sample does not show.
        unseen = anywhere.any_class - anywhere.every_class if target.is_partial else frozenset()
        mixed = [class_ for class_ in self.named_classes if class_ in (target.any_class - target.every_class) | unseen]
        typed = []
        for class_ in mixed:
            wording = self.router.nearest(self._schema.class_wordings(class_))
            typed.append(
                move._replace(option=move.option._replace(target=wording), members=self._schema.members(class_))
            )
        if target.main_class in mixed:
            move = move._replace(option=move.option._replace(target=None))
        return [move, *typed]

    @cached_property
    def named_classes(self) -> dict[Node, list[int]]:
        """The classes whose whole name is in the question, with the positions of its last word."""
        stems_ = [singular(key) for key in self.sentence.keys]
        named = {}
        for class_ in sorted({class_ for stem in stems_ for class_ in self._schema.classes_by_word.get(stem, ())}):
            for wording in self._schema.class_wordings(class_):
                words = [singular(word) for word in wording.name.split()]
                if set(words).issubset(stems_):
                    named[class_] = [position for position, stem in enumerate(stems_) if stem == words[-1]]
        return named

    def _free(self, state: State) -> tuple[list[Referent], list[Quantity]]:
        used = state.spans
        return (
            [referent for referent in self.referents if not any(overlap(referent.span, span) for span in used)],
            [quantity for quantity in self.quantities if not any(overlap(quantity.span, span) for span in used)],
        )

    def _has(self, state: State, routes: list[Route]) -> Iterator[tuple[Route, int, Move]]:
        for referent in self._free(state)[0]:
            named, exits = referent.sample, self._sampler.exits(referent.sample)
            arriving = {edge.reversed() for exit_ in exits.values() for edge in (exit_.step.edge, *exit_.step.also)}
            inner = self._at_parts(named)
            for route in routes:
                target = route.target
                if inner and route.edges[-1].reversed() in inner.exits:
                    yield route, Trait.IN_RANGE.value, Move("has", referent=referent, parts=inner.step)
                    continue
                if target.any_class and named.any_class and target.any_class.isdisjoint(named.any_class):
                    continue
                if route.edges[-1] in arriving:
                    if self._may_hold(route, referent):
                        yield route, Trait.IN_RANGE.value, Move("has", referent=referent)
                # A yes/no question may name something of the right sort that this relation never reaches.
                elif len(route.hops) == 1 and named.kind == target.kind == ENTITY and self._suits(named, route):
                    yield route, 0, Move("has", referent=referent)

    def _may_hold(self, route: Route, referent: Referent) -> bool:
        """Tables share column names: the value must be held by the class at which the route arrives."""
        exit_ = self._sampler.exits(referent.sample).get(route.edges[-1].reversed())
        before = route.before_last.any_class
        if exit_ is None or not before or len(route.hops) == 1 or len(exit_.nodes) > 8:
            return True
        holders = self._sampler.samples([exit_.nodes])[0].any_class
        return not holders or not holders.isdisjoint(before)

    def _suits(self, named: Sample, route: Route) -> bool:
        # Without classes this costs a look at the KB for each route, which only a short list is worth.
        affordable = named.any_class or len(self._sampler.exits(route.source)) <= _LACKING_STEPS
        return bool(affordable) and self._alike(named, route.target)

    def _alike(self, first: Sample, second: Sample) -> bool:
        if first.any_class and second.any_class:
            return not first.any_class.isdisjoint(second.any_class)
        return not self._sampler.exits(first).keys().isdisjoint(self._sampler.exits(second).keys())

    def _some(self, state: State, routes: list[Route]) -> Iterator[tuple[Route, int, Move]]:
        return ((route, 0, Move("some")) for route in routes if len(route.hops) == 1 or route.target.kind == ENTITY)

    def _measurable(self, state: State, routes: list[Route]) -> list[Route]:
        assert state.sample
        itself = [Route(state.sample)] if state.sample.kind & (NUMBER | DATE) else []
        return itself + [
            route
            for route in routes
            if route.scale != "count"
            or route.hops[-1].many
            or (route.target.kind == ENTITY and any(hop.many for hop in route.hops))
        ]

    def _rank(self, state: State, routes: list[Route]) -> Iterator[tuple[Route, int, Move]]:
        return ((route, 0, Move("rank")) for route in self._measurable(state, routes))

    def _compare(self, state: State, routes: list[Route]) -> Iterator[tuple[Route, int, Move]]:
        assert state.sample
        referents, quantities = self._free(state)
        rivals = [r for r in referents if r.sample.kind == ENTITY and self._alike(r.sample, state.sample)]
        for route in self._measurable(state, routes):
            for quantity in quantities:
                if (traits := _bound_traits(route, quantity)) is not None:
                    yield route, traits, Move("compare", quantity=quantity)
            if len(route.hops) == 1 or (route.hops and route.hops[0].target.nameless):
                for referent in rivals:
                    yield route, Trait.BOUND_ENTITY.value, Move("compare", referent=referent)
            if route.scale == "number" and {"average", "mean"}.intersection(self.sentence.keys):
                yield route, Trait.BOUND_AVERAGE.value, Move("compare")

    def _limits(self, state: State) -> list[Move]:
        return [
            Move(
                "limit", Option("limit", Trait.ORDINAL.value * quantity.ordinal, span=quantity.span), quantity=quantity
            )
            for quantity in self._free(state)[1]
            if quantity.number and 0 < quantity.number <= _LARGEST_COUNT and quantity.number % 1 == 0
        ]


def _allows(state: State, keyword: str) -> bool:
    moves = state.moves
    last = moves[-1].op
    assert state.sample
    if last == "or":
        return keyword in CONDITIONS
    # A value that the question names is only a way to the things that have it.
    if last == "name" and state.sample.kind != ENTITY:
        return False
    start = moves[0].referent
    moved = start is None or any(move.op in ("follow", "rank") for move in moves)
    allowed = {
        "none": False,
        "or": last in CONDITIONS,
        "limit": last == "rank",
        "rank": moved or (start is not None and len(start.nodes) > 1),
        "list": moved,
        "count": moved or (start is not None and start.every and start.sample.kind == ENTITY),
        "exists": moved or len(moves) > 1,
        "describe": last == "name" and state.sample.kind == ENTITY,
    }
    return allowed.get(
        keyword, keyword not in ("sum", "average") or (last == "follow" and state.sample.kind & NUMBER > 0)
    )


def _bound_traits(route: Route, quantity: Quantity) -> int | None:
    """How a number or date suits a route's values, or None if they cannot be compared."""
    number, period = quantity.number, quantity.period
    if route.scale == "date":
        fits = period is not None
    elif route.scale == "count":
        fits = number is not None and number % 1 == 0 and 0 <= number <= _LARGEST_COUNT
    else:
        fits = number is not None or (period is not None and years(period) is not None)
    if not fits or (quantity.ordinal and route.scale != "number"):
        return None
    traits = Trait.BOUND_NUMBER * (number is not None) | Trait.ORDINAL * quantity.ordinal
    traits |= Trait.BOUND_DATE * (period is not None and (number is None or 1000 <= number <= 2100))
    if route.scale == "number" and number is not None and (extent := route.target.numbers):
        traits |= Trait.IN_RANGE * (extent[0] - abs(extent[0]) / 2 <= number <= extent[1] + abs(extent[1]))
    return int(traits)
