"""The figures: what each one plots, and its caption."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from rich.cells import cell_len

from cueword.report.charts import INK, LETTER, PAPER, QUIET, Chart, Key, grid, key, label_ticks, logarithmic
from cueword.report.curves import COMPARABLE
from cueword.report.palette import CIRCLE, Look
from cueword.report.ranking import Ranking
from cueword.report.results import Scores
from cueword.report.scoreboard import Scoreboard, label_of, scale
from cueword.report.table import Table

Looks = Mapping[str, Look]

_ENDS = ("low", "value", "high")
_PERSON: Key = {"color": INK, "linestyle": "--", "linewidth": 0.9}
_NON_ANSWER: Key = {"color": QUIET, "linestyle": ":", "linewidth": 1.1}


def intervals(table: Table, looks: Looks, level: str, line: str) -> Chart:
    """The bars of a table, with a panel for each column that has some. `line` says what they are measured from."""
    columns = [at for at in range(len(table.columns)) if table.bars(at)]
    beams = len({row.beam for row in table.rows} - {None}) > 1
    labels = [r.name + " (control)" * r.control + f", beam {r.beam}" * bool(beams and r.beam) for r in table.rows]
    bars = [bar for at in columns for bar in table.bars(at)]
    legend: dict[str, Key] = {f"{level} interval": {"color": QUIET}}
    legend |= {line: _PERSON} if table.columns[columns[0]].line is not None else {}
    if not all(bar.filled for bar in bars):
        legend["no verdict"] = {"color": QUIET, "marker": "o", "linestyle": "", "mfc": PAPER, "mew": 1}
    legend |= {"not established": {"color": QUIET, "linestyle": ":"}} if any(bar.dashed for bar in bars) else {}

    def draw(*panels: Axes) -> None:
        for at, axes in zip(columns, panels, strict=True):
            if (reference := table.columns[at].line) is not None:
                axes.axvline(reference, **_PERSON)
            for y, row in enumerate(table.rows):
                if bar := row.entries[at].bar:
                    look = looks.get(row.name, Look(QUIET, CIRCLE))
                    axes.plot([bar.low, bar.high], [y, y], ":" if bar.dashed else "-", color=look.colour)
                    axes.plot(bar.value, y, **key(look), mfc=look.colour if bar.filled else PAPER, mew=0.9)
            axes.set(xlabel=table.columns[at].heading.replace(" (", "\n("), ylim=(len(labels) - 0.4, -0.6), yticks=[])
            axes.xaxis.set_major_locator(MaxNLocator(5 if len(columns) == 1 else 3, steps=[1, 2, 5, 10]))
            axes.grid(axis="x")
        panels[0].set_yticks(range(len(labels)), labels)
        panels[0].set_ylabel(table.corner)

    panels = [3.0 if len(columns) == 1 else 1.4] * len(columns)
    margin = 0.45 + LETTER * max(map(cell_len, labels))
    return Chart(table.name, table.title, draw, legend, "", panels, 0.2 + 0.17 * len(labels), margin, labels)


def quality_and_cost(ranking: Ranking, board: Scoreboard, scores: Scores, sample: str, looks: Looks) -> Iterator[Chart]:
    metric, factor = ranking.metric, scale(ranking.metric)
    points = pd.DataFrame(
        {"system": run.system, "flops": scores.metrics[run.system][run.beam].get("flops") or None}
        | {end: factor * cells[ranking.name].score.get(end, cells[ranking.name].value) for end in _ENDS}
        for run, cells in board.runs.items()
        if ranking.name in cells
    )
    counted = points.dropna()
    uncounted = points[~points["system"].isin(counted["system"])].drop_duplicates("system", keep="last")
    lines = {"a person": (ranking.controls[scores.person], _PERSON)} if scores.person in ranking.controls else {}
    if others := [cell for name, cell in ranking.controls.items() if name != scores.person]:
        lines["best non-answer"] = max(others, key=lambda cell: cell.merit), _NON_ANSWER

    def draw(main: Axes, aside: Axes | None = None) -> None:
        placed = [(main, counted)]
        if aside:
            placed.append((aside, uncounted.assign(flops=range(len(uncounted)))))
            aside.sharey(main)
            aside.set(xlim=(-1, len(uncounted)), xticks=[], xlabel="not\ncounted")
            aside.tick_params(labelleft=False, left=False)
            aside.grid(axis="y")
        for axes, table in placed:
            for system, own in table.groupby("system", sort=False):
                axes.vlines(own["flops"], own["low"], own["high"], looks[str(system)].colour, linewidth=0.8)
                axes.plot(own["flops"], own["value"], **key(looks[str(system)]), clip_on=False)
            for cell, style in lines.values():
                axes.axhline(factor * cell.value, **style)
        logarithmic(main.xaxis, counted["flops"])
        grid(main, f"FLOPs per post{sample}", label_of(metric))

    legend = {name: key(looks[name]) for name in points["system"]} | {name: each[1] for name, each in lines.items()}
    caption = f"A point for each beam, with its {scores.level} interval. The cost axis is logarithmic."
    caption += " Systems that count no operations stand apart." * bool(len(uncounted))
    panels = [3.5] if uncounted.empty else [3.3 - (width := min(0.3 + 0.1 * len(uncounted), 1.2)), width]
    if len(counted):
        yield Chart("quality_and_cost", f"{metric.label} against cost", draw, legend, caption, panels)


def cost(table: pd.DataFrame, sample: str, looks: Looks) -> Iterator[Chart]:
    captions = {
        "FLOPs": "The CWDSV paper's Figure 4. Arithmetic is counted from the operations that ran.",
        "Activations": "The elements of those operations' outputs.",
    }
    for label, caption in captions.items() if len(table := table.dropna(subset="beam")) else ():
        chart = _lines(table, looks, "beam", label.lower(), f"{label} per post")
        yield replace(chart, title=f"{label} by beam{sample}", caption=f"{caption} Both axes are logarithmic.")


def vocabulary(table: pd.DataFrame, looks: Looks) -> Iterator[Chart]:
    caption = (
        "How many tokens a step could choose from, on a logarithmic scale, averaged over the responses that reach it. "
        "Systems that keep the whole vocabulary lie on top of each other. CWDSV's first cue is not shown."
    )
    for beam, sizes in list(table.groupby("panel", sort=False))[-1:]:
        chart = _lines(sizes, looks, "step", "vocabulary", "Mean number of tokens")
        yield replace(chart, title=f"Vocabulary by step, at {beam}", caption=caption)


def accuracy(table: pd.DataFrame, looks: Looks) -> Iterator[Chart]:
    for rank, choice in ((1, "the model's first choice"), (5, "among its first five")) if len(table) else ():
        caption = (
            f"How often a reference's next token is {choice}, given the reference so far. The first step rests on "
            f"{table['count'].max():,.0f} references and the last on {table['count'].min():,.0f}."
        )
        chart = _lines(table, looks, "step", f"top{rank}", f"Top-{rank} accuracy", shares=True)
        yield replace(chart, name=f"accuracy_top{rank}", caption=caption)


def learning(table: pd.DataFrame, looks: Looks) -> Iterator[Chart]:
    for family, epochs in sorted(table.groupby("panel", sort=False), key=lambda pair: pair[0] != COMPARABLE):
        yield _losses(str(family), epochs, looks)


def _losses(family: str, table: pd.DataFrame, looks: Looks) -> Chart:
    def draw(axes: Axes) -> None:
        for model, epochs in table.groupby("model", sort=False):
            look, kept = looks[str(model)], epochs[epochs["kept"].astype(bool)]
            axes.plot(epochs["epoch"], epochs["valid_loss"], color=look.colour)
            axes.plot(epochs["epoch"], epochs["train_loss"], color=look.colour, linestyle=":")
            axes.plot(kept["epoch"], kept["valid_loss"], **key(look))
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        grid(axes, "Epoch", "Loss" if family.endswith("predictor phase") else "Loss, nats per token")

    legend = {name: key(looks[name]) for name in table["model"]}
    legend |= {"validation": {"color": QUIET}, "training": {"color": QUIET, "linestyle": ":"}}
    return Chart(f"loss_{re.sub(r'[^a-z0-9]+', '_', family.lower())}", f"Loss: {family}", draw, legend, height=1.8)


def _lines(table: pd.DataFrame, looks: Looks, x: str, y: str, label: str, shares: bool = False) -> Chart:
    """A line for each system. Counts are on a logarithmic axis."""

    def draw(axes: Axes) -> None:
        for system, points in table.groupby("system", sort=False):
            axes.plot(points[x], points[y], **key(looks[str(system)]), clip_on=False)
        if shares:
            axes.set_ylim(bottom=0)
            axes.yaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1, 0))
        else:
            logarithmic(axes.yaxis, table[y])
        if x == "beam":
            axes.set_xscale("log")
            label_ticks(axes.xaxis, sorted(table[x].unique()))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        grid(axes, x.capitalize(), label)

    return Chart(y, f"{label} by {x}", draw, {system: key(looks[system]) for system in table["system"]})
