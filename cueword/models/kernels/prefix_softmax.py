"""A softmax whose rows each span their own prefix of the vocabulary.

Masking a full softmax would save nothing. Rows are sorted by width instead, and the output matrix
is multiplied a block of columns at a time, by just the rows that reach into that block.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from operator import neg
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cueword.core.devices import on_host
from cueword.models.kernels.linear import Embedding
from cueword.models.kernels.matmul import matmul, transposed_matmul

_BITS_PER_NAT = 1 / math.log(2)
_NARROWEST, _WIDEST_ON_CPU = 256, 2048  # columns in a tile
_LOGITS_IN_CACHE = 2**19  # on a CPU, a block should still be in cache when it is reduced

Visit = Callable[[slice, Tensor, Tensor], None]


@dataclass(frozen=True)
class Prefixes:
    """Row r has the logits `features[r] @ table[i] + bias[i]` for first <= i < stops[r]."""

    features: Tensor  # [R, E]
    table: Embedding
    bias: Tensor  # [V]
    stops: Tensor  # [R]
    first: int = 0
    bounds: Tensor | None = None  # [R] on the host and no lower than `stops`, which then need not be fetched

    def log_normaliser(self) -> Tensor:
        """[R], and -inf for an empty prefix."""
        normaliser: Tensor = _LogNormaliser.apply(self.features, self.table.weight, self.bias, self)
        return normaliser

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's best logits and their ids, unsorted and padded with -inf, and its log normaliser."""
        order, _ = self.widest_first
        to_beat = self.bias.new_full(order.shape, -torch.inf)
        best, best_ids = [to_beat.new_empty(len(order), 0)], [order.new_empty(len(order), 0)]

        def collect(columns: slice, logits: Tensor, peaks: Tensor) -> None:
            if not on_host(logits):
                rows = torch.arange(len(logits), device=logits.device)
            # Later columns are rarer tokens, so most rows find nothing in them that beats what they have.
            elif not len(rows := (peaks > to_beat[: len(logits)]).nonzero()[:, 0]):
                return
            # Only this copy is masked: a ban does not raise the probability of what is left.
            allowed = logits.index_select(0, rows).masked_fill_(banned[columns], -torch.inf)
            if count > logits.shape[1]:
                found, places = allowed, torch.arange(logits.shape[1], device=rows.device).expand_as(allowed)
            else:
                found, places = allowed.topk(count, sorted=False)
                to_beat[rows] = to_beat[rows].maximum(found.amin(1))
            shape, unsorted = (len(order), found.shape[1]), order[rows]
            best.append(found.new_full(shape, -torch.inf).index_copy_(0, unsorted, found))
            best_ids.append(places.new_zeros(shape).index_copy_(0, unsorted, places + columns.start))

        normaliser = self.sweep(collect)
        return torch.cat(best, dim=1), torch.cat(best_ids, dim=1), normaliser[order.argsort()]

    @cached_property
    def widest_first(self) -> tuple[Tensor, list[int]]:
        """An order of the rows, and their widths in it."""
        widths, order = (self.stops if self.bounds is None else self.bounds).sort(descending=True, stable=True)
        return order.to(self.stops.device, non_blocking=True), widths.tolist()

    def sweep(self, visit: Visit | None = None, keep: Visit | None = None) -> Tensor:
        """The log normalisers, widest row first.

        `visit` sees each block: its columns, the first rows' logits (-inf outside a prefix) and their peaks.
        `keep` sees the same with exp(logits - peaks) in place of the logits.
        """
        order, widths = self.widest_first
        multiply, stops = self.table.logits(self.features.index_select(0, order), self.bias), self.stops[order]
        normaliser = self.bias.new_full(order.shape, -torch.inf)
        for block in _plan_blocks(widths, len(self.bias), self.first, on_host(stops)):
            columns, whole = block.columns, block.whole if self.bounds is None else 0
            logits = multiply(block.reaching, block.edges).to(self.bias)
            if columns.start < self.first:
                logits[:, : self.first] = -torch.inf
            if whole < block.reaching:
                ragged = block.edges[-2] if self.bounds is None else columns.start
                outside = torch.arange(ragged, columns.stop, device=stops.device) >= stops[whole : len(logits), None]
                logits[whole:, ragged - columns.start :].masked_fill_(outside, -torch.inf)
            peaks = logits.amax(1)
            if self.bounds is not None:  # a row may lie wholly outside the block
                peaks.clamp_(min=-1e30)
            if visit:
                visit(columns, logits, peaks)
            # In base 2, which a CPU raises twice as fast.
            torch.add(peaks[:, None] * -_BITS_PER_NAT, logits, alpha=_BITS_PER_NAT, out=logits).exp2_()
            reached = normaliser[: len(logits)]
            torch.logaddexp(reached, logits.sum(1).log_().add_(peaks), out=reached)
            if keep:
                keep(columns, logits, peaks)
        return normaliser


