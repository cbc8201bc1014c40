"""Putting a benchmark's questions to a system, or to its relation detector alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING

from kbqa.aliases import Progress
from kbqa.answer.results import Answer, Reason, Relation
from kbqa.evaluation.benchmarks import Directed, Gold
from kbqa.evaluation.results import Result, judge
from kbqa.names import local_name
from kbqa.store.protocol import KnowledgeBase

if TYPE_CHECKING:
    from kbqa.answer.answerer import Answerer

# Called with the stage, how much of it is done, and its total.


def run_questions(
    golds: Sequence[Gold], answer: Callable[[Gold], Answer], progress: Progress | None = None
) -> list[Result]:
    """Answer, time and judge each question in turn."""
    answer(golds[0])  # The first answer fills caches, which is no part of a warm answer's time.
    results = []
    for gold in golds:
        start = perf_counter()
        reply = answer(gold)
        results.append(judge(gold, reply, (perf_counter() - start) * 1000))
        if progress:
            progress("Answering", len(results), len(golds))
    return results


def run_pools(
    golds: Sequence[Gold], pools: Mapping[str, Sequence[Directed]], answerer: Answerer, progress: Progress | None = None
) -> list[Result]:
    """Choose each question's relation from its pool, and judge nothing else."""

    def detect(gold: Gold) -> Answer:
        # Sorted, so that a tie does not go to the gold relation for being listed first.
        pool = sorted(set(pools[gold.id]))
        if not pool:
            return Answer(question=gold.question, reason=Reason("no_fact", "The KB has no fact about the subject."))
        scores = answerer.rank_relations(gold.question, gold.mention, pool)
        iri, inverse = pool[scores.index(max(scores))]
        return Answer(question=gold.question, relation=Relation(iri, local_name(iri), inverse))

    return [
        Result(result.gold, result.answer, result.milliseconds, relation=result.relation)
        for result in run_questions(golds, detect, progress)
    ]


def run_gold_subjects(
    golds: Sequence[Gold], store: KnowledgeBase, answerer: Answerer, progress: Progress | None = None
) -> list[Result]:
    """Choose each question's relation from those that its gold subject has in the KB."""
    # A benchmark with no inverse gold names each fact forwards, and would count its mirror image as wrong.
    both_ways = any(inverse for gold in golds for _, inverse in gold.relations or ())
    pools = {
        gold.id: [pair for pair in answerer.relations_of(gold.subject) if both_ways or not pair[1]]
        for gold in golds
        if gold.subject
    }
    return run_pools([_with_label_as_mention(gold, store) for gold in golds], pools, answerer, progress)


def _with_label_as_mention(gold: Gold, store: KnowledgeBase) -> Gold:
    if gold.mention or not gold.subject:
        return gold
    for subject in store.info(list(store.find([gold.subject]).values())).values():
        name = (subject.label or "").partition(" (")[0]
        if name and (found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", gold.question, re.IGNORECASE)):
            return replace(gold, mention=found[0])
    return gold
