"""Which models and systems params.yaml names, and what each is made of. It imports none of them, so it is quick."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, suggestion
from cueword.core.files import read_json
from cueword.core.settings import read_params, validate
from cueword.models.backbones import BACKBONES
from cueword.models.methods import METHODS
from cueword.systems import SYSTEMS

OUTSIDE = ("pretrained", "endpoint")  # their `model` is a setting, and no entry of `models`


@dataclass(frozen=True)
class ModelEntry:
    method: str
    backbone: str
    init_from: str | None  # the model whose weights it starts from
    seeds: list[int]  # its nth starts from the nth of `init_from`, and is reranked by the nth of a reranker
    settings: dict[str, Any]  # its other keys, which override `network` and `training`


@dataclass(frozen=True)
class FinetunedEntry:
    seeds: list[int]
    settings: dict[str, Any]

    @property
    def libraries(self) -> list[str]:
        """Those that it needs and no import statement names."""
        return ["peft"] if self.settings.get("lora_rank") else []


@dataclass(frozen=True)
class SystemEntry:
    type: str
    model: str | None
    reranker: str | None
    bundle: str | None  # a folder of data/bundles/, whose weights are used in place of the models'
    settings: dict[str, Any]  # its other keys; a trained system's override `search`
    description: str = ""  # for the report and the playground, in place of the line that they derive
    finetuned: str | None = None  # the entry of that table which a pretrained system's `model` names

    @property
    def models(self) -> list[str]:
        """Those that must be trained for it."""
        return [] if self.bundle else [name for name in (self.model, self.reranker) if name]

    def answers(self, split: str) -> bool:
        """A file of responses need not have the validation posts."""
        return self.type != "file" or split != "valid" or bool(self.settings.get("valid_file"))


@dataclass(frozen=True)
class Lineup:
    models: dict[str, ModelEntry]
    systems: dict[str, SystemEntry]
    finetuned: dict[str, FinetunedEntry] = field(default_factory=dict)

    @property
    def used_finetuned(self) -> list[str]:
        return [name for name in self.finetuned if any(each.finetuned == name for each in self.systems.values())]

    @property
    def used_models(self) -> list[str]:
        used = {each for system in self.systems.values() for name in system.models for each in self.lineage(name)}
        return [name for name in self.models if name in used]

    def lineage(self, name: str) -> list[str]:
        """A model, then the one that it starts from, and so on."""
        line = [name]
        while parent := self.models[line[-1]].init_from:
            if parent in line:
                raise CuewordError(f"models.{line[-1]}.init_from: {' starts from '.join([*line, parent])}, in a circle")
            line.append(parent)
        return line

    def later_seed(self, model: str, place: int) -> int | None:
        """The seed at that place in a model's list, as folders name it: the first has no name."""
        return self.models[model].seeds[place] if place else None

    def system_seeds(self, name: str) -> list[int | None]:
        """Likewise for each seed of a system. One that is not trained here has only a first."""
        if finetuned := self.systems[name].finetuned:
            return [None, *self.finetuned[finetuned].seeds[1:]]
        models = self.systems[name].models
        return [None, *(self.models[models[0]].seeds[1:] if models else [])]

    def model_code(self, name: str) -> list[str]:
        """The addresses of a model's method and backbone."""
        model, where = self.models[name], f"models.{name}"
        return [
            METHODS.address(model.method, f"{where}.method"),
            BACKBONES.address(model.backbone, f"{where}.backbone"),
        ]

    def system_code(self, name: str) -> list[str]:
        """The addresses of all that a system runs."""
        system = self.systems[name]
        models = [code for model in system.models for code in self.model_code(model)]
        for file in sorted(Path("data/bundles", str(system.bundle)).glob("*/model.json")) if system.bundle else ():
            kept = modernised(read_json(file))
            models.append(METHODS.address(kept["method"], str(file)))
            models.append(BACKBONES.address(kept["settings"].get("backbone", "recurrent"), str(file)))
        models += self.finetuned[system.finetuned].libraries if system.finetuned else []
        return [SYSTEMS.address(system.type, f"systems.{name}.type"), *models]


