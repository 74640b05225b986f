"""The `systems` table of params.yaml. An entry overrides the `search` section."""

from dataclasses import asdict

from cueword.core.errors import CuewordError
from cueword.core.settings import load, validate
from cueword.search.settings import SearchSettings
from cueword.workspace.lineup import Lineup, SystemEntry
from cueword.workspace.models import is_reverse, load_recipe


def search_settings(name: str, system: SystemEntry) -> SearchSettings:
    if not system.reranker and "mmi_weight" in system.settings:
        raise CuewordError(f"systems.{name}.mmi_weight: has no effect without a `reranker`")
    return validate(asdict(load("search", SearchSettings)) | system.settings, SearchSettings, f"systems.{name}")


def check_systems(lineup: Lineup) -> None:
    for name, system in lineup.systems.items():
        search_settings(name, system)
        for key, model, reverse in (("model", system.model, False), ("reranker", system.reranker, True)):
            if model in system.models and is_reverse(load_recipe(model)) != reverse:
                need = "a model with `reverse: true`" if reverse else "a forward model"
                raise CuewordError(f"systems.{name}.{key}: must be {need}, and {model} is not")
