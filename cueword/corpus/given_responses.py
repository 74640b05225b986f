"""Gives each test post the response that a file has for it, or refuses the file and names the rows at fault."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import UNCLEANED, letters, prepare
from cueword.corpus.columns import plain
from cueword.corpus.delimited import delimited_rows
from cueword.corpus.given_posts import GivenPosts, Tidier
from cueword.corpus.given_table import (
    ABSENT,
    CONTEXT,
    ID,
    POST,
    RESPONSE,
    SYSTEM,
    TEXT,
    GivenTable,
    Row,
    is_named,
    read_given_table,
)
from cueword.corpus.streams import Document

_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
_NAMED = 5  # rows that a message names
_LIST_THEM = "`cueword posts` lists the posts to answer"


@dataclass(frozen=True)
class GivenResponses:
    places: list[int]  # of each response's post, in the order of the test file
    texts: list[str]
    by: str  # what matched them to their posts: order, id or post

    def describe(self) -> str:
        blank = f", {count:,} of them blank" if (count := self.texts.count("")) else ""
        return f"{len(self.texts):,} responses{blank}, matched by {self.by}"


class _Keyed(NamedTuple):
    number: int
    key: Hashable
    response: str


def read_responses(path: Path, name: str, posts: GivenPosts) -> GivenResponses:
    """`name` is the system's. It picks a column, or rows, of a table that holds several systems."""
    table = read_given_table(path, lambda column: is_named(column, *ID, *CONTEXT, *POST, *RESPONSE, *SYSTEM, TEXT))
    return match_responses(table if table.names else _headless(table, path, posts), name, posts)


def match_responses(table: GivenTable, name: str, posts: GivenPosts) -> GivenResponses:
    table = _own_rows(table, name)
    column, ids, rows = _response_column(table, name), table.column(ID), table.filled()
    silent = not table.names and len(table.rows) in map(len, posts.orders)  # a table may be a form not yet filled in
    if not silent and not any(table.text(row, column).strip() for row in rows):
        raise table.refusal(None, "it holds no response")
    if lacking := [str(number) for number, cells in rows if cells[column] is ABSENT]:
        cause = f"there is no key {table.names[column]!r} in {table.unit} {_some(lacking)}"
        raise table.refusal(None, f'{cause}. A blank response is ""')
    given = [table.text(row, ids).strip() for row in rows]
    has_posts = table.column(POST) is not None
    if any(each in posts.places for each in given):
        found = _by_id(table, rows, given, column, posts)
    elif has_posts:
        found = _by_post(table, rows, column, posts)
    elif any(given):
        found = _by_number(table, rows, given, column, posts)
    else:
        found = _by_order(table, [table.text(row, column) for row in table.rows], posts)
    return replace(found, texts=list(map(Tidier(found.texts), found.texts)))


@lru_cache(maxsize=1 << 16)  # a turn is in the context of every later one
def loosely(text: str) -> str:
    """A text as it still is after tokenising, lower-casing or a trip through a spreadsheet."""
    folded = unicodedata.normalize("NFKC", prepare(text, UNCLEANED)).casefold().translate(_STRAIGHT)
    return "".join(folded.split()).lstrip("'")


