"""Additive attention: equations 4 to 6."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cueword.models.products import Linear


class Memory(NamedTuple):
    """What the decoder attends to. It is held once per post, however wide the beam."""

    keys: Tensor  # [B, S, H]
    values: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]

    def take(self, posts: Tensor | slice) -> "Memory":
        return Memory(*(part[posts] for part in self))


class Attention(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        # The two halves of W_att, so that each post and each decoder state is multiplied once.
        self.key = Linear(hidden, hidden, bias=False)
        self.query = Linear(hidden, hidden, bias=False)
        self.energy = nn.Parameter(torch.empty(hidden).uniform_(-(hidden**-0.5), hidden**-0.5))  # v

    def remember(self, states: Tensor, values: Tensor, lengths: Tensor) -> Memory:
        padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
        return Memory(self.key(states), values, padding)

    def forward(self, memory: Memory, queries: Tensor) -> Tensor:
        """Mix the values for K hypotheses of each post: [B * K, H] to [B * K, D]."""
        posts, _, hidden = memory.keys.shape
        joined = (memory.keys[:, None] + queries.view(posts, -1, 1, hidden)).tanh_()  # [B, K, S, H]
        energies = (joined @ self.energy).masked_fill(memory.padding[:, None], -torch.inf)
        return torch.bmm(energies.softmax(2), memory.values).flatten(0, 1)
