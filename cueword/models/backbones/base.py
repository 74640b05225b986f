"""The network under a method: it reads a post and the response so far, and gives the heads their input."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from cueword.models.batch import Batch, Posts
from cueword.models.kernels.linear import Embedding
from cueword.models.settings import NetworkSettings


class Encoded(NamedTuple):
    states: Tensor  # [B, S, any width]
    lengths: Tensor  # [B]; later states are padding
    summary: Tensor  # [B, hidden] each post as one vector


class Backbone(nn.Module, ABC):
    """A readout is `heads * embedding` wide. `force` and `step` must give the same for the same inputs."""

    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings

    def __init__(self, settings: NetworkSettings, size: int, heads: int, cued: bool) -> None:
        """With `cued`, the decoder must read a cue beside each token. Otherwise cues mean nothing."""
        super().__init__()
        self.settings, self.heads, self.cued = settings, heads, cued
        self.embedding = Embedding(size, settings.embedding)

    @abstractmethod
    def encode(self, posts: Posts) -> Encoded: ...

    @abstractmethod
    def force(self, encoded: Encoded, batch: Batch, cues: Tensor) -> Tensor:
        """Teacher forcing: the readout for each of the N targets, from `batch.last_tokens` and `cues` up to it."""

    @abstractmethod
    def start(self, encoded: Encoded) -> tuple[tuple[Tensor, ...], Any]:
        """For search: a memory of tensors with a row for each post, and a cache of one empty hypothesis for each."""

    @abstractmethod
    def step(
        self, memory: tuple[Tensor, ...], cache: Any, parents: Tensor, tokens: Tensor, cues: Tensor
    ) -> tuple[Any, Tensor]:
        """The cache and the readouts of B * K hypotheses, K for each post that is still in `memory`.

        Each continues its row of `cache`, named in `parents` [B, K], with one of `tokens` and `cues` [B * K].
        """
