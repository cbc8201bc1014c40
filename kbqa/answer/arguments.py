"""The arguments that an operator may take: a route, and the name or number to hold against its end."""

from collections.abc import Iterator, Sequence

from kbqa.answer.moves import Move, Referent, State
from kbqa.answer.samples import DATE, ENTITY, NUMBER, Route, Sample, Sampler
from kbqa.linking.quantities import Quantity, years
from kbqa.model.options import Option, Trait
from kbqa.model.words import Sentence, overlap

_LARGEST_COUNT = 1000
_FEW_EXITS = 16
_LEAST_NAME_SCORE = -7.0
_AVERAGE = frozenset(["average", "avg", "mean"])

# A route, the traits that its use adds, and the move so far.
Proposal = tuple[Route, int, Move]


class Arguments:
    def __init__(
        self, sampler: Sampler, sentence: Sentence, referents: Sequence[Referent], quantities: Sequence[Quantity]
    ) -> None:
        self._sampler = sampler
        self._sentence = sentence
        # In a large KB nearly every word is some entity's name, and each would have to be tried against every route.
        self._referents = [each for each in referents if each.score > _LEAST_NAME_SCORE or each.sample.kind != ENTITY]
        self._quantities = quantities

    def may_propose(self, state: State) -> bool:
        """False if the question has nothing left to hold against a route, as listing the routes is slow."""
        referents, quantities = self._free(state)
        bounds = referents or quantities or not _AVERAGE.isdisjoint(self._sentence.keys)
        return bool({"has": referents, "compare": bounds}.get(state.awaits, True))

    def propose(self, state: State, routes: list[Route]) -> Iterator[Proposal]:
        operators = {"has": self._has, "some": self._some, "compare": self._compare, "rank": self._rank}
        return operators[state.awaits](state, routes)

    def _free(self, state: State) -> tuple[list[Referent], list[Quantity]]:
        used = state.spans
        return (
            [referent for referent in self._referents if not any(overlap(referent.span, span) for span in used)],
            [quantity for quantity in self._quantities if not any(overlap(quantity.span, span) for span in used)],
        )

    def _has(self, state: State, routes: list[Route]) -> Iterator[Proposal]:
        for referent in self._free(state)[0]:
            named, exits = referent.sample, self._sampler.exits(referent.sample)
            arriving = {edge.reversed() for exit_ in exits.values() for edge in (exit_.step.edge, *exit_.step.also)}
            inner = self._sampler.parts(named)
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
        affordable = named.any_class or len(self._sampler.exits(route.source)) <= _FEW_EXITS
        return bool(affordable) and self._sampler.alike(named, route.target)

    def _some(self, state: State, routes: list[Route]) -> Iterator[Proposal]:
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

    def _rank(self, state: State, routes: list[Route]) -> Iterator[Proposal]:
        return ((route, 0, Move("rank")) for route in self._measurable(state, routes))

    def _compare(self, state: State, routes: list[Route]) -> Iterator[Proposal]:
        assert state.sample
        referents, quantities = self._free(state)
        rivals = [r for r in referents if r.sample.kind == ENTITY and self._sampler.alike(r.sample, state.sample)]
        for route in self._measurable(state, routes):
            for quantity in quantities:
                if (traits := _bound_traits(route, quantity)) is not None:
                    yield route, traits, Move("compare", quantity=quantity)
            if len(route.hops) == 1 or (route.hops and route.hops[0].target.nameless):
                for referent in rivals:
                    yield route, Trait.BOUND_ENTITY.value, Move("compare", referent=referent)
            if route.scale == "number" and not _AVERAGE.isdisjoint(self._sentence.keys):
                yield route, Trait.BOUND_AVERAGE.value, Move("compare")

    def limits(self, state: State) -> list[Move]:
        return [
            Move(
                "limit", Option("limit", Trait.ORDINAL.value * quantity.ordinal, span=quantity.span), quantity=quantity
            )
            for quantity in self._free(state)[1]
            if quantity.number and 0 < quantity.number <= _LARGEST_COUNT and quantity.number % 1 == 0
        ]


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
