"""Draws a figure with matplotlib. Each stands alone, with its title, axis labels and legend, to go into a paper."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from rich.cells import cell_len

from cueword.core.errors import note
from cueword.report.palette import Look
from cueword.report.scoreboard import abbreviated

INK, QUIET, RULE, PAPER = "#1d232b", "#5b636e", "#e2e5e9", "#ffffff"
STYLE = {
    "svg.fonttype": "none",  # real text
    "svg.hashsalt": "cueword",  # ids that are the same in every run
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,  # a dollar sign in a label is one
    "font.size": 8.5,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], QUIET),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.axisbelow": True,
    "grid.color": RULE,
    "lines.linewidth": 1.2,
    "lines.markeredgewidth": 0,
}
LETTER = 0.069  # inches, at that size
_CHINESE_FONTS = re.compile("Noto Sans CJK|Source Han Sans|PingFang|Microsoft YaHei|SimHei|WenQuanYi|Arial Unicode")
_NO_DATES = {"svg": ["Creator", "Date", "Format", "Type"], "pdf": ["Creator", "Producer", "CreationDate"]}

Key = Mapping[str, Any]  # how one entry of a legend is drawn


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    draw: Callable[..., None]  # is given the axes of each panel
    legend: Mapping[str, Key]
    caption: str = ""
    panels: Sequence[float] = (3.5,)  # their widths, in inches like the next two
    height: float = 2.4
    margin: float = 0.72  # on the left
    names: Iterable[str] = ()  # any that it draws besides those of its legend

    @cached_property
    def files(self) -> dict[str, bytes]:
        """By suffix."""
        files, style = {}, STYLE | {"font.family": _fonts([self.title, *self.legend, *self.names])}
        with matplotlib.style.context(["default", style]), warnings.catch_warnings():  # not the user's matplotlibrc
            warnings.filterwarnings("ignore", "Glyph")
            figure = self._figure()
            for suffix in ("pdf", "svg"):
                figure.savefig(image := io.BytesIO(), format=suffix, metadata=dict.fromkeys(_NO_DATES[suffix]))
                files[suffix] = image.getvalue()
        return files | {"svg": files["svg"].replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana, sans-serif")}

    @property
    def inline(self) -> Markup:
        """In the colours of the page's theme. The XML prologue has no place in HTML, and groups are numbered alike."""
        svg = self.files["svg"].decode()
        for colour, name in ((INK, "ink"), (QUIET, "quiet"), (RULE, "rule"), (PAPER, "paper")):
            svg = svg.replace(f": {colour}", f": var(--{name})")
        return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))

    def _figure(self) -> Figure:
        """Laid out by arithmetic, which is several times quicker than matplotlib's layout engines."""
        width = max(self.margin + sum(self.panels) + 0.2 * len(self.panels), 0.2 + 1.15 * LETTER * cell_len(self.title))
        columns = max(int(width / (0.5 + LETTER * max(map(cell_len, self.legend), default=0))), 1)
        below = 0.62 + 0.165 * math.ceil(len(self.legend) / columns)
        height = below + self.height + 0.35
        figure, left, panels = Figure(figsize=(width, height)), self.margin, []
        for each in self.panels:
            panels.append(figure.add_axes((left / width, below / height, each / width, self.height / height)))
            left += each + 0.2
        self.draw(*panels)
        figure.text(0.05 / width, 1 - 0.2 / height, self.title, size=9.5)
        keys, spacing = [Line2D([], [], **key) for key in self.legend.values()], {"columnspacing": 1.2, "borderpad": 0}
        figure.legend(keys, self.legend, loc="lower center", ncols=columns, labelspacing=0.35, **spacing)
        return figure


def key(look: Look) -> dict[str, Any]:
    size = 6.5 * max(abs(each) for corner in look.shape for each in corner)  # matplotlib fits a marker to its box
    return {"color": look.colour, "marker": [*look.shape, look.shape[0]], "markersize": size}


def logarithmic(axis: Axis, values: Iterable[float]) -> None:
    """With ticks at 1, 2 and 5 where there is room."""
    axes, ends = axis.axes, [max(value, 1) for value in values]
    low, high = min(ends) / 1.6, max(ends) * 1.6
    for steps in ((1, 2, 5), (1,)):
        ticks = [tick for power in range(20) for step in steps if low <= (tick := step * 10.0**power) <= high]
        if len(ticks) <= 7:
            break
    name = "x" if axis is axes.xaxis else "y"
    axes.set(**{f"{name}scale": "log", f"{name}lim": (low, high)})
    label_ticks(axis, ticks)


def label_ticks(axis: Axis, ticks: Sequence[float]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: abbreviated(value)))


def grid(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.grid(axis="y")


def _fonts(texts: Sequence[str]) -> list[str]:
    """matplotlib brings no font that has Chinese."""
    if not any(cell_len(text) > len(text) for text in texts):
        return ["DejaVu Sans"]
    if not (found := sorted({font.name for font in fontManager.ttflist if _CHINESE_FONTS.match(font.name)})):
        note(f"the PDF of “{texts[0]}” lacks some letters: install a font such as Noto Sans CJK")
    return ["DejaVu Sans", *found[:1]]
