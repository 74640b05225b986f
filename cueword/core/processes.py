import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from typing import TypeVar

from cueword.core.errors import CuewordError

Result = TypeVar("Result")


def worker_pool(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), end_with_parent)


def while_importing(module: str, work: Callable[[], Result]) -> Result:
    """Do `work` in another process while this one spends seconds on an import that it will need afterwards."""
    if module in sys.modules:
        return work()
    with worker_pool(1) as pool:
        try:
            result = pool.submit(work)
            import_module(module)
            return result.result()
        except BrokenProcessPool:
            raise CuewordError("the process that did this stage's work died, most likely for lack of memory") from None
        except KeyboardInterrupt:  # or leaving the pool would wait for all the work
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def end_with_parent() -> None:
    """Make this process exit once the one that started it is killed. It would otherwise work on, or wait, for ever."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
