"""Embedding Average, Vector Extrema and Greedy Matching (Liu et al. 2016), on whole words."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cueword.core.tables import read_batches

Array = NDArray[np.float64]
Words = Sequence[str]

NAMES = ("embedding_average", "embedding_extrema", "embedding_greedy")


def read_vectors(path: Path, words: Collection[str]) -> dict[str, Array]:
    """Only the rows of `words`: a user's table may have millions."""
    wanted = pa.array(list(words), pa.string())
    vectors: dict[str, Array] = {}
    for batch in read_batches(path):
        rows = batch.filter(pc.is_in(batch["word"], wanted))
        matrix = rows["vector"].flatten().to_numpy().reshape(-1, rows["vector"].type.list_size)
        vectors.update(zip(rows["word"].to_pylist(), matrix.astype(np.float64), strict=True))
    return vectors


def embedding_scores(
    responses: Sequence[Words], references: Sequence[Words], vectors: Mapping[str, Array]
) -> list[dict[str, float]]:
    """For each response to one post, each similarity to its best reference.

    Words with no vector are skipped. With none left on either side, the score is 0.
    """
    wanted = [rows for words in references if len(rows := _directions(words, vectors))]
    scores = []
    for words in responses:
        said = _directions(words, vectors)
        best = np.max([_similarities(said, each) for each in wanted], axis=0) if len(said) and wanted else np.zeros(3)
        scores.append(dict(zip(NAMES, best.tolist(), strict=True)))
    return scores


def _directions(words: Words, vectors: Mapping[str, Array]) -> Array:
    """Unit rows: the sentence's average, its extrema, and then its words."""
    known = np.array([vectors[word] for word in words if word in vectors])
    if not len(known):
        return known
    high, low = known.max(0), known.min(0)
    rows = np.vstack([known.sum(0), np.where(high > -low, high, low), known])
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30))


def _similarities(said: Array, wanted: Array) -> tuple[float, float, float]:
    cosines = said @ wanted.T
    words = cosines[2:, 2:]
    return cosines[0, 0], cosines[1, 1], (words.max(0).mean() + words.max(1).mean()) / 2
