"""Chooses what each rater has yet to be given, and writes a round of sheets with its key."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from cueword.core.files import fingerprint, publishing
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.ratings.keys import Item, item_code, write_key
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.ratings.sheet import write_sheet


def next_round(*folders: Path) -> int:
    """Past the number in any sheet's, key's or DVC pointer's name, so that a new round overwrites nothing."""
    names = [path.name for folder in folders for path in folder.glob("*")]
    found = [re.search(r"-(\d+)\.(xlsx|json)(\.dvc)?$", name, re.IGNORECASE) for name in names]
    return 1 + max((int(each[1]) for each in found if each), default=0)


def new_items(
    test: HeldOut, said: Mapping[str, Sequence[str]], given: Mapping[str, Item], settings: RatingSettings, turn: int
) -> list[Item]:
    """`said` has each system's responses to the test posts, and `given` the items to leave out, by their codes."""
    items: dict[str, Item] = {}
    for place, (system, responses), rater in product(settings.sample(test), said.items(), settings.raters):
        pair, context = (test.posts[place], responses[place]), test.contexts[place]
        code, bare = item_code(rater, *pair, context), given.get(item_code(rater, *pair))
        if code not in given and not (bare and bare.context is None):
            item = Item(code, rater, f"{rater}-{turn}.xlsx", *pair, [], context)
            items.setdefault(code, item).systems.append(system)
    # A shuffle for each rater.
    return sorted(items.values(), key=lambda item: (item.sheet, fingerprint(settings.seed, item.code)))


def write_round(items: Sequence[Item], sheets: Path, key: Path) -> None:
    """The sheets appear after their key, without which they could not be read back."""
    with ExitStack() as drafts:
        for name in dict.fromkeys(item.sheet for item in items):
            write_sheet(drafts.enter_context(publishing(sheets / name)), [item for item in items if item.sheet == name])
        write_key(key, items)
