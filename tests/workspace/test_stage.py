"""What surrounds every stage, under real DVC, with a stage that waits until it is told to end."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from cueword.core.files import write_json, write_text
from cueword.core.settings import read_params
from cueword.workspace.editing import edit_params
from cueword.workspace.init import init
from tests.flows.toy import alive, until
from tests.tiny_project import environment, run

SLOW = """
import os, time
from pathlib import Path
from cueword.core.settings import read_params
from cueword.workspace.stage import stage
from plugins.sums import FACTOR

with stage():
    result = FACTOR * read_params()["network"]["hidden"] + len(list(Path("data/raw").glob("*.tsv")))
    Path("pid").write_text(str(os.getpid()))
    while not Path("go").exists():
        time.sleep(0.05)
    Path("data/result").write_text(str(result))
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    init(tmp_path / "工作 区")
    monkeypatch.chdir(tmp_path / "工作 区")
    write_text(Path("stages/slow.py"), SLOW)
    write_text(Path("plugins/sums.py"), "FACTOR = 1")
    slow = {"cmd": "python -m stages.slow", "deps": ["data/stamps/slow.json", "data/raw"], "outs": ["data/result"]}
    stamps = read_params(Path("dvc.yaml"))["stages"]["stamps"]
    write_json(Path("dvc.yaml"), {"stages": {"stamps": stamps, "slow": slow | {"params": ["network"]}}})


def start(**variables):
    process = subprocess.Popen(["dvc", "repro"], env=environment(**variables), stderr=subprocess.PIPE, text=True)
    return process, int(until(lambda: Path("pid").exists() and Path("pid").read_text()))


@pytest.mark.parametrize(
    ("edit", "named", "result"),
    [
        (lambda: edit_params(Path("params.yaml"), {"network": {"hidden": 7}}), "network", "7"),
        (lambda: write_text(Path("plugins/sums.py"), "FACTOR = 20"), "its code", "2560"),
        (lambda: write_text(Path("data/raw/new.tsv"), ""), "data/raw", "129"),
    ],
)
def test_an_edit_made_while_a_stage_runs_is_not_recorded_as_its_cause(edit, named, result):
    process, _ = start()
    edit()
    Path("go").touch()
    assert f"error: {named} changed while slow ran" in process.communicate()[1] and process.returncode
    run("dvc", "repro")
    assert Path("data/result").read_text() == result


UNDONE = """
import subprocess, sys
from pathlib import Path
from cueword.core.settings import PARAMS
from cueword.workspace.stage import stage

with stage():
    text = PARAMS.read_bytes()
    PARAMS.write_bytes(text.replace(b"hidden: 128", b"hidden: 7"))
    worker = "from cueword.core.settings import read_params; print(read_params()['network']['hidden'])"
    Path("data/result").write_bytes(subprocess.check_output([sys.executable, "-c", worker]))
    PARAMS.write_bytes(text)
"""


def test_an_edit_that_is_undone_before_the_stage_ends_reaches_no_result():
    write_text(Path("stages/slow.py"), UNDONE)
    run("dvc", "repro")
    assert int(Path("data/result").read_text()) == 128


def test_an_edit_that_the_stage_does_not_read_costs_nothing():
    process, _ = start()
    edit_params(Path("params.yaml"), {"report": {"examples": 1}})
    write_text(Path("plugins/sums.py"), "FACTOR = 1  # a comment")
    Path("go").touch()
    assert process.communicate() and process.returncode == 0
    assert "Running stage 'slow'" not in run("dvc", "repro").stdout


@pytest.mark.parametrize(("command", "end"), [("", "terminate"), ("; true", "kill")])  # with "; true" the shell stays
def test_a_stage_ends_with_dvc(command, end):
    graph = read_params(Path("dvc.yaml"))
    graph["stages"]["slow"]["cmd"] += command
    write_json(Path("dvc.yaml"), graph)
    process, pid = start()
    with process:
        getattr(process, end)()
    until(lambda: not alive(pid))
    assert not Path("data/result").exists()


@pytest.mark.parametrize(("pinned", "remedy"), [("0.1.5", "Run `cueword upgrade`"), ("99.0", "Install 99.0")])
def test_another_version_than_the_pin_stops_and_says_what_to_do(pinned, remedy):
    write_text(Path(".cueword-version"), pinned)
    errors = run("dvc", "repro", check=False).stderr
    assert f"this workspace is for cueword {pinned}" in errors and remedy in errors and "Traceback" not in errors


@pytest.mark.parametrize("removed", [[], ["python"]])
def test_dvc_from_an_environment_that_is_not_active_says_to_activate_it(tmp_path, removed):
    venv.create(other := tmp_path / "other")
    for name in removed:
        (other / "bin" / name).unlink()
    (other / "bin/git").symlink_to(shutil.which("git"))
    done = run(Path(sys.executable).with_name("dvc"), "repro", check=False, PATH=str(other / "bin"), PYTHONPATH="")
    assert "Activate the environment" in done.stderr and "Traceback" not in done.stderr and done.returncode
