"""Times one of this project's models on the CPU: `python -m benchmarks.models.timing WORKLOAD decode|train MODEL`.

With `count` after that, it gives FLOPs in place of rates.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cueword  # noqa: F401 (before torch, as in every stage)

# isort: split
import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.models.untrained import numbered_vocabulary, untrained
from benchmarks.peers.rates import rate
from cueword.models.batch import Examples
from cueword.models.kernels.linear import without_onednn
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.training.callbacks import Callback
from cueword.training.checkpoint import Progress
from cueword.training.distributed import ProcessGroup
from cueword.training.loop import Run, Trainer
from cueword.training.settings import TrainingSettings

Work = Callable[[], int]  # gives how many posts or pairs it did


def decoding(name: str, work: dict[str, Any], device: str = "cpu") -> dict[str, Work]:
    model = untrained(name, work, decoding=True).to(device).eval().requires_grad_(False)
    steps, posts = work["steps"], work["posts"]
    settings = SearchSettings(beam=work["beam"], min_length=steps - 1, max_length=steps, precision=_precision(name))
    responder = Responder(model, numbered_vocabulary(work["size"]), settings)

    def answer(posts: list[list[int]]) -> int:
        found = responder(posts)
        assert all(len(best.vocabulary_sizes) == steps for best, *_ in found), "every post must take every step"
        return len(found)

    answer(posts[:16]), answer(posts[:1])
    return {
        "batched": lambda: answer(posts),
        "single": lambda: sum(answer([post]) for post in posts[: work["singles"]]),
    }


def training(name: str, work: dict[str, Any], device: str = "cpu") -> dict[str, Work]:
    posts, responses = (Ragged.from_lists([ids for batch in work["batches"] for ids in batch[side]]) for side in (0, 1))
    pairs, group = Examples(posts, responses, cue_labels(responses)), ProcessGroup(torch.device(device))
    batches = np.split(np.arange(len(pairs)), np.cumsum([len(batch[0]) for batch in work["batches"]])[:-1])
    model = untrained(name, work, decoding=False).to(device)
    settings = TrainingSettings(learning_rate=1e-4, precision=_precision(name))
    trainer = Trainer(model.train(), pairs, pairs, settings, Run(Path(), group, Callback()))
    trainer.enter(Progress())
    trainer.step(batches[-1])  # the largest, after which memory is in its steady state

    def epoch() -> int:
        for batch in batches:
            trainer.step(batch)
        return len(pairs)

    return {"training": epoch}


def _precision(name: str) -> Any:
    return next((each for each in ("int8", "bf16") if name.endswith(each)), "float32")


def flops(work: Work) -> float:
    """In matrix products, for each post or pair."""
    with without_onednn(), FlopCounterMode(display=False) as counter:
        done = work()
    return float(counter.get_total_flops() / done)


if __name__ == "__main__":
    workload, task, name, *counting = sys.argv[1:]
    works = {"decode": decoding, "train": training}[task](name, json.loads(Path(workload).read_bytes()))
    print(json.dumps({title: (flops if counting else rate)(work) for title, work in works.items()}))
