"""Splits TSV, CSV and their kin into rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat

from cueword.corpus.columns import UnclearError
from cueword.corpus.rows import Row, filled, find_header
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import MAX_CHARACTERS, Document, refusal

_SEPARATORS = "\t,;|"
_OFTEN_UNQUOTED = "\t|"
_QUOTED_FIELD = r'"(?:[^"]|"")*+"'
_QUOTED_LINE = re.compile(rf'(?="|.*(?:""|\t"\w+:))(?:(?:{_QUOTED_FIELD}|[^"\t]*+)(?:\t|$))++')

csv.field_size_limit(max(MAX_CHARACTERS, csv.field_size_limit()))


def find_separator(sample: Sequence[str], settings: CorpusSettings, surely_table: bool) -> str | None:
    """The separator that reveals a header, or else that splits the rows most evenly. Prose has none."""
    evenness = {}
    for separator in _SEPARATORS:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows = list(filled(_rows(sample, separator, _is_quoted(sample, separator), strict=False)))
        try:
            if find_header(rows, settings):
                return separator
        except UnclearError:
            return separator
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        if separator == "\t" and 2 * widths.total() > len(rows):
            return separator
        evenness[separator] = max(widths.values()) / len(rows) if widths else 0.0
    best = max(evenness, key=evenness.__getitem__)
    return best if evenness[best] >= (0.5 if surely_table else 0.9) else None


def delimited_rows(document: Document, separator: str) -> Iterator[Row]:
    try:
        yield from _rows(document.lines(), separator, _is_quoted(document.lines(), separator), strict=True)
    except csv.Error as error:
        remedy = 'Close the quote, and write a " inside quoted text as ""'
        raise refusal(document, error.args[1], f"its quoting is broken ({error.args[0]}). {remedy}") from None


def unquoted(lines: Iterable[str]) -> Iterator[str]:
    """The lines of a layout that quotes nothing, as they were before a spreadsheet or pandas saved them again."""
    for line in lines:
        quoted = '"' in line and _QUOTED_LINE.fullmatch(line)
        yield "\t".join(next(_quoted_rows([line], "\t", strict=False))[1]) if quoted else line


def _rows(lines: Iterable[str], separator: str, quoted: bool, strict: bool) -> Iterator[Row]:
    return _quoted_rows(lines, separator, strict) if quoted else enumerate(map(str.split, lines, repeat(separator)), 1)


def _quoted_rows(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)  # csv would end a row at a lone CR
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(str(error), start) from None


def _is_quoted(lines: Iterable[str], separator: str) -> bool:
    """A TSV is quoted only if a writer that quotes could have made all of it. Otherwise quotes are text."""
    if separator not in _OFTEN_UNQUOTED:
        return True
    mark = re.escape(separator)
    field = f'(?:{_QUOTED_FIELD}|[^"{mark}\n]*+)'
    record = re.compile(f"{field}(?:{mark}{field})*+")
    needed, open_lines, size = False, list[str](), 0
    for line in lines:
        if not open_lines and '"' not in line:
            continue
        odd = line.count('"') % 2 != bool(open_lines)
        open_lines.append(line)
        size += len(line) + 1
        if odd and size <= MAX_CHARACTERS:
            continue
        text, open_lines, size = "\n".join(open_lines), [], 0
        if not record.fullmatch(text):
            return False
        texts = [each[1:-1] for each in re.findall(_QUOTED_FIELD, text)]
        if any("\n" in each and separator in each for each in texts):  # two stray quotes, with whole rows between
            return False
        needed = needed or len(texts) > 1 or any(re.search(f'[",\n{mark}]', each) for each in texts)
    return needed and not open_lines
