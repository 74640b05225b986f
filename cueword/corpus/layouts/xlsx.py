"""Excel workbooks, with their cells as they are shown."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice, repeat
from typing import Any

from cueword.corpus.cell_formats import shown
from cueword.corpus.columns import UnclearError
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.rows import Row, filled, find_header, table_dialogues
from cueword.corpus.streams import SAMPLE_BYTES, Document, refusal

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_HEADER_ROWS = 20


class Workbook(Layout):
    def recognises(self) -> bool:
        return self.document.suffix in (".xlsx", ".xlsm")

    def dialogues(self) -> Iterator[Dialogue]:
        """Every visible sheet with a known header is read. If none has one, every visible sheet is."""
        with open_sheets(self.document) as sheets:
            samples = {sheet: list(islice(filled(sheet.rows()), _HEADER_ROWS)) for sheet in sheets}
            visible = [sheet for sheet in sheets if sheet.visible]
            chosen = [sheet for sheet in visible if self._has_header(samples[sheet])] or visible
            self.unread.update(f"sheet {sheet.name}" for sheet in sheets if samples[sheet] and sheet not in chosen)
            for sheet in chosen:
                yield from table_dialogues(self, f"{self.document}, sheet {sheet.name}", sheet.rows())

    def _has_header(self, sample: list[Row]) -> bool:
        try:
            return bool(find_header(sample, self.settings))
        except UnclearError:
            return True


@contextmanager
def open_sheets(document: Document) -> Iterator[list[_Sheet]]:
    import openpyxl  # slow to import

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles
    try:
        with ExitStack() as stack:
            file = stack.enter_context(document.binary())
            values, formulas = (
                stack.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=computed)))
                for computed in (True, False)
            )
            yield [_Sheet(sheet, formulas[sheet.title]) for sheet in values.worksheets]
    except (KeyError, IndexError, ValueError, TypeError, SyntaxError) as error:  # a missing part, or broken XML
        raise refusal(document, None, f"it is not a sound xlsx workbook ({error}). Save it again") from None


class _Sheet:
    def __init__(self, values: Any, formulas: Any) -> None:
        from openpyxl.utils import range_boundaries

        self.name, self.visible = values.title, values.sheet_state == "visible"
        self._values, self._formulas = values, None
        self._merged: dict[int, dict[int, int]] = {}  # by first row and column, the last row
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # some writers state a wrong size
        # openpyxl tells of merged cells only if it holds the whole sheet, and the XML lists them last.
        with values._get_source() as xml:
            block = b""
            while more := xml.read(SAMPLE_BYTES):
                block = block[-64:] + more
                self._formulas = formulas if _FORMULA.search(block) else self._formulas
                for column, top, _, bottom in (range_boundaries(each.decode()) for each in _MERGED.findall(block)):
                    self._merged.setdefault(top, {})[column - 1] = bottom

    def rows(self) -> Iterator[Row]:
        """Text that starts with = is saved as a formula with no value, so the formula stands in for it."""
        width, spanning = 2, dict[int, tuple[int, str]]()
        typed_rows = self._formulas.values if self._formulas else repeat(())
        for line, (row, typed) in enumerate(zip(self._values.rows, typed_rows, strict=False), 1):
            cells = ["" if cell.value is None or cell.data_type == "e" else _shown(cell) for cell in row]
            for at, formula in enumerate(typed):
                if isinstance(formula, str) and formula[:1] == "=" and row[at].data_type != "str" and not cells[at]:
                    cells[at] = formula if row[at].value in (None, "#NAME?") else ""
            width = max(width, len(cells))
            cells += [""] * (width - len(cells))  # empty cells at a row's end are not stored
            starting = self._merged.get(line, {}).items()
            spanning |= {at: (bottom, cells[at]) for at, bottom in starting if at < width}
            for at, (bottom, text) in spanning.items():
                if line <= bottom and any(cells):
                    cells[at] = text
            yield line, cells


def _shown(cell: Any) -> str:
    return shown(cell.value, "@" if isinstance(cell.value, str) else cell.number_format)
