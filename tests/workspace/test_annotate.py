"""From handing sheets out to the metrics and the diff, under real git and DVC."""

import shutil
from pathlib import Path
from statistics import mean

import pytest
from dvc.repo import Repo
from typer.testing import CliRunner

from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, write_text
from cueword.evaluation.ratings.keys import read_keys
from cueword.report.diff import to_markdown
from cueword.workspace.diff import diff
from cueword.workspace.metrics import read_runs
from stages import ratings
from tests.evaluation.ratings.raters import fill, rows_of, save_csv
from tests.evaluation.synthetic import DULL, run_metrics, systems_of, write_inputs, write_params
from tests.tiny_project import ROOT, editing_params, run

SHEETS = Path("data/ratings")


def annotate(*arguments):
    return CliRunner().invoke(app, ["annotate", *map(str, arguments)], catch_exceptions=False).output


def train(**qualities):
    write_inputs(Path(), qualities)
    with editing_params() as params:
        params |= {"ratings": {"raters": ["a", "b"], "posts": 30}, "significance": {"resamples": 1000}}


def commit():
    run("git", "add", "--all")
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--message", "Rate")


def score():
    ratings.main()
    run_metrics(Path())
    return systems_of(Path())


def by_dullness(_, response):
    return ("yes", "no") if response == "".join(DULL) else ("partly", "yes")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("git", "init")
    Repo.init().close()
    shutil.copy(ROOT / ".gitignore", ".")
    shutil.copy(ROOT / ".cueword-version", ".")
    write_text(Path("dvc.yaml"), "stages: {}\n")


def test_ratings_outlive_retraining_and_only_new_responses_are_handed_out(repository):
    train(s2sa=0.2, other=0.2)
    assert "ssa" not in score()["s2sa"]
    annotate()
    rows = rows_of(SHEETS / "a-1.xlsx")[1:]
    fill(SHEETS / "a-1.xlsx", by_dullness)
    half = [["item", "sensible", "specific"], *([row[0], 0, 0] for row in rows_of(SHEETS / "b-1.xlsx")[1:16])]
    annotate("--collect", save_csv(Path("data/b.bak"), half))  # a name that the stage would skip
    twice = {row[1] for row in rows_of(SHEETS / "b-1.xlsx")[1:16]}
    sensible = mean((1 if row[2] == "".join(DULL) else 0.5) / (2 if row[1] in twice else 1) for row in rows)
    specific = mean((0 if row[2] == "".join(DULL) else 1) / (2 if row[1] in twice else 1) for row in rows)
    first = score()
    expected = {"sensibleness": sensible, "specificity": specific, "ssa": (sensible + specific) / 2}
    assert {name: first["other"][name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert first["other"]["kappa_sensibleness"] < 0  # b never agrees with a
    commit()

    before = checksums(SHEETS)
    assert "No new sheets" in annotate() and checksums(SHEETS) == before
    train(s2sa=0.2, other=0.95)
    second = score()
    assert second["s2sa"]["ssa"] == first["s2sa"]["ssa"] and "ssa" not in second["other"]
    annotate()
    new = {tuple(row[1:3]) for row in rows_of(SHEETS / "b-2.xlsx")[1:]}
    assert new and new.isdisjoint(tuple(row[1:3]) for row in rows) and checksums(SHEETS).items() > before.items()

    fill(SHEETS / "a-2.xlsx", by_dullness)
    score()
    assert read_json(Path("reports/significance.json"))["scores"]["other"]["beam5"]["specificity"]["p_adjusted"] < 0.01
    changes = diff("HEAD", "workspace", 0)
    verdicts = {(each["system"], each["metric"]): each["verdict"] for each in changes["metrics"]}
    assert (verdicts["s2sa", "ssa"], verdicts["other", "specificity"]) == ("unchanged", "better")
    assert "the 30 posts that have a score on both sides" in to_markdown(changes)
    assert annotate("--again").startswith(f"{SHEETS / 'b-3.xlsx'}: {15 + len(new)} rows")


def test_filled_sheets_and_keys_go_under_dvc_and_never_into_git(repository, capsys):
    train(s2sa=0.5)
    annotate()
    fill(SHEETS / "a-1.xlsx", by_dullness)
    filled, keys = checksums(SHEETS), read_keys(Path("data/rating_keys"))
    with Repo() as repo:
        repo.checkout(force=True)
    assert checksums(SHEETS) == filled
    ratings.main()
    assert "a-1.xlsx counts, but DVC has no copy" in capsys.readouterr().err
    with pytest.raises(CuewordError, match=r"b-1\.xlsx has no answers"):
        annotate("--collect", SHEETS / "b-1.xlsx")
    assert "30 by a" in annotate("--collect")
    commit()
    assert run("git", "ls-files", "data").stdout.split() == [
        "data/rating_keys/key-1.json.dvc",
        "data/ratings/a-1.xlsx.dvc",
    ]

    for path in (SHEETS / "a-1.xlsx", Path("data/rating_keys/key-1.json")):
        path.unlink()
    with pytest.raises(CuewordError, match="dvc pull"):
        annotate()
    with Repo() as repo:
        repo.checkout()
    assert checksums(SHEETS, "*.xlsx") == filled and read_keys(Path("data/rating_keys")) == keys


def test_it_needs_responses(repository):
    write_params(Path(), systems={"s2sa": {"model": "m"}})
    with pytest.raises(CuewordError, match="run `dvc repro` first"):
        annotate()


def test_a_table_of_ratings_is_collected_and_correlated_beside_the_sheets(repository, capsys):
    train(s2sa=0.3, cwdsv=0.8)
    annotate()
    fill(SHEETS / "a-1.xlsx", by_dullness)
    evaluation = read_runs()
    said = {pair for texts in evaluation.responses.values() for pair in zip(evaluation.test.posts, texts, strict=True)}
    rows = [f"{post}\t{text}\t{len(text)}" for post, text in [*sorted(said), ("别的", "好")]]
    write_text(Path("crowd.tsv"), "\n".join(["post\tresponse\tscore", *rows]))
    assert f"{len(rows)} rows in {SHEETS}/crowd." in annotate("--collect", "crowd.tsv")
    assert list(SHEETS.glob("crowd.*.tsv.dvc"))
    score()

    found = read_json(Path("reports/agreement.json"))
    assert list(found["questions"]) == ["sensibleness", "specificity", "rating"]
    assert found["questions"]["rating"]["responses"] == len(said)
    assert found["questions"]["rating"]["metrics"]["mean_length"]["spearman"]["value"] == 1
    assert found["questions"]["specificity"]["posts"] == 30
    assert f"line {len(rows) + 1}: 1 rated row is left out" in capsys.readouterr().err
    assert Path("reports/agreement.json").read_bytes().isascii()  # git holds it
