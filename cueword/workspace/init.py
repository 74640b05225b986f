"""Makes a workspace, whose git history versions parameters, plug-ins and metrics together."""

import shutil
import subprocess
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import publishing_folder, write_text
from cueword.core.settings import PARAMS
from cueword.workspace.configure import preset_values
from cueword.workspace.editing import edit_params
from cueword.workspace.template import TEMPLATE, record_template, template_files

_STARTER_CORPUS = {"language": "zh", "corpus": {"files": [], "train": [], "valid": [], "test": []}}


def init(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CuewordError(f"{folder} exists and is not an empty folder")
    if not shutil.which("git"):
        raise CuewordError("git is not installed, and DVC needs it")
    with publishing_folder(folder.resolve() / "workspace") as draft:  # inside, as the user may be standing in `folder`
        _write_workspace(draft)
    for path in sorted((folder / "workspace").iterdir()):
        path.rename(folder / path.name)
    (folder / "workspace").rmdir()
    _commit(folder)
    print(f"Made a workspace in {folder}. Next: cd {folder} && dvc repro")


def _write_workspace(folder: Path) -> None:
    for name, text in (files := template_files()).items():
        write_text(folder / name, text)
    record_template(folder, files)
    shutil.copyfile(TEMPLATE / PARAMS, folder / PARAMS)
    edit_params(folder / PARAMS, preset_values("starter") | _STARTER_CORPUS)  # in a clone, they may be its user's


def _commit(folder: Path) -> None:
    """DVC's experiments need a first commit, even where git has not been told who the user is."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")

    stand_in = ["-c", "user.name=cueword init", "-c", "user.email="]
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Start a cueword workspace"]):
        anonymous = command[0] == "commit" and git("var", "GIT_COMMITTER_IDENT").returncode
        if (done := git(*(stand_in if anonymous else []), *command)).returncode:
            raise CuewordError(f"{folder} is written, but `git {command[0]}` failed there: {done.stderr.strip()}")
