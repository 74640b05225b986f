"""Choices that are made for a hypothesis before the beam prunes: a random draw, or an opening by its rank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cueword.models.methods.base import Stage
from cueword.search.paths import Candidates
from cueword.search.settings import SearchSettings

_ALL = 2**31


class Attempt(NamedTuple):
    """One search for a post. Its number tells one sample from another, and is the rank of its opening."""

    source: Sequence[int]
    number: int = 0


@dataclass(frozen=True)
class Sampler:
    settings: SearchSettings
    opening_stage: Stage
    draws: Tensor | None = None  # [B, steps, 2] in (0, 1], for the cue and the token
    opening_ranks: Tensor | None = None  # [B, 1]

    @classmethod
    def of(
        cls, attempts: Sequence[Attempt], settings: SearchSettings, opening: Stage, device: torch.device
    ) -> "Sampler":
        draws = ranks = None
        if settings.samples:
            # Seeded by what the model reads, so that a sample depends on neither its batch nor its place in a file.
            seeds = ([settings.seed, number, len(source), *source] for source, number in attempts)
            uniform = np.stack([np.random.default_rng(seed).random((settings.max_length, 2)) for seed in seeds])
            draws = torch.tensor(1 - uniform, dtype=torch.float32, device=device)
        if settings.distinct_openings:
            ranks = torch.tensor([[attempt.number] for attempt in attempts], device=device)
        return cls(settings, opening, draws, ranks)

    def keep(self, rows: list[int]) -> "Sampler":
        draws, ranks = (None if each is None else each[rows] for each in (self.draws, self.opening_ranks))
        return replace(self, draws=draws, opening_ranks=ranks)

    def needs(self, step: int, stage: Stage, width: int) -> int:
        """How many candidates each hypothesis must offer."""
        if self._ranks(step, stage) is not None:
            return self.settings.beam
        return width if self.draws is None else self.settings.top_k or _ALL

    def narrow(self, step: int, stage: Stage, found: Candidates) -> Candidates:
        if (ranks := self._ranks(step, stage)) is not None:
            return found.without(found.ranks != ranks + 1)
        if self.draws is not None:
            drawn = self._draw(found, self.draws[:, step, int(stage == "token"), None])
            return Candidates(found.log_probs.gather(1, drawn), found.ids.gather(1, drawn))
        return found

    def _ranks(self, step: int, stage: Stage) -> Tensor | None:
        return self.opening_ranks if (step, stage) == (0, self.opening_stage) else None

    def _draw(self, found: Candidates, uniform: Tensor) -> Tensor:
        """Temperature first, then the top k, then the smallest set of those that holds top_p of their probability."""
        settings, last = self.settings, found.ids.shape[1] - 1
        log_probs = (found.first(settings.top_k) if settings.top_k else found).log_probs
        reached = (log_probs / settings.temperature).softmax(1).cumsum(1)
        edge = torch.searchsorted(reached, torch.full_like(uniform, settings.top_p)).clamp(max=last)
        return torch.searchsorted(reached, uniform * reached.gather(1, edge)).clamp(max=last)
