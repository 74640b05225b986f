"""`python guard.py COMMAND...` runs a command until its own input closes, then ends it and all that it started.

The system closes that pipe however a flow ends, so even a flow that is killed leaves nothing running.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

_GRACE_SECONDS = 5
_REWRITTEN_IN_PLACE = ("dvc.lock", "rwlock", ".dvc")


def main() -> int:
    stop = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=watch_input, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    while child.poll() is None:
        if stop.is_set():
            _end(psutil.Process(child.pid))
            return 1
        time.sleep(0.05)
    return child.returncode


def _end(root: psutil.Process) -> None:
    family = [root]
    with suppress(psutil.Error):
        _pause_between_writes(root)
        family += root.children(recursive=True)
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                send(process)
                process.resume()
        _, family = psutil.wait_procs(family, timeout=_GRACE_SECONDS)


def _pause_between_writes(process: psutil.Process) -> None:
    """DVC empties its records before it writes them again, and cannot read one that was left so."""
    for _ in range(1000):
        process.suspend()
        time.sleep(0.02)
        if not any(file.path.endswith(_REWRITTEN_IN_PLACE) for file in process.open_files()):
            return
        process.resume()
        time.sleep(0.02)


if __name__ == "__main__":
    sys.exit(main())
