"""The gradient of a weight that is multiplied at every step of a recurrence.

Autograd would make a whole gradient for each step and add them up. Here one product serves all the steps.
"""

from typing import Any

import torch
from torch import Tensor

from cueword.models.sharing import RowWise

Uses = list[tuple[Tensor, Tensor]]  # each step's rows, and the gradient of their product


def recurring(weight: Tensor, bias: Tensor | None) -> RowWise:
    """`rows @ weight.T + bias`, for one forward and backward pass."""
    uses: Uses = []
    # Every step adds this, so its backward pass comes after all of theirs.
    tie = _AllSteps.apply(weight, weight.new_zeros(len(weight)) if bias is None else bias, uses)
    return lambda rows: _Step.apply(rows, weight.detach(), tie, uses)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, uses: Uses) -> Tensor:
        ctx.save_for_backward(rows, weight)
        ctx.uses = uses
        # For so few rows, BLAS is faster with the large matrix on the left.
        return torch.add((weight @ rows.T).T, bias, out=rows.new_empty(len(rows), len(weight)))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor, None]:
        rows, weight = ctx.saved_tensors
        ctx.uses.append((rows, gradient))
        return gradient @ weight, None, gradient.sum(0), None


class _AllSteps(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor, uses: Uses) -> Tensor:
        ctx.uses = uses
        return bias.clone()

    @staticmethod
    def backward(ctx: Any, to_bias: Tensor) -> tuple[Tensor, Tensor, None]:
        rows, gradients = map(torch.cat, zip(*ctx.uses, strict=True))
        ctx.uses.clear()
        return gradients.T @ rows, to_bias, None
