"""Writes a rater's workbook: the rows to rate, and the guide."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet
from rich.cells import cell_len

from cueword.core.escaping import spreadsheet_text
from cueword.evaluation.ratings.answers import QUESTIONS, SCALE
from cueword.evaluation.ratings.keys import Item

WIDTHS = {"item": 18, "context": 48, "post": 48, "response": 48, **dict.fromkeys(QUESTIONS, 12)}
REMINDER = {"Read the Guide tab 请先读指南": 30}
GUIDE = [
    ("Rating guide", "评分指南"),
    (
        "Each row of the Ratings tab has a post and a response to it. Answer both questions with yes, partly or no. "
        "Judge each row by itself, and work alone. The rows are in random order, and a post comes several times. "
        "If there is a context column, it has what was said before the post, oldest first.",
        "Ratings 表的每一行是一条帖子和一条回复。请用 yes（是）、partly（部分）或 no（否）回答两个问题。"
        "请逐行独立判断，不要与他人讨论。各行顺序随机，同一条帖子会出现多次。"
        "如有 context 列，那是帖子之前的对话，按先后排列。",
    ),
    ("sensible: does the response make sense after this post?", "sensible（合理）：这条回复接在帖子后面说得通吗？"),
    (
        "yes: it is clear and fits the post, even if it is dull.\npartly: it can be understood, but is awkward, "
        "repeats itself or half misses the point.\nno: it is garbled, illogical, off the subject or empty.",
        "yes：通顺且切题，平淡也可以。\npartly：能看懂，但别扭、重复或有些跑题。\nno：不通顺、不合逻辑、答非所问或没有内容。",
    ),
    ("specific: is the response particular to this post?", "specific（具体）：这条回复是专门针对这条帖子的吗？"),
    (
        "yes: it says something that suits this post and few others.\npartly: it suits the general topic or mood.\n"
        "no: it could follow almost any post, only repeats the post, or has nothing to do with it.",
        "yes：内容针对这条帖子，换一条就不合适。\npartly：只是贴合大致的话题或情绪。\n"
        "no：几乎能回复任何帖子、只是复述帖子，或与帖子无关。",
    ),
    ("Examples, for the post “I ran my first marathon today”", "示例：帖子是“今天跑完了第一个马拉松”"),
    (
        "“42 kilometres! How are your legs?”: sensible yes, specific yes\n“Exercise is good for you”: sensible yes, "
        "specific partly\n“Nice”: sensible yes, specific no\n“The soup is the soup”: sensible no, specific no",
        "“四十二公里！腿还好吗？”：合理 yes，具体 yes\n“多运动对身体好”：合理 yes，具体 partly\n"
        "“不错”：合理 yes，具体 no\n“这个汤是这个汤”：合理 no，具体 no",
    ),
    ("Returning the sheet", "交回表格"),
    (
        "You may also type 1 for yes, 0.5 for partly and 0 for no. You may sort or filter whole rows. Leave the "
        "headings and the item column as they are. Save as xlsx, or save the Ratings tab as CSV.",
        "也可以输入 是、部分、否，或 1、0.5、0。可以整行排序或筛选。请勿改动表头和 item 列。"
        "请保存为 xlsx，或把 Ratings 表另存为 CSV。",
    ),
]

_TALLEST_ROW = 409  # points, in Excel
_BOLD = Font("Calibri", 11, bold=True)
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_RULED = Border(bottom=Side("thin", color="DFE2E6"))
_TO_FILL = PatternFill("solid", fgColor="FFF8E1")


def shown(text: str) -> str:
    return spreadsheet_text(text) or "(empty 空)"


def write_sheet(path: Path, items: Sequence[Item]) -> None:
    book = Workbook()
    _write_rows(book.active, items)
    _write_guide(book.create_sheet("Guide 指南"))
    for sheet in book:
        _fit_heights(sheet)
    book.save(path)


def _write_rows(sheet: Worksheet, items: Sequence[Item]) -> None:
    sheet.title, sheet.freeze_panes = "Ratings", "A2"
    columns = {name: width for name, width in WIDTHS.items() if name != "context" or any(i.context for i in items)}
    sheet.append(list(columns | REMINDER))
    for cell, width in zip(sheet[1], (columns | REMINDER).values(), strict=True):
        cell.font, sheet.column_dimensions[cell.column_letter].width = _BOLD, width
    for item in items:
        context = ["\n".join(map(shown, item.context or ()))] if "context" in columns else []
        texts = [*context, shown(item.post), shown(item.response)]
        # Excel reads _x0041_ as an escape for A, unless its first underscore is escaped too.
        sheet.append([item.code, *(re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text) for text in texts)])
    for row in sheet.iter_rows(min_row=2, max_col=len(columns)):
        for cell in row:
            cell.alignment, cell.border = _WRAPPED, _RULED
        for cell in row[-len(QUESTIONS) :]:
            cell.fill = _TO_FILL
    first, last = sheet.cell(2, len(columns) - 1).coordinate, sheet.cell(sheet.max_row, len(columns)).coordinate
    choices = DataValidation("list", formula1=f'"{",".join(reversed(SCALE))}"', allow_blank=True)
    choices.add(f"{first}:{last}")
    sheet.add_data_validation(choices)
    sheet.auto_filter.ref = f"A1:{last}"


def _write_guide(sheet: Worksheet) -> None:
    sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = 80
    for number, texts in enumerate(GUIDE, 1):
        sheet.append(texts)
        for cell in sheet[number]:
            cell.alignment = _WRAPPED
            if number % 2:
                cell.font = _BOLD


def _fit_heights(sheet: Worksheet) -> None:
    """Not every spreadsheet grows a row to its wrapped text, and a rater must see all of it."""

    def lines(cell: Cell) -> int:
        room = 0.9 * sheet.column_dimensions[cell.column_letter].width
        return sum(math.ceil(cell_len(line) / room) for line in (cell.value or "").splitlines())

    for row in sheet.iter_rows(min_row=2):
        sheet.row_dimensions[row[0].row].height = min(17 * max(map(lines, row)) + 4, _TALLEST_ROW)
