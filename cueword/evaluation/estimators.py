"""The forms that a metric takes over all test posts. Each knows its interval and its paired test."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit

Array = NDArray[np.float64]
Interval = tuple[float, float]

BLOCK = 200  # resamples worked on at once, which bounds memory


@dataclass(frozen=True)
class Draws:
    """Seeded resamples of the posts, as blocks of (resamples, posts). Every run gets the same, which pairs them."""

    posts: int
    resamples: int
    seed: int

    @cached_property
    def bootstrap(self) -> list[NDArray[np.uint8]]:
        """How many times each post is drawn."""
        random = np.random.default_rng([self.seed, 0])
        picks = (random.integers(self.posts, size=(size, self.posts)) for size in self._sizes)
        return [np.array([np.bincount(row, minlength=self.posts) for row in block], np.uint8) for block in picks]

    @cached_property
    def swaps(self) -> list[NDArray[np.uint8]]:
        """1 where a post's two responses change sides."""
        random = np.random.default_rng([self.seed, 1])
        return [random.integers(2, size=(size, self.posts), dtype=np.uint8) for size in self._sizes]

    def of(self, posts: int) -> Draws:
        return self if posts == self.posts else _draws(posts, self.resamples, self.seed)

    @property
    def _sizes(self) -> list[int]:
        return [min(BLOCK, self.resamples - start) for start in range(0, self.resamples, BLOCK)]


_draws = lru_cache(maxsize=4)(Draws)


class Estimator(ABC):
    """The unit of chance is a post, or after `by_dialogue` a dialogue, since its posts rise and fall together."""

    @property
    @abstractmethod
    def value(self) -> float: ...

    @abstractmethod
    def interval(self, draws: Draws, alpha: float) -> Interval: ...

    @abstractmethod
    def against(self, before: Self, draws: Draws, alpha: float) -> tuple[Interval, float]:
        """The interval of this value less `before`'s, and the two-sided p-value of no difference."""

    @abstractmethod
    def left_out(self) -> Array:
        """The value without each post in turn."""

    @abstractmethod
    def _grouped(self, members: csr_array) -> Self:
        """`members` is (dialogues, posts), with 1 where the dialogue holds the post."""

    def by_dialogue(self, dialogues: Iterable[object] | None) -> Self:
        """Given each post's dialogue, or None if no two share one. The value stays."""
        return self if dialogues is None else self._grouped(_incidence([[str(each)] for each in dialogues]))


@dataclass(frozen=True)
class Pooled(Estimator):
    """A function of sums over posts, as perplexity and BLEU are. These suit the bootstrap."""

    counts: Array  # (posts, columns)
    formula: Callable[[Array], Array]  # (resamples, columns) of sums to (resamples,)
    _kept: dict[Draws, Array] = field(default_factory=dict, init=False)

    @property
    def value(self) -> float:
        return float(self.formula(self.counts.sum(0, keepdims=True))[0])

    def interval(self, draws: Draws, alpha: float) -> Interval:
        return _percentiles(self._resampled(draws), alpha)

    def against(self, before: Self, draws: Draws, alpha: float) -> tuple[Interval, float]:
        if not (changed := int((self.counts != before.counts).any(1).sum())):
            return (0.0, 0.0), 1.0
        delta, deltas = self.value - before.value, self._resampled(draws) - before._resampled(draws)
        # The bootstrap of a few posts is overconfident (of one, it is certain). No exact paired test can
        # say more than that all the posts which changed went one way, so neither may this one.
        return _percentiles(deltas, alpha), max(_p_value(deltas - delta, delta), 0.5 ** (changed - 1))

    def left_out(self) -> Array:
        rest = self.counts.sum(0) - self.counts if len(self.counts) > 1 else self.counts
        return self.formula(rest)

    def _grouped(self, members: csr_array) -> Self:
        return replace(self, counts=members @ self.counts)

    def _resampled(self, draws: Draws) -> Array:
        draws = draws.of(len(self.counts))
        if draws not in self._kept:  # a baseline is resampled once, however many systems are tested against it
            self._kept[draws] = self.formula(np.concatenate([block @ self.counts for block in draws.bootstrap]))
        return self._kept[draws]


@dataclass(frozen=True)
class Mean(Estimator):
    scores: Array  # NaN for a post that has none, as one that nobody rated
    members: csr_array | None = None

    @property
    def posts(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.scores)))

    @property
    def value(self) -> float:
        return self._pooled.value

    def interval(self, draws: Draws, alpha: float) -> Interval:
        return self._pooled.interval(draws, alpha)

    def against(self, before: Self, draws: Draws, alpha: float) -> tuple[Interval, float]:
        """Both must have the same posts, as `shared_with` leaves them."""
        return self._pooled.against(before._pooled, draws, alpha)

    def left_out(self) -> Array:
        """Leaving out a post that has no score changes nothing."""
        sums, counts = self._units.T
        return np.asarray(self.value + (counts * self.value - sums) / np.maximum(self.posts - counts, 1))

    def shared_with(self, *others: Self) -> Self:
        """On the posts that all have, since a difference on other posts may be the posts' doing."""
        lacking = np.isnan(np.array([other.scores for other in others])).any(0)
        return replace(self, scores=np.where(lacking, np.nan, self.scores)) if lacking.any() else self

    def _grouped(self, members: csr_array) -> Self:
        return replace(self, members=members)

    @cached_property
    def _units(self) -> Array:
        """The sum of the scores of each, and their number."""
        posts = np.column_stack([np.nan_to_num(self.scores), ~np.isnan(self.scores)])
        return posts if self.members is None else np.asarray(self.members @ posts)

    @cached_property
    def _pooled(self) -> Pooled:
        return Pooled(self._units[self._units[:, 1] > 0], lambda sums: sums[:, 0] / sums[:, 1])


