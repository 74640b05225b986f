"""Reads ratings that were made elsewhere: on any scale, with raters in rows, in columns or in a list."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.corpus.columns import plain
from cueword.corpus.given_table import (
    CONTEXT,
    ID,
    POST,
    RESPONSE,
    SYSTEM,
    GivenTable,
    is_blank,
    is_named,
    read_given_table,
)
from cueword.corpus.streams import Document
from cueword.evaluation.ratings.answers import QUESTIONS, number, score

RATING = "rating"  # the question of a column whose name tells none

_RATER = ("(?:rater|annotator|worker|judge|labell?er|reviewer|participant|evaluator)(?:id|name)?|标注者|标注员|评分人",)
_ASKED = "aspect|criterion|dimension|维度"  # where each row is about one question
_GRADE = "(?:human|mean|avg|average)?(?:rating|score|grade|judge?ment|annotation|评分|分数|得分|打分)s?|human|mos"
_BY_RATER = r"(?:rater|annotator|worker|judge|reviewer|human|标注者|标注员|评分人)(?:\d+|[a-z])|[rah]\d+"
_QUESTION = (
    "overall|quality|appropriate(?:ness)?|relevan(?:t|ce)|fluen(?:t|cy)|coheren(?:t|ce)|sensible(?:ness)?"
    "|specific(?:ity)?|natural(?:ness)?|engaging(?:ness)?|interesting(?:ness)?|informative(?:ness)?"
    "|consisten(?:t|cy)|helpful(?:ness)?|understandable|grammar|总体|质量|(?:相关|流畅|连贯|合理|具体)[性度]?"
)
_NO_RATING = r"|.*id|(?:turn|row|line|round|time|date|seed|fold|split|set|length|order|unnamed).*|no\.?"
_MISSING = ("", "-", "–", "na", "n/a", "nan", "null", "none", "#n/a")
_ALIKE = 1.5  # columns whose highest ratings differ by more than this factor are on different scales


@dataclass(frozen=True)
class ImportedRating:
    """A row of such a table. What its table lacks is None."""

    file: str
    row: str  # such as "line 7"
    system: str | None
    post_id: str | None
    context: list[str] | None
    post: str | None
    response: str | None
    ratings: dict[str, list[float]]  # by question


def is_imported(path: Path) -> bool:
    """Rather than a sheet of `cueword annotate`, whose reader also tells what is wrong with any other file."""
    try:
        names = read_given_table(path, _is_known).names
    except CuewordError:
        return Document(path).suffix.startswith(".json")
    if "item" in map(plain, names) and not QUESTIONS.keys().isdisjoint(map(plain, names)):
        return False
    return all(any(is_named(name, *part) for name in names) for part in (ID + CONTEXT + POST, RESPONSE + SYSTEM))


def read_ratings(paths: Sequence[Path], columns: Sequence[str] = ()) -> list[ImportedRating]:
    """`columns` name those that hold the ratings. Files pool their ratings of a question, if on one scale."""
    files = [list(_rows(read_given_table(path, _is_known), columns)) for path in paths]
    tops = [_highest(rows) for rows in files]
    apart = {
        asked for top in tops for asked in top if not on_one_scale([each[asked] for each in tops if asked in each])
    }
    return [
        replace(row, ratings={f"{q} ({path.name})" if q in apart else q: given for q, given in row.ratings.items()})
        for path, rows in zip(paths, files, strict=True)
        for row in rows
    ]


def _highest(rows: Sequence[ImportedRating]) -> dict[str, float]:
    found = defaultdict[str, float](float)
    for row in rows:
        for question, values in row.ratings.items():
            found[question] = max(found[question], *map(abs, values))
    return dict(found)


def on_one_scale(tops: Sequence[float]) -> bool:
    return max(tops) <= _ALIKE * min(tops)


def _is_known(name: str) -> bool:
    return is_named(name, *ID, *CONTEXT, *POST, *RESPONSE, *SYSTEM, *_RATER, _GRADE)


def _rows(table: GivenTable, named: Sequence[str]) -> Iterator[ImportedRating]:
    system, post_id, context, post, response = map(table.column, (SYSTEM, ID, CONTEXT, POST, RESPONSE))
    if (post is None and post_id is None and context is None) or (response is None and system is None):
        found = f"It has {', '.join(repr(name[:20]) for name in table.names[:12])}" if table.names else "It has none"
        raise table.refusal(None, f"ratings need a header that names post or id, and response or system. {found}")
    asked = table.column([_ASKED])
    columns = _rating_columns(table, named, {system, post_id, context, post, response, asked})
    listed, rated = {at: _holds_lists(table, at) for at in columns}, False
    for row in table.filled():
        ratings = defaultdict[str, list[float]](list)
        for column, question in columns.items():
            try:
                for part, value in _values(row[1][column], listed[column]):
                    ratings[table.text(row, asked).strip().lower() or part or question].append(value)
            except ValueError:
                cause = f"{table.names[column]} is {str(row[1][column])[:20]!r}, which is no rating"
                raise table.refusal(row[0], f"{cause}. Write a number, or leave it empty") from None
        system_name, key = (None if at is None else table.text(row, at).strip() for at in (system, post_id))
        text, said = (None if at is None else table.text(row, at) for at in (post, response))
        turns = None if context is None else table.turns(row, context)
        if text is None and turns:  # the post is the last turn
            text = turns.pop()
        if ratings:
            rated = True
            yield ImportedRating(
                table.place, f"{table.unit} {row[0]}", system_name, key, turns, text, said, {**ratings}
            )
    if not rated:
        raise table.refusal(None, "it holds no rating")


def _rating_columns(table: GivenTable, named: Sequence[str], keys: set[int | None]) -> dict[int, str]:
    """The question that each answers. If no name says that a column has ratings, all columns of numbers do."""
    others = {at: plain(name) for at, name in enumerate(table.names) if at not in keys}
    if named:
        chosen = {at: name for at, name in others.items() if name in map(plain, named)}
    else:
        others = {at: name for at, name in others.items() if not is_named(name, *_RATER, _NO_RATING)}
        usual = rf"(?:human|mean|avg)?(?:{_GRADE}|{_BY_RATER}|{_QUESTION})(?:{_GRADE}|{_BY_RATER})?\d*"
        chosen = {at: name for at, name in others.items() if re.fullmatch(usual, name)}
        chosen = chosen or {at: name for at, name in others.items() if _holds_numbers(table, at)}
    if not chosen:
        wanted = f"is named {' or '.join(named)}" if named else "holds ratings. Name one `rating`"
        raise table.refusal(
            None, f"no column {wanted}. It has {', '.join(repr(name[:20]) for name in table.names[:12])}"
        )
    unnamed = f"(?:{_GRADE}|{_BY_RATER})+\\d*"
    return {at: _question(name) or (RATING if re.fullmatch(unnamed, name) else name) for at, name in chosen.items()}


def _question(name: str) -> str:
    return found[0] if (found := re.search(_QUESTION, name)) else ""


def _holds_lists(table: GivenTable, column: int) -> bool:
    """Whether 3,5 is two ratings there, and not three and a half."""
    several = any(isinstance(cell := row[column], str) and cell.count(",") > 1 for _, row in table.rows)
    return several or is_named(table.names[column], ".*(?:ratings|scores|grades|ments|annotations)")


def _holds_numbers(table: GivenTable, column: int) -> bool:
    """Most cells do, so that a slip is refused by its row and does not hide the column."""
    cells, readable = [row[column] for _, row in table.rows if not is_blank(row[column])], 0
    for cell in cells:
        with suppress(ValueError):
            readable += bool(list(_values(cell, listed=False)))
    return 2 * readable > len(cells)


def _values(cell: Any, listed: bool) -> Iterator[tuple[str, float]]:
    """Each with the question that its key names, if any. In a `listed` column, a comma parts two ratings."""
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        cell = json.loads(cell)
    if isinstance(cell, dict):
        usual = [key for key in cell if is_named(key, _GRADE, _QUESTION)]
        for key in usual or [key for key in cell if not is_named(key, *_RATER, _NO_RATING)]:
            yield from ((part or _question(plain(key)), value) for part, value in _values(cell[key], listed))
    elif isinstance(cell, list):
        for each in cell:
            yield from _values(each, listed)
    else:
        text = str(cell).strip().lower()
        commas = listed or text.count(",") > 1 or "[" in text
        for word in re.split(r",?[\s;|、，\[\]'\"]+" + "|," * commas, text):
            if word not in _MISSING:
                value = score(word) if (value := number(word)) is None else value
                if value is None or not math.isfinite(value):
                    raise ValueError(word)
                yield "", value
