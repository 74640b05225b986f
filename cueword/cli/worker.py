"""Trains and decodes in a folder from `cueword job export`, with only torch, numpy, pyarrow and safetensors."""

import argparse
import json
import math
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import torch

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError, plain_errors
from cueword.core.files import read_json, write_text
from cueword.core.registry import plugin_errors, use_plugins
from cueword.core.resuming import resume_folder
from cueword.models.storage import load_model
from cueword.search.openings import usual_openings
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.ids import read_ids, read_sources
from cueword.text.vocabulary import Vocabulary
from cueword.training.callbacks import Callback, Printer
from cueword.training.checkpoint import training_lock
from cueword.training.distributed import process_group
from cueword.training.job import JOB, Job
from cueword.training.loop import Run

_POSTS_AT_ONCE = 200


def train(folder: Path, device: str, seconds: float, max_epochs: int | None) -> None:
    job, root = Job.read(folder), folder / "resume"
    if max_epochs:
        job = replace(job, recipe=job.recipe.until(max_epochs))
    with process_group(device) as group, training_lock(root) if group.is_main else nullcontext():
        group.gather(None)  # the others wait for the lock too
        checkpoints = resume_folder(root, job.fingerprint(), tidy=group.is_main)
        callback = Printer(job.name) if group.is_main else Callback()
        finished = job.train(Run(checkpoints, group, callback, budget_seconds=seconds), folder / "weights")
    if group.is_main:
        print(
            "Training has finished." if finished else "Time is up, and training has not finished. Run again to go on."
        )


def decode(folder: Path, device: torch.device, seconds: float, beam: int | None) -> None:
    job, exported = Job.read(folder), read_json(folder / JOB)
    search = SearchSettings(**exported["search"])
    if not (folder / "weights").is_dir():
        raise CuewordError("there are no weights yet: train first")
    model = load_model(folder / "weights", device)
    reading = (model.context_turns, search.max_post_length)
    openings = usual_openings(model, read_ids(job.ids, "train", *reading)[0]) if search.opening_discount else None
    responder = Responder(model, Vocabulary.read(job.ids), search, usual_openings=openings)
    posts = list(read_sources(job.ids, exported["scored_split"], *reading).items())
    start = time.monotonic()
    lines: list[str] = []
    while len(lines) < len(posts) and time.monotonic() - start < seconds:
        shard = dict(posts[len(lines) : len(lines) + _POSTS_AT_ONCE])
        for post_id, (best, *_) in zip(shard, responder(list(shard.values()), beam), strict=True):
            tokens = [responder.vocabulary.token(index) for index in best.ids]
            record = {"post_id": post_id, "ids": best.ids, "tokens": tokens, "cues": best.cues, "score": best.score}
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
        print(f"{len(lines):,} of {len(posts):,} posts in {time.monotonic() - start:.1f} s", flush=True)
    write_text(folder / "responses.jsonl", "".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser("python -m cueword.app.worker", description=__doc__)
    parser.add_argument("task", choices=["train", "decode"])
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop after about this long, and save")
    parser.add_argument("--max-epochs", type=int, help="in place of the exported limit; a planned rate starts again")
    parser.add_argument("--beam", type=int, help="for decoding; by default search.beam")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    arguments = parser.parse_args()
    if arguments.max_epochs is not None and arguments.max_epochs < 1:
        parser.error("--max-epochs must be at least 1")
    seconds = arguments.minutes * 60
    with plain_errors(), plugin_errors():
        if Path("plugins").is_dir():
            use_plugins(Path("plugins"))
        if arguments.task == "train":
            train(Path(), arguments.device, seconds, arguments.max_epochs)
        else:
            decode(Path(), choose_device(arguments.device), seconds, arguments.beam)
