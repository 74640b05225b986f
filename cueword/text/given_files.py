"""Files that the user puts under data/ and names in params.yaml."""

from pathlib import Path

from cueword.core.errors import CuewordError


def given_path(key: str, name: str, folder: Path) -> Path:
    """DVC watches only `folder`, so a change to a file elsewhere would rerun nothing."""
    if Path(name).anchor or ".." in Path(name).parts:
        raise CuewordError(f"{key}: {name!r} must be a name inside {folder}, where DVC versions it")
    if not (folder / name).exists():
        raise CuewordError(f"{key}: there is no {folder / name}")
    return folder / name
