"""Turns the rows of a table, with or without a header, into dialogues."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from cueword.corpus.columns import (
    NAME_THEM,
    UnclearError,
    find_columns,
    has_usual_name,
    numbered_columns,
    unknown_columns,
)
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import refusal

Row = tuple[int, list[str]]  # a line number and its cells

SAMPLE_ROWS = 1000
_TITLE_ROWS = 20
_SHARE_OF_LONG_DIALOGUES = 0.02  # rarer rows of three cells are more likely to hold a stray tab
_NUMBER = re.compile(r"\s*-?\d+(\.\d+)?\s*")


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def find_header(rows: Sequence[Row], settings: CorpusSettings) -> tuple[int, tuple[int, int]] | None:
    """The header's place in `rows` and its two columns. Above it are titles: narrower, or set off by a gap."""
    for place, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        if columns := find_columns(cells, settings):
            if (
                any(len(_used(above)) >= len(_used(cells)) for _, above in rows[:place])
                and rows[place - 1][0] == line - 1
            ):
                raise UnclearError(f"this looks like data, but line {line} looks like the header. Move the header up")
            return place, columns
    return None


def table_dialogues(
    file: object, rows: Iterable[Row], settings: CorpusSettings, tabbed: bool = False
) -> Iterator[list[str]]:
    rows = filled(rows)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return
    line, first = sample[0]
    try:
        if settings.layout == "turns":
            yield from (_trimmed(cells) for _, cells in chain(sample, rows))
        elif header := find_header(sample, settings):
            place, columns = header
            names = sample[place][1]
            body = (row for row in chain(sample[place + 1 :], rows) if row[1] != names)  # joined files repeat it
            yield from _pairs(file, body, columns, len(names))
        elif columns_given := numbered_columns(settings):
            yield from _pairs(file, chain(sample, rows), columns_given, len(first))
        elif settings.post_column or has_usual_name(first):
            raise unknown_columns(first, settings)
        elif _has_number_column(sample):
            raise UnclearError(f"one of its columns holds only numbers, and no header names the others. {NAME_THEM}")
        elif tabbed and _holds_dialogues(sample):
            yield from (_trimmed(cells) for _, cells in chain(sample, rows))
        else:
            columns = _two_columns(sample)
            yield from _pairs(file, chain(sample, rows), columns, columns[1] + 1)
    except UnclearError as error:
        raise refusal(file, line, str(error)) from None


def _pairs(file: object, rows: Iterable[Row], columns: tuple[int, int], width: int) -> Iterator[list[str]]:
    post, response = columns
    last = max(columns)
    for line, cells in rows:
        if len(cells) <= last:
            cause = f"it has no column {last + 1}. Join it to the row that it belongs to, or delete it"
            raise refusal(file, line, cause)
        if len(cells) > width and (found := len(_trimmed(cells))) > width:
            remedy = "Quote any text that holds the separator, or set corpus.layout to turns if a row is a dialogue"
            raise refusal(file, line, f"it has {found} columns, not {width}. {remedy}")
        yield [cells[post], cells[response]]


def _two_columns(sample: Sequence[Row]) -> tuple[int, int]:
    """Without a header, the two columns in use. A few wider rows are left to be refused by their own line."""
    used = [_used(cells) for _, cells in sample]
    if all(len(each) < 2 for each in used):
        raise UnclearError("it has one column, so no post has a response. Add the responses as a second column")
    if not (pairs := [each for each in used if len(each) == 2]) or 2 * sum(len(each) > 2 for each in used) > len(used):
        remedy = f"{NAME_THEM}, or corpus.layout to turns if a row is a dialogue"
        raise UnclearError(f"it has {max(map(len, used))} columns and no header that names them. {remedy}")
    post, response = min(pairs)
    if any(each[0] < post or post < each[-1] < response for each in used):
        return 0, 1
    return post, response


def _holds_dialogues(sample: Sequence[Row]) -> bool:
    """Rows of turns vary in length and have no gaps, unlike rows with further columns."""
    used = [_used(cells) for _, cells in sample]
    long = sum(len(each) > 2 for each in used)
    varied = len({len(cells) for _, cells in sample}) > 1 and len(set(map(len, used))) > 1
    return varied and long >= _SHARE_OF_LONG_DIALOGUES * len(used) and all(each[-1] < len(each) for each in used)


def _has_number_column(sample: Sequence[Row]) -> bool:
    """A first or last column of ids or labels must not be taken for text."""
    rows = [_trimmed(cells) for _, cells in sample[1:]]
    return len(rows) > 2 and any(all(_NUMBER.fullmatch(cells[end]) for cells in rows) for end in (0, -1))


def _used(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: _used(cells)[-1] + 1]
