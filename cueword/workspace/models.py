"""The `models` table of params.yaml. An entry overrides the `network` and `training` sections."""

from dataclasses import asdict
from pathlib import Path

import torch

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import keys_of, load, refuse_unknown, validate
from cueword.models.kinds import KINDS
from cueword.models.settings import NetworkSettings
from cueword.training.job import Job, Recipe
from cueword.training.settings import TrainingSettings
from cueword.workspace.lineup import Lineup, read_lineup

_SHAPE = ("cell", "embedding", "hidden", "decoder_layers")


def load_recipe(name: str) -> Recipe:
    where, model = f"models.{name}", read_lineup().models[name]
    kind, entry = model.method, dict(model.settings)
    start = f"weights/{model.init_from}" if model.init_from else "embeddings"

    settings, training_keys = KINDS[kind].Settings, keys_of(TrainingSettings)
    refuse_unknown(entry, keys_of(settings) + training_keys, f"{where}.")
    training = asdict(load("training", TrainingSettings)) | {
        key: entry.pop(key) for key in training_keys if key in entry
    }
    network = asdict(load("network", NetworkSettings)) | entry
    return Recipe(kind, start, validate(network, settings, where), validate(training, TrainingSettings, where))


def load_job(name: str, data: Path) -> Job:
    recipe = load_recipe(name)
    return Job(recipe, data / "ids", data / "labels" / name, data / recipe.start)


def check_start(name: str, recipes: dict[str, Recipe], vector_width: int | None) -> None:
    """Refuse a model whose weights would not fit what it starts from."""
    recipe, where = recipes[name], f"models.{name}"
    if recipe.start == "embeddings":
        if recipe.kind == "dvs2s":
            raise CuewordError(f"{where}.start: DVS2S starts from a trained S2SA, such as weights/s2sa")
        if vector_width not in (None, recipe.network.embedding):
            raise CuewordError(
                f"vectors.file: its vectors are {vector_width} wide, but the embeddings of {where} are "
                f"{recipe.network.embedding} wide. Set network.embedding to {vector_width}"
            )
        return
    other = recipe.start.removeprefix("weights/")
    if other == name or not (source := recipes.get(other)):
        raise CuewordError(f"{where}.start: there is no other model named {other}")
    if not issubclass(KINDS[recipe.kind], KINDS[source.kind]) or is_reverse(source) != is_reverse(recipe):
        raise CuewordError(f"{where}.start: the weights of {other} do not fit a model of this kind")
    for key in _SHAPE:
        if (ours := getattr(recipe.network, key)) != (theirs := getattr(source.network, key)):
            raise CuewordError(f"{where}.{key}: is {ours}, but {theirs} in {other}, from which it starts")


def is_reverse(recipe: Recipe) -> bool:
    return getattr(recipe.network, "reverse", False)


def check_models(lineup: Lineup, runtime: RuntimeSettings, vector_width: int | None) -> None:
    recipes = {name: load_recipe(name) for name in lineup.models}
    for name in recipes:
        check_start(name, recipes, vector_width)
    if choose_device(runtime.device).type == "cuda" and runtime.training_processes > (
        gpus := torch.cuda.device_count()
    ):
        raise CuewordError(f"runtime.training_processes: each needs a GPU of its own, and there are {gpus}")
