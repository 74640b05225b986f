"""The posts of the validation or the test split, each with its context and references."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cueword.core.tables import read_table, split_file


@dataclass(frozen=True)
class HeldOut:
    """An entry for each post. Texts are strings, or lists of words if the table was segmented."""

    ids: list[str]
    contexts: list[list[Any]]  # earlier turns, oldest first
    posts: list[Any]
    references: list[list[Any]]


def read_held_out(folder: Path, split: str) -> HeldOut:
    posts: dict[str, Any] = {}
    references: dict[str, list[Any]] = {}
    for row in read_table(split_file(folder, split), ["post_id", "post", "response"]).to_pylist():
        posts[row["post_id"]] = row["post"]
        references.setdefault(row["post_id"], []).append(row["response"])
    return HeldOut(list(posts), [[] for _ in posts], list(posts.values()), list(references.values()))
