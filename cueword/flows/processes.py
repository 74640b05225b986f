"""Commands whose output is read as it comes, and which end, with all that they started, when their run does."""

import io
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import psutil

from cueword.core.errors import CuewordError
from cueword.core.orphans import end_when
from cueword.flows import guard

_PROGRESS_SECONDS = 15
_KEPT_LINES = 200
_OWNER = "CUEWORD_RUNS_END_WITH"


class Stopped(CuewordError):
    pass


class Children:
    """Leaving the `with` block ends the commands that any thread has started, and refuses new ones."""

    def __enter__(self) -> Self:
        self._started: list[subprocess.Popen[bytes]] = []
        self._lock, self._stopped = threading.Lock(), False
        self._guards_end, self._our_end = os.pipe()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
            os.close(self._our_end)
            os.close(self._guards_end)
        for process in self._started:
            process.wait()

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """In a session of its own, so that Ctrl-C reaches it only through the guard."""
        guarded = [sys.executable, "-P", guard.__file__, *command]
        with self._lock:
            self._refuse_if_stopped()
            self._started.append(subprocess.Popen(guarded, stdin=self._guards_end, start_new_session=True, **options))
            return self._started[-1]

    def run(self, command: Sequence[str], log: Callable[[str], None], **options: Any) -> tuple[int, list[str]]:
        """Returns the exit status and the last lines."""
        process = self.start(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        assert process.stdout
        lines: deque[str] = deque(maxlen=_KEPT_LINES)
        with io.TextIOWrapper(process.stdout, encoding="utf-8", errors="replace", newline="") as output:
            for line in _thinned(output):
                lines.append(line)
                log(line)
        status = process.wait()
        self._refuse_if_stopped()
        return status, list(lines)

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the run was stopped")


def own_runs() -> None:
    """Have the runs that Prefect starts from this process end with it."""
    os.environ[_OWNER] = str(os.getpid())


def end_with_owner() -> None:
    """A run that outlived a killed `serve` could not be seen or cancelled, and would keep every later one out."""
    if owner := os.environ.pop(_OWNER, ""):
        end_when(lambda: not _descends_from(int(owner)))


def _descends_from(pid: int) -> bool:
    try:
        return any(parent.pid == pid for parent in psutil.Process().parents())
    except psutil.NoSuchProcess:
        return False


def _thinned(output: Iterable[str]) -> Iterator[str]:
    """A progress bar redraws itself after a carriage return, far more often than a log should grow."""
    shown = time.monotonic()
    for line in filter(str.strip, output):
        if not line.endswith("\r") or time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            yield line.rstrip()
