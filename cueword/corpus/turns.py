"""How a split is stored: a turn on each row, so that its text is held once, however many examples hold it.

`previous` is the row of the turn before, or -1. The last rows are the responses, one for each example and in the
examples' order; only they have a `post_id`. A response's post is the turn before it, and the post's context is the
turns before that; either may be the row of an earlier response.
`text` is a string in data/pairs, a list of words in data/words, and a list of ids in data/ids.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cueword.core.tables import BATCH_ROWS, read_batches, split_file, write_batches
from cueword.corpus.dialogue import Example

Numbers = NDArray[np.integer[Any]]

MOST_CONTEXT_TURNS = 100  # that an example is given, so that a film's subtitles cost no more than many short chats


def turns_schema(text: pa.DataType) -> pa.Schema:
    return pa.schema({"text": text, "previous": pa.int32(), "post_id": pa.string(), "extra": pa.bool_()})


@dataclass(frozen=True)
class Links:
    """Which rows make up each example."""

    previous: Numbers
    first_response: int

    @classmethod
    def read(cls, path: Path) -> "Links":
        parts = [(rows[0].to_numpy(), rows[1].null_count) for rows in read_turns(path, ["previous", "post_id"])]
        return cls(np.concatenate([np.zeros(0, np.int32), *(part[0] for part in parts)]), sum(n for _, n in parts))

    @property
    def posts(self) -> Numbers:
        return self.previous[self.first_response :]

    @property
    def uses(self) -> Numbers:
        """How many times each turn is a post or a response. A turn that is only context counts for nothing."""
        uses = np.bincount(self.posts, minlength=len(self.previous))
        uses[self.first_response :] += 1
        return uses

    def context(self, post: int) -> list[int]:
        rows: list[int] = []
        while len(rows) < MOST_CONTEXT_TURNS and (post := self.previous.item(post)) >= 0:
            rows.append(post)
        return rows[::-1]


def read_turns(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    """The table in batches. One with a pair on each row, as version 0.1 wrote them, is read as turns too."""
    if "text" in pq.read_schema(path).names:
        return read_batches(path, columns)
    turns = _from_pairs(pq.read_table(path))
    batches: list[pa.RecordBatch] = turns.select(columns or turns.column_names).to_batches(BATCH_ROWS)
    return iter(batches)


def read_column(path: Path, name: str) -> pa.ChunkedArray:
    return pa.chunked_array([batch[name] for batch in read_turns(path, [name])])


def weighted_texts(path: Path) -> Iterator[tuple[pa.Array, Numbers]]:
    """Batches of texts, each with its `Links.uses`."""
    uses = Links.read(path).uses
    for batch in read_turns(path, ["text"]):
        yield batch["text"], uses[: len(batch)]
        uses = uses[len(batch) :]


def read_pairs(path: Path, extra: bool = True) -> Numbers:
    """The rows of each example's post and response, with or without the examples of data/extra."""
    links = Links.read(path)
    wanted = extra | ~read_column(path, "extra").to_numpy()[links.first_response :]
    responses = links.first_response + np.flatnonzero(wanted)
    return np.stack([links.previous[responses], responses], axis=1)


def read_examples(folder: Path, split: str, extra: bool = True) -> Iterator[Example]:
    """Without `extra`, the corpus's own examples: the same ones in the same order, whatever data/extra holds."""
    path = split_file(folder, split)
    links, texts = Links.read(path), read_column(path, "text")
    for pair in read_pairs(path, extra):
        post, response = pair.tolist()
        *context, post_text, text = (texts[row].as_py() for row in (*links.context(post), post, response))
        yield Example(context, post_text, text)


def convert_texts(source: Path, target: Path, text: pa.DataType, convert: Callable[[pa.Array], pa.Array]) -> None:
    """Write the same turns, with their texts in another form."""
    batches = (batch.set_column(0, "text", convert(batch["text"])) for batch in read_turns(source))
    write_batches(target, turns_schema(text), batches)


def _from_pairs(pairs: pa.Table) -> pa.Table:
    count, text = len(pairs), pairs["post"].type
    extra = pairs["extra"].to_pylist() if "extra" in pairs.column_names else [False] * count
    columns = [
        pa.chunked_array([*pairs["post"].chunks, *pairs["response"].cast(text).chunks], text),
        [-1] * count + list(range(count)),
        [None] * count + pairs["post_id"].to_pylist(),
        extra * 2,
    ]
    return pa.table(columns, schema=turns_schema(text))
