"""There may be no GPU here, so torch is made to claim one: its CPU build then fails as one for other GPUs does."""

import pytest
import torch

from cueword.core import devices
from cueword.core.errors import CuewordError
from cueword.training.distributed import require_gpus

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")


@pytest.fixture(autouse=True)
def claimed_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    yield
    devices._can_use_gpu.cache_clear()


def test_auto_takes_the_cpu_where_torch_cannot_run_the_gpu_and_says_so_once(capsys):
    devices._can_use_gpu.cache_clear()
    assert devices.choose_device("auto") == devices.choose_device("auto") == torch.device("cpu")
    assert capsys.readouterr().err.count("cannot run on this GPU") == 1
    require_gpus("auto", 2)


@pytest.mark.parametrize(("name", "reason"), [("cuda", "cannot run on this GPU"), ("tpu", "must be auto, cpu or")])
def test_a_device_that_cannot_be_had_is_refused(name, reason):
    with pytest.raises(CuewordError, match=reason):
        devices.choose_device(name)


def test_a_gpu_that_works_keeps_all_of_float32_and_serves_one_process(monkeypatch):
    devices._can_use_gpu.cache_clear()
    monkeypatch.setattr(devices, "_gpu_fault", lambda _: "")
    assert devices.choose_device("auto").type == "cuda"
    assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32
    assert torch.backends.cudnn.rnn.fp32_precision != "tf32"
    with pytest.raises(CuewordError, match="each needs a GPU of its own"):
        require_gpus("auto", 2)
