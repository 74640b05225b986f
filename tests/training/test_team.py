"""Training under the real torchrun, through the train stage."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from cueword.core.files import remove
from cueword.workspace.configure import edit_params
from cueword.workspace.init import init
from tests import toys


def train(model, processes):
    edit_params(Path("params.yaml"), {"runtime": {"training_processes": processes, "checkpoint_seconds": 0}})
    command = [sys.executable, "-m", "stages.train", model]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")


def result(process, model):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    folder = Path("data/weights") / model
    found = json.loads((folder / "history.json").read_text()), load_file(folder / "weights.safetensors")
    remove(Path("data/resume"))
    return found


@pytest.fixture(autouse=True)
def ids_only(tmp_path, monkeypatch):
    """Batches of an odd size, and a last one of a single pair, which leaves one process with nothing."""
    init(tmp_path)
    monkeypatch.chdir(tmp_path)
    posts, responses = toys.texts(57, 40, 6), toys.texts(57, 40, 6, seed=1)
    toys.write_ids(Path("data/ids"), Path("data/labels/cwdsv"), "cwdsv", 40, posts, responses, responses[:20])
    toys.write_embeddings(Path("data/embeddings"))
    edit_params(Path("params.yaml"), {"network": {"dropout": 0.0}, "training": {"batch_size": 7, "max_epochs": 3}})


def test_two_processes_give_the_loss_of_one_also_when_killed_and_resumed():
    alone = result(train("cwdsv_base", 1), "cwdsv_base")
    together = result(train("cwdsv_base", 2), "cwdsv_base")
    assert len(alone[0]) > 2
    for loss in ("train_loss", "valid_loss"):
        one, two = ([record[loss] for record in history[1:]] for history, _ in (alone, together))
        assert two == pytest.approx(one, rel=1e-5)

    launcher = train("cwdsv_base", 2)
    while not list(Path("data/resume").rglob("train/*/*/checkpoint.safetensors")):
        assert launcher.poll() is None, launcher.stdout.read()
        time.sleep(0.01)
    workers = launcher.children()
    listening = [
        each.laddr.ip
        for process in (launcher, *workers)
        for each in process.net_connections()
        if each.status == "LISTEN"
    ]
    assert len(workers) == 2 and set(listening) <= {"127.0.0.1", "::1"}
    workers[1].kill()
    assert "Run again to go on from the checkpoint" in launcher.communicate()[0]

    resumed = result(train("cwdsv_base", 2), "cwdsv_base")
    assert resumed[0] == together[0]
    torch.testing.assert_close(resumed[1], together[1], rtol=0, atol=0)
