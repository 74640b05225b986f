"""How varied responses are: distinct-n (Li et al. 2016) and the share of the ten commonest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cueword.evaluation.estimators import Variety

TOP = 10


class Distinct(Variety):
    """Different n-grams over all n-grams generated."""

    def numerator(self, counts: NDArray[np.int32]) -> NDArray[Any]:
        return np.asarray((counts > 0).sum(0, dtype=np.int32))

    def fragile(self, counts: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.equal(counts, 1)


class TopShare(Variety):
    """The share of posts that get one of the ten commonest responses."""

    def numerator(self, counts: NDArray[np.int32]) -> NDArray[Any]:
        return np.asarray(np.sort(counts, axis=0)[-TOP:].sum(0))

    def fragile(self, counts: NDArray[np.int32]) -> NDArray[np.bool_]:
        runner_up = np.sort(counts)[-TOP - 1] if len(counts) > TOP else 0  # it takes the place of one that it ties
        return np.greater(counts, runner_up)


def ngrams(words: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]
