"""Segments a corpus: each distinct sentence once, on several processes, keeping what is finished."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint
from cueword.core.workers import Executor
from cueword.text.segmenter import Segmenter

WORD_LIST = pa.list_(pa.string())
WORDS_SCHEMA = pa.schema({"post_id": pa.string(), "post": WORD_LIST, "response": WORD_LIST, "extra": pa.bool_()})
_CHUNK = 2000  # sentences: about a second of pkuseg
_SEPARATOR = "\t"  # prepared text has none


class CorpusSegmenter:
    def __init__(self, folder: Path, execute: Executor, memory: sqlite3.Connection) -> None:
        self._spread, self._memory = execute, memory
        self._cut = partial(_cut, folder.resolve(), fingerprint(checksums(folder)))
        memory.execute("PRAGMA journal_mode = WAL")
        memory.execute("PRAGMA synchronous = NORMAL")
        memory.execute("CREATE TABLE IF NOT EXISTS sentences (text TEXT PRIMARY KEY, words TEXT) WITHOUT ROWID")

    def segment(self, pairs: pa.RecordBatch, advance: Callable[[float], object]) -> pa.RecordBatch:
        """Turn both sides into lists of words, reporting progress in pairs."""
        coded = pa.concat_arrays([pairs["post"], pairs["response"]]).dictionary_encode()
        texts = coded.dictionary.to_pylist()
        words = self._recall(texts)
        new = sorted(text for text in texts if text not in words)  # neighbours find their features in cache
        advance(len(pairs) * len(words) / len(texts))
        for done in self._spread(self._cut, _chunks(new)):
            with self._memory:
                self._memory.executemany("INSERT OR IGNORE INTO sentences VALUES (?, ?)", done.items())
            words |= done
            advance(len(pairs) * len(done) / len(texts))
        sides = pc.split_pattern(pa.array([words[text] for text in texts]), _SEPARATOR).take(coded.indices)
        columns = [pairs["post_id"], sides[: len(pairs)], sides[len(pairs) :], pairs["extra"]]
        return pa.record_batch(columns, schema=WORDS_SCHEMA)

    def _recall(self, texts: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for chunk in _chunks(texts):
            slots = ",".join("?" * len(chunk))
            found.update(self._memory.execute(f"SELECT text, words FROM sentences WHERE text IN ({slots})", chunk))
        return found


@contextmanager
def corpus_segmenter(folder: Path, finished: Path, execute: Executor) -> Iterator[CorpusSegmenter]:
    """`finished` keeps the sentences that this very segmenter has cut, in this run or an earlier one."""
    try:
        with closing(sqlite3.connect(finished / "sentences.sqlite")) as memory:
            yield CorpusSegmenter(folder, execute, memory)
    except sqlite3.Error as error:
        remedy = "Free some space on the disk, or else delete that folder"
        raise CuewordError(f"could not keep segmented sentences in {finished} ({error}). {remedy}") from None


def _chunks(texts: list[str]) -> list[list[str]]:
    return [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]


@lru_cache(maxsize=1)
def _segmenter(folder: Path, contents: str) -> Segmenter:
    """`contents` is in the cache's key because a cluster's worker outlives a run."""
    return Segmenter(folder)


def _cut(folder: Path, contents: str, texts: list[str]) -> dict[str, str]:
    segment = _segmenter(folder, contents)
    return {text: _SEPARATOR.join(segment(text)) for text in texts}
