"""The project in the current folder, for commands that change it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS

DATA = Path("data")


@contextmanager
def open_project() -> Iterator[Repo]:
    if not (PARAMS.is_file() and Path("dvc.yaml").is_file()):
        raise CuewordError("this is not the top folder of a project. Go there, or make one with `cueword init DIR`")
    try:
        with Repo() as repo:
            yield repo
    except DvcException as error:
        raise CuewordError(f"DVC: {error}") from None
