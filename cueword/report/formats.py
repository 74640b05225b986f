"""Writes a table as CSV, Markdown or LaTeX. Names and labels stay text in each."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cueword.core.escaping import code_span, markdown_text, spreadsheet_text, visible
from cueword.report.table import MARKS, Entry, Row, Table

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "*": "{*}", "−": "$-$", "–": "--", "“": "``", "”": "''", "≤": r"$\leq$"}
    | {"×": r"$\times$", "κ": r"$\kappa$", "✓": "$^{*}$", "✗": r"$^{\dagger}$", "≠": r"$^{\ddagger}$"}
)
_LATEX_COLUMNS = 4  # with their intervals, no more fit a page's width


def to_csv(table: Table) -> str:
    """Numbers are as in metrics.json: not rounded, and not ×100."""
    records = []
    for row in table.rows:
        record: dict[str, object] = {table.corner.lower(): row.name}
        record |= {"beam": row.beam} if table.has_beams else {}
        record |= {"control": row.control} if any(each.control for each in table.rows) else {}
        records.append(record)
    for at, column in enumerate(table.columns):
        for ending in dict.fromkeys(ending for row in table.rows for ending in row.entries[at].fields):
            for record, row in zip(records, table.rows, strict=True):
                record[column.key + ending] = row.entries[at].fields.get(ending)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    for cells in (records[0], *(record.values() for record in records)):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"  # else Excel guesses wrong


def markdown_grid(table: Table) -> str:
    def name(row: Row) -> str:
        text = code_span(row.name) if table.of_systems else markdown_text(row.name)
        return text + " (control)" * row.control

    def cell(entry: Entry) -> str:
        parts = entry.text, entry.interval and f"({entry.interval})", MARKS.get(entry.outcome or ""), entry.test
        return markdown_text(" ".join(filter(None, parts)))

    beams = table.has_beams
    head = [*["Beam"] * beams, table.corner, *(markdown_text(column.heading) for column in table.columns)]
    rows = [[*[str(row.beam or "–")] * beams, name(row), *map(cell, row.entries)] for row in table.rows]
    head_line, *lines = (f"| {' | '.join(row)} |" for row in (head, *rows))
    return "\n".join([head_line, f"|{'--:|' * beams}{':--|' * (len(head) - beams)}", *lines])


def to_markdown(table: Table, signature: str) -> str:
    terms = " ".join(f"**{markdown_text(term)}:** {markdown_text(line)}" for term, line in table.legend.items())
    blocks = f"### {markdown_text(table.title)}", markdown_grid(table), markdown_text(table.caption), terms
    return "\n\n".join(filter(None, [*blocks, f"Signature: {code_span(signature)}".replace(r"\|", "|")])) + "\n"


def to_latex(table: Table, signature: str) -> str:
    """A float, or several where the table is too wide for one."""
    floats = math.ceil(len(table.columns) / _LATEX_COLUMNS) if table.grouped else 1
    width, lines = math.ceil(len(table.columns) / floats), list[str]()
    for number in range(floats):
        part = slice(number * width, (number + 1) * width)
        rows = [replace(row, entries=row.entries[part]) for row in table.rows]
        lines += _float(replace(table, columns=table.columns[part], rows=rows), number, signature)
    needs = [r"% Needs \usepackage{booktabs,graphicx}."]
    if not "".join(lines).isascii():
        needs.append(r"% Some names are not in ASCII. For Chinese, use XeLaTeX and \usepackage[scheme=plain]{ctex}.")
    return "\n".join([*needs, *lines, ""])


def _float(table: Table, number: int, signature: str) -> Iterator[str]:
    caption = f"{table.title}, continued." if number else f"{table.title}. {table.caption}".strip()
    environment = "table*" if len(table.columns) > 2 else "table"
    yield rf"\begin{{{environment}}}[tp]\centering\small"
    yield rf"\caption{{{_latex(caption)}}}"
    yield rf"\label{{tab:{table.name}{f'_{number + 1}' if number else ''}}}\smallskip"
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    beams = table.has_beams and not table.grouped
    yield rf"\begin{{tabular}}{{l{'r' * beams}{''.join('l' if each.prose else 'r' for each in table.columns)}}}"
    yield r"\toprule"
    yield _line([table.corner, *["Beam"] * beams, *(_latex(column.label) for column in table.columns)])
    if any(column.remark for column in table.columns):
        yield _line(["", *[""] * beams, *(_small(column.remark) for column in table.columns)])
    tested = any(entry.test for row in table.rows for entry in row.entries)  # which takes a second line
    for title, rows in table.groups:
        yield r"\midrule"
        if title:
            yield _line([rf"\multicolumn{{{len(table.columns) + 1}}}{{l}}{{\emph{{{title}}}}}"])
        for row in rows:
            name = _latex(row.name + " (control)" * (row.control and not table.grouped))
            cells = [_latex_cell(entry) for entry in row.entries]
            if tested:
                yield _line([name, *[str(row.beam or "--")] * beams, *(score for score, _ in cells)]) + "[-2pt]"
                yield _line(["", *[""] * beams, *(detail for _, detail in cells)])
            else:
                yield _line(
                    [name, *[str(row.beam or "--")] * beams, *(r"\enspace ".join(filter(None, cell)) for cell in cells)]
                )
    yield from (r"\bottomrule", r"\end{tabular}}")
    yield rf"\par\smallskip{{\scriptsize\raggedright Signature: {_latex(signature)}\par}}"
    yield rf"\end{{{environment}}}"


def _latex_cell(entry: Entry) -> tuple[str, str]:
    """The number with its mark, and the small print. A remark that the mark or p implies is left out."""
    text = rf"\textbf{{{_latex(entry.text)}}}" if entry.outcome == "better" else _latex(entry.text)
    implied = entry.outcome or entry.remark.startswith("not significant")
    detail = f"{entry.interval and f'({entry.interval})'} {entry.p if implied else entry.test}"
    mark = rf"\rlap{{{_latex(MARKS[entry.outcome])}}}" if entry.outcome else ""
    return text + mark, _small(detail.strip())


def _small(text: str) -> str:
    return text and rf"{{\scriptsize {_latex(text)}}}"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex(text: str) -> str:
    return visible(text).translate(_LATEX)
