"""The training signal that answers alone give: does a plan yield them?"""

from collections.abc import Sequence

from kbqa.answer.values import answer_values
from kbqa.errors import TooMuchWork
from kbqa.evaluation.metrics import answer_f1
from kbqa.plan import Plan
from kbqa.store.protocol import KnowledgeBase


def yields(kb: KnowledgeBase, plan: Plan, answers: Sequence[str], least_f1: float = 1.0) -> bool:
    try:
        outcome = kb.execute(plan)
    except TooMuchWork:
        return False
    return bool(answers) and answer_f1(answers, answer_values(kb, outcome)) >= least_f1
