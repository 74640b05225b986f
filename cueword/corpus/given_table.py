"""A small table that is no corpus, such as responses or ratings, in any of the formats that a corpus may have."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.corpus.chats import text_of
from cueword.corpus.columns import UnclearError, plain
from cueword.corpus.delimited import delimited_rows
from cueword.corpus.layouts.jsonl import JsonLines, is_json
from cueword.corpus.layouts.xlsx import open_sheets
from cueword.corpus.reading import refuse_foreign
from cueword.corpus.records import turn_texts
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal

Row = tuple[int, list[Any]]  # its number, and its cells
Known = Callable[[str], bool]  # whether a column's name is one that the reader looks for

# Of columns' names, made `plain`. The earlier pattern wins.
ID = ("postid", "(?:test|example|sample|query|question|prompt|item|q|u|custom)?id|编号|編號", "idx|index|序号|序號")
CONTEXT = ("(?:chat|dialog|dialogue|conversation)?(?:contexts?|history)|上下文|历史|歷史",)
POST = (
    "posts?|帖子",
    "query|question|prompt|instruction|src|问题|問題|提问|上文",
    "input|source|message|utterance|user",
)
SYSTEM = ("(?:system|sys)(?:name|id)?|系统|系統", "(?:model|method|chatbot)(?:name|id)?|模型")
RESPONSE = (
    "(?:pred|predicted|prediction|hyp|hypothesis|hypotheses|generated|generation|candidate)(?:s|text|response)?"
    "|(?:model|system|bot)(?:response|reply|answer|output)|预测|生成(?:回复)?",
    "(?:response|reply|replies|answer|output|completion|resp)(?:s|text)?|回答|回复|回覆|回應|回应|答案|输出|輸出",
)
TEXT = "text|content|文本|内容"  # of a post or a response, where no column has a better name

ABSENT = type("Absent", (str,), {})()  # a blank that stands for a key which a record lacks

_TITLE_ROWS = 20
_TABLES = (".csv", ".tsv")


@dataclass(frozen=True)
class GivenTable:
    place: str
    names: list[str]  # empty if it has no header
    rows: list[Row]  # blank ones too
    unit: str = "line"

    def column(self, ranks: Sequence[str]) -> int | None:
        """The column whose name fits the earliest of these patterns."""
        for pattern in ranks:
            found = [at for at, name in enumerate(self.names) if re.fullmatch(pattern, plain(name))]
            if len(found) > 1:
                both = " and ".join(repr(self.names[at]) for at in found)
                raise self.refusal(None, f"columns {both} could each be the one meant. Delete or rename one")
            if found:
                return found[0]
        return None

    def filled(self) -> list[Row]:
        return [row for row in self.rows if not all(map(is_blank, row[1]))]

    def text(self, row: Row, column: int | None) -> str:
        return "" if column is None else self._read(text_of, row, column)

    def turns(self, row: Row, column: int | None) -> list[str]:
        return [] if column is None else self._read(turn_texts, row, column)

    def refusal(self, number: int | None, cause: str) -> CuewordError:
        return refusal(f"{self.place}, {self.unit} {number}" if number else self.place, None, cause)

    def _read(self, convert: Callable[[Any], Any], row: Row, column: int) -> Any:
        try:
            return convert(row[1][column])
        except UnclearError as error:
            raise self.refusal(row[0], str(error)) from None


def is_blank(cell: Any) -> bool:
    return cell is None or cell == [] or (isinstance(cell, str) and not cell.strip())


def is_named(name: str, *ranks: str) -> bool:
    return any(re.fullmatch(pattern, plain(name)) for pattern in ranks)


def require_file(path: Path) -> None:
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise refusal(path, None, f"this is {kind}, not a file" if path.exists() else "there is no such file")


def read_given_table(path: Path, known: Known, encoding: str = "") -> GivenTable:
    """Text without a header comes as one cell a line, for the caller to split if it knows better."""
    require_file(path)
    document = Document(path, encoding)
    if document.suffix in (".xlsx", ".xlsm"):
        return _workbook(document, known)
    if document.head.startswith(b"PAR1"):
        return _of_records(document, list(enumerate(_parquet(document), 1)), "row")
    refuse_foreign(document)
    if is_json(document):
        return _json(document)
    for separator in "\t,;|":
        surely = separator == "\t" or document.suffix in _TABLES
        lines = [(number, line.split(separator)) for number, line in enumerate(document.sample[:_TITLE_ROWS], 1)]
        if (top := _header(lines, known, surely)) is not None and len(lines[top][1]) > 1:
            return _headed(str(path), list(delimited_rows(document, separator)), known, "line")
    rows: list[Row] = [(number, [line]) for number, line in enumerate(document.lines(), 1)]
    if document.suffix in _TABLES:  # a spreadsheet quotes a lone column too
        with suppress(CuewordError):
            cells = list(delimited_rows(document, "," if document.suffix == ".csv" else "\t"))
            rows = cells if all(map(is_blank, (cell for _, row in cells for cell in row[1:]))) else rows
    return _headed(str(path), rows, known, "line")


def _header(rows: Sequence[Row], known: Known, surely: bool = True) -> int | None:
    """Its place. Below a title, or in what may be prose, it takes two names to tell it."""
    first = True
    for place, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        if sum(map(known, cells)) >= (1 if first and surely else 2):
            return place
        first = first and all(map(is_blank, cells))
    return None


def _headed(place: str, rows: list[Row], known: Known, unit: str) -> GivenTable:
    top = _header(rows, known)
    names = [] if top is None else [name.strip() for name in rows[top][1]]
    body = rows if top is None else [row for row in rows[top + 1 :] if len(names) < 2 or row[1] != rows[top][1]]
    width = len(names) or max((len(cells) for _, cells in body), default=1) or 1
    table = GivenTable(place, names, [(number, (cells + [""] * width)[:width]) for number, cells in body], unit)
    for number, cells in body:
        if unit == "line" and not all(map(is_blank, cells[width:])):
            cause = f"it has {len(cells)} columns, and the header {width}. Quote any text that holds the separator"
            raise table.refusal(number, cause)
    return table


def _workbook(document: Document, known: Known) -> GivenTable:
    with open_sheets(document) as sheets:
        tables = [_headed(str(document), list(sheet.rows()), known, "row") for sheet in sheets if sheet.visible]
    used = [table for table in tables if table.filled()]
    if len(used := [table for table in used if table.names] or used) > 1:
        raise refusal(document, None, f"{len(used)} of its sheets hold a table. Save each as a file of its own")
    return used[0] if used else GivenTable(str(document), [], [])


def _parquet(document: Document) -> list[dict[str, Any]]:
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    try:
        with document.binary() as file:
            return list(pq.read_table(file).to_pylist())
    except pa.ArrowException as error:
        raise refusal(document, None, f"it is damaged or cut short ({error}). Copy it again") from None


def _json(document: Document) -> GivenTable:
    try:
        whole = json.loads("".join(document.blocks()), parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg != "Extra data" and document.suffix == ".json":
            raise refusal(document, error.lineno, f"this is not valid JSON ({error.msg.lower()})") from None
        return _of_records(document, list(JsonLines(document, CorpusSettings()).records()), "line")
    if isinstance(whole, dict):
        lists = [value for value in whole.values() if isinstance(value, list)]
        if len(lists) == 1 and (len(whole) == 1 or all(isinstance(each, dict) for each in lists[0] or [None])):
            whole = lists[0]
        elif whole and all(isinstance(value, dict) for value in whole.values()):
            whole = [{"id": key} | value for key, value in whole.items()]
        elif not any(is_named(key, *POST, *RESPONSE) for key in whole):
            whole = [[key, value] for key, value in whole.items()]
    return _of_records(document, list(enumerate(whole if isinstance(whole, list) else [whole], 1)), "record")


def _of_records(document: Document, records: list[tuple[int, Any]], unit: str) -> GivenTable:
    names = list(dict.fromkeys(key for _, record in records if isinstance(record, dict) for key in record))
    table = GivenTable(str(document), names, [], unit)
    width = max((len(record) for _, record in records if isinstance(record, list)), default=1) or 1
    for number, record in records:
        if names and not isinstance(record, dict):
            raise table.refusal(number, "this is not an object with keys, as the other records are")
        cells = (
            [record.get(name, ABSENT) for name in names] if names else record if isinstance(record, list) else [record]
        )
        table.rows.append((number, cells if names else (cells + [""] * width)[:width]))
    return table
