"""Matrix products whose weights, once frozen, are laid out for oneDNN.

A beam multiplies a few rows by a large matrix. Rearranging that matrix takes most of the time of
such a product, so a model that no longer learns does it once.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from cueword.core.devices import on_host
from cueword.models.recurring import recurring
from cueword.models.sharing import RowWise

_PACKED_ROWS = 160  # with more rows than this, the plain product is faster


class Products:
    """`rows @ weight.T + bias` for one weight matrix, or for the tiles of its rows that lie between `edges`."""

    def __init__(self) -> None:
        self._packed: dict[tuple[int, int], Tensor] = {}

    def __call__(self, rows: Tensor, weight: Tensor, bias: Tensor | None, edges: Sequence[int] = ()) -> Tensor:
        frozen = not weight.requires_grad and not rows.requires_grad
        if not (frozen and rows.numel() <= _PACKED_ROWS * rows.shape[-1] and _has_onednn(weight)):
            if edges:
                weight, bias = weight[edges[0] : edges[-1]], _part(bias, edges[0], edges[-1])
            return linear(rows, weight, bias)
        products: list[Tensor] = []
        for tile in pairwise(edges or (0, len(weight))):
            if tile not in self._packed:
                self._packed[tile] = torch.ops.mkldnn._reorder_linear_weight(weight[slice(*tile)], 16)
            product = torch.ops.mkldnn._linear_pointwise.default
            products.append(product(rows, self._packed[tile], _part(bias, *tile), "none", [], ""))
        return torch.cat(products, dim=-1) if len(products) > 1 else products[0]

    def at_each_step(self, weight: Tensor, bias: Tensor | None) -> RowWise:
        """The product for the steps of one recurrence."""
        if (
            weight.requires_grad
            and torch.is_grad_enabled()
            and on_host(weight)
            and not torch.is_autocast_enabled("cpu")
        ):
            return recurring(weight, bias)
        return lambda rows: self(rows, weight, bias)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Products, ()  # packed tensors cannot be copied


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self._products = Products()

    def forward(self, input: Tensor) -> Tensor:
        return self._products(input, self.weight, self.bias)

    def at_each_step(self) -> RowWise:
        return self._products.at_each_step(self.weight, self.bias)


class Embedding(nn.Embedding):
    """The one table of tokens, which is also the output matrix of every head."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size, width)
        nn.init.normal_(self.weight, std=0.1)
        self._products = Products()

    def logits(self, features: Tensor, bias: Tensor, edges: Sequence[int]) -> Tensor:
        return self._products(features, self.weight, bias, edges)

    def logits_of(self, features: Tensor, bias: Tensor, ids: Tensor) -> Tensor:
        """Each row's logit for its own id."""
        rows: Tensor = self(ids)
        return (features * rows).sum(1) + bias.index_select(0, ids)


def _part(bias: Tensor | None, start: int, end: int) -> Tensor | None:
    return None if bias is None else bias[start:end]


def _has_onednn(weight: Tensor) -> bool:
    onednn = torch.backends.mkldnn
    return weight.is_cpu and weight.dtype == torch.float32 and bool(onednn.is_available() and onednn.enabled)


def plain_products() -> AbstractContextManager[None]:
    """For counting operations: a counter cannot see into oneDNN's."""
    plain: AbstractContextManager[None] = torch.backends.mkldnn.flags(False, allow_tf32=None, fp32_precision=None)
    return plain
