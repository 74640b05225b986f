"""The suite passes a sound table of responses, and names each fault."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from cueword.contracts.responses import check_responses
from cueword.contracts.suite import ContractError
from cueword.core.tables import write_table
from cueword.systems.bundle import open_bundle
from cueword.systems.responses import RESPONSES_SCHEMA, filled_columns
from cueword.text.vocabulary import UNK, Vocabulary
from tests.tiny_project import ROOT

BUNDLE = replace(open_bundle(ROOT / "tests/released/0.1/bundles/s2sa"), settings={"max_length": 4})
CONTINUES = Vocabulary.read(BUNDLE.folder).continues
HALF, WHOLE = int(np.flatnonzero(CONTINUES)[0]), int(np.flatnonzero(~CONTINUES)[-1])
SOUND = {"response": "好啊", "spans": ["好", "啊"], "ids": [HALF, WHOLE], "finished": True, "score": -1.5}


def check(tmp_path, *rows):
    rows = [{"post_id": post_id} | row for post_id, row in zip("ab", rows, strict=False)]
    write_table(path := tmp_path / "beam3.parquet", filled_columns(pa.Table.from_pylist(rows, RESPONSES_SCHEMA)))
    return check_responses("responses", path, ["a", "b"], BUNDLE)


def test_a_cut_off_response_may_end_on_half_a_word_and_a_system_of_text_may_say_nothing(tmp_path):
    assert check(tmp_path, SOUND, SOUND | {"ids": [HALF], "finished": False})[0]["rows"] == 2
    assert check(tmp_path, {"response": "好"}, {"response": ""})[0]["rows"] == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (None, "each held-out post has one response"),
        ({"post_id": "a"}, "in the order of their posts"),
        ({"response": "", "spans": []}, "no response is empty"),
        ({"ids": [WHOLE, UNK]}, "none is UNK"),
        ({"ids": [10**6]}, "every id is in the vocabulary"),
        ({"ids": [HALF]}, "half a word"),
        ({"spans": ["别"]}, "tokens spell the response"),
        ({"ids": [WHOLE] * 5}, "more than 4 tokens"),
        ({"score": np.nan}, "finite log-probability"),
        ({"score": 0.5}, "finite log-probability"),
    ],
)
def test_each_fault_is_named(tmp_path, fault, message):
    with pytest.raises(ContractError, match=message):
        check(tmp_path, SOUND, *([SOUND | fault] if fault else []))
