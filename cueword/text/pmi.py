"""Pointwise mutual information between a post's tokens and the cue words of S2SA-PMI."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from tqdm import tqdm, trange

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.text.ids import stream_side
from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import EOS, Vocabulary

_BLOCK = 128  # post tokens whose rows of the table are dense at one time
_CHUNK = 200_000  # occurrences of post tokens scored at one time


@dataclass(frozen=True)
class PmiSettings:
    min_df: int = bounded(75, ge=1)


def eligible_cues(vocabulary: Vocabulary, min_df: int) -> Integers:
    """Whole words that are not punctuation. Without the floor on df, rare words would always win."""
    has_letters = np.array([any(map(str.isalnum, text)) for text in vocabulary.texts])
    eligible = np.flatnonzero(vocabulary.whole & has_letters & (vocabulary.df >= min_df))
    if not len(eligible):
        raise CuewordError(f"pmi.min_df: no word occurs in {min_df} posts and responses; lower it")
    return eligible


class PmiTable:
    """pmi(q, r) = ln(n(q, r) N / (n(q) n(r))) over the training pairs' token sets, and 0 if never seen together."""

    def __init__(self, train: Path, size: int, eligible: Integers) -> None:
        self.size, self.eligible = size, eligible
        pairs_with, responses = self._token_sets(train)
        responses = responses.astype(np.float32)  # exact for counts up to 16 million
        post_counts, cue_counts = np.diff(pairs_with.indptr), responses.sum(axis=0).astype(np.float64)
        self._blocks = []
        for start in trange(0, size, _BLOCK, desc="PMI table", unit=" blocks"):
            block = pairs_with[start : start + _BLOCK] @ responses
            block.sort_indices()
            chance = np.repeat(post_counts[start : start + _BLOCK], np.diff(block.indptr)) * cue_counts[block.indices]
            block.data = np.log(block.data / chance * responses.shape[0]).astype(np.float32)
            self._blocks.append(block)

    def label(self, pairs: Path) -> Iterator[Ragged]:
        """Each response's cue, repeated for each of its steps, in batches."""
        cues = self._best_cues(*self._token_sets(pairs))
        for responses in stream_side(pairs, "response"):
            steps = responses.lengths + 1
            yield Ragged.from_lengths(np.repeat(cues[: len(responses)], steps), steps)
            cues = cues[len(responses) :]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The table in compressed sparse rows, as the model reads it."""
        table = vstack(self._blocks, format="csr")
        return {
            "eligible": self.eligible.astype(np.int64),
            "row_starts": table.indptr.astype(np.int64),
            "columns": table.indices.astype(np.int32, copy=False),
            "pmi": table.data,
        }

    def _token_sets(self, pairs: Path) -> tuple[csr_array, csr_array]:
        """Booleans: [token, pair] for the posts, and [pair, eligible word] for the responses."""

        def incidence(texts: Ragged) -> csr_array:
            sets = texts.distinct()
            marks = np.ones(len(sets.values), bool)
            return csr_array((marks, sets.values, sets.offsets.astype(np.int32)), (len(sets), self.size))

        posts = vstack([incidence(texts) for texts in stream_side(pairs, "post")], format="csr").T.tocsr()
        responses = [incidence(texts)[:, self.eligible] for texts in stream_side(pairs, "response")]
        return posts, vstack(responses, format="csr")

    def _best_cues(self, pairs_with: csr_array, responses: csr_array) -> Integers:
        """Each response's eligible token with the highest sum over its post; EOS where it has none."""
        candidates = Ragged(responses.indices, responses.indptr)
        scores = np.zeros(len(candidates.values), np.float32)
        for index, block in enumerate(tqdm(self._blocks, "PMI cues", unit=" blocks", leave=False)):
            pmi, found = block.toarray(), pairs_with[index * _BLOCK : (index + 1) * _BLOCK].tocoo()
            for start in range(0, found.nnz, _CHUNK):
                slots = candidates.positions(found.col[start : start + _CHUNK])
                tokens = np.repeat(found.row[start : start + _CHUNK], slots.lengths)
                np.add.at(scores, slots.values, pmi[tokens, candidates.values[slots.values]])

        cues = np.full(len(candidates), EOS)
        filled = candidates.lengths > 0
        starts = candidates.offsets[:-1][filled]
        is_best = scores == np.repeat(np.maximum.reduceat(scores, starts), candidates.lengths[filled])
        columns = np.minimum.reduceat(np.where(is_best, candidates.values, len(self.eligible)), starts)
        cues[filled] = self.eligible[columns]  # a tie goes to the commoner word
        return cues
