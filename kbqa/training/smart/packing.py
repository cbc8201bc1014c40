"""Writing networks and vocabularies small."""

import hashlib
import json
import logging
import lzma
import tempfile
from collections.abc import Sequence
from pathlib import Path

from onnxruntime.quantization import QuantType, quantize_dynamic

from kbqa.relation.sets.vocabulary import Entry


def quantise(network: Path) -> None:
    """Seven-bit weights, which cannot saturate the 16-bit sums of CPUs that have only AVX2."""
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            small = Path(scratch, network.name)
            quantize_dynamic(network, small, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
            network.write_bytes(small.read_bytes())
    finally:
        logging.disable(logging.NOTSET)


def write_entries(folder: Path, name: str, entries: Sequence[Entry], groups: Sequence[Sequence[str]] = ()) -> None:
    (folder / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps([entries, groups]).encode()))


def run_name(*given: object) -> str:
    """A name for kept work, which differs whenever its data or settings do."""
    return hashlib.sha256(json.dumps(given).encode()).hexdigest()[:16]
