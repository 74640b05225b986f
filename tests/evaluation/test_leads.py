"""A leader is picked by its score, and a verdict needs the interval as well as p."""

import numpy as np
import pytest
from scipy.stats import norm

from cueword.evaluation.leads import correct_for_choice
from cueword.evaluation.verdicts import decide


def test_among_equal_systems_the_luckiest_is_seldom_called_better_than_any():
    """Holm's method over the rivals alone does so about one time in seven."""
    wrong = []
    for scores in np.random.default_rng(0).normal(size=(3000, 11)):
        best, *rest = sorted(scores, reverse=True)
        rivals = {str(at): {"p": p} for at, p in enumerate(2 * norm.sf((best - np.array(rest)) / 2**0.5))}
        correct_for_choice(rivals, rivals)
        wrong.append(any(test["p_adjusted"] <= 0.05 for test in rivals.values()))
    assert 0.02 < np.mean(wrong) <= 0.05


def test_the_last_rival_costs_nothing_and_controls_could_not_have_led():
    rivals = {"close": {"p": 0.04}, "far": {"p": 0.002}, "echo": {"p": 0.001}}
    correct_for_choice(rivals, ["leader", "close", "far"])
    assert [test["p_adjusted"] for test in rivals.values()] == [0.04, 0.006, 0.004]


@pytest.mark.parametrize(("low", "verdict"), [(-0.071, "not established"), (0.071, "better")])
def test_a_diff_calls_no_change_better_whose_interval_holds_zero(low, verdict):
    change = {"metric": "m", "better": "higher", "delta": 0.4, "delta_low": low, "delta_high": 0.876, "p": 0.01}
    decide([change], {}, {}, 0.05, 500, 300)
    assert change["verdict"] == verdict
