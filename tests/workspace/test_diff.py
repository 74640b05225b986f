import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_text
from cueword.report.diff import to_markdown
from tests.evaluation.synthetic import DULL, WORDS, write_params
from tests.tiny_project import editing_params

MARKUP = "[red]<b>@someone|`x`\x1b[2J\n# [a](b)"
STAGE = f"""
from pathlib import Path
from cueword.core.settings import read_params
from tests.evaluation.synthetic import DULL, run_metrics, write_inputs

params = Path("params.yaml").read_bytes()
systems = {{name: system["quality"] for name, system in read_params()["systems"].items()}}
write_inputs(Path(), systems, edit=lambda words: [*words, {MARKUP!r}] if words == DULL else words)
Path("params.yaml").write_bytes(params)
run_metrics(Path())
"""
GRAPH = """
stages:
  all:
    cmd: python stage.py
    params: [systems]
    outs:
      - data/pairs
      - data/responses/s2sa
      - data/responses/cwdsv
      - reports/scores: {cache: false}
      - reports/signature.json: {cache: false}
      - reports/significance.json: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}
"""


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout


def commit(tag):
    git("add", "-A")
    git("commit", "-m", tag)
    git("tag", tag)


def record(repo, tag, sections=(), **qualities):
    """Runs the stage in this process, which is quicker than `dvc repro`, and has DVC record its outputs."""
    systems = {name: {"model": "m", "quality": quality} for name, quality in qualities.items()}
    write_params(Path(), systems=systems, **dict(sections))
    exec(STAGE, {})
    repo.commit(None, force=True)
    commit(tag)


@pytest.fixture(scope="module")
def history(tmp_path_factory, pytestconfig):
    """A project in a subfolder of its git repository: no reports, a good run, a worse one, and an experiment."""
    root = tmp_path_factory.mktemp("history") / "project"
    root.mkdir()
    with chdir(root), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DVC_NO_ANALYTICS", "1")
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        git("init", "..")
        for key, value in {
            "user.name": "test",
            "user.email": "test@example.invalid",
            "commit.gpgsign": "false",
        }.items():
            git("config", key, value)
        Repo.init(subdir=True).close()
        shutil.copy(pytestconfig.rootpath / ".dvc/config", ".dvc/config")
        for name, text in {"stage.py": STAGE, "dvc.yaml": GRAPH, ".gitignore": "/data/\n"}.items():
            write_text(Path(name), text)
        commit("empty")
        with Repo() as repo:
            record(repo, "good", s2sa=0.5, cwdsv=0.9)
            record(repo, "worse", s2sa=0.5, cwdsv=0.3, extra=0.5)
        experiment = ["exp", "run", "--temp", "--name", "mended", "-S", "systems.cwdsv.quality=1.0"]
        subprocess.run([sys.executable, "-m", "dvc", *experiment], check=True)
    return root


@pytest.fixture
def clone(history, tmp_path):
    git("clone", history.parent, tmp_path / "clone")
    return tmp_path / "clone/project"


def run(folder, *arguments):
    with chdir(folder):
        return CliRunner().invoke(app, ["diff", *arguments], catch_exceptions=False)


def as_json(folder, *arguments):
    return json.loads(run(folder, "--json", *arguments).stdout)


def verdicts(diff, system):
    return {change["metric"]: change["verdict"] for change in diff["metrics"] if change["system"] == system}


def test_two_commits_differ_where_the_systems_do(history):
    diff = as_json(history, "good", "worse")
    assert diff["parameters"] == [
        {"key": "systems.cwdsv.quality", "before": 0.9, "after": 0.3},
        {"key": "systems.extra.model", "after": "m"},
        {"key": "systems.extra.quality", "after": 0.5},
    ]
    assert (diff["added"], diff["dropped"]) == ([{"system": "extra", "beam": "beam5"}], [])
    assert set(verdicts(diff, "s2sa").values()) == {"unchanged"}
    found = verdicts(diff, "cwdsv")
    assert [found[name] for name in ("embedding_average", "bleu", "distinct_2", "top10_share")] == ["worse"] * 4
    assert (found["mean_length"], found["flops"]) == ("higher", "unchanged")  # MARKUP makes a dull response long
    for change in diff["metrics"]:
        assert change["delta"] == pytest.approx(change["after"] - change["before"], abs=2e-4)
    assert len(diff["responses"]) == 5
    for change in diff["responses"]:
        assert change["delta"] < -0.8 and change["after"] == "".join(DULL) + MARKUP
        assert change["before"].endswith(change["post"][:1])  # as a good synthetic response does


