"""A model folder's manifest."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kbqa.errors import ModelError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights")
_FILE = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    base_encoder: str
    seed: int
    steps: int
    # The IRIs of the relations that training questions asked about.
    trained_relations: list[str]
    # Logistic weights that turn a reading's signals into its confidence.
    calibration: dict[str, float] = field(default_factory=dict)
    # What it was trained on: file names, or a description.
    data: list[str] = field(default_factory=list)
    # The kind of relation detector, if the folder holds one in place of the default networks.
    detector: str | None = None
    format: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            fields = json.loads((folder / _FILE).read_bytes())
            if fields["format"] != FORMAT_VERSION:
                raise ModelError(
                    f"the model in {folder} has format {fields['format']}, and this kbqa reads format {FORMAT_VERSION}"
                )
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise ModelError(f"{folder} is not a model folder: cannot read its {_FILE} ({error})") from error

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _FILE).exists()

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self), indent=0) + "\n", encoding="utf-8")
