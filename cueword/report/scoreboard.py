"""Scores as tables show them: scaled, rounded, and marked where they differ from the baseline's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from cueword.evaluation.reports import Description
from cueword.report.results import Scores

Outcome = Literal["better", "worse", "different"]


@dataclass(frozen=True)
class Cell:
    name: str
    metric: Description
    score: dict[str, Any]
    alpha: float = 0.0  # 0 where no verdict may be given

    @property
    def value(self) -> float:
        return float(self.score["value"])

    @property
    def merit(self) -> float:
        """More is better."""
        return -self.value if self.metric.better == "lower" else self.value

    @property
    def doubt(self) -> str | None:
        """Why the seeds leave its difference from the baseline open."""
        return self.score.get("doubt")

    @property
    def p(self) -> float | None:
        """Corrected. It is withheld where it could give no verdict."""
        return self.score.get("p_adjusted") if self.alpha and not self.doubt else None

    @property
    def outcome(self) -> Outcome | None:
        """How it differs from the baseline, if the corrected test says that it does."""
        if self.p is None or self.p >= self.alpha:
            return None
        if (better := self.metric.better) == "neither":
            return "different"
        return "better" if (self.score["delta"] > 0) == (better == "higher") else "worse"

    def show(self, part: str) -> str:
        return shown(self.metric, self.score[part], signed=part.startswith("delta"))


@dataclass(frozen=True)
class Table:
    metrics: dict[str, Description]
    rows: dict[int | None, dict[str, list[Cell | None]]]  # by beam (None is no beam), then system; a cell per metric
    controls: dict[str, list[Cell | None]]  # those that have a score, on the same terms as the systems
    aside: dict[str, str]  # the metrics that decide no verdict, and why

    @property
    def legend(self) -> dict[str, str]:
        """The labels of the metrics that each description explains."""
        labels: dict[str, list[str]] = {}
        for metric in self.metrics.values():
            labels.setdefault(metric.description, []).append(metric.label)
        return {", ".join(alike): description for description, alike in labels.items()}

    def cells(self, metric: str | None = None) -> list[Cell]:
        cells = [cell for systems in self.rows.values() for row in systems.values() for cell in row if cell]
        return [cell for cell in cells if metric in (None, cell.name)]

    def of(self, system: str, metric: str) -> dict[int | None, Cell]:
        """By beam."""
        cells = ((beam, cell) for beam, systems in self.rows.items() for cell in systems.get(system, ()))
        return {beam: cell for beam, cell in cells if cell and cell.name == metric}

    def controls_on(self, metric: str) -> dict[str, Cell]:
        return {name: cell for name, cells in self.controls.items() for cell in cells if cell and cell.name == metric}

    def place(self, cell: Cell, part: str) -> str:
        """Where a difference lies on its column's axis, which has zero in the middle."""
        parts = ("delta", "delta_low", "delta_high")
        reach = max(abs(each.score.get(key, 0.0)) for each in self.cells(cell.name) for key in parts)
        return f"{50 + 46 * cell.score[part] / (reach or 1):.1f}%"

    def position(self, cell: Cell, part: str) -> str:
        """Where a score lies on the axis of a table of one metric, which spans the controls too."""
        cells = [*self.cells(), *(each for row in self.controls.values() for each in row if each)]
        low, high = min(each.score["low"] for each in cells), max(each.score["high"] for each in cells)
        return f"{2 + 96 * (cell.score[part] - low) / (high - low or 1):.1f}%"


def tabulate(scores: Scores, metrics: Iterable[str]) -> Table:
    """A table of those of `metrics` that some system has."""
    found: dict[int | None, dict[str, dict[str, dict[str, float]]]] = {}
    for run in sorted(scores.runs, key=lambda run: (run.width is None, run.width)):
        found.setdefault(run.width, {})[run.system] = scores.at(run)
    present = {name for systems in found.values() for score in systems.values() for name in score}
    columns = {name: scores.described[name] for name in metrics if name in present}
    aside = {name: reason for name, reason in scores.aside.items() if name in columns}
    alphas = {name: scores.significance["alpha"] for name in columns if name not in aside and not scores.too_small}

    def row(score: dict[str, dict[str, float]]) -> list[Cell | None]:
        return [
            Cell(name, columns[name], score[name], alphas.get(name, 0.0)) if name in score else None for name in columns
        ]

    rows = {beam: {name: row(score) for name, score in each.items()} for beam, each in found.items()}
    controls = {name: cells for name, score in scores.controls.get("scores", {}).items() if any(cells := row(score))}
    return Table(columns, rows, controls, aside)


def scaled(metric: Description, value: float) -> float:
    return value * 100 if metric.style in ("hundredfold", "percent") else value


def shown(metric: Description, value: float, signed: bool = False) -> str:
    if metric.style == "count":
        return abbreviated(value)
    return f"{scaled(metric, value):{'+' if signed else ''}z,.{metric.digits}f}".replace("-", "−")


def abbreviated(count: float) -> str:
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:  # what would round up to 1,000 takes the larger prefix
            return f"{count / size:.3g}{prefix}"
    return f"{count:.3g}"
