"""What `cueword score` concludes, where a reader of the responses would know the answer."""

import json
import random
from pathlib import Path

import pytest

import cueword
from tests.scoring.test_score import WORDS, lines, rows

pytestmark = pytest.mark.usefixtures("folder")

_random = random.Random(1)
POSTS = [f"How is number {number} today?" for number in range(100)]
REPLIES = [" ".join(_random.sample(WORDS, 6)) for _ in POSTS]
SYSTEMS = {"dull": ["I see."] * 100, "apt": [f"{reply} now" for reply in REPLIES]}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score(systems=SYSTEMS, metrics=("chrf",), context=lambda number: [], posts=100):
    records = [
        {"context": context(number), "post": POSTS[number], "references": [reply, f"{reply} then"]}
        for number, reply in enumerate(REPLIES[:posts])
    ]
    lines("test.jsonl", map(json.dumps, records))
    given = {name: said[:posts] if isinstance(said, list) else said for name, said in systems.items()}
    result = cueword.score("test.jsonl", given, out="out", metrics=metrics)
    return result, " ".join(str(result).split())


def test_a_hundred_posts_tell_a_plainly_better_file_apart():
    assert "apt is the best system on chrF" in score()[1]
    assert "| System | chrF |\n|:--|:--|\n| `dull` |" in Path("out/summary.md").read_text(encoding="utf-8")
    assert "too small to rank" in (said := score(posts=99)[1]) and "report.min_posts" in said


@pytest.mark.parametrize("greeting", [["Welcome."], ["Hello.", "Hello, how can I help?"]])
def test_dialogues_that_open_with_one_greeting_are_still_many(greeting):
    plain, greeted = (score(context=lambda n, first=first: [*first, f"It is {n // 2}."])[0] for first in ([], greeting))
    assert "apt is better" in str(greeted)
    expected = plain.significance["scores"]["apt"]["chrf"]
    assert greeted.significance["scores"]["apt"]["chrf"] == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("dialogues", [1, 4, 9])
def test_too_few_dialogues_neither_fail_a_metric_nor_pass_it_and_give_no_p_value(dialogues):
    said = score(context=lambda number: [f"It is {number % dialogues}.", "So", "Go on.", "Well"])[1]
    assert "p unchecked" in said and "not established echo (control)" in said and "Established" not in said


def test_a_metric_with_no_better_direction_shows_its_difference_and_ranks_nothing():
    said = score(metrics=["mean_length"])[1]
    assert "cannot be ranked" in said and "apt: Different on Mean length" in said and "lowest" not in said


def test_a_gain_in_variety_alone_is_not_left_to_read_as_a_win():
    said = score({"dull": ["0 0"] * 100, "noise": [f"{n} {n}1" for n in range(100)]}, ["chrf", "distinct_2"])[1]
    assert "noise: Better on Distinct-2 (+99.0). Not shown to differ on chrF." in said


def test_equal_files_have_no_leader():
    said = score({"one": SYSTEMS["apt"], "two": SYSTEMS["apt"]})[1]
    assert "one and two tie" in said and "±" not in said


def test_a_system_that_says_nothing_is_scored_and_is_worse():
    lines("blank.txt", [""] * 100)
    result, said = score({"apt": SYSTEMS["apt"], "file": "blank.txt", "list": [""] * 100})
    assert "file and list are worse" in said and result.metrics["file"] == result.metrics["list"] == {"chrf": 0.0}
    assert len(rows("out/scores/file.tsv")) == 100
    assert "100 of file&#39;s 100 responses are blank" in Path("out/index.html").read_text(encoding="utf-8")
