"""Runs the plans that the search finds, and ranks them by what they yield."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from kbqa import plan as plans
from kbqa.answer.accounting import Account, Accountant
from kbqa.answer.guide import ModelGuide
from kbqa.answer.moves import Move, build_plan
from kbqa.answer.results import Value
from kbqa.answer.search import Derivation, Search
from kbqa.answer.values import answer_values
from kbqa.answer.view import View
from kbqa.errors import TooMuchWork
from kbqa.plan import Plan
from kbqa.store.protocol import Outcome
from kbqa.terms import Node

PREVIEW = 50
# A plan is looked for if it could outrank one that has an answer, or is within this much of it in log-odds.
_MARGIN = 3.0
# The decisions that are left once some plan has an answer. Each costs far more in a large schema.
_PATIENCE, _PATIENCE_IN_LARGE_SCHEMA = 16, 5
_ECHO_COST = 3.0
_EMPTY_COST = 2.0
_PLANS_RUN = 40
_RUNNER_UP_WORK = 300_000
_NAMESAKES_TRIED = 12
_NAMESAKES_SHOWN = 3


@dataclass(eq=False)
class Candidate:
    """A plan that was run. Its `values` are the first few, and empty if the KB has no answer to it."""

    moves: tuple[Move, ...]
    # The named entity or value that it starts from.
    start: Node | None
    plan: Plan
    account: Account
    outcome: Outcome
    values: tuple[Value, ...]
    score: float
    # The model's probability of this plan, and of all others with the same answers.
    probability: float
    too_much_work: bool = False
    namesakes: list["Candidate"] = field(default_factory=list)


def rank_candidates(view: View, search: Search, guide: ModelGuide, accountant: Accountant) -> list[Candidate]:
    """One candidate for each distinct answer, best first."""
    by_answer: dict[object, Candidate] = {}
    for count, derivation in enumerate(search):
        candidate = _run(
            view, derivation, guide.probability(derivation), accountant, _RUNNER_UP_WORK if by_answer else None
        )
        own_score = candidate.score
        key = (
            (frozenset(value.label for value in candidate.values), candidate.outcome.total)
            if candidate.values
            else count
        )
        if twin := by_answer.get(key):
            candidate, worse = sorted((twin, candidate), key=lambda each: -each.score)
            candidate.probability += worse.probability
        by_answer[key] = candidate
        if candidate.values:
            search.floor = max(search.floor, min(own_score, derivation.score - _MARGIN))
            search.decisions = min(search.decisions, _PATIENCE if view.schema.is_small else _PATIENCE_IN_LARGE_SCHEMA)
        if count == _PLANS_RUN:
            break
    return sorted(by_answer.values(), key=lambda each: -each.score)


def _run(view: View, derivation: Derivation, probability: float, accountant: Accountant, work: int | None) -> Candidate:
    moves = derivation.state.moves
    account = accountant.account(derivation.state)
    lacking = sum(move.lacking for move in moves)
    score = derivation.score - account.cost
    answered: list[Candidate] = []
    unanswered: Candidate | None = None
    for start in _starts(view, moves):
        plan = build_plan(moves, start)
        first = (start or moves[0].referent.nodes)[0] if moves[0].referent else None
        try:
            if any(move.referent.is_cut for move in moves[bool(start) :] if move.referent):
                raise TooMuchWork("a name has too many bearers to take them all")
            outcome = view.kb.execute(plan, PREVIEW, work)
            known = _is_known(view, plan, outcome, bool(lacking), work)
        except TooMuchWork:
            return Candidate(moves, first, plan, account, Outcome(), (), score, probability, too_much_work=True)
        values = answer_values(view.kb, outcome) if known else ()
        candidate = Candidate(moves, first, plan, account, outcome, values, score, probability)
        if accountant.is_echo(moves, values):
            candidate.score -= _ECHO_COST
            candidate.probability *= math.exp(-_ECHO_COST)
        if outcome.nodes or outcome.value:
            answered.append(candidate)
            if len(answered) == _NAMESAKES_SHOWN:
                break
        unanswered = unanswered or candidate
    if answered:
        answered[0].namesakes = answered[1:]
        return answered[0]
    assert unanswered
    # "No" and 0 are answers, but a wrong plan comes to them too easily.
    if not lacking:
        unanswered.score -= _EMPTY_COST * (0.25 if unanswered.values else 1)
    return unanswered


def _starts(view: View, moves: tuple[Move, ...]) -> Iterator[tuple[Node, ...]]:
    """The entities of one name to try in turn, the likeliest first."""
    referent, first = moves[0].referent, moves[1]
    if referent is None or referent.every or len(referent.nodes) == 1 or first.op == "rank":
        yield ()
        return
    links = list(referent.links)
    if first.op == "follow" and first.route and not first.parts:
        step = first.route.path[0]
        holders = {node for edge in (step.edge, *step.also) for node in view.kb.follow(referent.nodes, edge, 1)}
        links = [link for link in links if link.node in holders] or links[:1]
    links = links[:_NAMESAKES_TRIED]
    if len(links) > 1:
        samples = view.sampler.samples([(link.node,) for link in links])
        popularity = {sample.nodes[0]: view.sampler.popularity(sample) for sample in samples}
        links.sort(key=lambda link: link.cost - 0.3 * popularity[link.node])
    yield from ((link.node,) for link in links)


def _is_known(view: View, plan: Plan, outcome: Outcome, lacking: bool, work: int | None) -> bool:
    """Whether a "no" or a 0 rests on facts. If the KB does not say where X was born, X may be from Paris."""
    if outcome.value != 0:
        return True
    nodes = plan.nodes
    if lacking or plan.output != "exists" or not isinstance(nodes, plans.Where):
        return not lacking
    condition = nodes.condition.condition if isinstance(nodes.condition, plans.Not) else nodes.condition
    condition = condition.conditions[0] if isinstance(condition, plans.AnyOf) else condition
    stated: plans.NodeSet = nodes.source
    if isinstance(condition, plans.Compare) and condition.measure.scale != "count":
        stated = plans.Where(nodes.source, plans.Reaches(condition.measure.path))
    elif isinstance(condition, plans.Reaches) and condition.path and isinstance(condition.target, plans.Named):
        last = condition.path[-1]
        # Facts are kept about their subjects, so that is the side which must have some.
        source, path = (condition.target, (last.reversed(),)) if last.edge.inverse else (nodes.source, condition.path)
        stated = plans.Where(source, plans.Reaches(path))
    return bool(view.kb.execute(Plan(stated, "exists"), work=work).value)
