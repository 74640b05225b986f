"""Takes one model's training to a machine that has only torch, and brings its weights back."""

import shutil
from dataclasses import asdict
from pathlib import Path

from cueword.app.watching import watching
from cueword.app.worker import JOB, open_job
from cueword.app.workspace import DATA, open_project
from cueword.errors import CuewordError
from cueword.files import publishing, publishing_folder, read_json, write_json
from cueword.search.settings import SearchSettings
from cueword.settings import load
from cueword.systems.model_table import load_job


def export_job(model: str, folder: Path) -> None:
    if folder.exists():
        raise CuewordError(f"{folder} exists; name a new folder")
    with open_project():
        job = load_job(model, DATA)
    inputs = {"ids": job.ids, "labels": job.labels, "start": job.start}
    if missing := [str(path) for path in inputs.values() if not path.is_dir()]:
        raise CuewordError(f"{model} needs {' and '.join(missing)}. Run `dvc repro {' '.join(missing)}` first")
    with publishing_folder(folder) as draft:
        for name, path in (inputs | {"cueword": Path(__file__).parents[1]}).items():
            shutil.copytree(path, draft / name, ignore=shutil.ignore_patterns("__pycache__"))
        search = load("search", SearchSettings)
        write_json(draft / JOB, {"model": model, "recipe": asdict(job.recipe), "search": asdict(search)})
    print(f"Copy {folder} to the other machine, and run there: python -m cueword.app.worker train --minutes N")


def import_job(folder: Path) -> None:
    """The weights become the output of the model's stage, as if `dvc repro` had trained them."""
    model, trained, _ = open_job(folder)
    if not (folder / "weights").is_dir():
        raise CuewordError(f"{folder} has no weights yet. Run `python -m cueword.app.worker train` in it")
    with open_project() as repo:
        if load_job(model, DATA).fingerprint() != trained.fingerprint():
            raise CuewordError(f"the parameters or the data of {model} have changed since {folder} was exported")
        with publishing(DATA / "weights" / model) as draft:
            shutil.copytree(folder / "weights", draft)
        with watching(model, DATA / "curves" / model) as watcher:
            for record in read_json(folder / "weights/history.json"):
                watcher.validated(record)
        repo.commit(f"train@{model}", force=True)
    print(f"Imported {model}. Next: dvc repro")
