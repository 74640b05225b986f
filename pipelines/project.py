"""A folder with a dvc.yaml, and the commands that the flows run in it."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

from dvc.exceptions import DvcException
from dvc.repo import Repo
from filelock import FileLock, Timeout
from prefect import get_run_logger

from pipelines.environment import child_environment
from pipelines.errors import FlowError
from pipelines.processes import Children

# Without the flag, a command gives up after three seconds of another's hashing.
_DVC = (sys.executable, "-m", "dvc", "--wait-for-lock")
_DVC_HINTS = re.compile(r"To track the changes with git|To enable auto staging|Use `dvc push`|\t(git add|dvc config) ")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def here(cls) -> "Project":
        if not (Path("dvc.yaml").is_file() and Path(".dvc").is_dir()):
            raise FlowError(f"{Path.cwd()} is not the top folder of a project: it has no dvc.yaml, or no .dvc")
        return cls(Path.cwd())

    @cached_property
    def settings(self) -> SimpleNamespace:
        """The `flows` section of params.yaml, as the module that defines it has checked and completed it."""
        return SimpleNamespace(**json.loads(self._output(sys.executable, "-m", "cueword.flows.settings")))

    @cached_property
    def remote(self) -> str:
        """The address of DVC's default remote, or nothing."""
        with self.repo() as repo:
            return str(repo.config["remote"].get(repo.config["core"].get("remote"), {}).get("url", ""))

    @property
    def scratch(self) -> Path:
        """Git and DVC both ignore it."""
        return self.root / ".dvc/tmp/flows"

    @contextmanager
    def alone(self, name: str) -> Iterator[None]:
        """Wait for any other run that holds this name. The system frees the lock of a run that was killed."""
        lock = FileLock(self.scratch / f"{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            get_run_logger().info("Waiting for another %s of this project to end", name)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def repo(self) -> Iterator[Repo]:
        try:
            with Repo(str(self.root)) as repo:
                yield repo
        except DvcException as error:
            raise FlowError(f"DVC: {error}") from None

    def git(self, *arguments: str, stdin: str = "") -> str:
        """Without optional locks, a command that only reads never rewrites the index."""
        return self._output("git", "--no-optional-locks", *arguments, stdin=stdin).removesuffix("\n")

    def commit_of(self, revision: str, role: str) -> str:
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except FlowError:
            raise FlowError(f"{role}: git knows no commit, branch or tag named {revision}") from None

    def cueword(self, *arguments: str) -> str:
        """The current folder comes first on Python's path, so this is the project's own code."""
        return self._output(sys.executable, "-c", "from cueword.cli.main import main; main()", *arguments)

    def dvc_json(self, *arguments: str) -> dict[str, object]:
        return dict(json.loads(self._output(*_DVC, *arguments, "--json")))

    def dvc(self, *arguments: str) -> None:
        with Children() as children:
            status, lines = self.logged_dvc(children, {}, *arguments)
        if status:
            raise FlowError("\n".join([f"`dvc {arguments[0]}` failed:", *lines[-5:]]))

    def logged_dvc(self, children: Children, variables: Mapping[str, str], *arguments: str) -> tuple[int, list[str]]:
        logger = get_run_logger()

        def log(line: str) -> None:
            if not _DVC_HINTS.match(line):
                logger.info("%s", line)

        return children.run([*_DVC, *arguments], self.root, log, variables)

    def _output(self, *command: str, stdin: str = "") -> str:
        done = subprocess.run(
            command, cwd=self.root, env=child_environment(), input=stdin.encode(), capture_output=True
        )
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
            raise FlowError(reason or f"`{' '.join(command)}` exited with {done.returncode}")
        return done.stdout.decode(errors="surrogateescape")
