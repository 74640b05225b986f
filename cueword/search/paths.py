"""What a beam holds: for each place, its log-probability and all that it has chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from cueword.text.vocabulary import EOS

TOKEN, CUE, SIZE, FORCED = range(4)  # SIZE is the vocabulary's; FORCED counts a forced word's tokens said so far


class Candidates(NamedTuple):
    """What each place could choose next, likeliest first; -inf rules one out."""

    log_probs: Tensor  # [R, N]
    ids: Tensor  # [R, N]

    def without(self, unwanted: Tensor) -> "Candidates":
        return Candidates(self.log_probs.masked_fill(unwanted, -torch.inf), self.ids)

    @property
    def ranks(self) -> Tensor:
        """From 1, among those not ruled out."""
        return (self.log_probs > -torch.inf).cumsum(1)

    def first(self, count: int) -> "Candidates":
        return self.without(self.ranks > min(count, self.ids.shape[1]))


@dataclass(frozen=True)
class Beam:
    """K places for each of the B posts still being answered."""

    posts: list[int]
    log_probs: Tensor  # [B, K]; -inf marks an empty place
    paths: Tensor  # [B * K, 1 + steps, 4], after a start of EOS

    @classmethod
    def start(cls, count: int, device: torch.device) -> "Beam":
        paths = torch.full((count, 1, 4), EOS, device=device)
        return cls(list(range(count)), torch.zeros(count, 1, device=device), paths)

    @cached_property
    def live(self) -> Tensor:
        return self.log_probs.flatten() > -torch.inf

    @cached_property
    def ended(self) -> Tensor:
        return self.live & (self.paths[:, -1, TOKEN] == EOS)

    def next_step(self) -> "Beam":
        """A step starts as a copy of the last, and each stage overwrites its part."""
        return replace(self, paths=torch.cat([self.paths, self.paths[:, -1:]], dim=1))

    @cached_property
    def without_ended(self) -> "Beam":
        return replace(self, log_probs=self.log_probs.masked_fill(self.ended.view_as(self.log_probs), -torch.inf))

    def keep(self, rows: list[int]) -> tuple["Beam", Tensor]:
        """The beam of some of the posts, and their places in this one."""
        places = torch.arange(len(self.paths), device=self.paths.device).view_as(self.log_probs)[rows]
        return Beam([self.posts[row] for row in rows], self.log_probs[rows], self.paths[places.flatten()]), places
