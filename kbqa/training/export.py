"""Writes the networks into a model folder, and reads the adapter and scorer back for further training."""

import logging
import shutil
import tempfile
import warnings
from pathlib import Path

import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from kbqa.model.features import MARK_CHANNELS, OPTION_COLUMNS
from kbqa.model.lexicon import MATCH_CHANNELS
from kbqa.training.networks import EVIDENCE, MEMORY, NARROW, STATE, WIDE, WORD_WIDTH, Adapter, Scorer
from kbqa.training.trainer import Trainer

# Each input's shape, with a name for each axis that varies; and whether it holds integers.
Signature = dict[str, tuple[tuple[int | str, ...], bool]]

_IDS: Signature = {"ids": (("texts", "pieces"), True)}
_LOWER: Signature = {"lower": (("texts", "pieces", WIDE), False)} | _IDS
_READER: Signature = _LOWER | {"shapes": (("texts", "pieces"), True), "starts": (("texts", "words"), True)}
_ADAPTER: Signature = {
    "context": (("wordings", WIDE), False),
    "name": (("wordings", WIDE), False),
    "edge_words": (("wordings", 2 * WORD_WIDTH), False),
    "role": (("wordings",), True),
}
_SCORER: Signature = {
    "words": ((1, "words", WIDE), False),
    "tags": ((1, "words", 3), False),
    "marks": ((1, "words", MARK_CHANNELS), False),
    "vectors": ((1, "wordings", WIDE + NARROW), False),
    "matches": ((1, "wordings", "words", MATCH_CHANNELS), False),
    "held": ((1, "wordings", 2), False),
    "state": ((1, 2 * STATE), False),
    "memory": ((1, "words", MEMORY), False),
    "keyword": ((1,), True),
    "summary": ((1, NARROW), False),
    "evidence": ((1, "words", EVIDENCE), False),
    "options": ((1, "options", OPTION_COLUMNS), True),
}
_EXAMPLE_SIZES = {"texts": 2, "pieces": 9, "words": 7, "wordings": 5, "options": 6}


class _OneDecision(nn.Module):
    """The scorer for a single question, with flat inputs."""

    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer = scorer

    def forward(self, words: Tensor, tags: Tensor, marks: Tensor, vectors: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        matches, held, *previous, options = rest
        question = (self.scorer.prepare(words, tags, marks), tags, torch.zeros_like(tags[..., 0]))
        wordings = (self.scorer.similarities(words, vectors, matches), vectors[..., WIDE:], held)
        return self.scorer(question, wordings, tuple(previous), options)


def export_encoders(trainer: Trainer, work: Path, out: Path) -> None:
    for name in ("vocab.txt", "words.npy"):
        shutil.copyfile(work / name, out / name)
    for name, signature, outputs in (("trunk", _IDS, 1), ("general", _LOWER, 1), ("reader", _READER, 2)):
        export_quantised(getattr(trainer, name), signature, outputs, out / f"{name}.onnx")


def export_quantised(module: nn.Module, signature: Signature, outputs: int, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        floats, folded, quantised = (Path(scratch, f"{stage}.onnx") for stage in ("floats", "folded", "quantised"))
        export_network(module, signature, outputs, floats)
        _optimise(floats, folded, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC)
        logging.disable(logging.WARNING)
        try:
            # Seven-bit weights cannot saturate the 16-bit sums of CPUs that have only AVX2.
            quantize_dynamic(folded, quantised, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        finally:
            logging.disable(logging.NOTSET)
        # Fused now, they open faster. This level is the highest that suits every CPU.
        _optimise(quantised, path, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)


def _optimise(source: Path, target: Path, level: onnxruntime.GraphOptimizationLevel) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def export_heads(adapter: Adapter, scorer: Scorer, out: Path) -> None:
    """These stay in floats, under their torch names, so that `read_heads` finds them."""
    export_network(adapter, _ADAPTER, 1, out / "adapter.onnx")
    export_network(_OneDecision(scorer), _SCORER, 5, out / "scorer.onnx")


def read_heads(folder: Path) -> tuple[Adapter, Scorer]:
    adapter, scorer = Adapter(), Scorer()
    for module, name in ((adapter, "adapter"), (scorer, "scorer")):
        stored = onnx.load(folder / f"{name}.onnx").graph.initializer
        weights = {tensor.name.removeprefix("scorer."): numpy_helper.to_array(tensor) for tensor in stored}
        module.load_state_dict({key: torch.tensor(weights[key]) for key in module.state_dict()})
    return adapter, scorer


def export_network(module: nn.Module, signature: Signature, outputs: int, path: Path) -> None:
    examples = tuple(
        torch.ones([_EXAMPLE_SIZES[axis] if isinstance(axis, str) else axis for axis in shape]).to(
            torch.int64 if is_integer else torch.float32
        )
        for shape, is_integer in signature.values()
    )
    axes = {
        name: {i: axis for i, axis in enumerate(shape) if isinstance(axis, str)}
        for name, (shape, _) in signature.items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            examples,
            path,
            input_names=list(signature),
            output_names=[f"output{index}" for index in range(outputs)],
            dynamic_axes=axes,
            opset_version=20,
            do_constant_folding=False,
            dynamo=False,
        )
