import shutil
from contextlib import chdir

import pytest
from dvc.exceptions import ReproductionError
from dvc.repo import Repo

from cueword.core.files import write_json
from cueword.workspace.editing import edit_params
from cueword.workspace.staleness import stale_stages
from cueword.workspace.stamps import stage_stamp
from tests.flows.toy import ROOT, commit, git, make_project, write

# The real graph's shapes: a folder of pointers, a part of a folder, and a folder of several stages' outputs.
STAGES = {
    "check_params": {"cmd": "touch data/ok", "params": [{"params.yaml": None}], "outs": ["data/ok"]},
    "ingest": {
        "cmd": "mkdir data/pairs; cat data/extra/*.tsv > data/pairs/all; echo ${seed} > data/pairs/seed",
        "deps": ["data/extra", "data/ok"],
        "outs": ["data/pairs"],
    },
    "decode": {
        "foreach": "${systems}",
        "do": {
            "cmd": "test ! -e data/no_decode && mkdir -p data/said/${key} && "
            "(cat data/pairs/*; echo ${item}) > data/said/${key}/text",
            "deps": ["data/pairs/all", "data/pairs/seed"],
            "outs": ["data/said/${key}"],
        },
    },
    "metrics": {
        "cmd": "test ! -e data/no_metrics && mkdir -p reports && cat data/said/*/* > reports/metrics.json",
        "deps": ["data/said"],
        "params": ["layers"],
        "outs": [{"reports/metrics.json": {"cache": False}}],
    },
    "report": {"cmd": "true", "deps": ["reports/metrics.json"], "params": ["report"]},
}


def reproduce(root):
    with chdir(root), Repo() as repo:
        repo.reproduce("dvc.yaml")


def add(root, name):
    with chdir(root), Repo() as repo:
        repo.add(name)


def stale(root, revision=None):
    with Repo(str(root)) as repo:
        return stale_stages(repo, revision)


def everywhere(root):
    """What the workspace says. Its commit must say the same, and so must both in a clone that has no data."""
    found = stale(root)
    head = commit(root)
    git(root.parents[1], "clone", "顶 top", "clone")
    clone = root.parents[1] / "clone/project"
    assert [stale(root, head), stale(clone), stale(clone, head)] == [found] * 3
    return found


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    top = tmp_path_factory.mktemp("built")
    params = {"seed": 1, "layers": 9, "systems": {"a": "x", "b": "y"}, "report": 1, "gate": 1}
    root = make_project(top / "project", STAGES, params, {"data/extra/语料.tsv": "你好"}, top=top)
    add(root, "data/extra/语料.tsv")
    reproduce(root)
    commit(root)
    return top


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path / "顶 top") / "project"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"gate": 2, "report": 2}, []),
        ({"layers": 10}, ["metrics"]),
        ({"seed": 2}, ["ingest"]),
        ({"systems": {"a": "x", "b": "y", "c": "z"}}, ["decode@c", "metrics"]),
    ],
)
def test_a_changed_parameter(root, values, expected):
    edit_params(root / "params.yaml", values)
    assert everywhere(root) == expected


@pytest.mark.parametrize(
    ("values", "fault", "expected"),
    [({"seed": 2}, "decode", ["decode@a", "decode@b"]), ({"systems": {"a": "xx", "b": "y"}}, "metrics", ["metrics"])],
)
def test_a_run_that_failed_halfway(root, values, fault, expected):
    edit_params(root / "params.yaml", values)
    write(root, {f"data/no_{fault}": ""})
    with pytest.raises(ReproductionError):
        reproduce(root)
    git(root, "restore", "reports")
    assert sorted(everywhere(root)) == expected


@pytest.mark.parametrize("name", ["语料.tsv", "more.tsv"])
def test_a_changed_or_added_corpus_file(root, name):
    write(root, {f"data/extra/{name}": "再见"})
    assert stale(root) == ["ingest"]
    add(root, f"data/extra/{name}")
    assert everywhere(root) == ["ingest"]


def test_a_corpus_that_nothing_tracks_is_missed_only_where_it_was(root):
    write(root, {"data/extra/private.tsv": "再见"})
    reproduce(root)
    assert everywhere(root) == []
    (root / "data/extra/private.tsv").unlink()
    assert stale(root) == ["ingest"]


def test_the_outputs_of_a_dropped_system_make_nothing_stale(root):
    write(root, {"params.yaml": (root / "params.yaml").read_text().replace("  b: y\n", "")})
    reproduce(root)
    assert everywhere(root) == []


def test_reports_that_are_not_the_recorded_ones(root):
    write(root, {"reports/metrics.json": "{}"})
    assert everywhere(root) == ["metrics"]


CODE = {"stages/score.py": "import numpy, plugins.权重\nx = 1", "plugins/权重.py": "x = 1"}


def stamped_project(top, monkeypatch, **libraries):
    stages = {
        "stamps": {"cmd": "cp -r data/derived data/stamps", "always_changed": True, "outs": ["data/stamps"]},
        "score": {
            "cmd": "mkdir reports; touch reports/metrics.json",
            "deps": ["data/stamps/score.json"],
            "outs": [{"reports/metrics.json": {"cache": False}}],
        },
    }
    params = (ROOT / "params.yaml").read_text(encoding="utf-8")
    monkeypatch.chdir(root := make_project(top / "项目", stages, params, CODE, top))
    stamp = stage_stamp("score")
    write_json(root / "data/derived/score.json", stamp | {"libraries": stamp["libraries"] | libraries})
    reproduce(root)
    return root


@pytest.mark.parametrize("file", CODE)
def test_code_counts_by_its_stamp(tmp_path, monkeypatch, file):
    root = stamped_project(tmp_path, monkeypatch)
    write(root, {file: CODE[file] + "  # one", "plugins/unused.py": "x = 3"})
    assert [stale(root), stale(root, good := commit(root))] == [[], []]
    write(root, {file: CODE[file] + "0"})
    assert [stale(root), stale(root, commit(root)), stale(root, good)] == [["score"], ["score"], []]


def test_a_new_library_makes_the_workspace_stale_but_not_the_commit_to_compare_it_with(tmp_path, monkeypatch):
    root = stamped_project(tmp_path, monkeypatch, numpy="1.0")
    assert [stale(root), stale(root, commit(root))] == [["score"], []]
