"""Folders for unfinished work. They lie outside a stage's outputs, which DVC deletes before each run."""

from pathlib import Path

from cueword.core.files import fingerprint, remove

PLANS = Path("plans")  # in git: the steps that each budget of `minutes` came to
_KEPT = 3  # so that one run with a mistaken parameter does not cost a long run its checkpoint


def resume_folder(root: Path, *inputs: object, tidy: bool = True) -> Path:
    """The folder under `root` for work on these inputs, among which is the stamp of the code that does it."""
    folder = root / fingerprint(inputs)
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    others = [path for path in root.iterdir() if tidy and path != folder]
    for stale in sorted(others, key=lambda path: -path.stat().st_mtime)[_KEPT - 1 :]:
        remove(stale)
    return folder