@dataclass(frozen=True)
class Variety(Estimator):
    """A share that depends on what recurs between posts.

    A bootstrap sample repeats posts, so it looks far less varied than any real test set. The jackknife
    and the swap test never hold a post twice.
    """

    items: Sequence[Sequence[str]]  # each post's distinct items
    sizes: Array  # each post's part of the denominator

    @abstractmethod
    def numerator(self, counts: NDArray[np.int32]) -> NDArray[Any]:
        """From the number of posts that hold each item: (items, resamples) to (resamples,)."""

    @abstractmethod
    def fragile(self, counts: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Whether the numerator falls by one when an item, held by this many posts, loses one of them."""

    @property
    def value(self) -> float:
        return float(self._share(self._counts[:, None], self.sizes.sum())[0])

    def interval(self, draws: Draws, alpha: float) -> Interval:
        return _jackknife(self.value, self.left_out(), alpha, lowest=0.0)

    def against(self, before: Self, draws: Draws, alpha: float) -> tuple[Interval, float]:
        delta, draws = self.value - before.value, draws.of(len(self.items))
        both = _incidence([*self.items, *before.items])
        ours, theirs = both[:, : draws.posts], both[:, draws.posts :]
        gains, growth = theirs - ours, before.sizes - self.sizes  # what we get when a post changes sides
        if not gains.count_nonzero() and not growth.any():
            return (0.0, 0.0), 1.0
        our_counts, their_counts = (side.sum(1, dtype=np.int32)[:, None] for side in (ours, theirs))
        deltas = []
        for swaps in draws.swaps:
            gained, grown = gains @ swaps.T, swaps @ growth
            ours_now = self._share(our_counts + gained, self.sizes.sum() + grown)
            deltas.append(ours_now - self._share(their_counts - gained, before.sizes.sum() - grown))
        interval = _jackknife(delta, self.left_out() - before.left_out(), alpha, lowest=-1.0)
        return interval, _p_value(np.concatenate(deltas), delta)

    def left_out(self) -> Array:
        lost = self._holders.T @ self.fragile(self._counts)
        shares: Array = (self.numerator(self._counts[:, None]) - lost) / np.maximum(self.sizes.sum() - self.sizes, 1)
        return shares

    def merged(self, items: Iterable[str]) -> list[str]:
        """A dialogue's items, from those of its posts."""
        return list(items)

    def _grouped(self, members: csr_array) -> Self:
        dialogues = np.split(members.indices, members.indptr[1:-1])
        items = [self.merged(item for post in posts for item in self.items[post]) for posts in dialogues]
        return replace(self, items=items, sizes=members @ self.sizes)

    @cached_property
    def _holders(self) -> csr_array:
        return _incidence(self.items)

    @cached_property
    def _counts(self) -> NDArray[np.int32]:
        return np.asarray(self._holders.sum(1), np.int32)

    def _share(self, counts: NDArray[np.int32], size: Any) -> Array:
        return np.asarray(self.numerator(counts) / np.maximum(size, 1))


def _incidence(items: Sequence[Sequence[str]]) -> csr_array:
    """(items, posts), with 1 where the post holds the item."""
    numbers: dict[str, int] = {}
    rows = np.array([numbers.setdefault(item, len(numbers)) for item in chain.from_iterable(items)], np.int64)
    posts = np.repeat(np.arange(len(items)), [len(each) for each in items])
    return csr_array((np.ones(len(rows), np.int32), (rows, posts)), shape=(len(numbers), len(items)))


def _percentiles(values: Array, alpha: float) -> Interval:
    low, high = np.quantile(values, [alpha / 2, 1 - alpha / 2])
    return float(low), float(high)


def _jackknife(value: float, left_out: Array, alpha: float, lowest: float) -> Interval:
    freedom = len(left_out) - 1
    reach = float(stdtrit(freedom, 1 - alpha / 2) * np.sqrt(freedom * left_out.var())) if freedom else np.inf
    return max(value - reach, lowest), min(value + reach, 1.0)


def _p_value(by_chance: Array, observed: float) -> float:
    """Ties count as extreme, and so does the observation itself, so that p is never 0."""
    return float((np.count_nonzero(np.abs(by_chance) >= abs(observed) - 1e-12) + 1) / (len(by_chance) + 1))
