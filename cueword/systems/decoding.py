"""Answers the held-out posts with a bundle, a shard at a time, keeping the shards that are finished."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from tqdm import tqdm

from cueword.core.files import checksums, publishing
from cueword.core.tables import read_table, write_table
from cueword.core.workers import Executor
from cueword.corpus.held_out import HeldOut
from cueword.systems.bundle import MODEL, Bundle
from cueword.systems.loading import open_system
from cueword.systems.responses import filled_columns, response_rows

SHARD_POSTS = 100
SLOW_SHARD_POSTS = 5  # for a system that answers one post at a time, so that its progress shows and is kept

Words = Mapping[str, Sequence[str]]  # of texts that the bundle's segmenter has cut already

_last = threading.local()  # a worker keeps its system between shards, and systems are not thread-safe


@dataclass(frozen=True)
class SystemSource:
    """What any process needs to load a system."""

    bundle: Bundle
    device: str
    plugins: Path | None

    def load(self, words: Words) -> Any:
        key = (self, self.plugins and checksums(self.plugins, "*.py"))  # a worker may outlive a run
        if getattr(_last, "key", None) != key:
            _last.system, _last.key = open_system(self.bundle, self.device, self.plugins), key
        if words:
            _last.system.tokenizer.known = words
        return _last.system

    def one_thread(self) -> AbstractContextManager[None]:
        if not self.bundle.has(MODEL):  # and so may not need torch
            return nullcontext()
        from cueword.core.devices import one_thread

        return one_thread()


class _Shard(NamedTuple):
    ids: list[str]
    posts: list[str]
    contexts: list[list[str]]
    words: Words


def decode_posts(
    source: SystemSource,
    held_out: HeldOut,
    words: Words,
    beam: int | None,
    finished: Path,
    execute: Executor,
    slow: bool = False,
) -> pa.Table:
    """One row for each post. Shards already in `finished` are not decoded again."""
    total, size = len(held_out.ids), SLOW_SHARD_POSTS if slow else SHARD_POSTS
    paths = {finished / f"{start}.parquet": start for start in range(0, total, size)}
    missing = {path: _shard(held_out, words, start, size) for path, start in paths.items() if not path.exists()}
    tables = execute(partial(_decode, source, beam), list(missing.values()))
    done = total - sum(len(shard.ids) for shard in missing.values())
    with tqdm(desc=f"beam {beam}" if beam else "responding", total=total, initial=done, unit=" posts") as bar:
        for path, table in zip(missing, tables, strict=True):
            with publishing(path) as draft:
                write_table(draft, table)
            bar.update(len(table))
    return filled_columns(pa.concat_tables(map(read_table, paths)))


def _shard(held_out: HeldOut, words: Words, start: int, size: int) -> _Shard:
    rows = slice(start, start + size)
    ids, posts, contexts = held_out.ids[rows], held_out.posts[rows], held_out.contexts[rows]
    texts = {*posts}.union(*contexts)
    return _Shard(ids, posts, contexts, {text: words[text] for text in texts if text in words})


def _decode(source: SystemSource, beam: int | None, shard: _Shard) -> pa.Table:
    with source.one_thread():
        responses = source.load(shard.words).respond(shard.posts, beam, contexts=shard.contexts)
    return response_rows(shard.ids, responses)
