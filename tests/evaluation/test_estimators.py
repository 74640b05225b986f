from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from cueword.evaluation.estimators import Draws, Mean, Pooled
from cueword.evaluation.metrics.bleu import Bleu
from cueword.evaluation.metrics.diversity import DistinctShare, TopShare
from cueword.evaluation.metrics.internals import Perplexity
from cueword.evaluation.significance import paired_test

POSTS = 150
DRAWS = Draws(POSTS, 399, seed=1)


def pooled(metric, *columns):
    return Pooled(np.column_stack(columns), lambda sums: metric.combine(sums.T))


def distinct(responses):
    return DistinctShare(
        [sorted(set(words)) for words in responses], np.array([len(words) for words in responses], float)
    )


def top_share(responses):
    return TopShare([[response] for response in responses], np.ones(len(responses)))


# Simulated systems. `ease` belongs to the posts and so is shared; `edge` is a real advantage.
def simulate_mean(random, ease, edge):
    return Mean(ease + random.normal(0.05 * edge, 0.1, POSTS))


def simulate_perplexity(random, ease, edge):
    tokens = np.ceil(ease * 20)
    return pooled(Perplexity(), tokens * random.normal(5 - 0.25 * edge, 0.4, POSTS), tokens)


def simulate_bleu(random, ease, edge):
    length = random.integers(4, 12, POSTS)
    matches = [random.binomial(length - n, (0.3 + ease / 3 + edge / 8) ** (n + 1)) for n in range(4)]
    return pooled(Bleu(), length, np.ceil(4 + ease * 8), *matches, *(length - n for n in range(4)))


def simulate_distinct(random, ease, edge):
    words = random.zipf(1.3 - 0.1 * edge, (POSTS, 9)).tolist()
    return distinct([row[:length] for row, length in zip(words, 1 + random.binomial(8, ease), strict=True)])


def simulate_top_share(random, ease, edge):
    return top_share(random.zipf(1.2 + ease / 5 - 0.17 * edge).tolist())


@pytest.mark.parametrize(
    "simulate", [simulate_mean, simulate_perplexity, simulate_bleu, simulate_distinct, simulate_top_share]
)
def test_paired_tests_reject_about_one_equal_pair_in_twenty_and_find_a_planted_difference(simulate):
    random = np.random.default_rng(0)

    def rejected(edge):
        ease = random.random(POSTS)
        return simulate(random, ease, edge).against(simulate(random, ease, 0), DRAWS, 0.05)[1] <= 0.05

    assert 0.025 <= np.mean([rejected(0) for _ in range(400)]) <= 0.08
    assert np.mean([rejected(1) for _ in range(20)]) >= 0.85


def test_the_bootstrap_of_a_mean_agrees_with_students_t():
    random = np.random.default_rng(3)
    before = random.normal(size=800)
    after = before + random.normal(0.02, 0.3, 800)
    draws = Draws(800, 5000, seed=1)
    interval, p = Mean(after).against(Mean(before), draws, 0.05)
    student = stats.ttest_rel(after, before)
    assert p == pytest.approx(student.pvalue, abs=0.015)
    assert interval == pytest.approx(student.confidence_interval(), abs=0.002)
    assert Mean(after).interval(draws, 0.05) == pytest.approx(
        stats.ttest_1samp(after, 0).confidence_interval(), abs=0.005
    )


@pytest.mark.parametrize("posts", [1, 2, 5])
def test_a_handful_of_posts_is_never_significant(posts):
    assert Mean(np.ones(posts)).against(Mean(np.zeros(posts)), Draws(posts, 999, 1), 0.05)[1] > 0.05


@pytest.mark.parametrize("simulate", [simulate_mean, simulate_distinct, simulate_top_share])
def test_a_system_does_not_differ_from_itself(simulate):
    system = simulate(np.random.default_rng(0), np.full(POSTS, 0.5), 0)
    assert system.against(system, DRAWS, 0.05) == ((0, 0), 1)


@pytest.mark.parametrize("simulate", [simulate_distinct, simulate_top_share])
def test_jackknife_intervals_hold_their_own_estimate_and_usually_the_expected_value(simulate):
    random = np.random.default_rng(0)
    systems = [simulate(random, random.random(POSTS), 0) for _ in range(200)]
    values = np.array([system.value for system in systems])
    low, high = np.array([system.interval(DRAWS, 0.05) for system in systems]).T
    assert np.all((low < values) & (values < high))
    assert np.mean((low < values.mean()) & (values.mean() < high)) >= 0.92
    assert np.mean(high - low) < 1.5 * 2 * 1.96 * values.std()


def plain_distinct(responses):
    words = [word for response in responses for word in response]
    return len(set(words)) / len(words)


def plain_top_share(responses):
    return sum(count for _, count in Counter(responses).most_common(10)) / len(responses)


@pytest.mark.parametrize(("build", "plain"), [(distinct, plain_distinct), (top_share, plain_top_share)])
def test_values_jackknives_and_swap_tests_equal_brute_force(build, plain):
    shared = ["ab", "ab", "c", "c", "d", "e", "f", "gg", "h", "i", "j", "k"]
    ours = [*shared, "lm", "n", "opq", "r", "ab", "s", "tu", "v"]
    theirs = [*shared, "ab", "c", "ab", "d", "w", "ab", "c", "e"]
    for responses in (ours, theirs, ours[:4]):
        assert build(responses).value == pytest.approx(plain(responses))
        without = [plain(responses[:post] + responses[post + 1 :]) for post in range(len(responses))]
        assert build(responses).left_out() == pytest.approx(without)

    def swapped(swaps):
        pairs = [(b, a) if swap else (a, b) for a, b, swap in zip(ours, theirs, (0,) * 12 + swaps, strict=True)]
        return plain([a for a, _ in pairs]) - plain([b for _, b in pairs])

    deltas = np.abs([swapped(swaps) for swaps in product((0, 1), repeat=8)])
    p = build(ours).against(build(theirs), Draws(20, 20_000, 1), 0.05)[1]
    assert p == pytest.approx(np.mean(deltas >= deltas[0] - 1e-12), abs=0.01)


def test_responses_too_short_for_any_ngram_have_no_variety():
    nothing = distinct([[], [], []])
    assert (nothing.value, nothing.interval(Draws(3, 999, 1), 0.05)) == (0, (0, 0))
    assert distinct([["a"], [], []]).against(nothing, Draws(3, 999, 1), 0.05)[1] == 1


def test_the_interval_is_the_bootstrap_of_the_scored_posts_alone():
    scores = np.full(800, np.nan)
    scores[::8] = np.random.default_rng(0).integers(3, size=100) / 2
    expected = stats.bootstrap([scores[::8]], np.mean, method="percentile", rng=0).confidence_interval
    assert Mean(scores).interval(Draws(800, 2000, 1), 0.05) == pytest.approx(tuple(expected), abs=0.011)


def test_systems_are_compared_on_the_posts_that_both_have():
    nan = np.nan
    before, after = Mean(np.array([0, 0.5, 0.5, nan])), Mean(np.array([nan, 0.5, 0.5, 1]))
    assert paired_test(before, after, Draws(800, 2000, 1), 0.05) == {
        "delta": 0,
        "delta_low": 0,
        "delta_high": 0,
        "p": 1,
        "posts": 2,
    }
    assert paired_test(before, Mean(np.array([nan, nan, nan, 1])), Draws(800, 2000, 1), 0.05) == {}
