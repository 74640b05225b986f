"""Distributions over what comes next: all that search and the loss need to know of a model's heads."""

from dataclasses import dataclass, replace
from typing import Protocol

import torch
from torch import Tensor

from cueword.core.devices import on_host
from cueword.models.kernels.prefix_softmax import Prefixes


class Distribution(Protocol):
    """One distribution over ids for each of R rows."""

    @property
    def sizes(self) -> Tensor:
        """[R] how many ids each row chooses among."""

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities and ids, [R, at most count], of the likeliest ids not `banned` [V]; -inf pads."""

    def tilted(self, offsets: Tensor) -> "Distribution":
        """The distribution once `offsets` [V] are added to the logits."""


@dataclass(frozen=True)
class PrefixSoftmax:
    """A softmax over a prefix of the vocabulary and, outside it, over the row's cue.

    The cue has a logit of its own, which is -inf where it is not on offer. With an empty prefix it is
    certain, which is how a cue is copied and how an EOS cue forces EOS.
    """

    prefixes: Prefixes
    cues: Tensor  # [R]
    cue_logits: Tensor  # [R]

    @classmethod
    def without_cue(cls, prefixes: Prefixes) -> "PrefixSoftmax":
        return cls(prefixes, torch.zeros_like(prefixes.stops), prefixes.bias.new_full(prefixes.stops.shape, -torch.inf))

    @property
    def sizes(self) -> Tensor:
        return (self.prefixes.stops - self.prefixes.first).clamp(min=0) + (self.cue_logits > -torch.inf)

    def log_prob(self, ids: Tensor) -> Tensor:
        prefixes = self.prefixes
        is_cue = (ids == self.cues) & (self.cue_logits > -torch.inf)
        logits = torch.where(is_cue, self.cue_logits, prefixes.table.logits_of(prefixes.features, prefixes.bias, ids))
        return logits - prefixes.log_normaliser().logaddexp(self.cue_logits)

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor]:
        logits, ids, normaliser = self.prefixes.top(count, banned)
        logits, order = _highest(torch.cat([logits, self.cue_logits[:, None]], dim=1), count)
        ids = torch.cat([ids, self.cues[:, None]], dim=1).gather(1, order)
        # A row with nothing on offer must give -inf, not the NaN of -inf minus -inf.
        normaliser = normaliser.logaddexp(self.cue_logits).clamp(min=torch.finfo(logits.dtype).min)
        return logits - normaliser[:, None], ids

    def tilted(self, offsets: Tensor) -> "PrefixSoftmax":
        prefixes = replace(self.prefixes, bias=self.prefixes.bias + offsets)
        return PrefixSoftmax(prefixes, self.cues, self.cue_logits + offsets[self.cues])


@dataclass(frozen=True)
class Shortlist:
    """A distribution over each row's own list of ids."""

    ids: Tensor  # [R, L]
    log_probs: Tensor  # [R, L]

    @property
    def sizes(self) -> Tensor:
        return self.ids.new_full(self.ids.shape[:1], self.ids.shape[1])

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor]:
        log_probs, order = self.log_probs.masked_fill(banned[self.ids], -torch.inf).topk(min(count, self.ids.shape[1]))
        return log_probs, self.ids.gather(1, order)

    def tilted(self, offsets: Tensor) -> "Shortlist":
        return Shortlist(self.ids, (self.log_probs + offsets[self.ids]).log_softmax(1))


def _highest(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk`. A draw from the nucleus ranks the whole vocabulary, which numpy does several times faster on a CPU."""
    if count < logits.shape[1] or not on_host(logits):
        return logits.topk(min(count, logits.shape[1]))
    order = torch.from_numpy((-logits).float().numpy(force=True).argsort(1))
    return logits.gather(1, order), order