def read_lineup() -> Lineup:
    params = read_params()
    network = params.get("network")
    backbone = network.get("backbone", "recurrent") if isinstance(network, dict) else "recurrent"
    seeds, models = _default_seeds(params.get("training")), {}
    for name, keys in _entries(params, "models").items():
        parts = keys.pop("method", None), keys.pop("backbone", backbone), keys.pop("init_from", None)
        models[name] = ModelEntry(*parts, _seeds(keys.pop("seeds", seeds), f"models.{name}.seeds"), keys)
    finetuned, systems = {}, {}
    for name, keys in _entries({"finetuned": {}} | params, "finetuned").items():
        if name in models:
            raise CuewordError(
                f"finetuned.{name}: `models` has this name too, and both would be in data/weights/{name}"
            )
        finetuned[name] = FinetunedEntry(_seeds(keys.pop("seeds", seeds), f"finetuned.{name}.seeds"), keys)
    for name, keys in _entries(params, "systems").items():
        outside = keys.get("type") in OUTSIDE
        tuned = next(
            (each for each in finetuned if keys.get("type") == "pretrained" and each == keys.get("model")), None
        )
        parts = None if outside else keys.pop("model", None), keys.pop("reranker", None), keys.pop("bundle", None)
        description = validate(keys.pop("description", ""), str, f"systems.{name}.description")
        systems[name] = SystemEntry(keys.pop("type", "trained"), *parts, keys, description, tuned)
    if not systems:
        raise CuewordError("systems: must be a table with at least one entry")
    named: dict[str, str | None]
    named = {f"models.{name}.init_from": model.init_from for name, model in models.items() if model.init_from}
    for name, system in systems.items():
        if system.bundle is None and (system.type == "trained" or system.model):
            named[f"systems.{name}.model"] = system.model
        if system.bundle is None and system.reranker:
            named[f"systems.{name}.reranker"] = system.reranker
    for where, model in named.items():
        if model is None:
            raise CuewordError(f"{where}: this key is required")
        if not isinstance(model, str) or model not in models:
            raise CuewordError(f"{where}: there is no model named {model}{suggestion(str(model), models)}")
    followers = [(name, model.init_from) for name, model in models.items() if model.init_from]
    for model, needed in followers + [(each.models[0], each.models[1]) for each in systems.values() if each.models[1:]]:
        if len(models[needed].seeds) < (count := len(models[model].seeds)):
            raise CuewordError(f"models.{needed}.seeds: must list {count} or more, one for each seed of {model}")
    return Lineup(models, systems, finetuned)


def _default_seeds(training: object) -> list[int]:
    keys = training if isinstance(training, dict) else {}
    if "seed" in keys and "seeds" in keys:
        raise CuewordError("training.seed: `seeds` has taken its place, so list the seed there")
    return _seeds(keys.get("seeds", [keys.get("seed", 1)]), "training.seeds")


def _seeds(given: object, where: str) -> list[int]:
    seeds = validate(given, list[int], where)
    if not seeds or len(set(seeds)) < len(seeds) or not all(0 <= seed < 2**32 for seed in seeds):
        raise CuewordError(f"{where}: must list different numbers from 0 to {2**32 - 1}, not {seeds}")
    return seeds


def respelt(entry: dict[str, Any]) -> dict[str, tuple[str, Any] | None]:
    """For each key of format 1 in an entry, today's key and value, or None where nothing need be written."""
    start, helper = entry.get("start"), entry.get("helper")
    keys = {
        "kind": ("method", entry.get("kind")),
        "start": None if start == "embeddings" else ("init_from", str(start).removeprefix("weights/")),
        "helper": None if helper == entry.get("model") else ("reranker", helper),
        "seed": ("seeds", [entry.get("seed")]),
    }
    own = ("helper",) if "model" in entry else () if "type" in entry else ("kind", "start")
    trained = ("kind" in entry or "method" in entry) and "start" in own and "seeds" not in entry
    return {key: keys[key] for key in keys if key in entry and (key in own or (key == "seed" and trained))}


def modernised(entry: dict[str, Any]) -> dict[str, Any]:
    old = respelt(entry)
    return {key: entry[key] for key in entry if key not in old} | dict(filter(None, old.values()))


def _entries(params: dict[str, Any], section: str) -> dict[str, dict[str, Any]]:
    if not isinstance(table := params.get(section), dict):
        raise CuewordError(f"{section}: must be a table of entries, or {{}}")
    entries = {}
    for name, entry in table.items():
        if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w-]*", name):  # it goes into paths and commands
            raise CuewordError(f"{section}.{name}: a name is a letter, then letters, digits, _ or -")
        if not isinstance(entry, dict):
            raise CuewordError(f"{section}.{name}: must hold keys and values")
        entries[name] = modernised(entry)
    return entries
