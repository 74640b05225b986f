from math import inf, nan

import pandas as pd
import pytest

from cueword.contracts.metrics import check_metrics, check_scores
from cueword.contracts.suite import ContractError
from cueword.evaluation.metrics import METRICS
from cueword.evaluation.runs import Run

HASHES = {"post": ["aB3-_xyz", "01234567"], "response": "ZZZZZZZZ", "one.ngrams": "ab-_1 CD234", "two.ngrams": ""}
SCORES = pd.DataFrame(HASHES | {"ssa": [1, nan], "idf.sum": [0.5, 1.5]})
RESULT = {"low": 0.1, "high": 0.3, "delta_low": -0.1, "delta_high": 0.1, "p": 0.2, "p_adjusted": 0.4}


def check(name, value, **changes):
    tests = {"scores": {"s": {"beam5": {name: RESULT | changes}}}}
    return check_metrics({"s": {"beam5": {name: value}}}, tests, {name: METRICS.load(name, "").bounds})


def test_sound_tables_pass():
    assert check_scores({Run("a"): SCORES, Run("b"): SCORES}, 2)[0]["rows"] == 4
    assert check("embedding_average", -0.2)[0]["rows"] == 1


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        (SCORES[:1], "a row for each"),
        (SCORES.assign(post="01234567"), "comes twice"),
        (SCORES.assign(**{"idf.sum": [1, nan]}), "finite number"),
        (SCORES.assign(text="带伞吧"), "finite number"),
        (SCORES.assign(**{"one.ngrams": "带 伞"}), "only as pseudonyms"),
    ],
)
def test_corrupted_scores_fail(scores, reason):
    with pytest.raises(ContractError, match=reason):
        check_scores({Run("a"): SCORES, Run("b"): scores}, 2)


@pytest.mark.parametrize(
    ("name", "value", "changes", "reason"),
    [
        ("bleu", 20.0, {}, r"within its range \(see bleu\)"),
        ("perplexity", inf, {}, "within its range"),
        ("perplexity", 0.5, {}, "within its range"),
        ("bleu", 0.2, {"delta_low": 0.2}, "from low to high"),
        ("bleu", 0.2, {"high": nan}, "from low to high"),
        ("bleu", 0.2, {"p": -0.1}, "between 0 and 1"),
        ("bleu", 0.2, {"p_adjusted": 0.1}, "below the plain one"),
    ],
)
def test_corrupted_metrics_fail(name, value, changes, reason):
    with pytest.raises(ContractError, match=reason):
        check(name, value, **changes)
