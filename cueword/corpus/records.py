"""From records, of JSON or Parquet or a table with a header, to dialogues."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import Any

from cueword.corpus import chats
from cueword.corpus.chats import ASSISTANT, SYSTEM, TOOL, USER, Turn, cell_text, text_of
from cueword.corpus.columns import (
    Columns,
    UnclearError,
    find_columns,
    is_name_of,
    numbered_columns,
    plain,
    unknown_columns,
)
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.junk import has_letters
from cueword.corpus.layout import WRONG_REPLIES, Layout
from cueword.corpus.layouts.transcript import transcript_turns
from cueword.corpus.streams import SAMPLE_ROWS, refusal

Record = tuple[int, Any]  # with the number of its line or its row

SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(("valid", "validation", "val", "dev"), "valid")

_SEVERAL = ("responses", "replies", "answers", "comments")
_LIST_AS_TEXT = re.compile(r"""\[\s*(?:[\[{(]?\s*["'].*)?\]""", re.DOTALL)
_QUOTED = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')(?=(\s+["'])?)""")
_PROMPT_TURN = re.compile(r"(?:### ?)?(?=(?:Human|User|Assistant):)")
_CHATML_TURN = re.compile(r"<\|im_start\|>(\w+)\s(.*?)(?:<\|im_end\|>|\Z)", re.DOTALL)
_NOTICED_RECORDS = 100


class Records:
    """Reads for a layout, and tells it which fields were used and which were not."""

    def __init__(self, layout: Layout, place: object = None, unit: str = "line") -> None:
        self._layout = layout
        self._place = f"{place or layout.document}, {unit}"
        self._number = 0
        self._sample: list[dict[str, Any]] = []
        self._known: dict[tuple[str, ...], Columns] = {}
        self._bare_pairs: dict[tuple[str, ...], tuple[str, str]] = {}

    def dialogues(self, records: Iterable[Record]) -> Iterator[Dialogue]:
        records = iter(records)
        sample = list(islice(records, SAMPLE_ROWS))
        self._sample = [record for _, record in sample if type(record) is dict]
        records = chain(sample, records)
        try:
            for self._number, record in sample[:_NOTICED_RECORDS]:
                if type(record) is dict:
                    self._notice(record, self._columns(record))
            first = next(iter(self._known.values()), Columns())
            if first.turn:
                yield from map(self._from_turns, self._conversations(records, first))
            elif first.id and first.post and not first.history and not _is_list_name(first.post):
                for _, rows in groupby(records, lambda row: _field(row[1], first.id) or row[0]):
                    yield from _chained(filter(None, map(self._dialogue, _in_order(list(rows), first))))
            else:
                yield from filter(None, map(self._dialogue, records))
        except UnclearError as error:
            raise refusal(f"{self._place} {self._number}", None, str(error)) from None

    def _dialogue(self, numbered: Record) -> Dialogue | None:
        self._number, record = numbered
        if type(record) is list:
            return chats.chat(record)
        if type(record) is not dict:
            raise UnclearError("a record must be a list of turns, or an object with messages or a post and a response")
        if pair := self._bare_pairs.get(tuple(record)):
            post, response = record[pair[0]], record[pair[1]]
            if type(post) is str and type(response) is str and "<" not in response and not _holds_turns(post):
                return Dialogue([post, response])
        columns = self._columns(record)
        if columns.label and not _is_right(record[columns.label], columns.label):
            self._layout.left_out[WRONG_REPLIES] += 1
            return None
        dialogue = _exchange(record, columns) if columns.response else _whole_chat(record, columns)
        return _placed(dialogue, record, columns)

    def _conversations(self, records: Iterable[Record], columns: Columns) -> Iterator[list[Record]]:
        """Rows of one turn each, by dialogue. A log in order of time mixes dialogues, and has to be held whole."""
        runs = [name for name, _ in groupby(_field(record, columns.id) for record in self._sample)]
        if len(set(runs)) < len(runs):
            held: dict[str, list[Record]] = {}
            for row in records:
                held.setdefault(_field(row[1], columns.id), []).append(row)
            yield from held.values()
            return
        seen = set()
        for name, run in groupby(records, lambda row: _field(row[1], columns.id)):
            rows = list(run)
            if name in seen:
                self._number = rows[0][0]
                raise UnclearError(f"dialogue {name!r} goes on here after others. Sort the rows by {columns.id}")
            seen.add(name)
            yield rows

    def _from_turns(self, rows: list[Record]) -> Dialogue:
        self._number, first = rows[0]
        if not (type(first) is dict and _field(first, (columns := self._columns(first)).id)):
            raise UnclearError("this turn names no dialogue. Give every row its dialogue's id")
        turns = [(_field(row, columns.speaker), _field(row, columns.turn)) for _, row in _in_order(rows, columns)]
        return _placed(chats.spoken(turns), first, columns)

    def _columns(self, record: dict[str, Any]) -> Columns:
        keys = tuple(record)
        if (columns := self._known.get(keys)) is None:
            columns = self._known[keys] = self._settled(record, keys)
            self._layout.columns = columns.used() | self._layout.columns
            self._notice(record, columns)
            if columns.post and columns.response and len(columns.used()) == 2:
                pair = (columns.post, columns.response)
                if not any(map(_is_list_name, pair)):
                    self._bare_pairs[keys] = pair
        return columns

    def _settled(self, record: dict[str, Any], keys: tuple[str, ...]) -> Columns:
        """What names alone leave open, the values settle."""
        settings = self._layout.settings
        if not (columns := find_columns(keys, settings)):
            if not (numbers := numbered_columns(settings)) or max(numbers) >= len(keys):
                raise unknown_columns(keys, settings)
            return Columns(post=keys[numbers[0]], response=keys[numbers[1]])
        if columns.turn and columns.turns:  # `content` may be either
            is_chat = type(record[columns.turn]) is list
            columns = replace(columns, turn=None, speaker=None, order=None) if is_chat else replace(columns, turns=None)
        if columns.turns and type(record[columns.turns]) is str and len(_turns(record[columns.turns])) < 2:
            raise unknown_columns(keys, settings)
        labels = [_field(each, columns.label) for each in [record, *self._sample]] if columns.label else []
        if labels and columns.response and _is_list_name(columns.response) and re.match(r"\[|\d", labels[0]):
            remedy = "Keep only the right ones, or rename it if it does not mark them"
            raise UnclearError(f"`{columns.label}` may say which of `{columns.response}` are right. {remedy}")
        others = sum(1 for label in labels if label and chats.verdict(label) is None)
        if 2 * others >= sum(map(bool, labels)):  # a class, such as a topic; a few odd labels are refused by their line
            self._layout.unread.update([columns.label] if columns.label and others else [])
            columns = replace(columns, label=None)
        asks = plain(columns.post or "") in ("question", "instruction")
        if asks and plain(columns.history or "") == "context" and type(record[columns.history or ""]) is not list:
            columns = replace(columns, history=None)  # a passage to answer from
        return columns

    def _notice(self, record: dict[str, Any], columns: Columns) -> None:
        used = columns.used().values()
        for key, value in record.items():
            if key not in used:
                self._layout.unread.update(_text_fields({key: value}))
            elif type(value) is list:
                for turn in value:
                    if type(turn) is dict and turn.keys() & chats.TEXT_KEYS:
                        rest = {name: each for name, each in turn.items() if name not in chats.TURN_KEYS}
                        self._layout.unread.update(f"{key}.{name}" for name in _text_fields(rest))


def _exchange(record: dict[str, Any], columns: Columns) -> Dialogue:
    """A post and its responses. The turns before them are context alone."""
    assert columns.post is not None and columns.response is not None
    post, response = record[columns.post], record[columns.response]
    turns = _turns(record[columns.history]) if columns.history else []
    if type(post) is dict and "messages" in post:  # OpenAI's preference files
        post = post["messages"]
    if _is_list_name(columns.post) or _is_chat(post) or (type(post) is str and _holds_turns(post)):
        turns += _turns(post)
    elif columns.input:
        turns.append((USER, "\n".join(filter(None, (text_of(post), text_of(record[columns.input]))))))
    elif not turns or turns[-1][1] != post:  # some histories end with the post
        turns.append((USER, text_of(post)))
    if _is_chat(response):  # preference data may repeat the whole chat in each reply
        earlier = list(chats.turns_of(response))
        while earlier and chats.role_of(earlier[-1][0]) in (USER, SYSTEM, TOOL):
            earlier.pop()
        response = earlier.pop()[1] if earlier else ""
        turns = earlier if any(chats.role_of(speaker) == USER for speaker, _ in earlier) else turns + earlier
    if _is_list_name(columns.response):
        replies = chats.response_texts(_parsed(response) or [])
    else:
        replies = [chats.without_reasoning(text_of(response))]
    if replies and "__eo" in replies[0]:
        replies = [" ".join(chats.marked_turns(reply)) for reply in replies]
    said = list(chats.spoken(turns).turns) or [""]
    first, *others = replies or [""]
    return Dialogue([*said, first], [len(said)] if len(said) > 1 else None, {len(said): others} if others else None)


def _whole_chat(record: dict[str, Any], columns: Columns) -> Dialogue:
    if columns.turns is None:
        raise UnclearError("this is one turn, and the records before it are dialogues. Give each kind its own file")
    value = record[columns.turns]
    return chats.chat(value) if type(value) is list else chats.spoken(_turns(value))


def turn_texts(value: Any) -> list[str]:
    """The turns that one cell or field holds."""
    return list(chats.spoken(_turns(value)).turns)


def _turns(value: Any) -> list[Turn]:
    """Of a list, perhaps of [post, response] pairs, or of a text that holds several turns."""
    if type(value := _parsed(value)) is list:
        if value and all(type(each) in (list, tuple) and len(each) == 2 and type(each[0]) is str for each in value):
            if all(chats.role_of(name) or name in ("A", "B") for name, _ in value):  # each is a speaker and a text
                return [(name, text) for name, text in value]
            return [turn for pair in value for turn in zip((USER, ASSISTANT), pair, strict=True)]
        return list(chats.turns_of(value))
    if not (text := text_of(value)).strip():
        return []
    if "<|im_start|>" in text:
        return [(role, said) for role, said in _CHATML_TURN.findall(text) if said.strip()]
    if text.rstrip().endswith("Assistant:"):  # a prompt, whose turns may share a line
        text = _PROMPT_TURN.sub("\n", text)
    return transcript_turns(text) or [("", turn) for turn in chats.marked_turns(text)]


def _parsed(value: Any) -> Any:
    """A table holds a list as its JSON or its Python text."""
    if type(value) is str and _LIST_AS_TEXT.fullmatch(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            # numpy prints no commas, and Python would join the texts.
            return ast.literal_eval(_QUOTED.sub(lambda text: text[0] + "," * bool(text[1]), value))
    return value


def _chained(parts: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """The exchanges of one conversation as one dialogue. A post that comes again has another response."""
    turns: list[str] = []
    responses: list[int] = []
    others: dict[int, list[str]] = {}
    for part in parts:
        if len(part.turns) != 2 or part.alternatives:
            yield part
            continue
        post, response = (last := part).turns
        if turns and post == turns[-2]:
            others.setdefault(len(turns) - 1, []).append(response)
        else:
            turns += [response] if turns and post == turns[-1] else [post, response]
            responses.append(len(turns) - 1)
    if turns:
        yield Dialogue(turns, responses, others or None, last.id, last.split)


def _in_order(rows: list[Record], columns: Columns) -> list[Record]:
    if not columns.order:
        return rows
    places = [_field(record, columns.order) for _, record in rows]
    for parse in (float, datetime.fromisoformat):
        with suppress(ValueError, TypeError):  # times with a zone and without cannot be compared
            return [row for _, row in sorted(zip(map(parse, places), rows, strict=True))]
    return rows


def _placed(dialogue: Dialogue, record: dict[str, Any], columns: Columns) -> Dialogue:
    if columns.id:
        dialogue.id = _field(record, columns.id)
    if columns.split:
        dialogue.split = SPLITS.get(_field(record, columns.split).lower(), "")
    return dialogue


def _is_right(label: object, column: str) -> bool:
    if (right := chats.verdict(text := cell_text(label))) is None and text.strip():
        remedy = "Mend it, or rename the column if it does not mark replies as right or wrong"
        raise UnclearError(f"`{column}` is {text[:20]!r} here, and 0 or 1 in most rows. {remedy}")
    return right is not False


def _field(record: Any, key: str | None) -> str:
    return cell_text(record.get(key)) if type(record) is dict else ""


@lru_cache(maxsize=256)
def _is_list_name(name: str) -> bool:
    return plain(name).endswith(_SEVERAL) or is_name_of("history", name) or is_name_of("turns", name)


def _holds_turns(post: str) -> bool:
    if "Assistant:" in post:
        return bool(transcript_turns(_PROMPT_TURN.sub("\n", post)))
    return chats.has_marks(post) or "<|im_start|>" in post


def _is_chat(value: Any) -> bool:
    return type(value) is list and any(type(turn) is dict and turn.keys() & chats.SPEAKER_KEYS for turn in value)


def _text_fields(record: dict[str, Any]) -> Iterator[str]:
    return (key for key, value in record.items() if _holds_text(value) and not plain(key).endswith("id"))


def _holds_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and has_letters(value)
