import os
from pathlib import Path

import pytest

from cueword.core.errors import CuewordError
from cueword.workspace.init import init
from tests.tiny_project import run


def test_it_commits_a_project_in_the_current_folder_though_git_knows_no_user(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    (config := tmp_path / "config").write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    init(Path())

    assert run("git", "log", "--format=%an").stdout == "cueword init\n"
    assert run("git", "status", "--porcelain", "--ignored").stdout == ""
    tracked = set(run("git", "ls-files").stdout.split())
    assert {"dvc.yaml", ".dvc/config", ".cueword-version", "stages/train.py", "data/raw/.gitkeep"} <= tracked
    assert {name.partition("/")[0] for name in tracked if "/" in name} == {
        *(".dvc", "data", "pipelines", "plugins", "stages")
    }


@pytest.mark.parametrize("target", [".", "notes.txt"])
def test_it_writes_over_nothing(tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(CuewordError, match="is not an empty folder"):
        init(tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
