"""The two tables of a set of metrics: every run's scores, and its differences from the baseline."""

from collections.abc import Collection

from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, Scoreboard, column_of
from cueword.report.table import Entry, Row, Table


def score_table(name: str, title: str, board: Scoreboard, scores: Scores) -> Table:
    def entries(cells: dict[str, Cell]) -> list[Entry]:
        return [cells[metric].as_score() if metric in cells else Entry() for metric in board.metrics]

    rows = [Row(run.system, entries(cells), run.width) for run, cells in board.runs.items()]
    rows += [Row(control, entries(cells), control=True) for control, cells in board.controls.items()]
    caption, outcomes = [scores.intervals(board.metrics.values())], {cell.outcome for cell in board.cells()} - {None}
    if outcomes:
        caption += [f"Marks are against {_baseline(scores)}.", scores.marks, _different(outcomes)]
    if any(not entry.fields for row in rows for entry in row.entries):
        caption.append("A dash is a score that cannot be had.")
    columns = [column_of(*each) for each in board.metrics.items()]
    return Table(name, title, "System", columns, rows, " ".join(filter(None, caption)), board.legend, grouped=True)


def difference_table(name: str, title: str, board: Scoreboard, scores: Scores) -> Table | None:
    metrics = {key: each for key, each in board.metrics.items() if any("delta" in c.score for c in board.cells(key))}
    if not metrics:
        return None
    rows = [
        Row(run.system, [cells[key].as_difference(bar=True) if key in cells else Entry() for key in metrics], run.width)
        for run, cells in board.runs.items()
        if run.system != scores.baseline
    ]
    outcomes = {cell.outcome for cell in board.cells()}
    caption = [f"Each system minus {_baseline(scores)}.", scores.intervals(metrics.values()), scores.marks]
    columns = [column_of(key, metric, line=0) for key, metric in metrics.items()]
    return Table(name, title, "System", columns, rows, " ".join([*caption, _different(outcomes)]).strip(), grouped=True)


def _baseline(scores: Scores) -> str:
    beamless = any(run.width is None for run in scores.runs)
    at = f" at the same beam{', or else its widest' * beamless}" if scores.beams else ""
    return f"the baseline, {scores.baseline}{at and ','}{at}"


def _different(outcomes: Collection[str | None]) -> str:
    return "≠ is a difference where neither way is better." * ("different" in outcomes)
