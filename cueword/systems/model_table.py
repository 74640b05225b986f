"""The `models` table of params.yaml. An entry overrides the `network` and `training` sections."""

from dataclasses import asdict
from pathlib import Path

from cueword.errors import CuewordError
from cueword.models.kinds import KINDS
from cueword.models.settings import NetworkSettings
from cueword.settings import keys_of, load, refuse_unknown, table_entry, validate
from cueword.training.job import Job, Recipe
from cueword.training.settings import TrainingSettings

_SHAPE = ("cell", "embedding", "hidden", "decoder_layers")


def load_recipe(name: str) -> Recipe:
    where, entry = f"models.{name}", table_entry("models", name)
    kind, start = entry.pop("kind", None), entry.pop("start", None)
    if not isinstance(kind, str) or kind not in KINDS:
        raise CuewordError(f"{where}.kind: must be one of {', '.join(KINDS)}, not {kind!r}")
    if not isinstance(start, str) or not (start == "embeddings" or start.startswith("weights/")):
        raise CuewordError(f"{where}.start: must be embeddings or weights/MODEL, not {start!r}")

    settings, training_keys = KINDS[kind].Settings, keys_of(TrainingSettings)
    refuse_unknown(entry, keys_of(settings) + training_keys, f"{where}.")
    training = asdict(load("training", TrainingSettings)) | {
        key: entry.pop(key) for key in training_keys if key in entry
    }
    network = asdict(load("network", NetworkSettings)) | entry
    return Recipe(kind, start, validate(network, settings, where), validate(training, TrainingSettings, where))


def load_job(name: str, data: Path) -> Job:
    recipe = load_recipe(name)
    return Job(recipe, data / "ids", data / "labels" / recipe.kind, data / recipe.start)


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
