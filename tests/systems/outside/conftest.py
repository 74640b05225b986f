import shutil

import pytest

from tests.systems.outside.tiny_models import write_models
from tests.tiny_project import editing_params, make_project, run_stage


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    return write_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def ingested(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("outside") / "project")
    with editing_params(root) as params:
        params |= {"models": {}, "beams": [2, 3]}
        params["filter"]["max_per_response"] = 4
    run_stage(root, "stages.ingest")
    return root


@pytest.fixture
def workspace(ingested, tmp_path, monkeypatch):
    """One that has only its pairs, as the current folder."""
    monkeypatch.chdir(shutil.copytree(ingested, tmp_path / "我的 项目"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CUEWORD_ENDPOINTS", raising=False)
