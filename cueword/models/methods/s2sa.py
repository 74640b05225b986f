"""S2SA: sequence to sequence with attention, over the whole vocabulary."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from cueword.models.batch import Batch, Examples
from cueword.models.distributions import Distribution, PrefixSoftmax
from cueword.models.kernels.prefix_softmax import Prefixes
from cueword.models.methods.base import Latest, Method, Stage, State, count_ids
from cueword.models.settings import NetworkSettings
from cueword.text.vocabulary import EOS


@dataclass(frozen=True)
class S2SASettings(NetworkSettings):
    reverse: bool = False  # learn p(post | response), to rerank by MMI


class S2SA(Method):
    Settings: ClassVar[type[NetworkSettings]] = S2SASettings

    @property
    def reverse(self) -> bool:
        return getattr(self.settings, "reverse", False)

    @property
    def context_turns(self) -> int:
        return 0 if self.reverse else super().context_turns  # it predicts the post alone

    def view(self, examples: Examples) -> Examples:
        return Examples(examples.responses, examples.posts) if self.reverse else examples

    def init_biases(self, examples: Examples) -> None:
        counts = count_ids(examples.responses.values, self.size)
        counts[EOS] = len(examples)
        self.token_bias.data.copy_(((counts + 1) / (counts + 1).sum()).log())

    def force(self, batch: Batch) -> list[tuple[PrefixSoftmax, Tensor]]:
        readout = self.forced_readout(batch, batch.cues)
        return [(self._choose_token(readout, torch.full_like(batch.tokens, self.size)), batch.tokens)]

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        state = self.advance(state, latest)
        return state, self._choose_token(state.readout, latest.live * self.size, latest.bounds(self.size, False))

    def _choose_token(self, readout: Tensor, stops: Tensor, bounds: Tensor | None = None) -> PrefixSoftmax:
        return PrefixSoftmax.without_cue(
            Prefixes(readout.tanh(), self.embedding, self.token_bias, stops, bounds=bounds)
        )
