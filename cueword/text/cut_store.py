"""Segments a corpus: each distinct text once, on several processes, keeping the cuts for the next run.

The store holds no text, only hashes and the lengths of pieces. So a text that is deleted from the corpus is gone
even if DVC then restores this stage from its cache, and does not run it.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, remove
from cueword.core.workers import Executor
from cueword.text.segmenter import Segmenter
from cueword.text.words import cut_words

WORD_LIST = pa.list_(pa.string())
_CHUNK = 2000  # texts: about a second of pkuseg


class CutStore:
    def __init__(self, folder: Path, execute: Executor, database: sqlite3.Connection) -> None:
        self._execute, self._database = execute, database
        self._cut = partial(_cut, folder.resolve(), fingerprint(checksums(folder)))
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "CREATE TABLE IF NOT EXISTS cuts (hash INTEGER PRIMARY KEY, lengths TEXT);"
            "CREATE TEMP TABLE seen (hash INTEGER PRIMARY KEY)"
        )

    def segment(self, turns: pa.Array, advance: Callable[[int], object]) -> pa.Array:
        """Turn texts into lists of words, reporting progress in texts."""
        coded = turns.dictionary_encode()
        texts = {_hash(text): text for text in coded.dictionary.to_pylist()}
        cuts = self._recall(sorted(texts))
        new = sorted(text for key, text in texts.items() if key not in cuts)  # neighbours share cached features
        copies = dict(zip(texts, np.bincount(coded.indices).tolist(), strict=True))
        advance(sum(copies[key] for key in cuts))
        for done in self._execute(self._cut, [new[start : start + _CHUNK] for start in range(0, len(new), _CHUNK)]):
            with self._database:
                self._database.executemany("INSERT OR IGNORE INTO cuts VALUES (?, ?)", done.items())
            cuts |= done
            advance(sum(copies[key] for key in done))
        words = (cut_words(text, list(map(int, cuts[key].split()))) for key, text in texts.items())
        return pa.array(words, WORD_LIST, size=len(texts)).take(coded.indices)

    def forget_others(self) -> None:
        """Drop what is known of any text that this run has not met."""
        with self._database:
            self._database.execute("DELETE FROM cuts WHERE hash NOT IN (SELECT hash FROM seen)")

    def _recall(self, keys: list[int]) -> dict[int, str]:
        listed = [str(keys)]  # as JSON
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)", listed)
        return dict(self._database.execute("SELECT hash, lengths FROM json_each(?) JOIN cuts ON hash = value", listed))


@contextmanager
def cut_store(segmenter: Path, folder: Path, execute: Executor) -> Iterator[CutStore]:
    """`folder` is for this very segmenter. The stores beside it go, since those of version 0.1 hold text."""
    for other in set(folder.parent.iterdir()) - {folder}:
        remove(other)
    try:
        with closing(sqlite3.connect(folder / "cuts.sqlite")) as database:
            yield (store := CutStore(segmenter, execute, database))
            store.forget_others()
    except sqlite3.Error as error:
        remedy = "Free some space on the disk, or else delete that folder"
        raise CuewordError(f"could not keep the segmenter's cuts in {folder} ({error}). {remedy}") from None


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=1)
def _segmenter(folder: Path, contents: str) -> Segmenter:
    """`contents` is in the cache's key because a cluster's worker outlives a run."""
    return Segmenter(folder)


def _cut(folder: Path, contents: str, texts: list[str]) -> dict[int, str]:
    segmenter = _segmenter(folder, contents)
    return {_hash(text): " ".join(map(str, segmenter.lengths(text))) for text in texts}
