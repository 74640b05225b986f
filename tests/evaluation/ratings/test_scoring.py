import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import bootstrap

from cueword.evaluation.estimators import Draws
from cueword.evaluation.ratings.returns import RATINGS_SCHEMA
from cueword.evaluation.ratings.scoring import rate
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import Run
from cueword.evaluation.sampled import Sampled
from cueword.evaluation.significance import paired_test

DRAWS = Draws(800, 2000, 1)


def test_only_the_sample_counts_and_a_system_needs_enough_of_it_rated():
    posts, settings = list("abcdefghijklmnop"), RatingSettings(posts=10)
    sample = [posts[place] for place in settings.sample(posts)]
    said = {f"new{count}": ["new" if post in sample[:count] else "old" for post in posts] for count in (1, 2)}
    rows = [{"rater": "r", "post": post, "response": "old", "sensibleness": 1, "specificity": 0} for post in posts]
    rated = rate(pa.Table.from_pylist(rows, RATINGS_SCHEMA), posts, said, 5, settings)
    assert [system["rated"] for system in rated.coverage["systems"].values()] == [9, 8]
    assert list(rated.counts) == [Run("new1", "beam5")]
    assert rated.counts[Run("new1", "beam5")].sum().tolist() == [9, 9, 0]
    assert rated.agreement == {Run("new1", "beam5"): {}}  # one rater has no kappa


def test_the_interval_is_the_bootstrap_of_the_rated_posts_alone():
    scores = np.full(800, np.nan)
    scores[::8] = np.random.default_rng(0).integers(3, size=100) / 2
    expected = bootstrap([scores[::8]], np.mean, method="percentile", rng=0).confidence_interval
    assert Sampled(scores).interval(DRAWS, 0.05) == pytest.approx(tuple(expected), abs=0.011)


def test_systems_are_compared_on_the_posts_that_both_have():
    nan = np.nan
    before, after = Sampled(np.array([0, 0.5, 0.5, nan])), Sampled(np.array([nan, 0.5, 0.5, 1]))
    assert paired_test(before, after, DRAWS, 0.05) == {"delta": 0, "delta_low": 0, "delta_high": 0, "p": 1, "posts": 2}
    assert paired_test(before, Sampled(np.array([nan, nan, nan, 1])), DRAWS, 0.05) == {}
