"""The training signal that answers alone give: does a plan yield them?"""

from collections.abc import Sequence

from kbqa.answer.values import answer_values
from kbqa.errors import TooMuchWork
from kbqa.evaluation.metrics import answer_f1
from kbqa.plan import Plan
from kbqa.store.protocol import KnowledgeBase


def plan_f1(kb: KnowledgeBase, plan: Plan, answers: Sequence[str]) -> float:
    try:
        outcome = kb.execute(plan)
    except TooMuchWork:
        return 0.0
    return answer_f1(answers, answer_values(kb, outcome)) if answers else 0.0
