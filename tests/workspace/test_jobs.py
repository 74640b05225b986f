"""A job of a model whose method and backbone are both plug-ins, and which reads a turn of context."""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from cueword.cli.worker import decode, train
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, remove, write_json
from cueword.models.storage import load_model
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.workspace.jobs import export_job, import_job
from tests import toys
from tests.tiny_project import editing_params, run
from tests.training.toy_workspace import PLUGIN, SIZE, losses, make_workspace, record, stale

ABSENT = ["dvc", "great_expectations", "pandas", "pydantic", "ruamel", "regex", "tqdm", "typer"]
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
WEIGHTS = Path("data/weights/toy")


def worker(job, *arguments):
    return run(sys.executable, "-c", BARE_WORKER, *arguments, "--device", "cpu", cwd=job, PYTHONPATH="").stdout


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A finished workspace, and a job from it that was trained in two runs."""
    toy = PLUGIN | {"context_turns": 1}
    with chdir(make_workspace(tmp_path_factory.mktemp("jobs") / "工作 区", {"toy": toy})):
        for stage in ("stamps", "labels", "train@toy"):
            record(stage)
        export_job("toy", Path("job"))
        assert "Time is up" in worker("job", "train", "--minutes", "0")
        shutil.copytree("job/weights", "unfinished")
        assert "resuming" in (output := worker("job", "train", "--minutes", "5")) and "has finished" in output
        return Path.cwd()


@pytest.fixture
def job(exported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(exported, tmp_path / "project"))
    return Path("job")


def responses(job):
    return [json.loads(line) for line in (job / "responses.jsonl").read_text(encoding="utf-8").splitlines()]


def test_a_bare_machine_trains_and_decodes_as_the_workspace_does(job):
    assert losses(job / "weights") == pytest.approx(losses(WEIGHTS), rel=1e-4)  # the threads may differ in number
    worker(job, "decode", "--minutes", "5")
    respond = Responder(load_model(WEIGHTS, toys.CPU), toys.vocabulary(SIZE), SearchSettings(beam=3, max_length=8))
    expected = [best for best, *_ in respond([[*post[::-1], 0, *post] for post in toys.texts(57, SIZE, 6)[:5]])]
    assert [row["ids"] for row in responses(job)] == [best.ids for best in expected]
    assert [row["score"] for row in responses(job)] == pytest.approx([best.score for best in expected], abs=1e-4)
    assert "job/" not in run("git", "status", "--porcelain").stdout


def test_a_job_decodes_the_split_that_is_scored_and_can_discount_openings(job):
    with editing_params() as params:
        params["scored_split"], params["search"]["opening_discount"] = "valid", 0.5
    export_job("toy", tuning := Path("tuning"))
    shutil.copytree(job / "weights", tuning / "weights")
    decode(tuning, toys.CPU, 300, beam=1)
    assert [row["post_id"] for row in responses(tuning)] == [f"p{number}" for number in range(20)]


def test_imported_weights_leave_their_stage_up_to_date(job):
    for path in (WEIGHTS, curves := Path("data/curves/toy")):
        remove(path)
    assert stale() == {"train@toy"}
    import_job(job)
    assert not stale() and checksums(WEIGHTS) == checksums(job / "weights")
    assert read_json(curves / "metrics.json")["main"]["valid_loss"] == losses(WEIGHTS)[-1]


def test_each_seed_can_be_trained_elsewhere(job, capsys):
    first = checksums(WEIGHTS)
    with editing_params() as params:
        params["training"]["seeds"] = [1, 2, 3]
    for seed in (2, 3):
        export_job("toy", other := Path(f"job{seed}"), seed)
        train(other, "cpu", 300, None)
        import_job(other)
        assert stale() == ({"train@toy"} if seed == 2 else set())
    assert "Next: import seed 3" in capsys.readouterr().out and first.items() < checksums(WEIGHTS).items()
    assert checksums(WEIGHTS / "seeds/2") == checksums(Path("job2/weights")) != first
    with pytest.raises(CuewordError, match="4 is not among the seeds of toy"):
        export_job("toy", Path("job4"), 4)


def refuses(job, reason):
    before = checksums(WEIGHTS)
    with pytest.raises(CuewordError, match=reason):
        import_job(job)
    assert checksums(WEIGHTS) == before


def test_weights_whose_time_ran_out_are_not_recorded_as_finished(job):
    shutil.copytree("unfinished", job / "weights", dirs_exist_ok=True)
    refuses(job, "time ran out before toy had finished")


def test_a_job_that_is_ended_early_is_imported_under_that_limit_alone(job):
    train(job, "cpu", 300, max_epochs=1)
    refuses(job, "trained with other parameters")
    with editing_params() as params:
        params["models"]["toy"]["max_epochs"] = 1
    import_job(job)
    assert len(losses(WEIGHTS)) == 1 and not stale()


def test_the_steps_that_fit_the_other_machines_minutes_come_back_and_go_out_again(job):
    with editing_params() as params:
        params["models"]["toy"] = {"method": "s2sa", "backbone": "transformer", "minutes": 0.005, "cooldown": 0.5}
        params["training"]["patience"] = 1000
    record("stamps")
    record("labels")
    export_job("toy", Path("timed"))
    with chdir("timed"):
        train(Path(), "cpu", 300, None)
    theirs = Path("timed/plans").rename("theirs")  # only the weights are copied back
    import_job(Path("timed"))
    export_job("toy", Path("again"))
    assert checksums(theirs) == checksums(Path("plans")) == checksums(Path("again/plans")) != {}

    (plan,) = Path("plans").iterdir()
    write_json(plan, read_json(plan) | {"steps": (steps := read_json(plan)["steps"] + 9)})
    refuses(Path("timed"), f"has {steps} for every seed")
    record("train@toy")  # and the imported weights are no longer those of the plan
    assert read_json(WEIGHTS / "history.json")[-1]["step"] == steps


def test_weights_trained_by_other_code_are_not_imported(job):
    backbone = Path("plugins/attention.py")
    backbone.write_text(backbone.read_text().replace("0.7", "0.8"))
    refuses(job, "trained with other code")


def test_weights_that_were_cut_short_replace_nothing(job):
    file = job / "weights/weights.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    refuses(job, "weights is damaged")


def test_a_job_of_the_released_version_says_what_to_do(job):
    write_json(job / "job.json", {"model": "toy", "recipe": {"kind": "cwdsv"}})
    refuses(job, "a job of cueword 0.1")


def test_only_current_data_is_exported_or_trained_on(job):
    toys.write_embeddings(Path("data/embeddings"), ids=(4, 5))
    refuses(job, "trained with other data")
    with editing_params() as params:
        params["pmi"]["min_df"] = 9
    with pytest.raises(CuewordError, match=r"not up to date \(labels\). Run `dvc repro labels"):
        export_job("toy", Path("second"))
