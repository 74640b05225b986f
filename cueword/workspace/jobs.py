"""Takes one model's training to a machine that has only torch, and brings its weights back."""

import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from dvc.repo import Repo
from safetensors import SafetensorError

from cueword.core.errors import CuewordError, note, suggestion
from cueword.core.files import publishing, publishing_folder, read_json, write_json, write_text
from cueword.core.registry import plugin_folder
from cueword.core.settings import load, read_params
from cueword.models.storage import WEIGHTS, load_model
from cueword.search.settings import SearchSettings
from cueword.training.checkpoint import training_lock
from cueword.training.job import JOB, PROVENANCE, Job
from cueword.training.planning import read_plan, write_plan
from cueword.workspace.lineup import read_lineup
from cueword.workspace.repo import open_project
from cueword.workspace.training import CHECKPOINTS, imported, open_job, outputs, restore

_LIBRARY = Path(__file__).parents[1]
_TRAIN = "python -m cueword.app.worker train"


def export_job(model: str, folder: Path, seed: int | None = None) -> None:
    if folder.exists():
        raise CuewordError(f"{folder} exists; name a new folder")
    with open_project() as repo:
        _require_current_data(repo, model)
    with open_job(model, _place(model, seed)) as job, publishing_folder(folder) as draft:
        parts = {"ids": job.ids, "labels": job.labels, "start": job.start}
        for name, path in (parts | {"cueword": _LIBRARY, "plugins": plugin_folder()}).items():
            if path:
                shutil.copytree(path, draft / name, ignore=shutil.ignore_patterns("__pycache__"))
        if job.recipe.training.minutes and (steps := read_plan(job.plan)):
            write_plan(draft / job.plan, job.recipe.training.minutes, steps)
        elif job.recipe.training.minutes:
            note("the other machine will time its `minutes`. Import this job before you export or train another seed")
        decoding = {"search": asdict(load("search", SearchSettings)), "scored_split": read_params()["scored_split"]}
        write_json(draft / JOB, {"model": model, "recipe": asdict(job.recipe), **decoding})
        write_text(draft / ".gitignore", "# The ids and the vocabulary spell the corpus.\n*\n")
    print(f"Copy {folder} to the other machine, and run there: {_TRAIN} --minutes N")


def import_job(folder: Path) -> None:
    """The weights become the output of the model's stage, as if `dvc repro` had trained them."""
    exported, weights = Job.read(folder), folder / "weights"
    model, seed = exported.name, exported.recipe.training.seed
    if not weights.is_dir():
        raise CuewordError(f"{folder} has no weights yet. Run `{_TRAIN}` in it")
    with open_project() as repo:
        _require_current_data(repo, model)
        with open_job(model, _place(model, seed)) as job:
            _check(job, weights)
            if job.recipe.training.minutes:
                write_plan(job.plan, job.recipe.training.minutes, read_json(weights / PROVENANCE)["steps"])
            with publishing(imported(job)) as draft:
                shutil.copytree(weights, draft)
                write_json(draft / PROVENANCE, job.provenance(draft))  # the other machine may have another torch
        seeds = read_lineup().models[model].seeds
        with TemporaryDirectory() as scratch:
            lacking = [str(each) for place, each in enumerate(seeds) if not _restored(model, place, Path(scratch, "w"))]
        if lacking:
            print(
                f"Imported seed {seed} of {model}. Next: import seed {', '.join(lacking)}, or dvc repro to train here"
            )
            return
        with training_lock(CHECKPOINTS / model):
            for place in range(len(seeds)):
                _restored(model, place, *outputs(model, place))
        repo.commit(f"train@{model}", force=True)
    print(f"Imported {model}. Next: dvc repro")


def _place(model: str, seed: int | None) -> int:
    if seed not in (None, *(seeds := read_lineup().models[model].seeds)):
        raise CuewordError(f"{seed} is not among the seeds of {model}, {seeds}. Add it to training.seeds first")
    return 0 if seed is None else seeds.index(seed)


def _restored(model: str, place: int, weights: Path, curves: Path | None = None) -> bool:
    with suppress(CuewordError), open_job(model, place) as job:  # the model that it starts from may lack that seed
        return restore(job, weights, curves)
    return False


def _require_current_data(repo: Repo, model: str) -> None:
    if model in read_lineup().finetuned:
        raise CuewordError(f"{model} is fine-tuned by transformers, which a job does not hold. Use `dvc repro` there")
    if model not in (used := read_lineup().used_models):
        raise CuewordError(f"no system uses a model named {model}{suggestion(model, used)}")
    repo.reproduce("stamps")  # only running that stage tells whether the code of the others has changed
    stage = f"train@{model}"
    if stale := sorted(repo.status(stage, with_deps=True).keys() - {"stamps", "check_params", stage}):
        cause = f"the data of {model} is not up to date ({', '.join(stale)})"
        raise CuewordError(f"{cause}. Run `dvc repro labels vectors` first")


def _check(job: Job, weights: Path) -> None:
    """The folder has crossed a network, so it is opened whole before it replaces anything."""
    try:
        found, expected = read_json(weights / PROVENANCE), job.provenance(weights)
        if found["weights"] != expected["weights"]:
            raise ValueError(f"{WEIGHTS} is not as it was written")
        if not found["finished"]:
            advice = f"Run `{_TRAIN}` in the job again"
            if not (job.recipe.training.is_planned or job.recipe.training.minutes):
                advice += f". To end it at epoch N instead, add `--max-epochs N`, and set models.{job.name}.max_epochs"
                advice += " to N here"
            raise CuewordError(f"time ran out before {job.name} had finished training. {advice}")
        if changed := [cause for cause in ("parameters", "data", "code") if found[cause] != expected[cause]]:
            raise CuewordError(f"{weights} was trained with other {' and '.join(changed)} than {job.name} now has")
        if "steps" in expected and expected["steps"] not in (None, found["steps"]):
            raise CuewordError(
                f"{weights} made {found['steps']:,} steps, and {job.plan} has {expected['steps']:,} for every seed. "
                "Export the job again. Or delete that file to take the job's, and train any other seed again"
            )
        load_model(weights, torch.device("cpu"))
        read_json(weights / "history.json")
    except (FileNotFoundError, KeyError, SafetensorError, ValueError) as error:
        raise CuewordError(f"{weights} is damaged ({error}). Copy it again") from None
