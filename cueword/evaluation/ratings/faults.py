"""What could not be counted, named by file and cell. No cell's text is quoted, since it may be the corpus's."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from string import ascii_uppercase
from typing import TypedDict

from cueword.evaluation.ratings.reading import Cell

_PRINTED_RANGES = 12


class Fault(TypedDict):
    place: str
    reason: str
    cells: list[str]  # such as D7, or D9:D20


def by_place(found: Iterable[tuple[Cell, str]]) -> list[Fault]:
    """Gather cells that have the same file and reason."""
    groups: dict[tuple[str, str], set[tuple[int, int]]] = {}
    for cell, reason in found:
        groups.setdefault((cell.place, reason), set()).add((cell.column, cell.row))
    return [Fault(place=at, reason=why, cells=list(_ranges(cells))) for (at, why), cells in sorted(groups.items())]


def describe(fault: Fault) -> str:
    cells = ", ".join(fault["cells"][:_PRINTED_RANGES])
    more = f" and {left} more" if (left := len(fault["cells"]) - _PRINTED_RANGES) > 0 else ""
    return f"{fault['place']}{', ' if cells else ''}{cells}{more}: {fault['reason']}"


def _ranges(cells: set[tuple[int, int]]) -> Iterator[str]:
    for _, run in groupby(enumerate(sorted(cells)), lambda each: (each[1][0], each[1][1] - each[0])):
        first, *rest = (f"{_letters(column)}{row}" for _, (column, row) in run)
        yield f"{first}:{rest[-1]}" if rest else first


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + ascii_uppercase[(column - 1) % 26] if column else ""
