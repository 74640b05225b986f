"""Holds a corpus compactly: each turn's prepared text once, in Arrow, and all else as numbers."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cueword.corpus.cleaning import EDITS, UNCLEANED, CleanSettings, letters, only_quotes, prepare, prepare_and_report
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.turns import Numbers

_ODD, _MASK = 0x9E3779B97F4A7C15, 2**64 - 1  # for chaining hashes
_TEXTS_REMEMBERED = 4096  # a post's responses, and records that repeat a history, lie close together


class Origin(IntEnum):
    """Where a dialogue came from. Splits are drawn from FILES; the next three are ready-made."""

    FILES = 0
    TRAIN = 1
    VALID = 2
    TEST = 3
    EXTRA = 4


@dataclass(frozen=True)
class Corpus:
    """An example is known by its response. Loose hashes set punctuation, spacing and case aside; exact ones do not."""

    # For each turn. A dialogue's turns are adjacent, and come before its alternative responses.
    texts: pa.Array
    previous: Numbers  # the turn before, or -1
    key: Numbers  # a loose hash of the text
    thread: Numbers  # a loose hash of the text and all before it; a post's is its id
    exact_key: Numbers  # exact hashes differ from run to run, so they must order nothing
    exact_thread: Numbers
    # For each example.
    response: Numbers
    quotes: NDArray[np.bool_]
    # For each dialogue.
    start: Numbers  # its first turn
    source: Numbers  # an Origin
    given_id: Numbers  # an exact hash of the id that its file gives it, or 0

    kept: int  # the first so many examples are those of data/held_out
    empty: int  # examples that are not held here, for lack of a post or a response
    edited: dict[str, int]  # how many turns each cleaning rule changed

    @cached_property
    def post(self) -> Numbers:
        return self.previous[self.response]

    @cached_property
    def post_id(self) -> Numbers:
        return self.thread[self.post]

    @cached_property
    def dialogue(self) -> Numbers:
        return (np.searchsorted(self.start, self.response, "right") - 1).astype(np.int32)

    @cached_property
    def origin(self) -> Numbers:
        return self.source[self.dialogue]

    def text(self, turn: int) -> str:
        return str(self.texts[turn].as_py())


class _Turn(NamedTuple):
    text: str
    letters: str
    key: int
    edits: set[str]


def text_key(text: str) -> int:
    """Texts that differ only in punctuation, spacing or case have one key. One with no letters stands for itself."""
    return _digest(letters(text) or text)


class Collector:
    """Gathers a `Corpus`, a source at a time."""

    def __init__(self) -> None:
        self._bytes, self._offsets, self._previous = bytearray(), array("q", [0]), array("i")
        self._key, self._thread, self._exact_key, self._exact_thread = array("Q"), array("Q"), array("q"), array("q")
        self._response, self._quotes = array("i"), bytearray()
        self._start, self._source, self._given_id = array("i"), bytearray(), array("q")
        self._kept, self._empty, self._edited = 0, 0, Counter(dict.fromkeys(EDITS, 0))

    def add(self, dialogues: Iterable[Dialogue], origin: Origin, settings: CleanSettings, spaced: bool) -> None:
        """A split that the file itself names comes before `origin`, except in extra data."""
        prepared = lru_cache(_TEXTS_REMEMBERED)(partial(_prepared, settings, spaced))
        file = len(self._start)
        for dialogue in dialogues:
            source = Origin[dialogue.split.upper()] if dialogue.split and origin != Origin.EXTRA else origin
            held_out, start, examples = source in (Origin.VALID, Origin.TEST), len(self._key), len(self._response)
            turns, rows, last = [prepared(text, held_out) for text in dialogue.turns], [], -1
            for turn in turns:
                last = self._store(turn, last)
                rows.append(last)
            for place, text in dialogue.replies():
                in_line = place < len(turns) and text is dialogue.turns[place]
                post, response = turns[place - 1], turns[place] if in_line else prepared(text, held_out)
                if post.text and response.text:
                    self._response.append(rows[place] if in_line else self._store(response, rows[place - 1]))
                    self._quotes.append(only_quotes(post.letters, response.letters))
                else:
                    self._empty += 1
            if len(self._response) > examples:
                self._start.append(start)
                self._source.append(source)
                self._given_id.append(hash((file, dialogue.id)) if dialogue.id else 0)

    def keep(self, dialogues: Iterable[Dialogue]) -> None:
        """Add held-out examples that an earlier run prepared, before any others."""
        self.add(dialogues, Origin.FILES, UNCLEANED, spaced=False)
        self._kept = len(self._response)

    def corpus(self) -> Corpus:
        texts = pa.LargeStringArray.from_buffers(len(self._key), pa.py_buffer(self._offsets), pa.py_buffer(self._bytes))
        return Corpus(
            texts=texts,
            previous=np.asarray(self._previous),
            key=np.asarray(self._key),
            thread=np.asarray(self._thread),
            exact_key=np.asarray(self._exact_key),
            exact_thread=np.asarray(self._exact_thread),
            response=np.asarray(self._response),
            quotes=np.frombuffer(self._quotes, bool),
            start=np.asarray(self._start),
            source=np.frombuffer(self._source, np.uint8),
            given_id=np.asarray(self._given_id),
            kept=self._kept,
            empty=self._empty,
            edited=dict(self._edited),
        )

    def _store(self, turn: _Turn, previous: int) -> int:
        """Gives the row that the next turn follows. An empty turn has none of its own."""
        for rule in turn.edits:
            self._edited[rule] += 1
        if not turn.text:
            return previous
        thread, exact_thread = (self._thread[previous], self._exact_thread[previous]) if previous >= 0 else (0, 0)
        self._bytes += turn.text.encode()
        self._offsets.append(len(self._bytes))
        self._previous.append(previous)
        self._key.append(turn.key)
        self._thread.append(((thread ^ thread >> 31) * _ODD + turn.key) & _MASK)
        self._exact_key.append(hash(turn.text))
        self._exact_thread.append(hash((exact_thread, turn.text)))
        return len(self._key) - 1


def _prepared(settings: CleanSettings, spaced: bool, raw: str, held_out: bool) -> _Turn:
    """A held-out set that the user gives is scored whole, so a text of it that cleaning would empty is not cleaned."""
    text, edits = prepare_and_report(raw, settings, spaced)
    if held_out and not text:
        text, edits = prepare(raw, UNCLEANED, spaced), set()
    spelling = letters(text)
    return _Turn(text, spelling, _digest(spelling or text), edits)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
