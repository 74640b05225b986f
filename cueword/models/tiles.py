"""How rows that reach different widths share the output matrix, a block of its columns at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from operator import neg
from typing import NamedTuple

_NARROWEST, _WIDEST_ON_CPU = 256, 2048  # columns in a tile
_LOGITS_IN_CACHE = 2**19  # on a CPU, a block should still be in cache when it is reduced


class Block(NamedTuple):
    edges: tuple[int, ...]  # of its tiles
    reaching: int  # how many rows reach into it
    whole: int  # how many of those span it

    @property
    def columns(self) -> slice:
        return slice(self.edges[0], self.edges[-1])


def plan_blocks(widths: list[int], size: int, first: int, on_cpu: bool) -> Iterator[Block]:
    """`widths` fall. Tiles that the same rows reach make one block, since each block costs a dozen operations."""
    edges, tile = _edges(size, on_cpu), 0
    while reaching := bisect_left(widths, -max(edges[tile], first), key=neg):
        end = bisect_left(edges, widths[reaching - 1])
        if on_cpu:  # the first tile goes alone: it holds most rows' best, and then the rest need no sorting
            end = min(end, bisect_right(edges, edges[tile] + _LOGITS_IN_CACHE // reaching) - 1 if tile else 1)
        end = max(end, tile + 1)
        yield Block(edges[tile : end + 1], reaching, bisect_left(widths, 1 - edges[end], key=neg))
        tile = end


@cache
def _edges(size: int, on_cpu: bool) -> tuple[int, ...]:
    """Tiles grow with their place, so that no row is multiplied far past its width."""
    edges = [0]
    while (start := edges[-1]) < size:
        tile = min(start // _NARROWEST // 4 * _NARROWEST, _WIDEST_ON_CPU) if on_cpu else start
        edges.append(min(start + max(tile, _NARROWEST), size))
    return tuple(edges)
