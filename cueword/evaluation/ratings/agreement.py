"""How far raters agree beyond chance."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np


def fleiss_kappa(items: Iterable[Sequence[float]]) -> float | None:
    """From each item's ratings. None where it is undefined: nothing is rated twice, or all answers are the same.

    Fleiss' formula wants as many ratings of every item, so it is given each pair of ratings of one item. That is
    his kappa exactly when the numbers are equal, and leaves no pair out when they are not.
    """
    from statsmodels.stats import inter_rater  # slow to import, and most runs have no ratings

    pairs = np.array([pair for ratings in items for pair in combinations(ratings, 2)])
    if len(np.unique(pairs)) < 2:
        return None
    return float(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(pairs)[0]))
