"""The models that are compared: the rows of the paper's tables, and ours."""

from typing import NamedTuple

from kbqa.training.adversary import Weights
from kbqa.training.trainer import ADAPTER_LOSSES
from kbqa.training.wu.fitting import Variant


class PaperRow(NamedTuple):
    """`start` is the row whose trained model this one goes on from. `adapted` takes Table 5's embeddings."""

    variant: Variant
    start: str | None = None
    adapted: bool = False


class OurRow(NamedTuple):
    losses: Weights
    mapping: bool = True
    unasked_rivals: bool = False
    offsets: bool = False


def _adapter(**weights: float) -> PaperRow:
    return PaperRow(Variant(mapped=True, losses=Weights(**weights)), start="hr-bilstm")


ROWS: dict[str, PaperRow | OurRow] = {
    "hr-bilstm": PaperRow(Variant()),
    "frozen": PaperRow(Variant(fine_tuned=False)),
    "mapping": PaperRow(Variant(fine_tuned=False, mapped=True)),
    "basic": _adapter(squared=1),
    "basic-reconstruction": _adapter(squared=1, reconstruction=1),
    "adversarial": _adapter(adversarial=1),
    "final": _adapter(adversarial=1, reconstruction=1),
    "hr-bilstm-star": PaperRow(Variant(), adapted=True),
    "final-star": _adapter(adversarial=1, reconstruction=1)._replace(start="hr-bilstm-star", adapted=True),
    "ours": OurRow(ADAPTER_LOSSES),
    "ours-no-adversarial": OurRow(ADAPTER_LOSSES._replace(adversarial=0)),
    "ours-no-reconstruction": OurRow(ADAPTER_LOSSES._replace(reconstruction=0)),
    "ours-squared": OurRow(ADAPTER_LOSSES._replace(squared=0.2)),
    "ours-no-losses": OurRow(Weights()),
    "ours-no-mapping": OurRow(Weights(), mapping=False),
    "ours-unasked-rivals": OurRow(ADAPTER_LOSSES, unasked_rivals=True),
    "ours-unasked-rivals-no-losses": OurRow(Weights(), unasked_rivals=True),
    "ours-unasked-rivals-offsets": OurRow(Weights(), unasked_rivals=True, offsets=True),
}
