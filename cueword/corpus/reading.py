"""Recognises a file's layout, and reads it as pairs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from cueword.corpus import line_files
from cueword.corpus.delimited import delimited_rows, find_separator
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.json_files import json_dialogues, jsonl_dialogues
from cueword.corpus.rows import SAMPLE_ROWS, table_dialogues
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal

Source = tuple[Path] | tuple[Path, Path]  # one file, or a file of posts and a file of responses
Pair = tuple[str, str, str]  # post, response, and the split that the file gives it or ""

_LAYOUT_OF_SUFFIX = {".conv": "conv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_JSON_START = re.compile(r'[\s\[]*+\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*+"(\\.|[^"\\])*+"\s*[,\]]')
_ONE_COLUMN = (
    "it has one column, so no post has a response. Separate the two with a tab, put blank lines between dialogues, "
    "or give parallel files together, named alike but for `post` and `response`"
)


class Reading:
    """The dialogues of a source. Each pass over it reads the file afresh."""

    def __init__(self, source: Source, settings: CorpusSettings) -> None:
        self.source, self.settings = source, settings

    def __iter__(self) -> Iterator[Dialogue]:
        if self.source[0].suffix == ".yml":
            from ruamel.yaml import YAML

            return map(Dialogue, YAML(typ="base").load(self.source[0])["conversations"])
        return (Dialogue(pair[:2], split=pair[2]) for pair in read_pairs(self.source, self.settings))

    def describe(self) -> str:
        """How it was read. Complete once a pass has ended."""
        return f"{self.source[0]}: read"


def read_pairs(source: Source, settings: CorpusSettings) -> Iterator[Pair]:
    """The adjacent turns of each dialogue. A lone turn comes with an empty response, so that it is counted."""
    found = False
    for turns, split in _dialogues([Document(path, settings.encoding) for path in source], settings):
        for post, response in pairwise([*turns, ""] if len(turns) == 1 else turns):
            if post.strip() or response.strip():
                found = found or bool(post.strip() and response.strip())
                yield post, response, split
    if not found:
        raise refusal(source[0], None, "it holds no pairs: it is empty, or no post has a response")


def has_one_column(path: Path, settings: CorpusSettings) -> bool:
    return _layout(Document(path, settings.encoding), settings) == "lines"


def _dialogues(documents: list[Document], settings: CorpusSettings) -> Iterator[tuple[list[str], str]]:
    document = documents[0]
    match "parallel" if len(documents) == 2 else _layout(document, settings):
        case "json":
            return json_dialogues(document, settings)
        case "jsonl":
            dialogues = jsonl_dialogues(document, settings)
        case "parallel":
            dialogues = line_files.parallel_dialogues(*documents)
        case "conv":
            dialogues = line_files.conv_dialogues(document)
        case "dialogues":
            dialogues = line_files.blank_line_dialogues(document)
        case "xlsx" | "parquet" as layout:
            from cueword.corpus.binary_tables import parquet_dialogues, workbook_dialogues  # slow to import

            dialogues = (workbook_dialogues if layout == "xlsx" else parquet_dialogues)(document, settings)
        case "table" | "turns":
            separator = find_separator(_sample(document), settings, surely_table=True) or "\t"
            dialogues = table_dialogues(document, delimited_rows(document, separator), settings, separator == "\t")
        case _:
            raise refusal(document, None, _ONE_COLUMN)
    return ((turns, "") for turns in dialogues)


def _layout(document: Document, settings: CorpusSettings) -> str:
    if document.head.startswith(b"PAR1") or document.suffix == ".parquet":
        return "parquet"
    if document.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise refusal(document, None, "this is Excel's old format, or has a password. Save it as xlsx or CSV")
    if document.head[257:262] == b"ustar" or document.head.startswith((b"Rar!", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd")):
        raise refusal(document, None, "this kind of archive is not read. Unpack it")
    named = _LAYOUT_OF_SUFFIX.get(document.suffix)
    if named == "xlsx":
        return named
    if settings.layout != "auto":
        return settings.layout
    return named or _json_layout(document) or _text_layout(document, settings)


def _json_layout(document: Document) -> str | None:
    """JSON and JSON Lines often bear each other's extension, or .txt."""
    start = list(islice((piece for piece in document.pieces() if piece.strip()), 3))
    if document.suffix in (".jsonl", ".ndjson"):
        return "json" if start and start[0].strip() in ("[", "{") else "jsonl"
    if document.suffix != ".json" and not _JSON_START.match("".join(start)[:10_000]):
        return None
    if len(start) > 1:
        with suppress(ValueError, RecursionError):
            json.loads(start[0])
            return "jsonl"
    return "json"


def _text_layout(document: Document, settings: CorpusSettings) -> str:
    sample = _sample(document)
    if line_files.looks_like_conv(sample):
        return "conv"
    surely_table = document.suffix in (".csv", ".tsv")
    if not any(map(str.strip, sample)) or find_separator(sample, settings, surely_table):
        return "table"
    return "dialogues" if not surely_table and line_files.looks_like_dialogues(sample) else "lines"


def _sample(document: Document) -> list[str]:
    return list(islice(document.lines(), SAMPLE_ROWS))
