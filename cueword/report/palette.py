"""One colour and one marker for each system, the same in every table and figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle
from math import cos, sin, tau

Shape = tuple[tuple[float, float], ...]  # a polygon around the origin, which both matplotlib and SVG can draw


def _star(*radii: float, points: int, turn: float = 0.0) -> Shape:
    """With one radius, a regular polygon. A corner is at the top, until it is turned by that share of a circle."""
    angles = [tau * (turn + corner / (points * len(radii))) for corner in range(points * len(radii))]
    return tuple((round(far * sin(at), 2), round(far * cos(at), 2)) for far, at in zip(cycle(radii), angles))


# Mostly Okabe and Ito's and Paul Tol's, which were made for colour-blind readers. Each shows on white and on black.
COLOURS = (
    *("#0077bb", "#e69f00", "#d55e00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#aa4499", "#999933", "#ee3377", "#8877dd", "#a6761d"),
)
GREY = "#7d8590"
SQUARE, CIRCLE = _star(1.1, points=4, turn=1 / 8), _star(0.95, points=16)
SHAPES = (  # no two of the first sixteen systems share one, so a figure can be read in black and white
    *(_star(1.15, points=3, turn=turn) for turn in (0, 1 / 2)),
    CIRCLE,
    _star(1.15, points=4),
    _star(1.2, 0.5, points=5),
    ((-1, 1), (1, 1), (-1, -1), (1, -1)),
    *(_star(1.15, points=3, turn=turn) for turn in (1 / 4, 3 / 4)),
    *(_star(1.2, 0.42, points=4, turn=turn) for turn in (0, 1 / 8)),
    ((-1, 1), (-1, -1), (1, 1), (1, -1)),
    _star(1.05, points=5),
    _star(1.2, 0.55, points=2),
    _star(1.2, 0.3, points=3, turn=1 / 2),
    _star(1.2, 0.55, points=2, turn=1 / 4),
)


@dataclass(frozen=True)
class Look:
    colour: str
    shape: Shape


def looks(names: Iterable[str], baseline: str) -> dict[str, Look]:
    pairs = zip(cycle(COLOURS), cycle(SHAPES))
    return {name: Look(GREY, SQUARE) if name == baseline else Look(*next(pairs)) for name in dict.fromkeys(names)}
