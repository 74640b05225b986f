import re

import pytest
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.flows.grids import summarise
from pipelines.sweep import sweep
from tests.flows.toy import GATED, PLAN, dvc_status, git, make_gated_project, make_project, write

SUM = "$((${width} * ${training.seeds[0]} + ${offset}))"
SCORE = "test ${width} -gt 0 && echo '{toy: {score: '" + SUM + "'}}' > m.yaml"


@pytest.fixture
def root(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    stages = {"score": {"cmd": SCORE, "outs": [{"m.yaml": {"cache": False}}]}}
    params = {"width": 1, "offset": 0, "training": {"seeds": [1]}, "scored_split": "test"}
    return make_project(tmp_path, stages, params, metrics=["m.yaml"])


def test_points_become_experiments_of_the_workspace_and_a_second_sweep_reuses_them(root, artifact):
    params = (root / "params.yaml").read_text().replace("offset: 0", "offset: 100")
    write(root, {"params.yaml": params, "corpus.tsv": "private", "plugins/新.py": ""})
    with pytest.raises(CuewordError, match="2 of 4 experiments failed"):
        sweep(["width=0,10"], seeds=[1, 3], metrics=["score"])
    assert "| width=10 | toy | 2 | 120 ± 14 |" in artifact("sweep")  # of 110 and 130
    with Repo() as repo:
        names = [name for name, _ in repo.experiments.ls()[git(root, "rev-parse", "HEAD")]]
    refs = git(root, "for-each-ref", "refs/exps")
    assert len(names) == 2
    assert all(name in artifact("sweep") for name in names)
    saved = git(root, "ls-tree", "-r", "-z", "--name-only", refs.split()[0]).split("\0")
    assert "plugins/新.py" in saved
    assert "corpus.tsv" not in saved
    assert (root / "params.yaml").read_text() == params
    assert git(root, "status", "--porcelain").split() == ["M", "params.yaml", "??", "corpus.tsv", "??", "plugins/"]

    assert "| width=10 | toy | 1 | 130 |" in sweep(["width=10"], seeds=[3], metrics=["score"])
    assert git(root, "for-each-ref", "refs/exps") == refs

    name = re.search("sweep-.{8}", artifact("sweep"))[0]
    with Repo() as repo:
        shown = {each.name for state in repo.experiments.show() for each in state.experiments or []}
        repo.experiments.apply(name)
    assert shown == set(names)
    assert "130" in (root / "m.yaml").read_text()
    assert dvc_status(root) == {}


def test_a_sweep_reads_the_data_that_dvc_repro_would_and_keeps_it_out_of_git(root):
    stage = {
        "cmd": "echo score: $(cat data/extra/*.tsv | wc -l) > m.yaml",
        "deps": ["data/extra"],
        "outs": [{"m.yaml": {"cache": False}}],
    }
    write(root, {"dvc.yaml": {"stages": {"score": stage}, "metrics": ["m.yaml"]}, "data/extra/added.tsv": "1\n"})
    with Repo() as repo:
        repo.add("data/extra/added.tsv")
    write(root, {".dvc/tmp/flows/sweep/.dvc/tmp/rwlock": ""})  # as when DVC is killed while it writes that
    for name, lines in [("周一.tsv", 1 + 2), ("added.tsv", 2 + 2)]:
        write(root, {f"data/extra/{name}": "1\n2\n"})
        assert f"| 1 | {lines} |" in sweep(seeds=[2], metrics=["score"])
    saved = git(root, "log", "--glob=refs/exps/*", "--format=", "--name-only", "--", "data/extra").split()
    assert set(saved) == {"data/extra/.gitkeep", "data/extra/added.tsv.dvc"}


def test_all_seeds_of_a_sweep_share_one_plan_which_is_the_users_if_there_is_one(root):
    command = PLAN + " && echo score: $(cat plans/toy.json) > m.yaml && echo ${training.seeds[0]}"
    stage = {"cmd": command, "outs": [{"m.yaml": {"cache": False}}]}
    write(root, {"dvc.yaml": {"stages": {"score": stage}, "metrics": ["m.yaml"]}})
    sweep(seeds=[1, 2], metrics=["score"])
    first, second = git(root, "for-each-ref", "--format=%(objectname)", "refs/exps").split()
    assert git(root, "show", f"{first}:plans/toy.json") == git(root, "show", f"{second}:plans/toy.json")
    write(root, {"plans/toy.json": "7"})
    assert "| 1 | 7 |" in sweep(seeds=[1], metrics=["score"])


def test_a_sweep_scores_the_validation_posts_unless_its_grid_says_otherwise(root):
    def scored(summary):
        name = re.search("sweep-.{8}", summary)[0]
        commit = git(root, "for-each-ref", "--format=%(objectname)", f"refs/exps/*/*/{name}")
        return re.search("scored_split: (.*)", git(root, "show", f"{commit}:params.yaml"))[1]

    assert scored(summary := sweep(seeds=[1], metrics=["score"])) == "valid"
    assert summary.endswith("Every experiment had scored_split=valid.")
    assert scored(summary := sweep(["scored_split=test"], seeds=[1], metrics=["score"])) == "test"
    assert "Every experiment" not in summary


@pytest.mark.parametrize(
    ("grid", "message"),
    [("widht=1,2", "cannot set widht=1"), ("width", "KEY=A,B"), ("training.seed=1,2", "--seed")],
)
def test_a_bad_grid_is_refused(root, grid, message):
    with pytest.raises(CuewordError, match=message):
        sweep([grid])
    assert not git(root, "for-each-ref", "refs/exps")


def test_a_sweep_ends_with_a_verdict_in_a_file(tmp_path, monkeypatch, measured, server):
    monkeypatch.chdir(root := make_gated_project(tmp_path / "project", measured, sweep_overrides=[], seed_key="+seed"))
    summary = sweep(["quality=56,80"], seeds=[1], metrics=[GATED])
    file = root / re.search(r"This is kept in (.*)\.\n", summary)[1]
    assert f"quality=80: better than quality=56 on {GATED} of s2sa beam5." in file.read_text(encoding="utf-8")
    assert [change["verdict"] for change in read_json(file.with_suffix(".json"))["metrics"]] == ["better"]
    assert not git(root, "status", "--porcelain") and "no_beam" not in summary  # as the controls have


def test_the_margin_covers_the_widest_spread():
    def runs(*values):
        return {f"run{value}": {"toy": {"score": value}} for value in values}

    results = {"a=1": runs(1, 2, 3), "a=<b>|": runs(10, 20, 30)}
    summary = summarise(results, ["score"], [])
    assert "| a=1 | toy | 3 | 2 ± 1 |" in summary
    assert r"| a=\<b\>\| | toy | 3 | 20 ± 10 |" in summary
    assert "score 28." in summary
    with pytest.raises(CuewordError, match=r"no experiment has scroe\. .* among score"):
        summarise(results, ["scroe"], [])
