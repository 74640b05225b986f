"""Reads Excel workbooks and Parquet files."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from cueword.corpus.columns import UnclearError, unknown_columns
from cueword.corpus.records import cell_text, is_turns_key, pair_keys, record_dialogues
from cueword.corpus.rows import SAMPLE_ROWS, Row, filled, find_header, table_dialogues
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal

_BATCH_ROWS = 10_000


def workbook_dialogues(document: Document, settings: CorpusSettings) -> Iterator[list[str]]:
    """Every sheet with a known header is read. If none has one, every sheet is."""
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
    try:
        with (
            document.binary() as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as values,
            closing(openpyxl.load_workbook(file, read_only=True)) as formulas,
        ):
            sheets = {sheet.title: (sheet, formulas[sheet.title]) for sheet in values.worksheets}
            samples = {name: list(islice(filled(_rows(*views)), SAMPLE_ROWS)) for name, views in sheets.items()}
            headed = [name for name, sample in samples.items() if _has_header(sample, settings)]
            for name, views in sheets.items():
                if name in headed or not headed:
                    yield from table_dialogues(f"{document}, sheet {name}", _rows(*views), settings)
                elif samples[name]:
                    logging.warning("%s: sheet %s is left out: it has no post and response columns", document, name)
    except (KeyError, ValueError, SyntaxError) as error:  # a missing part, or broken XML
        raise refusal(document, None, f"it is not a sound xlsx workbook ({error}). Save it again") from None


def parquet_dialogues(document: Document, settings: CorpusSettings) -> Iterator[list[str]]:
    try:
        with document.binary() as file, pq.ParquetFile(file) as table:
            names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
            keys = pair_keys(tuple(names), settings) or [name for name in names if is_turns_key(name)]
            unnamed = not keys and len(names) == 2 and all(name[-1:].isdigit() for name in names)  # 0 and 1, f0 and f1
            if not keys and not unnamed:
                raise unknown_columns(names, settings)
            as_selected = CorpusSettings(post_column=1, response_column=2) if len(keys) == 2 else settings
            for batch in table.iter_batches(_BATCH_ROWS, columns=list(keys or names)):
                for record in batch.to_pylist():
                    yield from record_dialogues(list(record.values()) if unnamed else record, as_selected)
    except UnclearError as error:
        raise refusal(document, None, str(error)) from None
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise refusal(document, None, f"it is damaged or cut short ({error}). Copy or download it again") from None


def _rows(values: Any, formulas: Any) -> Iterator[Row]:
    """Text that starts with = is saved as a formula with no value, so the formula stands in for it."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some writers state a wrong size
    width = 2
    for line, (row, typed) in enumerate(zip(values.values, formulas.values, strict=True), 1):
        cells = [cell_text(text if value is None else value) for value, text in zip(row, typed, strict=True)]
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))  # empty cells at a row's end are not stored


def _has_header(sample: list[Row], settings: CorpusSettings) -> bool:
    try:
        return bool(find_header(sample, settings))
    except UnclearError:
        return True
