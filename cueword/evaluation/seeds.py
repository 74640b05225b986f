"""Intervals and tests that cover training seeds and posts together.

The variance of a mean over seeds has two parts: the spread of the seeds' values, and the luck of the posts that all
seeds share. Each gets the t quantile of its own degrees of freedom. Satterthwaite's single t, and the bootstrap of
seeds, reject far too often with two or three seeds; benchmarks/seeds.py measures all three.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from cueword.evaluation.estimators import Array, Estimator, Interval

_LEAST_P = 1e-9


class Side(NamedTuple):
    """One row for each seed."""

    values: Array  # (seeds,)
    left_out: Array  # (seeds, posts): the value without each post in turn

    @classmethod
    def of(cls, seeds: Sequence[Estimator], sign: int = 1) -> Side:
        values, left_out = np.array([each.value for each in seeds]), np.array([each.left_out() for each in seeds])
        return cls(sign * values, sign * left_out)


@dataclass(frozen=True)
class Estimate:
    value: float
    seeds: float  # variance from the spread between seeds
    seed_freedom: float
    shared: float  # variance from the posts, less what `seeds` holds already
    posts: float  # all the variance from the posts, as if these were the only seeds
    post_freedom: int

    def interval(self, alpha: float) -> Interval:
        reach = self._reach(alpha)
        return self.value - reach, self.value + reach

    @property
    def p(self) -> float:
        """The level at which the interval just touches zero."""
        from scipy.optimize import brentq  # which a run with one seed is spared

        if abs(self.value) <= max(self._reach(1.0), 1e-12):
            return 1.0
        if self._reach(_LEAST_P) <= abs(self.value):
            return _LEAST_P
        return float(np.exp(brentq(lambda log: self._reach(np.exp(log)) - abs(self.value), np.log(_LEAST_P), 0)))

    def _reach(self, alpha: float) -> float:
        """Never less than for the posts alone, since seeds can agree by chance."""
        by_seed, by_post = stdtrit([self.seed_freedom, self.post_freedom], alpha / 2) ** 2
        return float(np.sqrt(max(by_seed * self.seeds + by_post * self.shared, by_post * self.posts)))


def estimate(*sides: Side) -> Estimate:
    """Of the sum of the sides' means. They share their posts, and their seeds are independent."""
    freedom = max(sides[0].left_out.shape[1] - 1, 1)
    posts = freedom * float(np.var(sum(side.left_out.mean(0) for side in sides)))  # by the jackknife
    spreads, squares, residual = 0.0, 0.0, 0.0
    for values, left_out in sides:
        if (count := len(values)) > 1:
            spreads += (spread := float(values.var(ddof=1)) / count)
            squares += spread**2 / (count - 1)
            residual += freedom * float((left_out - left_out.mean(0)).var(1).mean()) / (count - 1)
    welch = spreads**2 / squares if squares else freedom
    value = float(sum(side.values.mean() for side in sides))
    return Estimate(value, spreads, welch, max(posts - residual, 0.0), posts, freedom)


def difference(before: Sequence[Estimator], after: Sequence[Estimator], paired: bool) -> Estimate:
    """`paired` seeds have the same weights on both sides, so their luck cancels. Equal scores count as paired."""
    old, new = Side.of(before, -1), Side.of(after)
    if paired or np.array_equal(-old.left_out, new.left_out):
        return estimate(Side(old.values + new.values, old.left_out + new.left_out))
    return estimate(old, new)
