"""A softmax whose rows each span their own prefix of the vocabulary.

Masking a full softmax would save nothing. Rows are sorted by width instead, and the output matrix
is multiplied a block of columns at a time, by just the rows that reach into that block.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from operator import neg
from typing import Any

import torch
from torch import Tensor

from cueword.models.products import Embedding

_NARROWEST, _WIDEST_ON_CPU = 256, 2048  # columns in a block; on a CPU it must still be in cache when it is reduced


@dataclass(frozen=True)
class Prefixes:
    """Row r has the logits `features[r] @ table[i] + bias[i]` for first <= i < stops[r]."""

    features: Tensor  # [R, E]
    table: Embedding
    bias: Tensor  # [V]
    stops: Tensor  # [R]
    first: int = 0

    def log_normaliser(self) -> Tensor:
        """[R], and -inf for an empty prefix."""
        normaliser: Tensor = _LogNormaliser.apply(self.features, self.table.weight, self.bias, self)
        return normaliser

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's best logits and their ids, [R, count] padded with -inf, and its log normaliser."""
        order, count = self.widest_first(), min(count, len(self.bias))
        best = self.bias.new_full((len(order), count), -torch.inf)
        best_ids = torch.zeros_like(best, dtype=torch.long)
        normaliser = best[:, 0].clone()
        for columns, logits in self.blocks(order):
            peaks = logits.amax(1)
            # Later columns are rarer tokens, so most rows find nothing in them that beats what they have.
            if len(rows := (peaks > best[: len(logits), -1]).nonzero()[:, 0]):
                # Only this copy is masked: a ban does not raise the probability of what is left.
                allowed = logits[rows].index_fill_(1, banned[columns].nonzero()[:, 0], -torch.inf)
                found, places = allowed.topk(min(count, logits.shape[1]), sorted=False)
                best[rows], ranks = torch.cat([best[rows], found], dim=1).topk(count)
                best_ids[rows] = torch.cat([best_ids[rows], places + columns.start], dim=1).gather(1, ranks)
            _accumulate(normaliser, logits, peaks)
        back = order.argsort()
        return best[back], best_ids[back], normaliser[back]

    def widest_first(self) -> Tensor:
        return self.stops.argsort(descending=True, stable=True)

    def blocks(self, order: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Columns, and their logits for the first rows in `order`; -inf outside a row's prefix."""
        features, stops = self.features[order], self.stops[order]
        widths, start = stops.tolist(), 0
        while reaching := bisect_left(widths, -max(start, self.first), key=neg):
            # Blocks at most double, so a wide row is never multiplied past twice its width.
            width = min(start, _WIDEST_ON_CPU) if features.is_cpu else start
            end = min(start + max(width, _NARROWEST), len(self.bias))
            logits = self.table.logits(features[:reaching], self.bias, start, end).to(self.bias)
            if start < self.first:
                logits[:, : self.first] = -torch.inf
            if (whole := bisect_left(widths, 1 - end, key=neg)) < reaching:
                outside = torch.arange(start, end, device=stops.device) >= stops[whole:reaching, None]
                logits[whole:].masked_fill_(outside, -torch.inf)
            yield slice(start, end), logits
            start = end


def _accumulate(normaliser: Tensor, logits: Tensor, peaks: Tensor) -> None:
    """Add a block to the first rows' log normalisers. It is overwritten with exp(logits - peaks)."""
    reached = normaliser[: len(logits)]
    torch.logaddexp(reached, logits.sub_(peaks[:, None]).exp_().sum(1).log_().add_(peaks), out=reached)


class _LogNormaliser(torch.autograd.Function):
    """By hand, because autograd would make a gradient of the whole matrix for each block's slice of it."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, prefixes: Prefixes) -> Tensor:
        order = prefixes.widest_first()
        normaliser = bias.new_full(order.shape, -torch.inf)
        ctx.blocks = []
        for columns, logits in prefixes.blocks(order):
            _accumulate(normaliser, logits, peaks := logits.amax(1))
            if features.requires_grad:
                ctx.blocks.append((columns, peaks, logits.to(features)))
        ctx.save_for_backward(features, weight, bias, order, normaliser)
        return normaliser[order.argsort()]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, bias, order, normaliser = ctx.saved_tensors
        features, gradient = features[order], gradient[order]
        to_features, to_weight, to_bias = map(torch.zeros_like, (features, weight, bias))
        while ctx.blocks:
            columns, peaks, exponentials = ctx.blocks.pop()
            rows = slice(len(peaks))
            # The logits' gradient is scale * exponentials; scaling the narrow factor of each product is cheaper.
            scale = (gradient[rows] * (peaks - normaliser[rows]).exp()).to(features)
            to_features[rows].addcmul_(scale[:, None], exponentials @ weight[columns].to(features))
            to_weight[columns] = exponentials.T @ (scale[:, None] * features[rows])
            to_bias[columns] = scale @ exponentials
        return to_features[order.argsort()], to_weight, to_bias, None
