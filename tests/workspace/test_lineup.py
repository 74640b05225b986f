import shutil
from pathlib import Path

from dvc.repo import Repo

from cueword.core.files import read_json, write_json
from cueword.workspace.lineup import read_lineup
from tests.tiny_project import ROOT, editing_params, make_project, run_stage


def test_a_kept_bundle_runs_the_code_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/released/0.1/bundles/cwdsv_base", "data/bundles/old")
    write_json(Path("params.yaml"), {"models": {}, "systems": {"kept": {"bundle": "old"}}})
    assert "cueword.models.methods.cwdsv:CWDSV" in read_lineup().system_code("kept")

    file = Path("data/bundles/old/model/model.json")
    write_json(file, read_json(file) | {"kind": "plugins.mine:Method", "settings": {"backbone": "plugins.mine:Net"}})
    assert read_lineup().system_code("kept")[1:] == ["plugins.mine:Method", "plugins.mine:Net"]


def test_a_workspace_that_trains_nothing_has_all_that_its_stages_depend_on(tmp_path):
    root = make_project(tmp_path / "project")
    with editing_params(root) as params:
        params |= {"models": {}, "systems": {"retrieval": {"type": "retrieval"}}}
    run_stage(root, "stages.stamps")
    with Repo(str(root)) as repo:
        made = [Path(out.fs_path) for out in repo.index.outs]
        absent = [Path(dep.fs_path) for dep in repo.index.deps if not dep.exists]
    assert not [path for path in absent if not any(path.is_relative_to(out) or path in out.parents for out in made)]
