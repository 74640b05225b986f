"""Embedding Average, Vector Extrema and Greedy Matching (Liu et al. 2016), on whole words."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cueword.tables import read_batches

Array = NDArray[np.float64]
Words = Sequence[str]


def read_vectors(path: Path, words: Collection[str]) -> dict[str, Array]:
    """Only the rows of `words`: a user's table may have millions."""
    wanted = pa.array(list(words), pa.string())
    vectors: dict[str, Array] = {}
    for batch in read_batches(path):
        rows = batch.filter(pc.is_in(batch["word"], wanted))
        matrix = rows["vector"].flatten().to_numpy().reshape(-1, rows["vector"].type.list_size)
        vectors.update(zip(rows["word"].to_pylist(), matrix.astype(np.float64), strict=True))
    return vectors


def average(said: Array, wanted: Array) -> float:
    return float(_unit(said.sum(0)) @ _unit(wanted.sum(0)))


def extrema(said: Array, wanted: Array) -> float:
    return float(_unit(_extremes(said)) @ _unit(_extremes(wanted)))


def greedy(said: Array, wanted: Array) -> float:
    cosines = _unit(said) @ _unit(wanted).T
    return float(cosines.max(0).mean() + cosines.max(1).mean()) / 2


SIMILARITIES: dict[str, Callable[[Array, Array], float]] = {
    "embedding_average": average,
    "embedding_extrema": extrema,
    "embedding_greedy": greedy,
}


def embedding_scores(response: Words, references: Sequence[Words], vectors: Mapping[str, Array]) -> dict[str, float]:
    """Each similarity to its best reference. Words with no vector are skipped; with none left, the score is 0."""
    said, *wanted = (np.array([vectors[w] for w in words if w in vectors]) for words in (response, *references))
    return {
        name: max((similarity(said, each) for each in wanted if len(said) and len(each)), default=0.0)
        for name, similarity in SIMILARITIES.items()
    }


def _extremes(vectors: Array) -> Array:
    high, low = vectors.max(0), vectors.min(0)
    return np.where(high > -low, high, low)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))
