"""Scores as they are shown: scaled, rounded, and with what their tests allow one to say."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from cueword.evaluation.reports import Description
from cueword.evaluation.runs import Run
from cueword.report.results import Scores
from cueword.report.table import Bar, Column, Entry

Outcome = Literal["better", "worse", "different"]


@dataclass(frozen=True)
class Cell:
    name: str
    metric: Description
    score: dict[str, Any]  # its value and interval, and perhaps its difference from another with the test of that
    alpha: float = 0.0
    withheld: str = ""  # why no test may give a verdict here

    @property
    def value(self) -> float:
        return float(self.score["value"])

    @property
    def merit(self) -> float:
        """More is better."""
        return -self.value if self.metric.better == "lower" else self.value

    @property
    def doubt(self) -> str | None:
        """Why the seeds leave its difference open."""
        return self.score.get("doubt")

    @property
    def p(self) -> float | None:
        """Corrected. There is none where it would overstate what is known."""
        return None if self.doubt else self.score.get("p_adjusted")

    @property
    def outcome(self) -> Outcome | None:
        """How it differs, if the corrected test and the interval both say that it does."""
        if self.withheld or self.p is None or self.p > self.alpha or self._spans_zero:
            return None
        if (better := self.metric.better) == "neither":
            return "different"
        return "better" if (self.score["delta"] > 0) == (better == "higher") else "worse"

    @property
    def verdict(self) -> str:
        """The outcome, or why there is none."""
        if self.outcome or self.p is None or self.withheld:
            return self.outcome or self.withheld or "not established"
        if self.p <= self.alpha:
            return "interval includes zero"
        return "not significant" if self._spans_zero else "not significant once corrected"

    @property
    def _spans_zero(self) -> bool:
        return bool(self.score["delta_low"] <= 0 <= self.score["delta_high"])

    def mirrored(self) -> Cell:
        """The same test, seen from its other side."""
        ends = {"delta": "delta", "delta_low": "delta_high", "delta_high": "delta_low"}
        return replace(self, score=self.score | {end: -self.score[other] for end, other in ends.items()})

    def show(self, part: str) -> str:
        return shown(self.metric, self.score[part], signed=part.startswith("delta"))

    def span(self, prefix: str = "") -> str:
        if f"{prefix}low" not in self.score:
            return ""
        low, high = self.show(f"{prefix}low"), self.show(f"{prefix}high")
        return f"{low} to {high}" if prefix or low.startswith("−") else f"{low}–{high}"

    def as_score(self) -> Entry:
        fields = {"": self.value} | self._fields("low", "high")
        fields |= {"_verdict": self.verdict} if "delta" in self.score else {}
        return Entry(self.show("value"), fields, self.span(), self.outcome)

    def as_bar(self) -> Entry:
        """The score alone, with no verdict."""
        bar = Bar(*self._scaled("low", "value", "high")) if "low" in self.score else None
        return Entry(self.show("value"), {"": self.value} | self._fields("low", "high"), self.span(), bar=bar)

    def as_difference(self, bar: bool = False) -> Entry:
        if "delta" not in self.score:
            return Entry()
        fields = self._fields("delta", "delta_low", "delta_high") | {"_p": self.p, "_verdict": self.verdict}
        p = "" if self.p is None else f"p={shown_p(self.p)}".replace("=<", "<")
        drawn = Bar(*self._scaled("delta_low", "delta", "delta_high"), bool(self.outcome), bool(self.doubt))
        return Entry(
            self.show("delta"), fields, self.span("delta_"), self.outcome, self.verdict, drawn if bar else None, p
        )

    def _fields(self, *parts: str) -> dict[str, Any]:
        return {f"_{part}": self.score[part] for part in parts if part in self.score}

    def _scaled(self, low: str, value: str, high: str) -> tuple[float, float, float]:
        factor = scale(self.metric)
        return factor * self.score[low], factor * self.score[value], factor * self.score[high]


@dataclass(frozen=True)
class Scoreboard:
    metrics: dict[str, Description]
    runs: dict[Run, dict[str, Cell]]  # by beam, and those with none last
    controls: dict[str, dict[str, Cell]]  # those that have a score, on the same terms as the systems
    aside: dict[str, str]  # the metrics that decide no verdict, and why

    @property
    def legend(self) -> dict[str, str]:
        return legend_of(self.metrics.values())

    def cells(self, metric: str | None = None) -> list[Cell]:
        return [cell for row in self.runs.values() for cell in row.values() if metric in (None, cell.name)]

    def of(self, system: str, metric: str) -> dict[int | None, Cell]:
        """By beam."""
        return {run.width: row[metric] for run, row in self.runs.items() if run.system == system and metric in row}

    def controls_on(self, metric: str) -> dict[str, Cell]:
        return {name: row[metric] for name, row in self.controls.items() if metric in row}


def tabulate(scores: Scores, metrics: Iterable[str]) -> Scoreboard:
    """Of those of `metrics` that some system has."""
    found = {run: scores.at(run) for run in sorted(scores.runs, key=lambda run: (run.width is None, run.width))}
    columns = {name: scores.described[name] for name in metrics if any(name in score for score in found.values())}
    aside = {name: reason for name, reason in scores.aside.items() if name in columns}
    withheld = {name: "metric " + ("fails" if columns[name].fails else "unchecked") for name in aside}
    withheld |= dict.fromkeys(columns, "too few posts") if scores.too_small else {}

    def row(score: dict[str, dict[str, float]]) -> dict[str, Cell]:
        alpha, own = scores.significance["alpha"], (name for name in columns if name in score)
        return {name: Cell(name, columns[name], score[name], alpha, withheld.get(name, "")) for name in own}

    controls = {name: cells for name, score in scores.controls.get("scores", {}).items() if (cells := row(score))}
    return Scoreboard(columns, {run: row(score) for run, score in found.items()}, controls, aside)


def column_of(name: str, metric: Description, line: float | None = None) -> Column:
    standing = {"failed": "fails the controls", "unchecked": "unchecked"}.get(metric.standing, "")
    remarks = filter(None, ["lower is better" * (metric.better == "lower"), standing])
    return Column(name, label_of(metric), ", ".join(remarks), line)


def legend_of(metrics: Iterable[Description]) -> dict[str, str]:
    """Each description, under the labels of the metrics that it explains."""
    labels: dict[str, list[str]] = {}
    for metric in metrics:
        labels.setdefault(metric.description, []).append(metric.label)
    return {", ".join(alike): description for description, alike in labels.items() if description}


def label_of(metric: Description) -> str:
    return metric.label + ", %" * (metric.style == "percent")


def scale(metric: Description) -> int:
    return 100 if metric.style in ("hundredfold", "percent") else 1


def shown(metric: Description, value: float, signed: bool = False) -> str:
    """A difference that rounds to zero keeps its sign, which shows on which side of zero an interval ends."""
    if metric.style == "count":
        return abbreviated(value)
    return f"{scale(metric) * value:{'+' if signed and value else 'z'},.{metric.digits}f}".replace("-", "−")


def shown_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def abbreviated(count: float) -> str:
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:  # what would round up to 1,000 takes the larger prefix
            return f"{count / size:.3g}{prefix}"
    return f"{count:.3g}"
