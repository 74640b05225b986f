"""Reads a sheet's rows back from a workbook, or from text that a spreadsheet saved."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.corpus.chats import cell_text
from cueword.corpus.delimited import delimited_rows
from cueword.corpus.streams import Document, refusal
from cueword.evaluation.ratings.answers import QUESTIONS, plain

Grid = list[list[str]]

_NEEDED = ("item", *QUESTIONS)
SKIPPED_SUFFIXES = (".dvc", ".partial", ".tmp", ".bak")
_NOT_SHEETS = ("thumbs.db", "desktop.ini")
_UNREADABLE = "it cannot be read. Replace it with a copy saved as xlsx or as CSV in UTF-8, with no password"
_NO_HEADER = (
    f"no row has the headings {', '.join(_NEEDED)}. If it is a rating sheet, put them back, or save its Ratings tab "
    "as xlsx or CSV. Ratings made elsewhere need the headings post, response and rating. If it is neither, move it "
    "out of this folder"
)


@dataclass(frozen=True)
class Cell:
    place: str  # the file, and the tab if several hold ratings
    column: int  # from 1, as is the row
    row: int
    text: str


Row = dict[str, Cell]  # by heading


def sheet_files(folder: Path) -> list[Path]:
    """Not hidden files, the locks and backups of spreadsheets, DVC's pointers or unfinished copies."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.suffix.lower() not in SKIPPED_SUFFIXES
        and path.name.lower() not in _NOT_SHEETS
    ]


def read_rows(path: Path) -> list[Row]:
    document = Document(path)
    tabs = _workbook(document) if document.suffix in (".xlsx", ".xlsm") else _text(document)
    headed = {tab: (grid, top) for tab, grid in tabs.items() if (top := _header_row(grid))}
    if not headed:
        raise refusal(path, None, _NO_HEADER)
    return [
        row
        for tab, (grid, top) in headed.items()
        for row in _rows(path.as_posix() + (f", tab {tab}" if len(headed) > 1 else ""), grid, top)
    ]


def _workbook(document: Document) -> dict[str, Grid]:
    import openpyxl  # slow to import, and most runs have no sheets

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
    try:
        with document.binary() as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            for tab in book.worksheets:
                tab.reset_dimensions()  # some writers state a wrong size
            return {tab.title: [list(map(cell_text, row)) for row in tab.values] for tab in book.worksheets}
    except CuewordError, KeyError, ValueError, TypeError, SyntaxError:  # a missing part, or broken XML
        raise refusal(document, None, _UNREADABLE) from None


def _text(document: Document) -> dict[str, Grid]:
    """The separator is the one that reveals the headings."""
    try:
        lines = list(document.lines())
    except CuewordError:  # whose remedies are for a corpus
        raise refusal(document, None, _UNREADABLE) from None
    for separator in "\t,;|":
        if _header_row([line.split(separator) for line in lines]):
            return {"": [cells for _, cells in delimited_rows(document, separator)]}
    return {}


def _header_row(grid: Grid) -> int | None:
    return next((number for number, cells in enumerate(grid, 1) if _is_header(cells)), None)


def _is_header(cells: Sequence[str]) -> bool:
    return set(map(plain, cells)).issuperset(_NEEDED)


def _rows(place: str, grid: Grid, top: int) -> Iterator[Row]:
    for number, cells in enumerate(grid[top - 1 :], top):
        if _is_header(cells):  # it comes again where sheets were pasted one under another
            headings = list(map(plain, cells))
            if twice := [name for name in _NEEDED if headings.count(name) > 1]:
                raise refusal(place, number, f"two columns are headed {twice[0]}. Delete or rename one")
            continue
        texts = cells + [""] * (len(headings) - len(cells))
        row = {name: Cell(place, at + 1, number, texts[at]) for at, name in enumerate(headings)}
        if any(plain(row[name].text) for name in _NEEDED):
            yield row
