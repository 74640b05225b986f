"""The posts that a system made elsewhere has to answer: those of a user's test file, or a workspace's held-out ones."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import UNCLEANED, prepare
from cueword.corpus.columns import UnclearError, find_columns
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.given_table import (
    CONTEXT,
    ID,
    POST,
    TEXT,
    GivenTable,
    is_blank,
    is_named,
    read_given_table,
    require_file,
)
from cueword.corpus.held_out import HeldOut
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import given_readings
from cueword.corpus.spacing import is_spaced
from cueword.corpus.streams import Document, refusal

POSTS_ALONE = "posts"  # as a layout: each line is a post

_REFERENCE = r"(?:reference|ref|gold|参考(?:回复|答案)?)(?:s|responses?|answers?)?\d*"


@dataclass(frozen=True)
class GivenPosts:
    """A post is a text with its context. It stands once in `held_out`, with all its references."""

    held_out: HeldOut
    # The ways to list them, as places in `held_out`: each once; and, if some come again, as the file's rows do.
    orders: list[list[int]]
    places: dict[str, int]  # by id; empty if they have none but their numbers
    reading: str = ""  # how the file was read, in a line

    @classmethod
    def of_split(cls, held_out: HeldOut) -> GivenPosts:
        """An id gains a letter, since a spreadsheet would take one such as 12e45 for a number."""
        named = replace(held_out, ids=[f"p{post_id}" for post_id in held_out.ids])
        places = {post_id: place for ids in (held_out.ids, named.ids) for place, post_id in enumerate(ids)}
        return cls(named, [list(range(len(named.ids)))], places)

    def ids_for(self, names: Iterable[str]) -> dict[str, str]:
        """By what another table calls them. Posts with no ids of their own go by their numbers, from 0 or 1."""
        if self.places:
            return {name: self.held_out.ids[place] for name, place in self.places.items()}
        numbers = [int(name) for name in names if name.isdecimal()]
        first, last = min([1, *numbers]), max([1, *numbers])
        order = min(self.orders, key=lambda order: (len(order) <= last - first, len(order)))
        return {str(number): self.held_out.ids[place] for number, place in enumerate(order, first)}


class _Entry(NamedTuple):
    turns: Sequence[str]  # the context, then the post
    references: Sequence[str]


def read_posts(paths: Sequence[Path], settings: CorpusSettings) -> GivenPosts:
    """Whole and in order: nothing is cleaned or left out, and only spacing is made regular."""
    for path in paths:
        require_file(path)
    entries, table, reading = _entries(paths, settings)
    if not any(entry.turns[-1].strip() for entry in entries):
        raise refusal(paths[0], None, "it holds no posts")
    tidy = Tidier(text for entry in entries for text in (entry.turns[-1], *entry.references))
    found: dict[tuple[str, ...], int] = {}
    references: list[list[str]] = []
    by_entry, by_pair = [], []
    for entry in entries:
        turns = (*filter(None, map(tidy, entry.turns[:-1])), tidy(entry.turns[-1]))
        if (place := found.setdefault(turns, len(found))) == len(references):
            references.append([])
        references[place] = list(dict.fromkeys([*references[place], *filter(None, map(tidy, entry.references))]))
        by_entry.append(place)
        by_pair += [place] * max(len(entry.references), 1)
    orders = [list(range(len(found))), by_entry, by_pair, [place for place, _ in groupby(by_entry)]]
    places = _own_ids(table, [by_entry, by_pair]) if table else {}
    first = {place: post_id for post_id, place in reversed(places.items())}
    ids = [first.get(place, str(place + 1)) for place in orders[0]]
    held_out = HeldOut(ids, [list(turns[:-1]) for turns in found], [turns[-1] for turns in found], references)
    return GivenPosts(held_out, [list(order) for order in dict.fromkeys(map(tuple, orders))], places, reading)


class Tidier:
    """Undoes the spacing of one file's segmented Chinese, and drops what cannot be seen."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._spaced, self._done = is_spaced(texts), dict[str, str]()

    def __call__(self, text: str) -> str:
        if text not in self._done:  # a turn is in the context of every later one
            self._done[text] = prepare(text, UNCLEANED, self._spaced)
        return self._done[text]


