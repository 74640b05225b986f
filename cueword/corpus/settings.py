"""Which files are the corpus, which of their pairs are kept, and how they are split."""

from dataclasses import dataclass
from typing import Literal

from cueword.limits import bounded

Layout = Literal["auto", "table", "turns", "dialogues", "conv", "json", "jsonl"]


@dataclass(frozen=True)
class CorpusSettings:
    files: tuple[str, ...] = ()
    train: tuple[str, ...] = ()
    valid: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    layout: Layout = "auto"
    post_column: str | int = ""
    response_column: str | int = ""
    encoding: str = ""

    def __post_init__(self) -> None:
        columns = (self.post_column, self.response_column)
        if columns != ("", "") and (not all(columns) or len(set(columns)) < 2 or len(set(map(type, columns))) > 1):
            raise ValueError("post_column and response_column must be two names, or two numbers from 1")
        if any(isinstance(column, int) and column < 1 for column in columns):
            raise ValueError("post_column and response_column count from 1")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"encoding must be one that Python knows, such as gb18030, not {self.encoding!r}"
            ) from None


@dataclass(frozen=True)
class FilterSettings:
    """A limit of 0 is no limit."""

    duplicates: bool = True
    min_characters: int = bounded(1, ge=0)
    max_characters: int = bounded(200, ge=0)
    max_per_response: int = bounded(50, ge=0)
    max_per_post: int = bounded(50, ge=0)
    max_dropped_share: float = bounded(0.5, ge=0, le=1)

    def __post_init__(self) -> None:
        if 0 < self.max_characters < self.min_characters:
            raise ValueError("min_characters must not exceed max_characters")


@dataclass(frozen=True)
class SplitSettings:
    seed: int = bounded(1, ge=0)
    test_posts: int = bounded(45, ge=1)
    valid_posts: int = bounded(45, ge=1)
    max_references: int = bounded(4, ge=1)
