import shutil
from pathlib import Path

from cueword.core.files import read_json, write_json
from cueword.workspace.lineup import read_lineup
from tests.tiny_project import ROOT


def test_a_kept_bundle_runs_the_code_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/released/0.1/bundles/cwdsv_base", "data/bundles/old")
    write_json(Path("params.yaml"), {"models": {}, "systems": {"kept": {"bundle": "old"}}})
    assert "cueword.models.methods.cwdsv:CWDSV" in read_lineup().system_code("kept")

    file = Path("data/bundles/old/model/model.json")
    write_json(file, read_json(file) | {"kind": "plugins.mine:Method", "settings": {"backbone": "plugins.mine:Net"}})
    assert read_lineup().system_code("kept")[1:] == ["plugins.mine:Method", "plugins.mine:Net"]
