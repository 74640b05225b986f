"""JSON Lines: a record on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.records import Record, Records
from cueword.corpus.streams import Document, refusal

TOO_DEEP = "it is nested too deep. A record needs only its turns"

# Numbers stay as they were typed, and raw control characters in strings are left for cleaning.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_START = re.compile(r'[\s\[]*+\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*+"(\\.|[^"\\])*+"\s*[,\]]')


class JsonLines(Layout):
    def recognises(self) -> bool:
        """JSON and JSON Lines often bear each other's extension, or .txt."""
        if not is_json(self.document):
            return False
        start = "".join(islice(self.document.blocks(), 4))
        first, _, rest = start.strip().partition("\n")
        if self.document.suffix in (".jsonl", ".ndjson"):
            return first.strip() not in ("[", "{")
        with suppress(ValueError, RecursionError):
            return bool(rest) and _DECODER.decode(first) is not None
        return False

    def dialogues(self) -> Iterator[Dialogue]:
        try:
            yield from Records(self).dialogues(self.records())
        except RecursionError:
            raise refusal(self.document, None, TOO_DEEP) from None

    def records(self) -> Iterator[Record]:
        for number, line in enumerate(self.document.lines(), 1):
            if line := line.strip():
                try:
                    record, end = _DECODER.raw_decode(line)
                except json.JSONDecodeError as error:
                    raise refusal(self.document, number, invalid(error.msg.lower().removesuffix(" at"))) from None
                if end < len(line):
                    raise refusal(self.document, number, "more follows its JSON value. Put one record on each line")
                yield number, record


def is_json(document: Document) -> bool:
    named = document.suffix in (".json", ".jsonl", ".ndjson")
    return named or bool(_START.match(next(document.blocks(), "")))


def invalid(cause: str) -> str:
    return f"this is not valid JSON ({cause.removesuffix(' starting')}). Mend or delete the record"
