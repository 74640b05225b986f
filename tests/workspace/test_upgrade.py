"""Workspaces of 0.1: the released commit's files, with what a run of it left behind."""

import io
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import cueword
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, remove, write_json, write_text
from cueword.core.settings import PARAMS, read_params
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.workspace import upgrade as upgrading
from cueword.workspace.diff import diff
from cueword.workspace.init import init
from cueword.workspace.lineup import read_lineup
from cueword.workspace.migration import migrated_params
from cueword.workspace.template import template_files
from tests.evaluation.synthetic import write_tiny_bert
from tests.flows.toy import commit, git
from tests.tiny_project import ROOT, corpus_text, run_stage, stages_in_order

RELEASED = ROOT / "tests/released/0.1"


def upgrade(**options):
    return "\n".join(upgrading.upgrade(**options))


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    write_text(Path(name), text.replace(old, new, 1))


@pytest.fixture
def old(tmp_path, monkeypatch):
    archive = subprocess.run(["git", "archive", "02cc9d3"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy lacks the released commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(root := tmp_path / "旧的", filter="data")
    monkeypatch.chdir(root)
    remove(Path("reports"))
    places = {"tiny/reports": "reports", "tiny/pairs": "data/pairs", "bundles": "data/models"}
    for source, target in (places | {name: f"data/{name}" for name in ("ratings", "rating_keys")}).items():
        shutil.copytree(RELEASED / source, target, dirs_exist_ok=True)
    shutil.copy(RELEASED / "tiny/params.yaml", PARAMS)
    write_text(Path("data/raw/pairs.tsv"), corpus_text())
    lock = read_params(Path("dvc.lock"))
    lock["stages"]["ingest"]["params"]["params.yaml"] = {key: read_params()[key] for key in ("corpus", "split")}
    write_json(Path("dvc.lock"), lock)
    git(root, "init")
    commit(root)
    return root


def test_an_unedited_workspace_comes_out_as_thin_as_a_new_one(old, tmp_path):
    ratings = checksums(Path("data/ratings"))
    said = upgrade()
    assert "will rebuild every stage" in said and "--keep-weights" in said
    init(new := tmp_path / "new")
    assert {path.name for path in old.iterdir()} == {path.name for path in new.iterdir()} | {"dvc.lock", "reports"}
    assert all(Path(name).read_text(encoding="utf-8") == text for name, text in template_files().items())
    assert checksums(Path("data/ratings")) == ratings and git(old, "rev-list", "--count", "HEAD") == "1"
    commit(old)
    upgrade()
    assert git(old, "status", "--porcelain") == ""


def test_no_edit_is_lost(old):
    edit("prefect.yaml", "set_working_directory:", "set_working_directory:  # mine")
    edit("stages/train.py", "with plain_errors():", "with plain_errors():  # MINE")
    edit("dvc.yaml", "python -m stages.ingest", "nice python -m stages.ingest  # MINE")
    edit("cueword/models/cwdsv.py", "= 200", "= 300  # MINE")
    edit(".gitignore", "/build/\n", "/build/\n/MINE/\n")
    edit("README.md", "# cueword", "# MINE")
    for name in ("cueword/models/new.py", "stages/new.py", "docs/notes.md"):
        write_text(Path(name), "# MINE\n")
    said = upgrade()

    aside = ["stages/train.py", "dvc.yaml", "cueword/models/cwdsv.py", "cueword/models/new.py"]
    stay = [".gitignore", "README.md", "stages/new.py", "docs/notes.md"]
    found = {path.as_posix() for path in Path().rglob("*") if path.is_file() and b"MINE" in path.read_bytes()}
    assert found == {*stay, *(f"before-upgrade/{name}" for name in aside)}
    assert all(f"Yours is now before-upgrade/{name}" in said for name in aside)
    assert Path("prefect.yaml").read_text() == template_files()["prefect.yaml"].replace(
        "set_working_directory:", "set_working_directory:  # mine", 1
    )
    assert "!/data/held_out/" in Path(".gitignore").read_text() and not Path("cueword").exists()


@pytest.mark.parametrize("keep_weights", [False, True])
def test_an_upgraded_workspace_rebuilds_on_the_same_test_posts(old, tmp_path, capsys, keep_weights):
    write_tiny_bert(tmp_path / "bert", corpus_text().replace("\t", "").replace("\n", ""))
    upgrade()
    if keep_weights:
        assert "can train" not in upgrade(keep_weights=True)
    for stage in stages_in_order(old):
        run_stage(old, stage.cmd)

    held_out, before = read_held_out(Path("data/pairs"), "test"), read_table(RELEASED / "tiny/pairs/test.parquet")
    pairs = [(post, each) for post, listed in zip(held_out.posts, held_out.references, strict=True) for each in listed]
    assert pairs == list(zip(before["post"].to_pylist(), before["response"].to_pylist(), strict=True))
    assert ("epoch 1" in capsys.readouterr().out) != keep_weights
    changes = {(each["system"], each["metric"]): each["verdict"] for each in diff("HEAD", "workspace", 0)["metrics"]}
    assert changes["s2sa", "bleu"] != "not comparable"
    if keep_weights:
        assert {verdict for (_, metric), verdict in changes.items() if metric in ("bleu", "ssa")} == {"unchanged"}
        for name, answers in read_json(RELEASED / "responses.json").items():
            found = cueword.load(f"data/models/{name}").respond([each["post"] for each in answers])
            assert [each.response for each in found] == [each["response"] for each in answers]


def test_test_posts_that_are_not_here_stop_it_before_any_change(old):
    remove(Path("data/pairs"))
    with pytest.raises(CuewordError, match="dvc pull data/pairs"):
        upgrade()
    assert git(old, "status", "--porcelain") == ""
    upgrade(new_test_set=True)
    assert read_params()["split"]["kept"] is False
    with pytest.raises(CuewordError, match="may have seen the new ones"):
        upgrade(keep_weights=True)


def test_a_stopped_upgrade_goes_on_and_leaves_no_store_of_sentences(old):
    stores = [Path(top, "data/resume/segment/1/sentences.sqlite") for top in (".", ".dvc/tmp/flows/sweep")]
    for store in stores:
        write_text(store, "deleted from the corpus")
    shutil.copytree("data/models/s2sa", "data/bundles/s2sa")  # as far as it had come
    upgrade(keep_weights=True)
    assert read_lineup().systems["s2sa"].bundle == "s2sa" and not any(map(Path.exists, stores))


def test_a_later_workspace_merges_edits_and_is_told_only_of_what_changes(finished_project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished_project, tmp_path / "copy"))
    write_text(Path(".cueword-version"), "0.1.9")
    edit("stages/report.py", '"""', '"""MINE ')
    later = template_files()
    later["stages/report.py"] += "LATER = 1\n"
    monkeypatch.setattr(upgrading, "template_files", lambda: later)
    said = upgrade()
    assert "will rebuild report, and what follows" in said and "--keep-weights" not in said
    assert re.search("(?s)MINE.*LATER", Path("stages/report.py").read_text(encoding="utf-8"))

    write_text(Path(".cueword-version"), "99")
    with pytest.raises(CuewordError, match="Install 99"):
        upgrade()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_params_keep_every_value_and_comment(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "params.yaml", PARAMS)
    edit(PARAMS, "hidden: 128", "hidden: 96  # 我的")
    edit(PARAMS, "    kind: dvs2s\n", "    # above\n    kind: dvs2s  # beside\n    # below\n")
    edit(PARAMS, "  dvs2s:\n", "  mine:\n    kind: s2sa\n    start: embeddings  # needless\n  dvs2s:\n")
    PARAMS.write_bytes(PARAMS.read_bytes().replace(b"\n", ending.encode()))
    before, lineup, text = read_params(), read_lineup(), PARAMS.read_text(encoding="utf-8")
    write_text(PARAMS, migrated := migrated_params())

    after = read_params()
    before["training"]["seeds"], before["flows"]["seed_key"] = [before["training"].pop("seed")], "training.seeds"
    assert after["report"]["headline"].pop(0) == after["flows"]["sweep_metrics"].pop(0) == "appropriateness"
    assert after["gate"]["margins"].pop("appropriateness") == 0.03
    for section in before.keys() - {"format_version", "models", "systems"}:
        values = after[section]
        assert before[section] == ({key: values[key] for key in before[section]} if type(values) is dict else values)
    assert read_lineup() == lineup and after.keys() == read_params(ROOT / PARAMS).keys()
    lost = set(re.findall("#.*", text)) - set(re.findall("#.*", migrated))
    assert len(lost) == 5 and all(re.search("`kind`|weights/MODEL|`helper`|of `search`|raise", each) for each in lost)
    assert not re.search("helper|kind:|start: weights", migrated) and migrated_params() == migrated


def test_seeds_become_lists_but_for_those_of_a_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "params.yaml", PARAMS)
    edit(PARAMS, "seed: 1  # initial weights", "seed: 4  # initial weights")
    edit(PARAMS, "    kind: dvs2s\n", "    kind: dvs2s\n    seed: 7  # 幸运\n")
    edit(PARAMS, "    min_length: 4\n", "    min_length: 4\n    seed: 9\n")
    edit(PARAMS, "seed_key: training.seed", "seed_key: models.dvs2s.seed")
    write_text(PARAMS, migrated := migrated_params())
    assert re.search(r"seeds: \[4] +# initial weights", migrated) and re.search(r"seeds: \[7] +# 幸运", migrated)
    lineup = read_lineup()
    assert (lineup.models["s2sa"].seeds, lineup.models["dvs2s"].seeds) == ([4], [7])
    assert lineup.systems["cwdsv_diverse"].settings["seed"] == 9
    assert read_params()["flows"]["seed_key"] == "models.dvs2s.seeds"


