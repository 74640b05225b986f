"""What the tables of pairs must hold."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cueword.contracts.suite import Summary, between, enforce, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, read_batches, read_table, split_file
from cueword.corpus.turns import Links, turns_schema

_UNPREPARED = r"^$|^ | $|  |[\p{Cc}\x{200b}\x{feff}]|[^\P{Z} ]"
_FACTS = pa.schema(dict.fromkeys(["has_id", "apart"], pa.bool_()))


def check_pairs(
    folder: Path, account: Mapping[str, Any], max_references: int, ready_made: Collection[str] = ()
) -> Summary:
    """Only splits that are both `ready_made` may share a post."""
    for split in SPLITS:
        require_schema(f"pairs/{split}", split_file(folder, split), turns_schema(pa.string()))
    summary: Summary = []
    for place, split in enumerate(SPLITS):
        path = split_file(folder, split)
        later = {other: read_table(split_file(folder, other), ["post_id"])[0] for other in SPLITS[place + 1 :]}
        strangers = [ids for other, ids in later.items() if not {split, other} <= set(ready_made)]
        facts = _example_facts(path, _joined(strangers), _joined(later.values()))
        expectations = [
            has_rows(account["splits"][split]["pairs"], "every kept pair is there"),
            holds("has_id", "a post's id is 16 hex digits"),
            holds("linked", "responses come last, each has a post, and no turn follows itself or a missing one"),
            holds("prepared", "no text is empty, or has a control character or stray whitespace"),
            holds("apart", "no post is in two splits, unless both were given so"),
        ]
        if split != "train":
            facts = facts.join(_held_out_facts(path))
            expectations += [
                holds("original", "no held-out pair comes from extra data"),
                holds("adjacent", "a post's rows are adjacent"),
                holds("same_post", "responses with one post id follow one post"),
            ]
            if split not in ready_made:
                most = f"a post has at most {max_references} references"
                expectations.append(between("references", 1, max_references, most))
        summary += enforce(f"pairs/{split}", facts, expectations)
    kept = sum(size["pairs"] for size in account["splits"].values())
    balanced = account["read"] == kept + sum(account["dropped"].values()) and kept == account["kept"]
    balance = holds("balanced", "pairs read equal pairs kept plus pairs dropped")
    return summary + enforce("cleaning", pd.DataFrame({"balanced": [balanced]}), [balance])


def _joined(columns: Collection[pa.ChunkedArray]) -> pa.Array:
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.string()).drop_null().unique()


def _example_facts(path: Path, barred: pa.Array, barred_to_extra: pa.Array) -> pd.DataFrame:
    batches, prepared = [], True
    for batch in read_batches(path):
        prepared &= not pc.match_substring_regex(batch["text"], _UNPREPARED).fill_null(True).true_count
        ids = batch["post_id"]
        leaked = pc.or_(pc.is_in(ids, barred), pc.and_(batch["extra"], pc.is_in(ids, barred_to_extra)))
        batches.append(
            pa.record_batch([pc.match_substring_regex(ids, "^[0-9a-f]{16}$"), pc.invert(leaked)], schema=_FACTS)
        )
    links = Links.read(path)
    previous, turns = links.previous, np.arange(len(links.previous))
    sound = ((previous >= -1) & (previous < len(turns)) & (previous != turns)).all()
    facts = pa.Table.from_batches(batches, _FACTS).slice(links.first_response)
    linked = sound & (links.posts >= 0) & facts["has_id"].is_valid().to_numpy()
    return facts.to_pandas().assign(prepared=prepared, linked=linked)


def _held_out_facts(path: Path) -> pd.DataFrame:
    rows = read_table(path, ["post_id", "previous", "extra"]).to_pandas().dropna(subset="post_id", ignore_index=True)
    posts = rows.groupby("post_id")["previous"]
    return pd.DataFrame(
        {
            "original": rows["extra"].eq(False),
            "adjacent": ~rows["post_id"].duplicated() | rows["post_id"].eq(rows["post_id"].shift()),
            "same_post": rows["previous"].eq(posts.transform("first")),
            "references": posts.transform("size"),
        }
    )
