"""Writes a complete copy of the project, so that its history versions code, parameters and metrics together."""

import shutil
import subprocess
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import publishing_folder, write_text
from cueword.core.settings import PARAMS
from cueword.workspace.configure import edit_params, preset_values

_PACKAGE = Path(__file__).parents[1]
_INPUT_FOLDERS = ("raw", "extra", "dictionary", "word_vectors", "ratings", "rating_keys", "held_out", "bundles")
_STARTER_CORPUS: dict[str, object] = {"corpus": {"files": [], "train": [], "valid": [], "test": []}}


def init(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CuewordError(f"{folder} exists and is not an empty folder")
    if not shutil.which("git"):
        raise CuewordError("git is not installed, and DVC needs it")
    with publishing_folder(folder.resolve() / "project") as draft:  # inside, as the user may be standing in `folder`
        _write_project(draft)
    for path in sorted((folder / "project").iterdir()):
        path.rename(folder / path.name)
    (folder / "project").rmdir()
    _commit(folder)
    print(f"Made a project in {folder}. Next: cd {folder} && dvc repro")


def _write_project(folder: Path) -> None:
    source = _PACKAGE.parent
    names = ".cueword-version .dvc/plots .dvcignore .gitattributes .gitignore dvc.yaml params.yaml pipelines plugins prefect.yaml stages"
    parts = {name: source / name for name in names.split()}
    for name, path in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, folder / name, ignore=shutil.ignore_patterns("__pycache__", "out"))
        else:
            shutil.copy(path, folder / name)
    for name in _INPUT_FOLDERS:
        write_text(folder / "data" / name / ".gitkeep", "")
    write_text(folder / ".dvc/config", "[core]\n    analytics = false\n    check_update = false\n")
    write_text(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")
    edit_params(folder / PARAMS, preset_values("starter") | _STARTER_CORPUS)


def _commit(folder: Path) -> None:
    """DVC's experiments and DVCLive need a first commit, even where git has not been told who the user is."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")

    stand_in = ["-c", "user.name=cueword init", "-c", "user.email="]
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Start a cueword project"]):
        anonymous = command[0] == "commit" and git("var", "GIT_COMMITTER_IDENT").returncode
        if (done := git(*(stand_in if anonymous else []), *command)).returncode:
            raise CuewordError(f"{folder} is written, but `git {command[0]}` failed there: {done.stderr.strip()}")
