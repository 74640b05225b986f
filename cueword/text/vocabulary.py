"""The vocabulary, whose ids are idf ranks: every shrunken vocabulary is the first rows of one matrix."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cueword.core.tables import read_table

EOS, UNK = 0, 1
SPECIALS = ("</s>", "<unk>")  # for display only: the same strings in a text are ordinary tokens
VOCABULARY_SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "continues": pa.bool_(),
        "whole": pa.bool_(),  # some word of the training split is this token alone
        "count": pa.int64(),
        "df": pa.int64(),
        "idf": pa.float64(),
    }
)


class Subword(NamedTuple):
    text: str
    continues: bool  # it does not end its word


class Vocabulary:
    def __init__(self, table: pa.Table) -> None:
        self.table, columns = table, table.to_pydict()  # `to_numpy` would import pandas, which delays a first response
        self.texts: list[str] = columns["text"]
        self.continues: NDArray[np.bool_] = np.array(columns["continues"], np.bool_)
        self.whole: NDArray[np.bool_] = np.array(columns["whole"], np.bool_)
        self.counts: NDArray[np.int64] = np.array(columns["count"], np.int64)
        self.df: NDArray[np.int64] = np.array(columns["df"], np.int64)
        self.idf: NDArray[np.float64] = np.array(columns["idf"], np.float64)

    @classmethod
    def read(cls, folder: Path) -> "Vocabulary":
        return cls(read_table(folder / "vocabulary.parquet"))

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def ids(self) -> dict[Subword, int]:
        subwords = map(Subword, self.texts, self.continues.tolist())
        return {subword: index for index, subword in enumerate(subwords) if index > UNK}

    @cached_property
    def can_end_text(self) -> NDArray[np.bool_]:
        ends: NDArray[np.bool_] = ~self.continues & np.array([not text.isspace() for text in self.texts])
        ends[EOS] = False
        return ends

    def words(self, ids: Iterable[int]) -> list[str]:
        words: list[str] = []
        unfinished = False
        for index in ids:
            words.append((words.pop() if unfinished else "") + self.texts[index])
            unfinished = self.continues[index]
        return words

    def token(self, index: int) -> str:
        """A token as it is usually written, with `@@` where its word goes on."""
        return self.texts[index] + "@@" * bool(self.continues[index])
