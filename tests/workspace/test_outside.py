"""Systems of `type: file`, from `cueword posts` to the report."""

import csv
import io
import json
from pathlib import Path

import networkx
import pytest
from dvc.repo import Repo
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, write_text
from cueword.corpus.held_out import read_held_out
from cueword.workspace.metrics import read_runs
from tests.tiny_project import editing_params, run, run_stage

FILE = Path("data/outside/llm.csv")


def posts(*arguments):
    return CliRunner().invoke(app, ["posts", *arguments], catch_exceptions=False).stdout


def stages(*names):
    for name in names:
        run_stage(Path(), f"stages.{name}")


@pytest.fixture
def outside(project):
    with editing_params() as params:
        params["systems"]["llm"] = {"type": "file", "file": FILE.name}
        params["metrics"] = ["bleu", "distinct_2", "mean_length", "perplexity", "unfinished_rate", "cost"]
        params["report"]["headline"] = ["distinct_2"]


def test_a_filled_in_list_of_posts_is_scored_as_text_with_no_beam_or_cost(outside):
    test = read_held_out(Path("data/pairs"), "test")
    listed = [json.loads(line) for line in posts().splitlines()]
    assert [(each["context"], each["post"]) for each in listed] == list(zip(test.contexts, test.posts, strict=True))
    header, *rows = csv.reader(io.StringIO(posts("--format=csv")))
    said = [" ".join(post) for post in test.posts[1:]]  # cut otherwise than the workspace's texts
    filled = [[*row[:3], text] for row, text in zip(rows, ["", *said], strict=True)]
    csv.writer(text := io.StringIO()).writerows([header, *reversed(filled)])
    write_text(FILE, text.getvalue())
    stages("answers", "bundle llm", "decode llm", "metrics", "report")

    assert read_json(Path("reports/metrics.json"))["llm"].keys() == {"no_beam"}
    found = read_json(Path("reports/metrics.json"))["llm"]["no_beam"]
    assert found.keys() == {"bleu", "distinct_2", "mean_length"} and found["mean_length"] == 5 * 7 / 8
    assert "delta" in read_json(Path("reports/significance.json"))["scores"]["llm"]["no_beam"]["bleu"]
    assert "No beam" in Path("reports/index.html").read_text(encoding="utf-8")
    system = cueword.load("data/models/llm")
    assert system.respond(test.posts[1:2])[0].response == test.posts[1]
    with pytest.raises(CuewordError, match="answers only the posts"):
        system.respond(["别的"])


def test_a_changed_file_changes_only_what_its_own_system_depends_on(outside):
    found = []
    for text in "甲乙":
        write_text(FILE, f"{text}\n" * 8)
        stages("answers")
        found.append(checksums(Path("data"), "answers*") | checksums(Path("data/answers")))
    assert [name for name in found[0] if found[0][name] != found[1][name]] == ["llm.json"]


def test_the_check_comes_before_all_training_and_git_ignores_the_file(finished_project):
    with Repo(str(finished_project)) as repo:
        by_name = {stage.name: stage for stage in repo.index.stages}
        later = {stage.name for stage in networkx.ancestors(repo.index.graph, by_name["answers"])}
        read = {(name, each.def_path) for name, stage in by_name.items() for each in stage.deps}
    assert {"vectors", "scorer", *(name for name in by_name if name.startswith("train@"))} <= later
    assert [name for name, path in read if path.startswith("data/outside")] == ["answers"]
    assert [name for name, path in read if path in ("data/answers", "data/answers/s2sa.json")] == ["bundle@s2sa"]
    assert run("git", "check-ignore", str(FILE), f"{FILE}.dvc", cwd=finished_project).stdout == f"{FILE}\n"


def test_an_absent_or_short_file_is_refused_and_so_are_lines_that_answered_other_posts(outside):
    with pytest.raises(CuewordError, match=f"systems.llm.file: there is no {FILE}. `cueword posts`"):
        stages("answers")
    write_text(FILE, "好\n" * 7)
    with pytest.raises(CuewordError, match="7 responses, and there are 8 test posts"):
        stages("answers")
    write_text(FILE, "好\n" * 8)
    stages("answers")
    with editing_params() as params:
        params["split"]["seed"] = 2
    with pytest.raises(CuewordError, match="last answered other posts"):
        stages("ingest", "answers")


def test_responses_to_the_test_posts_are_never_scored_on_the_validation_posts(outside):
    write_text(FILE, "好\n" * 8)
    with editing_params() as params:
        params["scored_split"] = "valid"
        params["systems"] = {name: params["systems"][name] for name in ("s2sa", "llm")}
    stages("answers", "bundle llm", "decode llm", "decode s2sa")
    assert read_runs().systems == ["s2sa"]

    write_text(FILE.with_name("valid.txt"), valid := posts("--split=valid", "--format=lines"))
    with editing_params() as params:
        params["systems"]["llm"]["valid_file"] = "valid.txt"
    stages("answers", "bundle llm", "decode llm")
    assert list(read_runs().responses.values())[-1] == valid.splitlines() == read_runs().test.posts
