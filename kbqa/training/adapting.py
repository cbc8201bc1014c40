"""Adapts a model to one KB from example questions. Only the adapter and the plan scorer are refitted."""

import random
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import torch

from kbqa.answer.answerer import MOST_WORDS, Answerer
from kbqa.answer.inquiry import Inquiry
from kbqa.answer.moves import build_plan
from kbqa.answer.view import View
from kbqa.errors import InputError
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.evaluation.metrics import answer_f1
from kbqa.model.runtime import Model
from kbqa.model.words import Sentence
from kbqa.store.location import Location
from kbqa.training.export import export_heads
from kbqa.training.lessons import Lesson, lesson_from_choices, made_unanswerable
from kbqa.training.model_folder import writing_model
from kbqa.training.networks import Adapter, Scorer
from kbqa.training.refitting import refit
from kbqa.training.supervision import open_minded_plans, plan_f1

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


def _teach(view: View, model: Model, gold: Gold, rng: random.Random) -> tuple[Lesson, list[str]] | None:
    """The lesson of the likeliest plan that fits an example, with the relations that it uses."""
    inquiry = Inquiry(view, model, Sentence.of(gold.question))
    best, best_fit = None, _CLOSE_ENOUGH
    for found in open_minded_plans(inquiry, _DECISIONS):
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
    def draw() -> list[Lesson]:
        drawn = rng.sample(lessons, min(_BATCH, len(lessons)))
        return [made_unanswerable(each, rng) if rng.random() < _UNANSWERABLE_SHARE else each for each in drawn]

    return refit(model, draw, min(_EPOCHS * max(len(lessons) // _BATCH, 4), _MOST_STEPS), _RATE, with_adapter=True)
