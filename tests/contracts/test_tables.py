import numpy as np
import pytest

from cueword.contracts.suite import ContractError
from cueword.contracts.tables import check_function_words, check_pmi_table


def pmi_table(**changes):
    table = {"eligible": [2, 3], "row_starts": [0, 0, 0, 2, 3], "columns": [0, 1, 1], "pmi": [2.3, -2.3, 0.1]}
    return check_pmi_table({name: np.array(values) for name, values in (table | changes).items()}, 4, 10)


def function_words(function=(0, 1, 3), content=(2,)):
    return check_function_words({"function_words": np.array(function), "content_words": np.array(content, int)}, 4)


def test_sound_tables_pass():
    assert [entry["rows"] for entry in pmi_table() + function_words()] == [4, 4]


@pytest.mark.parametrize(
    ("check", "fault", "reason"),
    [
        (pmi_table, {"row_starts": [0, 0, 2, 3]}, "every token has a row"),
        (pmi_table, {"pmi": [0, 0, 2.4]}, "no PMI is above"),
        (pmi_table, {"pmi": [0, -np.inf, 0]}, "no PMI is below"),
        (pmi_table, {"pmi": [0, np.nan, 0]}, "no value is missing"),
        (pmi_table, {"columns": [0, 2, 1]}, "only eligible words"),
        (function_words, {"content": [2, 4]}, "every token is there"),
        (function_words, {"content": [2, 3]}, "not both"),
        (function_words, {"function": [0, 1]}, "a function word or a content word"),
        (function_words, {"function": [1, 3], "content": [0, 2]}, "EOS is a function word"),
        (function_words, {"function": [0, 1, 2, 3], "content": []}, "some token is a content word"),
    ],
)
def test_a_corrupted_table_fails(check, fault, reason):
    with pytest.raises(ContractError, match=reason):
        check(**fault)
