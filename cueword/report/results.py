"""What the pipeline left behind, read for the systems that params.yaml names and no others."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.evaluation.controls import PERSON
from cueword.evaluation.reports import Description, read_descriptions, set_aside, shared_parts
from cueword.evaluation.runs import Run
from cueword.report.settings import ReportSettings


@dataclass(frozen=True)
class Scores:
    """The files that the metrics stage writes."""

    runs: list[Run]
    described: dict[str, Description]
    metrics: dict[str, Any]
    significance: dict[str, Any]
    settings: ReportSettings = field(default_factory=ReportSettings)
    agreement: dict[str, Any] | None = None

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(run.system for run in self.runs))

    @property
    def beams(self) -> list[int]:
        return sorted({run.width for run in self.runs if run.width})

    @property
    def baseline(self) -> str:
        return str(self.significance["baseline"])

    @property
    def controls(self) -> dict[str, Any]:
        return dict(self.significance.get("controls", {}))

    @property
    def person(self) -> str:
        """The name of the control that is a person's reply, if there is one."""
        return str(self.controls.get("names", {}).get(PERSON, ""))

    @property
    def too_small(self) -> bool:
        return bool(self.significance["posts"] < self.settings.min_posts)

    @property
    def aside(self) -> dict[str, str]:
        """The metrics that decide no verdict, and why. Only another headline metric outvotes a headline one."""
        rest = set_aside(self.described, self.described)
        rest = {name: reason for name, reason in rest.items() if name not in self.settings.headline}
        return set_aside(self.settings.headline, self.described) | rest

    @property
    def split(self) -> str:
        """The posts that were scored, in a word."""
        return "validation" if self.significance["split"] == "valid" else "test"

    @property
    def signature(self) -> dict[str, Any]:
        return shared_parts(self.described)

    @property
    def groups(self) -> dict[str, list[str]]:
        """The metrics of each table, by its title."""
        groups: dict[str, list[str]] = {}
        for name, metric in self.described.items():
            groups.setdefault(metric.group, []).append(name)
        return groups

    def at(self, run: Run) -> dict[str, dict[str, float]]:
        """Each metric's value, with its interval and its test where it has them."""
        values = {name: {"value": value} for name, value in self.metrics[run.system][run.beam].items()}
        return {**values, **self.significance["scores"][run.system][run.beam]}


def read_results(folder: Path, runs: Collection[Run]) -> Scores:
    metrics, signature, tests, agreement = (
        read_json(folder / f"{name}.json") for name in ("metrics", "signature", "significance", "agreement")
    )
    described = read_descriptions(signature, str(folder / "signature.json"))
    for run in runs:
        if run.beam not in metrics.get(run.system, {}):
            at = f" at beam {run.width}" if run.width else ""
            raise CuewordError(f"{folder / 'metrics.json'} lacks {run.system}{at}; run `dvc repro`")
    return Scores(list(runs), described, metrics, tests, agreement=agreement)


def read_checks(folder: Path, names: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    """The tables that each stage validated. Files are STAGE.json or STAGE-NAME.json, and dropped names linger."""
    current = {"", *names}
    stages: dict[str, list[dict[str, Any]]] = {}
    for path in sorted(folder.glob("*.json")):
        stage, _, name = path.stem.partition("-")
        if name in current and (tables := read_json(path)):
            stages.setdefault(stage, []).extend(tables)
    return stages
