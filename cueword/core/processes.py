"""Pools of processes on this machine."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from importlib import import_module

from cueword.core.errors import CuewordError
from cueword.core.orphans import end_with_parent
from cueword.core.registry import naming_plugin_errors


@contextmanager
def worker_pool(count: int) -> Iterator[Executor]:
    """Workers start when the first work comes. Unlike the standard pool's, they do not import the main script."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(os.getpid(),))
    try:
        yield pool
    except BrokenProcessPool:
        raise CuewordError("a worker process died, most likely for lack of memory. Lower runtime.workers") from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    from tqdm import tqdm

    end_with_parent(parent)
    gc.set_threshold(100_000)  # as in the stages, for quicker imports
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak


def while_importing[Result](module: str, work: Callable[[], Result], meanwhile: Callable[[], object] = tuple) -> Result:
    """Do `work` in another process while this one spends seconds on an import that it will need, and `meanwhile`."""
    if module in sys.modules:
        result = work()
        meanwhile()
        return result
    with worker_pool(1) as pool:
        future = pool.submit(naming_plugin_errors, work)
        import_module(module)
        meanwhile()
        return future.result()