def _entries(paths: Sequence[Path], settings: CorpusSettings) -> tuple[list[_Entry], GivenTable | None, str]:
    table = None
    if len(paths) == 1 and settings.layout in ("auto", POSTS_ALONE):
        with suppress(CuewordError):  # no table, so the layouts say what is wrong
            table = read_given_table(paths[0], lambda name: _is_known(name) or is_named(name, TEXT), settings.encoding)
        if table and not settings.post_column and _is_not_a_corpus(table, settings):
            return list(_of_table(table)), table, f"{paths[0]}: columns {', '.join(filter(_is_known, table.names))}"
    if settings.layout != POSTS_ALONE:
        readings = given_readings(paths, settings)
        if len(readings) > 1 or not (readings[0].has_one_column or (table and _is_bare_list(table, paths[0]))):
            try:
                entries = [entry for dialogue in chain(*readings) for entry in _of_dialogue(dialogue)]
            except CuewordError as error:
                if table and not table.names and table.unit == "line" and settings.layout == "auto":
                    raise CuewordError(
                        f"{str(error).rstrip('.')}. If each line is a post, give --layout posts"
                    ) from None
                raise
            return entries, table, "\n".join(reading.describe() for reading in readings)
    lines = (line for path in paths for line in Document(path, settings.encoding).lines())
    posts = [table.text(row, 0) for row in table.rows] if table else lines
    return [_Entry([post], []) for post in posts if post.strip()], None, f"{paths[0]}: a post on each line"


def _is_known(name: str) -> bool:
    return is_named(name, *ID, *CONTEXT, *POST, _REFERENCE)


def _is_bare_list(table: GivenTable, path: Path) -> bool:
    """A workbook of one column, or a JSON list of texts. In JSON Lines, such a list is a dialogue."""
    listed = table.unit != "line" and Document(path).suffix not in (".jsonl", ".ndjson")
    return listed and not table.names and not any(any(cells[1:]) for _, cells in table.rows)


def _is_not_a_corpus(table: GivenTable, settings: CorpusSettings) -> bool:
    """It has posts alone, or calls their responses references."""
    if not any(is_named(name, *POST, *CONTEXT) for name in table.names):
        return False
    if settings.layout == POSTS_ALONE or any(is_named(name, _REFERENCE) for name in table.names):
        return True
    try:
        columns = find_columns(tuple(table.names), settings)
    except UnclearError:
        return False
    if columns and columns.response:  # as in the table of `cueword posts`, before it is filled in
        return all(is_blank(cells[table.names.index(columns.response)]) for _, cells in table.rows)
    return columns is None and all(_is_known(name) or not _holds_text(table, at) for at, name in enumerate(table.names))


def _holds_text(table: GivenTable, column: int) -> bool:
    """A column of texts may be the references under a name of its own, and must not be passed over."""
    cells = {str(cells[column] or "") for _, cells in table.filled()}
    return 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(table.filled())


def _of_table(table: GivenTable) -> Iterator[_Entry]:
    context, post = table.column(CONTEXT), table.column(POST)
    columns = [at for at, name in enumerate(table.names) if is_named(name, _REFERENCE)]
    for row in table.filled():
        turns = table.turns(row, context) + ([] if post is None else [table.text(row, post)])
        yield _Entry(turns or [""], [text for column in columns for text in table.turns(row, column)])


def _of_dialogue(dialogue: Dialogue) -> Iterator[_Entry]:
    for place, replies in groupby(dialogue.replies(), lambda reply: reply[0]):
        yield _Entry(dialogue.turns[:place], [text for _, text in replies])


def _own_ids(table: GivenTable, orders: list[list[int]]) -> dict[str, int]:
    """Only where each row of the file gave one post, and no id is that of two."""
    with suppress(CuewordError):
        column = table.column(ID)
        ids = [table.text(row, column).strip() for row in table.filled()]
        for order in orders:
            if len(order) == len(ids) and all(ids) and len(set(zip(ids, order, strict=True))) == len(set(ids)):
                return dict(zip(ids, order, strict=True))
    return {}
