"""Moves a workspace to the installed version. The pin moves last, so an upgrade that was stopped can be run again."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, publishing, read_json, remove, write_text
from cueword.core.settings import PARAMS, read_params
from cueword.core.tables import split_file
from cueword.workspace.editing import as_text, edit_params, load_editable
from cueword.workspace.lineup import read_lineup
from cueword.workspace.merging import update_files
from cueword.workspace.migration import migrated_params
from cueword.workspace.pin import PIN, installed_version, pinned_version, require_pinned_version
from cueword.workspace.repo import DATA, open_project, require_project
from cueword.workspace.stamps import STAMPS, stage_stamps
from cueword.workspace.template import TEMPLATE, record_template, recorded_template, template_files

_LOCK = Path("dvc.lock")
_HELD_OUT = ("valid", "test")


def upgrade(keep_weights: bool = False, new_test_set: bool = False) -> Iterator[str]:
    """Yields what the user should know, a line at a time."""
    require_project()
    if (pinned := pinned_version()) > installed_version():
        require_pinned_version()
    if keep_weights and new_test_set:
        raise CuewordError("choose --keep-weights or --new-test-set: kept weights were trained on the new test posts")
    from_first_format, params = read_params().get("format_version") == 1, migrated_params()
    keep_held_out = from_first_format and not new_test_set and _has_held_out_posts()

    is_clone, template = Path().samefile(TEMPLATE), template_files()  # git brings a clone's files up to date
    if not is_clone:
        yield from update_files(recorded_template(), template)
    with publishing(PARAMS) as draft:
        write_text(draft, params)
        if keep_held_out:
            for split in _HELD_OUT:
                _copy(split_file(DATA / "pairs", split), split_file(DATA / "held_out", split))
            edit_params(draft, {"split": {"kept": True}})
        elif new_test_set:
            edit_params(draft, {"split": {"kept": False, "min_references": 1}})
    if keep_held_out:
        yield "Your validation and test posts stay as they were, in data/held_out/. `split.kept: false` draws new ones."
    elif from_first_format and not new_test_set:
        yield "No run has drawn test posts with these settings, so there are none to keep."
    if from_first_format:
        yield "params.yaml keeps its values. New workspaces also set `filter.quotes: true`, which you may want."
    if keep_weights:
        yield from _keep_weights()
    _tidy_dvc()
    for workspace in (Path(), *Path(".dvc/tmp/flows").glob("*")):  # 0.1 kept every sentence that it had ever cut
        for store in list(workspace.glob("data/resume/segment/*/sentences.sqlite")):
            remove(store.parent)
    if is_clone:
        write_text(PIN, f"{installed_version()}\n")
    else:
        record_template(Path(), template)
    moved = f"has moved from cueword {pinned} to" if pinned < installed_version() else "is at cueword"
    yield f"The workspace {moved} {installed_version()}. Review `git status`, and commit it."
    yield from _forecast(from_first_format)


def _has_held_out_posts() -> bool:
    """Whether a run has drawn them, from the corpus and with the settings that params.yaml now has."""
    recorded = _locked_stages().get("ingest", {}).get("params", {}).get(PARAMS.name, {})
    if any(recorded.get(section) != read_params().get(section) for section in ("corpus", "split")):
        return False
    if not all(split_file(DATA / "pairs", split).is_file() for split in _HELD_OUT):
        raise CuewordError(
            "the test posts cannot be kept, since data/pairs is not here. "
            "Get it with `dvc pull data/pairs`, or give --new-test-set. Nothing was changed"
        )
    return True


def _keep_weights() -> Iterator[str]:
    """A bundle has its own vocabulary, so it still works when the data stages give another."""
    trained = _keepable()
    built = [name for name in trained if (DATA / "models" / name / "bundle.json").is_file()]
    if not built and trained:
        raise CuewordError("there are no weights to keep in data/models/. Get them with `dvc pull data/models`")
    formats = {read_json(DATA / "models" / name / "bundle.json")["format_version"] for name in built}
    if 1 in formats and not read_params()["split"].get("kept"):
        raise CuewordError("these weights cannot be kept without their test posts: they may have seen the new ones")
    for name in built:
        if (kept := DATA / "bundles" / name).exists() and checksums(kept) != checksums(DATA / "models" / name):
            raise CuewordError(f"{kept} exists. Move it away, and upgrade again")
    for name in built:
        _copy(DATA / "models" / name, DATA / "bundles" / name)
    edit_params(PARAMS, {"systems": {name: {"bundle": name} for name in built}})
    if built:
        yield f"Kept in data/bundles/: {', '.join(built)}. To train one again, delete `bundle` from its line."


def _keepable() -> list[str]:
    """Not `best`, whose index must be of the same ids as its model."""
    return [name for name, system in read_lineup().systems.items() if system.type == "trained" and system.models]


def _copy(source: Path, target: Path) -> None:
    with publishing(target) as draft:
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)


def _tidy_dvc() -> None:
    """Track what was kept. Forget the stages that this version lacks; DVC's cache still has their outputs."""
    with open_project(any_version=True) as repo:
        repo.scm_context.quiet = True
        kept = [*(DATA / "held_out").glob("*.parquet"), *(DATA / "bundles").glob("*/bundle.json")]
        paths = [path.parent if path.suffix == ".json" else path for path in kept]
        if untracked := [str(path) for path in paths if not Path(f"{path}.dvc").exists()]:
            repo.add(untracked)
        current = {getattr(stage, "name", None) for stage in repo.index.stages}
    ours = ("cue_labels", "pmi", "function_words", "decode", "measure", "bertscore")
    if gone := [name for name in _locked_stages() if name not in current and name.partition("@")[0] in ours]:
        lock = load_editable(_LOCK.read_bytes())
        for name in gone:
            for output in lock["stages"].pop(name).get("outs", []):
                if (path := Path(output["path"])).is_relative_to(DATA) and ".." not in path.parts:
                    remove(path)
                    with suppress(OSError):  # it goes only if that has emptied it
                        path.parent.rmdir()
        write_text(_LOCK, as_text(lock))


def _forecast(from_first_format: bool) -> Iterator[str]:
    stamps = {name: STAMPS / f"{name}.json" for name in stage_stamps()}
    stale = [
        name for name, stamp in stage_stamps().items() if not stamps[name].exists() or read_json(stamps[name]) != stamp
    ]
    if not stale:
        yield "The upgrade leaves `dvc repro` nothing to rebuild."
        return
    which = "every stage" if len(stale) == len(stamps) else f"{', '.join(stale)}, and what follows from their results"
    yield f"`dvc repro` will rebuild {which}."
    if from_first_format:
        yield "Text is cleaned and scored differently now, so `cueword diff` cannot compare every metric across this."
    before_training = ("ingest", "segment", "bpe", "idf", "labels", "vectors", "train")
    if (models := read_lineup().used_models) and any(name.partition("@")[0] in before_training for name in stale):
        yield f"That can train {', '.join(models)} again."
        if _keepable():
            yield "To keep their weights instead, first run: cueword upgrade --keep-weights"


def _locked_stages() -> dict[str, Any]:
    return dict(read_params(_LOCK).get("stages", {})) if _LOCK.exists() else {}
