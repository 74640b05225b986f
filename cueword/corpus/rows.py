"""Turns the rows of a table, with or without a header, into dialogues."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from cueword.corpus import junk
from cueword.corpus.chats import chat, has_marks
from cueword.corpus.columns import (
    NAME_THEM,
    Columns,
    UnclearError,
    find_columns,
    is_name_of,
    numbered_columns,
    unknown_columns,
)
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.layout import Layout
from cueword.corpus.records import Records
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import SAMPLE_ROWS, refusal

Row = tuple[int, list[str]]  # a line number and its cells

_TITLE_ROWS = 20
_SHARE_OF_LONG_DIALOGUES = 0.02  # rarer rows of three cells are more likely to hold a stray tab


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row[1] and (row[1][0].strip() or any(map(str.strip, row[1]))))


def find_header(rows: Sequence[Row], settings: CorpusSettings) -> tuple[int, Columns] | None:
    """The header's place in `rows`. Above it are titles: narrower, set off by a gap, or unlike speech."""
    for place, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        columns = find_columns(tuple(cells), settings)
        surely = place == 0 or any(cell.startswith("[") for _, below in rows[place + 1 : place + 3] for cell in below)
        if columns and (not columns.turns or columns.turn or (surely and not is_name_of("post", columns.turns))):
            wide = [above for _, above in rows[:place] if len(_used(above)) >= len(_used(cells))]
            if wide and rows[place - 1][0] == line - 1 and (len(wide) > 2 or any(map(junk.is_speech, chain(*wide)))):
                raise UnclearError(f"this looks like data, but line {line} looks like the header. Move the header up")
            return place, columns
    return None


def table_dialogues(layout: Layout, place: object, rows: Iterable[Row], tabbed: bool = False) -> Iterator[Dialogue]:
    settings, rows = layout.settings, filled(rows)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return iter(())
    line, first = sample[0]
    try:
        if settings.layout == "turns":
            return _turns(layout, chain(sample, rows))
        if header := find_header(sample, settings):
            top, columns = header
            layout.left_out["rows above the header"] += top
            records = _records(place, chain(sample[top + 1 :], rows), sample[top][1], columns)
            return Records(layout, place).dialogues(records)
        if not settings.post_column and _is_ubuntu(sample):
            return table_dialogues(layout, place, chain([(0, ["context", "response", "label"])], sample, rows))
        has_header = junk.starts_with_header([_trimmed(cells) for _, cells in sample])
        if numbers := numbered_columns(settings):
            layout.left_out["rows that look like a header"] += has_header
            layout.unread.update(f"column {at + 1}" for at in _used(first) if at not in numbers)
            return _pairs(layout, place, chain(sample[has_header:], rows), numbers, len(first))
        if settings.post_column or any(is_name_of(part, cell) for cell in first for part in ("post", "response")):
            raise unknown_columns(first, settings)
        if has_header:
            raise UnclearError(f"this looks like a header, but {unknown_columns(first, settings)}")
        if tabbed and _holds_dialogues(sample):
            return _turns(layout, chain(sample, rows))
        numbers = _two_columns(sample)
        return _pairs(layout, place, chain(sample, rows), numbers, numbers[1] + 1)
    except UnclearError as error:
        raise refusal(place, line, str(error)) from None


def _records(place: object, rows: Iterable[Row], header: list[str], columns: Columns) -> Iterator[tuple[int, object]]:
    names = [name if name.strip() and name not in header[:at] else f"column {at + 1}" for at, name in enumerate(header)]
    needed = max(
        header.index(name) for name in (columns.post, columns.response, columns.turn, columns.turns) if name is not None
    )
    for line, cells in rows:
        if len(cells) != len(names):
            _check_width(place, line, cells, needed, len(names))
            cells = (cells + [""] * len(names))[: len(names)]
        if cells != header:  # joined files repeat it
            yield line, dict(zip(names, cells))  # noqa: B905 (the lengths are equal, and `strict` is slow)


def _pairs(
    layout: Layout, place: object, rows: Iterable[Row], numbers: tuple[int, int], width: int
) -> Iterator[Dialogue]:
    post, response = numbers
    layout.columns = {"post": f"column {post + 1}", "response": f"column {response + 1}"}
    width = max(width, post + 1, response + 1)
    for line, cells in rows:
        if len(cells) != width:
            _check_width(place, line, cells, max(numbers), width)
        turns = [cells[post], cells[response]]
        yield chat(turns) if turns[1].startswith("答") else Dialogue(turns)  # the cells may open with 问： and 答：


def _turns(layout: Layout, rows: Iterable[Row]) -> Iterator[Dialogue]:
    layout.columns = {"turns": "every column"}
    return (Dialogue(_trimmed(cells)) for _, cells in rows)


def _check_width(place: object, line: int, cells: list[str], needed: int, width: int) -> None:
    if len(cells) <= needed:
        raise refusal(
            place, line, f"it has no column {needed + 1}. Join it to the row that it belongs to, or delete it"
        )
    if (found := len(_trimmed(cells))) > width:
        remedy = "Quote any text that holds the separator, or set corpus.layout to turns if a row is a dialogue"
        raise refusal(place, line, f"it has {found} columns, not {width}. {remedy}")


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


def _is_ubuntu(sample: Sequence[Row]) -> bool:
    """Version 1 has no header: marked turns, a response, and 1 if it is right or 0."""
    labelled = all(len(cells) == 3 and cells[2] in ("0", "1") for _, cells in sample)
    return labelled and any(has_marks(cells[0]) for _, cells in sample)


def _holds_dialogues(sample: Sequence[Row]) -> bool:
    """Rows of turns vary in length and have no gaps, unlike rows with further columns."""
    used = [_used(cells) for _, cells in sample]
    long = sum(len(each) > 2 for each in used)
    varied = len({len(cells) for _, cells in sample}) > 1 and len(set(map(len, used))) > 1
    return varied and long >= _SHARE_OF_LONG_DIALOGUES * len(used) and all(each[-1] < len(each) for each in used)


def _used(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _trimmed(cells: list[str]) -> list[str]:
    return cells if cells[-1].strip() else cells[: _used(cells)[-1] + 1]
