import pandas as pd
import pytest

from cueword.contracts.bertscore import check_bertscore
from cueword.contracts.suite import ContractError

SCORES = pd.DataFrame({"run": ["a", "a", "b", "b"], "post_id": ["p", "q"] * 2, "bertscore_l9": [0.5, 0, 1, 0.7]})


def check(scores):
    return check_bertscore(scores, ["bertscore_l9"], 2, ["p", "q"])


def test_sound_scores_pass():
    assert check(SCORES)[0]["rows"] == 4


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        (SCORES[:3], "a row for each"),
        (SCORES.assign(post_id=["p", "q", "p", "x"]), "every post is a held-out post"),
        (SCORES.assign(post_id=["p", "q", "p", "p"]), "scored twice"),
        (SCORES.assign(bertscore_l9=[0.5, 0, 1, 70]), "between -1 and 1"),
        (SCORES.assign(bertscore_l9=[0.5, 0, 1, float("nan")]), "no value is missing"),
    ],
)
def test_corrupted_scores_fail(scores, reason):
    with pytest.raises(ContractError, match=reason):
        check(scores)
