"""Edits params.yaml in place, comments kept, and puts a corpus under DVC."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS, read_params
from cueword.corpus.fetch import fetch
from cueword.workspace.editing import edit_params
from cueword.workspace.repo import DATA, open_project

PRESETS = Path(__file__).with_name("presets.yaml")


def configure(preset: str | None, sources: Mapping[str, Sequence[str]]) -> None:
    """`sources` has the files or URLs for each key of the `corpus` section. Any at all replace the old corpus."""
    changes = preset_values(preset) if preset else {}
    with open_project() as repo:
        read_params()  # refuse a broken file before anything is copied
        if any(sources.values()):
            copies = {key: [fetch(source, DATA / "raw") for source in given] for key, given in sources.items()}
            repo.add([str(path) for paths in copies.values() for path in paths])
            changes["corpus"] = {key: [path.name for path in paths] for key, paths in copies.items()}
        edit_params(PARAMS, changes)
    print(f"Updated {PARAMS}. Next: dvc repro")


def preset_values(name: str) -> dict[str, Any]:
    presets = read_params(PRESETS)
    if name not in presets:
        raise CuewordError(f"the preset must be one of {', '.join(presets)}, not {name!r}")
    return dict(presets[name])
