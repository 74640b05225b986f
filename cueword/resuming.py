"""Folders for unfinished work. They lie outside a stage's outputs, which DVC deletes before each run."""

import sys
from pathlib import Path

from cueword.files import fingerprint, remove, sha256

_KEPT = 3  # so that one run with a mistaken parameter does not cost a long run its checkpoint


def resume_folder(root: Path, *inputs: object, tidy: bool = True) -> Path:
    """The folder under `root` for work on these inputs by the code now loaded, and by nothing else."""
    folder = root / fingerprint(inputs, _loaded_code())
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    others = [path for path in root.iterdir() if tidy and path != folder]
    for stale in sorted(others, key=lambda path: -path.stat().st_mtime)[_KEPT - 1 :]:
        remove(stale)
    return folder


def _loaded_code() -> dict[str, str]:
    ours = {name: module for name, module in sys.modules.items() if name == "__main__" or name.startswith("cueword.")}
    return {name: sha256(Path(file)) for name, module in ours.items() if (file := getattr(module, "__file__", None))}
