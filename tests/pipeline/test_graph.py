"""dvc.yaml declares all that each stage reads, and dvc.lock agrees with it."""

import shutil

import pytest
from dvc.repo import Repo
from tests.pipeline.code_deps import imported_code

from cueword.core.files import checksums, write_json
from cueword.core.settings import read_params
from tests.tiny_project import ROOT, run_stage, stages_in_order

STAGES = read_params(ROOT / "dvc.yaml")["stages"]


def is_code(path):
    return path.startswith(("cueword/", "stages/"))


def test_each_stage_lists_exactly_the_code_that_it_imports():
    listed = {name: list(filter(is_code, stage.get("do", stage)["deps"])) for name, stage in STAGES.items()}
    assert listed == imported_code(), "run `python tests/pipeline/code_deps.py`"


@pytest.fixture(scope="module")
def stages(finished_project):
    """The last stage of each group, which for `bundle` is MMI's, with its two models."""
    in_order = sorted(stages_in_order(finished_project), key=lambda stage: ("mmi" in stage.name, stage.name))
    return {stage.name.partition("@")[0]: stage for stage in in_order}


def declared_params(stage, params):
    """Any section that the stage does not declare is unreadable. `runtime` changes no result."""
    declared = dict.fromkeys(params, "undeclared") | {"runtime": params["runtime"]}
    for key in (key for dependency in stage.params for key in dependency.params or params):
        section, _, entry = key.partition(".")
        declared[section] = {entry: params[section][entry]} if entry else params[section]
    return declared


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"check_params"}))
def test_what_a_stage_declares_is_enough_to_give_the_same_bytes_again(finished_project, stages, tmp_path, name):
    stage = stages[name]
    for path in {dependency.def_path for dependency in stage.deps} - {"params.yaml"}:
        if not is_code(path):
            copy(finished_project / path, tmp_path / path)
    write_json(tmp_path / "params.yaml", declared_params(stage, read_params(finished_project / "params.yaml")))
    given = checksums(tmp_path)
    run_stage(tmp_path, stage.cmd)

    def outputs(root):
        paths = tuple(f"{output.def_path}/" for output in stage.outs)
        return {path: digest for path, digest in checksums(root).items() if f"{path}/".startswith(paths)}

    assert outputs(tmp_path) == outputs(finished_project) != {}
    undeclared = checksums(tmp_path).items() - given.items() - outputs(tmp_path).items()
    assert [path for path, _ in undeclared if not path.startswith("data/resume/")] == []


@pytest.mark.skipif(not (ROOT / "dvc.lock").exists(), reason="the pipeline has not run here yet")
def test_the_lock_is_of_this_code_and_these_parameters():
    with Repo(str(ROOT)) as repo:
        stale = {
            (stage.name, dependency.def_path)
            for stage in repo.index.stages
            for dependency in stage.deps
            if (is_code(dependency.def_path) or dependency in stage.params) and dependency.status()
        }
    assert stale == set(), "run `dvc repro`, and commit dvc.lock and reports/"
