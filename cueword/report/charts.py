"""Line charts as inline SVG.

Each panel is an image of its own, so that a figure reflows on a phone. Titles and legends are left to the page:
no name of a user's passes through matplotlib, which has no Chinese font and reads dollar signs as mathematics.
"""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import matplotlib.style
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cueword.report.palette import Look
from cueword.report.scoreboard import abbreviated

INK = "#5b636e"
STYLE = {
    "svg.fonttype": "none",  # real text, in the page's font
    "svg.hashsalt": "cueword",  # ids that are the same in every run
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#aab0b8",
    "axes.labelcolor": INK,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e6e8eb",
    "xtick.color": "#aab0b8",
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "ytick.left": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 5.5,
    "lines.markeredgewidth": 0,
}


@dataclass(frozen=True)
class Panel:
    title: str
    svg: Markup
    legend: dict[str, Look]


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def lines(
    title: str,
    table: pd.DataFrame,
    looks: Mapping[str, Look],
    x: str,
    y: str,
    tick: Callable[[float], str] = abbreviated,
    log: bool = False,
) -> Panel:
    """A line for each system, over an axis that starts at zero, or with `log` at one."""

    def draw(axes: Axes) -> None:
        for system, points in table.groupby("system", sort=False):
            look = looks[str(system)]
            axes.plot(points[x], points[y], color=look.colour, marker=list(look.shape), clip_on=False)
        if log:
            axes.set(yscale="log", ylim=(1, 2 * table[y].max()))
            axes.minorticks_off()
        else:
            axes.set_ylim(0, max(axes.yaxis.get_major_locator().tick_values(0, table[y].max())))
        if x == "beam":
            axes.set_xticks(table[x].unique())

    return Panel(title, _render(draw, x, tick, width=4.6), {name: looks[name] for name in table["system"]})


def losses(title: str, table: pd.DataFrame, looks: Mapping[str, Look]) -> Panel:
    """Validation loss solid and training loss dotted, with a marker on the epoch that was kept."""

    def draw(axes: Axes) -> None:
        for model, epochs in table.groupby("model", sort=False):
            look, kept = looks[str(model)], epochs[epochs["kept"]]
            axes.plot(epochs["epoch"], epochs["valid_loss"], color=look.colour)
            axes.plot(epochs["epoch"], epochs["train_loss"], color=look.colour, linestyle=":", linewidth=1.2)
            axes.plot(kept["epoch"], kept["valid_loss"], color=look.colour, marker=list(look.shape), markersize=8)

    svg = _render(draw, "epoch", lambda loss: f"{loss:.4g}", width=3.4)
    return Panel(title, svg, {name: looks[name] for name in table["model"]})


def _render(draw: Callable[[Axes], None], x_label: str, tick: Callable[[float], str], width: float) -> Markup:
    with matplotlib.style.context(["default", STYLE]):  # "default" sets aside the user's matplotlibrc
        figure = Figure(figsize=(width, 2.6))
        axes = figure.add_axes((0.55 / width, 0.17, 1 - 0.7 / width, 0.79), xlabel=x_label.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        draw(axes)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))
        image = io.StringIO()
        figure.savefig(image, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = image.getvalue()
    # The XML prologue has no place inside HTML, and every image numbers its groups alike.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
