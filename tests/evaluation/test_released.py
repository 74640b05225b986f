"""Reports and rating sheets that version 0.1 really wrote."""

import json
import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo

from cueword.core.files import fingerprint, read_json
from cueword.corpus.held_out import read_held_out
from cueword.evaluation.estimators import Mean
from cueword.evaluation.loading import load_metrics
from cueword.evaluation.ratings.keys import read_keys
from cueword.evaluation.ratings.reading import sheet_files
from cueword.evaluation.ratings.returns import read_returns
from cueword.evaluation.reports import read_descriptions, read_scores
from cueword.evaluation.signature import Pseudonyms, contents
from cueword.workspace.diff import diff
from tests.tiny_project import ROOT, run

RELEASED = ROOT / "tests/released/0.1"
REPORTS = RELEASED / "tiny/reports"
STORED = {system: beams["beam3"] for system, beams in read_json(REPORTS / "metrics.json").items()}


def scores(system):
    return read_scores((REPORTS / f"scores/{system}-beam3.tsv").read_text("utf-8"), 1)


@pytest.mark.parametrize("system", STORED)
def test_its_per_post_scores_add_up_to_the_numbers_that_it_reported(system, monkeypatch):
    monkeypatch.chdir(RELEASED)
    described, table = read_descriptions(read_json(REPORTS / "signature.json"), ""), scores(system)
    found = {
        name: (Mean(table[name].to_numpy()) if test == "mean" else load_metrics(name)[0].estimator(table)).value
        for name in STORED[system]
        if (test := described[name].test)
    }
    assert {"ssa", "bleu", "distinct_2", "mean_idf"} <= found.keys()
    assert found == pytest.approx({name: STORED[system][name] for name in found}, rel=1e-5, abs=1e-5)


def test_its_test_set_and_its_posts_keep_their_names():
    test = read_held_out(RELEASED / "tiny/pairs", "test")
    assert fingerprint(contents(test)) == read_json(REPORTS / "signature.json")["test_set"]
    assert sorted(Pseudonyms(test).posts) == scores("s2sa")["post"].tolist()


def test_its_sheets_give_the_ratings_that_it_reported():
    items = read_keys(RELEASED / "rating_keys")
    returns = read_returns(sheet_files(RELEASED / "ratings"), items)
    assert not returns.faults()
    ratings = returns.table().to_pandas().set_index(["rater", "post", "response"])
    for system, stored in STORED.items():
        own = ratings.loc[[(item.rater, item.post, item.response) for item in items.values() if system in item.systems]]
        for question in ("sensibleness", "specificity"):
            assert own[question].mean() == pytest.approx(stored[question], abs=1e-5)


def test_diff_opens_a_commit_of_it(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "tiny", tmp_path / "old"))
    run("git", "init")
    Repo.init().close()
    run("git", "add", "-A")
    run("git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false", "commit", "-m", "0.1")
    shutil.copy("reports/scores/cwdsv_diverse-beam3.tsv", "reports/scores/s2sa_mmi-beam3.tsv")
    swapped = {system: {"beam3": STORED["cwdsv_diverse" if system == "s2sa_mmi" else system]} for system in STORED}
    Path("reports/metrics.json").write_text(json.dumps(swapped))
    changes = diff("HEAD", "workspace", 0)["metrics"]
    assert len(changes) == sum(map(len, STORED.values()))
    assert {change["system"] for change in changes if change["verdict"] != "unchanged"} == {"s2sa_mmi"}
    for change in changes:
        assert change["delta"] == pytest.approx(change["after"] - change["before"], abs=1e-4)
