"""Trains and decodes in a folder from `cueword job export`, with only torch, numpy, pyarrow and safetensors."""

import argparse
import json
import math
import time
from pathlib import Path

import torch

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError, plain_errors
from cueword.core.files import read_json, write_text
from cueword.core.resuming import resume_folder
from cueword.core.tables import split_file
from cueword.models.kinds import load_model
from cueword.search.openings import usual_openings
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.vocabulary import Vocabulary
from cueword.training.batches import read_posts
from cueword.training.checkpoint import Progress, Record
from cueword.training.job import Job, Recipe
from cueword.training.sitting import Observer, Sitting, describe
from cueword.training.team import joined

JOB = "job.json"
_POSTS_AT_ONCE = 200


class Printer(Observer):
    def stepped(self, phase: str, progress: Progress, batches: int) -> None:
        if progress.batch % 200 == 0:
            print(f"batch {progress.batch:,} of {batches:,}, loss {progress.train_loss:.4f}", flush=True)

    def validated(self, record: Record) -> None:
        print(describe(record), flush=True)


def open_job(folder: Path) -> tuple[str, Job, SearchSettings]:
    if not (folder / JOB).is_file():
        raise CuewordError(f"{folder.resolve()} has no {JOB}; `cueword job export` makes such a folder")
    values = read_json(folder / JOB)
    job = Job(Recipe.from_json(values["recipe"]), folder / "ids", folder / "labels", folder / "start")
    return values["model"], job, SearchSettings(**values["search"])


def train(folder: Path, device: torch.device, seconds: float) -> None:
    _, job, _ = open_job(folder)
    with joined(device) as team:
        checkpoints = resume_folder(folder / "resume", job.fingerprint(), tidy=team.leads)
        sitting = Sitting(checkpoints, team, Printer() if team.leads else Observer(), budget_seconds=seconds)
        finished = job.run(sitting, folder / "weights")
    if team.leads:
        print(
            "Training has finished."
            if finished
            else "Time is up. The best weights so far are saved; run again to go on."
        )


def decode(folder: Path, device: torch.device, seconds: float, beam: int | None) -> None:
    _, job, search = open_job(folder)
    if not (folder / "weights").is_dir():
        raise CuewordError("there are no weights yet: train first")
    model = load_model(folder / "weights", device)
    openings = usual_openings(model, job.ids / "train.parquet") if search.opening_discount else None
    responder = Responder(model, Vocabulary.read(job.ids), search, usual_openings=openings)
    held_out = split_file(job.ids, read_json(folder / JOB)["scored_split"])
    posts, start = list(read_posts(held_out).items()), time.monotonic()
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
    parser.add_argument("--beam", type=int, help="for decoding; by default search.beam")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    arguments = parser.parse_args()
    seconds = arguments.minutes * 60
    with plain_errors():
        if arguments.task == "train":
            train(Path(), choose_device(arguments.device), seconds)
        else:
            decode(Path(), choose_device(arguments.device), seconds, arguments.beam)
