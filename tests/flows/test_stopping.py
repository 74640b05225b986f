import os
import signal
import subprocess
import sys

import psutil
import pytest
from dvc.repo import Repo

from cueword.flows.processes import Children
from tests.flows.toy import HANG, alive, hanging_pid, make_project, running, until, write


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_ends_its_stages_and_dvc_goes_on_from_there(tmp_path, monkeypatch, server, name):
    stages = {
        "first": {"cmd": "touch data/first", "outs": ["data/first"]},
        "slow": {"cmd": HANG, "deps": ["data/first"]},
    }
    monkeypatch.chdir(make_project(tmp_path, stages))
    with running(tmp_path, "-m", "pipelines", "reproduce", stderr=subprocess.PIPE, PREFECT_API_URL=server) as run:
        assert any(line.endswith(b"'slow' - at work\n") for line in run.stderr)  # so the log is live
        pid = hanging_pid(tmp_path)
        family = [process.pid for process in psutil.Process(run.pid).children(recursive=True)]
        assert pid in family
        os.killpg(run.pid, getattr(signal, name))  # as a terminal does
        run.communicate()
    assert run.returncode != 0
    until(lambda: not any(map(alive, family)))

    write(tmp_path, {"data/go": ""})
    with Repo() as repo:
        assert [stage.name for stage in repo.reproduce("dvc.yaml")] == ["slow"]


@pytest.mark.parametrize("record", ["dvc.lock", "rwlock"])
def test_a_command_is_not_ended_while_it_rewrites_one_of_dvcs_records(tmp_path, record):
    slowly = f"import time\nwith open({record!r}, 'w') as file: time.sleep(0.5); file.write('whole')\ntime.sleep(600)"
    with Children() as children:
        children.start([sys.executable, "-c", slowly], cwd=tmp_path)
        until((tmp_path / record).exists)
    assert (tmp_path / record).read_text() == "whole"
