"""Runs a command and measures it, and measures the machine."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

Command = Sequence[object]
TOOLS = Path(sys.executable).parent


class Options(NamedTuple):
    rounds: int
    share: float  # of the posts or batches
    flops: bool  # whether to count them


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak of the largest single process
    output: str


class Rate(NamedTuple):
    per_second: float
    gigabytes: float


def run(command: Command, folder: Path | None = None) -> Usage:
    environment = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"}  # DVC runs the first python
    words, start = list(map(str, command)), time.monotonic()
    with TemporaryFile("w+", encoding="utf-8") as output, TemporaryFile("w+", encoding="utf-8") as errors:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{errors.read()[-3000:]}\nThis failed: {' '.join(words)}")
        gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        return Usage(seconds, usage.ru_utime + usage.ru_stime, gigabytes, output.read())


def take_turns(commands: Mapping[str, Command], rounds: int) -> dict[str, dict[str, Rate]]:
    """Each command prints its rates as a JSON object. Turns spread a busy moment over all; the median counts."""
    from tqdm import tqdm

    usages: dict[str, list[Usage]] = {name: [] for name in commands}
    for name in tqdm([*commands] * rounds, "taking turns", leave=False):
        usages[name].append(run(commands[name]))
    rates = {}
    for name, turns in usages.items():
        printed, peak = [json.loads(turn.output.splitlines()[-1]) for turn in turns], max(t.gigabytes for t in turns)
        rates[name] = {work: Rate(median(each[work] for each in printed), peak) for work in printed[0]}
    return rates


def product_rate() -> float:
    """The best float32 FLOP/s that oneDNN or torch's own BLAS reaches here on large matrices."""
    import torch

    from benchmarks.peers.rates import rate
    from cueword.core.devices import keep_freed_memory
    from cueword.models.kernels.linear import Linear

    keep_freed_memory()
    rows, layer = torch.randn(2048, 1024), Linear(1024, 4096).requires_grad_(False)
    routines = [lambda: 2 * 1024 * layer(rows).numel(), lambda: 2 * 1024 * (layer.weight @ rows.T).numel()]
    return max(map(rate, routines * 5))
