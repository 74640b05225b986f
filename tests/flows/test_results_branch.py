import shutil

import pytest

from cueword.core.errors import CuewordError
from cueword.flows.gate import Rejected
from cueword.workspace.editing import edit_params
from pipelines.refresh import refresh
from tests.flows.toy import PLAN, accepted_quality, commit, git, make_gated_project, make_project, running, until, write


def test_refresh_through_the_life_of_a_project(tmp_path, monkeypatch, measured, server):
    root = make_gated_project(tmp_path / "project", measured, download_retries=0)
    monkeypatch.chdir(root)

    def outcome(**options):
        return refresh(**options, return_state=True).name, accepted_quality(root)

    # Of two runs at once, one does the work, and the other then finds nothing new.
    with running(root, "-m", "pipelines", "refresh", PREFECT_API_URL=server) as other:
        until((root / ".dvc/tmp/flows/refresh").exists)
        assert outcome() == ("UpToDate", 80)
        assert other.wait() == 0
    assert git(root, "rev-list", "--count", "main..results") == "1"

    write(root, {"data/extra/good.tsv": "10", "data/extra/bad.tsv": "-70"})
    with pytest.raises(Rejected, match=r"(?s)against the last accepted run.*bad\.tsv, good\.tsv"):
        refresh()
    (root / "data/extra/bad.tsv").unlink()

    # A push that fails accepts nothing, and the next run tries again.
    write(tmp_path, {"store": "a file, where a folder must be"})
    write(root, {".dvc/config.local": f"[core]\nremote = store\n['remote \"store\"']\nurl = {tmp_path}/store\n"})
    with pytest.raises(CuewordError, match=r"`dvc pu(sh|ll)` failed"):
        refresh()
    assert accepted_quality(root) == 80
    (tmp_path / "store").unlink()
    assert outcome() == ("Accepted", 90)

    # Accepted data stays when its file goes, and a commit that changes no result is not recorded.
    (root / "data/extra/good.tsv").unlink()
    write(root, {"notes.txt": ""})
    commit(root)
    assert outcome() == ("UpToDate", 90)

    edit_params(root / "params.yaml", {"quality": 10})
    source = commit(root)
    with pytest.raises(Rejected, match=r"(?s)against the baseline.*against the last accepted run"):
        refresh()
    assert outcome(accept=True) == ("Accepted", 20)
    assert git(root, "rev-parse", "results^2") == source

    # Another clone continues the branch, with the remote's data, and against the new baseline.
    git(tmp_path, "clone", "project", "clone")
    shutil.copy(root / ".dvc/config.local", tmp_path / "clone/.dvc")
    monkeypatch.chdir(tmp_path / "clone")
    with pytest.raises(CuewordError, match=r"has nothing named god\.tsv"):
        refresh(drop=["god.tsv"])
    assert refresh(drop=["good.tsv"], return_state=True).name == "Accepted"
    assert accepted_quality(tmp_path / "clone") == 10
    assert git(tmp_path / "clone", "rev-parse", "results^") == git(root, "rev-parse", "results")


def test_an_accepted_run_holds_the_plan_that_it_followed_and_the_next_follows_it(tmp_path, monkeypatch, server):
    stage = {"cmd": PLAN + " && cp plans/toy.json data/steps${width}", "outs": ["data/steps${width}"]}
    monkeypatch.chdir(root := make_project(tmp_path, {"train": stage}, {"width": 1, "flows": {}}))
    refresh(accept=True)
    steps = git(root, "show", "results:plans/toy.json")
    shutil.rmtree(root / ".dvc/tmp/flows")  # as on another machine
    edit_params(root / "params.yaml", {"width": 2})
    commit(root)
    refresh(accept=True)
    assert git(root, "show", "results:plans/toy.json") == steps and "steps2" in git(root, "show", "results:dvc.lock")
