"""Commands whose output is read as it comes, and which end, with all that they started, when their run does."""

import io
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from pipelines.environment import child_environment
from pipelines.errors import FlowError

_GRACE_SECONDS = 5
_PROGRESS_SECONDS = 15
_KEPT_LINES = 200


class Stopped(FlowError):
    pass


class Children:
    """Leaving the `with` block ends the commands that any thread is running, and refuses new ones."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
            running = list(self._running)
        end_trees([process.pid for process in running if process.poll() is None])

    def run(
        self, command: Sequence[str], folder: Path, log: Callable[[str], None], variables: Mapping[str, str]
    ) -> tuple[int, list[str]]:
        """Returns the exit status and the last lines."""
        with self._lock:
            self._refuse_if_stopped()
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=child_environment() | dict(variables),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            self._running.add(process)
        assert process.stdout
        lines: deque[str] = deque(maxlen=_KEPT_LINES)
        with io.TextIOWrapper(process.stdout, encoding="utf-8", errors="replace", newline="") as output:
            for line in _thinned(output):
                lines.append(line)
                log(line)
        status = process.wait()
        with self._lock:
            self._running.remove(process)
            self._refuse_if_stopped()
        return status, list(lines)

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the run was stopped")


def _thinned(output: Iterable[str]) -> Iterator[str]:
    """A progress bar redraws itself after a carriage return, far more often than a log should grow."""
    shown = time.monotonic()
    for line in filter(str.strip, output):
        if not line.endswith("\r") or time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            yield line.rstrip()


def end_trees(pids: Sequence[int]) -> None:
    family: list[psutil.Process] = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            family += [parent, *parent.children(recursive=True)]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                end(process)
        _, family = psutil.wait_procs(family, timeout=_GRACE_SECONDS)
