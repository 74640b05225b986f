import shutil
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import SPLITS, read_table
from cueword.corpus.held_out import read_held_out
from cueword.corpus.ingestion import OWN_CHECKSUM
from cueword.corpus.texts import text_key
from cueword.corpus.turns import MOST_CONTEXT_TURNS, read_examples
from stages import ingest
from tests.corpus.small_corpora import ingested, jsonl, tsv

PAIRS, RELEASED = Path("data/pairs"), Path(__file__).parents[1] / "released/0.1/tiny/pairs"
UNFILTERED = {"duplicates": False, "quotes": False, "max_characters": 0, "max_per_response": 0, "max_per_post": 0}
GIVEN = {"files": ["a.*"], "valid": ["valid.*"], "test": ["test.*"]}

properties = settings(derandomize=True, deadline=None, database=None, max_examples=60)
properties = settings(properties, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def threads(posts, replies=1):
    return [(f"帖{post}", f"答{post}之{reply}") for post in posts for reply in range(replies)]


def talks(names, turns=5):
    return [[f"谈{name}第{turn}句" for turn in range(turns)] for name in names]


def prefixes(dialogues):
    return [tuple(turns[:end]) for turns in dialogues for end in range(2, len(turns) + 1)]


def divide(pairs, **sections):
    return ingested({"raw/a.tsv": tsv(pairs)}, **sections)


def posts_of(examples):
    return {example[-2] for example in examples}


def test_posts_that_differ_only_in_punctuation_or_case_are_one():
    assert text_key("OK，走吧！") == text_key("ｏｋ走吧") != text_key("走吧")
    assert text_key("😀") != text_key("？？")


def test_posts_are_drawn_evenly_however_many_responses_they_have():
    pairs = threads(range(900)) + threads(range(900, 1000), replies=6)
    splits, account = divide(pairs, split={"test_posts": 300})
    popular = [post for post in posts_of(splits["test"]) if int(post[1:]) >= 900]
    assert 18 <= len(popular) <= 42  # 30 is expected, with a standard deviation of 4.4
    assert account["splits"]["test"] == {"posts": 300, "pairs": 300 + 3 * len(popular)}


def test_posts_with_several_references_are_held_out_first_on_request():
    pairs = threads(range(20)) + threads("甲乙丙丁", replies=3)
    splits, account = divide(pairs, split={"min_references": 2, "max_references": 2})
    assert posts_of(splits["test"] + splits["valid"]) == {"帖甲", "帖乙", "帖丙", "帖丁"}
    assert account["splits"]["test"] == {"pairs": 4, "posts": 2}
    assert account["dropped"]["spare_reference"] == 4


def test_the_seed_chooses_the_posts_and_the_order_of_rows_does_not():
    pairs = threads(range(50))
    assert divide(pairs)[0]["test"] == divide(pairs[::-1])[0]["test"]
    assert divide(pairs)[0]["test"] != divide(pairs, split={"seed": 2})[0]["test"]


def test_each_filter_counts_what_it_drops_and_can_be_switched_off():
    odd = [("问一", "图片评论"), ("问二", "短"), ("问三", "长" * 9), ("重复", "一样"), ("重复", "一样")]
    odd += [(f"别的{at}", "哈哈") for at in range(3)] + [("热帖" + "！" * at, f"顶{at}") for at in range(4)]
    odd += [("明天有雨记得带伞", "有雨，记得带伞！"), ("喝茶还是咖啡", "咖啡")]
    files = {"raw/a.tsv": tsv(odd), "raw/valid.tsv": tsv(threads("甲")), "raw/test.tsv": tsv(threads("乙"))}
    limits = {"min_characters": 2, "max_characters": 8, "max_per_response": 2, "max_per_post": 2}
    _, account = ingested(files, corpus=GIVEN, filter=limits | {"max_dropped_share": 1})
    once = dict.fromkeys(["empty", "too_short", "too_long", "quote", "duplicate", "frequent_response"], 1)
    assert +Counter(account["dropped"]) == once | {"frequent_post": 2}
    assert account["edited"]["boilerplate"] == 1
    assert +Counter(ingested(files, corpus=GIVEN, filter=UNFILTERED)[1]["dropped"]) == {"empty": 1}


def test_a_run_that_drops_most_of_its_input_stops():
    pairs = threads(range(10)) * 3
    with pytest.raises(CuewordError, match=r"20 of the 30 pairs .* filter\.duplicates"):
        divide(pairs)
    assert divide(pairs, filter={"max_dropped_share": 1})[1]["kept"] == 10


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (
            {"raw/a.tsv": tsv(threads(range(7))), "extra/b.tsv": tsv(threads(range(7, 40)))},
            r"7 distinct posts, so split",
        ),
        ({"raw/a.jsonl": jsonl(talks("甲", 40))}, "too few separate dialogues"),
        ({"raw/a.jsonl": jsonl(talks("甲乙", 40))}, "too few separate dialogues"),
        ({"raw/a.tsv": tsv([("How are you?", "Fine, thanks.")] * 9)}, "it is zh, but the corpus is English"),
    ],
)
def test_settings_that_cannot_fit_the_corpus_are_refused_with_the_cause(files, reason):
    with pytest.raises(CuewordError, match=reason):
        ingested(files)


