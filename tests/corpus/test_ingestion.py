import json
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import SPLITS, read_table
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.filtering import FilterSettings
from cueword.corpus.ingestion import select
from cueword.corpus.splitting import SplitSettings
from cueword.corpus.texts import Origin, collect, post_id
from stages import ingest

SPLIT = SplitSettings(test_posts=2, valid_posts=2, max_references=2)
UNFILTERED = {"duplicates": False, "max_characters": 0, "max_per_response": 0, "max_per_post": 0}


def threads(posts, replies=1, origin=Origin.FILES):
    return [(f"帖{post}", f"答{post}之{reply}", origin) for post in posts for reply in range(replies)]


def divide(pairs, split=SPLIT, **filters):
    corpus = collect(pairs, CleanSettings())
    selection = select(corpus, FilterSettings(**filters), split)
    return {name: [pairs[row] for row in rows] for name, rows in selection.rows.items()}, selection.account


def posts_of(pairs):
    return {post for post, *_ in pairs}


def test_posts_that_differ_only_in_punctuation_or_case_are_one():
    assert post_id("OK，走吧！") == post_id("ｏｋ走吧") != post_id("走吧")
    assert post_id("😀") != post_id("？？")


def test_posts_with_full_references_are_held_out_first():
    splits, account = divide(threads(range(20)) + threads("甲乙丙丁", replies=3))
    assert posts_of(splits["test"] + splits["valid"]) == {"帖甲", "帖乙", "帖丙", "帖丁"}
    assert account["splits"]["test"] == {"pairs": 4, "posts": 2}
    assert account["dropped"]["spare_reference"] == 4


def test_the_seed_chooses_the_posts_and_the_order_of_rows_does_not():
    pairs = threads(range(50))
    assert divide(pairs)[0]["test"] == divide(pairs[::-1])[0]["test"]
    assert divide(pairs)[0]["test"] != divide(pairs, SplitSettings(2, 2, 2, 2))[0]["test"]


def test_each_filter_counts_what_it_drops_and_can_be_switched_off():
    odd = [("问一", "图片评论"), ("问二", "短"), ("问三", "长" * 9), ("重复", "一样"), ("重 复", "一样")]
    odd += [(f"别的{at}", "哈哈") for at in range(3)] + [("热帖" + "！" * at, f"顶{at}") for at in range(4)]
    pairs = threads("甲", origin=Origin.TEST) + threads("乙", origin=Origin.VALID)
    pairs += [(*pair, Origin.FILES) for pair in odd]
    _, account = divide(pairs, min_characters=2, max_characters=8, max_per_response=2, max_per_post=2)
    expected = {"empty": 1, "too_short": 1, "too_long": 1, "duplicate": 1, "frequent_response": 1, "frequent_post": 2}
    assert +Counter(account["dropped"]) == expected
    assert account["edited"]["boilerplate"] == 1
    assert +Counter(divide(pairs, **UNFILTERED)[1]["dropped"]) == {"empty": 1}


def test_a_run_that_drops_most_of_its_input_stops():
    pairs = threads(range(10)) * 3
    with pytest.raises(CuewordError, match=r"20 of the 30 pairs .* filter\.duplicates"):
        divide(pairs)
    assert divide(pairs, max_dropped_share=1)[1]["kept"] == 10


def test_too_few_posts_are_refused():
    with pytest.raises(CuewordError, match=r"4 distinct posts, so split\.test_posts"):
        divide(threads(range(4)) + threads(range(4, 40), origin=Origin.EXTRA))


def test_given_splits_are_kept_and_their_overlap_is_reported():
    train, test = threads(range(10), origin=Origin.TRAIN), threads([0, 20, 21], origin=Origin.TEST)
    splits, account = divide(train + test + threads([20]) + threads([21], origin=Origin.EXTRA))
    assert sorted(splits["test"]) == test
    assert sorted(splits["train"] + splits["valid"]) == train
    assert account["overlap"] == {"train-valid": 0, "train-test": 1, "valid-test": 0}
    assert account["dropped"]["held_out_post"] == 2


ROWS = st.lists(st.tuples(st.integers(0, 14), st.sampled_from(["", "！"]), st.sampled_from(["好", "行", "不", ""])))


@settings(derandomize=True, deadline=None, database=None)
@given(ROWS, ROWS)
def test_no_pair_is_lost_no_post_leaks_and_extra_data_only_adds(raw_rows, extra_rows):
    raw = threads(range(5)) + [(f"帖{post}{mark}", reply, Origin.FILES) for post, mark, reply in raw_rows]
    extra = [(f"帖{post}{mark}", reply, Origin.EXTRA) for post, mark, reply in extra_rows]
    filters = {"max_per_response": 4, "max_per_post": 3, "max_dropped_share": 1}
    before, _ = divide(raw, **filters)
    after, account = divide(raw + extra, **filters)

    assert len(raw + extra) == sum(map(len, after.values())) + sum(account["dropped"].values())
    assert after | {"train": [pair for pair in after["train"] if pair[2] == Origin.FILES]} == before
    posts = {split: [post.rstrip("！") for post, *_ in pairs] for split, pairs in after.items()}
    assert len(set().union(*posts.values())) == sum(len(set(each)) for each in posts.values())
    assert len(list(groupby(posts["test"]))) == SPLIT.test_posts
    assert max(Counter(posts["train"]).values()) <= 3
    assert max(Counter(response for _, response, _ in after["train"]).values()) <= 4


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data/raw", "data/extra"):
        Path(folder).mkdir(parents=True)
    Path("params.yaml").write_text("format_version: 1", encoding="utf-8")


def test_the_stage_reads_the_starter_corpus_the_same_way_twice(project):
    ingest.main()
    first = checksums(Path("data"))
    ingest.main()
    assert checksums(Path("data")) == first
    assert read_json(Path("data/cleaning.json"))["splits"]["test"]["posts"] == 45


def test_the_stage_writes_prepared_text_with_one_wording_of_each_held_out_post(project):
    dialogues = {
        "train": [["下 雨 了 alink", "带伞\ud83d"]],
        "valid": [["饿了", "吃饭"]],
        "test": [["困了", "睡吧"], ["困了！", "喝茶"]],
    }
    Path("data/raw/a.json").write_text(json.dumps(dialogues), encoding="utf-8")
    Path("data/extra/b.tsv").write_text("困了。\t忍着\n渴了\t喝水\n", encoding="utf-8")
    Path("params.yaml").write_text("corpus: {files: ['*']}", encoding="utf-8")
    ingest.main()
    tables = [read_table(Path(f"data/pairs/{split}.parquet"), ["post", "response", "extra"]) for split in SPLITS]
    assert [[tuple(row.values()) for row in table.to_pylist()] for table in tables] == [
        [("下雨了", "带伞", False), ("渴了", "喝水", True)],
        [("饿了", "吃饭", False)],
        [("困了", "睡吧", False), ("困了", "喝茶", False)],
    ]
