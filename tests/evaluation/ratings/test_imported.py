"""Ratings made elsewhere: reading them, finding their responses, and correlating."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cueword.core.errors import CuewordError
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.ratings.correlation import correlations
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.imported import is_imported, read_ratings
from cueword.evaluation.ratings.matching import match_ratings
from cueword.evaluation.runs import Evaluation, Run

TEST = HeldOut(["1", "2", "3"], [[], ["Hi", "Cold"], ["Hot"]], ["It's raining", "Tea?", "Tea?"], [[], [], []])
OUTPUTS = {Run("a"): {"response": ["Take a coat", "Yes", "Yes"]}, Run("b"): {"response": ["Oh no", "Yes", "No"]}}
EVALUATION = Evaluation(Path(), "test", TEST, OUTPUTS)
COAT, OH = ("1", "Take a coat"), ("1", "Oh no")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def matched(*contents, name="r.csv", columns=()):
    paths = [Path(f"{number or ''}{name}") for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content, encoding="utf-8")
    return match_ratings(read_ratings(paths, columns), EVALUATION, {key: key for key in TEST.ids})


def records(*ratings):
    said = ({"post": "It's raining", "response": text} for text in ("Take a coat", "Oh no"))
    return "".join(json.dumps(each | given) + "\n" for each, given in zip(said, ratings, strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.jsonl", records({"set": "x", "turn": 9, "ratings": [4, 5]}, {"set": "x", "turn": 9, "ratings": [2]})),
        ("keyed.jsonl", records({"ratings": {"ann": 4, "bo": 5}}, {"ratings": {"ann": None, "bo": 2}})),
        ("objects.jsonl", records({"annotations": [{"worker": 7, "score": 4}, {"score": 5}]}, {"annotations": [2]})),
        ("columns.csv", "id,system,rater1,Rater 2,seconds\n1,a,4,5,31\n1,b,NA,2,12\n"),
        ("rows.csv", "system,post,worker_id,score\na,It's raining,1,4\nb,It's raining,1,2\na,It's raining,2,5\n"),
        ("cell.csv", "post,response,ratings\nIt's raining,Take a coat,\"[4, 5]\"\nIt's raining,Oh no,2\n"),
        ("commas.tsv", "post\tresponse\tscores\nIt's raining\tTake a coat\t4,5\nIt's raining\tOh no\t2\n"),
        (
            "tokenised.tsv",
            "model\tpost\tresponse\trating\nx\tit ’ s raining\ttake a coat\t4 5\ny\tit's raining\toh no\t2\n",
        ),
        ("decimal.csv", "id;system;r1;r2\n1;a;4,0;5,0\n1;b;;2,0\n"),
    ],
)
def test_raters_may_be_in_a_list_in_columns_or_in_rows(name, content):
    found = matched(content, name=name)
    assert (found.ratings, found.faults) == ({"rating": {COAT: [4, 5], OH: [2]}}, [])
    assert is_imported(Path(name))


def test_questions_stay_apart_and_so_do_files_on_different_scales():
    assert matched("id,system,fluency_1,fluency_2,Relevance\n1,a,-1,0.5,yes\n").ratings == {
        "fluency": {COAT: [-1, 0.5]},
        "relevance": {COAT: [1]},
    }
    assert list(matched("id,system,aspect,score\n1,a,Wit,1\n1,a,Tact,2\n").ratings) == ["wit", "tact"]
    assert list(matched("id,system,wit,tact,note\n1,a,1,2,fine\n").ratings) == ["wit", "tact"]
    assert matched("id,system,wit,score\n1,a,1,2\n", columns=["Wit"]).ratings == {"wit": {COAT: [1]}}
    five, four, hundred = (f"id,system,rating\n1,a,{top}\n" for top in (5, 4, 90))
    assert matched(five, four).ratings == {"rating": {COAT: [5, 4]}}
    assert matched(five, hundred).ratings == {"rating (r.csv)": {COAT: [5]}, "rating (1r.csv)": {COAT: [90]}}


def test_the_context_tells_posts_apart_and_what_matches_nothing_is_named():
    rows = [
        ("a", ["Cold"], "Tea?", "Yes"),  # raters saw the last turn only
        ("c", ["Hot"], "Tea?", "No"),  # another system's, but the same text
        ("a", [], "Snow?", "Yes"),
        ("a", [], "Hail?", "Yes"),
        ("a", ["Mild"], "Tea?", "Yes"),
        ("a", [], "It's raining", "An older response"),
        ("c", [], "It's raining", "Another response"),
        ("a", [], "Tea?", "Yes"),
    ]
    keys = ("system", "context", "post", "response")
    found = matched(json.dumps([dict(zip(keys, row, strict=True), rating=3) for row in rows]), name="r.json")
    assert found.ratings == {"rating": {("2", "Yes"): [3], ("3", "No"): [3]}}
    assert list(map(describe, found.faults)) == [
        "r.json, record 3–4: 2 rated rows are left out, since no scored post has this text or id",
        "r.json, record 5: 1 rated row is left out, since this post is scored only after other turns than these",
        "r.json, record 6: 1 rated row is left out, since no scored system gave this response to this post",
        "r.json, record 7: 1 rated row is left out, since no scored system has this name",
        "r.json, record 8: 1 rated row is left out, since several scored responses fit; add a column of ids, "
        "contexts or responses",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,system,rating\n1,a,4\n1,b,good\n", "line 3: rating is 'good'"),
        ("id,system,rating\n1,a,inf\n", "line 2: rating is 'inf'"),
        ("id,system,rating\n1,a,\n", "holds no rating"),
        ("id,system,note\n1,a,fine\n", "no column holds ratings"),
        ("system,rating\na,4\n", "names post or id"),
        ("4\n5\n", "need a header"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_by_name(content, message):
    with pytest.raises(CuewordError, match=f"r.csv.*{message}"):
        matched(content)


def test_correlations_are_scipys_and_so_are_their_intervals():
    random = np.random.default_rng(0)
    people = random.integers(1, 6, 200).astype(float)
    metric = np.round(people + random.normal(0, 2, 200))
    found = correlations(metric, people, list(map(str, range(200))), 0.05, 1)
    for name, function in (("spearman", stats.spearmanr), ("pearson", stats.pearsonr)):
        options = {"paired": True, "vectorized": False, "n_resamples": 1000, "method": "percentile", "rng": random}
        ends = stats.bootstrap((metric, people), lambda x, y, f=function: f(x, y)[0], **options).confidence_interval
        assert found[name][0] == pytest.approx(function(metric, people)[0])
        assert found[name][1:] == pytest.approx(tuple(ends), abs=0.02)


def test_copies_within_a_dialogue_do_not_narrow_the_interval():
    (metric, people), names = np.random.default_rng(0).normal(size=(2, 40)), list(map(str, range(40)))
    once, often = (correlations(np.tile(metric, n), np.tile(people, n), names * n, 0.05, 1) for n in (1, 5))
    assert often["spearman"] == pytest.approx(once["spearman"])
    assert correlations(metric, np.ones(40), names, 0.05, 1) == correlations(metric, people, ["1"] * 40, 0.05, 1) == {}
