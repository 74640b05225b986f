"""Takes one model's training to a machine that has only torch, and brings its weights back."""

import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError

from cueword.cli.worker import JOB, open_job
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, publishing, publishing_folder, read_json, write_json, write_text
from cueword.core.settings import load, read_params
from cueword.models.kinds import load_model
from cueword.search.settings import SearchSettings
from cueword.training.checkpoint import Record
from cueword.workspace.curves import watching
from cueword.workspace.models import load_job
from cueword.workspace.repo import DATA, open_project

_CODE = Path("cueword")  # the project's own copy, which its stages run; the installed one may differ


def export_job(model: str, folder: Path) -> None:
    if folder.exists():
        raise CuewordError(f"{folder} exists; name a new folder")
    with open_project() as repo:
        job = load_job(model, DATA)
        inputs = {"ids": job.ids, "labels": job.labels, "start": job.start}
        paths, stage = [path.as_posix() for path in inputs.values()], f"train@{model}"
        if stale := sorted(repo.status(stage, with_deps=True).keys() - {"check_params", stage}):
            cause = f"the data of {model} is not up to date ({', '.join(stale)})"
            raise CuewordError(f"{cause}. Run `dvc repro {' '.join(paths)}` first")
    with publishing_folder(folder) as draft:
        for name, path in (inputs | {_CODE.name: _CODE}).items():
            shutil.copytree(path, draft / name, ignore=shutil.ignore_patterns("__pycache__"))
        decoding = {"search": asdict(load("search", SearchSettings)), "scored_split": read_params()["scored_split"]}
        write_json(draft / JOB, {"model": model, "recipe": asdict(job.recipe), **decoding})
        write_text(draft / ".gitignore", "# The ids and the vocabulary spell the corpus.\n*\n")
    print(f"Copy {folder} to the other machine, and run there: python -m cueword.app.worker train --minutes N")


def import_job(folder: Path) -> None:
    """The weights become the output of the model's stage, as if `dvc repro` had trained them."""
    model, trained, _ = open_job(folder)
    if not (folder / "weights").is_dir():
        raise CuewordError(f"{folder} has no weights yet. Run `python -m cueword.app.worker train` in it")
    history = _read_history(folder / "weights")
    with open_project() as repo:
        job = load_job(model, DATA)
        if job.recipe != trained.recipe or job.fingerprint() != trained.fingerprint():
            raise CuewordError(f"the parameters or the data of {model} have changed since {folder} was exported")
        if any(
            checksums(_CODE / part, "*.py") != checksums(folder / _CODE / part, "*.py")
            for part in ("models", "training")
        ):
            raise CuewordError(f"the code that trains {model} has changed since {folder} was exported")
        with publishing(DATA / "weights" / model) as draft:
            shutil.copytree(folder / "weights", draft)
        with watching(model, DATA / "curves" / model) as watcher:
            for record in history:
                watcher.validated(record)
        repo.commit(f"train@{model}", force=True)
    print(f"Imported {model}. Next: dvc repro")


def _read_history(weights: Path) -> list[Record]:
    """The folder has crossed a network, so it is opened whole before it replaces anything."""
    try:
        load_model(weights, torch.device("cpu"))
        return list(read_json(weights / "history.json"))
    except (SafetensorError, ValueError) as error:
        raise CuewordError(f"{weights} is damaged ({error}). Copy it again") from None