def test_only_a_regression_fails_and_only_when_asked(history):
    assert run(history, "good", "worse").exit_code == 0
    assert run(history, "HEAD~1", "--fail-on-regression").exit_code == 3
    undone = run(history, "worse", "good", "--fail-on-regression")
    assert undone.exit_code == 0 and "Dropped: extra beam5" in undone.stdout
    same = run(history, "--fail-on-regression")
    assert same.exit_code == 0 and "No metric changed: s2sa beam5, cwdsv beam5, extra beam5" in same.stdout


def test_a_fresh_clone_gives_the_same_numbers_without_the_responses(history, clone):
    assert as_json(clone / "reports", "good", "worse") == as_json(history, "good", "worse") | {"responses": None}
    assert "not on this machine" in run(clone, "good").stdout


def test_an_experiment_is_found_by_its_name(history):
    diff = as_json(history, "HEAD", "mended")
    assert diff["parameters"] == [{"key": "systems.cwdsv.quality", "before": 0.3, "after": 1.0}]
    assert verdicts(diff, "cwdsv")["embedding_average"] == "better" and diff["gate"]["passed"] and diff["responses"]


def test_workspace_responses_that_belong_to_other_scores_are_not_shown(history, tmp_path):
    copy = shutil.copytree(history.parent, tmp_path / "copy") / "project"
    assert as_json(copy, "good")["responses"]
    git("-C", copy, "checkout", "good")  # without `dvc checkout`
    assert as_json(copy, "worse")["responses"] is None


def test_corpus_text_stays_text_and_can_be_left_out(history):
    spelt = MARKUP.replace("\x1b", r"\x1b").replace("\n", r"\n")
    assert spelt in run(history, "good", "worse").stdout
    tokens = MarkdownIt("commonmark").enable("table").parse(run(history, "good", "worse", "--md").stdout)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.content for child in inline].count("".join(DULL) + spelt) == 5
    assert run(history, "good", "worse", "--json", "--responses", "0").stdout.isascii()


def test_the_comment_leads_with_the_gate_and_quotes_no_text_unless_asked(history):
    comment = run(history, "good", "worse", "--format", "markdown").stdout
    in_sight = comment.partition("<details>")[0]
    assert in_sight.startswith("## ❌ Gate: failed") and "| `cwdsv beam5` | distinct_2 |" in in_sight
    assert "mean_length" not in in_sight and "| mean_length |" in comment and "systems.cwdsv.quality" in comment
    assert not any(word in comment for word in [*WORDS, *DULL])
    assert "".join(DULL) in run(history, "good", "worse", "--format=markdown", "--responses=1").stdout
    assert run(history, "--format=json", "--md").exit_code == 2


def test_the_comment_on_hundreds_of_systems_fits_a_pull_request(history):
    diff = as_json(history, "good", "worse")
    diff["metrics"] = [change | {"system": f"s{number}"} for number in range(300) for change in diff["metrics"]]
    diff["gate"]["reasons"] *= 300
    comment = to_markdown(diff)
    assert len(comment) < 65_536 and comment.startswith("## ❌") and comment.endswith("to see it.")
    assert comment.count("<details>") == comment.count("</details>")


def test_git_holds_no_word_of_the_corpus(history):
    objects = git("-C", history, "cat-file", "--batch-all-objects", "--batch")
    assert b"distinct_1.ngrams" in objects
    assert not any(word.encode() in objects or json.dumps(word)[1:-1].encode() in objects for word in WORDS)


def test_another_vector_table_fails_the_gate(clone):
    path = clone / "reports/signature.json"
    write_text(path, path.read_text("utf-8").replace(read_json(path)["vectors"], "other"))
    result = run(clone, "--fail-on-regression")
    assert result.exit_code == 3 and "embedding_average cannot be judged: the vector table differs" in result.stdout


