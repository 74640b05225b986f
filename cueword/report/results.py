"""The scores and tests that a report is made of, and the terms in which its tables state them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cueword.evaluation.controls import PERSON
from cueword.evaluation.reports import Description, set_aside, shared_parts
from cueword.evaluation.runs import Run, beams_of, systems_of
from cueword.report.about import About
from cueword.report.settings import ReportSettings


@dataclass(frozen=True)
class Scores:
    """The files that the metrics stage writes."""

    runs: list[Run]
    described: dict[str, Description]
    metrics: dict[str, Any]
    significance: dict[str, Any]
    about: About = field(default_factory=About)
    agreement: dict[str, Any] | None = None

    @property
    def settings(self) -> ReportSettings:
        return self.about.settings

    @property
    def systems(self) -> list[str]:
        return systems_of(self.runs)

    @property
    def beams(self) -> list[int]:
        return beams_of(self.runs)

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
        return "validation" if self.significance.get("split") == "valid" else "test"

    @property
    def posts(self) -> str:
        count = self.significance["posts"]
        return f"{count:,} {self.split} post{'s' * (count > 1)}"

    @property
    def seeds(self) -> list[int]:
        """The numbers of them that the trained systems have."""
        return sorted({*self.significance.get("seeds", {}).values()} - {0})

    @property
    def level(self) -> str:
        return f"{100 - 100 * self.significance['alpha']:g}%"

    def intervals(self, metrics: Iterable[Description]) -> str:
        """For a caption."""
        seeds = (
            "" if not self.seeds else " and of training seeds" if self.seeds[-1] > 1 else ", not the luck of training"
        )
        scaled = dict.fromkeys(re.sub(r" L\d+$", "", each.label) for each in metrics if each.style == "hundredfold")
        units = f" Shown ×100: {', '.join(scaled)}." if scaled else ""
        return f"On {self.posts}, with {self.level} intervals that cover the choice of posts{seeds}.{units}"

    @property
    def marks(self) -> str:
        """Likewise."""
        if self.too_small:
            return "With so few posts, nothing is marked better or worse."
        return (
            f"✓ better and ✗ worse take p ≤ {self.significance['alpha']:g}, after Holm's correction within each "
            "metric, and a difference whose interval excludes zero."
        )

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
