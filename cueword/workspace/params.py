"""Checks params.yaml as a whole: every section, what they say of each other, and the files that they name."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, note, suggestion
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import language, read_params, refuse_unknown, validate
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.filtering import FilterSettings
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import folder_sources, select_sources
from cueword.corpus.splitting import SplitSettings
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.bert_model import BertSettings
from cueword.evaluation.cost import CostSettings
from cueword.evaluation.gate import GateSettings
from cueword.evaluation.metrics.bleu import BleuSettings
from cueword.evaluation.metrics.judge import JudgeSettings
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.significance import SignificanceSettings
from cueword.flows.settings import FlowSettings
from cueword.models.settings import NetworkSettings
from cueword.report.settings import ReportSettings
from cueword.search.settings import MAX_BEAM, SearchSettings
from cueword.text.function_words import FunctionWordSettings
from cueword.text.idf import IdfSettings
from cueword.text.pmi import PmiSettings
from cueword.text.segmenter import SegmentSettings, check_sources
from cueword.text.subwords import BpeSettings
from cueword.text.vectors import VectorSettings, given_width
from cueword.workspace.evaluation import check_metrics
from cueword.workspace.lineup import read_lineup
from cueword.workspace.migration import FORMAT_VERSION
from cueword.workspace.models import TrainingSection, check_models
from cueword.workspace.systems import check_systems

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
    "training": TrainingSection,
    "search": SearchSettings,
    "cost": CostSettings,
    "bleu": BleuSettings,
    "appropriateness": ScorerSettings,
    "bertscore": BertSettings,
    "judge": JudgeSettings,
    "significance": SignificanceSettings,
    "ratings": RatingSettings,
    "gate": GateSettings,
    "report": ReportSettings,
    "flows": FlowSettings,
}


def check_params(data: Path) -> None:
    params = read_params()
    if (version := params.get("format_version")) != FORMAT_VERSION:
        remedy = ". Run `cueword upgrade`" if version in range(1, FORMAT_VERSION) else ""
        raise CuewordError(f"format_version: params.yaml has {version!r}, and cueword reads {FORMAT_VERSION}{remedy}")
    others = ["format_version", "language", "models", "finetuned", "systems", "metrics", "scored_split", "beams"]
    refuse_unknown(params, [*SECTIONS, *others])
    _check_finite(params)
    settings = _sections(params)
    if (split := params.get("scored_split")) not in ("test", "valid"):
        raise CuewordError(f"scored_split: must be test or valid, not {split!r}")
    _check_beams(params.get("beams"))
    settings["ratings"].rated_beam(params["beams"])
    language()
    lineup = read_lineup()
    if (baseline := settings["significance"].baseline) not in lineup.systems:
        hint = suggestion(baseline, lineup.systems)
        raise CuewordError(f"significance.baseline: there is no system named {baseline}{hint}")
    check_models(lineup, settings["runtime"], given_width(settings["vectors"], data / "word_vectors"))
    check_systems(lineup)
    for name in [name for name in lineup.models if name not in lineup.used_models]:
        note(f"no system uses models.{name}, so it is not trained")
    if not select_sources(settings["corpus"], data / "raw") and folder_sources(data / "raw"):
        note(f"corpus.files is empty, so the starter corpus is read, not the files in {data / 'raw'}")
    check_sources(settings["segment"], data / "dictionary", language())  # last, since these two may download
    check_metrics()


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
