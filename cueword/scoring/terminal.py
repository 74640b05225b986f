"""The report as `cueword score` prints it."""

from collections.abc import Sequence
from textwrap import fill

from rich.cells import cell_len

from cueword.core.escaping import visible
from cueword.report.agreement import Question
from cueword.report.contents import Report
from cueword.report.scoreboard import Cell, Scoreboard, scale, shown_p, tabulate
from cueword.report.table import Table

WIDTH = 100


def to_terminal(report: Report) -> str:
    scores, headline, verdict = report.scores, report.headline, report.verdict
    level = f"{scores.level} interval"
    tested = [f"vs {scores.baseline}", level, "p"] if len(scores.systems) > 1 else []
    blocks: list[list[str]] = []
    for key, metric in headline.metrics.items():
        remark = {"failed": "fails the controls", "unchecked": "unchecked"}.get(metric.standing, "")
        blocks += [[], [metric.label + " ×100" * (scale(metric) > 1), "score", level, *tested, remark]]
        blocks += [[f"  {name}", *_parts(row[key])] for name, row in _rows(headline) if key in row]
    parts = [_aligned(blocks[1:], left=(0, 6))]
    if (rest := tabulate(scores, [name for name in scores.described if name not in headline.metrics])).metrics:
        labels = [metric.label for metric in rest.metrics.values()]
        heads = [["", *(label.rpartition(" ")[side] for label in labels)] for side in (0, 2)]
        heads.append(["", *("×100" * (scale(metric) > 1) for metric in rest.metrics.values())])
        rows = _rows(rest)
        values = [
            [name, *(row[key].show("value") if key in row else "–" for key in rest.metrics)] for name, row in rows
        ]
        parts.append(_aligned([*filter(any, heads), *values]))
    parts += agreement_tables(report)
    claims = {"Established": verdict.established, "Not established": verdict.unsettled} | verdict.findings
    cautions = [*verdict.cautions, *(["p is corrected for the number of systems."] if len(scores.systems) > 2 else [])]
    said = [f"{verdict.answer} {verdict.distance}", *(f"{of}: {' '.join(each)}" for of, each in claims.items() if each)]
    lines = (fill(each.replace("`", ""), WIDTH, subsequent_indent="  ") for each in (*said, *cautions))
    return "\n\n".join([*parts, "\n".join(lines)])


def agreement_tables(report: Report) -> list[str]:
    return [_agreement(question, f"{report.scores.level} interval") for question in report.agreement]


def _rows(board: Scoreboard) -> list[tuple[str, dict[str, Cell]]]:
    controls = [(f"{name} (control)", row) for name, row in board.controls.items()]
    return [(run.system, row) for run, row in board.runs.items()] + controls


def _parts(cell: Cell) -> list[str]:
    found = [cell.show("value"), cell.span().replace("–", " to ")]
    if "p_adjusted" in cell.score:
        test = ["", "not established"] if cell.p is None else [shown_p(cell.p), cell.verdict * (cell.p <= cell.alpha)]
        found += [cell.show("delta"), cell.span("delta_"), *test]
    return found


def _agreement(question: Question, level: str) -> str:
    def aligned(table: Table, *head: str) -> str:
        parts = [[part for each in row.entries for part in (each.text, each.interval) if part] for row in table.rows]
        rows = [[f"  {row.name}", *own[: len(head)]] for row, own in zip(table.rows, parts, strict=True)]
        return _aligned([["", *head], *rows]) if rows else ""

    tables = (
        aligned(question.means, "mean", level, "posts"),
        aligned(question.correlations, "Spearman", level, "Pearson", level),
    )
    lines = [f"People on {visible(question.name)}: {question.basis}", *tables, fill(question.remark, WIDTH)]
    return "\n".join(filter(None, lines))


def _aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    widths = [max(cell_len(row[at]) for row in rows if at < len(row)) for at in range(max(map(len, rows)))]

    def padded(at: int, text: str) -> str:
        gap = " " * (widths[at] - cell_len(text))
        return text + gap if at in left else gap + text

    return "\n".join("  ".join(padded(at, text) for at, text in enumerate(row)).rstrip() for row in rows)
