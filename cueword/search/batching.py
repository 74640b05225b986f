"""Cuts work into batches that fit in memory.

Memory is counted in cells. A cell is what one hypothesis takes to attend to one token.
"""

from collections.abc import Callable, Sequence

import torch

from cueword.core.errors import CuewordError
from cueword.search.pausing import may_pause, pausing

_CELLS = {"cpu": 24_000, "cuda": 400_000}
_LOGITS_PER_CELL = 500
_SHARED = 4  # where others wait for the next pause, batches are this many times smaller


def logit_cells(vocabulary_size: int, device: torch.device) -> int:
    """What one hypothesis's logits take. A CPU goes through them a small block at a time."""
    return 0 if device.type == "cpu" else vocabulary_size // _LOGITS_PER_CELL


def in_batches[Item, Result](
    work: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    cells: Callable[[Item], int],
    device: torch.device,
) -> list[Result]:
    """Each item's result. Items of like size go together, and a batch that a GPU has no room for is halved."""
    budget = _CELLS[device.type] // (_SHARED if may_pause() else 1)
    waiting = sorted(range(len(items)), key=lambda index: cells(items[index]))
    results: dict[int, Result] = {}
    for _ in pausing(iter(waiting.__len__, 0)):
        each = cells(items[waiting[-1]])
        batch = waiting[-max(budget // each, 1) :]
        try:
            results.update(zip(batch, work([items[index] for index in batch]), strict=True))
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise CuewordError("the GPU lacks the memory for one post. Use a smaller beam, or the CPU") from None
            budget = each * (len(batch) // 2)
        else:
            del waiting[-len(batch) :]
    return [results[index] for index in range(len(items))]
