"""The files that cueword writes into a workspace, and the record that later tells them from the user's edits."""

import hashlib
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json, write_text
from cueword.workspace.pin import PIN, installed_version

_HERE = Path(__file__).parent
# A wheel carries them, as pyproject.toml lists them. A clone is a workspace, and so its own template.
TEMPLATE = _HERE / "template" if (_HERE / "template").is_dir() else _HERE.parents[1]
RECORD = Path(".cueword-files.json")

_FILES = (".dvcignore", ".gitattributes", ".gitignore", "dvc.yaml", "prefect.yaml", "plugins/__init__.py")
_GLOBS = (".dvc/.gitignore", ".dvc/plots/*.json", "pipelines/*.py", "stages/*.py")
_INPUT_FOLDERS = (
    "raw",
    "extra",
    "dictionary",
    "word_vectors",
    "ratings",
    "rating_keys",
    "held_out",
    "bundles",
    "outside",
)


def template_files() -> dict[str, str]:
    """All but params.yaml, which is the user's from the start."""
    paths = [path for pattern in (*_FILES, *_GLOBS) for path in sorted(TEMPLATE.glob(pattern))]
    return {
        **{path.relative_to(TEMPLATE).as_posix(): path.read_text(encoding="utf-8") for path in paths},
        **{f"data/{name}/.gitkeep": "" for name in _INPUT_FOLDERS},
        ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",  # a clone's may name a remote
        "README.md": (_HERE / "README.template.md").read_text(encoding="utf-8"),
    }


def blob_id(content: bytes) -> str:
    """Git's name for it, so that the workspace's history can give back a file as it was written."""
    content = content if b"\0" in content else content.replace(b"\r\n", b"\n")
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()[:12]


def record_template(folder: Path, files: dict[str, str]) -> None:
    write_json(folder / RECORD, {name: blob_id(text.encode()) for name, text in files.items()})
    write_text(folder / PIN, f"{installed_version()}\n")


def recorded_template() -> dict[str, str]:
    """The id of each file as it was written. Version 0.1 kept no record, so the library has one for it."""
    if PIN.exists() and not RECORD.exists():
        return {}
    try:
        return dict(read_json(RECORD if PIN.exists() else _HERE / "files-0.1.json"))
    except ValueError, TypeError:
        raise CuewordError(f"{RECORD} is damaged. Restore it from git") from None
