"""One colour and one marker for each system, the same everywhere on the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

Shape = tuple[tuple[float, float], ...]  # a polygon around the origin, which both matplotlib and SVG can draw

# Okabe and Ito's colours less their yellow, then two of Paul Tol's: both sets were made for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#882255", "#999933")
GREY = "#444b54"
SQUARE: Shape = ((-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))
SHAPES: tuple[Shape, ...] = (  # five shapes and eight colours make forty different pairs
    ((0, 1), (1, -0.8), (-1, -0.8)),
    ((0, -1), (1, 0.8), (-1, 0.8)),
    ((0, 1.1), (1.1, 0), (0, -1.1), (-1.1, 0)),
    ((0, 1), (0.87, 0.5), (0.87, -0.5), (0, -1), (-0.87, -0.5), (-0.87, 0.5)),
    ((1, 0), (-0.8, 1), (-0.8, -1)),
)


@dataclass(frozen=True)
class Look:
    colour: str
    shape: Shape


def looks(systems: Iterable[str], baseline: str) -> dict[str, Look]:
    pairs = zip(cycle(COLOURS), cycle(SHAPES))
    return {system: Look(GREY, SQUARE) if system == baseline else Look(*next(pairs)) for system in systems}
