"""Ask a knowledge base in English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbqa.answer.overview import Info
    from kbqa.answer.results import (
        Answer,
        Candidate,
        Description,
        Entity,
        Fact,
        Mention,
        Property,
        Reading,
        Reason,
        Relation,
        Value,
    )
    from kbqa.api import KB, demo_kb, load, open, relation_predictor
    from kbqa.errors import InputError, KbqaError, ModelError, StoreError, TooMuchWork
    from kbqa.evaluation.evaluating import evaluate_pools, evaluate_predictions
    from kbqa.evaluation.set_evaluation import SetEvaluation, evaluate_relations
    from kbqa.evaluation.summary import Evaluation
    from kbqa.kb_loader import LoadReport
    from kbqa.relation.detector import RelationChoice, RelationDetector
    from kbqa.relation.sets import RelationPredictor, RelationSet
    from kbqa.sparql.results import QueryResult

__all__ = [
    "KB",
    "Answer",
    "Candidate",
    "Description",
    "Entity",
    "Evaluation",
    "Fact",
    "Info",
    "InputError",
    "KbqaError",
    "LoadReport",
    "Mention",
    "ModelError",
    "Property",
    "QueryResult",
    "Reading",
    "Reason",
    "Relation",
    "RelationChoice",
    "RelationDetector",
    "RelationPredictor",
    "RelationSet",
    "SetEvaluation",
    "StoreError",
    "TooMuchWork",
    "Value",
    "demo_kb",
    "evaluate_pools",
    "evaluate_predictions",
    "evaluate_relations",
    "load",
    "open",
    "relation_predictor",
]

# Where the public names live, cheapest first. None is imported until a name is used.
_MODULES = (
    "errors",
    "answer.results",
    "api",
    "answer.overview",
    "evaluation.summary",
    "evaluation.evaluating",
    "kb_loader",
    "sparql.results",
    "relation.detector",
    "relation.sets",
    "evaluation.set_evaluation",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if name in (names := vars(import_module(f"kbqa.{module}"))):
                return globals().setdefault(name, names[name])
    raise AttributeError(f"module 'kbqa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
