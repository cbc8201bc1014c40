"""Training: rebuilding the shipped model, and adapting it to one KB. Nothing else in kbqa needs torch."""

from importlib.util import find_spec

from kbqa.errors import KbqaError

if missing := [name for name in ("torch", "transformers", "onnx") if find_spec(name) is None]:
    raise KbqaError(f'training needs {", ".join(missing)}: install kbqa with its train extra, pip install ".[train]"')

from kbqa.training.adapting import AdaptReport, adapt
from kbqa.training.rebuilding import rebuild

__all__ = ["AdaptReport", "adapt", "rebuild"]
