"""Which files are the corpus, and how to read them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CorpusSettings:
    files: tuple[str, ...] = ()
    train: tuple[str, ...] = ()
    valid: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    layout: str = "auto"  # or a name in LAYOUTS, or plugins.module:Name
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
