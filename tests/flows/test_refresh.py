import pytest
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.flows.gate import Rejected, Undecided
from cueword.flows.inbox import require_visible
from cueword.flows.project import Project
from cueword.flows.settings import FlowSettings
from pipelines.refresh import refresh
from tests.flows.toy import accepted_quality, commit, git, make_gated_project, make_project, write


def user_state(root):
    top = root.parent
    files = [root / "params.yaml", root / "notes.txt", top / ".git/index", top / ".git/HEAD"]
    untracked = git(root, "--no-optional-locks", "status", "--porcelain")
    return [path.read_bytes() for path in files], untracked, git(root, "rev-parse", "HEAD"), git(root, "stash", "list")


def test_new_data_is_accepted_until_small_losses_add_up(tmp_path, monkeypatch, measured, artifact):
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
    with pytest.raises(
        Rejected, match=r"(?s)against the baseline .* embedding_average of s2sa .*: tuesday\."
    ) as caught:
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


def test_an_undecided_run_waits_for_the_user(tmp_path, monkeypatch, measured, artifact):
    monkeypatch.chdir(root := make_gated_project(tmp_path, measured))
    write(root, {"data/extra/new.tsv": "-17"})
    with pytest.raises(Undecided, match=r"(?s)undecided.*embedding_average.*new\.tsv.*More test posts.*--accept"):
        refresh()
    assert "Undecided against the last accepted run" in artifact("gate")
    with pytest.raises(Undecided, match="nothing has changed since the gate left this run undecided"):
        refresh()
    assert accepted_quality(root) == 80
    refresh(accept=True)
    assert accepted_quality(root) == 63


def test_another_version_of_a_library_is_new(tmp_path, monkeypatch, server):
    stamps = {"cmd": f"cat '{tmp_path}'/site/*/METADATA > data/seen", "always_changed": True, "outs": ["data/seen"]}
    monkeypatch.chdir(root := make_project(tmp_path / "project", {"stamps": stamps}))
    monkeypatch.syspath_prepend(tmp_path / "site")
    write(tmp_path, {"site/deciding.dist-info/METADATA": "Name: deciding\nVersion: 1.0\n"})
    refresh()
    assert refresh(return_state=True).message == "Nothing is new."
    write(tmp_path, {"site/deciding.dist-info/METADATA": "Name: deciding\nVersion: 1.1\n"})
    with pytest.raises(CuewordError, match="has no reports/"):  # which the gate asks for
        refresh()
    assert "1.1" in (root / ".dvc/tmp/flows/refresh/data/seen").read_text()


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
    with pytest.raises(CuewordError, match=message):
        refresh()
    assert not (root / ".dvc/tmp/flows/refresh").exists()


def test_a_commit_for_another_version_is_not_built(tmp_path, monkeypatch, server):
    monkeypatch.chdir(make_project(tmp_path, {"work": {"cmd": "exit 1"}}))
    git(tmp_path, "rm", "--cached", ".cueword-version")
    git(tmp_path, "commit", "--message", "As 0.1 had it")
    with pytest.raises(CuewordError, match=r"as committed, this workspace is for cueword 0\.1.*commit that"):
        refresh()


def test_pointers_that_dvc_would_pass_over_are_refused(tmp_path):
    project = Project(make_project(tmp_path, {}), FlowSettings())
    write(tmp_path, {"data/extra/a.tsv.dvc": {"outs": [{"path": "a.tsv"}]}})
    require_visible(project)
    write(tmp_path, {".gitignore": "/data/extra/**\n!*.dvc\n"})
    with pytest.raises(CuewordError, match="does not see the pointers"):
        require_visible(project)