def _headless(table: GivenTable, path: Path, posts: GivenPosts) -> GivenTable:
    """Bare responses, unless the rows start with the posts or their ids."""
    document, known = Document(path), set(map(loosely, posts.held_out.posts))
    grids = [table.filled()]
    if table.unit == "line" and all(len(cells) == 1 for _, cells in table.rows):
        marks = "\t,;" if document.suffix == ".csv" else "\t"
        in_most = (mark for mark in marks if 2 * sum(mark in str(row[0]) for _, row in grids[0]) > len(grids[0]))
        grids = [replace(table, rows=list(delimited_rows(document, mark))).filled() for mark in in_most]
    for rows in grids:
        firsts, pairs = [str(cells[0]).strip() for _, cells in rows], [(at, [*cells, ""][:2]) for at, cells in rows]
        if not any(cell for _, cells in rows for cell in cells[1:]):
            continue
        if not any(cell for _, cells in rows for cell in cells[2:]):
            if 2 * sum(first in posts.places for first in firsts) > len(rows) or all(map(str.isdecimal, firsts)):
                return replace(table, names=["id", "response"], rows=pairs)
            if 2 * sum(loosely(first) in known for first in firsts) > len(rows):
                return replace(table, names=["post", "response"], rows=pairs)
        tabbed = "\t" in str(table.filled()[0][1][0])
        if tabbed or len({len(cells) for _, cells in rows}) == 1:  # else they are the commas of prose
            raise table.refusal(None, "it has several columns and no header. Name them: response, and id or post")
    return table


def _own_rows(table: GivenTable, name: str) -> GivenTable:
    column = table.column(SYSTEM)
    systems = list(dict.fromkeys(table.text(row, column).strip() for row in table.filled()))
    if len(systems) < 2:
        return table
    if name not in systems:
        raise table.refusal(None, f"it holds several systems, and none is {name}: {_some(list(map(_quoted, systems)))}")
    return replace(table, rows=[row for row in table.rows if table.text(row, column).strip() == name])


def _response_column(table: GivenTable, name: str) -> int:
    keys = (*ID, *CONTEXT, *POST, *SYSTEM)
    own = [] if is_named(name, *keys) else [re.escape(plain(name))]
    column = table.column([*own, *RESPONSE, TEXT]) if table.names else 0
    if column is None:
        found = ", ".join(map(_quoted, table.names[:12]))
        raise table.refusal(None, f"no column is named response or {name}. It has {found}")
    return column


def _by_order(table: GivenTable, texts: list[str], posts: GivenPosts) -> GivenResponses:
    """Blank lines are blank responses, but those at the end may be spare."""
    least = max((place for place, text in enumerate(texts, 1) if text.strip()), default=0)
    if fitting := [order for order in posts.orders if least <= len(order) <= len(texts)]:
        order = min(fitting, key=lambda order: (len(order) != len(texts), len(order)))
        return GivenResponses(order, texts[: len(order)], "order")
    count, *others = map(len, posts.orders)
    rows = f", in {' or '.join(f'{each:,}' for each in sorted(set(others)))} rows. Answer each post or each row"
    if others:
        detail = rows
    elif len(texts) < count:
        detail = f". If it only ends early, the first without one is {_post(posts, len(texts))}"
    else:
        detail = f". A header must be `response`, and no response may break over lines; {table.unit} "
        detail += f"{table.rows[count][0]} is the first too many"
    found = least if least > count else len(texts)
    raise table.refusal(None, f"it has {found:,} responses, and there are {count:,} test posts{detail}. {_LIST_THEM}")


def _by_number(table: GivenTable, rows: list[Row], given: list[str], column: int, posts: GivenPosts) -> GivenResponses:
    """Ids that the test set does not know can only be the posts' numbers, from 0 or from 1."""
    if not all(map(str.isdecimal, given)) or (posts.places and len(posts.orders[0]) != len(given)):
        return _by_id(table, rows, given, column, posts)
    order = min(posts.orders, key=lambda order: abs(len(order) - len(given)))
    numbers = [str(number) for number in range(min(1, *map(int, given)), len(order) + 1)][: len(order)]
    keyed = [_Keyed(row[0], str(int(key)), table.text(row, column)) for row, key in zip(rows, given, strict=True)]
    return GivenResponses(order, _assigned(table, keyed, numbers, order, posts), "order")


