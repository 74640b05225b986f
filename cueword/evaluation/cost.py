"""The cost of decoding, counted from the operations that torch really runs.

A multiply-add is two FLOPs, and any other arithmetic one for each element that it reads or makes,
whichever is more. Activations are the elements that arithmetic makes, as the paper defines them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

from cueword.core.errors import note
from cueword.core.limits import bounded
from cueword.models.kernels.linear import without_onednn
from cueword.search.settings import MAX_BEAM

# The place of the left factor among the arguments.
_PRODUCTS = {"matmul": 0, "mm": 0, "mv": 0, "dot": 0, "bmm": 0, "addmm": 1, "addmv": 1, "baddbmm": 1}
# For each element made. Any other operation that torch calls pointwise costs 1.
_PER_ELEMENT = {
    **dict.fromkeys(["add", "sub", "rsub", "mul", "div", "exp", "exp2", "log", "sigmoid", "gelu", "glu"], 1),
    "_embedding_bag_forward_only": 1,  # a bag is a token and a cue
    "addcmul": 2,
    "logaddexp": 4,
    **dict.fromkeys(["_softmax", "_safe_softmax", "_log_softmax"], 3),
    **dict.fromkeys(["native_layer_norm", "native_group_norm", "native_batch_norm"], 7),
}
# The place of the argument whose elements are each read once.
_REDUCTIONS = {
    **dict.fromkeys(["sum", "mean", "var", "std", "amax", "cumsum", "logsumexp", "linalg_vector_norm"], 0),
    **dict.fromkeys(["index_add", "scatter_add"], 3),
}
# These move, compare or choose numbers, and make no new ones.
_FREE = {
    *["_to_copy", "_unsafe_view", "alias", "as_strided", "cat", "clone", "constant_pad_nd", "copy", "detach"],
    *["embedding", "expand", "gather", "index", "index_fill", "index_put", "index_select", "lift_fresh"],
    *["masked_fill", "permute", "repeat", "repeat_interleave", "select", "slice", "split", "split_with_sizes"],
    *["squeeze", "stack", "t", "transpose", "unbind", "unsafe_split", "unsqueeze", "view", "where"],
    *["_pack_padded_sequence", "index_copy", "new_empty", "empty_like", "scatter"],
    *["argmax", "amin", "clamp", "maximum", "sort", "topk", "abs"],
    *["arange", "empty", "fill", "full", "full_like", "new_full", "new_zeros", "scalar_tensor", "zeros", "zeros_like"],
    *["ones", "ones_like", "new_ones", "eye", "tril", "triu", "flip", "roll", "take", "max", "min", "minimum"],
}


@dataclass(frozen=True)
class CostSettings:
    beams: tuple[int, ...] = (1, 20)
    posts: int = bounded(50, ge=1)

    def __post_init__(self) -> None:
        if not all(1 <= beam <= MAX_BEAM for beam in self.beams):
            raise ValueError(f"beams must be from 1 to {MAX_BEAM}, not {list(self.beams)}")


class CostCounter(TorchDispatchMode):
    """Lists the operations that it does not know, where torch's own counter would take them to be free."""

    def __init__(self) -> None:
        super().__init__()
        self.flops = self.activations = 0
        self.unknown: set[str] = set()
        self._primitives: set[object] = {torch.ops.aten.matmul.default}  # taking it apart would import sympy

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # to skip it, torch would import it, which takes over a second

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = _name(func), kwargs or {}
        if name in _FREE:
            return func(*args, **kwargs)
        if func not in self._primitives:
            with self:  # under inference mode, such operations as `linear` arrive whole
                if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
            self._primitives.add(func)
        result = func(*args, **kwargs)
        made = result[0] if isinstance(result, tuple | list) else result
        if func.is_view or not (isinstance(made, Tensor) and made.is_floating_point()):
            return result
        if name in _PRODUCTS:
            self.flops += 2 * made.numel() * args[_PRODUCTS[name]].shape[-1]
        elif name == "convolution":
            self.flops += 2 * (args[0] if args[6] else made).numel() * math.prod(args[1].shape[1:])  # 6: transposed
        elif name in _REDUCTIONS:
            self.flops += args[_REDUCTIONS[name]].numel()
        elif name in _PER_ELEMENT or torch.Tag.pointwise in func.tags:
            self.flops += _PER_ELEMENT.get(name, 1) * made.numel()
        else:
            self.unknown.add(name)
        self.activations += made.numel()
        return result


def decoding_cost(
    respond: Callable[[list[Any], int], object], posts: Sequence[Any], beam: int
) -> dict[str, int] | None:
    """The mean over posts, each decoded alone so that no padding is counted. The model must be on the CPU."""
    with unfused(), CostCounter() as counter:
        for post in posts:
            respond([post], beam)
    if counter.unknown:
        note(f"no cost is given at beam {beam}: that of torch's {', '.join(sorted(counter.unknown))} is not known")
        return None
    count = len(posts)
    return {"beam": beam, "flops": counter.flops // count, "activations": counter.activations // count, "posts": count}


@contextmanager
def unfused() -> Iterator[None]:
    """A counter cannot see into fused kernels."""
    fast_attention = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with without_onednn(), sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_attention)


@cache
def _name(func: Any) -> str:
    return str(func.overloadpacket.__name__).removesuffix("_")
