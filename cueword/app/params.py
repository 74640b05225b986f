"""Checks params.yaml as a whole: every section, what they say of each other, and the files that they name."""

import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from cueword.app.flow_settings import FlowSettings
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.settings import CorpusSettings, FilterSettings, SplitSettings
from cueword.corpus.sources import folder_sources, select_sources
from cueword.devices import choose_device
from cueword.errors import CuewordError
from cueword.evaluation.bert_model import BertSettings, locate_bert
from cueword.evaluation.cost import CostSettings
from cueword.evaluation.gate import GateSettings, check_gate_layers
from cueword.evaluation.significance import SignificanceSettings
from cueword.models.settings import NetworkSettings
from cueword.ratings.settings import RatingSettings
from cueword.report.settings import ReportSettings
from cueword.runtime import RuntimeSettings
from cueword.search.settings import MAX_BEAM, SearchSettings
from cueword.settings import read_params, refuse_unknown, suggestion, validate
from cueword.systems.model_table import check_start, is_reverse, load_recipe
from cueword.systems.system_table import SystemEntry, load_system
from cueword.text.function_words import FunctionWordSettings
from cueword.text.idf import IdfSettings
from cueword.text.pmi import PmiSettings
from cueword.text.segmenter import SegmentSettings, check_sources
from cueword.text.subwords import BpeSettings
from cueword.text.vectors import VectorSettings, given_width
from cueword.training.job import Recipe
from cueword.training.settings import TrainingSettings

FORMAT_VERSION = 1
SECTIONS: dict[str, type] = {
    "runtime": RuntimeSettings,
    "corpus": CorpusSettings,
    "clean": CleanSettings,
    "filter": FilterSettings,
    "split": SplitSettings,
    "segment": SegmentSettings,
    "bpe": BpeSettings,
    "idf": IdfSettings,
    "pmi": PmiSettings,
    "function_words": FunctionWordSettings,
    "vectors": VectorSettings,
    "network": NetworkSettings,
    "training": TrainingSettings,
    "search": SearchSettings,
    "cost": CostSettings,
    "bertscore": BertSettings,
    "significance": SignificanceSettings,
    "ratings": RatingSettings,
    "gate": GateSettings,
    "report": ReportSettings,
    "flows": FlowSettings,
}


def check_params(data: Path) -> None:
    params = read_params()
    if (version := params.get("format_version")) != FORMAT_VERSION:
        raise CuewordError(f"format_version: params.yaml has {version!r}, and this cueword reads {FORMAT_VERSION}")
    refuse_unknown(params, [*SECTIONS, "format_version", "models", "systems", "scored_split", "beams"])
    _check_finite(params)
    settings = _sections(params)
    if (split := params.get("scored_split")) not in ("test", "valid"):
        raise CuewordError(f"scored_split: must be test or valid, not {split!r}")
    _check_beams(params.get("beams"))
    settings["ratings"].rated_beam(params["beams"])
    recipes = {name: load_recipe(name) for name in _names(params, "models")}
    systems = {name: load_system(name) for name in _names(params, "systems")}
    _check_systems(systems, recipes, settings["significance"].baseline)
    _check_layers(settings["bertscore"], settings["gate"], settings["report"])
    _check_devices(settings["runtime"])

    width = given_width(settings["vectors"], data / "word_vectors")
    for name in recipes:
        check_start(name, recipes, width)
    if not select_sources(settings["corpus"], data / "raw") and folder_sources(data / "raw"):
        _note(f"corpus.files is empty, so the starter corpus is read, not the files in {data / 'raw'}")
    check_sources(settings["segment"], data / "dictionary")  # last, since these two may download
    locate_bert(settings["bertscore"])


def _sections(params: Mapping[str, Any]) -> dict[str, Any]:
    """Tell of the faults in all sections at once."""
    settings: dict[str, Any] = {}
    faults = []
    for name, cls in SECTIONS.items():
        try:
            settings[name] = validate(params.get(name), cls, name)
        except CuewordError as fault:
            faults.append(str(fault) if name in params else f"{name}: this section is missing")
    if faults:
        raise CuewordError("\n".join(faults))
    return settings


def _check_finite(table: Mapping[str, Any], prefix: str = "") -> None:
    """`.inf` is within any open range, but the JSON of a bundle or a job cannot hold it."""
    for key, value in table.items():
        if isinstance(value, dict):
            _check_finite(value, f"{prefix}{key}.")
        elif isinstance(value, float) and not math.isfinite(value):
            raise CuewordError(f"{prefix}{key}: must be a finite number, not {value}")


def _check_beams(beams: object) -> None:
    sizes = validate(beams, list[int], "beams")
    if not sizes or len(set(sizes)) < len(sizes) or not all(1 <= size <= MAX_BEAM for size in sizes):
        raise CuewordError(f"beams: must list different sizes from 1 to {MAX_BEAM}, not {sizes}")


def _names(params: Mapping[str, Any], section: str) -> list[str]:
    """They become parts of paths, stage names and commands."""
    if not isinstance(table := params.get(section), dict) or not table:
        raise CuewordError(f"{section}: must be a table with at least one entry")
    for name in table:
        if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w-]*", name):
            raise CuewordError(f"{section}.{name}: a name is a letter, then letters, digits, _ or -")
    return list(table)


def _check_systems(systems: Mapping[str, SystemEntry], recipes: Mapping[str, Recipe], baseline: str) -> None:
    for name, system in systems.items():
        for key, model, reverse in (("model", system.model, False), ("helper", system.reverse, True)):
            if model and model not in recipes:
                raise CuewordError(f"systems.{name}.{key}: there is no model named {model}{suggestion(model, recipes)}")
            if model and is_reverse(recipes[model]) != reverse:
                need = "the same as `model`, or a model with `reverse: true`" if reverse else "a forward model"
                raise CuewordError(f"systems.{name}.{key}: must be {need}, and {model} is not")
    if baseline not in systems:
        raise CuewordError(f"significance.baseline: there is no system named {baseline}{suggestion(baseline, systems)}")
    used = {model for system in systems.values() for model in (system.model, system.reverse)}
    used |= {recipe.start.removeprefix("weights/") for recipe in recipes.values()}
    for name in recipes.keys() - used:
        _note(f"no system uses models.{name}; remove it, unless you want it trained all the same")


def _check_devices(runtime: RuntimeSettings) -> None:
    if choose_device(runtime.device).type == "cuda" and runtime.training_processes > (
        gpus := torch.cuda.device_count()
    ):
        raise CuewordError(f"runtime.training_processes: each needs a GPU of its own, and there are {gpus}")


def _check_layers(bert: BertSettings, gate: GateSettings, report: ReportSettings) -> None:
    check_gate_layers(gate, bert.metrics)
    for name in report.headline:
        if name.startswith("bertscore_") and name not in bert.metrics:
            raise CuewordError(f"report.headline: the layer of {name} is not in bertscore.layers")


def _note(message: str) -> None:
    print(f"note: {message}", file=sys.stderr)
