"""dvc.yaml declares all that each stage reads."""

import shutil

import pytest

from cueword.core.files import checksums, write_json
from cueword.core.settings import read_params
from tests.tiny_project import ROOT, run_stage, stages_in_order

STAGES = read_params(ROOT / "dvc.yaml")["stages"]
# `decode` names a system's weights by what they were made from. A change to any of this changes the bundle.
THROUGH_THE_BUNDLE = ("data/ids", "data/labels"), ("network", "training", "vectors", "pmi", "function_words")


@pytest.fixture(scope="module")
def stages(finished_project):
    """The last stage of each group, which for `bundle` is MMI's, with its two models."""
    in_order = sorted(stages_in_order(finished_project), key=lambda stage: ("mmi" in stage.name, stage.name))
    return {stage.name.partition("@")[0]: stage for stage in in_order}


def declared_params(stage, params):
    """Any section that the stage does not declare is unreadable.

    `runtime` changes no result, and what the three tables decide reaches a stage through its stamp.
    """
    tables = ("models", "finetuned", "systems")
    declared = dict.fromkeys(params, "undeclared") | {key: params[key] for key in ("runtime", *tables)}
    for key in (key for dependency in stage.params for key in dependency.params or params):
        section = key.partition(".")[0]
        declared[section] = params[section]
    return declared


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"stamps", "check_params", "finetune"}))
def test_what_a_stage_declares_is_enough_to_give_the_same_bytes_again(
    finished_project, stages, tmp_path, monkeypatch, name
):
    stage, (paths, sections) = stages[name], THROUGH_THE_BUNDLE if name == "decode" else ((), ())
    for path in {dependency.def_path for dependency in stage.deps} - {"params.yaml"} | {"stages", *paths}:
        path = path.removesuffix("/own.sha256")  # which stands for its folder, less extra data
        copy(finished_project / path, tmp_path / path)
    params = read_params(finished_project / "params.yaml")
    write_json(tmp_path / "params.yaml", declared_params(stage, params) | {key: params[key] for key in sections})
    given = checksums(tmp_path)
    monkeypatch.setenv("GIT_DIR", str(finished_project / ".git"))  # the page names the commit
    monkeypatch.setenv("GIT_WORK_TREE", str(finished_project))
    run_stage(tmp_path, stage.cmd)

    def outputs(root):
        paths = tuple(f"{output.def_path}/" for output in stage.outs)
        return {path: digest for path, digest in checksums(root).items() if f"{path}/".startswith(paths)}

    assert outputs(tmp_path) == outputs(finished_project) != {}
    undeclared = checksums(tmp_path).items() - given.items() - outputs(tmp_path).items()
    assert [path for path, _ in undeclared if not path.startswith("data/resume/")] == []


def test_no_stage_lists_code_and_each_has_its_own_stamp(stages):
    for stage in (stage for name, stage in stages.items() if name != "stamps"):
        paths = {dependency.def_path for dependency in stage.deps} - {"params.yaml"}
        assert {path for path in paths if not path.startswith(("data/", "reports/"))} == set()
        assert [path for path in paths if path.startswith("data/stamps")] == [f"data/stamps/{stage.name}.json"]
