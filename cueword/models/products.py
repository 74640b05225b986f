"""Matrix products whose weights, once frozen, are laid out for oneDNN.

A beam multiplies a few rows by a large matrix. Rearranging that matrix takes most of the time of
such a product, so a model that no longer learns does it once.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

_PACKED_ROWS = 256  # with more rows than this, the plain product is as fast


class Products:
    """`rows @ weight[span].T + bias[span]` for one weight matrix."""

    def __init__(self) -> None:
        self._packed: dict[tuple[int, int], Tensor] = {}

    def __call__(self, rows: Tensor, weight: Tensor, bias: Tensor | None, start: int = 0, end: int = 0) -> Tensor:
        frozen = not weight.requires_grad and not rows.requires_grad
        if end:
            weight, bias = weight[start:end], None if bias is None else bias[start:end]
        if not (frozen and _has_onednn(weight) and rows.numel() <= _PACKED_ROWS * rows.shape[-1]):
            return linear(rows, weight, bias)
        if (start, end) not in self._packed:
            self._packed[start, end] = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
        product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, self._packed[start, end], bias, "none", [], "")
        return product

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Products, ()  # packed tensors cannot be copied


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self._products = Products()

    def forward(self, input: Tensor) -> Tensor:
        return self._products(input, self.weight, self.bias)


class Embedding(nn.Embedding):
    """The one table of tokens, which is also the output matrix of every head."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size, width)
        nn.init.normal_(self.weight, std=0.1)
        self._products = Products()

    def logits(self, features: Tensor, bias: Tensor, start: int, end: int) -> Tensor:
        return self._products(features, self.weight, bias, start, end)

    def logits_of(self, features: Tensor, bias: Tensor, ids: Tensor) -> Tensor:
        """Each row's logit for its own id."""
        rows: Tensor = self(ids)
        return (features * rows).sum(1) + bias.index_select(0, ids)


def _has_onednn(weight: Tensor) -> bool:
    onednn = torch.backends.mkldnn
    return weight.is_cpu and weight.dtype == torch.float32 and bool(onednn.is_available() and onednn.enabled)
