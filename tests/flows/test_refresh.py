import pytest
from dvc.repo import Repo

from pipelines.errors import FlowError
from pipelines.gate import Rejected
from pipelines.inbox import require_visible
from pipelines.project import Project
from pipelines.refresh import refresh
from tests.flows.toy import accepted_quality, commit, git, make_gated_project, make_project, measure_reports, write


def user_state(root):
    top = root.parent
    files = [root / "params.yaml", root / "notes.txt", top / ".git/index", top / ".git/HEAD"]
    untracked = git(root, "--no-optional-locks", "status", "--porcelain")
    return [path.read_bytes() for path in files], untracked, git(root, "rev-parse", "HEAD"), git(root, "stash", "list")


def test_new_data_is_accepted_until_small_losses_add_up(tmp_path, monkeypatch, server, artifact):
    measured = measure_reports(tmp_path / "measured", [80, 68, 56])
    root = make_gated_project(tmp_path / "top/project", measured, top=tmp_path / "top")
    monkeypatch.chdir(root)
    write(root, {".dvc/config.local": "[core]\nremote = store\n['remote \"store\"']\nurl = ../../../store\n"})
    write(root, {"notes.txt": "staged"})
    git(root, "add", "notes.txt")
    write(root, {"params.yaml": (root / "params.yaml").read_text().replace("quality: 80", "quality: 1")})
    write(root, {"data/extra/周一.tsv": "-12", "data/extra/copying.tsv.partial": "x"})
    before = user_state(root)

    # With no accepted run, the commit alone is built first, so even the first file is judged.
    assert refresh(return_state=True).name == "Accepted"
    assert accepted_quality(root) == 68
    assert git(root, "rev-list", "--count", "main..results") == "2"
    assert "Passed against the last accepted run" in artifact("gate")
    added = git(root, "-c", "core.quotepath=off", "diff", "--relative", "--name-only", "main", "results").split()
    assert {path for path in added if not path.startswith("reports/")} == {"dvc.lock", "data/extra/周一.tsv.dvc"}
    assert "reports/metrics.json" in added
    tip = git(root, "rev-parse", "results")
    assert refresh(return_state=True).name == "UpToDate"

    # The same small loss again passes against the last run, but not against the baseline.
    write(root, {"data/extra/tuesday/a.tsv": "-12"})
    with pytest.raises(Rejected, match=r"(?s)against the baseline .* bertscore_l9 of s2sa .*: tuesday\.") as caught:
        refresh()
    assert "against the last accepted run" not in str(caught.value)
    with pytest.raises(Rejected, match=r"(?s)nothing has changed since.*against the baseline"):
        refresh()
    assert (git(root, "rev-parse", "results"), accepted_quality(root)) == (tip, 68)
    assert user_state(root) == before

    # The remote has the accepted run, for a clone that shares no cache with this one.
    git(tmp_path, "clone", "--branch", "results", "top", "clone")
    with Repo(str(tmp_path / "clone/project"), config={"remote": {"store": {"url": str(tmp_path / "store")}}}) as repo:
        repo.pull(remote="store")
    assert (tmp_path / "clone/project/data/models/toy/quality").read_text() == "68"
    assert (tmp_path / "clone/project/data/extra/周一.tsv").read_text() == "-12"


@pytest.mark.parametrize(
    ("flows", "prepare", "message"),
    [
        ({}, lambda root: git(root, "switch", "--create", "results"), "results is checked out"),
        ({"baseline": "v9"}, commit, "flows.baseline: git knows no commit, branch or tag named v9"),
        ({}, lambda root: write(root, {"data/accepted/mine": ""}), "did not make that folder"),
        ({"shedule": ""}, commit, "flows.shedule: unknown key; did you mean schedule"),
    ],
)
def test_refusals_come_before_any_work(tmp_path, monkeypatch, server, flows, prepare, message):
    root = make_project(tmp_path, {"work": {"cmd": "exit 1"}}, {"flows": flows})
    monkeypatch.chdir(root)
    write(root, {"notes.txt": ""})
    prepare(root)
    with pytest.raises(FlowError, match=message):
        refresh()
    assert not (root / ".dvc/tmp/flows/refresh").exists()


def test_pointers_that_dvc_would_pass_over_are_refused(tmp_path):
    project = Project(make_project(tmp_path, {}))
    write(tmp_path, {"data/extra/a.tsv.dvc": {"outs": [{"path": "a.tsv"}]}})
    require_visible(project)
    write(tmp_path, {".gitignore": "/data/extra/**\n!*.dvc\n"})
    with pytest.raises(FlowError, match="does not see the pointers"):
        require_visible(project)
