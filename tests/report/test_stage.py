"""The stage as a whole: its files, what it leaves out of them, and its refusals."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, write_json
from cueword.core.settings import read_params
from cueword.core.tables import read_table, write_table
from cueword.workspace.pin import PIN, installed_version
from stages import report
from tests.report.test_export import git
from tests.report.test_page import page, texts

ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path, monkeypatch, made_up_run):
    made_up_run(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rows(folder, table, **where):
    with (folder / f"reports/plots/{table}.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if where.items() <= row.items()]


def edit_params(change):
    params = read_params()
    change(params)
    YAML().dump(params, Path("params.yaml"))


def test_vocabulary_is_averaged_over_the_responses_that_reach_a_step(usual):
    found = rows(usual, "vocabulary", system="cwdsv_base", panel="beam 5")
    assert [float(row["vocabulary"]) for row in found] == [1099, 1101, 801, 701, 201, 1]
    assert [int(row["posts"]) for row in found] == [400, 399, 399, 399, 399, 399]


def test_curves_are_in_order_and_end_at_the_last_step_shown(usual):
    assert [row["beam"] for row in rows(usual, "cost", system="s2sa")] == ["1", "5", "10", "20"]
    assert [int(row["step"]) for row in rows(usual, "accuracy", system="s2sa")] == list(range(1, 13))


def test_only_comparable_losses_share_a_panel(usual):
    kept = rows(usual, "learning", kept="True")
    assert {row["epoch"] for row in kept} == {"4"}
    assert [row["model"] for row in kept if row["panel"] == kept[0]["panel"]] == [
        "s2sa",
        "cwdsv_base",
        "cwdsv_enhanced",
    ]
    assert len({row["panel"] for row in kept}) == 5


def test_no_text_of_the_corpus_is_in_what_git_tracks(usual):
    files = [path for path in (usual / "reports").rglob("*.*") if re.search("[一-鿿]", path.read_text("utf-8"))]
    assert [path.name for path in files] == ["index.html"]


def test_another_process_writes_the_same_bytes_and_imports_nothing_heavy(project, usual):
    (project / "matplotlibrc").write_text("lines.linewidth: 9\naxes.facecolor: red\n", encoding="utf-8")
    (project / PIN).write_text(str(installed_version()), encoding="utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "stages.report"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONHASHSEED": "7"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert checksums(project / "reports") == checksums(usual / "reports")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"matplotlib", "torch", "great_expectations"} == {"matplotlib"}


def test_the_page_names_the_commit_of_its_sources_and_git_gets_no_key_of_a_url(made_up_run, tmp_path, monkeypatch):
    def facts():
        report.main()
        return texts(page(tmp_path), "//p[@class='facts']")[0]

    made_up_run(tmp_path, systems={"only": (None, None)}, beams=[1], posts=3)
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Sources")
    commit = git(tmp_path, "rev-parse", "HEAD")[:7]
    git(tmp_path, "commit", "--allow-empty", "-m", "Nothing that the report is made from")
    assert facts().endswith(f"commit {commit}")
    edit_params(lambda params: params.update(corpus={"files": ["https://me:secret@example.org/a.tsv?key=secret"]}))
    assert "· corpus a.tsv ·" in (shown := facts()) and shown.endswith(f"{commit} with uncommitted changes")
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.glob("reports/*.*"))


def test_what_a_dropped_system_left_behind_is_ignored(project):
    edit_params(lambda params: params["systems"].pop("dvs2s"))
    report.main()
    for path in [project / "reports/index.html", project / "reports/summary.md", *project.glob("reports/plots/*")]:
        assert "dvs2s" not in path.read_text("utf-8").lower()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"report": {"headline": []}}, "report.headline"),
        ({"report": {"headline": ["bleu", "bertscore_l3"]}}, "bertscore_l3, which no system has"),
        ({"beams": [5, 7]}, "s2sa/beam7.parquet is missing: .*; run `dvc repro`"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_written(project, change, message):
    edit_params(lambda params: params.update(change))
    before = checksums(project / "reports")
    with pytest.raises(CuewordError, match=message):
        report.main()
    assert checksums(project / "reports") == before


def test_a_newer_format_is_refused(project):
    path = project / "reports/signature.json"
    write_json(path, {**read_json(path), "format_version": 3})
    with pytest.raises(CuewordError, match=r"signature\.json has format_version 3"):
        report.main()


def test_responses_to_other_posts_are_refused(project):
    path = project / "data/responses/dvs2s/beam10.parquet"
    write_table(path, read_table(path).slice(1))
    with pytest.raises(CuewordError, match="does not hold each scored post"):
        report.main()


def test_dvc_draws_every_plot_across_commits_with_different_systems(tmp_path, reported, usual):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    plots = read_params(ROOT / "dvc.yaml")["plots"]
    YAML().dump({"plots": plots}, tmp_path / "dvc.yaml")
    shutil.copytree(
        ROOT / ".dvc",
        tmp_path / ".dvc",
        ignore=lambda _, names: set(names) - {"config", "plots", "intervals.json", "lines.json"},
    )
    run("git", "init")
    alone = reported(systems={"only": ("s2sa_pmi", "s2sa_pmi")}, beams=[3])  # no accuracy and no differences
    for folder in (alone, usual):
        shutil.copytree(folder / "reports/plots", tmp_path / "reports/plots", dirs_exist_ok=True)
        run("git", "add", ".")
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Report")

    result = json.loads(run(sys.executable, "-m", "dvc", "plots", "diff", "HEAD~1", "HEAD", "--json"))
    assert "errors" not in result
    assert len(result["data"]) == len(plots)
    for [plot] in result["data"].values():
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {"HEAD~1", "HEAD"}
        assert "<DVC_METRIC" not in json.dumps(plot["content"])
