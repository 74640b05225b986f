"""Lists of ids held as two flat arrays, so that work on a corpus needs no loop per token."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cueword.core.tables import read_batches

Integers = NDArray[np.integer[Any]]
ID_LIST = pa.list_(pa.int32())


@dataclass(frozen=True)
class Ragged:
    values: Integers
    offsets: Integers  # row i is values[offsets[i]:offsets[i + 1]]

    @classmethod
    def from_lengths(cls, values: Integers, lengths: Integers) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), int))

    @classmethod
    def from_arrow(cls, lists: pa.ListArray, to_numbers: Callable[[pa.Array], pa.Array] = pa.array) -> "Ragged":
        """A missing list reads as an empty one, and a missing value as 0, for a contract to refuse."""
        values, lengths = (
            each.fill_null(0).to_numpy() for each in (to_numbers(lists.flatten()), lists.value_lengths())
        )
        return cls.from_lengths(values, lengths)

    @classmethod
    def read(cls, path: Path, column: str) -> "Ragged":
        return cls.concatenate(cls.stream(path, column))

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        """In the narrowest integers that hold them."""
        narrow = [(part.values.astype(np.min_scalar_type(part.values.max(initial=0))), part.lengths) for part in parts]
        return cls.from_lengths(*map(np.concatenate, zip(*narrow, strict=True)))

    @classmethod
    def stream(cls, path: Path, column: str) -> Iterator["Ragged"]:
        return (cls.from_arrow(batch[column]) for batch in read_batches(path, [column]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def rows(self) -> Integers:
        """The row that each value belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def positions(self, rows: Integers, last: int | None = None) -> "Ragged":
        """Where in `values` the given rows lie, or the `last` values of each."""
        ends = self.offsets[rows + 1]
        lengths = np.clip(ends - self.offsets[rows], None, last)
        starts = ends - lengths
        shifts = starts - (np.cumsum(lengths) - lengths)
        return Ragged.from_lengths(np.arange(lengths.sum()) + np.repeat(shifts, lengths), lengths)

    def take(self, rows: Integers, last: int | None = None) -> "Ragged":
        positions = self.positions(rows, last)
        return Ragged(self.values[positions.values], positions.offsets)

    def append(self, value: int) -> "Ragged":
        """The same rows, each one value longer."""
        return Ragged.from_lengths(np.insert(self.values, self.offsets[1:], value), self.lengths + 1)

    def distinct(self) -> "Ragged":
        """Each row as a sorted set."""
        span = int(self.values.max(initial=0)) + 1
        keys = np.sort(self.rows * span + self.values)
        rows, values = np.divmod(keys[np.diff(keys, prepend=-1) > 0], span)
        return Ragged.from_lengths(values.astype(np.int32), np.bincount(rows, minlength=len(self)))

    def count(self, marks: NDArray[np.bool_]) -> Integers:
        """How many marked values each row holds."""
        return np.bincount(self.rows[marks], minlength=len(self))

    def any(self, marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return self.count(marks) > 0

    def to_arrow(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(pa.array(self.offsets, pa.int32()), pa.array(self.values, pa.int32()))

    def to_lists(self) -> list[list[int]]:
        return [row.tolist() for row in np.split(self.values, self.offsets[1:])[:-1]]
