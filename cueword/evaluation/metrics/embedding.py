"""Embedding Average, Vector Extrema and Greedy Matching (Liu et al. 2016), on whole words."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cueword.core.files import fingerprint
from cueword.core.settings import read_params
from cueword.core.tables import read_batches
from cueword.evaluation.estimators import Array
from cueword.evaluation.metric import SIMILARITY, WordMetric
from cueword.evaluation.runs import Evaluation, Run

VECTORS = Path("vectors/vectors.parquet")


class Embedding(WordMetric):
    """Words with no vector are skipped. With none left on either side, the score is 0."""

    better, bounds, decimals = "higher", (-1, 1), 3
    group, style, digits = SIMILARITY, "hundredfold", 2

    def rows(self, words: Array) -> Array:
        """The vectors that stand for a sentence, given those of its words."""
        raise NotImplementedError

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        runs = {run: list(self.examples(evaluation, run)) for run in evaluation.outputs}
        texts = (text for example in chain(*runs.values()) for text in (example.response, *example.references))
        vectors = read_vectors(evaluation.data / VECTORS, set(chain.from_iterable(texts)))
        by_post = (
            self.similarities([each.response for each in examples], examples[0].references, vectors)
            for examples in zip(*runs.values(), strict=True)
        )
        return dict(zip(runs, zip(*by_post, strict=True), strict=True))

    def similarities(
        self, responses: Sequence[list[str]], references: Sequence[list[str]], vectors: Mapping[str, Array]
    ) -> list[float]:
        """Of each response to one post, with its closest reference."""

        def directions(texts: Sequence[list[str]]) -> list[Array]:
            known = (np.array([vectors[word] for word in words if word in vectors]) for words in texts)
            return [_unit(self.rows(each)) if len(each) else each for each in known]

        wanted = [rows for rows in directions(references) if len(rows)]
        return [
            max((_matched(said @ each.T) for each in wanted if len(said)), default=0.0)
            for said in directions(responses)
        ]

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        exact, rough = evaluation.once(_identities)
        return {"vectors": exact if read_params().get("vectors", {}).get("file") else rough} | super().signature(
            evaluation
        )

    def inputs(self, evaluation: Evaluation) -> object:
        return super().inputs(evaluation), evaluation.once(_identities)


class EmbeddingAverage(Embedding):
    name, label = "embedding_average", "Embedding Average"
    description = "The cosine of the sums of the word vectors."

    def rows(self, words: Array) -> Array:
        return np.asarray(words.sum(0, keepdims=True))


class VectorExtrema(Embedding):
    name, label = "embedding_extrema", "Vector Extrema"
    description = (
        "The cosine of the vectors that take each dimension's value furthest from 0. "
        "It is not comparable with the CWDSV paper's Ext column, whose code accumulates a sum."
    )

    def rows(self, words: Array) -> Array:
        high, low = words.max(0, keepdims=True), words.min(0, keepdims=True)
        return np.asarray(np.where(high > -low, high, low))


class GreedyMatching(Embedding):
    name, label = "embedding_greedy", "Greedy Matching"
    description = "Each word's best cosine in the other sentence, averaged in both directions."

    def rows(self, words: Array) -> Array:
        return words


def read_vectors(path: Path, words: Collection[str]) -> dict[str, Array]:
    """Only the rows of `words`: a user's table may have millions."""
    wanted = pa.array(list(words), pa.string())
    vectors: dict[str, Array] = {}
    for batch in read_batches(path):
        rows = batch.filter(pc.is_in(batch["word"], wanted))
        vectors.update(zip(rows["word"].to_pylist(), _matrix(rows).astype(np.float64), strict=True))
    return vectors


def _identities(evaluation: Evaluation) -> tuple[str, str]:
    """By every bit; and by words and rounded moments, since the last digits of trained vectors depend on the CPU."""
    words, numbers, moments = hashlib.sha256(), hashlib.sha256(), np.zeros(3)
    for batch in read_batches(evaluation.data / VECTORS):
        words.update("".join(f"{word}\n" for word in batch["word"].to_pylist()).encode())
        numbers.update((matrix := _matrix(batch).astype("<f4")).tobytes())
        moments += [np.abs(matrix).sum(dtype=float), np.square(matrix).sum(dtype=float), matrix.max(1).sum(dtype=float)]
    rough = [f"{moment:.4g}" for moment in moments]
    return fingerprint(words.hexdigest(), numbers.hexdigest()), fingerprint(words.hexdigest(), rough)


def _matrix(rows: pa.RecordBatch) -> Array:
    return np.asarray(rows["vector"].flatten().to_numpy().reshape(-1, rows["vector"].type.list_size))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30))


def _matched(cosines: Array) -> float:
    return float(cosines.max(0).mean() + cosines.max(1).mean()) / 2
