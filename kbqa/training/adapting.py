"""Adapts a model to one KB from example questions. Only the adapter and the plan scorer are refitted."""

import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from kbqa.answer.answerer import MOST_WORDS, Answerer
from kbqa.answer.guide import ModelGuide
from kbqa.answer.inquiry import Inquiry
from kbqa.answer.moves import Move, State, build_plan
from kbqa.answer.search import Search, Weighed
from kbqa.answer.view import View
from kbqa.errors import InputError
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.evaluation.metrics import answer_f1
from kbqa.model.features import adapter_inputs
from kbqa.model.options import Wording
from kbqa.model.runtime import Model
from kbqa.model.words import Sentence
from kbqa.store.location import Location
from kbqa.training.batches import collate, decision_loss
from kbqa.training.export import export_heads, read_heads
from kbqa.training.lessons import Lesson, lesson_from_choices, made_unanswerable
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import Adapter, Scorer
from kbqa.training.supervision import plan_f1

_FEWEST_EXAMPLES = 5
_HELD_OUT_SHARE = 0.2
# Each round looks for plans with the model of the round before.
_ROUNDS = 2
_EPOCHS = 12
_MOST_STEPS = 1500
_BATCH = 16
_RATE = 3e-4
_UNANSWERABLE_SHARE = 0.1
_DECISIONS = 500
_PLANS_RUN = 300
# No one choice may cost more than this, so that the search reaches relations whose names the model cannot read.
_DEAREST_CHOICE = 5.0
_CLOSE_ENOUGH = 0.7


@dataclass(frozen=True)
class AdaptReport:
    """`usable` counts the training examples that some plan answers. The scores are on the held-out ones."""

    examples: int
    usable: int
    held_out: int
    before: float
    after: float


def adapt(
    kb: str | Path,
    examples: Path,
    out: Path,
    *,
    model: Path | None = None,
    seed: int = 0,
    report: Callable[[str], None] = lambda line: None,
) -> AdaptReport:
    golds = [gold for gold in read_benchmark(examples) if gold.answers or gold.relations]
    if len(golds) < _FEWEST_EXAMPLES:
        raise InputError(
            f"{examples} has {len(golds)} questions with answers or relations; at least {_FEWEST_EXAMPLES} are needed"
        )
    for gold in golds:
        if len(Sentence.of(gold.question).words) > MOST_WORDS:
            raise InputError(f"{examples}: question {gold.id} has more than {MOST_WORDS} words")
    rng = random.Random(seed)
    torch.manual_seed(seed)
    rng.shuffle(golds)
    cut = round(len(golds) * _HELD_OUT_SHARE)
    held_out, training = golds[:cut], golds[cut:]
    start = current = Model(model)
    with closing(Location.of(kb).open()) as store, writing_model(out) as folder:
        for path in start.folder.iterdir():
            if path.suffix in (".onnx", ".npy", ".txt"):
                shutil.copyfile(path, folder / path.name)
        before = _score(Answerer(store, start), held_out)
        view = View(store, start.lexicon)
        for round_ in range(1, _ROUNDS + 1):
            found = [taught for gold in training if (taught := _teach(view, current, gold, rng))]
            if not found:
                raise InputError(f"no plan over {kb} yields the answers of any question in {examples}")
            report(f"round {round_} of {_ROUNDS}: plans found for {len(found)} of {len(training)} training examples")
            export_heads(*_refit(start, [lesson for lesson, _ in found], rng), folder)
            relations = {*start.manifest.trained_relations, *(iri for _, iris in found for iri in iris)}
            replace(start.manifest, trained_relations=sorted(relations)).write(folder)
            current = Model(folder)
        return AdaptReport(len(golds), len(found), len(held_out), before, _score(Answerer(store, current), held_out))


def _score(answerer: Answerer, golds: Sequence[Gold]) -> float:
    def score(gold: Gold) -> float:
        answer = answerer.ask(gold.question)
        if gold.answers:
            return answer_f1(gold.answers, answer.answers)
        return answer.relation is not None and _is_gold(gold, answer.relation.value, answer.relation.inverse)

    return fmean(map(score, golds))


def _is_gold(gold: Gold, iri: str, inverse: bool) -> bool:
    return (iri, inverse) in (gold.relations or ())


class _OpenMinded:
    def __init__(self, guide: ModelGuide) -> None:
        self._guide = guide

    def weigh(self, state: State, carry: Any) -> Iterator[Weighed]:
        for weighed in self._guide.weigh(state, carry, thorough=True):
            choice, score = weighed.choice, weighed.score
            if isinstance(choice, Move) and choice.lacking:
                continue
            # Operators are the same in every KB; it is names, steps and the number of steps that may be misread.
            if isinstance(choice, Move) or choice == "list":
                score = max(score, -_DEAREST_CHOICE + (score + _DEAREST_CHOICE) / 10)
            yield weighed._replace(score=score)


def _teach(view: View, model: Model, gold: Gold, rng: random.Random) -> tuple[Lesson, list[str]] | None:
    """The lesson of the likeliest plan that fits an example, with the relations that it uses."""
    inquiry = Inquiry(view, model, Sentence.of(gold.question))
    best, best_fit = None, _CLOSE_ENOUGH
    for found in islice(Search(inquiry.grammar, _OpenMinded(inquiry.guide), -40, _DECISIONS), _PLANS_RUN):
        moves = found.state.moves
        steps = [(view.schema.relation(edge.relation).iri, edge.inverse) for move in moves for edge in move.edges]
        if gold.relations and not (steps and _is_gold(gold, *steps[0])):
            continue
        fit = plan_f1(view.kb, build_plan(moves), gold.answers) if gold.answers else 1.0
        # A near fit gives way only to a clearly better one, as later plans are less likely.
        if fit > best_fit:
            best, best_fit = (found, [iri for iri, _ in steps]), fit + 0.1
        if best_fit > 1:
            break
    return best and (lesson_from_choices(inquiry.grammar, [step.choice for step in best[0].choices], rng), best[1])


def _refit(model: Model, lessons: list[Lesson], rng: random.Random) -> tuple[Adapter, Scorer]:
    adapter, scorer = read_heads(model.folder)
    weights = [*adapter.parameters(), *scorer.parameters()]
    optimiser = torch.optim.AdamW(weights, _RATE, weight_decay=0)
    steps = min(_EPOCHS * max(len(lessons) // _BATCH, 4), _MOST_STEPS)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps, pct_start=0.1)
    encode = cache(model.encode)

    def vectors(wordings: list[Wording]) -> Tensor:
        return adapter(*map(torch.from_numpy, adapter_inputs(model.lexicon, wordings, model.embed).values()))

    for _ in range(steps):
        drawn = rng.sample(lessons, min(_BATCH, len(lessons)))
        batch = collate(
            [made_unanswerable(x, rng) if rng.random() < _UNANSWERABLE_SHARE else x for x in drawn], model.lexicon
        )
        encoded = [encode(sentence) for sentence in batch.sentences]
        words, tags = (
            nn.utils.rnn.pad_sequence([torch.from_numpy(getattr(each, part)) for each in encoded], batch_first=True)
            for part in ("words", "tags")
        )
        optimiser.zero_grad()
        decision_loss(scorer, batch, words, tags, vectors)[0].backward()
        nn.utils.clip_grad_norm_(weights, 3.0)
        optimiser.step()
        schedule.step()
    return adapter, scorer
