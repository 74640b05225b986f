import json
import os
import signal
import subprocess
import sys

import pytest
from prefect.client.schemas.filters import FlowRunFilter

from pipelines.errors import FlowError
from pipelines.reproduce import reproduce
from tests.flows.toy import ROOT, alive, dvc_status, make_project, until, write


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)


def task_runs(client, state, count):
    """The server learns of tasks a moment after they end."""

    def all_ended():
        this_run = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
        runs = {run.name: run for run in client.read_task_runs(flow_run_filter=this_run)}
        return sum(run.state.is_final() or run.state.name == "NotReady" for run in runs.values()) == count and runs

    return until(all_ended)


def test_parallel_stages_with_large_outputs_share_the_cores_and_leave_dvc_clean(tmp_path, monkeypatch, prefect_client):
    # None can end until all have begun, and then all have DVC hash and cache 150 MB at once.
    meet = "touch data/here${item}; for n in $(seq 600); do test $(ls data/here* | wc -l) = 3 && break; sleep 0.1; done"
    part = {
        "cmd": [
            meet,
            "echo $(ls data/here* | wc -l) $OMP_NUM_THREADS $CUEWORD_WORKERS > data/seen${item}",
            "yes ${item} | head -c 150000000 > data/part${item}",
        ],
        "deps": ["data/extra"],
        "outs": ["data/part${item}", "data/seen${item}"],
    }
    join = {"cmd": "echo $OMP_NUM_THREADS > data/all", "deps": [f"data/part{n}" for n in "123"], "outs": ["data/all"]}
    make_project(tmp_path, {"part": {"foreach": [1, 2, 3], "do": part}, "join": join})
    monkeypatch.setenv("OMP_NUM_THREADS", "6")

    runs = task_runs(prefect_client, reproduce(jobs=3, return_state=True), 4)
    assert {run.state.name for run in runs.values()} == {"Completed"}
    assert {each.id for each in runs["join"].task_inputs["wait_for"]} == {runs[f"part@{n}"].id for n in "123"}
    assert {(tmp_path / f"data/seen{n}").read_text() for n in "123"} == {"3 2 2\n"}
    assert (tmp_path / "data/all").read_text() == "6\n"
    assert dvc_status(tmp_path) == {}

    (tmp_path / "data/seen2").unlink()
    runs = task_runs(prefect_client, reproduce(return_state=True), 4)
    assert {name: run.state.name for name, run in runs.items() if run.state.name != "UpToDate"} == {
        "part@2": "Restored"
    }


def test_only_downloads_retry_and_a_failure_blocks_only_what_needs_it(tmp_path, prefect_client, artifact):
    checks = [{"table": "pairs|train", "rows": 1200, "checks": ["it has rows"]}]
    stages = {
        "download": {"cmd": "test -e data/tried || { touch data/tried; exit 75; }"},
        "invalid": {"cmd": "cat message >&2; exit 1", "outs": ["data/invalid"]},
        "blocked": {"cmd": "true", "deps": ["data/invalid"]},
        "quoting": {"cmd": "echo error: no column is named 私密; exit 1"},
        "valid": {"cmd": "mkdir data/checks; cp checks.json data/checks/a.json", "outs": ["data/checks/a.json"]},
    }
    files = {"checks.json": json.dumps(checks), "message": "error: ids failed validation. It must hold that:\n  - x\n"}
    make_project(tmp_path, stages, {"flows": {"retry_seconds": 0}}, files)

    state = reproduce(jobs=2, return_state=True)
    with pytest.raises(FlowError, match=r"2 of 5 stages failed, which blocked 1\.\ninvalid: ids failed validation"):
        state.result()
    assert {name: (run.state.name, run.run_count) for name, run in task_runs(prefect_client, state, 5).items()} == {
        "download": ("Completed", 2),
        "invalid": ("Failed", 1),
        "blocked": ("NotReady", 0),
        "quoting": ("Failed", 1),
        "valid": ("Completed", 1),
    }
    assert artifact("validation").splitlines()[2:] == [
        "| invalid | ids | FAILED | It must hold that: - x |",
        r"| valid | pairs\|train | 1,200 rows passed | it has rows |",
    ]


def test_targets_choose_the_stages_and_metrics_become_an_artifact(tmp_path, artifact):
    stages = {
        "score": {
            "cmd": """echo '{"toy": {"beam5": {"bleu": 0.25}}}' > m.json""",
            "outs": [{"m.json": {"cache": False}}],
        },
        "other": {"cmd": "exit 1"},
    }
    make_project(tmp_path, stages, metrics=["m.json"])
    with pytest.raises(FlowError, match="scroe"):
        reproduce(["scroe"])
    reproduce(["score"])
    assert artifact("metrics") == "| Metric | toy beam5 |\n| --- | --- |\n| bleu | 0.25 |"
    assert artifact("diff").startswith("No comparison: HEAD has no reports/")


def test_a_stopped_run_ends_its_processes_and_the_next_resumes(tmp_path, server, prefect_client):
    slow = "test -e data/go || { echo at work; sleep 600 & echo $! > data/pid.tmp; mv data/pid.tmp data/pid; wait; }"
    stages = {
        "first": {"cmd": "touch data/first", "outs": ["data/first"]},
        "slow": {"cmd": slow, "deps": ["data/first"]},
    }
    make_project(tmp_path, stages)
    environment = os.environ | {"PREFECT_API_URL": server, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "pipelines", "reproduce"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
        assert any(line.endswith("'slow' - at work\n") for line in run.stderr)  # so the log is live
        until((tmp_path / "data/pid").exists)
        run.send_signal(signal.SIGTERM)
        run.communicate()
    assert run.returncode != 0
    assert not alive(int((tmp_path / "data/pid").read_text()))

    write(tmp_path, {"data/go": ""})
    runs = task_runs(prefect_client, reproduce(return_state=True), 2)
    assert {name: run.state.name for name, run in runs.items()} == {"first": "UpToDate", "slow": "Completed"}
