"""The report as `cueword score` prints it."""

from collections.abc import Sequence
from textwrap import fill

from rich.cells import cell_len

from cueword.core.escaping import visible
from cueword.evaluation.reports import Description
from cueword.report.agreement import Question
from cueword.report.page import Report
from cueword.report.scoreboard import Cell, Table, tabulate

WIDTH = 100


def to_terminal(report: Report) -> str:
    scores, headline, verdict = report.scores, report.headline, report.verdict
    level = _level(report)
    tested = [f"vs {scores.baseline}", level, "p"] if len(scores.systems) > 1 else []
    blocks: list[list[str]] = []
    for column, metric in enumerate(headline.metrics.values()):
        title = metric.label + " ×100" * _is_scaled(metric)
        remark = {"failed": "fails the controls", "unchecked": "unchecked"}.get(metric.standing, "")
        blocks += [[], [title, "score", level, *tested, remark]]
        blocks += [[f"  {name}", *_parts(cell)] for name, row in _rows(headline) if (cell := row[column])]
    parts = [_aligned(blocks[1:], left=(0, 6))]
    if (rest := tabulate(scores, [name for name in scores.described if name not in headline.metrics])).metrics:
        labels = [metric.label for metric in rest.metrics.values()]
        heads = [["", *(label.rpartition(" ")[side] for label in labels)] for side in (0, 2)]
        heads.append(["", *("×100" * _is_scaled(metric) for metric in rest.metrics.values())])
        values = [[name, *(cell.show("value") if cell else "–" for cell in row)] for name, row in _rows(rest)]
        parts.append(_aligned([*filter(any, heads), *values]))
    parts += agreement_tables(report)
    findings = [f"{system}: {' '.join(found)}" for system, found in verdict.findings.items()]
    cautions = [*verdict.cautions, *(["p is corrected for the number of systems."] if len(scores.systems) > 2 else [])]
    said = [" ".join(verdict.conclusions), *findings, *cautions]
    return "\n\n".join([*parts, "\n".join(fill(each, WIDTH, subsequent_indent="  ") for each in said)])


def agreement_tables(report: Report) -> list[str]:
    return [_agreement(question, _level(report)) for question in report.agreement]


def _level(report: Report) -> str:
    return f"{100 - 100 * report.scores.significance['alpha']:g}% interval"


def _is_scaled(metric: Description) -> bool:
    return metric.style in ("hundredfold", "percent")


def _rows(table: Table) -> list[tuple[str, list[Cell | None]]]:
    return [*table.rows[None].items(), *((f"{name} (control)", row) for name, row in table.controls.items())]


def _parts(cell: Cell) -> list[str]:
    found = [cell.show("value"), f"{cell.show('low')} to {cell.show('high')}" if "low" in cell.score else ""]
    if "p_adjusted" in cell.score:
        interval, p = f"{cell.show('delta_low')} to {cell.show('delta_high')}", cell.score["p_adjusted"]
        test = ["", "not established"] if cell.doubt else ["<0.001" if p < 0.001 else f"{p:.3f}", cell.outcome or ""]
        found += [cell.show("delta"), interval, *test]
    return found


def _agreement(question: Question, level: str) -> str:
    rows = [["", "Spearman", level, "Pearson", level]]
    rows += [[f"  {row.label}", *row.spearman, *row.pearson] for row in question.correlations]
    means = [["", "mean", level, "posts"], *([f"  {name}", *each] for name, each in question.systems.items())]
    title = f"People on {visible(question.name)}: {question.basis}"
    lines = [title, _aligned(means), _aligned(rows) if question.correlations else "", fill(question.remark, WIDTH)]
    return "\n".join(filter(None, lines))


def _aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    widths = [max(cell_len(row[at]) for row in rows if at < len(row)) for at in range(max(map(len, rows)))]

    def padded(at: int, text: str) -> str:
        gap = " " * (widths[at] - cell_len(text))
        return text + gap if at in left else gap + text

    return "\n".join("  ".join(padded(at, text) for at, text in enumerate(row)).rstrip() for row in rows)
