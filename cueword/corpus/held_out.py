"""The posts of the validation or the test split, each with its context and references."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cueword.core.tables import split_file
from cueword.corpus.turns import Links, read_column


@dataclass(frozen=True)
class HeldOut:
    """An entry for each post. Texts are strings, lists of words or lists of ids, as the table has them."""

    ids: list[str]
    contexts: list[list[Any]]  # earlier turns, oldest first
    posts: list[Any]
    references: list[list[Any]]

    @property
    def all_references(self) -> list[Any]:
        """Each post's once, even if it stands again under its id, as it may for `cueword score`."""
        return [text for texts in dict(zip(self.ids, self.references, strict=True)).values() for text in texts]


def read_held_out(folder: Path, split: str) -> HeldOut:
    path = split_file(folder, split)
    links, texts = Links.read(path), read_column(path, "text").to_pylist()
    posts: dict[str, int] = {}
    references: dict[str, list[Any]] = {}
    for row, post_id in enumerate(read_column(path, "post_id").to_pylist()):
        if post_id is not None:
            posts[post_id] = links.previous.item(row)
            references.setdefault(post_id, []).append(texts[row])
    contexts = [[texts[row] for row in links.context(post)] for post in posts.values()]
    return HeldOut(list(posts), contexts, [texts[post] for post in posts.values()], list(references.values()))
