"""Holds a corpus compactly: each distinct text once, in Arrow, and each pair as a few numbers."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tqdm import tqdm

from cueword.core.tables import BATCH_ROWS
from cueword.corpus.cleaning import EDITS, CleanSettings, prepare_and_report

Numbers = NDArray[np.integer[Any]]

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


class Origin(IntEnum):
    """Where a pair came from. FILES is split by post; the next three are ready-made splits."""

    FILES = 0
    TRAIN = 1
    VALID = 2
    TEST = 3
    EXTRA = 4


@dataclass(frozen=True)
class Corpus:
    texts: pa.Array  # distinct, prepared
    post: Numbers  # for each pair, an index into texts
    response: Numbers  # likewise
    post_id: Numbers
    origin: Numbers
    edited: dict[str, int]  # how many posts and responses each cleaning rule changed


def post_id(post: str) -> int:
    """Posts that differ only in punctuation, spacing or case are one post. One with no letters stands for itself."""
    letters = _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKC", post)).casefold()
    return int.from_bytes(hashlib.blake2b((letters or post).encode(), digest_size=8).digest())


def collect(pairs: Iterable[tuple[str, str, Origin]], settings: CleanSettings) -> Corpus:
    raw, raw_index, origin = _distinct_raw_texts(pairs)
    prepared, edited = _prepared(raw, np.bincount(raw_index), settings)
    del raw
    texts, text_index = _distinct(prepared)
    post, response = text_index[raw_index].reshape(-1, 2).T
    posts, place = np.unique(post, return_inverse=True)
    ids = np.fromiter(map(post_id, _values(texts.take(posts))), np.uint64, len(posts))
    return Corpus(texts, post, response, ids[place], origin, edited)


def _distinct_raw_texts(pairs: Iterable[tuple[str, str, Origin]]) -> tuple[pa.Array, Numbers, Numbers]:
    """Texts are held as bytes until they are cleaned, since a JSON escape can make half an emoji."""
    chunks, origins = [], bytearray()
    counted = iter(tqdm(pairs, desc="reading", unit=" pairs", unit_scale=True, disable=None))
    while batch := list(islice(counted, BATCH_ROWS)):
        texts = [text.encode(errors="surrogatepass") for post, response, _ in batch for text in (post, response)]
        chunks.append(pa.array(texts, pa.large_binary()))
        origins.extend(origin for _, _, origin in batch)
    return *_distinct(chunks), np.frombuffer(origins, np.uint8)


def _prepared(raw: pa.Array, counts: Numbers, settings: CleanSettings) -> tuple[list[pa.Array], dict[str, int]]:
    chunks, edited = [], Counter(dict.fromkeys(EDITS, 0))
    counted = enumerate(tqdm(_values(raw), "cleaning", len(raw), unit=" texts", unit_scale=True, disable=None))
    while batch := list(islice(counted, BATCH_ROWS)):
        texts = []
        for index, encoded in batch:
            text, rules = prepare_and_report(encoded.decode(errors="surrogatepass"), settings)
            texts.append(text)
            for rule in rules:
                edited[rule] += int(counts[index])
        chunks.append(pa.array(texts, pa.large_string()))
    return chunks, dict(edited)


def _distinct(chunks: list[pa.Array]) -> tuple[pa.Array, Numbers]:
    """The distinct values in order of first sight, and each value's index among them. Empties `chunks`."""
    encoded = pa.chunked_array(chunks).dictionary_encode().chunks
    chunks.clear()
    pa.default_memory_pool().release_unused()
    return encoded[-1].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in encoded])


def _values(array: pa.Array) -> Iterator[Any]:
    for start in range(0, len(array), BATCH_ROWS):
        yield from array.slice(start, BATCH_ROWS).to_pylist()
