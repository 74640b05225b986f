"""Scores as tables show them: scaled, rounded, and marked where they differ from the baseline's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from cueword.evaluation.catalogue import METRICS
from cueword.report.run import Lineup, Scores

Outcome = Literal["better", "worse", "different"]

SIMILARITIES = [name for name in METRICS if name.startswith(("bertscore_", "embedding_"))]
SHARES = ["distinct_1", "distinct_2", "top10_share", "echo_rate", "unfinished_rate"]
COUNTS = ["flops", "activations"]
HUNDREDFOLD = {*SIMILARITIES, "bleu", *SHARES}


@dataclass(frozen=True)
class Cell:
    metric: str
    score: dict[str, float]
    alpha: float

    @property
    def outcome(self) -> Outcome | None:
        """How it differs from the baseline, if the corrected test says that it does."""
        if self.score.get("p_adjusted", 1.0) >= self.alpha:
            return None
        if (better := METRICS[self.metric].better) == "neither":
            return "different"
        return "better" if (self.score["delta"] > 0) == (better == "higher") else "worse"

    def show(self, part: str) -> str:
        return shown(self.metric, self.score[part], signed=part.startswith("delta"))


@dataclass(frozen=True)
class Table:
    metrics: list[str]
    rows: dict[int, dict[str, list[Cell | None]]]  # by beam, then system; a cell per metric

    def cells(self, metric: str | None = None) -> list[Cell]:
        cells = [cell for systems in self.rows.values() for row in systems.values() for cell in row if cell]
        return [cell for cell in cells if metric in (None, cell.metric)]

    def place(self, cell: Cell, part: str) -> str:
        """Where a difference lies on its column's axis, which has zero in the middle."""
        parts = ("delta", "delta_low", "delta_high")
        reach = max(abs(each.score.get(key, 0.0)) for each in self.cells(cell.metric) for key in parts)
        return f"{50 + 46 * cell.score[part] / (reach or 1):.1f}%"


def tabulate(scores: Scores, lineup: Lineup, metrics: Iterable[str]) -> Table:
    """A table of those of `metrics` that some system has."""
    found = {beam: {system: scores.at(system, beam) for system in lineup.systems} for beam in lineup.beams}
    present = {name for systems in found.values() for score in systems.values() for name in score}
    names = [name for name in metrics if name in present]

    def row(score: dict[str, dict[str, float]]) -> list[Cell | None]:
        return [Cell(name, score[name], scores.significance["alpha"]) if name in score else None for name in names]

    return Table(names, {beam: {name: row(score) for name, score in each.items()} for beam, each in found.items()})


def shown(metric: str, value: float, signed: bool = False) -> str:
    if metric in COUNTS:
        return abbreviated(value)
    digits = 0 if metric == "mean_vocabulary" else 1 if metric in (*SHARES, "perplexity") else 2
    scaled = value * 100 if metric in HUNDREDFOLD else value
    return f"{scaled:{'+' if signed else ''}z,.{digits}f}".replace("-", "−")


def abbreviated(count: float) -> str:
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:  # what would round up to 1,000 takes the larger prefix
            return f"{count / size:.3g}{prefix}"
    return f"{count:.3g}"
