"""Correlations with intervals. Whole dialogues are resampled, since the responses in one are not independent."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from cueword.evaluation.estimators import Array, Draws

LEAST_DIALOGUES = 10  # with fewer, a bootstrap interval means little
RESAMPLES = 2000


def correlations(
    first: Array, second: Array, dialogues: Sequence[str], alpha: float, seed: int
) -> dict[str, tuple[float, ...]]:
    """Spearman's and Pearson's, each with its low and high end. Empty where a side is constant, or dialogues few."""
    names, owners = np.unique(np.array(dialogues, object), return_inverse=True)
    if len(names) < LEAST_DIALOGUES or not (np.ptp(first) and np.ptp(second)):
        return {}
    blocks = [np.ones((1, len(names)), np.uint8), *Draws(len(names), RESAMPLES, seed).bootstrap]
    found: dict[str, list[Array]] = {"spearman": [], "pearson": []}
    for weights in (block[:, owners].astype(float) for block in blocks):
        found["spearman"].append(_pearson(_ranks(first, weights), _ranks(second, weights), weights))
        found["pearson"].append(_pearson(first, second, weights))
    ends = [alpha / 2, 1 - alpha / 2]
    return {name: (whole.item(), *np.quantile(np.concatenate(drawn), ends)) for name, (whole, *drawn) in found.items()}


def _ranks(values: Array, weights: Array) -> Array:
    """In each resample, where a value stands `weights` times. Ties share their mean rank."""
    _, level = np.unique(values, return_inverse=True)
    counts = weights @ csr_array((np.ones(len(level)), (np.arange(len(level)), level)))
    return np.asarray((counts.cumsum(1) - counts / 2)[:, level])


def _pearson(first: Array, second: Array, weights: Array) -> Array:
    """0 for a resample in which a side is constant."""
    shares = weights / weights.sum(1, keepdims=True)
    first, second = (each - (shares * each).sum(1, keepdims=True) for each in (first, second))
    spread = np.sqrt((shares * first**2).sum(1) * (shares * second**2).sum(1))
    return np.asarray(np.where(spread > 1e-14, (shares * first * second).sum(1) / np.maximum(spread, 1e-14), 0.0))
