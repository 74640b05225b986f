"""Work that is done once for what repeats, and not at all for padding.

Both need the host to know how much is left. A GPU does the spare work sooner than it could tell it.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from cueword.core.devices import on_host

RowWise = Callable[[Tensor], Tensor]


def distinct(ids: Tensor) -> tuple[Tensor, Tensor]:
    """Values, and each id's place among them."""
    if not on_host(ids):
        return ids, torch.arange(len(ids), device=ids.device)
    values, places = ids.unique(return_inverse=True)
    return values, places


def skip_padding(padding: Tensor, function: RowWise, states: Tensor) -> Tensor:
    """`function` of states [B, S, H], with anything finite where `padding` [B, S] is true."""
    if not (on_host(padding) and padding.any()):
        return function(states)
    real = ~padding.flatten()
    return function(states.flatten(0, 1)[real]).index_select(0, real.cumsum(0) - 1).view(*padding.shape, -1)
