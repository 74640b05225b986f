import json

import pytest

from cueword.core.errors import CuewordError
from cueword.flows.project import Project
from pipelines.refresh import refresh
from pipelines.reproduce import reproduce
from pipelines.sweep import sweep
from tests.flows.toy import dvc_status, make_project, task_runs, write


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)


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
    with pytest.raises(CuewordError, match=r"2 of 5 stages failed, which blocked 1\.\ninvalid: ids failed validation"):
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
    with pytest.raises(CuewordError, match="scroe"):
        reproduce(["scroe"])
    reproduce(["score"])
    assert artifact("metrics") == "| Metric | toy beam5 |\n| --- | --- |\n| bleu | 0.25 |"
    assert artifact("diff").startswith("No comparison: HEAD has no reports/")


def test_dvc_is_started_only_for_stages_whose_stamps_or_inputs_changed(tmp_path, prefect_client, monkeypatch):
    stages = {
        "stamps": {"cmd": "cp -r code data/code", "always_changed": True, "outs": ["data/code"]},
        "check": {"cmd": "touch data/ok", "deps": ["data/code/check"], "outs": ["data/ok"]},
        "work": {"cmd": "cp code/work data/work", "deps": ["data/code/work", "data/ok"], "outs": ["data/work"]},
    }
    make_project(tmp_path, stages, files={"code/check": "1", "code/work": "1"})
    reproduce()
    started, logged_dvc = [], Project.logged_dvc
    monkeypatch.setattr(Project, "logged_dvc", lambda *given: started.append(given[-1]) or logged_dvc(*given))

    runs = task_runs(prefect_client, reproduce(jobs=2, return_state=True), 3)
    assert ({run.state.name for run in runs.values()}, started) == ({"UpToDate"}, ["stamps"])

    for name in ("check", "work"):  # `check` writes what it wrote before, so `work` need not follow it
        started.clear()
        write(tmp_path, {f"code/{name}": "2"})
        reproduce()
        assert started == ["stamps", name]
    assert (tmp_path / "data/work").read_text() == "2"


def test_records_that_dvc_left_empty_are_mended(tmp_path):
    make_project(tmp_path, {"work": {"cmd": "touch data/work", "outs": ["data/work"]}})
    write(tmp_path, {"dvc.lock": "", ".dvc/tmp/rwlock": ""})
    reproduce()
    assert dvc_status(tmp_path) == {}


@pytest.mark.parametrize("flow", [reproduce, refresh, sweep])
def test_a_workspace_for_another_version_stops_every_flow(tmp_path, flow):
    make_project(tmp_path, {"work": {"cmd": "touch ran"}})
    write(tmp_path, {".cueword-version": "99.0"})
    with pytest.raises(CuewordError, match=r"^this workspace is for cueword 99\.0, and .* is installed"):
        flow()
    assert not list(tmp_path.rglob("ran"))
