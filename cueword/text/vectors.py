"""Word vectors: the fixed table of the embedding metrics, and a start for the models' embeddings.

The metrics' table comes from raw data alone, so that scores stay comparable as extra data grows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tqdm import trange

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.core.tables import BATCH_ROWS, SPLITS, split_file
from cueword.corpus.turns import read_pairs, read_turns
from cueword.text.cooccurrence import svd_vectors
from cueword.text.given_files import given_path
from cueword.text.vector_file import VectorFile
from cueword.text.vocabulary import Vocabulary

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class VectorSettings:
    file: str = ""
    width: int = bounded(128, ge=1)
    epochs: int = bounded(5, ge=1)
    min_count: int = bounded(2, ge=1)
    seed: int = bounded(1, ge=0, lt=2**32)


def given_width(settings: VectorSettings, folder: Path) -> int | None:
    """The width of the user's vectors, if they gave a file."""
    return VectorFile(given_path("vectors.file", settings.file, folder)).width if settings.file else None


def read_tables(path: Path, words: Path, vocabulary: Vocabulary) -> tuple[pa.Table, pa.Table]:
    """The file's vectors for the corpus's words, and for the vocabulary's ids."""
    corpus = {word for split in SPLITS for word in _raw_words(split_file(words, split))}
    file = VectorFile(path)
    found = file.read({text.strip(" ") for text in (*corpus, *vocabulary.texts)})
    by_word = {word: found[key] for word in corpus if (key := word.strip(" ")) in found}
    by_id = _by_id(found, vocabulary)
    if not by_word or not by_id:
        raise CuewordError(f"vectors.file: {path} has none of the corpus's words. Is it for another language?")
    share = vocabulary.counts[list(by_id)].sum() / vocabulary.counts.sum()
    print(f"{path.name} has {len(by_word):,} of {len(corpus):,} words, and covers {share:.1%} of training tokens")
    return _table("word", pa.string(), by_word, file.width), _table("id", pa.int32(), by_id, file.width)


def train_tables(words: Path, vocabulary: Vocabulary, settings: VectorSettings) -> tuple[pa.Table, pa.Table]:
    """Vectors learnt from the training split, for the words and for the vocabulary's ids."""
    sentences = _Sentences(split_file(words, "train"))
    by_word = svd_vectors(sentences, settings.width, settings.min_count, settings.epochs, settings.seed)
    if not by_word:
        raise CuewordError(f"vectors.min_count: no word occurs {settings.min_count} times; lower it")
    # The commonest come first, and their vector is the one kept where words differ by spaces alone.
    by_id = _by_id({word.strip(" "): vector for word, vector in reversed(by_word.items())}, vocabulary)
    return _table("word", pa.string(), by_word, settings.width), _table("id", pa.int32(), by_id, settings.width)


def _by_id(found: Mapping[str, Vector], vocabulary: Vocabulary) -> dict[int, Vector]:
    """A part of a word takes the vector of the word that is spelt like it."""
    return {index: found[key] for (text, _), index in vocabulary.ids.items() if (key := text.strip(" ")) in found}


class _Sentences:
    """The raw posts and responses in batches, as often as asked. A post counts once for a run of responses."""

    def __init__(self, path: Path) -> None:
        # Joined texts take less memory than lists of words.
        joined = (pc.binary_join(batch["text"], "\t").cast(pa.large_string()) for batch in read_turns(path, ["text"]))
        self._texts, self._pairs = pa.concat_arrays(list(joined)), read_pairs(path, extra=False)
        self._passes = 0

    def __iter__(self) -> Iterator[pa.Array]:
        self._passes += 1
        for start in trange(
            0, len(self._pairs), BATCH_ROWS, desc=f"vectors, pass {self._passes}", leave=False, delay=1
        ):
            rows = self._pairs[start : start + BATCH_ROWS]
            posts_before = self._texts.take(self._pairs[np.arange(start, start + len(rows)) - 1, 0])
            wanted = np.ones(rows.shape, bool)
            wanted[:, 0] = pc.not_equal(self._texts.take(rows[:, 0]), posts_before)
            wanted[0, 0] |= not start
            yield pc.split_pattern(self._texts.take(rows[wanted]), "\t")


def _raw_words(path: Path) -> Iterator[str]:
    raw = np.bincount(read_pairs(path, extra=False).ravel(), minlength=1) > 0
    for batch in read_turns(path, ["text"]):
        yield from batch["text"].take(np.flatnonzero(raw[: len(batch)])).flatten().unique().to_pylist()
        raw = raw[len(batch) :]


def _table(key: str, kind: pa.DataType, vectors: Mapping[str, Vector] | Mapping[int, Vector], width: int) -> pa.Table:
    keys, rows = zip(*sorted(vectors.items()), strict=True) if vectors else ((), ())
    column = pa.FixedSizeListArray.from_arrays(np.array(rows, np.float32).ravel(), width)
    return pa.table({key: pa.array(keys, kind), "vector": column})
