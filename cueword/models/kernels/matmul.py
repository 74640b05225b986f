"""`rows @ weight.T + bias` by the CPU's fastest routine.

torch gives float32 products to MKL, which uses AVX-512 only on Intel's processors. oneDNN uses it on all, and can keep
weights laid out for its kernels. Its operations are private to torch, so each is tried once before it is trusted.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

Packed = Callable[[Tensor, Tensor | None], Tensor]  # of rows and a bias

# In multiplications. oneDNN compiles a kernel for each new shape, and without AVX-512 it gains little on MKL.
_WORTH_COMPILING = 2**22 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 2**27
_ZERO = 128  # what stands for 0 among unsigned bytes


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
    return plain and bool(torch.backends.mkldnn.enabled) and _works(_pack_float32)


def pack(weight: Tensor, int8: bool) -> Packed:
    """For weights that are frozen. Laying them out takes most of the time of a product with a few rows."""
    return _pack_int8(weight, _int8_peak()) if int8 and _int8_peak() else _pack_float32(weight)


def _pack_float32(weight: Tensor) -> Packed:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
    return lambda rows, bias: _onednn(rows, packed, bias)


def _pack_int8(weight: Tensor, peak: int) -> Packed:
    """Each row of either factor has its own scale, so no row's result depends on the others."""
    scales = _largest(weight)[:, 0] / peak
    whole = (weight / scales[:, None]).round_()
    packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
    scales = scales / (_ZERO - 1)
    offsets, no_zeros = -_ZERO * whole.sum(1) * scales, torch.zeros_like(scales, dtype=torch.long)
    middle, qlinear = scales.new_tensor(_ZERO + 0.5), torch.ops.onednn.qlinear_pointwise.default

    def multiply(rows: Tensor, bias: Tensor | None) -> Tensor:
        largest = _largest(rows)
        unsigned = torch.addcdiv(middle, rows, largest, value=_ZERO - 1).to(torch.uint8)  # signed ones are very slow
        product: Tensor = qlinear(
            unsigned, 1.0, 0, packed, scales, no_zeros, offsets, 1.0, 0, rows.dtype, "none", [], ""
        )
        return product.mul_(largest) if bias is None else torch.addcmul(bias, product, largest, out=product)

    return multiply


def _largest(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-20)


@cache
def _int8_peak() -> int:
    """The largest weight that is safe. Without VNNI, pairs of products are added in 16 bits. 0 if int8 cannot run."""
    return next((peak for peak in (127, 63) if _works(lambda weight: _pack_int8(weight, peak))), 0)  # noqa: B023


@cache
def _works(packer: Callable[[Tensor], Packed]) -> bool:
    signs = torch.tensor([[1.0] * 64, [1.0] * 48 + [-1.0] * 16], dtype=torch.float32, device="cpu")
    try:
        return packer(signs)(signs, signs[1, 47:49]).round().tolist() == [[65, 31], [33, 63]]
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
