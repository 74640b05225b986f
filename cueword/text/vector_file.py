"""Reads the rows that are needed from a file of word vectors in word2vec's text format."""

import re
from collections.abc import Container
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cueword.corpus.streams import Document, refusal

_NUMBER = re.compile(r"[-+]?\.?\d")


class VectorFile:
    """A `count width` header, which GloVe's files lack, then a word and its numbers on each line."""

    def __init__(self, path: Path) -> None:
        self._document = Document(path)
        if self._document.suffix == ".bin":
            raise refusal(path, None, "binary vectors cannot be read. Save them in word2vec's text format")
        fields = _fields(next(self._document.lines(), ""))
        has_header = len(fields) == 2 and all(field.isdecimal() for field in fields)
        self.count = int(fields[0]) if has_header else None
        self.width = int(fields[1]) if has_header else len(fields) - 1
        if not self.width:
            raise refusal(path, 1, "this is neither a `count width` header nor a word and its numbers, between spaces")

    def read(self, wanted: Container[str]) -> dict[str, NDArray[np.float32]]:
        """Of a word that comes twice, the first vector counts."""
        vectors, rows = {}, 0
        lines = islice(enumerate(self._document.lines(), 1), self.count is not None, None)
        for number, line in tqdm(lines, "word vectors", self.count, unit=" rows", unit_scale=True):
            if not line.strip(" "):
                continue
            rows += 1
            word, _, numbers = line.rstrip(" ").partition(" ")  # only U+0020 separates: U+3000 can be a word
            found = numbers.count(" ") + bool(numbers)
            if found > self.width and not _NUMBER.match(numbers):  # a word with spaces, as GloVe has a few
                continue
            if found != self.width:
                cause = f"it has {found} numbers, not {self.width}. The file is cut short, or of mixed widths"
                raise refusal(self._document, number, cause)
            if word in wanted and word not in vectors:
                vectors[word] = self._parse(numbers, number)
        if self.count is not None and rows != self.count:
            cause = "it is cut short" if rows < self.count else "its header is wrong"
            counts = f"the header promises {self.count:,} vectors, and it has {rows:,}"
            raise refusal(self._document, None, f"{cause}: {counts}")
        return vectors

    def _parse(self, numbers: str, line: int) -> NDArray[np.float32]:
        try:
            return np.asarray_chkfinite(numbers.split(" "), np.float32)
        except ValueError:
            raise refusal(self._document, line, "a value is not a finite number") from None


def _fields(line: str) -> list[str]:
    return line.rstrip(" ").split(" ")
