"""A folder with a dvc.yaml, and the commands that the flows run in it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from dvc.fs import localfs
from dvc.lock import LockError
from dvc.rwlock import RWLockFileCorruptedError, rwlock
from filelock import FileLock, Timeout
from prefect import get_run_logger

from cueword.core.errors import CuewordError
from cueword.core.settings import load
from cueword.flows.environment import child_environment
from cueword.flows.processes import Children, end_with_owner
from cueword.flows.settings import FlowSettings
from cueword.workspace.pin import require_pinned_version
from cueword.workspace.repo import open_project, require_project

# Without the flag, a command gives up after three seconds of another's hashing.
_DVC = (sys.executable, "-m", "dvc", "--wait-for-lock")
_DVC_CHATTER = re.compile(r"To track the changes|To enable auto staging|Use `dvc push`|\t(git add|dvc config) |A {7}")


class Project:
    def __init__(self, root: Path, settings: FlowSettings) -> None:
        self.root, self.settings = root, settings
        self.scratch = root / ".dvc/tmp/flows"  # git and DVC both ignore it

    @classmethod
    def here(cls) -> Project:
        end_with_owner()
        require_project()
        require_pinned_version()
        return cls(Path.cwd(), load("flows", FlowSettings))

    @cached_property
    def remote(self) -> str:
        """The address of DVC's default remote, or nothing."""
        with open_project(self.root) as repo:
            return str(repo.config["remote"].get(repo.config["core"].get("remote"), {}).get("url", ""))

    @contextmanager
    def alone(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Yields whether this run holds the name. Unlike Prefect's limits, the lock is freed if the run is killed."""
        lock = FileLock(self.scratch / f"{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if wait:
                get_run_logger().info("Waiting for another %s of this project to end", name)
                lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def mend_locks(self, *needed: Path) -> None:
        """DVC cannot read a record that it had emptied when it was killed. Refuses if it is at work in `needed`."""
        if (state := self.root / ".dvc/tmp").is_dir():
            try:
                with rwlock(str(state), localfs, "flow", read=[], write=list(map(str, needed)), hardlink=False):
                    pass
            except RWLockFileCorruptedError:
                (state / "rwlock").unlink()
            except LockError as error:
                raise CuewordError(f"a stage of an earlier run is still at work: {error}") from None
        if (record := self.root / "dvc.lock").is_file() and not record.stat().st_size:
            record.unlink()  # DVC's run cache brings back the finished stages

    def git(self, *arguments: str, stdin: bytes = b"") -> str:
        """Without optional locks, a command that only reads never rewrites the index."""
        command = ["git", "--no-optional-locks", "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(command, cwd=self.root, env=child_environment(), input=stdin, capture_output=True)
        if done.returncode:
            reason = done.stderr.decode(sys.getfilesystemencoding(), "replace").strip().removeprefix("error: ")
            raise CuewordError(reason or f"`git {' '.join(arguments)}` exited with {done.returncode}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def commit_of(self, revision: str, role: str) -> str:
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except CuewordError:
            raise CuewordError(f"{role}: git knows no commit, branch or tag named {revision}") from None

    def dvc(self, *arguments: str) -> None:
        with Children() as children:
            status, lines = self.logged_dvc(children, {}, *arguments)
        if status:
            raise CuewordError("\n".join([f"`dvc {arguments[0]}` failed:", *lines[-5:]]))

    def logged_dvc(self, children: Children, variables: Mapping[str, str], *arguments: str) -> tuple[int, list[str]]:
        logger = get_run_logger()

        def log(line: str) -> None:
            if not _DVC_CHATTER.match(line):
                logger.info("%s", line)

        return children.run([*_DVC, *arguments], log, cwd=self.root, env={**child_environment(), **variables})
