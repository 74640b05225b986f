import pytest

from cueword.evaluation.scores import rounded
from cueword.evaluation.significance import correct


def test_holm_on_values_worked_out_on_paper():
    # In order: 0.005 x 5, 0.01 x 4, 0.011 x 3 (raised to the one before), 0.6 x 2 (capped), 0.7 x 1 (raised).
    tests = [("a", {"p": p}) for p in (0.011, 0.7, 0.005, 0.6, 0.01)]
    correct(tests)
    assert [result["p_adjusted"] for _, result in tests] == pytest.approx([0.04, 1, 0.025, 1, 0.04])


def test_each_family_is_corrected_alone():
    tests = [("a", {"p": 0.01}), ("b", {"p": 0.02}), ("a", {"p": 0.03})]
    correct(tests)
    assert [result["p_adjusted"] for _, result in tests] == [0.02, 0.02, 0.03]


def test_rounding_removes_noise_and_keeps_six_digits():
    assert [str(rounded(n)) for n in (-1e-17, 0.1 + 0.2, 2 / 3, 123456789)] == ["0.0", "0.3", "0.666667", "123457000.0"]
