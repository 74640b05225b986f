"""The clock that both sides are timed by."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

THREADS = int(os.environ.get("OMP_NUM_THREADS", 0)) or os.cpu_count() or 1
_BATCH_SIZES = (16, 32, 64)  # the best of these counts for a peer


def rate(work: Callable[[], int]) -> float:
    """Posts or pairs a second. One thread is timed in CPU seconds, which other processes disturb less."""
    clock = time.process_time if THREADS == 1 else time.perf_counter
    start = clock()
    return work() / (clock() - start)


def decoding_rates(answer: Callable[[list[list[int]]], None], work: dict[str, Any]) -> dict[str, float]:
    def in_batches(posts: list[list[int]], size: int) -> int:
        posts = sorted(posts, key=len)
        for first in range(0, len(posts), size):
            answer(posts[first : first + size])
        return len(posts)

    posts = work["posts"]
    answer(posts[:16])
    answer(posts[:1])
    sizes = {min(size, len(posts)) for size in _BATCH_SIZES}
    batched = max(rate(partial(in_batches, posts, size)) for size in sizes)
    return {"batched": batched, "single": rate(partial(in_batches, posts[: work["singles"]], 1))}
