"""The `systems` table of params.yaml. A trained system's entry overrides the `search` section."""

from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.settings import keys_of, load, validate
from cueword.search.settings import SearchSettings
from cueword.systems import SYSTEMS
from cueword.systems.bundle import MODEL, REVERSE, Bundle, open_bundle
from cueword.systems.system import System
from cueword.workspace.lineup import Lineup, SystemEntry

KEPT_BUNDLES = Path("data/bundles")


@dataclass(frozen=True)
class SystemRecipe:
    plugin: type[System] | None  # None for a trained system, whose class would import torch
    settings: Any
    kept: Bundle | None  # whose weights are used in place of training


def load_system_recipe(name: str, entry: SystemEntry) -> SystemRecipe:
    where = f"systems.{name}"
    plugin = None if entry.type == "trained" else SYSTEMS.load(entry.type, f"{where}.type")
    cls = plugin.Settings if plugin else SearchSettings
    if not is_dataclass(cls):
        raise CuewordError(f"{where}.type: the Settings of {entry.type} must be a dataclass")
    if taken := sorted({"type", "model", "reranker", "bundle", "description"} & {*keys_of(cls)}):
        raise CuewordError(f"{where}.type: the Settings of {entry.type} may not have a key named {taken[0]}")
    if plugin and not plugin.has_model:
        if given := [key for key in ("model", "reranker", "bundle") if getattr(entry, key)]:
            raise CuewordError(f"{where}.{given[0]}: {entry.type} takes none, since it does not extend TrainedSystem")
        return SystemRecipe(plugin, validate(entry.settings, cls, where), None)

    if not (entry.model or entry.bundle):
        raise CuewordError(f"{where}.model: this key is required")
    kept = _kept_bundle(where, entry) if entry.bundle else None
    if "mmi_weight" in entry.settings and not (kept.has(REVERSE) if kept else entry.reranker):
        raise CuewordError(f"{where}.mmi_weight: has no effect without a `reranker`")
    return SystemRecipe(plugin, validate(asdict(load("search", SearchSettings)) | entry.settings, cls, where), kept)


def check_systems(lineup: Lineup) -> None:
    for name, entry in lineup.systems.items():
        load_system_recipe(name, entry)
        for key, model, reverse in (("model", entry.model, False), ("reranker", entry.reranker, True)):
            if model in entry.models and lineup.models[model].settings.get("reverse", False) != reverse:
                need = "a model with `reverse: true`" if reverse else "a forward model"
                raise CuewordError(f"systems.{name}.{key}: must be {need}, and {model} is not")


def _kept_bundle(where: str, entry: SystemEntry) -> Bundle:
    if entry.bundle not in (names := sorted(path.name for path in KEPT_BUNDLES.glob("[!.]*/"))):
        there = f"It has {', '.join(names)}" if names else "Copy a bundle there, or run `dvc pull`"
        raise CuewordError(f"{where}.bundle: {KEPT_BUNDLES} has no folder named {entry.bundle}. {there}")
    kept = open_bundle(KEPT_BUNDLES / str(entry.bundle))
    if not kept.has(MODEL):
        raise CuewordError(f"{where}.bundle: {kept.folder} holds no trained model")
    if entry.reranker and not kept.has(REVERSE):
        raise CuewordError(
            f"{where}.reranker: {kept.folder} has no reverse model, and none other shares its vocabulary"
        )
    return kept
