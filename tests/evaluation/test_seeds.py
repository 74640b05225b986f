import numpy as np
import pytest
from scipy import stats

from benchmarks import seeds as simulated
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.estimators import Draws, Mean, Pooled
from cueword.evaluation.metrics.diversity import DistinctShare, TopShare
from cueword.evaluation.scores import dialogue_column
from cueword.evaluation.seeds import Side, difference, estimate


def rejected(metric, seeds, noise, edge, trials):
    random = np.random.default_rng(0)
    pairs = (simulated.two_methods(random, metric, seeds, noise, edge) for _ in range(trials))
    return np.mean([difference(*pair, paired=False).p <= 0.05 for pair in pairs])


@pytest.mark.parametrize("noise", [1, 5])
@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 5), (1, 2), (1, 3)])
def test_equal_methods_are_called_different_at_most_about_once_in_twenty(seeds, noise):
    assert 0.005 <= rejected(simulated.mean, seeds, noise, 0, 800) <= 0.065


@pytest.mark.parametrize("metric", [simulated.perplexity, simulated.distinct])
def test_so_are_they_on_a_pooled_metric(metric):
    assert 0.01 <= rejected(metric, (3, 3), 5, 0, 250) <= 0.075


@pytest.mark.parametrize("metric", [simulated.mean, simulated.perplexity, simulated.distinct])
def test_a_clear_advantage_is_found_with_three_seeds(metric):
    assert rejected(metric, (3, 3), 1, 10, 30) >= 0.9


def means(rows):
    return [Mean(np.asarray(row, float)) for row in rows]


def test_where_only_seeds_differ_it_is_students_test_of_their_values():
    ease, old, new = np.arange(40) / 7, np.array([1.0, 1.4, 0.9]), np.array([1.9, 2.9, 2.2])
    for paired, expected in [(False, stats.ttest_ind(new, old, equal_var=False)), (True, stats.ttest_rel(new, old))]:
        found = difference(means(ease + old[:, None]), means(ease + new[:, None]), paired)
        assert found.p == pytest.approx(expected.pvalue)
        assert found.interval(0.05) == pytest.approx(tuple(expected.confidence_interval()))


def test_where_seeds_agree_it_is_students_test_of_the_posts():
    old, new = np.random.default_rng(1).normal([[0], [0.3]], size=(2, 50))
    found = difference(means([old] * 3), means([new] * 3), paired=False)
    assert found.p == pytest.approx(stats.ttest_rel(new, old).pvalue)


def test_its_variances_are_those_of_a_two_way_analysis():
    random = np.random.default_rng(2)
    scores = random.normal(size=(4, 30)) + random.normal(size=(4, 1)) + random.normal(size=30)
    residuals = scores - scores.mean(0) - scores.mean(1, keepdims=True) + scores.mean()
    by_seed, by_post = 30 * scores.mean(1).var(ddof=1), 4 * scores.mean(0).var(ddof=1)
    found = estimate(Side.of(means(scores)))
    assert (found.seeds, found.shared) == pytest.approx((by_seed / 120, (by_post - (residuals**2).sum() / 87) / 120))


def test_equal_scores_are_no_change_however_the_seeds_differ():
    scores = np.random.default_rng(3).normal([[0], [5], [9]], size=(3, 20))
    found = difference(means(scores), means(scores), paired=False)
    assert (found.interval(0.05), found.p) == ((0, 0), 1)


def test_leaving_a_post_out_is_scoring_the_rest():
    counts = np.array([[1.0, 2], [4, 3], [2, 5]])
    assert Pooled(counts, lambda sums: sums[:, 0] / sums[:, 1]).left_out() == pytest.approx([6 / 8, 3 / 7, 1])
    assert Mean(np.array([1, np.nan, 2, 6])).left_out() == pytest.approx([4, 3, 3.5, 1.5])


@pytest.mark.parametrize("seeds", [1, 3])
def test_the_posts_of_a_dialogue_count_as_one(seeds):
    random, draws = np.random.default_rng(0), Draws(simulated.POSTS, 399, 0)
    found = np.array([simulated.in_dialogues(random, simulated.mean, seeds, draws) for _ in range(600)])
    by_dialogue, by_post = np.mean(found <= 0.05, 0)
    assert 0.02 <= by_dialogue <= 0.08 < by_post


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: Mean(np.array([1, np.nan, 2, 6, 3])[rows]),
        lambda rows: Pooled(np.arange(1.0, 11).reshape(5, 2)[rows], lambda sums: sums[:, 0] / sums[:, 1]),
        lambda rows: DistinctShare([list(["ab", "c", "ad", "ce", "f"][row]) for row in rows], np.full(len(rows), 2.0)),
        lambda rows: TopShare([["aabac"[row]] for row in rows], np.ones(len(rows))),
    ],
)
def test_leaving_a_dialogue_out_is_scoring_the_others(make):
    grouped = (whole := make([0, 1, 2, 3, 4])).by_dialogue([7, 3, 7, 3, 5])
    assert grouped.value == pytest.approx(whole.value)
    assert grouped.left_out() == pytest.approx([make(rows).value for rows in ([1, 3, 4], [0, 2, 4], [0, 1, 2, 3])])


def test_a_dialogue_is_known_by_its_first_turn():
    posts, contexts = ["甲", "丙", "丙", "戊"], [[], ["甲", "乙"], ["丁"], ["甲"]]
    first, second, other, third = dialogue_column(HeldOut(list("1234"), contexts, posts, [[]] * 4))["dialogue"]
    assert first == second == third != other
    assert dialogue_column(HeldOut(list("12"), [[], []], ["甲", "乙"], [[], []])) == {}
