"""The trained networks: the question reader, the relation adapter and the plan scorer."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.model.features import MARK_CHANNELS
from kbqa.model.lexicon import MATCH_CHANNELS
from kbqa.model.options import KEYWORDS, OPTION_KINDS, SLOTS, Role, Trait

BASE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SHARED_LAYERS = 3
WIDE = 384
WORD_WIDTH = 96
STATE = 128
NARROW = 64
HEADS = 4
CHANNELS = MATCH_CHANNELS + 1
# What a choice tells about each word: its match to the steps, its match to the classes, and whether it was named.
EVIDENCE = 2 * CHANNELS + 1
COVERAGE = 4
# Per word: coverage, whether a mention has used it, and the attention of the last decision.
MEMORY = COVERAGE + 1 + HEADS
MASKED = -1e4


class Layer(nn.Module):
    """One BERT layer, with the query, key and value projections joined so that it exports to few operators."""

    def __init__(self, source: nn.Module, dropout: float = 0.0) -> None:
        super().__init__()
        part = source.get_submodule
        self.heads = 12
        self.project = nn.Linear(WIDE, 3 * WIDE)
        projections = [part(f"attention.self.{name}").state_dict() for name in ("query", "key", "value")]
        self.project.load_state_dict({key: torch.cat([p[key] for p in projections]) for key in ("weight", "bias")})
        names = ("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense")
        self.merge, self.first_norm, self.expand, self.contract = (copy.deepcopy(part(name)) for name in names)
        self.second_norm = copy.deepcopy(part("output.LayerNorm"))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        split = self.project(states).unflatten(-1, (3, self.heads, WIDE // self.heads)).permute(2, 0, 3, 1, 4)
        query, key, value = split.unbind(0)
        weights = (query @ key.transpose(-1, -2) * (WIDE // self.heads) ** -0.5 + bias).softmax(-1)
        states = self.first_norm(states + self.merge((weights @ value).transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.dropout(self.contract(functional.gelu(self.expand(states)))))


def _through(layers: nn.ModuleList, states: Tensor, ids: Tensor) -> Tensor:
    bias = (ids == 0).float()[:, None, None, :] * MASKED
    for layer in layers:
        states = layer(states, bias)
    return states


class Trunk(nn.Module):
    """The frozen embeddings and lower layers, which questions and relations share."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.pieces = base.get_submodule("embeddings.word_embeddings")
        self.norm = base.get_submodule("embeddings.LayerNorm")
        positions, segments = (
            base.get_parameter(f"embeddings.{n}_embeddings.weight") for n in ("position", "token_type")
        )
        self.positions = nn.Embedding.from_pretrained((positions + segments[0]).detach())
        self.layers = nn.ModuleList(Layer(layer) for layer in _layers(base)[:SHARED_LAYERS])
        self.requires_grad_(False)

    def forward(self, ids: Tensor) -> Tensor:
        states = self.norm(self.pieces(ids) + self.positions(torch.arange(ids.shape[1], device=ids.device)))
        return _through(self.layers, states, ids)


