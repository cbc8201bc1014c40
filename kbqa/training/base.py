"""The frozen base encoder, and what is derived from it once: the vocabulary, word vectors and general embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from kbqa.model.features import pad
from kbqa.model.lexicon import Lexicon
from kbqa.training.networks import BASE_ENCODER, WORD_WIDTH, General, Trunk

_BATCH = 512


def load_base() -> nn.Module:
    return AutoModel.from_pretrained(BASE_ENCODER).eval()


def fast_precision() -> torch.autocast:
    """bfloat16 where the CPU has it in hardware. Elsewhere it is many times slower than float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu.get_capabilities().get("avx512_bf16", False))


@torch.no_grad()
def embed(trunk: Trunk, general: General, inputs: Sequence[Sequence[int]]) -> Tensor:
    order = sorted(range(len(inputs)), key=lambda index: len(inputs[index]))
    parts = []
    for start in range(0, len(order), _BATCH):
        ids = torch.from_numpy(pad([inputs[index] for index in order[start : start + _BATCH]]))
        with fast_precision():
            parts.append(general(trunk(ids), ids))
    return torch.cat(parts)[torch.tensor(order).argsort()]


def write_lexicon(trunk: Trunk, general: General, folder: Path) -> Lexicon:
    """Write the vocabulary, and each piece's vector on the principal axes of them all."""
    if not (folder / "words.npy").exists():
        tokenizer = AutoTokenizer.from_pretrained(BASE_ENCODER)
        vocabulary = sorted(tokenizer.get_vocab(), key=tokenizer.get_vocab().get)
        (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in vocabulary), encoding="utf-8")
        alone = [[tokenizer.cls_token_id, piece, tokenizer.sep_token_id] for piece in range(len(vocabulary))]
        vectors = embed(trunk, general, alone)
        vectors -= vectors.mean(0)
        vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WORD_WIDTH:]
        np.save(folder / "words.npy", (vectors / vectors.abs().max() * 127).round().to(torch.int8).numpy())
    return Lexicon(folder)
