import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.settings import PARAMS, read_params
from cueword.workspace.configure import PRESETS, configure, edit_params, preset_values
from cueword.workspace.init import init
from cueword.workspace.models import load_recipe
from cueword.workspace.params import check_params
from cueword.workspace.sizing import Survey, fitting
from stages import ingest
from tests.tiny_project import ROOT, run

NAMES = ["small", "starter", "cpu", "paper"]


def leaves(values, prefix=""):
    if not isinstance(values, dict):
        return {prefix: values}
    return {name: leaf for key, value in values.items() for name, leaf in leaves(value, f"{prefix}.{key}").items()}


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init(Path("project"))
    monkeypatch.chdir("project")


def test_presets_set_the_same_keys():
    presets = read_params(PRESETS)
    assert list(presets) == NAMES
    assert leaves(presets["starter"]).keys() == leaves(presets["cpu"]).keys() == leaves(presets["paper"]).keys()


def test_the_starter_preset_is_what_params_yaml_holds():
    params = read_params(ROOT / PARAMS)
    if any(params["corpus"].get(key) for key in ("files", "train")):
        pytest.skip("this project has its own corpus, and so its own parameters")
    assert leaves(preset_values("starter")).items() <= leaves(params).items()


@pytest.mark.parametrize("name", NAMES)
def test_each_preset_is_valid(project, name):
    edit_params(PARAMS, preset_values(name) | {"runtime": {"device": "cpu"}})
    check_params(Path("data"))
    wanted = preset_values(name) | {"runtime": {"device": "cpu"}}
    wanted["models"] = {"dvs2s": wanted["models"]["dvs2s"]}  # this project has no Transformers, and must not gain any
    assert leaves(read_params()).items() >= leaves(wanted).items()
    assert "transformer" not in read_params()["models"]


def test_a_preset_keeps_the_comments_and_can_be_undone(fresh):
    before = PARAMS.read_text(encoding="utf-8")
    configure("paper", {})
    assert read_params()["network"]["hidden"] == 1024
    assert re.findall(" *#.*", PARAMS.read_text(encoding="utf-8")) == re.findall(" *#.*", before)
    configure("starter", {})
    assert PARAMS.read_text(encoding="utf-8") == before


@pytest.mark.parametrize("pairs", [100, 3000, 40_000, 250_000, 10**7])
def test_the_sizes_for_any_corpus_make_valid_models(tmp_path, monkeypatch, pairs):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / PARAMS, PARAMS)
    edit_params(PARAMS, fitting(Survey(pairs, lengths=Counter([9])), preset_values("small"), preset_values("cpu")))
    recipe = load_recipe("cwdsv_transformer")
    assert 64 <= recipe.network["hidden"] <= 192
    assert (recipe.training.precision, recipe.network["dropout"]) == (("bf16", 0) if pairs > 3e5 else ("float32", 0.1))


def test_a_dropped_model_stays_dropped(tmp_path):
    (file := tmp_path / "params.yaml").write_text("models:\n  mine: {kind: s2sa}\n")
    edit_params(file, {"models": preset_values("cpu")["models"]})
    assert read_params(file) == {"models": {"mine": {"kind": "s2sa"}}}


def test_a_corpus_goes_under_dvc_and_replaces_the_one_before(fresh, tmp_path):
    for name in ("微博 [1].tsv", "1e3", "held.tsv"):
        (tmp_path / name).write_text(f"早\t{name}\n", encoding="utf-8")
    for arguments, files, test in [
        (["--test", "../held.tsv", "--corpus", "../1e3"], ["1e3"], ["held.tsv"]),
        (["--corpus", "../微博 [1].tsv", "../1e3"], ["微博 [1].tsv", "1e3"], []),
    ]:
        assert CliRunner().invoke(app, ["configure", *arguments], catch_exceptions=False).exit_code == 0
        assert [read_params()["corpus"][key] for key in ("files", "test")] == [files, test]
    new = run("git", "ls-files", "-z", "--others", "--exclude-standard").stdout.split("\0")[:-1]
    assert sorted(new) == [f"data/raw/{name}.dvc" for name in ("1e3", "held.tsv", "微博 [1].tsv")]


@pytest.mark.parametrize(
    ("preset", "files", "reason"),
    [("gpu", [], "one of small, starter, cpu, paper, not 'gpu'"), ("cpu", ["absent.tsv"], "absent.tsv is not a file")],
)
def test_a_refusal_changes_nothing(fresh, preset, files, reason):
    with pytest.raises(CuewordError, match=reason):
        configure(preset, {"files": files})
    assert run("git", "status", "--porcelain").stdout == ""


def chats(count, turns, line):
    return "".join(json.dumps([line.format(at, turn) for turn in range(turns)]) + "\n" for at in range(count))


@pytest.mark.parametrize(
    ("text", "language", "method", "context_turns", "test_posts"),
    [
        (chats(2000, 2, "第{}段的第{}句话"), "zh", "auto", 0, 200),
        (chats(100, 4, "Is this talk {}, and turn {}?"), "en", "auto", 3, 30),
        (chats(50, 2, "今日はいい天気ですね{}の{}"), "other", "characters", 0, 5),
    ],
    ids=["Chinese pairs", "English dialogues", "Japanese pairs"],
)
def test_with_no_preset_the_settings_fit_the_corpus(fresh, capsys, text, language, method, context_turns, test_posts):
    Path("../mine.jsonl").write_text(text, encoding="utf-8")
    configure(None, {"files": ["../mine.jsonl"]})
    params = read_params()
    assert (params["language"], params["segment"]["method"]) == (language, method)
    assert (params["network"]["context_turns"], params["split"]["test_posts"]) == (context_turns, test_posts)
    assert re.search(rf"`language: {language}`.*should take roughly \d+ minutes", capsys.readouterr().out, re.DOTALL)
    ingest.main()
    assert read_json(Path("data/cleaning.json"))["splits"]["train"]["posts"] >= 7.5 * test_posts


def test_a_preset_too_large_for_the_corpus_stops_at_ingest_with_the_real_cause(fresh):
    Path("../mine.jsonl").write_text(chats(2000, 2, "Is this talk {}, and turn {}?"), encoding="utf-8")
    configure("cpu", {"files": ["../mine.jsonl"]})
    assert (read_params()["language"], read_params()["bpe"]["merges"]) == ("en", 4000)
    with pytest.raises(CuewordError, match=r"2,000 distinct posts, so split\.test_posts \(800\)"):
        ingest.main()


def test_a_corpus_that_is_refused_gets_no_advice_to_run(fresh, capsys):
    Path("one.txt").write_text("甲\n乙\n", encoding="utf-8")
    configure(None, {"files": ["one.txt"]})
    said = "".join(capsys.readouterr())
    assert "one column" in said and "dvc repro" not in said


def test_outside_a_project_it_says_how_to_make_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / PARAMS, tmp_path)
    with pytest.raises(CuewordError, match="cueword init"):
        configure("cpu", {})
