"""S2SA: sequence to sequence with attention, over the whole vocabulary."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from cueword.models.batch import Batch, Examples
from cueword.models.choice import Choice, PrefixChoice
from cueword.models.prefix import Prefixes
from cueword.models.seq2seq import Latest, Seq2Seq, Stage, State, count_ids
from cueword.models.settings import NetworkSettings
from cueword.text.vocabulary import EOS


@dataclass(frozen=True)
class S2SASettings(NetworkSettings):
    reverse: bool = False  # learn p(post | response), to rerank by MMI


class S2SA(Seq2Seq):
    Settings: ClassVar[type[NetworkSettings]] = S2SASettings

    def view(self, examples: Examples) -> Examples:
        return examples.swapped() if getattr(self.settings, "reverse", False) else examples

    def start_biases(self, examples: Examples) -> None:
        counts = count_ids(examples.responses.values, self.size)
        counts[EOS] = len(examples)
        self.token_bias.data.copy_(((counts + 1) / (counts + 1).sum()).log())

    def force(self, batch: Batch) -> list[tuple[PrefixChoice, Tensor]]:
        readout = self.forced_readout(batch, batch.cues)
        return [(self._choose_token(readout, torch.full_like(batch.tokens, self.size)), batch.tokens)]

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Choice]:
        state = self.advance(state, latest)
        return state, self._choose_token(state.readout, latest.live * self.size, latest.bounds(self.size, False))

    def _choose_token(self, readout: Tensor, stops: Tensor, bounds: Tensor | None = None) -> PrefixChoice:
        return PrefixChoice.without_cue(Prefixes(readout.tanh(), self.embedding, self.token_bias, stops, bounds=bounds))
