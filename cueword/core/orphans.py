"""Ends a process whose parent is gone."""

import os
import threading
import time
from collections.abc import Callable


def end_with_parent(parent: int | None = None) -> None:
    parent = parent or os.getppid()
    end_when(lambda: os.getppid() != parent)


def end_when(orphaned: Callable[[], bool]) -> None:
    """Make this process exit once whoever started it is killed. It would otherwise work on, or wait, for ever."""

    def watch() -> None:
        while not orphaned():
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
