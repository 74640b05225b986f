"""Scratch projects, made as a user makes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from benchmarks.measuring import TOOLS, run
from cueword.core.files import remove
from cueword.workspace.editing import edit_params

CACHE = user_cache_path("cueword") / "benchmarks"  # outside the project, which is copied and packaged whole


def new_project(folder: Path, corpus: Path, preset: str, changes: Mapping[str, Any] | None = None) -> Path:
    remove(folder)
    run([TOOLS / "cueword", "init", folder])
    run([TOOLS / "cueword", "configure", "--preset", preset, "--corpus", corpus.resolve()], folder)
    edit_params(folder / "params.yaml", changes or {})
    return folder
