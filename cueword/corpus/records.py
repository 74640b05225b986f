"""Finds the dialogue in a record of JSON or Parquet: a list of turns, a chat, or a post with its response."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cueword.corpus.columns import UnclearError, find_columns, numbered_columns, unknown_columns
from cueword.corpus.settings import CorpusSettings

_TURNS_KEYS = ("messages", "conversations", "conversation", "dialog", "dialogue", "turns", "utterances", "content")
_TEXT_KEYS = ("content", "message", "text", "value", "utterance")
_NOT_SPEAKERS = ("system", "developer", "tool", "function", "function_call", "observation")
_SEVERAL_RESPONSES = ("responses", "replies", "answers", "comments")


def record_dialogues(record: Any, settings: CorpusSettings) -> list[list[str]]:
    if isinstance(record, list):
        return [_turns(record)]
    if not isinstance(record, dict):
        raise UnclearError("a record must be a list of turns, or an object with messages or a post and a response")
    if keys := pair_keys(tuple(record), settings):
        post, response = record[keys[0]], record[keys[1]]
        several = isinstance(response, list) and keys[1].lower() in _SEVERAL_RESPONSES
        return [[_text(post), _text(each)] for each in ((response or [""]) if several else [response])]
    if key := _turns_key(record):
        return [_turns(record[key])]
    raise unknown_columns(list(record), settings)


def is_record(value: Any, settings: CorpusSettings) -> bool:
    """Whether `value` holds a dialogue, rather than one turn of it or something else."""
    if isinstance(value, dict):
        return bool(pair_keys(tuple(value), settings) or (_turns_key(value) and "role" not in value))
    return isinstance(value, list)


def is_turns_key(key: str) -> bool:
    return key.lower() in _TURNS_KEYS


@lru_cache(maxsize=256)
def pair_keys(keys: tuple[str, ...], settings: CorpusSettings) -> tuple[str, str] | None:
    columns = find_columns(keys, settings) or (None if any(map(is_turns_key, keys)) else numbered_columns(settings))
    return (keys[columns[0]], keys[columns[1]]) if columns and max(columns) < len(keys) else None


def _turns_key(record: Mapping[str, Any]) -> str | None:
    return next((key for key, value in record.items() if is_turns_key(key) and isinstance(value, list)), None)


def _turns(turns: list[Any]) -> list[str]:
    return [turn if isinstance(turn, str) else _text(turn) for turn in turns if _is_speech(turn)]


def _is_speech(turn: Any) -> bool:
    """System prompts and calls to tools are no part of the dialogue."""
    if not isinstance(turn, dict):
        return True
    role = str(turn.get("role", turn.get("from"))).lower()
    return role not in _NOT_SPEAKERS and not (turn.get("tool_calls") and not turn.get("content"))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        if key := next((key for key in _TEXT_KEYS if key in value), None):
            return _text(value[key])
        if "type" in value:  # a picture or a sound among a message's parts
            return ""
        raise UnclearError(f"a turn has its text under none of these keys: {', '.join(_TEXT_KEYS)}. Rename its key")
    if isinstance(value, list):
        if not all(isinstance(part, dict) for part in value):
            remedy = "Join them if they are words, or name the key `responses` if each is a response"
            raise UnclearError(f"a list of texts stands where one text should. {remedy}")
        return " ".join(map(_text, value))
    return cell_text(value)


def cell_text(value: object) -> str:
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if isinstance(value, bytes):
        raise UnclearError("it holds bytes where text should be. Save the column as strings")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
