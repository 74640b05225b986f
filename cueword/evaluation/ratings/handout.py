"""Chooses what each rater has yet to be given, and writes a round of sheets with its key."""

import re
from collections.abc import Container, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from cueword.core.files import fingerprint, publishing
from cueword.evaluation.ratings.keys import Item, item_code, write_key
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.ratings.sheet import write_sheet


def next_round(*folders: Path) -> int:
    """Past the number in any sheet's, key's or DVC pointer's name, so that a new round overwrites nothing."""
    names = [path.name for folder in folders for path in folder.glob("*")]
    found = [re.search(r"-(\d+)\.(xlsx|json)(\.dvc)?$", name, re.IGNORECASE) for name in names]
    return 1 + max((int(each[1]) for each in found if each), default=0)


def new_items(
    posts: Sequence[str], said: Mapping[str, Sequence[str]], given: Container[str], settings: RatingSettings, turn: int
) -> list[Item]:
    """`said` has each system's responses to `posts`, and `given` the codes to leave out."""
    systems: dict[tuple[str, str], list[str]] = {}
    for place in settings.sample(posts):
        for system, responses in said.items():
            systems.setdefault((posts[place], responses[place]), []).append(system)
    items = [
        Item(code, rater, f"{rater}-{turn}.xlsx", *pair, names)
        for rater in settings.raters
        for pair, names in systems.items()
        if (code := item_code(rater, *pair)) not in given
    ]
    return sorted(items, key=lambda item: (item.sheet, fingerprint(settings.seed, item.code)))  # a shuffle per rater


def write_round(items: Sequence[Item], sheets: Path, key: Path) -> None:
    """The sheets appear after their key, without which they could not be read back."""
    with ExitStack() as drafts:
        for name in dict.fromkeys(item.sheet for item in items):
            write_sheet(drafts.enter_context(publishing(sheets / name)), [item for item in items if item.sheet == name])
        write_key(key, items)
