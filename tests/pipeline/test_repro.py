"""Real `dvc repro`, in a workspace that `cueword init` made from a wheel installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from cueword.core.files import read_json, write_text
from tests.tiny_project import PLANTED, ROOT, corpus_text, editing_params, run, shrink

SYSTEMS = {"cwdsv_base": {}, "terse": {"max_length": 4}}


def installed(*command, check=True):
    """With the wheel's library, which lies beside the workspace."""
    return run(*command, check=check, PYTHONPATH=str(Path("../site").resolve()))


def repro(*targets, check=True):
    done = installed("dvc", "repro", *targets, check=check)
    return re.findall(r"^Running stage '(?!stamps)(.*)':$", done.stdout, re.MULTILINE), done.stderr


def changed_stages():
    """Those that would run first. What follows them runs if their outputs change."""
    with Repo() as repo:
        return set(repo.status()) - {"stamps"}


def restamped():
    installed("python", "-m", "stages.stamps")
    return changed_stages() - {"check_params"}


def follow_manual(heading, page="plugins.md"):
    section = (ROOT / "docs" / page).read_text(encoding="utf-8").partition(f"## {heading}\n")[2]
    code, lines = (re.search(rf"```{kind}\n(.*?)```", section, re.DOTALL)[1] for kind in ("python", "yaml"))
    write_text(Path("plugins", re.search(r"plugins\.(\w+):", lines)[1] + ".py"), code)
    with editing_params() as params:
        for key, added in YAML(typ="safe").load(lines).items():
            params[key] = params[key] + added if isinstance(added, list) else params[key] | added


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    write_text(Path(path), text.replace(old, new))