class _LogNormaliser(torch.autograd.Function):
    """By hand, because autograd would make a gradient of the whole matrix for each block's slice of it."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, prefixes: Prefixes) -> Tensor:
        order, _ = prefixes.widest_first
        ctx.blocks = []

        def keep(columns: slice, exponentials: Tensor, peaks: Tensor) -> None:
            ctx.blocks.append((columns, exponentials.to(features), peaks))  # in bf16, half of a step's largest store

        normaliser = prefixes.sweep(keep=keep if features.requires_grad else None)
        ctx.save_for_backward(features, weight, bias, order, normaliser)
        return normaliser[order.argsort()]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, bias, order, normaliser = ctx.saved_tensors
        features, gradient = features[order], gradient[order]
        to_features, to_weight, to_bias = map(torch.zeros_like, (features, weight, bias))
        while ctx.blocks:
            columns, exponentials, peaks = ctx.blocks.pop()
            rows = slice(len(peaks))
            # The logits' gradient is scale * exponentials; scaling the narrow factor of each product is cheaper.
            scale = (gradient[rows] * (peaks - normaliser[rows]).exp()).to(features)
            to_features[rows].addcmul_(scale[:, None], matmul(exponentials, weight[columns].to(features).T))
            to_weight[columns] = transposed_matmul(exponentials, scale[:, None] * features[rows])
            to_bias[columns] = scale @ exponentials
        return to_features[order.argsort()], to_weight, to_bias, None


class _Block(NamedTuple):
    edges: tuple[int, ...]  # of its tiles
    reaching: int  # how many rows reach into it
    whole: int  # how many of those span it

    @property
    def columns(self) -> slice:
        return slice(self.edges[0], self.edges[-1])


def _plan_blocks(widths: list[int], size: int, first: int, on_cpu: bool) -> Iterator[_Block]:
    """`widths` fall. Tiles that the same rows reach make one block, since each block costs a dozen operations."""
    edges, tile = _edges(size, on_cpu), 0
    while reaching := bisect_left(widths, -max(edges[tile], first), key=neg):
        end = bisect_left(edges, widths[reaching - 1])
        if on_cpu:  # the first tile goes alone: it holds most rows' best, and then the rest need no sorting
            end = min(end, bisect_right(edges, edges[tile] + _LOGITS_IN_CACHE // reaching) - 1 if tile else 1)
        end = max(end, tile + 1)
        yield _Block(edges[tile : end + 1], reaching, bisect_left(widths, 1 - edges[end], key=neg))
        tile = end


@cache
def _edges(size: int, on_cpu: bool) -> tuple[int, ...]:
    """Tiles grow with their place, so that no row is multiplied far past its width."""
    edges = [0]
    while (start := edges[-1]) < size:
        tile = min(start // _NARROWEST // 2 * _NARROWEST, _WIDEST_ON_CPU) if on_cpu else start
        edges.append(min(start + max(tile, _NARROWEST), size))
    return tuple(edges)
