"""Answers a table of posts with a bundle, a shard at a time, keeping the shards that are finished."""

from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import torch
from safetensors.torch import load_file
from tqdm import tqdm

from cueword.core.devices import choose_device, one_thread
from cueword.core.files import publishing
from cueword.core.tables import read_table, write_table
from cueword.core.workers import Executor
from cueword.models.kinds import load_model
from cueword.search.responder import Responder
from cueword.systems.bundle import OPENINGS, Bundle
from cueword.systems.responses import RESPONSES_SCHEMA, response_row
from cueword.text.vocabulary import Vocabulary

SHARD_POSTS = 100


def load_responder(bundle: Bundle, device: torch.device) -> Responder:
    reverse = load_model(bundle.folder / "reverse", device) if bundle.reranks else None
    openings = load_file(bundle.folder / OPENINGS)["usual"].to(device) if bundle.knows_openings else None
    model, vocabulary = load_model(bundle.folder / "model", device), Vocabulary.read(bundle.folder)
    return Responder(model, vocabulary, bundle.search, reverse, usual_openings=openings)


def decode_posts(
    bundle: Bundle, posts: dict[str, list[int]], beam: int, device: str, finished: Path, execute: Executor
) -> pa.Table:
    """One row for each post, by its id. Shards already in `finished` are not decoded again."""
    items, starts = list(posts.items()), range(0, len(posts), SHARD_POSTS)
    shards = {finished / f"{start}.parquet": dict(items[start : start + SHARD_POSTS]) for start in starts}
    missing = {path: shard for path, shard in shards.items() if not path.exists()}
    tables = execute(partial(_decode, bundle, device, beam), list(missing.values()))
    done = len(posts) - sum(map(len, missing.values()))
    with tqdm(desc=f"beam {beam}", total=len(posts), initial=done, unit=" posts") as bar:
        for path, table in zip(missing, tables, strict=True):
            with publishing(path) as draft:
                write_table(draft, table)
            bar.update(len(table))
    return pa.concat_tables(map(read_table, shards))


_loaded = lru_cache(maxsize=1)(load_responder)  # a bundle's identity is in the key: a worker may outlive a run


def _decode(bundle: Bundle, device: str, beam: int, posts: dict[str, list[int]]) -> pa.Table:
    with one_thread():
        responder = _loaded(bundle, choose_device(device))
        answers = responder(list(posts.values()), beam)
    rows = [
        {"post_id": post_id, **response_row(best, responder.vocabulary)}
        for post_id, (best, *_) in zip(posts, answers, strict=True)
    ]
    return pa.Table.from_pylist(rows, RESPONSES_SCHEMA)