def commit():
    run("git", "add", "--all")
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--message", "Run the pipeline")


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("installed") / "我的 实验"
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-index"]
    run(*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", scratch, ROOT)
    run(*pip, "install", *offline, "--no-compile", "--target", scratch / "site", *scratch.glob("*.whl"))
    (root := scratch / "project").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        installed("cueword", "init", ".")
        write_text(scratch / "pairs.txt", corpus_text().replace("\t", "=>"))
        follow_manual("Your own layout", "layouts.md")
        installed("cueword", "configure", "--corpus", scratch / "pairs.txt")
        shrink(root)
        with editing_params() as params:
            params["corpus"] = {"files": ["pairs.txt"], "layout": "plugins.arrows:Arrows"}
            params["models"] = {name: params["models"][name] for name in ("cwdsv_base", "s2sa_pmi")}
            params["systems"] = {name: params["systems"]["cwdsv_base"] | search for name, search in SYSTEMS.items()}
        return scratch, repro()[0]


@pytest.fixture
def root(reproduced, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(reproduced[0], tmp_path / "副本") / "project")
    return Path()


def test_the_wheels_workspace_runs_each_stage_once_and_then_none(reproduced, root):
    stages = reproduced[1]
    assert (stages[0], stages[-1], len(stages)) == ("check_params", "report", len(set(stages)))
    assert read_json(root / "reports/metrics.json").keys() >= SYSTEMS.keys()
    assert repro()[0] == []


def test_the_wheel_puts_only_the_library_on_the_path_and_the_workspace_has_no_copy(root):
    assert {path.name for path in Path("../site").iterdir() if path.suffix != ".dist-info"} == {"bin", "cueword"}
    assert not {"cueword", "tests", "docs", "benchmarks"} & {path.name for path in root.iterdir()}


def test_what_no_system_uses_is_not_built(root):
    assert [path.name for path in (root / "data/weights/s2sa_pmi").iterdir()] == ["unused.json"]
    assert [path.name for path in (root / "data/labels/s2sa_pmi").iterdir()] == ["labels.json"]


def test_the_manuals_plug_ins_work_everywhere_and_retrain_nothing_else(root):
    commit()
    for heading in ("A metric", "A model", "A system"):
        follow_manual(heading)
    stages = repro()[0]
    assert [stage for stage in stages if stage.startswith("train@")] == ["train@focal"]
    assert {stage for stage in stages if stage.startswith("decode@")} == {"decode@focal", "decode@curious"}
    assert read_json(root / "reports/metrics.json")["curious"]["no_beam"]["questions"] == 1
    assert "The share of responses that ask something" in (root / "reports/index.html").read_text(encoding="utf-8")
    assert "questions" in installed("cueword", "diff").stdout

    write_text(root / "posts.txt", "我在山买茶\n")
    assert installed("cueword", "generate", "data/models/focal", "--input", "posts.txt").stdout.strip()
    commit()
    edit("plugins/focal.py", "def phases(self):", "def phases(self):  # a comment")
    assert restamped() == set()
    edit("plugins/focal.py", "(1 - ", "(1.5 - ")
    assert {stage for stage in restamped() if "@" in stage} == {"train@focal", "bundle@focal", "decode@focal"}


def test_a_comment_in_the_library_reruns_nothing_and_its_arithmetic_what_it_touches(root):
    edit("../site/cueword/core/errors.py", "class CuewordError", "# A comment\nclass CuewordError")
    assert repro()[0] == []
    with Path("../site/cueword/search/beam.py").open("a", encoding="utf-8") as file:
        file.write("PENALTY = 2\n")
    assert {stage.partition("@")[0] for stage in restamped()} - {"bundle"} == {"decode"}


@pytest.mark.parametrize(("library", "expected"), [("sacrebleu", {"metrics"}), ("tqdm", set())])
def test_a_new_version_of_a_library_reruns_the_stages_that_it_decides(root, library, expected):
    write_text(Path(f"../site/{library}-99.0.dist-info/METADATA"), f"Name: {library}\nVersion: 99.0\n")
    assert restamped() - {"report"} == expected


def test_another_version_than_the_pin_stops_the_run(root):
    write_text(root / ".cueword-version", "0.1.5\n")
    stages, errors = repro(check=False)
    assert stages == [] and "for cueword 0.1.5" in errors and "cueword upgrade" in errors


def test_a_changed_parameter_touches_only_the_stages_that_read_it(root):
    per_system = {stage: {f"{stage}@{name}" for name in SYSTEMS} for stage in ("bundle", "decode")}
    original = (root / "params.yaml").read_bytes()
    for section, change, expected in [
        ("runtime", {"device": "auto", "workers": 2}, set()),
        ("clean", {"links": False}, {"ingest"} | per_system["bundle"]),
        ("bpe", {"min_count": 2}, {"bpe", "idf"}),
        ("training", {"max_epochs": 3}, {"train@cwdsv_base", "train@s2sa_pmi"}),
        ("models", {"gru": {"method": "cwdsv", "cell": "gru"}}, {"train@gru", "report"}),
        ("search", {"block_ngram": 2}, per_system["bundle"]),
        ("significance", {"seed": 2}, {"metrics"}),
        ("beams", [4], per_system["decode"] | {"metrics", "report"}),
    ]:
        with editing_params() as params:
            params[section] = params[section] + change if section == "beams" else params[section] | change
        assert changed_stages() == {"check_params", *expected}, change
        (root / "params.yaml").write_bytes(original)


def test_dropping_a_system_only_scores_and_reports_again(root):
    with editing_params() as params:
        del params["systems"]["terse"]
    assert repro()[0] == ["check_params", "answers", "metrics", "report"]
    assert "terse" not in read_json(root / "reports/metrics.json")
    assert "terse" not in (root / "reports/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["data/raw/pairs.txt", "data/extra/new.tsv"])
def test_a_changed_or_new_input_file_reruns_ingest(root, name):
    with (root / name).open("a", encoding="utf-8") as file:
        file.write("早\t安\n")
    assert changed_stages() - {"data/raw/pairs.txt.dvc"} == {"ingest"}


def test_dvc_push_carries_the_users_corpus(root, tmp_path):
    with Repo(config={"remote": {"backup": {"url": str(tmp_path / "remote")}}}) as repo:
        repo.push(remote="backup")
    corpus = (root / "data/raw/pairs.txt").read_bytes()
    assert any(path.is_file() and path.read_bytes() == corpus for path in (tmp_path / "remote").rglob("*"))


def test_a_bad_parameter_stops_the_run_before_any_work(root):
    with editing_params() as params:
        params["split"]["seed"] = 2
        params["report"]["exampels"] = 1
    stages, errors = repro(check=False)
    assert stages == ["check_params"]
    assert "error: report.exampels: unknown key; did you mean examples?" in errors and "Traceback" not in errors


def test_no_sentence_of_the_corpus_reaches_git(root):
    commit()
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])
    assert PLANTED in (root / "reports/index.html").read_text(encoding="utf-8")
    assert (root / "reports/metrics.json").read_bytes() in objects
    assert PLANTED[3:7].encode() not in objects and PLANTED[3:7].encode("unicode_escape") not in objects
    assert [path for path in run("git", "ls-files", "data").stdout.split() if ".gitkeep" not in path] == [
        "data/raw/pairs.txt.dvc"
    ]
