"""Routes: paths out of a sample, with the words that describe them."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import islice
from typing import TypeVar

from kbqa.answer.samples import ENTITY, Exit, Hop, Route, Sample, Sampler
from kbqa.model.options import Option, Trait, Wording
from kbqa.model.words import FUNCTION_WORDS, Span, singular
from kbqa.plan import Edge
from kbqa.relation.other_names import with_other_names
from kbqa.terms import Node

_ROUTES = 400
_ROUTE_BRANCHES = 80
_LONGEST_ROUTE = 3
_LENGTH_TRAITS = (0, 0, Trait.TWO_STEPS.value, Trait.THREE_STEPS.value)
_CROSSES_LINK = Trait.CROSSES_LINK.value
_PREDICATE = re.compile(r"\ban? (\w+ ){1,3}of\b")

T = TypeVar("T")


@lru_cache(maxsize=100_000)
def stems(text: str) -> frozenset[str]:
    """Word beginnings, for a rough first cut among too many options."""
    return frozenset(singular(word)[:5] for word in text.split() if word not in FUNCTION_WORDS)


_ASKING_FOR_TEXT = stems(
    "description definition summary meaning mean alias nickname synonym abbreviation known called names defined"
)


class Router:
    """Lists routes, and words them for one question: of several wordings, the one nearest to its `keys` is used."""

    def __init__(self, sampler: Sampler, keys: Sequence[str]) -> None:
        self._sampler = sampler
        self._schema = sampler.schema
        text = " ".join(keys)
        self._asked = stems(text)
        self._has_predicate = _PREDICATE.search(text) is not None
        self._unrouted = self._schema.annotations.union(self._schema.typing)
        # How often the question has decided between wordings.
        self._choices = 0

    def steps(self, sample: Sample, exits: Collection[Exit], most: int) -> list[Route]:
        """Routes along some of a sample's exits. Nameless nodes that only link others are crossed, too."""
        if annotations := self._schema.annotations:
            exits = [each for each in exits if each.step.edge not in annotations or self._asks_for(each.step.edge)]
        exits = self._shortlist_exits(exits, most)
        if "same" not in self._asked:
            # It leads to the same thing under the same name, which seems to answer anything.
            exits = [each for each in exits if not self._schema.relation(each.step.edge.relation).words.is_identity]
        known = sample.steps
        for hop in self._sampler.hops([exit_ for exit_ in exits if exit_.step.edge not in known]):
            known[hop.step.edge] = [Route(sample, (hop, *onward)) for onward in ((), *self._crossings(hop))]
        found = [known[exit_.step.edge] for exit_ in exits]
        crossings = [route for routes in found for route in routes[1:]]
        return [routes[0] for routes in found] + self.shortlist(crossings, most // 2, lambda route: route)

    def _asks_for(self, annotation: Edge) -> bool:
        return not self._asked.isdisjoint(_ASKING_FOR_TEXT | stems(self.wording(annotation).name))

    def _crossings(self, hop: Hop) -> list[tuple[Hop]]:
        edge = hop.step.edge
        if not (hop.target.nameless and self._sampler.peers(hop.target, edge).nameless):
            return []
        onward = [
            exit_
            for other, exit_ in islice(self._sampler.exits(hop.target).items(), _ROUTE_BRANCHES)
            if other != edge.reversed() and (edge.inverse or not other.inverse) and other not in self._unrouted
        ]
        return [(second,) for second in self._sampler.hops(onward)]

    def bridges(self, sample: Sample, reached_by: Edge | None, steps: Sequence[Route]) -> list[Route]:
        """Two steps of which the question words only the second: a player's coach is the coach of their team."""
        if not self._schema.is_small or sample.kind != ENTITY:
            return []
        usual = self._sampler.exits(self._sampler.peers(sample, reached_by))
        unmet = self._asked.difference(
            *(stems(self.wording(edge).name) for edge in {*usual, *self._sampler.exits(sample)})
        )
        bridges = []
        for route in steps if unmet else ():
            hop, edge = route.hops[0], route.edges[0]
            if len(route.hops) > 1 or edge.inverse or edge in self._unrouted or hop.target.kind != ENTITY:
                continue
            if hop.target.nameless or self._overlap(self.wording(edge)) == 1:
                continue
            exits = self._sampler.exits(hop.target)
            forwards = [each for other, each in exits.items() if not other.inverse and other not in self._unrouted]
            for onward in self._sampler.hops(forwards):
                names = (self.wording(onward.step.edge), self.class_wording(onward.target.main_class))
                is_plain = onward.step.edge not in usual and not onward.step.repeated
                if is_plain and any(name and stems(name.name) & unmet for name in names):
                    bridges.append(Route(sample, (hop, onward)))
        return bridges

    def _shortlist_exits(self, exits: Collection[Exit], most: int) -> Collection[Exit]:
        if len(exits) <= most:
            return exits
        commonest = islice(exits, 4 * most)
        return sorted(commonest, key=lambda exit_: -self._overlap(self.wording(exit_.step.edge)))[:most]

    def routes(self, sample: Sample, reached_by: Edge | None) -> list[Route]:
        """Every short route that nodes like these have, the shortest first."""
        peers = self._sampler.peers(sample, reached_by)
        if peers.routes is None:
            peers.routes = self._grow(peers)
        usual = self._sampler.exits(peers)
        unusual = (
            exit_
            for edge, exit_ in self._sampler.exits(sample).items()
            if edge not in usual and edge not in self._unrouted
        )
        own = self._sampler.hops(list(islice(unusual, _ROUTE_BRANCHES)))
        return [*(Route(sample, (hop,)) for hop in own), *peers.routes]

    def ends(self) -> list[Route]:
        """For each edge of the KB, the route from anything that has it."""
        sampler, hidden = self._sampler, self._schema.hidden
        if sampler.end_routes is None:
            edges = [Edge(relation, inverse) for relation in sampler.kb.relations() for inverse in (False, True)]
            sampler.end_routes = [
                Route(sampler.ends(edge.reversed()), (Hop(sampler.step(edge), sampler.ends(edge)),))
                for edge in edges
                if edge not in hidden and edge.reversed() not in hidden
            ]
        return sampler.end_routes

    def _grow(self, source: Sample) -> list[Route]:
        routes = [Route(source)]
        for route in routes:
            if len(routes) > _ROUTES or len(route.hops) == _LONGEST_ROUTE:
                break
            if route.hops and route.target.kind != ENTITY:
                continue
            last = route.hops[-1].step.edge if route.hops else None
            exits = self._sampler.exits(self._sampler.peers(route.target, last) if last else source)
            onward = (e for edge, e in exits.items() if edge.reversed() != last and edge not in self._unrouted)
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
            option = route.option or self._describe(route)
            shared = max(self._overlap(option.last), self._overlap(option.target)) + self._overlap(option.source) / 2
            return len(route.hops) - 1.5 * shared

        return sorted(items, key=remoteness)[:most]

    def option(self, kind: str, route: Route, traits: int = 0, span: Span | None = None) -> Option:
        _, own_traits, last, first, source, target, _ = route.option or self._describe(route)
        return Option(kind, traits | own_traits, last, first, source, target, span)

    def _describe(self, route: Route) -> Option:
        hops, choices = route.hops, self._choices
        traits = route.target.kind | _LENGTH_TRAITS[len(hops)]
        if not hops:
            return Option("", traits)
        edge = route.edges[-1]
        source, target = self._schema.relation(edge.relation).words.ends(edge.inverse)
        first = None
        if len(hops) > 1:
            first = self.wording(route.edges[0])
            traits |= _CROSSES_LINK * hops[-2].target.nameless
        source = self.class_wording(route.before_last.main_class) or source
        target = self.class_wording(route.target.main_class) or target
        last = self.wording(edge)
        # In `shipLength` the class only blurs the name.
        if source and not edge.inverse and route.before_last.any_class and route.target.kind != ENTITY:
            last = last._replace(name=last.name.removeprefix(singular(source.name) + " "))
        option = Option("", traits, last, first, source, target)
        if choices == self._choices:
            route.option = option
        return option

    def wording(self, edge: Edge) -> Wording:
        wordings = with_other_names(self._schema.relation(edge.relation).words.wordings, self._has_predicate)
        wording = self._nearest(wordings, edge.inverse)
        return wording.reversed() if edge.inverse else wording

    def class_wording(self, class_: Node | None) -> Wording | None:
        return None if class_ is None else self._nearest(self._schema.class_wordings(class_))

    def _nearest(self, wordings: Sequence[Wording], inverse: bool = False) -> Wording:
        """The wording that the question repeats most fully; of equals, the first that reads forwards."""
        if len(wordings) == 1:
            return wordings[0]
        self._choices += 1

        def fit(wording: Wording) -> tuple[float, bool]:
            overlap = self._overlap(wording)
            return (overlap + len(stems(wording.name)) if overlap == 1 else 0), wording.role == inverse

        return max(wordings, key=fit)

    def _overlap(self, wording: Wording | None) -> float:
        own = stems(wording.name) if wording else None
        return len(own & self._asked) / len(own) if own else 0