def test_given_splits_are_kept_and_their_overlap_is_reported():
    train, test = threads(range(10)), threads([0, 20, 21])
    files = {"raw/train.tsv": train, "raw/test.tsv": test, "raw/a.tsv": threads([20]), "extra/b.tsv": threads([21])}
    corpus = {"files": ["a.tsv"], "train": ["train.tsv"], "test": ["test.tsv"]}
    splits, account = ingested({name: tsv(pairs) for name, pairs in files.items()}, corpus=corpus)
    assert splits["test"] == test
    assert sorted(splits["train"] + splits["valid"]) == train
    assert account["overlap"] == {"train-valid": 0, "train-test": 1, "valid-test": 0}
    assert account["dropped"]["held_out_post"] == 2


def test_a_given_test_set_is_scored_whole():
    test = [
        *threads("甲", replies=6),
        ("长" * 300, "好"),
        ("转发微博", "转发微博"),
        ("明天有雨记得带伞", "有雨记得带伞"),
    ]
    test += [("困了", "睡吧"), ("困了", "睡吧"), ("困了！", "喝茶")]
    files = {"raw/a.tsv": tsv(threads(range(9))), "raw/valid.tsv": tsv(threads("乙")), "raw/test.tsv": tsv(test)}
    assert ingested(files, validate=True, corpus=GIVEN)[0]["test"] == test
    assert list(map(len, read_held_out(PAIRS, "test").references)) == [6, 1, 1, 1, 2, 1]


@pytest.mark.parametrize("layout", ["dialogues", "records that repeat the history"])
def test_each_turn_is_stored_once_and_each_example_keeps_its_context(layout):
    dialogues = talks(range(12))
    records = [{"context": turns[:-2], "post": turns[-2], "response": turns[-1]} for turns in prefixes(dialogues)]
    files = {"raw/a.jsonl": jsonl(dialogues if layout == "dialogues" else records)}
    splits, _ = ingested(files, validate=True, split={"test_posts": 8, "valid_posts": 4})
    assert sorted(example for split in SPLITS for example in splits[split]) == sorted(prefixes(dialogues))
    stored = [text for split in SPLITS for text in read_table(PAIRS / f"{split}.parquet")["text"].to_pylist()]
    assert sorted(stored) == sorted(turn for turns in dialogues for turn in turns)


def test_a_long_dialogue_gives_each_example_its_latest_turns():
    files = {"raw/a.jsonl": jsonl(long := talks("甲", 130)), "raw/valid.tsv": tsv(threads("乙"))}
    splits, _ = ingested(files | {"raw/test.tsv": tsv(threads("丙"))}, corpus=GIVEN)
    assert splits["train"] == [turns[-MOST_CONTEXT_TURNS - 2 :] for turns in prefixes(long)]


def test_a_greeting_that_opens_every_dialogue_does_not_make_them_one():
    dialogues = [["你好", *turns] for turns in talks(range(30), 3)]
    splits, _ = ingested({"raw/a.jsonl": jsonl(dialogues)}, split={"test_posts": 9, "valid_posts": 8})
    spoken = [{example[1] for example in splits[split]} for split in SPLITS]
    assert list(map(len, spoken)) == [22, 4, 4] and len(set().union(*spoken)) == 30


@properties
@given(st.lists(st.integers(2, 7), min_size=12, max_size=25), st.integers(1, 5), st.booleans(), st.randoms())
def test_no_dialogue_is_in_two_splits(lengths, posts, as_records, random):
    dialogues = [talks([name], turns)[0] for name, turns in enumerate(lengths)] + talks("甲乙丙丁戊己庚辛", 2)
    records = prefixes(dialogues) if as_records else dialogues
    random.shuffle(records)
    if as_records:
        records = [{"context": turns[:-2], "post": turns[-2], "response": turns[-1]} for turns in records]
    splits, account = ingested({"raw/a.jsonl": jsonl(records)}, split={"test_posts": posts, "valid_posts": posts})
    names = [{example[0] for example in splits[split]} for split in SPLITS]
    assert len(set().union(*names)) == sum(map(len, names)) == len(dialogues)
    assert len(splits["test"]) == len(splits["valid"]) == posts
    assert account["kept"] + account["dropped"]["spare_turn"] == len(prefixes(dialogues))


@pytest.mark.parametrize("window", [2, 3])
def test_records_that_hold_only_the_last_turns_stay_with_their_dialogue(window):
    dialogues = [[f"{name}的第{at}句" for at in range(7)] for name in "甲乙丙丁戊己庚辛"]
    records = [{"context": turns[-window - 1 : -1], "response": turns[-1]} for turns in prefixes(dialogues)]
    splits, _ = ingested({"raw/a.jsonl": jsonl(records[::-1])}, split={"test_posts": 6, "valid_posts": 6})
    names = [{example[-1][0] for example in splits[split]} for split in SPLITS]
    assert list(map(len, names)) == [6, 1, 1] and len(set().union(*names)) == 8


