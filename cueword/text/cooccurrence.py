"""Word vectors from counts: the SVD of positive PMI between neighbours (Levy, Goldberg and Dagan 2015).

Skip-gram factorises much the same matrix, but visits each pair of neighbours again in every epoch.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from threadpoolctl import threadpool_limits

_WINDOW = 5  # words on each side; nearer ones count for more
_CONTEXTS = 20_000  # only so many of the commonest words describe the others
_SMOOTHING = 0.75  # keeps rare contexts from having the highest PMI
_SPARE_COLUMNS = 32  # of the randomised SVD

Matrix = NDArray[np.float32]


def svd_vectors(sentences: Iterable[pa.Array], width: int, min_count: int, passes: int, seed: int) -> dict[str, Matrix]:
    """Commonest first. `sentences` is batches of lists of words, read twice."""
    counts: Counter[str] = Counter()
    for batch in sentences:
        counts.update(dict(zip(*(each.to_pylist() for each in batch.flatten().value_counts().flatten()), strict=True)))
    words = [word for word, count in counts.most_common() if count >= min_count]
    if not words:
        return {}
    pmi = _positive_pmi(_neighbours(sentences, pa.array(words, pa.large_string())))
    seen = np.array([counts[word] for word in words], np.float32)
    # As in skip-gram, common words count for more. Otherwise their vectors are too alike to start a model well.
    weighted = diags_array(seen**0.5) @ pmi @ diags_array(seen[:_CONTEXTS] ** 0.25)
    with threadpool_limits(1, "blas"):  # the last bits would depend on the number of threads
        vectors = _factorised(weighted, width, passes, seed)
    # A word with no neighbours gets a direction of its own, so that it still matches itself.
    alone = np.linalg.norm(vectors, axis=1) <= 1e-5
    vectors[alone] = np.random.default_rng(seed).standard_normal((alone.sum(), width))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    # What most words share would make any two sentences alike.
    vectors -= np.average(vectors, 0, seen**_SMOOTHING * ~alone) if not alone.all() else 0
    return dict(zip(words, vectors, strict=True))


def _neighbours(batches: Iterable[pa.Array], words: pa.Array) -> csr_array:
    total = csr_array((len(words), len(words)), dtype=np.float32)
    for batch in batches:
        ids = pc.index_in(batch.flatten(), words).fill_null(-1).to_numpy()
        ids, sentence = ids[ids >= 0], pc.list_parent_indices(batch).to_numpy()[ids >= 0]
        own = csr_array(total.shape, dtype=np.float32)
        for gap in range(1, _WINDOW + 1):
            same = sentence[gap:] == sentence[:-gap]
            weights = np.full(same.sum(), _WINDOW + 1 - gap, np.float32)
            own += csr_array((weights, (ids[gap:][same], ids[:-gap][same])), total.shape)
        total += own
    return total + total.T


def _positive_pmi(together: csr_array) -> csr_array:
    totals = together.sum(1)
    shares = totals**_SMOOTHING / (totals**_SMOOTHING).sum().clip(1)
    pmi = together[:, :_CONTEXTS]
    pmi.data = np.log(pmi.data / (totals.repeat(np.diff(pmi.indptr)) * shares[pmi.indices])).clip(0)
    pmi.eliminate_zeros()
    return pmi


def _factorised(matrix: csr_array, width: int, passes: int, seed: int) -> Matrix:
    """U √Σ of the randomised SVD (Halko et al. 2011)."""
    start = np.random.default_rng(seed).standard_normal((matrix.shape[1], width + _SPARE_COLUMNS), np.float32)
    basis = start
    for _ in range(passes):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    projected = matrix @ basis
    squares, axes = (each[..., -width:] for each in np.linalg.eigh(projected.T @ projected))
    # Rotated towards `start`, since the axes' signs are arbitrary and the first few have most of the variance.
    left, _, right = np.linalg.svd((basis @ axes).T @ start[:, :width], full_matrices=False)
    return np.asarray(projected @ (axes * squares.clip(1e-3) ** -0.25 @ left @ right))
