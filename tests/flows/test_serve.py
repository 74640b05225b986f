"""Checks that take minutes, so `make test` leaves them out. Run them with: pytest tests/pipelines/slow_checks.py"""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.states import Cancelling

from cueword.core.settings import read_params
from cueword.corpus.sources import starter_pairs
from cueword.workspace.configure import edit_params
from cueword.workspace.init import init
from pipelines.environment import child_environment
from pipelines.errors import FlowError
from pipelines.gate import Rejected
from pipelines.refresh import refresh
from tests.evaluation.synthetic import write_tiny_bert
from tests.flows import toy
from tests.flows.toy import accepted_quality, alive, commit, git, make_gated_project, until, write


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return toy.measure_reports(tmp_path_factory.mktemp("measured"), [10, 20, 80, 90])


def python(root, *arguments, stdin=None, **variables):
    command, environment = [sys.executable, *arguments], child_environment() | variables
    done = subprocess.run(command, cwd=root, env=environment, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def running(root, *arguments, **variables):
    with subprocess.Popen([sys.executable, *arguments], cwd=root, env=child_environment() | variables) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


def ended(client, run_id):
    return (state := client.read_flow_run(run_id).state).is_final() and state


def test_serve_starts_a_server_fires_the_schedule_and_cancels(tmp_path, measured):
    port = toy.free_port()
    root = make_gated_project(tmp_path / "project", measured, schedule="* * * * *", port=port)
    write(root, {"data/extra/new.tsv": "10"})
    client = SyncPrefectClient(f"http://127.0.0.1:{port}/api")
    with running(root, "-m", "pipelines", "serve", PREFECT_HOME=str(tmp_path / "prefect")):
        until(lambda: client.api_healthcheck() is None)
        assert httpx.get(f"http://127.0.0.1:{port}/ui-settings").json()["api_url"] == "/api"
        fired = until(lambda: [run for run in client.read_flow_runs() if run.auto_scheduled and run.start_time], 200)
        assert until(lambda: ended(client, fired[0].id), 300).name == "Accepted"
        assert accepted_quality(root) == 90

        hang = "import os, pathlib, time; pathlib.Path('pid').write_text(str(os.getpid())); time.sleep(600)"
        write(root, {"train.py": hang})
        run = client.create_flow_run_from_deployment(client.read_deployment_by_name("reproduce/project").id)
        pid = int(until(lambda: (root / "pid").exists() and (root / "pid").read_text()))
        client.set_flow_run_state(run.id, Cancelling())
        assert until(lambda: ended(client, run.id)).is_cancelled()
        until(lambda: not alive(pid), 30)
    assert isinstance(client.api_healthcheck(), httpx.ConnectError)


def test_prefect_yaml_deploys_to_a_work_pool(tmp_path, measured, server, prefect_client):
    root = make_gated_project(tmp_path / "project", measured, schedule="5 4 1 1 *", timezone="Asia/Shanghai")
    shutil.copy(toy.ROOT / "prefect.yaml", root)
    shutil.copytree(toy.ROOT / "pipelines", root / "pipelines")
    python(root, "-m", "prefect", "work-pool", "create", "cueword", "--type", "process", PREFECT_API_URL=server)
    python(root, "-m", "prefect", "--no-prompt", "deploy", "--all", PREFECT_API_URL=server)
    deployments = [prefect_client.read_deployment_by_name(f"{name}/pool") for name in ("refresh", "reproduce", "sweep")]
    schedules = [(each.schedule.cron, each.schedule.timezone) for found in deployments for each in found.schedules]
    assert schedules == [("5 4 1 1 *", "Asia/Shanghai")]
    run = prefect_client.create_flow_run_from_deployment(deployments[0].id)
    with running(tmp_path, "-m", "prefect", "worker", "start", "--pool", "cueword", PREFECT_API_URL=server):
        assert until(lambda: ended(prefect_client, run.id), 300).name == "Accepted"
    assert accepted_quality(root) == 80


def test_refresh_through_the_life_of_a_project(tmp_path, monkeypatch, measured, server):
    root = make_gated_project(tmp_path / "project", measured, download_retries=0)
    monkeypatch.chdir(root)

    def outcome(**options):
        return refresh(**options, return_state=True).name, accepted_quality(root)

    # Of two runs at once, one does the work, and the other then finds nothing new.
    with running(root, "-m", "pipelines", "refresh", PREFECT_API_URL=server) as other:
        until((root / ".dvc/tmp/flows/refresh").exists)
        assert outcome() == ("UpToDate", 80)
        assert other.wait() == 0
    assert git(root, "rev-list", "--count", "main..results") == "1"

    write(root, {"data/extra/good.tsv": "10", "data/extra/bad.tsv": "-70"})
    with pytest.raises(Rejected, match=r"(?s)against the last accepted run.*bad\.tsv, good\.tsv"):
        refresh()
    (root / "data/extra/bad.tsv").unlink()

    # A push that fails accepts nothing, and the next run tries again.
    write(tmp_path, {"store": "a file, where a folder must be"})
    python(root, "-m", "dvc", "remote", "add", "--default", "--local", "store", str(tmp_path / "store"))
    with pytest.raises(FlowError, match=r"`dvc pu(sh|ll)` failed"):
        refresh()
    assert accepted_quality(root) == 80
    (tmp_path / "store").unlink()
    assert outcome() == ("Accepted", 90)

    # Accepted data stays when its file goes, and a commit that changes no result is not recorded.
    (root / "data/extra/good.tsv").unlink()
    write(root, {"notes.txt": ""})
    commit(root)
    assert outcome() == ("UpToDate", 90)

    edit_params(root / "params.yaml", {"quality": 10})
    source = commit(root)
    with pytest.raises(Rejected, match=r"(?s)against the baseline.*against the last accepted run"):
        refresh()
    assert outcome(accept=True) == ("Accepted", 20)
    assert git(root, "rev-parse", "results^2") == source

    # Another clone continues the branch, with the remote's data, and against the new baseline.
    git(tmp_path, "clone", "project", "clone")
    shutil.copy(root / ".dvc/config.local", tmp_path / "clone/.dvc")
    monkeypatch.chdir(tmp_path / "clone")
    with pytest.raises(FlowError, match=r"has nothing named god\.tsv"):
        refresh(drop=["god.tsv"])
    assert refresh(drop=["good.tsv"], return_state=True).name == "Accepted"
    assert accepted_quality(tmp_path / "clone") == 10
    assert git(tmp_path / "clone", "rev-parse", "results^") == git(root, "rev-parse", "results")


def test_the_real_project_accepts_data_and_its_model_responds_in_a_clone(tmp_path, server, artifact):
    init(root := tmp_path / "project")
    pairs = [pair[:2] for pair in starter_pairs()]
    bert = write_tiny_bert(tmp_path / "bert", "".join(map("".join, pairs)), layers=9)
    params = read_params(root / "params.yaml")
    params |= {table: {"s2sa": params[table]["s2sa"]} for table in ("models", "systems")} | {"beams": [5]}
    params["segment"]["method"], params["training"]["max_epochs"] = "characters", 2
    params["bertscore"] |= {"model": str(bert), "layers": [9]}
    params["gate"]["margins"] = {"bertscore_l9": 0.2}  # wide, for so small a model is mostly noise
    write(root, {"params.yaml": params})
    python(root, "-m", "dvc", "remote", "add", "--default", "store", "../store")
    commit(root)

    python(root, "-m", "pipelines", "reproduce", "--jobs", "2", PREFECT_API_URL=server)
    assert "up to date" in python(root, "-m", "dvc", "status")
    assert "s2sa beam5" in artifact("metrics")
    assert "pairs/train" in artifact("validation")
    commit(root)

    lines = (f"今天第{n}次问你好吗\t我第{n}次说我很好\n" for n in range(20))
    write(root, {"data/extra/new.tsv": "".join(lines)})
    python(root, "-m", "pipelines", "refresh", "--jobs", "2", PREFECT_API_URL=server)
    assert "Passed against the last accepted run" in artifact("gate")
    assert git(root, "status", "--porcelain") == ""
    assert "data/extra/new.tsv.dvc" in git(root, "diff", "--name-only", "results^", "results")

    git(tmp_path, "clone", "--branch", "results", "project", "clone")
    python(clone := tmp_path / "clone", "-m", "dvc", "pull")
    assert "up to date" in python(clone, "-m", "dvc", "status")
    generate = ["-c", "from cueword.cli.main import main; main()", "generate", "--json"]
    pulled = python(clone, *generate, "data/models/s2sa", stdin="你好吗\n").splitlines()[0]
    assert json.loads(pulled)["response"]
    assert python(root, *generate, "data/accepted/models/s2sa", stdin="你好吗\n").splitlines()[0] == pulled
