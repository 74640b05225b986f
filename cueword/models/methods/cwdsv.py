"""CWDSV: predicts the rarest token still to come, and says tokens no rarer until it has said that one."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from cueword.models.batch import Batch, Examples
from cueword.models.distributions import Distribution, PrefixSoftmax
from cueword.models.kernels.linear import Linear
from cueword.models.kernels.prefix_softmax import Prefixes
from cueword.models.methods.base import Latest, Method, Stage, State, count_ids
from cueword.text.vocabulary import EOS

_FITTING_ROUNDS = 200


class CWDSV(Method):
    labels = "cues"
    heads = 2
    stages = ("cue", "token")
    opening_stage = "cue"
    says_cues = True

    def __init__(self, settings: Mapping[str, Any], size: int, tables: Mapping[str, Tensor]) -> None:
        super().__init__(settings, size, tables)
        self.cue_bias = nn.Parameter(torch.zeros(size))
        self.cue_to_token_head = Linear(self.settings.embedding, self.settings.embedding, bias=False)
        self.say_cue_now = nn.Linear(self.settings.embedding, 1)

    def init_biases(self, examples: Examples) -> None:
        assert examples.cues is not None
        tokens, cues = examples.responses.append(EOS).values, examples.cues.values
        said = tokens == cues  # each predicted cue is said exactly once
        predicted, unsaid = count_ids(cues[said], self.size), count_ids(tokens[~said], self.size)
        # A cue, once said, ends the prefix of the next. The first cue's prefix is the whole vocabulary.
        prefix_ends = predicted.clone()
        prefix_ends[EOS], prefix_ends[-1] = 0, prefix_ends[-1] + len(examples)
        self.cue_bias.data.copy_(_likeliest_biases(predicted, prefix_ends))
        # The token head never offers EOS, so that place stands for "say the cue now". Its prefixes end below the cue.
        unsaid[EOS], prefix_ends = predicted[EOS + 1 :].sum(), pad(count_ids(cues, self.size)[EOS + 1 :], (0, 1))
        self.token_bias.data.copy_(_likeliest_biases(unsaid, prefix_ends))
        self.say_cue_now.bias.data.copy_(self.token_bias.data[EOS])

    def force(self, batch: Batch) -> list[tuple[PrefixSoftmax, Tensor]]:
        for_cue, for_token = self.forced_readout(batch, batch.last_cues).chunk(2, dim=1)
        last = Latest(batch.last_tokens, batch.last_cues, torch.ones_like(batch.tokens, dtype=torch.bool))
        return [
            (self._choose_cue(for_cue, last), batch.cues),
            (self._choose_token(for_token, last._replace(cue=batch.cues)), batch.tokens),
        ]

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        if stage == "cue":
            state = self.advance(state, latest)
            return state, self._choose_cue(state.readout.chunk(2, dim=1)[0], latest)
        return state, self._choose_token(state.readout.chunk(2, dim=1)[1][state.parents], latest)

    def cue_chain(self, tokens: list[int], cues: list[int]) -> list[int]:
        return [cue for step, cue in enumerate(cues) if step == 0 or tokens[step - 1] == cues[step - 1]]

    def _choose_cue(self, readout: Tensor, latest: Latest) -> PrefixSoftmax:
        """Equation 7: over ids up to the last cue once that has been said. Until then it is copied."""
        due = latest.token == latest.cue
        stops = torch.where(latest.cue == EOS, self.size, latest.cue + 1) * (due & latest.live)
        copied = torch.zeros_like(stops, dtype=self.cue_bias.dtype).masked_fill(due, -torch.inf)
        prefixes = Prefixes(readout.tanh(), self.embedding, self.cue_bias, stops, EOS, latest.bounds(self.size, True))
        return PrefixSoftmax(prefixes, latest.cue, copied)

    def _choose_token(self, readout: Tensor, latest: Latest) -> PrefixSoftmax:
        """Equation 8: over ids below the cue, EOS excepted, and the cue with a learned scalar for its bias."""
        cues, bounds = latest.cue, latest.bounds(self.size, True)
        embedded = self.embedding(cues)
        features = (readout + self.cue_to_token_head(embedded)).tanh()
        cue_logits = (features * embedded).sum(1) + self.say_cue_now(features)[:, 0]
        prefixes = Prefixes(features, self.embedding, self.token_bias, cues * latest.live, EOS + 1, bounds)
        return PrefixSoftmax(prefixes, cues, cue_logits)


def _likeliest_biases(chosen: Tensor, prefix_ends: Tensor) -> Tensor:
    """The biases that best explain how often each id was chosen, given how many prefixes ended at each.

    Log frequencies would undervalue rare ids, which are seldom on offer. This is Hunter's (2004) iteration for
    choices among subsets, with one more choice of each id from the whole vocabulary.
    """
    chosen, prefix_ends = chosen + 1, prefix_ends.clone()
    prefix_ends[-1] += len(chosen)
    weights = chosen
    for _ in range(_FITTING_ROUNDS):
        weights = chosen / (prefix_ends / weights.cumsum(0)).flip(0).cumsum(0).flip(0)
    return (weights / weights.sum()).log()
