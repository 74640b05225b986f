"""Spreads shards of work over local processes or a Dask cluster. Both are executors, so the work is the same code."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint
from cueword.core.processes import worker_pool
from cueword.core.registry import naming_plugin_errors
from cueword.core.runtime import RuntimeSettings

_PATIENCE_SECONDS = 30


class Executor(Protocol):
    def __call__[Shard, Result](self, work: Callable[[Shard], Result], shards: Sequence[Shard], /) -> Iterator[Result]:
        """Like `map`: results come in the shards' order."""


@contextmanager
def executor(runtime: RuntimeSettings, on_gpu: bool = False) -> Iterator[Executor]:
    if runtime.scheduler:
        with _cluster(runtime.scheduler) as execute:
            yield execute
    elif on_gpu or runtime.processes == 1:
        yield map
    else:
        with worker_pool(runtime.processes) as pool:  # a lone shard is done sooner than a process starts
            yield lambda work, shards: (pool.map if shards[1:] else map)(partial(naming_plugin_errors, work), shards)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CuewordError("runtime.scheduler needs Dask: pip install distributed") from None

    def require_workers() -> None:
        client.wait_for_workers(1, _PATIENCE_SECONDS)

    def execute[Shard, Result](work: Callable[[Shard], Result], shards: Sequence[Shard]) -> Iterator[Result]:
        checked = partial(_with_same_code, _code(), work)
        for future in [client.submit(checked, shard, pure=False) for shard in shards]:
            while not future.done():  # Dask itself would wait for ever for a worker to join
                require_workers()
                with suppress(TimeoutError):
                    future.exception(timeout=1)
            yield future.result()

    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CuewordError(f"runtime.scheduler: no Dask scheduler answers at {address} ({error})") from None
    try:
        with client:
            yield execute
    except TimeoutError:
        raise CuewordError(f"the Dask cluster at {address} has had no worker for {_PATIENCE_SECONDS} s") from None
    except (KilledWorker, CancelledError) as error:
        raise CuewordError(f"the Dask cluster at {address} could not finish a shard: {error}") from None
    except ModuleNotFoundError as error:
        raise CuewordError(f"a Dask worker cannot import {error.name}. Start workers in the workspace") from None


@cache
def _code() -> str:
    return fingerprint(checksums(Path(__file__).parents[1], "*.py"))


def _with_same_code[Result](code: str, work: Callable[[Any], Result], shard: Any) -> Result:
    if _code() != code:
        raise CuewordError("a Dask worker runs other code than this run's. Restart it in the workspace")
    return naming_plugin_errors(work, shard)
