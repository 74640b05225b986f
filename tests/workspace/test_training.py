"""The labels and train stages, under real DVC."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import psutil
import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, remove
from cueword.core.runtime import RuntimeSettings
from cueword.training.checkpoint import training_lock
from cueword.workspace.lineup import read_lineup
from cueword.workspace.models import check_models
from tests.flows.toy import alive, until
from tests.tiny_project import editing_params, environment, run
from tests.training.toy_workspace import PLUGIN, losses, make_workspace, record, stale

MODELS = {"child": {"method": "s2sa", "init_from": "parent"}, "parent": {"method": "s2sa"}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with chdir(make_workspace(tmp_path_factory.mktemp("training") / "工作 区", MODELS)):
        for stage in ("stamps", "labels", "train@parent", "train@child"):
            record(stage)
        remove(Path("data/resume"))
        return Path.cwd()


@pytest.fixture(autouse=True)
def workspace(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "副本"))


def change(model, **keys):
    with editing_params() as params:
        params["models"].setdefault(model, {}).update(keys)


def starts_where_its_parent_ended():
    start = read_json(Path("data/weights/child/history.json"))[0]["valid_loss"]
    return start == pytest.approx(min(losses("data/weights/parent")), abs=1e-6)


def test_a_model_is_trained_again_from_its_changed_source_even_if_its_stage_comes_first(capsys):
    assert starts_where_its_parent_ended() and not stale()
    before = checksums(Path("data/weights/child"))
    change("parent", max_epochs=3)
    assert stale() == {"train@child", "train@parent"}
    record("train@child")
    record("train@parent")
    assert "parent: resuming from the checkpoint at main epoch 3, step 27" in capsys.readouterr().out
    assert starts_where_its_parent_ended() and checksums(Path("data/weights/child")) != before and not stale()


def test_a_source_that_is_current_is_not_trained_again(capsys):
    change("child", seed=2)
    assert stale() == {"train@child"}
    record("train@child")
    assert "parent" not in capsys.readouterr().out and starts_where_its_parent_ended()


def with_seeds(*seeds):
    with editing_params() as params:
        params["training"]["seeds"] = list(seeds)


def test_an_added_seed_alone_is_trained_and_starts_from_the_same_seed_of_its_source(capsys):
    before = {model: checksums(Path("data/weights", model)) for model in MODELS}
    with_seeds(1, 5)
    assert stale() == {"train@child", "train@parent"}
    for model in MODELS:  # the child first, and with no checkpoints, as after `dvc pull`
        remove(Path("data/weights", model))
        record(f"train@{model}")
    trained = {line.partition(":")[0] for line in capsys.readouterr().out.splitlines() if "valid_loss" in line}
    assert trained == {"child, seed 5", "parent, seed 5"} and not stale()
    for model in MODELS:
        assert before[model].items() < checksums(Path("data/weights", model)).items()
    start = read_json(Path("data/weights/child/seeds/5/history.json"))[0]["valid_loss"]
    assert start == pytest.approx(min(losses("data/weights/parent/seeds/5")), abs=1e-6)
    assert losses("data/weights/parent/seeds/5") != losses("data/weights/parent")

    fifth = checksums(Path("data/weights/parent/seeds/5"))
    remove(Path("data/resume"))
    with_seeds(5, 1)
    record("train@parent")
    assert "valid_loss" not in capsys.readouterr().out
    assert fifth.items() < checksums(Path("data/weights/parent")).items()


def test_a_plug_in_makes_no_other_model_stale():
    change("mine", **PLUGIN, attention_heads=4)
    with editing_params() as params:
        params["systems"]["mine"] = {"model": "mine"}
    record("stamps"), record("labels")
    assert stale() == {"train@mine"}
    record("train@mine")
    settings = read_json(Path("data/weights/mine/model.json"))["settings"]
    assert (settings["end_weight"], settings["attention_heads"]) == (2, 4) and not stale()
    backbone = Path("plugins/attention.py")
    backbone.write_text(backbone.read_text().replace("0.7", "0.8"))
    assert stale() == {"train@mine"}


def test_what_no_system_uses_is_not_built_and_needs_no_heavy_import():
    change("spare", method="s2sa_pmi")
    change("other", method="dvs2s", init_from="parent")
    for stage in (["stages.labels"], ["stages.train", "spare"]):
        imports = run(sys.executable, "-X", "importtime", "-m", *stage).stderr
        assert "cueword" in imports and not re.search(r"\| +(torch|great_expectations)$", imports, re.MULTILINE)
    assert {path.name for path in Path("data/labels").glob("*/*")} == {"labels.json"}
    assert [*checksums(Path("data/weights/spare"))] == ["unused.json"]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"init_from": "child"}, "in a circle"),
        ({"init_from": "parnet"}, "did you mean parent"),
        ({"hidden": 9}, "models.child.hidden: is 9, but 8 in parent"),
        ({"method": "cwdsv"}, "do not fit"),
        ({"method": "dvs2s", "init_from": None}, "starts from a trained model"),
        ({"context_turns": -1}, "models.child.context_turns: must be greater"),
        ({"backbone": "recurent"}, "did you mean recurrent"),
        ({"seeds": [1, 2]}, "models.parent.seeds: must list 2 or more, one for each seed of child"),
        ({"seeds": [1, 1]}, "models.child.seeds: must list different numbers"),
        ({"seeds": []}, "models.child.seeds: must list different numbers"),
        ({"seeds": 3}, "models.child.seeds: must be a valid array"),
        ({"seeds": [1], "seed": 2}, "models.child.seed: unknown key"),
        ({"end_weight": 2}, "models.child.end_weight: unknown key"),
        (PLUGIN | {"attention_heads": "2"}, "models.child.attention_heads: must be a valid integer"),
    ],
)
def test_a_model_that_cannot_be_trained_is_refused_before_any_work(keys, reason):
    change("child", **keys)
    with pytest.raises(CuewordError, match=reason):
        check_models(read_lineup(), RuntimeSettings("cpu"), None)


def test_training_ends_with_dvc_and_a_rerun_waits_for_any_other_and_repeats_no_row():
    change("parent", max_epochs=9999, patience=9999, decay=1.0)
    curve = Path("data/curves/parent/plots/metrics/main/valid_loss.tsv")
    remove(curve)
    with psutil.Popen(["dvc", "repro", "train@parent"], env=environment()) as dvc:
        try:
            until(lambda: curve.exists() and len(curve.read_text().splitlines()) > 4)
            started = dvc.children(recursive=True)
        finally:
            dvc.terminate()
    until(lambda: not any(alive(each.pid) for each in started))
    assert started and not Path("data/weights/parent").exists()

    change("parent", max_epochs=(epochs := len(curve.read_text().splitlines())))
    with training_lock(Path("data/resume/train/parent")):  # as a run that had survived would hold it
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        rerun = subprocess.Popen(["dvc", "repro", "train@parent"], env=environment(), **output)
        assert any("waiting for it to end" in line for line in rerun.stdout)
    assert "parent: resuming from the checkpoint" in rerun.stdout.read() and rerun.wait() == 0
    history = read_json(Path("data/weights/parent/history.json"))
    assert [each["epoch"] for each in history] == list(range(epochs + 1))
    rows = [f"{each['epoch']}\t{each['valid_loss']}" for each in history]
    assert curve.read_text().splitlines() == ["step\tvalid_loss", *rows]
