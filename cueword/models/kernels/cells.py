"""The arithmetic of recurrent cells, apart from their matrix products, which the decoder shares out."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

CellState = tuple[Tensor, ...]  # each [R, H]; the first is the hidden state


class Cell(NamedTuple):
    gates: int
    parts: int  # tensors in its state
    update: Callable[[Tensor, Tensor, Tensor], CellState]  # of the input's gates, the state's gates, its last part


def _tanh(values: Tensor) -> Tensor:
    """By way of σ, which costs a CPU a third as much, unless that needs more passes back or more digits."""
    if values.requires_grad or not values.is_cpu or values.dtype != torch.float32:
        return values.tanh()
    return (2 * values).sigmoid_().mul_(2).sub_(1)


def _lstm(from_input: Tensor, from_state: Tensor, memory: Tensor) -> CellState:
    admit, forget, candidate, emit = from_state.add_(from_input).chunk(4, dim=1)
    memory = torch.addcmul(forget.sigmoid() * memory, admit.sigmoid(), _tanh(candidate))
    return emit.sigmoid() * _tanh(memory), memory


def _gru(from_input: Tensor, from_state: Tensor, hidden: Tensor) -> CellState:
    (reset_x, keep_x, new_x), (reset_h, keep_h, new_h) = from_input.chunk(3, dim=1), from_state.chunk(3, dim=1)
    candidate = _tanh(torch.addcmul(new_x, (reset_x + reset_h).sigmoid(), new_h))
    return (torch.addcmul(candidate, (keep_x + keep_h).sigmoid(), hidden - candidate),)


CELLS = {"lstm": Cell(4, 2, _lstm), "gru": Cell(3, 1, _gru)}
