"""Trains each seed of a model, and first the model that it starts from if that has not been done."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cueword.core.errors import CuewordError, note, plain_errors
from cueword.core.files import publishing_folder, read_json, remove
from cueword.core.registry import plugin_errors
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.seeds import seed_folder
from cueword.core.settings import load, read_params
from cueword.models.storage import WEIGHTS
from cueword.training.callbacks import Callback
from cueword.training.checkpoint import training_lock
from cueword.training.distributed import launch, process_group
from cueword.training.job import PROVENANCE, Job
from cueword.training.loop import Run
from cueword.workspace.curves import Display, write_curves
from cueword.workspace.lineup import read_lineup
from cueword.workspace.models import load_recipe

DATA = Path("data")
CHECKPOINTS = DATA / "resume/train"
_HISTORY = "history.json"

Files = dict[str, Path]  # of one folder of weights, by name


def train(name: str) -> None:
    for place in range(len(read_lineup().models[name].seeds)):
        weights, curves = outputs(name, place)
        with open_job(name, place, train_parents=True) as job:
            if restore(job, weights, curves):
                print(f"{name}: seed {job.recipe.training.seed} is trained already")
            else:
                _train(job, place, weights, curves)


def outputs(name: str, place: int) -> tuple[Path, Path]:
    """The weights and the curves of the seed at that place in the model's list."""
    seed = read_lineup().later_seed(name, place)
    return seed_folder(DATA / "weights" / name, seed), seed_folder(DATA / "curves" / name, seed)


def imported(job: Job) -> Path:
    """Where `job import` keeps weights, since DVC deletes the stage's outputs to train another seed."""
    return CHECKPOINTS / f"{job.name}.imported{job.recipe.training.seed}"


@contextmanager
def open_job(name: str, place: int = 0, train_parents: bool = False) -> Iterator[Job]:
    """DVC does not know of `init_from`, so the parent's stage may come before this model's, after it or beside it."""
    if not (parents := read_lineup().lineage(name)[1:]):
        yield _job(name, place, DATA / "embeddings")
        return
    with open_job(parents[0], place, train_parents) as parent, TemporaryDirectory() as scratch:
        (start := Path(scratch, "start")).mkdir()
        weights, current = Path(scratch, "weights"), _files(outputs(parent.name, place)[0])
        if not (_copy(parent, current, weights) or restore(parent, weights)):
            if not train_parents:
                cause = f"{name} starts from {parent.name}, whose weights are missing or out of date"
                raise CuewordError(f"{cause}. Run `dvc repro train@{parent.name}`, or import its job, first")
            note(f"{name} starts from {parent.name}, which is trained first. Its own stage will not repeat the work")
            _train(parent, place, weights, None)
        (weights / WEIGHTS).replace(start / WEIGHTS)
        yield _job(name, place, start)


def restore(job: Job, weights: Path, curves: Path | None = None) -> bool:
    """Put back weights that this very job made before, if there are any."""
    if not any(_copy(job, files, weights) for files in [_files(imported(job)), *_recorded(job.name)]):
        return False
    if curves:
        with publishing_folder(curves) as draft:
            write_curves(draft, read_json(weights / _HISTORY))
    return True


def _job(name: str, place: int, start: Path) -> Job:
    return Job(name, load_recipe(name, place), DATA / "ids", DATA / "labels" / name, start)


def _files(folder: Path) -> Files:
    return {path.name: path for path in folder.glob("*") if path.is_file()}


def _recorded(name: str) -> list[Files]:
    """Each seed of the stage's last output. It may have come by `dvc pull`, with no checkpoint to go on from."""
    if len(read_lineup().models[name].seeds) == 1 or not (lock := Path("dvc.lock")).exists():
        return []
    from dvc.repo import Repo  # a second of imports, which one seed is spared

    from cueword.workspace.recorded import recorded_files

    folders: dict[Path, Files] = {}
    with Repo() as repo:
        for path, cached in recorded_files(repo, read_params(lock), f"data/weights/{name}").items():
            folders.setdefault(Path(path).parent, {})[Path(path).name] = cached
    return list(folders.values())


def _copy(job: Job, files: Files, target: Path) -> bool:
    """Whether they are this job's. The copy is what is checked, since DVC may be replacing the source."""
    with suppress(FileNotFoundError, KeyError, ValueError), publishing_folder(target) as draft:
        for name in {*files, _HISTORY, PROVENANCE}:
            shutil.copyfile(files[name], draft / name)
        if read_json(draft / PROVENANCE) != job.provenance(draft):
            raise ValueError
        return True
    return False


def _checkpoints(job: Job, place: int) -> Path:
    return CHECKPOINTS / (f"{job.name}.seed{job.recipe.training.seed}" if place else job.name)


def _train(job: Job, place: int, weights: Path, curves: Path | None) -> None:
    processes = load("runtime", RuntimeSettings).training_processes
    with training_lock(_checkpoints(job, place)):
        if curves:
            remove(curves)
        if processes > 1:
            launch(processes, __name__, job.name, str(place), *map(str, filter(None, (job.start, weights, curves))))
        else:
            _train_in_group(job, place, weights, curves)


def _train_in_group(job: Job, place: int, weights: Path, curves: Path | None = None) -> None:
    runtime = load("runtime", RuntimeSettings)
    title = f"{job.name}, seed {job.recipe.training.seed}" if place else job.name
    with (
        process_group(runtime.device) as group,
        closing(Display(title, curves)) if group.is_main else nullcontext(Callback()) as callback,
    ):
        folder = resume_folder(_checkpoints(job, place), job.fingerprint(), job.stamp, tidy=group.is_main)
        job.train(Run(folder, group, callback, runtime.checkpoint_seconds), weights)


if __name__ == "__main__":  # one of torchrun's processes
    with plain_errors(), plugin_errors():
        model, number, begin, *paths = sys.argv[1:]
        _train_in_group(_job(model, int(number), Path(begin)), int(number), *map(Path, paths))
