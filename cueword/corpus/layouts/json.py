"""JSON of any size: a list of records, or an object keyed by split or by id."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, count, groupby, islice
from typing import Any

import ijson

from cueword.corpus.chats import SPEAKER_KEYS
from cueword.corpus.columns import UnclearError, find_columns, is_name_of
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.layouts.jsonl import TOO_DEEP, invalid, is_json
from cueword.corpus.records import SPLITS, Records
from cueword.corpus.streams import MAX_CHARACTERS, SAMPLE_BYTES, refusal

Event = tuple[str, Any]

_END_OF_LIST, _END_OF_OBJECT = ("end_array", None), ("end_map", None)
# Python writes or reads these, and ijson refuses or garbles them: raw control characters, NaN and half an emoji.
_CONTROLS_AS_SPACES = bytes(max(byte, 0x20) for byte in range(256))
_NAN = re.compile(rb'((?<!\\)"\s*[:,]\s*)NaN(?=\s*[,\]}])')
_SURROGATES = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class Json(Layout):
    _since_record = 0

    def recognises(self) -> bool:
        return is_json(self.document)

    def dialogues(self) -> Iterator[Dialogue]:
        numbers = count(1)
        try:
            for split, run in groupby(self._records(), lambda each: each[0]):
                records = ((next(numbers), record) for _, record in run)
                for dialogue in Records(self, unit="record").dialogues(records):
                    dialogue.split = split or dialogue.split
                    yield dialogue
        except RecursionError:
            raise refusal(self.document, None, TOO_DEEP) from None
        except ijson.JSONError:
            deque(self._events(by_line=True), 0)  # ijson does not say where, so it is given a line at a time
            raise

    def _records(self) -> Iterator[tuple[str, Any]]:
        """Each with its split. Lists of records are streamed, and whatever else a value holds may be one record."""
        events = chain.from_iterable(self._events())
        take = events.__next__
        for outer, _ in events:
            if outer not in ("start_map", "start_array"):
                raise refusal(self.document, None, "it holds a bare value, not a list of dialogues")
            rest: dict[str, Any] = {}
            found = False
            for _, key in iter(take, _END_OF_OBJECT) if outer == "start_map" else [("", "")]:
                kind, value = take() if outer == "start_map" else (outer, None)
                if kind != "start_array":
                    rest[key] = _value(kind, value, take)
                    if isinstance(rest[key], dict) and self._is_record(rest[key]):
                        found, self._since_record = True, 0
                        yield "", rest.pop(key)
                    continue
                items = (_value(kind, value, take) for kind, value in iter(take, _END_OF_LIST))
                if not (first := list(islice(items, 1))):
                    continue
                if "columns" in rest:
                    cause = 'its column names stand apart from its rows. Save it with orient="records"'
                    raise refusal(self.document, None, cause)
                if self._holds_records(key, first[0]):
                    found, split = True, SPLITS.get(key.lower(), "")
                    for item in chain(first, items):
                        self._since_record = 0
                        yield split, item
                elif any(map(str.isdigit, key)):  # a dialogue's id
                    found, self._since_record = True, 0
                    yield "", [*first, *items]
                elif key or isinstance(first[0], dict):
                    rest[key] = [*first, *items]
                else:
                    cause = "the list holds bare values, not dialogues. Put each dialogue's turns in a list"
                    raise refusal(self.document, None, cause)
            if rest and not found:
                self._since_record = 0
                yield "", rest.get("", rest)
            else:
                self.unread.update(key for key, value in rest.items() if isinstance(value, dict | list))

    def _holds_records(self, key: str, first: Any) -> bool:
        """Rather than the turns, or the history, of one record."""
        if is_name_of("history", key) or is_name_of("response", key):
            return False
        if isinstance(first, dict) and (not self._is_record(first) or (key and {"id", "role"} <= first.keys())):
            return not is_name_of("turns", key) and not first.keys() & SPEAKER_KEYS
        return isinstance(first, dict | list)

    def _is_record(self, value: dict[str, Any]) -> bool:
        try:
            columns = find_columns(tuple(value), self.settings)
        except UnclearError:
            return True
        if not columns or columns.response or columns.turn:
            return bool(columns)
        return isinstance(value[columns.turns or ""], list) and "role" not in value

    def _events(self, by_line: bool = False) -> Iterator[list[Event]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        line = 1
        try:
            for block in self._blocks():
                for piece in block.splitlines(keepends=True) if by_line else [block]:
                    parser.send(piece.translate(_CONTROLS_AS_SPACES))
                    if by_line:
                        line, self._since_record = line + piece.endswith(b"\n"), 0
                    yield events
                    events.clear()
            parser.close()
        except ijson.JSONError as error:
            if not by_line:
                raise
            cause = (
                "the file is empty or cut short" if "EOF" in str(error) else str(error).partition("\n")[0].rstrip(".")
            )
            raise refusal(self.document, line, invalid(cause)) from None
        yield events

    def _blocks(self) -> Iterator[bytes]:
        """Each ends after a bracket, so none parts what has to be mended."""
        held = ""
        for block in chain(self.document.blocks(), [""]):
            self._since_record += len(block)
            if self._since_record > MAX_CHARACTERS + SAMPLE_BYTES:
                cause = f"a record is longer than the limit of {MAX_CHARACTERS:,} characters. Make each dialogue one"
                raise refusal(self.document, None, cause)
            end = max(block.rfind("]"), block.rfind("}")) + 1
            if block and not end:
                held += block
                continue
            whole, held = (held + block[:end]).encode(errors="ignore"), block[end:]
            if b"NaN" in whole:
                whole = _NAN.sub(rb"\1null", whole)
            if b"\\ud" in whole or b"\\uD" in whole:
                whole = _SURROGATES.sub(rb"\1", whole)
            if whole:
                yield whole


def _value(kind: str, value: Any, take: Callable[[], Event]) -> Any:
    """The value that starts with this event."""
    if kind == "start_array":
        return [each if sort == "string" else _value(sort, each, take) for sort, each in iter(take, _END_OF_LIST)]
    if kind == "start_map":
        return {key: _value(*take(), take) for _, key in iter(take, _END_OF_OBJECT)}
    return str(value) if kind == "number" else value
