"""Trains a model of this workspace, and first the model that it starts from if that has not been done."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cueword.core.errors import CuewordError, note, plain_errors
from cueword.core.files import read_json, remove
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load
from cueword.models.storage import WEIGHTS
from cueword.training.callbacks import Callback
from cueword.training.checkpoint import training_lock
from cueword.training.distributed import launch, process_group
from cueword.training.job import PROVENANCE, Job
from cueword.training.loop import Run
from cueword.workspace.curves import Display
from cueword.workspace.lineup import read_lineup
from cueword.workspace.models import load_recipe

DATA = Path("data")
CHECKPOINTS = DATA / "resume/train"


def train(name: str) -> None:
    with open_job(name, train_parents=True) as job:
        _train(job, DATA / "weights" / name, DATA / "curves" / name)


@contextmanager
def open_job(name: str, train_parents: bool = False) -> Iterator[Job]:
    """DVC does not know of `init_from`, so the parent's stage may come before this model's, after it or beside it."""
    if not (parents := read_lineup().lineage(name)[1:]):
        yield _job(name, DATA / "embeddings")
        return
    with open_job(parents[0], train_parents) as parent, TemporaryDirectory() as scratch:
        (start := Path(scratch, "start")).mkdir()
        if not _copy_weights(parent, DATA / "weights" / parent.name, start):
            if not train_parents:
                cause = f"{name} starts from {parent.name}, whose weights are missing or out of date"
                raise CuewordError(f"{cause}. Run `dvc repro train@{parent.name}`, or import its job, first")
            note(f"{name} starts from {parent.name}, which is trained first. Its own stage will not repeat the work")
            _train(parent, Path(scratch, "weights"), None)
            Path(scratch, "weights", WEIGHTS).replace(start / WEIGHTS)
        yield _job(name, start)


def _job(name: str, start: Path) -> Job:
    return Job(name, load_recipe(name), DATA / "ids", DATA / "labels" / name, start)


def _copy_weights(job: Job, source: Path, target: Path) -> bool:
    """Whether they are this job's. The copy is what is checked, since DVC may be replacing the source."""
    with suppress(FileNotFoundError, ValueError):
        shutil.copyfile(source / WEIGHTS, target / WEIGHTS)
        return bool(read_json(source / PROVENANCE) == job.provenance(target))
    return False


def _train(job: Job, weights: Path, curves: Path | None) -> None:
    processes = load("runtime", RuntimeSettings).training_processes
    with training_lock(CHECKPOINTS / job.name):
        if curves:
            remove(curves)
        if processes > 1:
            launch(processes, __name__, job.name, *map(str, filter(None, (job.start, weights, curves))))
        else:
            _train_in_group(job, weights, curves)


def _train_in_group(job: Job, weights: Path, curves: Path | None = None) -> None:
    runtime = load("runtime", RuntimeSettings)
    with (
        process_group(runtime.device) as group,
        closing(Display(job.name, curves)) if group.is_main else nullcontext(Callback()) as callback,
    ):
        folder = resume_folder(CHECKPOINTS / job.name, job.fingerprint(), job.stamp, tidy=group.is_main)
        job.train(Run(folder, group, callback, runtime.checkpoint_seconds), weights)


if __name__ == "__main__":  # one of torchrun's processes
    with plain_errors():
        _train_in_group(_job(sys.argv[1], Path(sys.argv[2])), *map(Path, sys.argv[3:]))
