"""A workspace as DVC sees it, by default the one in the current folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS
from cueword.workspace.pin import require_pinned_version

DATA = Path("data")


def require_project(root: Path = Path()) -> None:
    if not ((root / PARAMS).is_file() and (root / "dvc.yaml").is_file()):
        raise CuewordError("this is not the top folder of a workspace. Go there, or make one with `cueword init DIR`")


@contextmanager
def open_project(root: Path = Path(), any_version: bool = False) -> Iterator[Repo]:
    require_project(root)
    if not any_version:
        require_pinned_version(root)
    try:
        with Repo(str(root.absolute())) as repo:
            yield repo
    except DvcException as error:
        raise CuewordError(f"DVC: {error}") from None
