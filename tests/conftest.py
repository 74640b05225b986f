import shutil
import signal

import pytest

# A run in the background inherits SIGINT as ignored, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory):
    """A tiny project with all six systems, after every stage has run. Tests only read it."""
    from tests.tiny_project import make_project, run_stage, stages_in_order

    root = make_project(tmp_path_factory.mktemp("finished") / "我的 项目")
    for stage in stages_in_order(root):
        run_stage(root, stage.cmd)
    return root


@pytest.fixture
def project(finished_project, tmp_path, monkeypatch):
    """A copy of that project's parameters and data, as the current folder."""
    root = tmp_path / "副本 一"
    shutil.copytree(finished_project / "data", root / "data")
    shutil.copy(finished_project / "params.yaml", root)
    monkeypatch.chdir(root)
    return root
