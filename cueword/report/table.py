"""A table in no format. The page, CSV, Markdown and LaTeX all write this one, so they cannot disagree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

MARKS = {"better": "✓", "worse": "✗", "different": "≠"}


class Bar(NamedTuple):
    low: float
    value: float
    high: float
    filled: bool = True
    dashed: bool = False


@dataclass(frozen=True)
class Entry:
    text: str = "–"
    fields: Mapping[str, float | str | None] = field(default_factory=dict)  # for CSV, by their columns' endings
    interval: str = ""
    outcome: str | None = None  # a key of MARKS
    remark: str = ""
    bar: Bar | None = None
    p: str = ""

    @property
    def test(self) -> str:
        return ", ".join(filter(None, [self.remark, self.p]))

    @classmethod
    def count(cls, number: int) -> Entry:
        return cls(f"{number:,}", {"": number})

    @classmethod
    def words(cls, text: str, remark: str = "") -> Entry:
        return cls(text, {"": text}, remark=remark)


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    remark: str = ""
    line: float | None = None  # where its bars are measured from
    prose: bool = False

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.remark})" if self.remark else self.label


@dataclass(frozen=True)
class Row:
    name: str
    entries: list[Entry]
    beam: int | None = None
    control: bool = False
    description: str = ""


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    corner: str  # what the rows are
    columns: list[Column]
    rows: list[Row]
    caption: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)  # a line on each term
    grouped: bool = False  # by beam, and the controls apart

    @property
    def of_systems(self) -> bool:
        return self.corner in ("System", "Model")

    @property
    def has_beams(self) -> bool:
        return any(row.beam for row in self.rows)

    @property
    def groups(self) -> list[tuple[str, list[Row]]]:
        def title(row: Row) -> str:
            beam = f"Beam {row.beam}" if row.beam else "No beam" * self.has_beams
            return "" if not self.grouped else "Controls" if row.control else beam

        return [(name, list(rows)) for name, rows in groupby(self.rows, title)]

    def bars(self, column: int) -> list[Bar]:
        return [bar for row in self.rows if (bar := row.entries[column].bar)]

    def place(self, column: int, value: float) -> str:
        """Where a value lies on the axis that spans a column's bars and its line."""
        ends = [end for bar in self.bars(column) for end in bar[:3]]
        ends += [] if (line := self.columns[column].line) is None else [line]
        return f"{4 + 92 * (value - min(ends)) / (max(ends) - min(ends) or 1):.1f}%"
