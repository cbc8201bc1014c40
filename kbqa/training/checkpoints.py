"""Saving the state of a training run."""

import json
from pathlib import Path
from typing import Any

import torch

from kbqa.errors import InputError


def save_checkpoint(path: Path, **state: Any) -> None:
    """An interrupted save leaves the last checkpoint as it was."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def claim_folder(work: Path, run: dict[str, object]) -> None:
    """What a work folder holds is right for one run only."""
    work.mkdir(parents=True, exist_ok=True)
    record = work / "run.json"
    if record.exists() and (earlier := json.loads(record.read_bytes())) != run:
        raise InputError(
            f"{work} belongs to another run ({json.dumps(earlier)}); give the same options, or a new folder"
        )
    record.write_text(json.dumps(run), encoding="utf-8")
