"""What the tables of pairs must hold."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, read_table, row_count, split_file
from cueword.corpus.ingestion import SCHEMA

_UNPREPARED = r"^$|^ | $|  |[\p{Cc}\x{200b}\x{feff}]|[^\P{Z} ]"
_FACTS = pa.schema(dict.fromkeys(["has_id", "prepared", "apart"], pa.bool_()))


def check_pairs(
    folder: Path, account: Mapping[str, Any], max_references: int, ready_made: Collection[str] = ()
) -> Summary:
    """Only splits that are both `ready_made` may share a post."""
    for split in SPLITS:
        require_schema(f"pairs/{split}", split_file(folder, split), SCHEMA)
    summary: Summary = []
    for place, split in enumerate(SPLITS):
        path = split_file(folder, split)
        later = {other: read_table(split_file(folder, other), ["post_id"])[0] for other in SPLITS[place + 1 :]}
        strangers = [ids for other, ids in later.items() if not {split, other} <= set(ready_made)]
        facts = _row_facts(path, _joined(strangers), _joined(later.values()))
        expectations = [
            has_rows(account["splits"][split]["pairs"], "every kept pair is there"),
            holds("has_id", "a post's id is 16 hex digits"),
            holds("prepared", "no text is empty, or has a control character or stray whitespace"),
            holds("apart", "no post is in two splits, unless both were given so"),
        ]
        if split != "train":
            facts = facts.join(_held_out_facts(path))
            expectations += [
                holds("original", "no held-out pair comes from extra data"),
                holds("adjacent", "a post's rows are adjacent"),
                holds("same_text", "a post's rows have the same post text"),
                between("references", 1, max_references, f"a post has at most {max_references} references"),
            ]
        summary += enforce(f"pairs/{split}", facts, expectations)
    kept = sum(row_count(split_file(folder, split)) for split in SPLITS)
    balanced = account["read"] == kept + sum(account["dropped"].values()) and kept == account["kept"]
    balance = holds("balanced", "pairs read equal pairs kept plus pairs dropped")
    return summary + enforce("cleaning", pd.DataFrame({"balanced": [balanced]}), [balance])


def _joined(columns: Collection[pa.ChunkedArray]) -> pa.Array:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string()).unique()


def _row_facts(path: Path, barred: pa.Array, barred_to_extra: pa.Array) -> pd.DataFrame:
    batches = []
    for batch in read_batches(path):
        ids = batch["post_id"]
        unprepared = pc.or_(*(pc.match_substring_regex(batch[side], _UNPREPARED) for side in ("post", "response")))
        leaked = pc.or_(pc.is_in(ids, barred), pc.and_(batch["extra"], pc.is_in(ids, barred_to_extra)))
        columns = [pc.match_substring_regex(ids, "^[0-9a-f]{16}$"), pc.invert(unprepared), pc.invert(leaked)]
        batches.append(pa.record_batch(columns, schema=_FACTS))
    return pa.Table.from_batches(batches, _FACTS).to_pandas()


def _held_out_facts(path: Path) -> pd.DataFrame:
    rows = read_table(path, ["post_id", "post", "extra"]).to_pandas()
    posts = rows.groupby("post_id", dropna=False)["post"]
    return pd.DataFrame(
        {
            "original": rows["extra"].eq(False),
            "adjacent": ~rows["post_id"].duplicated() | rows["post_id"].eq(rows["post_id"].shift()),
            "same_text": rows["post"].eq(posts.transform("first")),
            "references": posts.transform("size"),
        }
    )
