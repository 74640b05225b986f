import pytest

from cueword.evaluation.metrics.ratings import fleiss_kappa

# The worked example of Wikipedia's "Fleiss' kappa": how many of 14 raters put each subject in each of 5 categories.
COUNTS = [
    [0, 0, 0, 0, 14],
    [0, 2, 6, 4, 2],
    [0, 0, 3, 5, 6],
    [0, 3, 9, 2, 0],
    [2, 2, 8, 1, 1],
    [7, 7, 0, 0, 0],
    [3, 2, 6, 3, 0],
    [2, 5, 3, 2, 2],
    [6, 5, 2, 1, 0],
    [0, 2, 2, 3, 7],
]


def test_the_published_worked_example():
    items = [[category for category, count in enumerate(row) for _ in range(count)] for row in COUNTS]
    assert fleiss_kappa(items) == pytest.approx(0.210, abs=5e-4)


def test_with_unequal_numbers_every_pair_of_ratings_counts():
    # Three of the five pairs agree, and they hold four ones and six zeros, so chance is 0.4² + 0.6².
    assert fleiss_kappa([[1, 1, 0], [0, 0], [0, 0], [1], []]) == pytest.approx((0.6 - 0.52) / (1 - 0.52))


@pytest.mark.parametrize("items", [[], [[1], [0]], [[1, 1], [1, 1, 1], [0]]])
def test_it_is_undefined_without_pairs_or_without_variety(items):
    assert fleiss_kappa(items) is None