def test_stale_reports_on_either_side_fail_the_gate(clone):
    with editing_params(clone) as params:
        params["systems"]["cwdsv"]["quality"] = 0.1
    result = run(clone, "--fail-on-regression")
    assert result.exit_code == 3 and "Gate: failed" in result.stdout
    assert "the reports of workspace are stale: what decides all has changed" in result.stdout

    git("-C", clone, "-c", "user.name=test", "-c", "user.email=", "commit", "--all", "-m", "Skip the run")
    diff = as_json(clone, "HEAD", "HEAD~1")
    assert diff["stale"] == {"before": ["all"], "after": []} and not diff["gate"]["passed"]
    assert "made after `dvc repro`" in diff["gate"]["reasons"][0]


def test_a_plug_in_metric_is_compared_and_gated_and_a_stored_report_runs_no_code(clone, monkeypatch):
    source = """from cueword.evaluation.metric import Metric
class Mean(Metric):
    name, description, better = "exact", "", "higher"
    def score(self, example): return example.response[:3] == example.references[0][:3]
class Ratio(Mean):
    name = "ratio"
    def score(self, example): return [super().score(example), 1]
    def combine(self, sums): return sums[0] / sums[1]
"""
    monkeypatch.chdir(clone)
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.invalid")
    write_text(Path("plugins/mine.py"), source)
    sections = {"metrics": ["plugins.mine:Mean", "plugins.mine:Ratio"], "gate": {"margins": {"exact": 0, "ratio": 0}}}
    with Repo() as repo:
        record(repo, "one", sections, s2sa=0.5, cwdsv=0.9)
        record(repo, "two", sections, s2sa=0.5, cwdsv=0.3)
    found = as_json(clone, "one", "two")
    assert [each["metric"] for each in found["gate"]["regressions"]] == ["exact", "ratio"]
    assert run(clone, "two", "one", "--fail-on-regression").exit_code == 0

    with editing_params(clone) as params:
        params["metrics"] = ["bleu"]
    write_text(Path("plugins/mine.py"), "raise SystemExit")
    assert verdicts(as_json(clone, "one", "two"), "cwdsv") == {"exact": "worse", "ratio": "not tested"}
    assert run(clone, "two", "one", "--fail-on-regression").exit_code == 3


def test_an_undecided_gate_has_an_exit_code_of_its_own(clone):
    [change] = [c for c in as_json(clone, "good")["metrics"] if (c["system"], c["metric"]) == ("cwdsv", "bleu")]
    with editing_params(clone) as params:
        params["gate"]["margins"] = {"bleu": 0.001 - change["delta"]}
    result = run(clone, "good", "--fail-on-regression")
    assert result.exit_code == 4 and "Gate: undecided" in result.stdout and run(clone, "good").exit_code == 0


@pytest.mark.parametrize(
    ("revision", "message"),
    [
        ("nonsense", "unknown Git revision 'nonsense'"),
        ("HEAD~9", "unknown Git revision"),
        ("empty", "empty has no reports/"),
    ],
)
def test_a_revision_without_reports_is_refused(history, revision, message):
    with pytest.raises(CuewordError, match=message):
        run(history, revision)


@pytest.mark.parametrize(
    ("path", "damage", "message"),
    [
        ("signature.json", lambda text: text.replace('version": 2', 'version": 3'), "format_version 3"),
        ("signature.json", lambda text: text.replace('"higher"', '"up"'), "signature.json of workspace is damaged"),
        ("scores/s2sa-beam5.tsv", lambda text: text.replace("echo_rate", "echo"), "lack a column of echo_rate"),
        ("metrics.json", lambda text: f"<<<<<<< HEAD\n{text}", "metrics.json of workspace is damaged"),
        ("scores/s2sa-beam5.tsv", lambda text: text[:-9], "cut short"),
        ("scores/s2sa-beam5.tsv", lambda text: f"{text}=======\n", "is damaged"),
        ("scores/s2sa-beam5.tsv", lambda text: "".join(text.splitlines(True)[:-1]), "do not match their signature"),
    ],
)
def test_damaged_or_newer_reports_are_refused(clone, path, damage, message):
    file = clone / "reports" / path
    write_text(file, damage(file.read_text("utf-8")))
    with pytest.raises(CuewordError, match=message):
        run(clone)


def test_outside_a_project_it_says_so(tmp_path):
    with pytest.raises(CuewordError, match="inside a project"):
        run(tmp_path)
