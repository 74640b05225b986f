"""Holds a GPU's training, search and scoring to the CPU's results, and then times it.

All but the scorers need only torch, numpy, scipy, pyarrow and safetensors.
"""

import argparse
import sys
import traceback
from collections.abc import Iterable
from functools import partial
from typing import Any

import cueword  # noqa: F401 (before torch, as in every stage)

# isort: split
import torch

from benchmarks.gpu.checks import SMALL, Check, as_on_a_gpu, model_checks, scorer_checks, zipf_texts
from benchmarks.models.timing import decoding, training
from benchmarks.models.untrained import PAPER
from benchmarks.peers.rates import rate
from cueword.core.devices import choose_device
from cueword.core.errors import plain_errors

_PARTS = ("models", "scorers", "timings")
_TIMED = ("cwdsv", "s2sa", "cwdsv_transformer", "transformer")


def failures(checks: Iterable[tuple[str, Check]]) -> int:
    """One failure does not stop the others, since a GPU may be at hand only briefly."""
    count = 0
    for title, check in checks:
        try:
            print(f"ok      {title}: {check()}", flush=True)
        except Exception:
            count += 1
            print(f"FAILED  {title}\n{traceback.format_exc()}", flush=True)
    return count


def timings(device: torch.device) -> Iterable[tuple[str, Check]]:
    """At the paper's size, on words drawn by Zipf's law. A CPU only tries them out, on small models."""
    sizes, posts, batches = (PAPER, 4096, 40) if device.type == "cuda" else (SMALL, 16, 1)
    sources = sorted(zipf_texts(128 * batches, sizes["size"], 30, seed=1), key=len)
    targets = sorted(zipf_texts(128 * batches, sizes["size"], 20, seed=2), key=len)
    work: dict[str, Any] = sizes | {"posts": zipf_texts(posts, sizes["size"], 30, seed=3), "singles": posts // 100 + 1}
    work["batches"] = [[sources[at : at + 128], targets[at : at + 128]] for at in range(0, len(sources), 128)]
    work["replay"] = zipf_texts(5000, sizes["size"], 20, seed=4)

    def timed(name: str) -> str:
        with as_on_a_gpu(device):
            works = training(name, work, device.type) | decoding(name, work, device.type)
            # Each ends by reading its results, so the GPU has finished. The first of two runs warms it up.
            rates = {title: max(rate(each), rate(each)) for title, each in works.items()}
        return "trains {training:,.0f} pairs/s; answers {batched:,.0f} posts/s, {single:,.0f} alone".format(**rates)

    names = (model + precision for model in _TIMED for precision in ("", "_bf16"))
    return ((name, partial(timed, name)) for name in names)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu runs a GPU's code on the CPU")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name() if device.type == 'cuda' else 'the CPU'}")
    parts = {"models": model_checks, "scorers": scorer_checks, "timings": timings}
    if failed := sum(failures(parts[name](device)) for name in arguments.only):
        sys.exit(f"{failed} failed")


if __name__ == "__main__":
    with plain_errors():
        main()
