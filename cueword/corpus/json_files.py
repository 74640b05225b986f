"""Reads JSON Lines, and JSON that is a list of records or an object keyed by split or by id."""

import logging
from collections.abc import Iterator
from typing import Any

from cueword.corpus.columns import UnclearError
from cueword.corpus.json_stream import JsonCursor, parse_line
from cueword.corpus.records import is_record, is_turns_key, record_dialogues
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal

_SPLIT_KEYS = {
    "train": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
}


def jsonl_dialogues(document: Document, settings: CorpusSettings) -> Iterator[list[str]]:
    for number, line in enumerate(document.lines(), 1):
        if line.strip():
            yield from _dialogues(document, number, parse_line(document, number, line), settings)


def json_dialogues(document: Document, settings: CorpusSettings) -> Iterator[tuple[list[str], str]]:
    """Each dialogue, with the split that the file puts it in, if any."""
    cursor = JsonCursor(document)
    try:
        while cursor.peek():
            for line, record, split in _records(cursor, settings):
                yield from ((turns, split) for turns in _dialogues(document, line, record, settings))
    except UnclearError as error:
        raise refusal(document, cursor.line, str(error)) from None


def _records(cursor: JsonCursor, settings: CorpusSettings) -> Iterator[tuple[int, Any, str]]:
    """The records in one top-level value. Lists of them are streamed, and whatever remains may be a record itself."""
    start, keyed, found = cursor.line, cursor.peek() == "{", False
    rest: dict[str, Any] = {}
    for key in cursor.members() if keyed else [""]:
        line = cursor.line
        if cursor.peek() != "[":
            rest[key] = cursor.value()
            if isinstance(rest[key], dict) and is_record(rest[key], settings):
                found = True
                yield line, rest.pop(key), ""
            continue
        turns: list[Any] = []
        holds_records = None
        for _ in cursor.members():
            line, item = cursor.line, cursor.value()
            if holds_records is None:
                is_other_object = isinstance(item, dict) and "role" not in item and not is_turns_key(key)
                holds_records = is_record(item, settings) or is_other_object
            if holds_records:
                found = True
                yield line, item, _SPLIT_KEYS.get(key.lower(), "")
            elif keyed or isinstance(item, dict):
                turns.append(item)
            else:
                raise UnclearError("the list holds bare values, not dialogues. Put each dialogue's turns in a list")
        if turns:
            rest[key] = turns
    if rest and not found:
        yield start, rest if keyed else rest[""], ""
    elif "columns" in rest:
        raise UnclearError('its column names stand apart from its rows. Save it with orient="records"')
    elif others := [key for key, value in rest.items() if isinstance(value, dict | list)]:
        logging.warning(
            "%s: %d keys hold no dialogue and are left out, %r first", cursor.document, len(others), others[0]
        )


def _dialogues(document: Document, line: int, record: Any, settings: CorpusSettings) -> list[list[str]]:
    try:
        return record_dialogues(record, settings)
    except UnclearError as error:
        raise refusal(document, line, str(error)) from None
