"""The cost of decoding, counted from the operations that torch really runs.

A multiply-add is two FLOPs, and any other arithmetic one for each element that it reads or makes,
whichever is more. Activations are the elements that arithmetic makes, as the paper defines them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from cueword.core.limits import bounded
from cueword.models.products import plain_products
from cueword.search.responder import Responder
from cueword.search.settings import MAX_BEAM

_PRODUCTS = {"mm": 0, "mv": 0, "bmm": 0, "addmm": 1, "baddbmm": 1}  # the place of the left factor among the arguments
_PER_ELEMENT = {
    **dict.fromkeys(["add", "sub", "rsub", "mul", "div", "neg", "exp", "exp2", "log", "tanh", "sigmoid"], 1),
    "_embedding_bag_forward_only": 1,  # a bag is a token and a cue
    "addcmul": 2,
    "logaddexp": 4,
    "_softmax": 3,
    "_log_softmax": 3,
}
_REDUCTIONS = {"sum", "amax", "index_add", "cumsum"}
# These move, compare or choose numbers, and make no new ones.
_FREE = {
    *["_to_copy", "_unsafe_view", "alias", "as_strided", "cat", "clone", "constant_pad_nd", "copy", "detach"],
    *["embedding", "expand", "gather", "index", "index_fill", "index_put", "index_select", "lift_fresh"],
    *["masked_fill", "permute", "repeat", "repeat_interleave", "select", "slice", "split", "split_with_sizes"],
    *["squeeze", "stack", "t", "transpose", "unbind", "unsafe_split", "unsqueeze", "view", "where"],
    *["_pack_padded_sequence", "index_copy", "new_empty", "empty_like", "scatter"],
    *["argmax", "amin", "clamp", "maximum", "sort", "topk", "abs"],
    *["arange", "empty", "fill", "full", "full_like", "new_full", "new_zeros", "scalar_tensor", "zeros", "zeros_like"],
}


@dataclass(frozen=True)
class CostSettings:
    beams: tuple[int, ...] = (1, 20)
    posts: int = bounded(50, ge=1)

    def __post_init__(self) -> None:
        if not all(1 <= beam <= MAX_BEAM for beam in self.beams):
            raise ValueError(f"beams must be from 1 to {MAX_BEAM}, not {list(self.beams)}")


class CostCounter(TorchDispatchMode):
    """Raises on an operation that it does not know, where torch's own counter would count nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.flops = self.activations = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with self:  # under inference mode, such operations as `linear` arrive whole
            if (result := func.decompose(*args, **(kwargs or {}))) is not NotImplemented:
                return result
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__.removesuffix("_")
        made = result[0] if isinstance(result, tuple | list) else result
        if name in _FREE or not (isinstance(made, Tensor) and made.is_floating_point()):
            return result
        if name in _PRODUCTS:
            self.flops += 2 * made.numel() * args[_PRODUCTS[name]].shape[-1]
        elif name in _PER_ELEMENT:
            self.flops += _PER_ELEMENT[name] * made.numel()
        elif name in _REDUCTIONS:
            self.flops += args[3 if name == "index_add" else 0].numel()
        else:
            raise NotImplementedError(f"the cost of {func} is not known")
        self.activations += made.numel()
        return result


def decoding_cost(responder: Responder, posts: Sequence[Sequence[int]], beam: int) -> dict[str, int]:
    """The mean over posts, each decoded alone so that no padding is counted. The model must be on the CPU."""
    with plain_products(), CostCounter() as counter:
        for post in posts:
            responder([post], beam)
    count = len(posts)
    return {"beam": beam, "flops": counter.flops // count, "activations": counter.activations // count, "posts": count}
