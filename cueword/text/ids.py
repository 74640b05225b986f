"""Reads a split's ids as a model takes them.

A source is what a model reads: the last turns of the context and then the post, with EOS between them. No turn
holds EOS. A source over the limit loses its oldest tokens.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from cueword.core.tables import BATCH_ROWS, split_file
from cueword.corpus.held_out import read_held_out
from cueword.corpus.turns import MOST_CONTEXT_TURNS, Links, read_turns
from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import EOS

SOURCE_LIMIT = 256  # tokens

_CHUNK = 10_000  # examples whose whole histories are spelt out at one time


def read_ids(folder: Path, split: str, context_turns: int = 0, limit: int = SOURCE_LIMIT) -> tuple[Ragged, Ragged]:
    """Each example's source, and its response."""
    path = split_file(folder, split)
    links, turns = Links.read(path), _read_turns(path)
    chunks = (links.posts[start : start + _CHUNK] for start in range(0, len(links.posts), _CHUNK))
    sources = Ragged.concatenate(_sources(turns, links.previous, posts, context_turns, limit) for posts in chunks)
    offsets = turns.offsets[links.first_response :]
    return sources, Ragged(turns.values[offsets[0] :].copy(), offsets - offsets[0])


def read_sources(folder: Path, split: str, context_turns: int = 0, limit: int = SOURCE_LIMIT) -> dict[str, list[int]]:
    """The source of each held-out post, by its id."""
    held_out = read_held_out(folder, split)
    entries = zip(held_out.ids, held_out.contexts, held_out.posts, strict=True)
    return {key: join_turns([*latest(context, context_turns), post], limit) for key, context, post in entries}


def stream_side(path: Path, side: Literal["post", "response"]) -> Iterator[Ragged]:
    """The examples' plain posts or responses, in batches of `BATCH_ROWS`."""
    links, turns = Links.read(path), _read_turns(path)
    rows = links.posts if side == "post" else np.arange(links.first_response, len(turns))
    for start in range(0, len(rows), BATCH_ROWS):
        batch = turns.take(rows[start : start + BATCH_ROWS])
        yield Ragged(batch.values.astype(np.int32), batch.offsets)


def latest[T](context: Sequence[T], turns: int) -> Sequence[T]:
    return context[max(len(context) - min(turns, MOST_CONTEXT_TURNS), 0) :]


def join_turns(turns: Sequence[Sequence[int]], limit: int = SOURCE_LIMIT) -> list[int]:
    return [token for turn in turns for token in (EOS, *turn)][1:][-limit:]


def _read_turns(path: Path) -> Ragged:
    return Ragged.concatenate(Ragged.from_arrow(batch["text"]) for batch in read_turns(path, ["text"]))


def _sources(turns: Ragged, previous: Integers, posts: Integers, context_turns: int, limit: int) -> Ragged:
    """`join_turns` for many examples at once."""
    chain, spent = [posts], np.zeros(len(posts), np.int64)
    while len(chain) <= min(context_turns, MOST_CONTEXT_TURNS) and (last := chain[-1]).max() >= 0:
        spent += turns.offsets[last + 1] - turns.offsets[last] + 1
        chain.append(np.where((last >= 0) & (spent <= limit), previous[last], -1))
    rows = np.stack(chain[::-1], axis=1)
    parts = turns.take(rows[rows >= 0], limit)
    ends = np.cumsum((rows >= 0).sum(axis=1))
    joints = np.delete(parts.offsets[1:], ends - 1)
    offsets = np.concatenate([[0], parts.offsets[ends] + ends - np.arange(1, len(ends) + 1)])
    return Ragged(np.insert(parts.values, joints, EOS), offsets).take(np.arange(len(posts)), limit)
