"""What a run of the pipeline left behind, read for the systems that params.yaml names and no others."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.files import read_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Lineup:
    systems: dict[str, dict[str, Any]]
    models: dict[str, dict[str, Any]]  # those that some system uses
    beams: list[int]

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Lineup":
        systems = params["systems"]
        used = {entry.get(role) for entry in systems.values() for role in ("model", "reranker")}
        models = {name: entry for name, entry in params["models"].items() if name in used}
        return cls(systems, models, sorted(params["beams"]))

    def owner(self, model: str) -> str:
        """The system whose colour a model takes: one that uses it alone, if there is one."""
        users = [name for name, entry in self.systems.items() if model in (entry["model"], entry.get("reranker"))]
        return min(users, key=lambda name: "reranker" in self.systems[name])


@dataclass(frozen=True)
class Scores:
    """The three files that the metrics stage writes."""

    metrics: dict[str, Any]
    significance: dict[str, Any]
    signature: dict[str, Any]

    @property
    def baseline(self) -> str:
        return str(self.significance["baseline"])

    @property
    def split(self) -> str:
        """The posts that were scored, in a word."""
        return "validation" if self.significance["split"] == "valid" else "test"

    def at(self, system: str, beam: int) -> dict[str, dict[str, float]]:
        """Each metric's value, with its interval and its test where it has them."""
        values = {name: {"value": value} for name, value in self.metrics[system][f"beam{beam}"].items()}
        return {**values, **self.significance["scores"][system][f"beam{beam}"]}


def read_scores(folder: Path, lineup: Lineup) -> Scores:
    metrics = read_json(folder / "metrics.json")
    for system in lineup.systems:
        for beam in lineup.beams:
            if f"beam{beam}" not in metrics.get(system, {}):
                raise CuewordError(f"{folder / 'metrics.json'} lacks {system} at beam {beam}; run `dvc repro`")
    return Scores(metrics, _read_versioned(folder / "significance.json"), _read_versioned(folder / "signature.json"))


def responses_file(folder: Path, system: str, beam: int) -> Path:
    return folder / system / f"beam{beam}.parquet"


def read_checks(folder: Path, lineup: Lineup) -> dict[str, list[dict[str, Any]]]:
    """The tables that each stage validated. Files are STAGE.json or STAGE-NAME.json, and dropped names linger."""
    decoded = [f"{system}-beam{beam}" for system in lineup.systems for beam in lineup.beams]
    current = {"", *lineup.systems, *lineup.models, *decoded}
    stages: dict[str, list[dict[str, Any]]] = {}
    for path in sorted(folder.glob("*.json")):
        stage, _, name = path.stem.partition("-")
        if name in current and (tables := read_json(path)):
            stages.setdefault(stage, []).extend(tables)
    return stages


def _read_versioned(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = read_json(path)
    if (version := content.pop("format_version")) > FORMAT_VERSION:
        raise CuewordError(f"{path} has format_version {version}, and this cueword reads {FORMAT_VERSION}; upgrade it")
    return content
