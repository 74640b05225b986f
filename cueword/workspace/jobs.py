"""Takes one model's training to a machine that has only torch, and brings its weights back."""

import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from dvc.repo import Repo
from safetensors import SafetensorError

from cueword.core.errors import CuewordError, suggestion
from cueword.core.files import publishing, publishing_folder, read_json, write_json, write_text
from cueword.core.registry import plugin_folder
from cueword.core.settings import load, read_params
from cueword.models.storage import WEIGHTS, load_model
from cueword.search.settings import SearchSettings
from cueword.training.checkpoint import Record, training_lock
from cueword.training.job import JOB, PROVENANCE, Job
from cueword.workspace.curves import write_curves
from cueword.workspace.lineup import read_lineup
from cueword.workspace.repo import open_project
from cueword.workspace.training import CHECKPOINTS, DATA, open_job

_LIBRARY = Path(__file__).parents[1]
_TRAIN = "python -m cueword.app.worker train"


def export_job(model: str, folder: Path) -> None:
    if folder.exists():
        raise CuewordError(f"{folder} exists; name a new folder")
    with open_project() as repo:
        _require_current_data(repo, model)
    with open_job(model) as job, publishing_folder(folder) as draft:
        parts = {"ids": job.ids, "labels": job.labels, "start": job.start}
        for name, path in (parts | {"cueword": _LIBRARY, "plugins": plugin_folder()}).items():
            if path:
                shutil.copytree(path, draft / name, ignore=shutil.ignore_patterns("__pycache__"))
        decoding = {"search": asdict(load("search", SearchSettings)), "scored_split": read_params()["scored_split"]}
        write_json(draft / JOB, {"model": model, "recipe": asdict(job.recipe), **decoding})
        write_text(draft / ".gitignore", "# The ids and the vocabulary spell the corpus.\n*\n")
    print(f"Copy {folder} to the other machine, and run there: {_TRAIN} --minutes N")


def import_job(folder: Path) -> None:
    """The weights become the output of the model's stage, as if `dvc repro` had trained them."""
    model, weights = Job.read(folder).name, folder / "weights"
    if not weights.is_dir():
        raise CuewordError(f"{folder} has no weights yet. Run `{_TRAIN}` in it")
    with open_project() as repo:
        _require_current_data(repo, model)
        with open_job(model) as job, training_lock(CHECKPOINTS / model):
            history = _checked_history(job, weights)
            with publishing(DATA / "weights" / model) as draft:
                shutil.copytree(weights, draft)
                write_json(draft / PROVENANCE, job.provenance(draft))  # the other machine may have another torch
            with publishing_folder(DATA / "curves" / model) as draft:
                write_curves(draft, history)
        repo.commit(f"train@{model}", force=True)
    print(f"Imported {model}. Next: dvc repro")


def _require_current_data(repo: Repo, model: str) -> None:
    if model not in (used := read_lineup().used_models):
        raise CuewordError(f"no system uses a model named {model}{suggestion(model, used)}")
    repo.reproduce("stamps")  # only running that stage tells whether the code of the others has changed
    stage = f"train@{model}"
    if stale := sorted(repo.status(stage, with_deps=True).keys() - {"stamps", "check_params", stage}):
        cause = f"the data of {model} is not up to date ({', '.join(stale)})"
        raise CuewordError(f"{cause}. Run `dvc repro labels vectors` first")


def _checked_history(job: Job, weights: Path) -> list[Record]:
    """The folder has crossed a network, so it is opened whole before it replaces anything."""
    try:
        found, expected = read_json(weights / PROVENANCE), job.provenance(weights)
        if found["weights"] != expected["weights"]:
            raise ValueError(f"{WEIGHTS} is not as it was written")
        if not found["finished"]:
            raise CuewordError(
                f"time ran out before {job.name} had finished training. Run `{_TRAIN}` in the job again. To end it "
                f"at epoch N instead, add `--max-epochs N`, and set models.{job.name}.max_epochs to N here"
            )
        if changed := [cause for cause in ("parameters", "data", "code") if found[cause] != expected[cause]]:
            raise CuewordError(f"{weights} was trained with other {' and '.join(changed)} than {job.name} now has")
        load_model(weights, torch.device("cpu"))
        return list(read_json(weights / "history.json"))
    except (FileNotFoundError, KeyError, SafetensorError, ValueError) as error:
        raise CuewordError(f"{weights} is damaged ({error}). Copy it again") from None
