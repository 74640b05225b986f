"""The `models` table of params.yaml. An entry overrides the `network` and `training` sections."""

from dataclasses import asdict, dataclass

from cueword.core.errors import CuewordError
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import keys_of, load, refuse_unknown, validate
from cueword.models.backbones import BACKBONES
from cueword.models.methods import METHODS
from cueword.models.methods.base import Method
from cueword.models.settings import NetworkSettings
from cueword.training.distributed import require_gpus
from cueword.training.job import Recipe
from cueword.training.settings import TrainingSettings
from cueword.workspace.lineup import Lineup, read_lineup

_SHAPE = (
    "backbone",
    "cell",
    "embedding",
    "hidden",
    "decoder_layers",
    "encoder_layers",
    "attention_heads",
    "feed_forward",
)


@dataclass(frozen=True)
class TrainingSection(TrainingSettings):
    """`training` lists the seeds, of which each training takes one."""

    seeds: tuple[int, ...] = (1,)


def load_method(name: str) -> type[Method]:
    return METHODS.load(read_lineup().models[name].method, f"models.{name}.method")


def load_recipe(name: str, place: int = 0) -> Recipe:
    """For the seed at that place in the model's list."""
    where, model = f"models.{name}", read_lineup().models[name]
    classes = [BACKBONES.load(model.backbone, f"{where}.backbone").Settings, load_method(name).Settings]
    for cls in classes:
        if not (issubclass(cls, NetworkSettings) and "__dataclass_fields__" in vars(cls)):
            raise CuewordError(f"{where}: {cls.__qualname__} must be a frozen dataclass that extends NetworkSettings")
    known = [key for cls in (*classes, TrainingSection) for key in keys_of(cls) if key != "seed"]
    refuse_unknown(model.settings, known, f"{where}.")
    values = asdict(load("network", NetworkSettings)) | asdict(load("training", TrainingSection))
    values |= model.settings | {"backbone": model.backbone, "seed": model.seeds[place]}

    def own[T](cls: type[T]) -> T:
        return validate({key: values[key] for key in keys_of(cls) if key in values}, cls, where)

    return Recipe(model.method, asdict(own(classes[0])) | asdict(own(classes[1])), own(TrainingSettings))


def is_reverse(recipe: Recipe) -> bool:
    return bool(recipe.network.get("reverse"))


def check_models(lineup: Lineup, runtime: RuntimeSettings, vector_width: int | None) -> None:
    recipes = {name: load_recipe(name) for name in lineup.models}
    for name, recipe in recipes.items():
        if parents := lineup.lineage(name)[1:]:
            _check_fit(name, parents[0], recipes)
        elif load_method(name).needs_init_from:
            raise CuewordError(f"models.{name}.init_from: {recipe.method} starts from a trained model, such as s2sa")
        elif vector_width not in (None, recipe.network["embedding"]):
            raise CuewordError(
                f"vectors.file: its vectors are {vector_width} wide, but the embeddings of models.{name} are "
                f"{recipe.network['embedding']} wide. Set network.embedding to {vector_width}"
            )
    require_gpus(runtime.device, runtime.training_processes)


def _check_fit(name: str, parent: str, recipes: dict[str, Recipe]) -> None:
    ours, theirs = load_method(name), load_method(parent)
    alike = ours.heads == theirs.heads and theirs.labels in (None, ours.labels)
    if not alike or is_reverse(recipes[name]) != is_reverse(recipes[parent]):
        raise CuewordError(f"models.{name}.init_from: the weights of {parent} do not fit a model of this kind")
    for key in _SHAPE:
        if (value := recipes[name].network.get(key)) != (needed := recipes[parent].network.get(key)):
            raise CuewordError(f"models.{name}.{key}: is {value}, but {needed} in {parent}, from which it starts")
