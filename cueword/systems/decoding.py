"""Answers a table of posts with a bundle, a shard at a time, keeping the shards that are finished."""

from pathlib import Path

import pyarrow as pa
import torch
from tqdm import tqdm

from cueword.files import publishing
from cueword.models.kinds import load_model
from cueword.search.responder import Responder
from cueword.systems.bundle import Bundle
from cueword.systems.responses import RESPONSES_SCHEMA, response_row
from cueword.tables import read_table, write_table
from cueword.text.vocabulary import Vocabulary

SHARD_POSTS = 200


def load_responder(bundle: Bundle, device: torch.device) -> Responder:
    reverse = load_model(bundle.folder / "reverse", device) if bundle.reranks else None
    return Responder(
        load_model(bundle.folder / "model", device), Vocabulary.read(bundle.folder), bundle.search, reverse
    )


def decode_posts(responder: Responder, posts: dict[str, list[int]], beam: int, finished: Path) -> pa.Table:
    """One row for each post, by its id. Shards already in `finished` are not decoded again."""
    post_ids, shards = list(posts), []
    with tqdm(desc=f"beam {beam}", total=len(posts), unit=" posts") as bar:
        for start in range(0, len(post_ids), SHARD_POSTS):
            shard, path = post_ids[start : start + SHARD_POSTS], finished / f"{start}.parquet"
            if path.exists():
                bar.update(len(shard))
            else:
                answers = responder([posts[post_id] for post_id in shard], beam, bar.update)
                rows = [
                    {"post_id": post_id, **response_row(hypotheses[0], responder.vocabulary)}
                    for post_id, hypotheses in zip(shard, answers, strict=True)
                ]
                with publishing(path) as draft:
                    write_table(draft, pa.Table.from_pylist(rows, RESPONSES_SCHEMA))
            shards.append(read_table(path))
    return pa.concat_tables(shards)
