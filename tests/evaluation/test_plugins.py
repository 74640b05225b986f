"""A metric of the user's own: one file in plugins/ and one line in params.yaml."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, write_text
from cueword.core.tables import read_table
from cueword.evaluation import plugins
from cueword.workspace.pin import PIN, installed_version
from stages import metrics, report
from tests.evaluation import synthetic
from tests.tiny_project import ROOT, editing_params, run

SOURCE = """
import os
from cueword.evaluation.metric import Metric

class Mine(Metric):
    name, description, better = "mine", "Characters in a response.", "higher"

    def score(self, example):
        return len(example.response)
"""
SCORE = "return len(example.response)"


def plug_in(source=SOURCE, file="mine"):
    write_text(Path(f"plugins/{file}.py"), source)
    with editing_params() as params:
        params["metrics"] = list(dict.fromkeys([*params["metrics"], f"plugins.{file}:Mine"]))
    metrics.main()
    return {system: next(iter(beams.values())) for system, beams in read_json(Path("reports/metrics.json")).items()}


@pytest.fixture
def said(tmp_path, monkeypatch):
    *_, said = synthetic.write_inputs(tmp_path / "work", {"s2sa": 0.2, "better": 0.9}, posts=20)
    monkeypatch.chdir(tmp_path / "work")
    with editing_params() as params:
        params["metrics"] = ["bleu"]
    return said


def test_it_is_on_the_page_and_in_the_summary_and_adding_it_runs_no_other_metric(project, finished_project, capsys):
    kept = {path: path.stat().st_mtime_ns for path in Path("data/scores").iterdir()}
    assert any(path.name.startswith("bertscore") for path in kept)
    with editing_params() as params:
        params["report"]["headline"] = ["mine"]
    found = plug_in()
    assert "Measuring mine\n" in capsys.readouterr().out
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    texts = read_table(Path("data/responses/s2sa/beam3.parquet"))["response"].to_pylist()
    assert found["s2sa"]["mine"] == pytest.approx(np.mean(list(map(len, texts))))

    Path("plugins/mine.py").unlink()  # the stored report is enough
    report.main()
    assert "Characters in a response." in Path("reports/index.html").read_text("utf-8")
    assert f"| `s2sa` | {found['s2sa']['mine']:.3f} (" in Path("reports/summary.md").read_text("utf-8")


def test_only_a_change_of_its_arithmetic_measures_it_again(said, capsys):
    first = plug_in()
    capsys.readouterr()
    assert plug_in(SOURCE + "# a comment\n") == first and "Measuring nothing" in capsys.readouterr().out
    assert plug_in(SOURCE.replace(SCORE, SCORE + " + 1"))["s2sa"]["mine"] == pytest.approx(first["s2sa"]["mine"] + 1)
    assert "Measuring mine\n" in capsys.readouterr().out


def test_a_formula_over_sums_has_an_interval_and_a_test(said):
    ratio = "return [len(example.response), len(example.references[0])]\n\n    def combine(self, sums):\n"
    found = plug_in(SOURCE.replace(SCORE, ratio + "        return sums[0] / sums[1]"))
    references = read_table(Path("data/pairs/test.parquet"))["response"].to_pylist()
    assert found["better"]["mine"] == pytest.approx(sum(map(len, said["better"])) / len("".join(references)), 1e-5)
    test = read_json(Path("reports/significance.json"))["scores"]["better"]["beam5"]["mine"]
    assert test["low"] < test["value"] < test["high"] and test["p_adjusted"] < 0.01


def test_it_is_given_each_posts_context(said):
    pairs = read_table(path := Path("data/pairs/test.parquet")).to_pylist()
    synthetic.write_dialogues(path, pairs, lambda number: ["早", "吃了吗"][: number % 3])
    found = plug_in(SOURCE.replace(SCORE, "return example.context == ['早', '吃了吗']"))
    assert found["s2sa"]["mine"] == 6 / 20


def test_a_slow_one_runs_on_dask_workers_in_another_folder_as_it_is_now(said, tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "SHARD_EXAMPLES", 7)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    plug_in()  # which also imports the contracts, so that the stage starts no second process
    alone, slow = checksums(Path("reports/scores")), SOURCE + "    slow = True\n"
    monkeypatch.chdir(tmp_path)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.chdir(tmp_path / "work")
        with editing_params() as params:
            params["runtime"] = {"scheduler": cluster.scheduler_address}
        plug_in(slow)
        assert checksums(Path("reports/scores")) == alone
        assert plug_in(slow.replace(SCORE, f"return os.getpid() != {os.getpid()}"))["s2sa"]["mine"] == 1
        with pytest.raises(CuewordError, match=r"mine\.py, line 9, in score: ZeroDivisionError"):
            plug_in(slow.replace(SCORE, "return 1 / 0"))


def test_a_slow_one_runs_on_local_workers_when_the_stage_is_run_as_dvc_runs_it(tmp_path, monkeypatch):
    *_, said = synthetic.write_inputs(tmp_path, {"s2sa": 0.5}, posts=plugins.SHARD_EXAMPLES + 1)
    monkeypatch.chdir(tmp_path)
    write_text(PIN, str(installed_version()))
    write_text(Path("plugins/mine.py"), SOURCE + "    slow = True\n")
    with editing_params() as params:
        params |= {"metrics": ["echo_rate", "plugins.mine:Mine"], "runtime": {"workers": 2}}
    run(sys.executable, "-m", "stages.metrics")
    found = read_json(Path("reports/metrics.json"))["s2sa"]["beam5"]
    assert found == pytest.approx({"echo_rate": 0, "mine": np.mean(list(map(len, said["s2sa"])))}, 1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SCORE, "return example.reply", r"mine\.py, line 9, in score: AttributeError"),
        (SCORE, "return example.response", "metric mine: it gave a str where a finite number is needed"),
        (SCORE, "return float('nan')", "metric mine: it gave nan"),
        (SCORE, "return 1, 2", "For several numbers, define `combine`"),
        (SCORE, SCORE + "\n    bounds = (0, 1)", r"within its range \(see mine\)"),
        ('"mine"', '"bleu"', "a second metric named bleu"),
        ('"mine"', '"my score"', "must be a word such as my_score"),
        ('"higher"', '"up"', "plugins.mine:Mine.better"),
        ("def score", "def scores", "must define score"),
    ],
)
def test_its_faults_are_named_and_no_report_is_written(said, old, new, message):
    with pytest.raises(CuewordError, match=message):
        plug_in(SOURCE.replace(old, new))
    assert not Path("reports").exists()
