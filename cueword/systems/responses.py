"""The table of a system's responses to the held-out posts."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from cueword.systems.system import Response

_STRINGS, _NUMBERS = pa.list_(pa.string()), pa.list_(pa.int32())
# A table has the first two, and those of the others that the system gives for every response.
RESPONSES_SCHEMA = pa.schema(
    {
        "post_id": pa.string(),
        "response": pa.string(),
        "score": pa.float64(),
        "retrieved": pa.bool_(),
        "spans": _STRINGS,  # each token's part of the response
        "says_cue": pa.list_(pa.bool_()),
        "vocabulary_sizes": _NUMBERS,
        "finished": pa.bool_(),
        "words": _STRINGS,
        "ids": _NUMBERS,
        "cues": _NUMBERS,
        "idf": pa.float64(),  # summed over the tokens
    }
)


def response_rows(post_ids: Sequence[str], responses: Sequence[Response]) -> pa.Table:
    """With every column, null where a response lacks it."""
    rows = [{"post_id": post_id, **_row(each)} for post_id, each in zip(post_ids, responses, strict=True)]
    return pa.Table.from_pylist(rows, RESPONSES_SCHEMA)


def filled_columns(rows: pa.Table) -> pa.Table:
    return rows.select([name for name in rows.column_names if not rows[name].null_count])


def _row(response: Response) -> dict[str, Any]:
    row: dict[str, Any] = {"response": response.response, "score": response.score, "retrieved": response.retrieved}
    if steps := response.steps:
        sizes = [step.vocabulary_size for step in steps]
        row |= {"spans": [step.text for step in steps], "says_cue": [step.says_cue for step in steps]}
        row |= {"vocabulary_sizes": None if None in sizes else sizes, "finished": response.finished}
    return row | response.columns