def _by_id(table: GivenTable, rows: list[Row], given: list[str], column: int, posts: GivenPosts) -> GivenResponses:
    places = [posts.places.get(key) for key in given]
    if (post := table.column(POST)) is not None:
        moved = [
            str(row[0])
            for row, place in zip(rows, places, strict=True)
            if place is not None and letters(table.text(row, post)) not in ("", letters(posts.held_out.posts[place]))
        ]
        if moved:
            cause = f"the id is that of another post in {table.unit} {_some(moved)}, as when only one column is sorted"
            raise table.refusal(None, f"{cause}, or the test set has changed. {_LIST_THEM}")
    keyed = [_Keyed(row[0], place, table.text(row, column)) for row, place in zip(rows, places, strict=True)]
    order = _closest(posts, keyed, lambda place: place)
    return GivenResponses(order, _assigned(table, keyed, order, order, posts), "id")


def _by_post(table: GivenTable, rows: list[Row], column: int, posts: GivenPosts) -> GivenResponses:
    """By the strictest comparison that knows the most rows."""
    post, context, test = table.column(POST), table.column(CONTEXT), posts.held_out
    said = [(table.turns(row, context), table.text(row, post)) for row in rows]
    attempts = []
    for form in (str.strip, loosely):
        for whole in (True, False) if context is not None else (False,):
            keys, given = (
                [(*(filter(None, map(form, turns)) if whole else ()), form(text)) for turns, text in texts]
                for texts in (zip(test.contexts, test.posts, strict=True), said)
            )
            attempts.append((keys, given, sum(map(set(keys).__contains__, given))))
    keys, given, _ = max(attempts, key=lambda attempt: attempt[2])
    keyed = [_Keyed(row[0], key, table.text(row, column)) for row, key in zip(rows, given, strict=True)]
    order = _closest(posts, keyed, keys.__getitem__)
    texts, times = (
        _assigned(table, keyed, wanted := [keys[place] for place in order], order, posts),
        Counter[object](keys),
    )
    if wanted != given and (alike := [str(row.number) for row in keyed if times[row.key] > 1]):
        cause = f"the posts of {table.unit} {_some(alike)} differ from others only in their context or spelling"
        raise table.refusal(None, f"{cause}. Keep the order of the test set, or add their ids. {_LIST_THEM}")
    return GivenResponses(order, texts, "post")


def _closest(posts: GivenPosts, rows: list[_Keyed], key: Callable[[int], Hashable]) -> list[int]:
    given = Counter(row.key for row in rows)

    def faults(order: list[int]) -> int:
        wanted = Counter(map(key, order))
        return (given - wanted).total() + (wanted - given).total()

    return min(posts.orders, key=faults)


def _assigned(
    table: GivenTable, rows: list[_Keyed], wanted: Sequence[Hashable], order: list[int], posts: GivenPosts
) -> list[str]:
    waiting = defaultdict[Hashable, deque[_Keyed]](deque)
    for row in rows:
        waiting[row.key].append(row)
    taken = [waiting[key].popleft() if waiting[key] else None for key in wanted]
    left, known = sorted((row for each in waiting.values() for row in each), key=lambda row: row.number), set(wanted)
    faults = {
        "no row answers": [_post(posts, place) for place, row in zip(order, taken, strict=True) if not row],
        f"no test post has the id or the text of {table.unit}": [str(at) for at, key, _ in left if key not in known],
        f"a post is answered again in {table.unit}": [str(at) for at, key, _ in left if key in known],
    }
    if found := [f"{fault} {_some(names)}" for fault, names in faults.items() if names]:
        counts = f"it has {len(rows):,} responses for {len(order):,} test posts"
        raise CuewordError("\n  ".join([f"{table.place}: {counts}, and", *found]) + f"\n{_LIST_THEM}")
    return [row.response for row in taken if row]


def _post(posts: GivenPosts, place: int) -> str:
    return f"post {posts.held_out.ids[place][:40]} {_quoted(posts.held_out.posts[place])}"


def _quoted(text: str) -> str:
    return repr(text[:30] + "…" * (len(text) > 30))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
