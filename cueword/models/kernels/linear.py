"""Linear layers that are quick on a CPU when they multiply a few rows at a time, as a beam or a recurrence does.

Rearranging the matrix takes most of the time of such a product, so frozen weights are packed for oneDNN once.
And where autograd would make a whole gradient at each step of a recurrence, one product serves all the steps.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from cueword.core.devices import in_int8, on_host
from cueword.models.kernels.dedup import RowWise
from cueword.models.kernels.matmul import (
    Packed,
    can_pack,
    matmul,
    pack,
    packed_matmul,
    quantise,
    transposed_matmul,
    weight_peak,
)

Uses = list[tuple[Tensor, Tensor]]  # each step's rows, and the gradient of their product
Blocks = Callable[[int, Sequence[int]], Tensor]  # the product of so many first rows with the tiles between these edges


class Matmul:
    """`rows @ weight.T + bias` for one weight matrix."""

    def __init__(self) -> None:
        self._packed: dict[tuple[int, int, int], Packed] = {}

    def __call__(self, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if not _is_frozen(rows, weight):
            return matmul(rows, weight, bias)
        peak = weight_peak(in_int8.get())
        return packed_matmul(quantise(rows, peak), [self._tile(weight, 0, weight.shape[0], peak)], bias)

    def in_blocks(self, rows: Tensor, weight: Tensor, bias: Tensor) -> Blocks:
        if not _is_frozen(rows, weight):
            return lambda count, edges: matmul(rows[:count], weight[edges[0] : edges[-1]], bias[edges[0] : edges[-1]])
        ready = quantise(rows, peak := weight_peak(in_int8.get()))

        def block(count: int, edges: Sequence[int]) -> Tensor:
            tiles = [self._tile(weight, start, end, peak) for start, end in pairwise(edges)]
            return packed_matmul(ready.first(count), tiles, bias[edges[0] : edges[-1]])

        return block

    def _tile(self, weight: Tensor, start: int, end: int, peak: int) -> Packed:
        if (key := (start, end, peak)) not in self._packed:
            self._packed[key] = pack(weight[start:end], peak)
        return self._packed[key]

    def at_each_step(self, weight: Tensor, bias: Tensor | None) -> RowWise:
        """The product for the steps of one recurrence."""
        learns = weight.requires_grad and torch.is_grad_enabled()
        if not learns or not on_host(weight) or torch.is_autocast_enabled("cpu"):
            return lambda rows: self(rows, weight, bias)
        uses: Uses = []
        # Every step adds this, so its backward pass comes after all of theirs.
        tie = _AllSteps.apply(weight, weight.new_zeros(len(weight)) if bias is None else bias, uses)
        return lambda rows: _Step.apply(rows, weight.detach(), tie, uses)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Matmul, ()  # packed tensors cannot be copied


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self._matmul = Matmul()

    def forward(self, input: Tensor) -> Tensor:
        return self._matmul(input, self.weight, self.bias)

    def at_each_step(self) -> RowWise:
        return self._matmul.at_each_step(self.weight, self.bias)


class Embedding(nn.Embedding):
    """The one table of tokens, which is also the output matrix of every head."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size, width)
        nn.init.normal_(self.weight, std=0.1)
        self._matmul = Matmul()

    def logits(self, features: Tensor, bias: Tensor) -> Blocks:
        return self._matmul.in_blocks(features, self.weight, bias)

    def logits_of(self, features: Tensor, bias: Tensor, ids: Tensor) -> Tensor:
        """Each row's logit for its own id."""
        rows: Tensor = self(ids)
        return (features * rows).sum(1) + bias.index_select(0, ids)


def frozen_linear(weight: Tensor, bias: Tensor | None, int8: bool = False) -> RowWise:
    """For a pretrained network, which keeps only the packed weights."""
    if not can_pack(weight):
        return lambda rows: linear(rows, weight, bias)
    tiles = [pack(weight, peak := weight_peak(int8))]
    return lambda rows: packed_matmul(quantise(rows, peak), tiles, bias)


def widened(values: Tensor) -> Tensor:
    """For sums over a post. Its padding changes their last bits, which rounding to int8 would magnify."""
    return values.double() if in_int8.get() and values.is_cpu else values


@contextmanager
def without_onednn() -> Iterator[None]:
    """For counting operations: a counter cannot see into oneDNN's."""
    enabled, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = enabled


def _is_frozen(rows: Tensor, weight: Tensor) -> bool:
    return not weight.requires_grad and not rows.requires_grad and can_pack(weight)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, uses: Uses) -> Tensor:
        ctx.save_for_backward(rows, weight)
        ctx.uses = uses
        return matmul(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        rows, weight = ctx.saved_tensors
        ctx.uses.append((rows, gradient))
        return matmul(gradient, weight.T), None, None, None


class _AllSteps(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor, uses: Uses) -> Tensor:
        ctx.uses = uses
        return bias.clone()

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, Tensor, None]:
        rows, gradients = map(torch.cat, zip(*ctx.uses, strict=True))
        ctx.uses.clear()
        return transposed_matmul(gradients, rows), gradients.sum(0), None