TURNS = st.tuples(st.integers(0, 14), st.sampled_from(["", "！"])).map(lambda each: f"帖{each[0]}{each[1]}")
ROWS = st.lists(st.tuples(TURNS, st.sampled_from(["好", "行", "不", "转发微博"])))


@properties
@given(ROWS, ROWS, st.lists(st.lists(TURNS, min_size=3, max_size=4), max_size=4))
def test_no_pair_is_lost_no_post_leaks_and_extra_data_only_adds(raw, extra, extra_dialogues):
    raw = threads(range(8)) + raw
    filters = {"max_per_response": 4, "max_per_post": 3, "max_dropped_share": 1}
    before, _ = divide(raw, filter=filters)
    checksum = (PAIRS / OWN_CHECKSUM).read_text()
    more = {"extra/b.jsonl": jsonl([("帖九九", "新"), *extra, *extra_dialogues])}
    after, account = ingested({"raw/a.tsv": tsv(raw)} | more, filter=filters)

    read = len(raw) + 1 + len(extra) + len(prefixes(extra_dialogues))
    assert read == sum(map(len, after.values())) + sum(account["dropped"].values())
    own = [(*context, *pair) for context, *pair in read_examples(PAIRS, "train", extra=False)]
    assert after | {"train": own} == before and ("帖九九", "新") in after["train"]
    assert (PAIRS / OWN_CHECKSUM).read_text() == checksum
    posts = {split: [example[-2].rstrip("！") for example in examples] for split, examples in after.items()}
    assert len(set().union(*posts.values())) == sum(len(set(each)) for each in posts.values())
    assert len(list(groupby(posts["test"]))) == 2
    assert max(Counter(example[0].rstrip("！") for example in after["train"] if len(example) == 2).values()) <= 3
    assert max(Counter(example[-1] for example in after["train"]).values()) <= 4


def test_the_checksum_of_the_corpus_s_own_examples_follows_their_text_and_their_split():
    def checksum(last, seed):
        divide([*threads(range(20)), ("末", last)], split={"seed": seed})
        return (PAIRS / OWN_CHECKSUM).read_text()

    assert len({checksum("好。", 1), checksum("好！", 1), checksum("好。", 2)}) == 3


def test_the_held_out_posts_of_a_released_workspace_are_kept_with_their_ids_and_stay_out_of_training():
    old = {split: read_table(RELEASED / f"{split}.parquet").to_pylist() for split in SPLITS}
    pairs = {split: [(row["post"], row["response"]) for row in rows] for split, rows in old.items()}
    files = {"raw/a.tsv": tsv(sorted(pair for split in SPLITS for pair in pairs[split]))}
    sections = {"split": {"kept": True, "seed": 7}, "filter": {"max_per_response": 0}}
    with pytest.raises(CuewordError, match=r"split\.kept: there is no"):
        ingested(files, **sections | {"split": {"kept": True}})
    shutil.copytree(RELEASED, "data/held_out")
    splits, _ = ingested(files, validate=True, **sections)
    assert splits == pairs | {"train": sorted(pairs["train"])}
    assert read_held_out(PAIRS, "test").ids == list(dict.fromkeys(row["post_id"] for row in old["test"]))


def test_a_kept_post_is_known_although_the_cleaner_now_cuts_it_otherwise():
    """The released cleaner left the QQ number, and took 你去哪里 for part of the name."""
    raw = [("加我QQ482913576细聊", "不加"), ("@小明你去哪里，远吗", "不远"), ("@小明你去哪里，远吗", "很远")]
    unclean = dict.fromkeys(["phones", "mentions"], False)
    given = {"raw/test.tsv": tsv(raw[:1]), "raw/valid.tsv": tsv([("，远吗", "不远")]), "raw/a.tsv": tsv(threads("甲"))}
    kept, _ = ingested(given, corpus=GIVEN, clean=unclean)
    shutil.copytree(PAIRS, "data/held_out")
    splits, _ = divide(raw + threads(range(9)), split={"kept": True})
    assert splits == kept | {"train": threads(range(9))}


def test_the_stage_reads_the_starter_corpus_the_same_way_twice():
    for folder in ("data/raw", "data/extra"):
        Path(folder).mkdir(parents=True)
    Path("params.yaml").write_text("format_version: 2", encoding="utf-8")
    ingest.main()
    first = checksums(Path("data"))
    ingest.main()
    assert checksums(Path("data")) == first
    assert read_json(Path("data/cleaning.json"))["splits"]["test"]["posts"] == 45


def test_only_a_file_that_was_spaced_by_word_loses_its_spaces():
    written = [(f"今天好累 不想上班{at}", "Is 饺子 good? Yes, it is.") for at in range(9)]
    files = {
        "raw/a.tsv": tsv(written),
        "extra/b.tsv": tsv([("下雨 了 alink", "带 iPad Air 吧 ！"), ("好 冷", "多 穿")]),
    }
    splits, _ = ingested(files)
    examples = {example for split in SPLITS for example in splits[split]}
    assert examples == {*written, ("下雨了", "带iPad Air吧！"), ("好冷", "多穿")}
