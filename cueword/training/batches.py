"""Reads examples, and deals them into batches whose posts are of like length."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from cueword.models.batch import Batch, Examples
from cueword.models.seq2seq import Seq2Seq
from cueword.tables import read_table, split_file
from cueword.text.ragged import Integers, Ragged

_POOL = 50  # batches sorted by length together: enough to all but end padding, too few to fix who meets whom
_SCORING_BATCH = 128


def read_examples(ids: Path, labels: Path, split: str) -> Examples:
    pairs, cues = split_file(ids, split), split_file(labels, split)
    return Examples(
        Ragged.read(pairs, "post"), Ragged.read(pairs, "response"), Ragged.read(cues, "cues") if cues.exists() else None
    )


def read_posts(path: Path) -> dict[str, list[int]]:
    """A held-out table's posts by their id, each once."""
    table = read_table(path, ["post_id", "post"]).to_pydict()
    return dict(zip(table["post_id"], table["post"], strict=True))


def shuffled_batches(examples: Examples, size: int, seed: list[int]) -> list[Integers]:
    """One epoch. It depends on the seed alone, so a resumed run can pick up in the middle of it."""
    random = np.random.default_rng(seed)
    lengths = examples.posts.lengths
    pools = _cut(random.permutation(len(examples)), size * _POOL)
    batches = [batch for pool in pools for batch in _cut(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[index] for index in random.permutation(len(batches))]


def scoring_batches(examples: Examples, device: torch.device) -> Iterator[Batch]:
    for pairs in _cut(np.argsort(examples.posts.lengths, kind="stable"), _SCORING_BATCH):
        yield examples.batch(pairs, device)


@torch.no_grad()
def pair_log_probs(model: Seq2Seq, examples: Examples) -> NDArray[np.float64]:
    """log p(response | post) of each pair, by teacher forcing."""
    log_probs = np.zeros(len(examples))
    for batch in scoring_batches(examples, model.device):
        log_probs[batch.pairs] = batch.sum_by_pair(model.log_probs(batch)).cpu().numpy()
    return log_probs


def _cut(pairs: Integers, size: int) -> list[Integers]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]
