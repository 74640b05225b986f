import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import torch
from dvc.repo import Repo

from cueword.cli.worker import decode
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, remove
from cueword.core.tables import read_table
from cueword.training.batches import read_posts
from cueword.workspace.jobs import export_job, import_job
from tests.tiny_project import editing_params, run

ABSENT = ["dvc", "dvclive", "great_expectations", "pandas", "pydantic", "ruamel", "regex", "tqdm", "typer"]
BARE_WORKER = f"""
import runpy, sys
from importlib.machinery import PathFinder

class Bare(PathFinder):
    @classmethod
    def find_spec(cls, name, *others):
        return None if name in {ABSENT} else super().find_spec(name, *others)

sys.meta_path[sys.meta_path.index(PathFinder)] = Bare
runpy.run_module("cueword.app.worker", run_name="__main__")
"""
MODEL, STAGE = "cwdsv_base", "train@cwdsv_base"
WEIGHTS = Path("data/weights") / MODEL


def worker(job, *arguments):
    return run(sys.executable, "-c", BARE_WORKER, *arguments, "--device", "cpu", cwd=job, PYTHONPATH="").stdout


@pytest.fixture(scope="module")
def exported(finished_project, tmp_path_factory):
    """A project whose data DVC knows to be current, and a job from it, trained in two sittings."""
    root = shutil.copytree(finished_project, tmp_path_factory.mktemp("jobs") / "project")
    with chdir(root):
        with Repo() as repo:
            repo.commit(STAGE, with_deps=True, force=True)
        export_job(MODEL, Path("job"))
    assert "Time is up" in worker(root / "job", "train", "--minutes", "0")
    assert "Training has finished" in worker(root / "job", "train", "--minutes", "5")
    return root


@pytest.fixture
def job(exported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(exported, tmp_path / "project"))
    return Path("job")


def test_a_bare_machine_trains_and_decodes_as_the_pipeline_does(job):
    histories = (read_json(folder / "history.json") for folder in (job / "weights", WEIGHTS))
    losses, expected = ([record["valid_loss"] for record in history] for history in histories)
    assert losses == pytest.approx(expected, rel=1e-4)  # the threads may differ in number
    worker(job, "decode", "--minutes", "5")
    found = [json.loads(line) for line in (job / "responses.jsonl").read_text(encoding="utf-8").splitlines()]
    decoded = read_table(Path(f"data/responses/{MODEL}-beam3.parquet"), ["post_id", "ids"]).to_pylist()
    assert [{key: row[key] for key in ("post_id", "ids")} for row in found] == decoded
    assert "job/" not in run("git", "status", "--porcelain").stdout


def test_a_job_decodes_the_split_that_is_scored(job):
    with editing_params() as params:
        params["scored_split"] = "valid"
    export_job(MODEL, tuning := Path("tuning"))
    shutil.copytree(job / "weights", tuning / "weights")
    decode(tuning, torch.device("cpu"), 300, beam=1)
    found = [json.loads(line) for line in (tuning / "responses.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [row["post_id"] for row in found] == list(read_posts(Path("data/ids/valid.parquet")))


def test_imported_weights_leave_their_stage_up_to_date(job):
    for path in (WEIGHTS, Path("data/curves") / MODEL):
        remove(path)
    with Repo() as repo:
        assert STAGE in repo.status(STAGE)
    import_job(job)
    with Repo() as repo:
        assert repo.status(STAGE) == {}
    assert checksums(WEIGHTS) == checksums(job / "weights")


@pytest.mark.parametrize("change", [{"seed": 2}, {"max_epochs": 3}])
def test_weights_trained_with_other_parameters_are_not_imported(job, change):
    with editing_params() as params:
        params["training"] |= change
    with pytest.raises(CuewordError, match="have changed since job was exported"):
        import_job(job)


def test_weights_trained_by_other_code_are_not_imported(job):
    (job / "cueword/models/cells.py").write_text("# an earlier version")
    with pytest.raises(CuewordError, match=r"the code that trains .* has changed"):
        import_job(job)


def test_weights_that_were_cut_short_replace_nothing(job):
    before, file = checksums(WEIGHTS), job / "weights/weights.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(CuewordError, match="weights is damaged"):
        import_job(job)
    assert checksums(WEIGHTS) == before


def test_a_job_takes_the_projects_own_code_and_only_current_data(job):
    Path("cueword/models/mine.py").touch()
    with editing_params() as params:
        params["training"]["seed"] = 2
    export_job(MODEL, Path("second"))
    assert Path("second/cueword/models/mine.py").exists()

    with editing_params() as params:
        params["bpe"]["merges"] = 9
    with pytest.raises(CuewordError, match=r"not up to date \(bpe\). Run `dvc repro data/ids"):
        export_job(MODEL, Path("third"))