class General(nn.Module):
    """The frozen upper layers. They give a relation's general embedding, the paper's `e_g`."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(layer) for layer in _layers(base)[SHARED_LAYERS:])
        self.requires_grad_(False)

    def forward(self, lower: Tensor, ids: Tensor) -> Tensor:
        states = _through(self.layers, lower, ids) * (ids != 0).float()[..., None]
        return functional.normalize(states.float().sum(1), dim=-1)


class Reader(nn.Module):
    """The fine-tuned upper layers: a vector and a mention tag for each word of a question."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(layer, dropout=0.05) for layer in _layers(base)[SHARED_LAYERS:])
        # The base encoder is uncased, so capitals come in here.
        self.shape = nn.Embedding(3, WIDE)
        nn.init.zeros_(self.shape.weight)
        self.tagger = nn.Linear(WIDE, 3)

    def forward(self, lower: Tensor, ids: Tensor, shapes: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        states = _through(self.layers, lower + self.shape(shapes), ids)
        words = states.gather(1, starts[..., None].expand(-1, -1, WIDE)).float()
        return words, self.tagger(words).float().log_softmax(-1)


def _layers(base: nn.Module) -> list[nn.Module]:
    return list(base.get_submodule("encoder.layer").children())


def identity(width: int) -> nn.Linear:
    """A linear mapping that starts by changing nothing."""
    mapping = nn.Linear(width, width)
    nn.init.eye_(mapping.weight)
    nn.init.zeros_(mapping.bias)
    return mapping


class Adapter(nn.Module):
    """Turns general embeddings into a step's vector: the paper's `G`, joined to a word-level view of the name."""

    def __init__(self) -> None:
        super().__init__()
        self.mapping = identity(WIDE)
        self.hidden = nn.Linear(2 * WIDE + 2 * WORD_WIDTH, WIDE)
        self.by_role = nn.Linear(WIDE, len(Role) * WIDE)
        nn.init.normal_(self.by_role.weight, std=0.002)
        nn.init.zeros_(self.by_role.bias)
        self.narrow = nn.Linear(WIDE, NARROW)

    def forward(self, context: Tensor, name: Tensor, edge_words: Tensor, role: Tensor) -> Tensor:
        return self.join(self.mapping(context), name, edge_words, role)

    def join(self, adapted: Tensor, name: Tensor, edge_words: Tensor, role: Tensor) -> Tensor:
        """A unit vector to match with words, followed by a narrow one for the scorer's state."""
        hidden = functional.relu(self.hidden(torch.cat([adapted, name, edge_words], -1) * 8))
        shifts = self.by_role(hidden).unflatten(-1, (len(Role), WIDE))
        shift = shifts.gather(1, role[:, None, None].expand(-1, 1, WIDE))[:, 0]
        vector = functional.normalize((adapted + name + shift).float(), dim=-1)
        return torch.cat([vector, self.narrow(vector * 8).float()], -1)


class Scorer(nn.Module):
    """Scores one decision of the plan search from similarities between the question's words and the options'."""

    def __init__(self) -> None:
        super().__init__()
        self.word = nn.Linear(WIDE + 3 + MARK_CHANNELS, STATE)
        self.cover = nn.Sequential(nn.Linear(EVIDENCE + HEADS, 16), nn.ReLU(), nn.Linear(16, COVERAGE))
        self.recall = nn.Linear(MEMORY + 3, STATE)
        self.keyword_in = nn.Embedding(len(KEYWORDS) + 1, NARROW)
        self.update = nn.Linear(2 * STATE + NARROW, 2 * STATE)
        self.query = nn.Linear(STATE, STATE)
        self.attend = nn.Linear(STATE, HEADS)
        self.digest = nn.Linear((HEADS + 1) * STATE, STATE)
        self.keyword_out = nn.Linear(STATE, len(KEYWORDS))
        self.kind = nn.Embedding(len(OPTION_KINDS), NARROW)
        self.traits = nn.Linear(len(Trait), NARROW)
        self.slot_weights = nn.Parameter(torch.ones(SLOTS, NARROW) + 0.5 * torch.randn(SLOTS, NARROW))
        self.named = nn.Linear(STATE, NARROW)
        # Similarities pooled by each head and by nearness to the span; the best unused one; how much of each
        # name the question holds; and the attention, tags and size of the span.
        features = SLOTS * CHANNELS * (HEADS + 2 + 1) + SLOTS * 2 + HEADS + 4
        self.compare = nn.Linear(features + NARROW, NARROW + 32)
        self.steer = nn.Linear(STATE, 2 * (NARROW + 32))
        self.direct = nn.Linear(STATE, features)
        nn.init.normal_(self.direct.weight, std=0.01)
        self.verdict = nn.Linear(NARROW + 32, 1)
        self.bits: Tensor
        self.register_buffer("bits", 2 ** torch.arange(len(Trait)), persistent=False)

    def prepare(self, words: Tensor, tags: Tensor, marks: Tensor) -> Tensor:
        """What every decision needs of the question."""
        return self.word(torch.cat([words, tags.exp(), marks], -1))

    @staticmethod
    def similarities(words: Tensor, vectors: Tensor, matches: Tensor) -> Tensor:
        """Batch x wordings x words x channels: the lexicon's matches, and the learned one."""
        learned = vectors[..., :WIDE] @ words.transpose(1, 2) * 0.25
        return torch.cat([matches, learned[..., None]], -1)

    def forward(
        self,
        question: tuple[Tensor, Tensor, Tensor],
        wordings: tuple[Tensor, Tensor, Tensor],
        previous: tuple[Tensor, Tensor, Tensor, Tensor, Tensor],
        options: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Logits for the keywords and then the options; the next state and memory; each option's summary and evidence.

        `question` is (prepared words, tags, which words are padding). `wordings` is (similarities, narrow vectors,
        how much of each the question holds). `previous` is (state, memory, and the last choice's keyword number,
        summary and evidence).
        """
        prepared, tags, padding = question
        state, memory, keyword, summary, evidence = previous
        coverage, used, attention = memory.split([COVERAGE, 1, HEADS], -1)
        coverage = coverage + (1 - coverage) * torch.sigmoid(self.cover(torch.cat([evidence, attention], -1)) - 2)
        just_named = evidence[..., -1:]
        used = torch.maximum(used, just_named)
        after = torch.stack([used.cumsum(1).clamp(max=1), just_named.cumsum(1).clamp(max=1)], -1)[:, :, 0]
        words = prepared + self.recall(torch.cat([coverage, used, attention, after, just_named], -1) * 2)

        gate, fresh = self.update(torch.cat([state, summary + self.keyword_in(keyword)], -1)).chunk(2, -1)
        core = torch.lerp(state[:, :STATE], torch.tanh(fresh), torch.sigmoid(gate))
        words = torch.tanh(words + self.query(core)[:, None])
        attention = (self.attend(words) * 3 + padding[..., None] * MASKED).softmax(1)
        seen = (attention.transpose(1, 2) @ words).flatten(1)
        thought = torch.tanh(self.digest(torch.cat([seen, core], -1)))

        unused = (1 - coverage[..., 0]) * (1 - used[..., 0]) * (1 - padding)
        features, summaries, evidences = self._describe(options, wordings, words, tags, attention, unused)
        shift, scale = self.steer(thought)[:, None].chunk(2, -1)
        hidden = functional.relu(self.compare(torch.cat([features, summaries], -1)) + shift) * (1 + scale)
        scores = (self.verdict(hidden) + features @ self.direct(thought)[..., None])[..., 0]
        logits = torch.cat([self.keyword_out(thought) * 3, scores], -1)
        return logits, torch.cat([core, thought], -1), torch.cat([coverage, used, attention], -1), summaries, evidences

    def _describe(
        self,
        options: Tensor,
        wordings: tuple[Tensor, Tensor, Tensor],
        words: Tensor,
        tags: Tensor,
        attention: Tensor,
        unused: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        similarities, narrow, held = wordings
        batch, count, length = options.shape[0], options.shape[1], words.shape[1]
        slots = options[..., 2 : 2 + SLOTS] + torch.arange(batch)[:, None, None] * narrow.shape[1]

        def by_slot(table: Tensor) -> Tensor:
            return functional.embedding(slots, table.flatten(0, 1).flatten(1))

        matched = by_slot(similarities.transpose(2, 3)).reshape(batch, count, SLOTS * CHANNELS, length)
        position = torch.arange(length).float()
        start, end = options[..., -2:-1].float(), options[..., -1:].float()
        inside = ((position >= start) & (position < end)).float()
        has_span = (end > 0).float()
        before = (position < start).float() * torch.exp(-0.35 * (start - 1 - position).abs())
        behind = (position >= end).float() * torch.exp(-0.6 * (position - end).abs()) * has_span
        size = (end - start).clamp(min=1)
        # A name's own words say nothing about the relation.
        matched = matched * (1 - inside[:, :, None])
        by_head = (matched.flatten(1, 2) @ attention).reshape(batch, count, SLOTS * CHANNELS * HEADS)
        nearby = (matched @ torch.stack([before, behind], -1)).flatten(2)
        best = (matched * unused[:, None, None]).amax(-1)
        outside, begins, continues = tags.clamp(min=-10).unbind(-1)
        opening, closing = (position == start).float() * has_span, (position == end).float() * has_span
        tagged = [
            opening @ begins[..., None],
            (inside - opening) @ continues[..., None],
            closing @ torch.log(outside.exp() + begins.exp())[..., None],
        ]
        span = torch.cat([inside @ attention, torch.cat(tagged, -1).clamp(min=-12) * 0.25, size.log() * 0.5], -1)
        features = torch.cat([by_head, nearby, best, by_slot(held).flatten(2), span], -1)

        traits = (options[..., 1:2] // self.bits % 2).float()
        summaries = self.kind(options[..., 0]) * 0.3 + self.traits(traits) + inside @ self.named(words) / size
        summaries = summaries + (by_slot(narrow) * self.slot_weights).sum(2)
        pairs = matched.detach().reshape(batch, count, 2, 2, CHANNELS, length).amax(3).flatten(2, 3)
        return features, summaries, torch.cat([pairs, inside[:, :, None]], 2).transpose(2, 3)
