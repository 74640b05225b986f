"""Steps through JSON of any size, holding one record at a time and knowing its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cueword.core.errors import CuewordError
from cueword.corpus.streams import MAX_CHARACTERS, Document, refusal

MAX_DEPTH = 64

# Numbers stay as they were typed, and raw control characters in strings are left for cleaning.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels. A record needs only its turns"


def parse_line(document: Document, number: int, line: str) -> Any:
    value, end = _decode(document, number, line, len(line) - len(line.lstrip()))
    if line[end:].strip():
        raise refusal(document, number, "more follows its JSON value. Put one record on each line")
    return value


class JsonCursor:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._pieces = document.pieces()
        self._text = ""
        self._at = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not whitespace, or nothing at the end."""
        while True:
            if len(self._text) - self._at <= MAX_CHARACTERS:
                self._refill()
            space = _SPACE.match(self._text, self._at)
            if not space or space.end() == self._at:
                return self._text[self._at : self._at + 1]
            self._advance(space.end())

    def value(self) -> Any:
        self.peek()
        value, end = _decode(self.document, self.line, self._text, self._at)
        self._advance(end)
        return value

    def members(self) -> Iterator[str]:
        """Enter a list or an object, and stop before each value with its key. The caller must consume the value."""
        closer = "]" if self._take("[{") == "[" else "}"
        if self.peek() == closer:
            self._take(closer)
            return
        while True:
            key = ""
            if closer == "}":
                if self.peek() != '"':
                    raise self._expected("a key")
                key = self.value()
                self._take(":")
            self.peek()
            yield key
            if self._take(f",{closer}") == closer:
                return

    def _take(self, marks: str) -> str:
        mark = self.peek()
        if not mark or mark not in marks:
            raise self._expected(" or ".join(map(repr, marks)))
        self._at += 1
        return mark

    def _expected(self, what: str) -> CuewordError:
        cause = f"expecting {what}" if self.peek() else "the file is cut short"
        return _broken(self.document, self.line, cause)

    def _advance(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _refill(self) -> None:
        """Keep more than a record's limit ahead, so that a record within the limit is never cut."""
        more, size = [], 0
        while size <= 2 * MAX_CHARACTERS and (piece := next(self._pieces, None)) is not None:
            more.append(piece)
            size += len(piece)
        if more:
            self._text, self._at = "".join([self._text[self._at :], *more]), 0


def _decode(document: Document, line: int, text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise refusal(document, line, _TOO_DEEP) from None
    except json.JSONDecodeError as error:
        end = len(text) if error.msg.startswith("Unterminated") else error.pos
        if end - start <= MAX_CHARACTERS:
            cause = error.msg.lower().removesuffix(" at").removesuffix(" starting")
            raise _broken(document, line + text.count("\n", start, error.pos), cause) from None
    if end - start > MAX_CHARACTERS:
        cause = f"this record is longer than the limit of {MAX_CHARACTERS:,} characters. Make each dialogue a record"
        raise refusal(document, line, cause)
    if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH and _is_too_deep(value):
        raise refusal(document, line, _TOO_DEEP)
    return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for each in children for child in each if isinstance(child, dict | list)]
    return bool(level)


def _broken(document: Document, line: int, cause: str) -> CuewordError:
    return refusal(document, line, f"this is not valid JSON ({cause}). Mend or delete the record")
