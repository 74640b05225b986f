"""Training under the real torchrun, through the train stage."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from cueword.core.files import checksums, remove
from tests.flows.toy import until
from tests.tiny_project import editing_params, environment, run_stage
from tests.training.toy_workspace import PLUGIN, losses, make_workspace

WEIGHTS = Path("data/weights/toy")


def train_alone(root, model, monkeypatch):
    monkeypatch.chdir(make_workspace(root, {"toy": model}))
    for stage in ("labels", "train toy"):
        run_stage(root, f"stages.{stage}")
    WEIGHTS.rename("alone")
    remove(Path("data/resume"))
    with editing_params() as params:
        params["runtime"]["training_processes"] = 2


def launch():
    command = [sys.executable, "-m", "stages.train", "toy"]
    return psutil.Popen(command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")


def train_together():
    output, _ = (process := launch()).communicate()
    assert process.returncode == 0, output
    for loss in ("train_loss", "valid_loss"):
        assert losses(WEIGHTS, loss) == pytest.approx(losses("alone", loss), rel=1e-4)
    return output


def test_two_processes_give_the_loss_of_one_also_when_killed_and_resumed(tmp_path, monkeypatch):
    train_alone(tmp_path / "w", PLUGIN | {"backbone": "recurrent", "max_epochs": 6}, monkeypatch)
    train_together()
    unbroken = checksums(WEIGHTS)
    remove(Path("data/resume"))

    launcher = launch()
    until(lambda: launcher.poll() is not None or list(Path("data/resume").glob("train/*/*/checkpoint.safetensors")))
    workers = launcher.children()
    sockets = [each for process in (launcher, *workers) for each in process.net_connections()]
    workers[1].kill()
    assert len(workers) == 2 and {each.laddr.ip for each in sockets if each.status == "LISTEN"} <= {"127.0.0.1", "::1"}
    assert "Run again to go on from the checkpoint" in launcher.communicate()[0]

    assert train_together().count("resuming from the checkpoint") == 1
    assert checksums(WEIGHTS) == unbroken


def test_a_plug_in_backbone_may_have_unused_weights_and_fixed_tensors(tmp_path, monkeypatch):
    train_alone(tmp_path / "w", {"method": "s2sa", "backbone": PLUGIN["backbone"], "context_turns": 1}, monkeypatch)
    train_together()
    assert torch.equal(load_file(WEIGHTS / "weights.safetensors")["backbone.scale"], torch.tensor(0.7))


def test_two_processes_share_a_transformers_muon_steps_and_one_plan(tmp_path, monkeypatch):
    model = {"method": "cwdsv", "backbone": "transformer", "optimiser": "muon", "cooldown": 0.5, "minutes": 0.005}
    monkeypatch.chdir(make_workspace(tmp_path / "w", {"toy": model | {"learning_rate": 0.003}}))
    run_stage(Path(), "stages.labels")
    with editing_params() as params:
        params["runtime"]["training_processes"] = 2
    output, _ = (process := launch()).communicate()
    assert process.returncode == 0 and output.count("Commit plans/toy-") == 1, output
    together = losses(WEIGHTS)
    remove(Path("data/resume"))
    with editing_params() as params:
        params["runtime"]["training_processes"] = 1
    run_stage(Path(), "stages.train toy")
    assert losses(WEIGHTS) == pytest.approx(together, rel=1e-3)
