"""Routes: paths out of a sample, with the words that describe them."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from kbqa.answer.samples import Exit, Hop, Sample, Sampler
from kbqa.model.options import Option, Trait, Wording
from kbqa.model.words import FUNCTION_WORDS, singular
from kbqa.plan import Edge, Path, Scale

_ROUTES = 400
_ROUTE_BRANCHES = 80
_LONGEST_ROUTE = 3
_LENGTH_TRAITS = (0, 0, Trait.TWO_STEPS.value, Trait.THREE_STEPS.value)
ENTITY, NUMBER, DATE = Trait.ENTITY.value, Trait.NUMBER.value, Trait.DATE.value
_CROSSES_LINK = Trait.CROSSES_LINK.value

T = TypeVar("T")


class Route(NamedTuple):
    source: Sample
    hops: tuple[Hop, ...] = ()

    @property
    def path(self) -> Path:
        return tuple(hop.step for hop in self.hops)

    @property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(hop.step.edge for hop in self.hops)

    @property
    def target(self) -> Sample:
        return self.hops[-1].target if self.hops else self.source

    @property
    def before_last(self) -> Sample:
        return self.hops[-2].target if len(self.hops) > 1 else self.source

    @property
    def scale(self) -> Scale:
        kind = self.target.kind
        return "number" if kind & NUMBER else "date" if kind & DATE else "count"


@lru_cache(maxsize=100_000)
def stems(text: str) -> frozenset[str]:
    """Word beginnings, for a rough first cut among too many options."""
    return frozenset(singular(word)[:5] for word in text.split() if word not in FUNCTION_WORDS)


class Router:
    """Lists routes, and words them for one question: of several wordings, the one nearest to `asked` is used."""

    def __init__(self, sampler: Sampler, asked: frozenset[str]) -> None:
        self._sampler = sampler
        self._schema = sampler.schema
        self._asked = asked

    def steps(self, sample: Sample, exits: Collection[Exit], most: int) -> list[Route]:
        """Routes of one step. Nameless nodes that only link others are crossed, too."""
        hops = self._sampler.hops(self._shortlist_exits(exits, most))
        routes = [Route(sample, (hop,)) for hop in hops]
        crossings = []
        for hop in hops:
            if hop.target.nameless and self._sampler.peers(hop.target, hop.step.edge).nameless:
                edge = hop.step.edge
                onward = [
                    exit_
                    for other, exit_ in islice(self._sampler.exits(hop.target).items(), _ROUTE_BRANCHES)
                    if other != edge.reversed() and (edge.inverse or not other.inverse)
                    if other not in self._schema.typing
                ]
                crossings += [Route(sample, (hop, second)) for second in self._sampler.hops(onward)]
        return routes + self.shortlist(crossings, most // 2, lambda route: route)

    def _shortlist_exits(self, exits: Collection[Exit], most: int) -> Collection[Exit]:
        if len(exits) <= most:
            return exits
        commonest = islice(exits, 8 * most)
        return sorted(commonest, key=lambda exit_: -self._overlap(self.wording(exit_.step.edge)))[:most]

    def routes(self, sample: Sample, reached_by: Edge | None) -> list[Route]:
        """Every short route that nodes like these have, the shortest first."""
        peers = self._sampler.peers(sample, reached_by)
        if "routes" not in peers.notes:
            peers.notes["routes"] = self._grow(peers)
        usual = self._sampler.exits(peers)
        unusual = (exit_ for edge, exit_ in self._sampler.exits(sample).items() if edge not in usual)
        own = self._sampler.hops(list(islice(unusual, _ROUTE_BRANCHES)))
        return [*(Route(sample, (hop,)) for hop in own), *peers.notes["routes"]]

    def _grow(self, source: Sample) -> list[Route]:
        routes = [Route(source)]
        for route in routes:
            if len(routes) > _ROUTES or len(route.hops) == _LONGEST_ROUTE:
                break
            if route.hops and route.target.kind != ENTITY:
                continue
            last = route.hops[-1].step.edge if route.hops else None
            exits = self._sampler.exits(self._sampler.peers(route.target, last) if last else source)
            onward = (e for edge, e in exits.items() if edge.reversed() != last and edge not in self._schema.typing)
            routes += [
                Route(source, (*route.hops, hop)) for hop in self._sampler.hops(list(islice(onward, _ROUTE_BRANCHES)))
            ]
        return routes[1:]

    def shortlist(self, items: list[T], most: int, route_of: Callable[[T], Route]) -> list[T]:
        """The items whose routes are shortest and share the most words with the question."""
        if len(items) <= most:
            return items

        def remoteness(item: T) -> float:
            route = route_of(item)
            if not route.hops:
                return 0
            wordings = (self.wording(route.hops[-1].step.edge), self.class_wording(route.target))
            shared = max(map(self._overlap, wordings)) + self._overlap(self.class_wording(route.before_last)) / 2
            return len(route.hops) - 1.5 * shared

        return sorted(items, key=remoteness)[:most]

    def option(self, kind: str, route: Route, traits: int = 0, span: tuple[int, int] | None = None) -> Option:
        hops = route.hops
        traits |= route.target.kind | _LENGTH_TRAITS[len(hops)]
        if not hops:
            return Option(kind, traits, span=span)
        edge = hops[-1].step.edge
        source, target = self._schema.relation(edge.relation).words.ends(edge.inverse)
        first = None
        if len(hops) > 1:
            first = self.wording(hops[0].step.edge)
            traits |= _CROSSES_LINK * hops[-2].target.nameless
        source, target = self.class_wording(route.before_last) or source, self.class_wording(route.target) or target
        last = self.wording(edge)
        # In `shipLength` the class only blurs the name.
        if source and not edge.inverse and route.before_last.any_class and route.target.kind != ENTITY:
            last = last._replace(name=last.name.removeprefix(singular(source.name) + " "))
        return Option(kind, traits, last, first, source, target, span)

    def wording(self, edge: Edge) -> Wording:
        wording = self.nearest(self._schema.relation(edge.relation).words.wordings, edge.inverse)
        return wording.reversed() if edge.inverse else wording

    def class_wording(self, sample: Sample) -> Wording | None:
        return None if sample.main_class is None else self.nearest(self._schema.class_wordings(sample.main_class))

    def nearest(self, wordings: Sequence[Wording], inverse: bool = False) -> Wording:
        """The wording that the question repeats most fully; of equals, the first that reads forwards."""
        if len(wordings) == 1:
            return wordings[0]

        def fit(wording: Wording) -> tuple[float, bool]:
            overlap = self._overlap(wording)
            return (overlap + len(stems(wording.name)) if overlap == 1 else 0), wording.role == inverse

        return max(wordings, key=fit)

    def _overlap(self, wording: Wording | None) -> float:
        own = stems(wording.name) if wording else None
        return len(own & self._asked) / len(own) if own else 0
