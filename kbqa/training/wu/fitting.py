"""Trains HR-BiLSTM by the hinge loss, and its adapter by the paper's losses."""

import copy
import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.words import Sentence
from kbqa.relation.hr_bilstm import question_tokens
from kbqa.terms import freebase_iri
from kbqa.training.adversary import AdapterLosses, Weights
from kbqa.training.checkpoints import save_checkpoint
from kbqa.training.wu.folds import Fold, Question
from kbqa.training.wu.network import Network

_BATCH = 256
_NEGATIVES = 256
_MARGIN = 0.1
_RATE = 1e-3
_ADAPTER_RATE = 1e-4
# The negatives that are encoded afresh in one step, and how often all the relations are.
_VIOLATORS = 160
_REFRESH_STEPS = 50
_PATIENCE = 10


class Variant(NamedTuple):
    """A row of the paper's Table 2. One with `losses` goes on from the trained baseline."""

    fine_tuned: bool = True
    mapped: bool = False
    losses: Weights | None = None


class _Examples:
    """Questions as word rows, and their relations as rows of the relation list."""

    def __init__(self, questions: Sequence[Question], network: Network) -> None:
        rows = {iri: row for row, iri in enumerate(network.general.relations)}
        self.words = network.general.word_rows([_tokens(question) for question in questions])
        self.golds = torch.tensor([rows[question.iri] for question in questions])
        self.pools = [
            [rows[freebase_iri(rival)] for rival in (question.rivals or "").split()] if question.is_scored else []
            for question in questions
        ]

    def batches(self, rng: random.Random) -> list[tuple[list[int], Tensor]]:
        """Batches of one length each, which need no padding."""
        by_length = defaultdict(list)
        for at in rng.sample(range(len(self.words)), len(self.words)):
            by_length[len(self.words[at])].append(at)
        parts = [group[at : at + _BATCH] for group in by_length.values() for at in range(0, len(group), _BATCH)]
        return [(part, torch.tensor([self.words[at] for at in part])) for part in rng.sample(parts, len(parts))]


def _tokens(question: Question) -> list[str]:
    sentence = Sentence.of(question.text)
    span = sentence.find(question.mention) if question.mention else None
    return question_tokens(question.text, sentence.characters(span) if span else (0, 0))


@torch.no_grad()
def _all_relations(network: Network, mapped: bool) -> Tensor:
    return network.encode_relations(torch.arange(len(network.levels)), mapped)


def hinge_loss(network: Network, words: Tensor, golds: Tensor, recent: Tensor, mapped: bool) -> Tensor:
    """The paper's loss, on 256 negatives drawn for each question from the whole relation list.

    A negative outside the margin has no gradient. So `recent`, which holds each relation's last encoding, picks out
    those likely to be inside it, and only they are encoded.
    """
    questions = network.encode_questions(words)
    drawn = torch.zeros(len(golds), len(recent), dtype=torch.bool)
    drawn.scatter_(1, torch.randint(len(recent), (len(golds), _NEGATIVES)), True).scatter_(1, golds[:, None], False)
    with torch.no_grad():
        scores = (questions @ recent.T).float()
        violations = (functional.relu(_MARGIN - scores.gather(1, golds[:, None]) + scores) * drawn).sum(0)
        worst = violations.topk(min(_VIOLATORS, len(recent)))
    rows, places = torch.cat([golds, worst.indices[worst.values > 0]]).unique(return_inverse=True)
    relations = network.encode_relations(rows, mapped)
    recent[rows] = relations.detach()
    scores = questions @ relations.T
    right = scores.gather(1, places[: len(golds), None])
    return (functional.relu(_MARGIN - right + scores) * drawn[:, rows]).sum() / _BATCH


@torch.no_grad()
def _accuracy(network: Network, examples: _Examples, mapped: bool) -> float:
    network.eval()
    relations, right = _all_relations(network, mapped), 0
    for part, words in examples.batches(random.Random(0)):
        for at, scores in zip(part, network.encode_questions(words) @ relations.T, strict=True):
            right += bool((scores[examples.pools[at]] <= scores[examples.golds[at]]).all())
    return right / max(len(examples.words), 1)


def last_weights(checkpoint: Path) -> dict[str, Tensor]:
    """Where an adapter starts. The baseline's best epoch is an early one, since training harms unseen relations."""
    weights = torch.load(checkpoint)["weights"]
    return {name.removeprefix("0."): value for name, value in weights.items() if name.startswith("0.")}


def fit(
    network: Network,
    variant: Variant,
    fold: Fold,
    epochs: float,
    seed: int,
    checkpoint: Path,
    report: Callable[[str], None],
) -> int:
    """Train, keep the weights of the epoch that is best on the dev questions, and return the number of steps."""
    train, dev = _Examples(fold.train, network), _Examples([each for each in fold.valid if each.is_scored], network)
    general = network.general.relation_vectors
    # As in the authors' code, an adapter with losses of its own learns from those alone, while detection goes on
    # tuning the pseudo-targets. It takes their place only in use.
    detects_mapped = variant.mapped and variant.losses is None
    losses = AdapterLosses(general.shape[1], variant.losses or Weights())
    network.levels.requires_grad_(variant.fine_tuned)
    detector = [*network.question.parameters(), network.levels]
    mapping = list(network.mapping.parameters())
    optimisers = [
        torch.optim.Adam(detector + mapping * detects_mapped, lr=_RATE, fused=True),
        torch.optim.SparseAdam(network.words.parameters(), lr=_RATE),
        torch.optim.RMSprop([*losses.parameters(), *mapping * (not detects_mapped)], lr=_ADAPTER_RATE, alpha=0.9),
    ]
    learners = nn.ModuleList([network, losses])
    state = {"epoch": 0, "steps": 0, "best_epoch": 0, "best": -1.0}
    best = network.state_dict()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        learners.load_state_dict(saved["weights"])
        for optimiser, own in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(own)
        state, best = saved["state"], saved["best"]
        report(f"resuming after epoch {state['epoch']}")
    while state["epoch"] < epochs and state["epoch"] - state["best_epoch"] < _PATIENCE:
        rng = random.Random(f"{seed}/{state['epoch']}")
        torch.manual_seed(rng.getrandbits(32))
        batches = train.batches(rng)
        network.train()
        for step, (part, words) in enumerate(batches[: math.ceil(len(batches) * (epochs - state["epoch"]))]):
            if step % _REFRESH_STEPS == 0:
                recent = _all_relations(network, detects_mapped)
            golds = train.golds[part]
            loss = hinge_loss(network, words, golds, recent, detects_mapped)
            if variant.losses:
                anywhere = general[torch.randint(len(general), (_BATCH,))]
                loss = loss + losses(
                    network.level_vectors(golds, True), network.levels[golds], network.mapping, anywhere
                )
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            state["steps"] += 1
        state["epoch"] += 1
        if (accuracy := _accuracy(network, dev, variant.mapped)) > state["best"]:
            state |= {"best": accuracy, "best_epoch": state["epoch"]}
            best = copy.deepcopy(network.state_dict())
        own_states = [optimiser.state_dict() for optimiser in optimisers]
        save_checkpoint(checkpoint, weights=learners.state_dict(), optimisers=own_states, state=state, best=best)
        report(f"epoch {state['epoch']}: dev accuracy {accuracy:.1%}")
    network.load_state_dict(best)
    return int(state["steps"])
