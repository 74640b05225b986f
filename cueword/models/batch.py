"""Pairs of ids, and the tensors that a model reads them as."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import EOS


@dataclass(frozen=True)
class Posts:
    """What a model reads: each post, after any earlier turns. EOS ends every turn."""

    ids: Tensor  # [B, S]; by its EOS, even an empty post has a state to attend to
    lengths: Tensor  # [B]

    @classmethod
    def pad(cls, posts: Ragged, device: torch.device) -> "Posts":
        ids = np.full((len(posts), posts.lengths.max() + 1), EOS)
        ids[np.arange(ids.shape[1]) < posts.lengths[:, None]] = posts.values
        return cls(torch.tensor(ids, device=device), torch.tensor(posts.lengths + 1, device=device))

    def without_context(self) -> Tensor:
        """The ids, with EOS in place of the earlier turns."""
        places = torch.arange(self.ids.shape[1], device=self.ids.device)
        separators = (self.ids == EOS) & (places < self.lengths[:, None] - 1)
        return self.ids.masked_fill(places < (places * separators).amax(1, keepdim=True), EOS)


@dataclass(frozen=True)
class Batch:
    """Pairs with the longest response first. Their N target tokens lie step by step, with no padding."""

    pairs: Integers  # [B] where each pair stands among the examples
    posts: Posts
    sizes: list[int]  # how many responses are still going at each step
    rows: Tensor  # [N] the pair, in this batch, of each target
    steps: Tensor  # [N]
    tokens: Tensor  # [N] y[t]
    cues: Tensor  # [N] k[t]; EOS throughout for a model without cues
    last_tokens: Tensor  # [N] y[t-1]; EOS stands for the start, as it is never an input otherwise
    last_cues: Tensor  # [N] k[t-1]; likewise

    def padded(self, values: Tensor) -> Tensor:
        """[N, ...] to [B, T, ...]. Indexing that by `[rows, steps]` leads back."""
        zeros = values.new_zeros(len(self.pairs), len(self.sizes), *values.shape[1:])
        return zeros.index_put((self.rows, self.steps), values)

    def sum_by_pair(self, values: Tensor) -> Tensor:
        """[N, ...] to [B, ...]"""
        return values.new_zeros(len(self.pairs), *values.shape[1:]).index_add(0, self.rows, values)


@dataclass(frozen=True)
class Examples:
    posts: Ragged  # each after the earlier turns that the model reads, with EOS between
    responses: Ragged
    cues: Ragged | None = None

    def __len__(self) -> int:
        return len(self.posts)

    def batch(self, pairs: Integers, device: torch.device) -> Batch:
        pairs = pairs[np.argsort(-self.responses.take(pairs).lengths, kind="stable")]
        targets = self.responses.take(pairs).append(EOS)
        cues = self.cues.take(pairs).values if self.cues else np.full_like(targets.values, EOS)
        steps, rows = np.nonzero(np.arange(targets.lengths[0])[:, None] < targets.lengths)
        at = targets.offsets[rows] + steps
        # Before a response's first step lies the EOS of another.
        last_cues = np.where(steps > 0, cues[at - 1], EOS)
        columns = np.stack([rows, steps, targets.values[at], cues[at], targets.values[at - 1], last_cues])
        posts = Posts.pad(self.posts.take(pairs), device)
        return Batch(pairs, posts, np.bincount(steps).tolist(), *torch.tensor(columns, device=device))
