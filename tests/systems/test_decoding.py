from pathlib import Path

import pytest

from cueword.core.tables import read_table
from cueword.search.beam import Hypothesis
from cueword.systems import decoding
from cueword.systems.bundle import open_bundle
from cueword.systems.responses import response_row
from cueword.training.batches import read_posts
from tests.text.word_tables import build_ids, column


def test_an_interrupted_run_decodes_only_the_shards_that_are_missing(project, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "SHARD_POSTS", 3)
    bundle = open_bundle(Path("data/models/cwdsv_base").resolve())
    posts = read_posts(Path("data/ids/test.parquet"))
    with pytest.raises(IndexError):  # the second shard has an id that no model knows
        decoding.decode_posts(bundle, posts | {list(posts)[3]: [10**6]}, 3, "cpu", tmp_path, map)

    resumed = decoding.decode_posts(bundle, posts | {list(posts)[2]: [10**6]}, 3, "cpu", tmp_path, map)
    whole = read_table(Path("data/responses/cwdsv_base-beam3.parquet"))
    assert resumed.drop_columns("score").to_pylist() == whole.drop_columns("score").to_pylist()


def test_spans_give_each_token_its_part_of_a_spaced_response(tmp_path):
    vocabulary = build_ids(tmp_path, [(["a"], ["Hi", ", ", "me", "too", ". "])], merges=0)
    ids = column(tmp_path, "ids/train", "response")[0]
    row = response_row(Hypothesis(ids, [], [], -1.0, -1.0, True), vocabulary)
    assert (row["response"], "|".join(row["spans"])) == ("Hi, me too.", "H|i|,|| m|e| t|o|o|.|")
