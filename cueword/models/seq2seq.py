"""What all kinds of model share: the network, and the two faces that training and search see."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cueword.models.attention import Memory
from cueword.models.batch import Batch, Examples, Posts
from cueword.models.cells import CellState
from cueword.models.choice import Choice, PrefixChoice
from cueword.models.decoder import Decoder
from cueword.models.encoder import Encoder
from cueword.models.products import Embedding
from cueword.models.settings import NetworkSettings
from cueword.text.ragged import Integers

Stage = Literal["cue", "token"]
Totals = dict[str, tuple[Tensor, Tensor | int]]  # a sum, and what it is a sum over


class Latest(NamedTuple):
    """What each of the R = B * K places of a beam chose last. Both are EOS at the start."""

    token: Tensor
    cue: Tensor
    live: Tensor  # false for an empty place, on which no work need be spent
    ceilings: Tensor | None = None  # [B] on the host, beside a GPU: each post's highest cue when it last looked

    def bounds(self, size: int, shrunk: bool) -> Tensor | None:
        """[R] what the host knows of the prefixes' widths without asking a GPU. CWDSV's cues never rise."""
        if self.ceilings is None:
            return None
        widths = self.ceilings + 1 if shrunk else torch.full_like(self.ceilings, size)
        return widths.repeat_interleave(len(self.live) // len(widths))


@dataclass(frozen=True)
class State:
    memory: Memory
    per_post: tuple[Tensor, ...]  # whatever else a kind of model works out once for each post
    layers: list[CellState]
    readout: Tensor  # the heads' input from the last token, the context and the hidden state
    parents: Tensor  # [R] each hypothesis's row in `layers` and `readout`, which are never copied to reorder


@dataclass(frozen=True)
class Phase:
    """Something to minimise. The training loop takes a model's phases in turn."""

    name: str
    loss: Callable[[Batch], Tensor]
    validate: Callable[[Batch], Totals]  # has "loss", which decides when to stop
    parameters: list[nn.Parameter]
    rate_scale: float = 1.0
    max_epochs: int | None = None  # in place of the training settings' limit
    per_token: bool = True  # `loss` is a mean over target tokens, not over pairs


class Seq2Seq(nn.Module, ABC):
    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings
    stages: ClassVar[tuple[Stage, ...]] = ("token",)
    heads: ClassVar[int] = 1
    has_likelihood: ClassVar[bool] = True  # `log_probs` is log p(response | post), so perplexity means something

    def __init__(self, settings: NetworkSettings, size: int, tables: Mapping[str, Tensor]) -> None:
        """`tables` are the fixed tensors that a kind takes from its labelling stage."""
        super().__init__()
        self.settings, self.size = settings, size
        self.embedding = Embedding(size, settings.embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = Encoder(settings)
        self.decoder = Decoder(settings, self.heads, cued="cue" in self.stages)
        self.token_bias = nn.Parameter(torch.zeros(size))
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    @property
    def device(self) -> torch.device:
        return self.token_bias.device

    def encode(self, posts: Posts) -> tuple[Tensor, Tensor]:
        states, last = self.encoder(lambda ids: self.dropout(self.embedding(ids)), posts)
        return self.dropout(states), last

    # What training sees.

    def view(self, examples: Examples) -> Examples:
        """The pairs as this model learns them."""
        return examples

    @abstractmethod
    def start_biases(self, examples: Examples) -> None:
        """Start each head at the biases that best explain its labels by themselves."""

    @abstractmethod
    def force(self, batch: Batch) -> list[tuple[PrefixChoice, Tensor]]:
        """Teacher forcing: each head's distribution at every target, and the right ids."""

    def log_probs(self, batch: Batch) -> Tensor:
        """[N] the log-probability of each target, its cue's included."""
        return torch.stack([choice.log_prob(gold) for choice, gold in self.force(batch)]).sum(0)

    def phases(self) -> list[Phase]:
        def validate(batch: Batch) -> Totals:
            return {"loss": (-self.log_probs(batch).sum(), len(batch.tokens))}

        return [Phase("main", lambda batch: -self.log_probs(batch).mean(), validate, list(self.parameters()))]

    def forced_readout(self, batch: Batch, cues: Tensor, encoded: tuple[Tensor, Tensor] | None = None) -> Tensor:
        inputs = self.decoder.inputs(self.embedding, batch.last_tokens, cues)
        return self.decoder.force(*(encoded or self.encode(batch.posts)), batch.posts.lengths, inputs, batch.sizes)

    # What search sees: start, step and reorder.

    def start(self, posts: Posts) -> State:
        states, last = self.encode(posts)
        memory, layers = self.decoder.remember(states, posts.lengths), self.decoder.first_layers(last)
        return State(
            memory, self.per_post(posts, last), layers, last[:, :0], torch.arange(len(last), device=self.device)
        )

    @abstractmethod
    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Choice]: ...

    def reorder(self, state: State, places: Tensor) -> State:
        """Keep the hypotheses at `places` [B, K] of the flattened beam. Whole posts may be left out."""
        if len(places) < len(state.memory.keys):
            posts = places[:, 0] // (len(state.parents) // len(state.memory.keys))
            state = replace(state, memory=state.memory.take(posts), per_post=tuple(x[posts] for x in state.per_post))
        return replace(state, parents=state.parents[places.flatten()])

    def cue_chain(self, tokens: list[int], cues: list[int]) -> list[int]:
        """Of a response's cue at each step, those that were chosen and not merely carried on."""
        return cues[:1]

    def per_post(self, posts: Posts, last_encoded: Tensor) -> tuple[Tensor, ...]:
        return ()

    def advance(self, state: State, latest: Latest) -> State:
        """Feed the decoder the latest token and cue."""
        parents, live = (each.view(len(state.memory.keys), -1) for each in (state.parents, latest.live))
        # An empty place takes a live one's parent, and so adds no product.
        parents = torch.where(live, parents, parents.gather(1, live.byte().argmax(1, keepdim=True)))
        inputs = self.decoder.inputs(self.embedding, latest.token, latest.cue)
        layers, readout = self.decoder.advance(state.memory, state.layers, parents, inputs)
        return replace(state, layers=layers, readout=readout, parents=torch.arange(len(readout), device=self.device))


def count_ids(ids: Integers, size: int) -> Tensor:
    chunks = np.array_split(ids, len(ids) // 10**7 + 1)  # bincount widens all it is given to 64 bits
    return torch.from_numpy(sum((np.bincount(chunk, minlength=size) for chunk in chunks), np.zeros(size)))