def test_a_local_bert_folder_serves_the_new_metric_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "params.yaml", PARAMS)
    edit(PARAMS, "google-bert/bert-base-chinese", "my_bert")
    write_json(Path("my_bert/config.json"), {"model_type": "bert"})
    write_text(PARAMS, migrated_params())
    models = [read_params()["appropriateness"][key] for key in ("model", "sentence_model", "language_model")]
    assert models == ["my_bert", "none", "none"]  # so nothing is downloaded


@pytest.mark.parametrize(("files", "pairs"), [("[]", 60), ("[mine.tsv]", 2000)])
def test_only_the_starter_corpus_gets_the_starters_small_scorer(tmp_path, monkeypatch, files, pairs):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "params.yaml", PARAMS)
    edit(PARAMS, "files: []", f"files: {files}")
    write_text(PARAMS, migrated_params())
    assert read_params()["appropriateness"]["pairs"] == pairs


def test_entries_that_inherit_keys_keep_their_meaning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "params.yaml", PARAMS)
    edit(PARAMS, "  cwdsv_diverse:  #", "  cwdsv_diverse: &diverse  #")
    edit(PARAMS, "\nscored_split:", "  alone: {<<: *diverse, helper: cwdsv_base}\n\nscored_split:")
    write_text(PARAMS, migrated_params())
    assert [read_lineup().systems[name].reranker for name in ("cwdsv_diverse", "alone")] == ["s2sa_reverse", None]
