"""Reads dump files into a knowledge base."""

from typing import TYPE_CHECKING, Any

from kbqa.kb_loader.formats import FORMATS
from kbqa.kb_loader.hints_draft import draft_hints
from kbqa.kb_loader.options import LoadOptions
from kbqa.kb_loader.report import LoadReport

if TYPE_CHECKING:
    from kbqa.kb_loader.loading import load

__all__ = ["FORMATS", "LoadOptions", "LoadReport", "draft_hints", "load"]


def __getattr__(name: str) -> Any:
    # Only `load` needs polars and SQLAlchemy, which are slow to import.
    if name == "load":
        from kbqa.kb_loader.loading import load

        return load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
