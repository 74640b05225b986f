"""Real processes, and a real Dask scheduler with two workers on loopback."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from cueword.core import workers
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, remove
from cueword.core.runtime import RuntimeSettings
from cueword.core.workers import executor
from cueword.evaluation import bert_matching
from cueword.systems import decoding
from cueword.text import cut_store
from tests.tiny_project import editing_params, run_stage


def start_cluster(workers):
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    return LocalCluster(n_workers=workers, threads_per_worker=1, **loopback)


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as running:
        yield running


def test_a_dead_local_worker_is_a_clear_error():
    refusal = pytest.raises(CuewordError, match=r"a worker process died.*runtime\.workers")
    with refusal, executor(RuntimeSettings(workers=2)) as execute:
        list(execute(signal.raise_signal, [signal.SIGKILL] * 2))


def test_stages_give_the_same_bytes_on_processes_and_on_a_cluster_that_loses_a_worker(project, cluster, monkeypatch):
    monkeypatch.setattr(cut_store, "_CHUNK", 20)
    monkeypatch.setattr(decoding, "SHARD_POSTS", 2)
    monkeypatch.setattr(bert_matching, "SHARD_POSTS", 2)

    def outputs(**runtime):
        with editing_params() as params:
            params["runtime"] = {"device": "cpu", **runtime}
        remove(Path("data/resume"))
        remove(Path("data/scores"))
        for command in ("stages.segment", "stages.decode cwdsv_base", "stages.metrics"):
            run_stage(project, command)
        return [checksums(Path("data", name)) for name in ("words", "responses", "scores")]

    alone = outputs(workers=1)
    assert outputs(workers=2) == alone

    victim = cluster.workers[0].pid
    with cluster.get_client() as client:

        def kill_when_busy():
            while not client.processing().get(cluster.workers[0].worker_address):
                time.sleep(0.002)
            os.kill(victim, signal.SIGKILL)

        killer = threading.Thread(target=kill_when_busy, daemon=True)
        killer.start()
        assert outputs(scheduler=cluster.scheduler_address) == alone
    assert not killer.is_alive() and cluster.workers[0].pid != victim


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_code", lambda: "edited since the workers started")
    refusal = pytest.raises(CuewordError, match="runs other code")
    with refusal, executor(RuntimeSettings(scheduler=cluster.scheduler_address)) as execute:
        list(execute(abs, [-1]))


def test_a_cluster_without_workers_and_one_that_is_gone_do_not_hang(monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 1)
    with start_cluster(0) as empty:
        runtime = RuntimeSettings(scheduler=empty.scheduler_address)
        with pytest.raises(CuewordError, match="no worker for 1 s"), executor(runtime) as execute:
            list(execute(abs, [-1]))
    with pytest.raises(CuewordError, match="no Dask scheduler answers"), executor(runtime):
        pass
