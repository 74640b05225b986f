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

_CACHED_LOGITS = 1 << 20  # a block this large is still in a CPU's cache when it is reduced


@dataclass(frozen=True)
class Prefixes:
    """Row r has the logits `features[r] @ weight[i] + bias[i]` for first <= i < stops[r]."""

    features: Tensor  # [R, E]
    weight: Tensor  # [V, E]
    bias: Tensor  # [V]
    stops: Tensor  # [R]
    first: int = 0

    def log_normaliser(self) -> Tensor:
        """[R], and -inf for an empty prefix."""
        normaliser: Tensor = _LogNormaliser.apply(self.features, self.weight, self.bias, self)
        return normaliser

    def logits_of(self, ids: Tensor) -> Tensor:
        return (self.features * self.weight.index_select(0, ids)).sum(1) + self.bias.index_select(0, ids)

    def top(self, count: int, banned: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's best logits and their ids, [R, count] padded with -inf, and its log normaliser."""
        best = self.bias.new_full((len(self.stops), count), -torch.inf)
        best_ids = torch.zeros_like(best, dtype=torch.long)
        normaliser = best[:, 0].clone()
        for rows, columns, logits in self.blocks():
            peaks, exponentials = _exponentiate(logits)
            normaliser[rows] = normaliser[rows].logaddexp(peaks + exponentials.sum(1).log())
            # Bans come after the normaliser, so they do not raise the probability of what is left.
            logits.index_fill_(1, banned[columns].nonzero()[:, 0], -torch.inf)
            found, places = logits.topk(min(count, logits.shape[1]), sorted=False)
            best[rows], order = torch.cat([best[rows], found], dim=1).topk(count)
            best_ids[rows] = torch.cat([best_ids[rows], places + columns.start], dim=1).gather(1, order)
        return best, best_ids, normaliser

    def blocks(self) -> Iterator[tuple[Tensor, slice, Tensor]]:
        """Rows, columns, and their logits, which are -inf past the end of a row's prefix."""
        stops, order = self.stops.sort(descending=True, stable=True)
        features, widths = self.features[order], stops.tolist()
        start = self.first
        while reaching := bisect_left(widths, -start, key=neg):
            # Blocks at most double, so a row is never multiplied past twice its width.
            end = min(max(2 * start, 64, widths[reaching - 1]), widths[0])
            if features.is_cpu:
                end = min(end, start + max(_CACHED_LOGITS // reaching, 512))
            logits = torch.addmm(self.bias[start:end], features[:reaching], self.weight[start:end].T).to(self.bias)
            if (whole := bisect_left(widths, 1 - end, key=neg)) < reaching:
                outside = torch.arange(start, end, device=stops.device) >= stops[whole:reaching, None]
                logits[whole:].masked_fill_(outside, -torch.inf)
            yield order[:reaching], slice(start, end), logits
            start = end


def _exponentiate(logits: Tensor) -> tuple[Tensor, Tensor]:
    peaks = logits.amax(1)
    return peaks, (logits - peaks[:, None]).exp_()


class _LogNormaliser(torch.autograd.Function):
    """By hand, because autograd would make a gradient of the whole matrix for each block's slice of it."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, prefixes: Prefixes) -> Tensor:
        normaliser = bias.new_full((len(features),), -torch.inf)
        ctx.blocks = []
        for rows, columns, logits in prefixes.blocks():
            peaks, exponentials = _exponentiate(logits)
            normaliser[rows] = normaliser[rows].logaddexp(peaks + exponentials.sum(1).log())
            if features.requires_grad:
                ctx.blocks.append((rows, columns, peaks, exponentials.to(features)))
        ctx.save_for_backward(features, weight, bias, normaliser)
        return normaliser

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, bias, normaliser = ctx.saved_tensors
        to_features, to_weight, to_bias = map(torch.zeros_like, (features, weight, bias))
        while ctx.blocks:
            rows, columns, peaks, exponentials = ctx.blocks.pop()
            # The logits' gradient is scale * exponentials; scaling the narrow factor of each product is cheaper.
            scale = (gradient[rows] * (peaks - normaliser[rows]).exp()).to(features)
            to_features[rows] += scale[:, None] * (exponentials @ weight[columns].to(features))
            to_weight[columns] = exponentials.T @ (scale[:, None] * features[rows])
            to_bias[columns] = scale @ exponentials
        return to_features, to_weight, to_bias, None
