"""Ask a knowledge base in English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbqa.answer.results import Answer, Candidate, Fact, Mention, Reading, Reason, Relation, Value
    from kbqa.api import KB, Info, demo_kb, evaluate_pools, evaluate_predictions, load, open
    from kbqa.errors import InputError, KbqaError, ModelError, StoreError
    from kbqa.evaluation.summary import Evaluation
    from kbqa.kb_loader import LoadReport

__all__ = [
    "KB",
    "Answer",
    "Candidate",
    "Evaluation",
    "Fact",
    "Info",
    "InputError",
    "KbqaError",
    "LoadReport",
    "Mention",
    "ModelError",
    "Reading",
    "Reason",
    "Relation",
    "StoreError",
    "Value",
    "demo_kb",
    "evaluate_pools",
    "evaluate_predictions",
    "load",
    "open",
]

# Where the public names live, cheapest first. None is imported until a name is used.
_MODULES = ("errors", "answer.results", "api", "evaluation.summary", "kb_loader")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if name in (names := vars(import_module(f"kbqa.{module}"))):
                return globals().setdefault(name, names[name])
    raise AttributeError(f"module 'kbqa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
