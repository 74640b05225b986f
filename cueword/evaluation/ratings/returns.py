"""Turns the sheets that came back into one rating per rater, context, post and response."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from cueword.corpus.streams import refusal
from cueword.evaluation.ratings.answers import QUESTIONS, number, on_another_scale, plain, score
from cueword.evaluation.ratings.faults import Fault, by_place
from cueword.evaluation.ratings.keys import SHEET_VERSION, Item, context_code, require_version
from cueword.evaluation.ratings.reading import Cell, Row, read_rows

RATINGS_SCHEMA = pa.schema(
    dict.fromkeys(("rater", "context", "post", "response"), pa.string())
    | dict.fromkeys(QUESTIONS.values(), pa.float64())
)

UNRATED = "unrated"
INVALID = "not yes, partly or no (1, 0.5 or 0)"
OTHER_SCALE = "these numbers seem to be on another scale; replace them with yes, partly or no"
DISPUTED = "another copy of this row has a different answer; mend one, or remove the older file"
UNKNOWN = "no key has this item; copy it from the blank sheet"
DISPLACED = "this item belongs to another row's post and response, as when only some columns are sorted"


@dataclass
class Returns:
    """Ratings go by each row's code, so a file's name, its order and how often it is present do not matter."""

    items: Mapping[str, Item]
    filled: list[Path] = field(default_factory=list)  # the files with something in an answer's cell
    _answers: dict[tuple[str, str], list[tuple[Cell, float]]] = field(default_factory=dict)  # by code and question
    _gaps: list[tuple[tuple[str, str], Cell, str]] = field(default_factory=list)  # which another copy may fill
    _strays: list[tuple[Cell, str]] = field(default_factory=list)

    def read(self, path: Path) -> None:
        rows = read_rows(path)
        codes = [plain(row["item"].text) for row in rows]
        for version in {int(found[1]) for code in codes if (found := re.fullmatch(r"v(\d{1,4})-\w+", code))}:
            require_version(path, version, SHEET_VERSION)
        if rows and self.items.keys().isdisjoint(codes):
            raise refusal(path, None, "no key has its items. Run `dvc pull`, or remove it if it is another project's")
        texts = [row[question].text for row in rows for question in QUESTIONS]
        if not any(map(plain, texts)):
            return
        self.filled.append(path)
        doubtful = on_another_scale(texts)
        pairs = {_letters(self.items[code].post, self.items[code].response) for code in codes if code in self.items}
        for code, row in zip(codes, rows, strict=True):
            if code not in self.items:
                self._strays.append((row["item"], UNKNOWN))
            elif _displaced(row, self.items[code], pairs):
                self._strays.append((row["item"], DISPLACED))
            else:
                for question in QUESTIONS:
                    self._take((code, question), row[question], doubtful)

    def answered(self) -> set[str]:
        """The codes that have an answer to both questions, even a disputed one."""
        return {code for code in self.items if all((code, question) in self._answers for question in QUESTIONS)}

    def table(self) -> pa.Table:
        """A row counts with both answers or not at all, so that all scores rest on the same ratings."""
        rows = []
        for code in sorted(self.answered()):
            given = {metric: {value for _, value in self._answers[code, name]} for name, metric in QUESTIONS.items()}
            if all(len(values) == 1 for values in given.values()):
                item = vars(self.items[code]) | {"context": context_code(self.items[code].context)}
                rows.append(item | {metric: min(values) for metric, values in given.items()})
        return pa.Table.from_pylist(rows, RATINGS_SCHEMA)

    def faults(self) -> list[Fault]:
        gaps = [(cell, reason) for asked, cell, reason in self._gaps if asked not in self._answers]
        disputes = [copies for copies in self._answers.values() if len({value for _, value in copies}) > 1]
        disputed = [(cell, DISPUTED) for copies in disputes for cell, _ in copies]
        return [*by_place([*gaps, *disputed, *self._strays]), *self._absent()]

    def _take(self, asked: tuple[str, str], cell: Cell, doubtful: bool) -> None:
        if doubtful and number(cell.text) is not None:
            self._gaps.append((asked, cell, OTHER_SCALE))
        elif (value := score(cell.text)) is None:
            self._gaps.append((asked, cell, INVALID if plain(cell.text) else UNRATED))
        else:
            self._answers.setdefault(asked, []).append((cell, value))

    def _absent(self) -> Iterator[Fault]:
        """Rows that are in no filled file have no cell to name."""
        seen = {code for code, _ in self._answers} | {code for (code, _), _, _ in self._gaps}
        handed = Counter(item.sheet for item in self.items.values())
        absent = Counter(item.sheet for code, item in self.items.items() if code not in seen)
        for sheet, count in sorted(absent.items()):
            yield Fault(place=sheet, reason=f"{count:,} of its {handed[sheet]:,} rows have not come back", cells=[])


def read_returns(paths: Sequence[Path], items: Mapping[str, Item]) -> Returns:
    returns = Returns(items)
    for path in paths:
        returns.read(path)
    return returns


def _displaced(row: Row, item: Item, pairs: set[tuple[str, ...]]) -> bool:
    """Text that merely differs is no sign of it: spreadsheets turn text into dates, and emoji into question marks."""
    if "post" not in row or "response" not in row:
        return False
    found = _letters(row["post"].text, row["response"].text)
    return found in pairs and found != _letters(item.post, item.response)


def _letters(*texts: str) -> tuple[str, ...]:
    return tuple(re.sub(r"[\W_]", "", text) for text in texts)
