"""A model is a method on a backbone. The method has the heads and losses, and is all that training and search see."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor, nn

from cueword.core.devices import on_host
from cueword.models.backbones import BACKBONES
from cueword.models.backbones.base import Encoded
from cueword.models.batch import Batch, Examples, Posts
from cueword.models.distributions import Distribution, PrefixSoftmax
from cueword.models.kernels.linear import Embedding
from cueword.models.settings import NetworkSettings
from cueword.text.ragged import Integers

Labels = Literal["cues", "pmi", "function_words"]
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
    posts: int  # how many are still in the search
    memory: tuple[Tensor, ...]  # the backbone's, with a row for each post
    per_post: tuple[Tensor, ...]  # likewise, the method's
    cache: Any  # the backbone's, with a row for each hypothesis
    readout: Tensor  # the heads' input, likewise
    parents: Tensor  # [R] each hypothesis's row in `cache` and `readout`, which are never copied to reorder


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


class Method(nn.Module, ABC):
    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings
    labels: ClassVar[Labels | None] = None  # what it learns from besides ids
    heads: ClassVar[int] = 1
    stages: ClassVar[tuple[Stage, ...]] = ("token",)  # the choices at each step
    opening_stage: ClassVar[Stage] = "token"  # the first that is a real choice
    says_cues: ClassVar[bool] = False  # each cue is bound to be said, and no token before that is rarer
    has_likelihood: ClassVar[bool] = True  # `log_probs` is log p(response | post), so perplexity means something
    needs_init_from: ClassVar[bool] = False  # it can only start from a trained model

    name: str  # as params.yaml has it

    def __init_subclass__(cls) -> None:
        if cls.labels not in (None, *get_args(Labels)):
            raise ValueError(f"labels must be None or one of {', '.join(get_args(Labels))}, not {cls.labels!r}")

    def __init__(self, settings: Mapping[str, Any], size: int, tables: Mapping[str, Tensor]) -> None:
        """`settings` has the method's keys and the backbone's. `tables` are the fixed tensors among its labels."""
        super().__init__()
        self.settings, self.size = self.Settings.among(settings), size
        backbone = BACKBONES.load(self.settings.backbone, "backbone")
        self.backbone = backbone(backbone.Settings.among(settings), size, self.heads, "cue" in self.stages)
        self.token_bias = nn.Parameter(torch.zeros(size))
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    @property
    def device(self) -> torch.device:
        return self.token_bias.device

    @property
    def embedding(self) -> Embedding:
        return self.backbone.embedding

    @property
    def context_turns(self) -> int:
        """How many earlier turns it reads before the post."""
        return self.settings.context_turns

    # What training sees.

    def view(self, examples: Examples) -> Examples:
        """The pairs as this model learns them."""
        return examples

    @abstractmethod
    def init_biases(self, examples: Examples) -> None:
        """Start each head at the biases that best explain its labels by themselves."""

    @abstractmethod
    def force(self, batch: Batch) -> list[tuple[PrefixSoftmax, Tensor]]:
        """Teacher forcing: each head's distribution at every target, and the right ids."""

    def log_probs(self, batch: Batch) -> Tensor:
        """[N] the log-probability of each target, its cue's included."""
        return torch.stack([choice.log_prob(gold) for choice, gold in self.force(batch)]).sum(0)

    def phases(self) -> list[Phase]:
        def validate(batch: Batch) -> Totals:
            return {"loss": (-self.log_probs(batch).sum(), len(batch.tokens))}

        return [Phase("main", lambda batch: -self.log_probs(batch).mean(), validate, list(self.parameters()))]

    def forced_readout(self, batch: Batch, cues: Tensor, encoded: Encoded | None = None) -> Tensor:
        return self.backbone.force(encoded or self.encode(batch.posts), batch, cues)

    def encode(self, posts: Posts) -> Encoded:
        """Outside training, a post is encoded once for all of its samples or candidates in the batch."""
        if not self.training and on_host(posts.ids):
            rows, places = torch.cat([posts.lengths[:, None], posts.ids], dim=1).unique(dim=0, return_inverse=True)
            if len(rows) < len(places):
                return Encoded(*(part[places] for part in self.backbone.encode(Posts(rows[:, 1:], rows[:, 0]))))
        return self.backbone.encode(posts)

    # What search sees: start, step and reorder.

    def start(self, posts: Posts) -> State:
        encoded, rows = self.encode(posts), torch.arange(len(posts.ids), device=self.device)
        memory, cache = self.backbone.start(encoded)
        return State(len(rows), memory, self.per_post(posts, encoded), cache, encoded.summary[:, :0], rows)

    @abstractmethod
    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]: ...

    def reorder(self, state: State, places: Tensor) -> State:
        """Keep the hypotheses at `places` [B, K] of the flattened beam. Whole posts may be left out."""
        if len(places) < state.posts:
            kept = places[:, 0] // (len(state.parents) // state.posts)
            memory, per_post = (tuple(part[kept] for part in parts) for parts in (state.memory, state.per_post))
            state = replace(state, posts=len(kept), memory=memory, per_post=per_post)
        return replace(state, parents=state.parents[places.flatten()])

    def cue_chain(self, tokens: list[int], cues: list[int]) -> list[int]:
        """Of a response's cue at each step, those that were chosen and not merely carried on."""
        return cues[:1]

    def per_post(self, posts: Posts, encoded: Encoded) -> tuple[Tensor, ...]:
        """What the method works out once for each post."""
        return ()

    def advance(self, state: State, latest: Latest) -> State:
        """Feed the backbone the latest token and cue."""
        parents, live = (each.view(state.posts, -1) for each in (state.parents, latest.live))
        # An empty place takes a live one's parent, and so adds no product.
        parents = torch.where(live, parents, parents.gather(1, live.byte().argmax(1, keepdim=True)))
        cache, readout = self.backbone.step(state.memory, state.cache, parents, latest.token, latest.cue)
        return replace(state, cache=cache, readout=readout, parents=torch.arange(len(readout), device=self.device))


def count_ids(ids: Integers, size: int) -> Tensor:
    chunks = np.array_split(ids, len(ids) // 10**7 + 1)  # bincount widens all it is given to 64 bits
    return torch.from_numpy(sum((np.bincount(chunk, minlength=size) for chunk in chunks), np.zeros(size)))
