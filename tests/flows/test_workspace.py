"""The real dvc.yaml, in a workspace that `cueword init` made, with a plug-in."""

import shutil

from dvc.repo import Repo

from cueword.core.files import read_json
from pipelines.reproduce import reproduce
from tests.flows.toy import ROOT, commit, git, python, task_runs, write
from tests.tiny_project import editing_params

# With `combine`, the gate itself must run the plug-in.
PLUGIN = """
from cueword.evaluation.metric import Metric

class Brevity(Metric):
    name, description, better = "brevity", "Characters of the posts for each of the responses", "higher"

    def score(self, example):
        return [len(example.post), 1 + len(example.response)]

    def combine(self, sums):
        return sums[0] / sums[1]
"""


def test_a_plug_in_is_built_and_gated_and_a_comment_reruns_nothing(
    finished_project, tmp_path, monkeypatch, server, prefect_client, artifact
):
    (library := tmp_path / "site").mkdir()
    (library / "cueword").symlink_to(ROOT / "cueword")
    monkeypatch.setenv("PYTHONPATH", str(library))
    monkeypatch.chdir(root := shutil.copytree(finished_project, tmp_path / "workspace"))
    with Repo() as repo:
        repo.add("data/raw/pairs.tsv")
        repo.commit("dvc.yaml", force=True)
    with Repo() as repo:
        count = len(repo.index.stages)

    def rerun():
        runs = task_runs(prefect_client, reproduce(return_state=True), count + 1)
        assert runs.pop("compare with the last commit").state.is_completed()
        return {name for name, run in runs.items() if run.state.name != "UpToDate"}

    write(root, {"plugins/brevity.py": PLUGIN})
    with editing_params() as params:
        params["metrics"] = ["distinct_2", "plugins.brevity:Brevity"]
        params["report"]["headline"] = params["flows"]["sweep_metrics"] = ["brevity"]
        params["gate"]["margins"] = {"brevity": 0.1}
    assert rerun() == {"stamps", "check_params", "scorer", "metrics", "report"}  # the scorer reads `metrics`
    assert "| brevity |" in artifact("metrics")
    assert "pairs/train" in artifact("validation")
    baseline = commit(root)

    for name in ("plugins/brevity.py", "stages/train.py", "params.yaml"):
        write(root, {name: (root / name).read_text(encoding="utf-8") + "\n# a comment\n"})
    assert rerun() == set()

    with editing_params() as params:
        params["flows"]["baseline"] = baseline
    commit(root)
    write(root, {"plugins/brevity.py": "raise ValueError('not committed, so it must not run')"})
    python(root, "-m", "pipelines", "refresh", PYTHONPATH=str(library), PREFECT_API_URL=server)
    assert "Passed against the baseline" in artifact("gate")
    assert git(root, "diff", "--name-only", baseline, "results", "--", "reports") == ""
    assert read_json(root / "data/accepted/models/s2sa/bundle.json") == read_json(root / "data/models/s2sa/bundle.json")
