"""Reads a report back from its files: reports/ of a workspace, of this version or the last, or `cueword score`'s."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.settings import validate
from cueword.evaluation.metric import CONTENT, DIVERSITY, HUMAN, SIMILARITY, Style
from cueword.evaluation.reports import Description, read_descriptions
from cueword.evaluation.runs import NO_BEAM, Run
from cueword.report.about import FORMAT_VERSION, About
from cueword.report.results import Scores

ABOUT = "about.json"

# Version 0.1 stored no labels. Each is a name, its label, and its digits.
_SHOWN_IN_FORMAT_1: dict[tuple[str, Style], dict[str, tuple[str, int]]] = {
    (SIMILARITY, "hundredfold"): {
        **{f"bertscore_l{layer}": (f"BERTScore L{layer}", 2) for layer in range(1, 25)},
        "embedding_average": ("Embedding Average", 2),
        "embedding_extrema": ("Vector Extrema", 2),
        "embedding_greedy": ("Greedy Matching", 2),
    },
    (DIVERSITY, "hundredfold"): {"bleu": ("BLEU", 2)},
    (DIVERSITY, "percent"): {
        **{f"distinct_{n}": (f"Distinct-{n}", 1) for n in (1, 2)},
        "top10_share": ("Top-ten share", 1),
        "echo_rate": ("Echo rate", 1),
        "unfinished_rate": ("Unfinished rate", 1),
    },
    (CONTENT, "plain"): {
        "mean_idf": ("Mean idf", 2),
        "mean_length": ("Mean length", 2),
        "mean_vocabulary": ("Mean vocabulary", 0),
        "perplexity": ("Perplexity", 1),
    },
    (CONTENT, "count"): {"flops": ("FLOPs", 3), "activations": ("Activations", 3)},
    (HUMAN, "plain"): {
        **{name: (name.capitalize(), 2) for name in ("sensibleness", "specificity")},
        "ssa": ("SSA", 2),
        **{f"kappa_{name}": (f"κ, {name}", 2) for name in ("sensibleness", "specificity")},
    },
}


def read_scores(folder: Path, about: About, runs: Iterable[Run] | None = None) -> Scores:
    """Of `runs`, or else of all that the folder has."""
    metrics, signature, tests = (
        read_json(folder / f"{name}.json") for name in ("metrics", "signature", "significance")
    )
    agreement = read_json(path) if (path := folder / "agreement.json").exists() else None
    described = read_descriptions(signature, str(folder / "signature.json"))
    if signature["format_version"] == 1:
        described = _labelled(described)
    if "language" in signature:  # `cueword score` leaves the beams out
        metrics, tests["scores"] = ({name: {NO_BEAM: of[name]} for name in of} for of in (metrics, tests["scores"]))
    runs = list(runs or (Run(system, beam) for system, beams in tests["scores"].items() for beam in beams))
    for run in runs:
        if run.beam not in metrics.get(run.system, {}):
            at = f" at beam {run.width}" if run.width else ""
            raise CuewordError(f"{folder / 'metrics.json'} lacks {run.system}{at}; run `dvc repro`")
    return Scores(runs, described, metrics, tests, about, agreement)


def read_about(path: Path) -> About:
    stored = dict(read_json(path))
    if (version := stored.pop("format_version", None)) != FORMAT_VERSION:
        raise CuewordError(f"{path} has format_version {version}, and this cueword reads {FORMAT_VERSION}; upgrade")
    return validate(stored, About, f"{path} is damaged")


def read_checks(folder: Path, names: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    """The tables that each stage validated. Files are STAGE.json or STAGE-NAME.json, and dropped names linger."""
    current = {"", *names}
    stages: dict[str, list[dict[str, Any]]] = {}
    for path in sorted(folder.glob("*.json")):
        stage, _, name = path.stem.partition("-")
        if name in current and (tables := read_json(path)):
            stages.setdefault(stage, []).extend(tables)
    return stages


def _labelled(described: Mapping[str, Description]) -> dict[str, Description]:
    found = {}
    for (group, style), shown in _SHOWN_IN_FORMAT_1.items():
        for name, (label, digits) in shown.items():
            metric = replace(described[name], label=label, group=group, style=style, digits=digits)
            found[name] = metric if style == "hundredfold" else replace(metric, standing="exempt")
    return found
