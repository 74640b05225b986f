import pyarrow as pa
import pytest

from cueword.contracts.pairs import check_pairs
from cueword.contracts.suite import ContractError
from cueword.core.tables import split_file, write_table
from cueword.corpus.ingestion import SCHEMA

ROWS = {"train": "ab", "valid": "c", "test": "dde"}  # a letter for each row's post


@pytest.fixture
def check(tmp_path):
    def check(split="", change=None, schema=SCHEMA, read=7, max_references=2, ready_made=(), **posts):
        for name, letters in (ROWS | posts).items():
            texts = sorted(set(letters))
            rows = [{"text": each, "previous": -1, "post_id": None, "extra": False} for each in texts]
            response = {"text": "好 ok", "extra": False}
            rows += [response | {"previous": texts.index(each), "post_id": each * 16} for each in letters]
            if name == split:
                rows[len(texts)] |= change  # the first response
            write_table(split_file(tmp_path, name), pa.Table.from_pylist(rows, schema))
        splits = {name: {"pairs": len(letters)} for name, letters in ROWS.items()}
        account = {"read": read, "kept": 6, "dropped": {"empty": 1}, "splits": splits}
        return check_pairs(tmp_path, account, max_references, ready_made)

    return check


def test_sound_tables_pass_and_given_splits_may_overlap(check):
    assert [entry["rows"] for entry in check()] == [2, 1, 3, 1]
    assert check(train="ad", ready_made={"train", "test"})


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"train": "a"}, "every kept pair is there"),
        ({"train": "ad"}, "no post is in two splits"),
        ({"valid": "e", "ready_made": {"train", "test"}}, "no post is in two splits"),
        ({"train": "da", "ready_made": ROWS, "split": "train", "change": {"extra": True}}, "in two splits"),
        ({"test": "ded"}, "adjacent"),
        ({"max_references": 1}, "at most 1 references"),
        ({"read": 8}, "pairs read equal"),
        ({"schema": SCHEMA.remove(3)}, "columns must be"),
        ({"split": "train", "change": {"post_id": "xyz"}}, "16 hex digits"),
        ({"split": "train", "change": {"text": ""}}, "no text is empty"),
        ({"split": "train", "change": {"text": "好\u3000的"}}, "stray whitespace"),
        ({"split": "train", "change": {"text": None}}, "no text is empty"),
        ({"split": "train", "change": {"previous": -1}}, "each has a post"),
        ({"split": "train", "change": {"previous": 2}}, "follows itself"),
        ({"split": "test", "change": {"previous": 1}}, "follow one post"),
        ({"split": "test", "change": {"extra": True}}, "extra data"),
    ],
)
def test_a_corrupted_table_fails(check, fault, reason):
    with pytest.raises(ContractError, match=reason):
        check(**fault)
