"""Reads the rows that are needed from a file of word vectors in word2vec's text format.

Only those are parsed and held, and a row that cannot be split does not lose the file.
"""

import re
from collections.abc import Container
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cueword.core.errors import note
from cueword.corpus.encodings import detect_encoding
from cueword.corpus.streams import Document, refusal

_NUMBER = re.compile(r"[-+]?\.?\d")
_BAD_BYTE = "\ufffd"
_FEW_BAD_WORDS = 2  # among the first rows; more mean another encoding than UTF-8


class VectorFile:
    """A `count width` header, which GloVe's files lack, then a word and its numbers on each line."""

    def __init__(self, path: Path) -> None:
        document = Document(path)
        if document.suffix == ".bin" or b"\0\0" in document.head:
            raise refusal(path, None, "binary vectors cannot be read. Save them in word2vec's text format")
        self._document = Document(path, _encoding(document), errors="replace")
        fields = next(self._document.lines(), "").rstrip(" ").split(" ")
        has_header = len(fields) == 2 and all(field.isdecimal() for field in fields)
        self.count = int(fields[0]) if has_header else None
        self.width = int(fields[1]) if has_header else len(fields) - 1
        if not self.width:
            raise refusal(path, 1, "this is neither a `count width` header nor a word and its numbers, between spaces")

    def read(self, wanted: Container[str]) -> dict[str, NDArray[np.float32]]:
        """Of a word that comes twice, the first vector counts. A row with a bad byte is left out."""
        vectors, rows, damaged = {}, 0, 0
        lines = islice(enumerate(self._document.lines(), 1), self.count is not None, None)
        for number, line in tqdm(lines, "word vectors", self.count, unit=" rows", unit_scale=True):
            if not line.strip(" "):
                continue
            rows += 1
            if _BAD_BYTE in line:  # word2vec cuts long words inside a character
                damaged += 1
                continue
            word, _, numbers = line.rstrip(" ").partition(" ")  # only U+0020 separates: U+3000 can be a word
            found = numbers.count(" ") + bool(numbers)
            if found > self.width and not _NUMBER.match(numbers):  # a word with spaces, as GloVe has a few
                continue
            if found != self.width:
                cause = f"it has {found} numbers, not {self.width}. The file is cut short, or of mixed widths"
                raise refusal(self._document, number, cause)
            if word in wanted and word not in vectors:
                vectors[word] = self._parse(numbers, number)
        if damaged > max(_FEW_BAD_WORDS, rows // 100):
            cause = f"{damaged:,} of its {rows:,} rows are not {self._document.encoding} text. Save it as UTF-8"
            raise refusal(self._document, None, cause)
        if damaged:
            note(f"{self._document}: rows left out for bytes that are not {self._document.encoding}: {damaged:,}")
        if self.count is not None and not rows <= self.count <= rows + damaged:  # a bad byte may replace a line end
            cause = "it is cut short" if rows < self.count else "its header is wrong"
            counts = f"the header promises {self.count:,} vectors, and it has {rows:,}"
            raise refusal(self._document, None, f"{cause}: {counts}")
        return vectors

    def _parse(self, numbers: str, line: int) -> NDArray[np.float32]:
        try:
            return np.asarray_chkfinite(numbers.split(" "), np.float32)
        except ValueError:
            raise refusal(self._document, line, "a value is not a finite number") from None


def _encoding(document: Document) -> str:
    """By the words alone, since the numbers would drown them."""
    words = [line.partition(b" ")[0] for line in document.head.split(b"\n")[:-1]]
    if b"\0" in document.head:  # UTF-16
        return document.encoding
    if sum(_BAD_BYTE in word.decode(errors="replace") for word in words) <= _FEW_BAD_WORDS:
        return "utf-8"
    return detect_encoding(b" ".join(words))
