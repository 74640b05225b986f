"""The `systems` table of params.yaml. A trained system's entry overrides the `search` section."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, note
from cueword.core.settings import keys_of, load, validate
from cueword.search.settings import SearchSettings
from cueword.systems import SYSTEMS
from cueword.systems.bundle import MODEL, REVERSE, Bundle, open_bundle
from cueword.systems.pretrained.files import model_files, require_peft
from cueword.systems.pretrained.settings import FinetuningSettings, ModelSettings
from cueword.systems.system import System
from cueword.workspace.lineup import OUTSIDE, Lineup, SystemEntry, read_lineup

KEPT_BUNDLES = Path("data/bundles")
_RESERVED = {"type", "model", "reranker", "bundle", "description"}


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
    if entry.type not in OUTSIDE and (taken := sorted(_RESERVED & {*keys_of(cls)})):
        raise CuewordError(f"{where}.type: the Settings of {entry.type} may not have a key named {taken[0]}")
    if plugin and not plugin.has_model:
        if given := [key for key in ("model", "reranker", "bundle") if getattr(entry, key)]:
            raise CuewordError(f"{where}.{given[0]}: {entry.type} takes none, since it does not extend TrainedSystem")
        bans = {"banned_words": load("search", SearchSettings).banned_words} if entry.type == "retrieval" else {}
        return SystemRecipe(plugin, validate(bans | _with_finetuned(entry, where), cls, where), None)

    if not (entry.model or entry.bundle):
        raise CuewordError(f"{where}.model: this key is required")
    kept = _kept_bundle(where, entry) if entry.bundle else None
    if "mmi_weight" in entry.settings and not (kept.has(REVERSE) if kept else entry.reranker):
        raise CuewordError(f"{where}.mmi_weight: has no effect without a `reranker`")
    settings: Any = validate(asdict(load("search", SearchSettings)) | entry.settings, cls, where)
    if entry.type == "best":
        _check_best(where, entry, settings.retrieved)
    return SystemRecipe(plugin, settings, kept)


def check_systems(lineup: Lineup) -> None:
    checks = _finetuned_checks(lineup)
    for name, entry in lineup.systems.items():
        if (recipe := load_system_recipe(name, entry)).plugin:
            checks.append(partial(recipe.plugin.check, recipe.settings, f"systems.{name}"))
        if entry.type in OUTSIDE and load("search", SearchSettings).banned_words:
            note(f"search.banned_words does not bind systems.{name}, which is a language model made elsewhere")
        for key, model, reverse in (("model", entry.model, False), ("reranker", entry.reranker, True)):
            if model in entry.models and lineup.models[model].settings.get("reverse", False) != reverse:
                need = "a model with `reverse: true`" if reverse else "a forward model"
                raise CuewordError(f"systems.{name}.{key}: must be {need}, and {model} is not")
    for check in checks:  # last, since they may download
        check()


def _finetuned_checks(lineup: Lineup) -> list[Callable[[], object]]:
    checks: list[Callable[[], object]] = []
    for name, entry in lineup.finetuned.items():
        settings = validate(entry.settings, FinetuningSettings, where := f"finetuned.{name}")
        if name in lineup.used_finetuned:
            checks += [partial(require_peft, where)] if settings.lora_rank else []
            checks.append(partial(model_files, settings.model, settings.revision, where))
        else:
            note(f"no system uses {where}, so it is not fine-tuned")
    return checks


def _with_finetuned(entry: SystemEntry, where: str) -> dict[str, Any]:
    """A fine-tuned model is prompted as it was trained."""
    if not entry.finetuned:
        return entry.settings
    trained, shared = read_lineup().finetuned[entry.finetuned].settings, keys_of(ModelSettings)
    if misplaced := [key for key in shared if key in entry.settings and key != "model"]:
        raise CuewordError(f"{where}.{misplaced[0]}: set it in finetuned.{entry.finetuned}, which is trained with it")
    return entry.settings | {key: trained[key] for key in shared if key in trained}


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


def _check_best(where: str, entry: SystemEntry, retrieved: int) -> None:
    if entry.reranker:
        raise CuewordError(f"{where}.reranker: best takes none, since its own model chooses among the responses")
    if entry.bundle and retrieved:
        raise CuewordError(f"{where}.bundle: a kept model cannot read this corpus's ids, so set `retrieved: 0`")
    if entry.models and (method := read_lineup().models[entry.models[0]].method) in ("s2sa_pmi", "dvs2s"):
        raise CuewordError(f"{where}.model: best needs the probability of any response, which {method} does not give")
