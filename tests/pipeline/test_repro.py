"""One real `dvc repro`, in a project that `cueword init` made from a wheel installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo

from cueword.core.files import read_json
from tests.tiny_project import PLANTED, ROOT, corpus_text, editing_params, run, shrink

SYSTEMS = {"cwdsv_base": {}, "terse": {"max_length": 4}}


def repro(*targets, check=True):
    done = run("dvc", "repro", *targets, check=check, PYTHONPATH="")
    return re.findall(r"^Running stage '(.*)':$", done.stdout, re.MULTILINE), done.stderr


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("installed")
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-index"]
    run(*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", scratch, ROOT)
    run(*pip, "install", *offline, "--no-compile", "--target", scratch / "site", *scratch.glob("*.whl"))
    (scratch / "site/cueword_project/docs/mark").touch()  # to tell this copy from the checkout's

    def cueword(*arguments):
        run(scratch / "site/bin/cueword", *arguments, PYTHONPATH=str(scratch / "site"))

    with pytest.MonkeyPatch.context() as patch:
        cueword("init", root := scratch / "project")
        patch.chdir(root)
        shrink(root)
        with editing_params() as params:
            params["models"] = {"cwdsv_base": params["models"]["cwdsv_base"]}
            params["systems"] = {name: params["systems"]["cwdsv_base"] | search for name, search in SYSTEMS.items()}
        (scratch / "pairs.tsv").write_text(corpus_text(), encoding="utf-8")
        cueword("configure", "--corpus", scratch / "pairs.tsv")
        return root, repro()[0]


@pytest.fixture
def root(reproduced, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(reproduced[0], tmp_path / "project"))
    return Path()


def test_the_wheels_project_runs_each_stage_once_and_then_none(reproduced, root):
    stages = reproduced[1]
    assert (root / "docs/mark").exists()
    assert (stages[0], stages[-1], len(stages), len(set(stages))) == ("check_params", "report", 20, 20)
    assert read_json(root / "reports/metrics.json").keys() == SYSTEMS.keys()
    assert repro()[0] == []


def changed_stages():
    """Those that would run first. What follows them runs if their outputs change."""
    with Repo() as repo:
        return set(repo.status())


def test_a_changed_parameter_touches_only_the_stages_that_read_it(root):
    per_system = {stage: {f"{stage}@{name}" for name in SYSTEMS} for stage in ("bundle", "measure")}
    new_beam = {f"decode@{name}-4" for name in SYSTEMS} | per_system["measure"] | {"bertscore", "metrics", "report"}
    original = (root / "params.yaml").read_bytes()
    for section, change, expected in [
        ("runtime", {"device": "auto", "workers": 2}, set()),
        ("clean", {"links": False}, {"ingest"} | per_system["bundle"]),
        ("bpe", {"merges": 2}, {"bpe"}),
        ("bpe", {"min_count": 2}, {"bpe", "idf"}),
        ("training", {"max_epochs": 3}, {"train@cwdsv_base"}),
        ("models", {"gru": {"kind": "cwdsv", "start": "embeddings", "cell": "gru"}}, {"train@gru", "report"}),
        ("search", {"block_ngram": 2}, per_system["bundle"]),
        ("significance", {"seed": 2}, {"metrics"}),
        ("beams", [4], new_beam),
    ]:
        with editing_params() as params:
            params[section] = params[section] + change if section == "beams" else params[section] | change
        assert changed_stages() == {"check_params", *expected}, change
        (root / "params.yaml").write_bytes(original)


def test_dropping_a_system_only_scores_and_reports_again(root):
    with editing_params() as params:
        del params["systems"]["terse"]
    assert repro()[0] == ["check_params", "bertscore", "metrics", "report"]
    assert list(read_json(root / "reports/metrics.json")) == ["cwdsv_base"]
    assert "terse" not in (root / "reports/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["data/raw/pairs.tsv", "data/extra/new.tsv"])
def test_a_changed_or_new_input_file_reruns_ingest(root, name):
    with (root / name).open("a", encoding="utf-8") as file:
        file.write("早\t安\n")
    assert changed_stages() - {"data/raw/pairs.tsv.dvc"} == {"ingest"}


def test_dvc_push_carries_the_users_corpus(root, tmp_path):
    with Repo(config={"remote": {"backup": {"url": str(tmp_path / "remote")}}}) as repo:
        repo.push(remote="backup")
    corpus = (root / "data/raw/pairs.tsv").read_bytes()
    assert any(path.is_file() and path.read_bytes() == corpus for path in (tmp_path / "remote").rglob("*"))


def test_a_bad_parameter_stops_the_run_before_any_work(root):
    with editing_params() as params:
        params["split"]["seed"] = 2
        params["report"]["exampels"] = 1
    stages, errors = repro(check=False)
    assert stages == ["check_params"]
    assert "error: report.exampels: unknown key; did you mean examples?" in errors and "Traceback" not in errors


def test_no_sentence_of_the_corpus_reaches_git(root):
    run("git", "add", "--all")
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--message", "Run the pipeline")
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])
    assert PLANTED in (root / "reports/index.html").read_text(encoding="utf-8")
    assert (root / "reports/metrics.json").read_bytes() in objects
    assert PLANTED[3:7].encode() not in objects and PLANTED[3:7].encode("unicode_escape") not in objects
    assert [path for path in run("git", "ls-files", "data").stdout.split() if ".gitkeep" not in path] == [
        "data/raw/pairs.tsv.dvc"
    ]
