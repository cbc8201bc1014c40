"""The training signal that answers alone give: which plans are there, and does one yield them?"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from kbqa.answer.guide import ModelGuide
from kbqa.answer.inquiry import Inquiry
from kbqa.answer.moves import Move, State
from kbqa.answer.search import Derivation, Search, Weighed
from kbqa.answer.values import answer_values
from kbqa.errors import TooMuchWork
from kbqa.evaluation.metrics import answer_f1
from kbqa.plan import Plan
from kbqa.store.protocol import KnowledgeBase

_FLOOR = -40
_PLANS_RUN = 300
# No one choice may cost more than this, so that the search reaches relations whose names the model cannot read.
_DEAREST_CHOICE = 5.0


class _OpenMinded:
    def __init__(self, guide: ModelGuide, admits: Callable[[Move], bool]) -> None:
        self._guide = guide
        self._admits = admits

    def weigh(self, state: State, carry: Any) -> Iterator[Weighed]:
        for weighed in self._guide.weigh(state, carry, thorough=True):
            choice, score = weighed.choice, weighed.score
            if isinstance(choice, Move) and (choice.lacking or not self._admits(choice)):
                continue
            # Operators are the same in every KB; it is names, steps and the number of steps that may be misread.
            if isinstance(choice, Move) or choice == "list":
                score = max(score, -_DEAREST_CHOICE + (score + _DEAREST_CHOICE) / 10)
            yield weighed._replace(score=score)


def open_minded_plans(
    inquiry: Inquiry, decisions: int, admits: Callable[[Move], bool] = lambda move: True
) -> Iterator[Derivation]:
    """A question's plans, the likeliest first, down to those that the model thinks very unlikely."""
    return islice(Search(inquiry.grammar, _OpenMinded(inquiry.guide, admits), _FLOOR, decisions), _PLANS_RUN)


def plan_f1(kb: KnowledgeBase, plan: Plan, answers: Sequence[str]) -> float:
    try:
        outcome = kb.execute(plan)
    except TooMuchWork:
        return 0.0
    return answer_f1(answers, answer_values(kb, outcome)) if answers else 0.0
