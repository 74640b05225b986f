"""`rows @ weight.T + bias` by the CPU's fastest routine.

torch gives float32 products to MKL, which uses AVX-512 only on Intel's processors. oneDNN uses it on all, and can keep
weights laid out for its kernels. Its operations are private to torch, so each is tried once before it is trusted.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

# In multiplications. oneDNN compiles a kernel for each new shape, and without AVX-512 it gains nothing on MKL.
_WORTH_COMPILING = 2**22 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 2**63
_ZERO = 128  # what stands for 0 among unsigned bytes
_PEAK, _ROUNDED_ZERO = torch.tensor([127, _ZERO + 0.5], dtype=torch.float32, device="cpu")  # a cast rounds down
_FLOAT32 = 0  # in place of a peak


class Packed(NamedTuple):
    weight: Tensor
    size: int  # its rows
    int8: tuple[Tensor, ...] = ()  # their scales, their zero points, and a bias that takes `_ZERO` out again


class Rows(NamedTuple):
    values: Tensor
    scales: Tensor | None  # if the values are bytes

    def first(self, count: int) -> "Rows":
        return Rows(self.values[:count], None if self.scales is None else self.scales[:count])


def matmul(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For weights that change. It has a gradient."""
    if rows.numel() * len(weight) < _WORTH_COMPILING or not can_pack(weight):
        return linear(rows, weight, bias)
    product: Tensor = _Matmul.apply(rows.reshape(-1, rows.shape[-1]), weight, bias)
    return product if rows.dim() == 2 else product.view(*rows.shape[:-1], -1)


def transposed_matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left.T @ right`. oneDNN copies its first factor to transpose it, so that is the narrower one."""
    return matmul(left.T, right.T) if left.shape[1] <= right.shape[1] else matmul(right.T, left.T).T


def can_pack(weight: Tensor) -> bool:
    plain = weight.is_cpu and weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return plain and bool(torch.backends.mkldnn.enabled) and _works(_FLOAT32)


@cache
def weight_peak(int8: bool) -> int:
    """The whole number that a row's largest weight becomes. Without VNNI, 127 would overflow sums of 16 bits."""
    return next(filter(_works, (127, 63)), _FLOAT32) if int8 else _FLOAT32


def pack(weight: Tensor, peak: int) -> Packed:
    """For weights that are frozen. Laying them out takes most of the time of a product with a few rows."""
    if peak == _FLOAT32:
        return Packed(torch.ops.mkldnn._reorder_linear_weight(weight, 16), len(weight))
    scales = weight.abs().amax(1).clamp(min=1e-20) / peak
    whole = (weight / scales[:, None]).round_()
    int8 = (scales, torch.zeros_like(scales, dtype=torch.long), -_ZERO * whole.sum(1) * scales)
    return Packed(torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None), len(weight), int8)


def quantise(rows: Tensor, peak: int) -> Rows:
    """Each row has its own scale, so that its product does not depend on the others."""
    if peak == _FLOAT32:
        return Rows(rows, None)
    scales = rows.abs().amax(-1, keepdim=True).div_(_PEAK)
    return Rows(rows.div(scales).add_(_ROUNDED_ZERO).to(torch.uint8), scales)  # signed bytes take a very slow path


def packed_matmul(rows: Rows, tiles: Sequence[Packed], bias: Tensor | None) -> Tensor:
    """The tiles hold the weight's rows, in order."""
    values, count = rows.values, rows.values.shape[0] if rows.values.dim() == 2 else 0
    if spare := -count % (1 << max(count.bit_length() - 4, 0)):  # few shapes, and so few kernels to compile
        values = torch.cat([values, values[:spare]])
    if rows.scales is None:
        biases = [bias] * len(tiles) if bias is None or len(tiles) == 1 else bias.split([tile.size for tile in tiles])
        products = [_onednn(values, tile.weight, part) for tile, part in zip(tiles, biases, strict=True)]
    else:
        qlinear = torch.ops.onednn.qlinear_pointwise.default
        products = [
            qlinear(values, 1.0, 0, each.weight, *each.int8, 1.0, 0, torch.float32, "none", [], "") for each in tiles
        ]
    product = torch.cat(products, dim=-1) if len(products) > 1 else products[0]
    product = product[:count] if spare else product
    if rows.scales is None:
        return product
    return product.mul_(rows.scales) if bias is None else torch.addcmul(bias, product, rows.scales, out=product)


@cache
def _works(peak: int) -> bool:
    signs = torch.tensor([[1.0] * 64, [1.0] * 48 + [-1.0] * 16], dtype=torch.float32, device="cpu")
    try:
        product = packed_matmul(quantise(signs, peak), [pack(signs, peak)], signs[1, 47:49])
        return product.round().tolist() == [[65, 31], [33, 63]]
    except (AttributeError, RuntimeError, TypeError):
        return False


def _onednn(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise.default(rows, weight, bias, "none", [], "")
    return product


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        # With gaps between a weight's rows, oneDNN is a thousand times slower.
        return _onednn(rows, weight if weight.T.is_contiguous() else weight.contiguous(), bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        (rows, weight), needed = ctx.saved_tensors, ctx.needs_input_grad
        return (
            matmul(gradient, weight.T) if needed[0] else None,
            transposed_matmul(gradient, rows) if needed[1] else None,
            gradient.sum(0) if needed[2] else None,
        )
