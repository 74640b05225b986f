"""A project as DVC sees it, by default the one in the current folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS

DATA = Path("data")


def require_project(root: Path = Path()) -> None:
    if not ((root / PARAMS).is_file() and (root / "dvc.yaml").is_file()):
        raise CuewordError("this is not the top folder of a project. Go there, or make one with `cueword init DIR`")


@contextmanager
def open_project(root: Path = Path()) -> Iterator[Repo]:
    require_project(root)
    try:
        with Repo(str(root.absolute())) as repo:
            yield repo
    except DvcException as error:
        raise CuewordError(f"DVC: {error}") from None
