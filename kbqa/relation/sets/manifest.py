"""The manifest of a folder that holds a relation-set model."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from kbqa.errors import ModelError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights")
FILE = "relation-sets.json"


@dataclass(frozen=True)
class SetManifest:
    # A head on kbqa's frozen encoder, or the classifier of Benmaarouf and Steinmetz.
    kind: Literal["head", "classifier"]
    # For a head, the checksum of the encoder that it was fitted on. For a classifier, the name of its base.
    encoder: str
    seed: int
    data: list[str]
    settings: dict[str, Any]
    # For each vocabulary, how many training questions needed each relation.
    trained_relations: dict[str, dict[str, int]]
    # For each vocabulary, the F1 on the questions that were kept out of training.
    validation_f1: dict[str, float]
    format: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "SetManifest":
        try:
            manifest = cls(**json.loads((folder / FILE).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"{folder} is not a model folder: cannot read its {FILE} ({error})") from error
        if manifest.format != FORMAT_VERSION:
            raise ModelError(f"the model in {folder} has format {manifest.format}, not {FORMAT_VERSION}")
        return manifest

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=0) + "\n", encoding="utf-8")
