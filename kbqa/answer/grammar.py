"""Which moves may come next in a plan, given the question and what the KB holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from kbqa.answer.arguments import Arguments
from kbqa.answer.classes import MOST_CLASSES, Classes
from kbqa.answer.depth import Depth
from kbqa.answer.expectation import Expectation
from kbqa.answer.flags import unmet_flags
from kbqa.answer.moves import CONDITIONS, Move, State, retraced
from kbqa.answer.referents import find_contest, group_links
from kbqa.answer.routes import Router
from kbqa.answer.samples import ENTITY, NUMBER, Route, Sample, Sampler
from kbqa.linking.linker import Linked
from kbqa.linking.quantities import find_quantities
from kbqa.model.features import mark_words
from kbqa.model.options import AT_ARGUMENT, AT_OPERATOR, AT_START, ENDINGS, VARIANTS, Option, Role, Trait
from kbqa.model.words import Sentence, Span, singular

_FIRST_STEPS = 120
_LATER_STEPS = 40
_LACKING_STEPS = 16
_ARGUMENTS = 40
_MOST_MOVES = 9
_MOST_FOLLOWS = 4
_IN_TOTAL = re.compile(r"how many (?!different|distinct).* (in total|in all|altogether) ")


class Grammar:
    def __init__(self, sampler: Sampler, sentence: Sentence, mentions: Sequence[Linked]) -> None:
        self._sampler = sampler
        self._schema = sampler.schema
        self.sentence = sentence
        self.router = Router(sampler, sentence.keys)
        self.classes = Classes(sampler, self.router, sentence)
        self.expectation = Expectation(sampler, sentence)
        self._depth = Depth(sampler.schema, sentence)
        self.quantities = find_quantities(sentence)
        self.referents = group_links(sampler, sentence, mentions)
        self.contest = find_contest(sampler, sentence, self.referents)
        self._arguments = Arguments(sampler, sentence, self.referents, self.quantities)

    @property
    def marks(self) -> np.ndarray:
        names, quantities = [each.span for each in self.referents], [each.span for each in self.quantities]
        return mark_words(self.sentence, names, quantities, self._schema.classes_by_word)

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
            return self.classes.types(state.sample)
        if state.awaits == "limit":
            return self._arguments.limits(state)
        if not self._arguments.may_propose(state):
            return []
        routes = self.router.routes(state.sample, state.reached_by)
        proposed = self.router.shortlist(
            list(self._arguments.propose(state, routes)), _ARGUMENTS, lambda proposal: proposal[0]
        )
        return [self._routed(state, route, traits, move) for route, traits, move in proposed]

    def _routed(self, state: State, route: Route, traits: int, move: Move) -> Move:
        if (edges := route.edges) and state.moves[-1].op != "name":
            if retraced(state.moves, edges) is not None:
                traits |= Trait.RETURNS.value
            if edges == next((earlier.edges for earlier in reversed(state.moves) if earlier.route), None):
                traits |= Trait.REPEATS.value
        named = move.referent or move.quantity
        option = self.router.option(move.op, route, traits, named and named.span)
        return Move(move.op, option, self._depth.cut(route), *move[3:])

    def take(self, state: State, choice: str | Move) -> State | None:
        """The state after a choice, or None if no plan can follow from it."""
        moves = state.moves
        if isinstance(choice, Move):
            if len(moves) >= _MOST_MOVES or (choice.op == "follow" and moves[-1].op == "or"):
                return None
            if choice.op == "follow" and _only_echoes(moves, choice):
                return state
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
        if choice == "count" and _is_stored_count(state) and not self._others_have_several(state):
            choice = "list"
        elif choice == "count" and self._counts_by_number(state):
            choice = "sum"
        if choice in (*ENDINGS, "or"):
            return state._replace(moves=(*moves, Move(choice)), awaits="operator" if choice == "or" else "nothing")
        return state._replace(awaits=choice)

    def _others_have_several(self, state: State) -> bool:
        """Where others have several ratings, one rating is a count like any other."""
        start, step = state.moves
        assert start.referent
        usual = self._sampler.exits(self._sampler.peers(start.referent.sample, None)).get(step.edges[0])
        return usual is not None and usual.many

    def _counts_by_number(self, state: State) -> bool:
        """Whether "how many runways" is asked of things that each store a number called `runways`."""
        step = state.moves[-1]
        if step.op != "follow" or len(step.edges) != 1 or not (step.route and step.option and step.option.last):
            return False
        name = step.option.last.name
        is_amount = step.route.target.kind == NUMBER and not step.route.hops[0].many and name != singular(name)
        text = " ".join((*self.sentence.keys, ""))
        return is_amount and (f"how many {name} " in text or _IN_TOTAL.search(text) is not None)

    def unmet_flags(self, state: State) -> Iterator[Span]:
        return unmet_flags(self._sampler, self.sentence, self.referents if self._sampler.flags else (), state.moves)

    def has_relation(self, sample: Sample, name: str) -> bool:
        forwards = (edge for edge in self._sampler.exits(sample) if not edge.inverse)
        return any(self._schema.relation(edge.relation).words.label == name for edge in forwards)

    def _starts(self) -> list[Move]:
        moves = []
        for referent in [self.contest] if self.contest else self.referents:
            sample = referent.sample
            option = Option(
                "name", sample.kind, target=self.router.class_wording(sample.main_class), span=referent.span
            )
            moves.append(Move("name", option, referent=referent))
        if self._schema.classes:
            return moves + self.classes.starts()
        # Without classes, a large schema offers too many ways to say "everything that has this relation".
        if len(self._sampler.kb.relations()) <= MOST_CLASSES:
            moves += [Move("ends", self.router.option("ends", route), route) for route in self.router.ends()]
        return moves

    def _follows(self, state: State, sample: Sample) -> list[Move]:
        if sum(move.op == "follow" for move in state.moves) >= _MOST_FOLLOWS:
            return []
        own = self._sampler.exits(sample)
        routes = self.router.steps(sample, own.values(), _FIRST_STEPS if len(state.moves) == 1 else _LATER_STEPS)
        routes += self.router.bridges(sample, state.reached_by, routes)
        plain = [self._routed(state, route, 0, Move("follow")) for route in routes]
        if state.moves[-1].op == "name" and (inner := self._sampler.parts(sample)):
            plain = [move for move in plain if len(move.edges) > 1 or move.edges[0] not in inner.exits]
            through_parts = Move("follow", parts=inner.step)
            routes = self.router.steps(inner.sample, inner.exits.values(), _LATER_STEPS)
            plain += [self._routed(state, route, 0, through_parts) for route in routes if len(route.hops) == 1]
            own = own | inner.exits
        allowed = (move for move in plain if not self._is_ruled_out(state, move))
        moves = [narrowed for move in allowed for narrowed in self.classes.narrowed(move)]
        if sample.kind == ENTITY:
            folded = {edge for exit_ in own.values() for edge in exit_.step.also}
            folded.update(raw for edge in own for raw in self._schema.relation(edge.relation).raw_forms)
            peers = self._sampler.peers(sample, state.reached_by)
            usual = self._sampler.exits(peers)
            others = [e for edge, e in islice(usual.items(), _LATER_STEPS) if edge not in own and edge not in folded]
            others = [e for e in others if own.keys().isdisjoint(self._schema.relation(e.step.edge.relation).raw_forms)]
            lacking = Move("follow", lacking=True)
            moves += [
                move
                for route in self.router.steps(peers, others, _LACKING_STEPS)
                if not self._is_ruled_out(state, move := self._routed(state, route, 0, lacking))
            ]
        return moves

    def _is_ruled_out(self, state: State, move: Move) -> bool:
        """Whether a step goes forwards from X in "whose mentor is X?"."""
        assert move.option and move.option.last
        last = state.moves[-1]
        if (
            "whose" not in self.sentence.keys
            or last.op != "name"
            or not last.span
            or move.option.last.role != Role.FORWARD
        ):
            return False
        noun = move.option.last.name.removeprefix("has ")
        return " ".join(self.sentence.keys[: last.span[0]]).endswith((f"whose {noun} is", f"whose {noun} was"))


def _only_echoes(moves: Sequence[Move], step: Move) -> bool:
    """Whether a step leads back to the value just given. "Hives built in 1994" asks for hives, not for 1994."""
    assert step.route
    last = moves[-1]
    is_given = last.op != "some" and last.variant in ("is", "=") and not last.parts and moves[-2].op != "or"
    return is_given and last.edges == step.edges and not any(hop.many for hop in step.route.hops)


def _is_stored_count(state: State) -> bool:
    """Whether a plan has reached one entity's one number. "How many runways has X?" asks for it, and not for 1."""
    start, *steps = state.moves
    if not (start.referent and len(start.referent.nodes) == 1 and state.sample and state.sample.kind == NUMBER):
        return False
    is_one = all(step.op == "follow" and step.route and not any(hop.many for hop in step.route.hops) for step in steps)
    return is_one and len(steps) == 1 and start.referent.sample.kind == ENTITY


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
