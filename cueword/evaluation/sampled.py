"""A mean over only some of the test posts, as people's ratings are."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cueword.evaluation.estimators import Array, Draws, Estimator, Interval, Pooled, ratio


@dataclass(frozen=True)
class Sampled(Estimator):
    scores: Array  # for each test post; NaN where it has none

    @property
    def posts(self) -> int:
        return len(self._mean.counts)

    @property
    def value(self) -> float:
        return self._mean.value

    def interval(self, draws: Draws, alpha: float) -> Interval:
        return self._mean.interval(replace(draws, posts=self.posts), alpha)

    def against(self, before: Self, draws: Draws, alpha: float) -> tuple[Interval, float]:
        """Both must have the same posts, as `shared_with` leaves them."""
        return self._mean.against(before._mean, replace(draws, posts=self.posts), alpha)

    def shared_with(self, other: Self) -> Self:
        """On the posts that both have, since a difference on other posts may be the posts' doing."""
        return replace(self, scores=np.where(np.isnan(other.scores), np.nan, self.scores))

    @property
    def _mean(self) -> Pooled:
        return ratio(self.scores[~np.isnan(self.scores)], 1)
