"""Runs a metric, which may be a plug-in, on workers."""

import pickle
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cueword.core.registry import is_plugin, plugin_folder, use_plugins
from cueword.core.runtime import RuntimeSettings
from cueword.core.workers import executor
from cueword.evaluation.metrics import METRICS

SHARD_EXAMPLES = 100


def score_on_workers(metric: Any, examples: Sequence[Any], runtime: RuntimeSettings) -> list[Any]:
    address = f"{type(metric).__module__}:{type(metric).__qualname__}"
    work = partial(_score_shard, plugin_folder(), address, pickle.dumps(metric))
    shards = [examples[start : start + SHARD_EXAMPLES] for start in range(0, len(examples), SHARD_EXAMPLES)]
    with executor(runtime) as execute:
        return list(chain.from_iterable(tqdm(execute(work, shards), metric.name, len(shards), unit=" shards")))


def _score_shard(folder: Path | None, address: str, metric: bytes, examples: Sequence[Any]) -> list[Any]:
    """The metric comes as bytes, since a worker can import a plug-in only once it knows the folder."""
    if folder != plugin_folder():
        use_plugins(folder)
    if is_plugin(address):
        METRICS.load(address, "metrics")
    return list(map(pickle.loads(metric).score, examples))
