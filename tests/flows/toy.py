"""Small real projects, with git and DVC, whose stages take a moment."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from dvc.repo import Repo
from ruamel.yaml import YAML

from cueword.workspace.editing import edit_params

ROOT = Path(__file__).parents[2]
IGNORED = "/data/?*\n!/data/extra/\n/data/*/?*\n!/data/*/.gitkeep\n!/data/*/*.dvc\n"


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True, encoding="utf-8")
    return done.stdout.strip()


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message", "Work")
    return git(root, "rev-parse", "HEAD")


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_text(content, encoding="utf-8")
        else:
            YAML().dump(content, root / name)


def make_project(root, stages, params=None, files=None, top=None, **sections):
    """`top` is the folder of the git repository, where that is not the project's own."""
    write(root, {"dvc.yaml": {"stages": stages, **sections}, "params.yaml": params or {"flows": {}}, **(files or {})})
    git(top or root, "init", "--initial-branch", "main")
    for name in (".cueword-version", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        write(root, {name: (ROOT / name).read_text(encoding="utf-8")})
    write(root, {"data/extra/.gitkeep": "", ".gitignore": IGNORED})
    commit(root)
    return root


def dvc_status(root):
    with Repo(str(root)) as repo:
        return repo.status()


def until(condition, seconds=300):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


@contextmanager
def running(root, *arguments, stderr=None, **variables):
    """Python, with `pipelines` on its path as in a workspace, and in a process group of its own as in a shell."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=root, env=environment, stderr=stderr, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


def python(root, *arguments, **variables):
    with running(root, *arguments, **variables) as process:
        assert process.wait() == 0


def task_runs(client, state, count):
    """The server learns of tasks a moment after they end."""
    from prefect.client.schemas.filters import FlowRunFilter

    def all_ended():
        this_run = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
        runs = {run.name: run for run in client.read_task_runs(flow_run_filter=this_run) if run.state}
        return sum(run.state.is_final() or run.state.name == "NotReady" for run in runs.values()) == count and runs

    return until(all_ended)


def ended(client, run):
    return until(lambda: (state := client.read_flow_run(run.id).state).is_final() and state)


# A stage that waits for ever, unless data/go exists.
HANG = "test -e data/go || { echo at work; sleep 600 & echo $! > data/pid.tmp; mv data/pid.tmp data/pid; wait; }"


# As a budget of minutes does: it draws a number of steps, unless it has before.
PLAN = "mkdir -p plans && (test -e plans/toy.json || echo $$ > plans/toy.json)"


def hanging_pid(root):
    until((root / "data/pid").exists)
    pid = int((root / "data/pid").read_text())
    (root / "data/pid").unlink()
    return pid


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


# Each line of data/extra adds to the model's quality or takes from it, and the reports are those of that quality.
TRAIN = """
import pathlib, shutil, sys
files = [path for path in pathlib.Path("data/extra").rglob("*.tsv")]
quality = int(sys.argv[1]) + sum(int(line) for path in files for line in path.read_text().split())
pathlib.Path("data/models/toy").mkdir(parents=True)
pathlib.Path("data/models/toy/quality").write_text(str(quality))
shutil.copytree(f"measured/{quality}", "reports", dirs_exist_ok=True)
"""
GATED = "embedding_average"
REPORTS = ["reports/metrics.json", "reports/significance.json", "reports/signature.json", "reports/scores"]


def measure_reports(folder, qualities):
    """The real metrics stage's reports for a system that answers each share of the posts well, in percent."""
    from tests.evaluation.synthetic import run_metrics, write_inputs

    for quality in qualities:
        (work := folder / "work").mkdir(parents=True)
        write_inputs(work, {"s2sa": quality / 100}, posts=400)
        edit_params(work / "params.yaml", {"metrics": [GATED, "bleu"]})
        run_metrics(work)
        shutil.copytree(work / "reports", folder / str(quality))
        shutil.rmtree(work)
    return folder


def make_gated_project(root, measured, top=None, **flows):
    """It starts at quality 80. The gate passes a loss of 12, is undecided on one of 17, and fails one of 24."""
    shutil.copytree(measured, root / "measured")
    stage = {
        "cmd": "python train.py ${quality}",
        "deps": ["data/extra"],
        "outs": ["data/models/toy", *({path: {"cache": False}} for path in REPORTS)],
    }
    good, bad = (json.loads((measured / each / "metrics.json").read_bytes())["s2sa"]["beam5"] for each in ("80", "56"))
    margin = round((good[GATED] - bad[GATED]) * 19 / 24, 3)
    params = {"quality": 80, "gate": {"margins": {GATED: margin}}, "flows": flows}
    sections = {"metrics": REPORTS[:1], "artifacts": {"bundles": {"path": "data/models"}}}
    return make_project(root, {"train": stage}, params, {"train.py": TRAIN}, top, **sections)


def accepted_quality(root):
    assert (root / "data/accepted/commit.txt").read_text().strip() == git(root, "rev-parse", "results")
    return int((root / "data/accepted/models/toy/quality").read_text())
