"""Which words go with which in a corpus's posts and responses.

BERT reads only a sample of a corpus in the time allowed. This model, a vector for each unit and each pair of
neighbouring units, learns from hundreds of thousands of pairs in a minute. It holds hashes, and no text.
"""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from tqdm import tqdm

from cueword.core.devices import one_thread
from cueword.evaluation.appropriateness.texts import marks_and_units

HASHES, WIDTH = 2**20, 128
LEAST_PAIRS, LEAST_TEXTS = 5000, 8  # to learn from at all, and that must hold an n-gram for it to get a vector
PASSES, BATCH, RATE, SHARPNESS, DROPOUT = 3, 512, 0.05, 8.0, 0.35


@dataclass(frozen=True, eq=False)
class Association:
    hashes: Tensor
    vectors: Tensor  # a row for each hash
    ceiling: Tensor = field(default_factory=lambda: torch.ones(1))

    def __call__(self, posts: Sequence[str], responses: Sequence[str]) -> Tensor:
        """The cosine of each post's sum of vectors with its response's, or 0 where nothing is known of one."""
        return (self._directions(posts) * self._directions(responses)).sum(1).minimum(self.ceiling)

    def capped(self, posts: Sequence[str], replies: Sequence[str]) -> Association:
        """At the median of people's replies. A system that learnt from the same pairs can go far higher at will."""
        return replace(self, ceiling=self(posts, replies).median()[None]) if posts else self

    def nearest(self, posts: Sequence[str], replies: Sequence[str], count: int) -> list[str]:
        """For each of the first `count` posts, the reply to another that goes best with it, if anything was learnt."""
        if not len(self.hashes):
            return []
        numbers = {post: number for number, post in enumerate(posts)}
        owners = torch.tensor([numbers[post] for post in posts])
        asked, said = self._directions(posts[:count]).double(), self._directions(replies).double()
        return [
            replies[int((said @ post).masked_fill_(owners == owner, -1).argmax())]
            for post, owner in zip(asked, owners, strict=False)
        ]

    def _directions(self, texts: Sequence[str]) -> Tensor:
        return normalize(torch.from_numpy(_ngrams(texts)[:, self.hashes.numpy()] @ self.vectors.float().numpy()))


def learn_association(pairs: Sequence[tuple[str, str]]) -> Association:
    """Each post learns to pick its own response from those of its batch."""
    if not pairs:
        return Association(torch.zeros(0, dtype=torch.int32), torch.zeros(0, WIDTH, dtype=torch.float16))
    texts = _ngrams(
        tqdm([text for pair in pairs for text in pair], "Appropriateness (n-grams)", unit=" texts", delay=2)
    )
    frequencies = texts.sum(0)
    hashes = np.flatnonzero(frequencies >= LEAST_TEXTS)
    idf = np.log(texts.shape[0] / frequencies[hashes]).astype(np.float32)
    texts = texts[:, hashes] @ diags_array(idf)
    texts = (diags_array((texts.power(2).sum(1) + 1e-6) ** -0.5) @ texts).tocsr()

    random = np.random.default_rng(0)
    table, squares = 0.03 * random.standard_normal((len(hashes), WIDTH), np.float32), np.zeros(len(hashes), np.float32)
    batches = [b for _ in range(PASSES) for b in np.array_split(random.permutation(len(pairs)), len(pairs) // BATCH)]
    with one_thread():
        for batch in tqdm(batches, "Appropriateness (association)", unit=" batches", delay=2):
            rows = texts[np.concatenate([2 * batch, 2 * batch + 1])]
            rows.data *= random.random(rows.nnz) > DROPOUT
            _step(rows, table, squares)
    return Association(torch.from_numpy(hashes).int(), torch.from_numpy(table * idf[:, None]).half())


@torch.enable_grad()
def _step(rows: csr_array, table: NDArray[np.float32], squares: NDArray[np.float32]) -> None:
    """Adagrad with one rate for each vector, on only the vectors that the batch holds."""
    sums = torch.from_numpy(rows @ table).requires_grad_()
    posts, responses = normalize(sums, eps=1e-2).chunk(2)
    loss = cross_entropy(SHARPNESS * posts @ responses.T, torch.arange(len(posts)), reduction="sum")
    used, places = np.unique(rows.indices, return_inverse=True)
    narrow = csr_array((rows.data, places, rows.indptr), (len(sums), len(used)))
    gradient = narrow.T @ torch.autograd.grad(loss, sums)[0].numpy()
    squares[used] += np.einsum("ij,ij->i", gradient, gradient) / WIDTH
    table[used] -= gradient * (RATE / np.sqrt(squares[used] + 0.1))[:, None]


def _ngrams(texts: Iterable[str]) -> csr_array:
    """A row for each text, with a 1 at the hash of each of its n-grams."""
    columns, ends = array("i"), [0]
    for text in texts:
        said = marks_and_units(text)
        ngrams = [*said, *map(" ".join, pairwise(["", *said, ""]))]
        columns.extend(sorted({crc32(ngram.encode()) % HASHES for ngram in ngrams}))
        ends.append(len(columns))
    return csr_array((np.ones(len(columns), np.float32), np.array(columns), ends), (len(ends) - 1, HASHES))
