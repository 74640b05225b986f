"""Brings a workspace's files to the installed template. An edit is merged or set aside, and never lost."""

import shutil
import subprocess
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from cueword.core.files import write_text
from cueword.workspace.template import blob_id

ASIDE = Path("before-upgrade")

_LINE_LISTS = (".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore")  # both sides' lines can stand
_THE_USERS = (".dvc/config", "README.md")  # once edited
_LIBRARY = Path("cueword")


def update_files(written: dict[str, str], template: dict[str, str]) -> Iterator[str]:
    """`written` has the ids of the files as cueword last wrote them. Yields a line on each one that the user edited."""
    # A copy of the library would run in place of the installed one, so the user's additions to it must move too.
    strays = [path.as_posix() for path in _LIBRARY.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    for name in sorted({*written, *template, *strays}):
        path, new = Path(name), template.get(name)
        if path.is_absolute() or ".." in path.parts:
            continue
        found, wanted = (
            blob_id(path.read_bytes()) if path.is_file() else None,
            new is not None and blob_id(new.encode()),
        )
        if wanted in (found, written.get(name)) or (not found and new is None):
            continue
        if found and found != written.get(name):
            if name in _THE_USERS:
                continue
            if new is not None and (merged := _merged(path, written.get(name), new)) is not None:
                write_text(path, merged)
                yield f"{name}: your edits are merged into the new version"
                continue
            fate = "is no longer used" if new is None else "has changed where you edited it"
            yield f"{name} {fate}. Yours is now {_set_aside(path)}"
        if new is None:
            path.unlink(missing_ok=True)
        else:
            write_text(path, new)
    _remove_emptied({parent for name in [*written, *strays] for parent in Path(name).parents})


def _merged(path: Path, base_id: str | None, new: str) -> str | None:
    """None if the edits conflict with the new version, or git no longer has the version that they were made to."""
    base = subprocess.run(["git", "cat-file", "blob", base_id or "0" * 12], capture_output=True)
    union = path.as_posix() in _LINE_LISTS
    if base.returncode and not union:
        return None
    with TemporaryDirectory() as scratch:
        sides = {"yours": path.read_bytes().replace(b"\r\n", b"\n"), "base": base.stdout, "new": new.encode()}
        for side, content in sides.items():
            Path(scratch, side).write_bytes(content)
        command = ["git", "merge-file", "--stdout", *(["--union"] if union else []), *sides]
        done = subprocess.run(command, cwd=scratch, capture_output=True)
    try:
        return None if done.returncode else done.stdout.decode()
    except UnicodeDecodeError:
        return None


def _set_aside(path: Path) -> Path:
    places = (ASIDE / (f"{path}.{number}" if number else path) for number in count())
    place = next(each for each in places if not each.exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(place)


def _remove_emptied(folders: set[Path]) -> None:
    for folder in sorted(folders - {Path()}, reverse=True):
        if folder.is_dir() and ".." not in folder.parts and {each.name for each in folder.iterdir()} <= {"__pycache__"}:
            shutil.rmtree(folder)
