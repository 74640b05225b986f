"""Additive attention: equations 4 to 6."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cueword.core.devices import on_host
from cueword.models.products import Linear
from cueword.models.sharing import RowWise, skipping

_KEYS_IN_CACHE = 2**21


class Memory(NamedTuple):
    """What the decoder attends to. It is held once per post, however wide the beam."""

    keys: Tensor  # [B, S, H]
    values: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]

    def take(self, posts: Tensor | slice) -> "Memory":
        return Memory(*(part[posts] for part in self))


class Attention(nn.Module):
    """v·tanh(x) is 2v·σ(2x) less a constant that the softmax ignores, and σ costs a CPU a third as much."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        # The two halves of W_att, so that each post and each decoder state is multiplied once.
        self.key = Linear(hidden, hidden, bias=False)
        self.query = Linear(hidden, hidden, bias=False)
        self.energy = nn.Parameter(torch.empty(hidden).uniform_(-(hidden**-0.5), hidden**-0.5))  # v

    def remember(self, states: Tensor, lengths: Tensor, project: RowWise | None = None) -> Memory:
        padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
        values = skipping(padding, project, states) if project else states
        return Memory(2 * skipping(padding, self.key, states), values, padding)

    def forward(self, memory: Memory, queries: Tensor) -> Tensor:
        """The weights [B, S] of one `query` for each post."""
        energies = self._energies(memory.keys + 2 * queries[:, None])
        return energies.masked_fill(memory.padding, -torch.inf).softmax(1)

    def for_owners(self, memory: Memory, hidden: Tensor, owners: Tensor) -> Tensor:
        """The weights [R, S] of any number of states, whose posts `owners` names."""
        queries, padding = 2 * self.query(hidden)[:, None], memory.padding[owners]
        energies = torch.empty_like(padding, dtype=self.energy.dtype)
        # A CPU takes a few rows at a time, which stay in cache and need little of the padding.
        size = _KEYS_IN_CACHE // memory.keys[0].numel() + 1 if on_host(owners) else len(owners)
        for rows in (slice(start, start + size) for start in range(0, len(owners), size)):
            width = int((~padding[rows]).any(0).sum()) if size < len(owners) else None
            keys = memory.keys[owners[rows], :width]
            energies[rows, :width] = self._energies(keys.add_(queries[rows]))
        return energies.masked_fill_(padding, -torch.inf).softmax(1)

    def _energies(self, joined: Tensor) -> Tensor:
        return joined.sigmoid_() @ (2 * self.energy)
