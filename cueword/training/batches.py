"""Reads examples, and deals them into batches of like length."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from cueword.core.tables import split_file
from cueword.models.batch import Batch, Examples
from cueword.models.methods.base import Method
from cueword.text.ids import read_ids
from cueword.text.ragged import Integers, Ragged

_BANDS = 16  # of response length in a pool of pairs, and of post length in each of those
_SCORING_BATCH = 128


def read_examples(ids: Path, labels: Path, split: str, context_turns: int) -> Examples:
    cues = split_file(labels, split)
    return Examples(*read_ids(ids, split, context_turns), Ragged.read(cues, "cues") if cues.exists() else None)


def shuffled_batches(examples: Examples, size: int, seed: list[int]) -> list[Integers]:
    """One epoch. It depends on the seed alone, so a resumed run can pick up in the middle of it."""
    random = np.random.default_rng(seed)
    batches = _by_length(examples, random.permutation(len(examples)), size)
    return [batches[index] for index in random.permutation(len(batches))]


def scoring_batches(examples: Examples, device: torch.device) -> Iterator[Batch]:
    for pairs in _by_length(examples, np.arange(len(examples)), _SCORING_BATCH):
        yield examples.batch(pairs, device)


@torch.no_grad()
def pair_log_probs(model: Method, examples: Examples) -> NDArray[np.float64]:
    """log p(response | post) of each pair, by teacher forcing."""
    log_probs = np.zeros(len(examples))
    for batch in scoring_batches(examples, model.device):
        log_probs[batch.pairs] = batch.sum_by_pair(model.log_probs(batch)).cpu().numpy()
    return log_probs


def _by_length(examples: Examples, pairs: Integers, size: int) -> list[Integers]:
    """Like posts spare the encoder padding, and like responses spare the decoder steps with a row or two."""
    groups = _cut(pairs, size * _BANDS**2)
    for lengths, group_size in ((examples.responses.lengths, size * _BANDS), (examples.posts.lengths, size)):
        groups = [part for group in groups for part in _cut(group[lengths[group].argsort(kind="stable")], group_size)]
    return groups


def _cut(pairs: Integers, size: int) -> list[Integers]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]
