"""Holds a model's response to a post against its response to an empty post, which stands for any post at all.

What is as likely after an empty post is a safe response. Search can lean away from it, and reranking can discount it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cueword.core.errors import CuewordError
from cueword.models.batch import Examples, Posts
from cueword.models.distributions import PrefixSoftmax
from cueword.models.methods.base import Latest, Method, Stage, State
from cueword.search.batching import in_batches, logit_cells
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS

Pair = tuple[Sequence[int], Sequence[int]]  # a source and a response

_RESPONSE_CELLS, _USUAL_TOKENS = 300, 12  # batches of under a hundred pairs stay in a CPU's cache


class Guided:
    """To search, a model that chooses by p(choice | post)^(1 + α) / p(choice | empty post)^α, normalised.

    This is classifier-free guidance. Logits are linear in a head's features, so one softmax serves both posts.
    """

    def __init__(self, model: Method, strength: float) -> None:
        self._model, self._weight = model, 1 + strength

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def start(self, posts: Posts) -> list[State]:
        empty = Posts(torch.full_like(posts.ids[:, :1], EOS), torch.ones_like(posts.lengths))
        return [self._model.start(each) for each in (posts, empty)]

    def step(self, states: list[State], stage: Stage, latest: Latest) -> tuple[list[State], PrefixSoftmax]:
        (state, own), (other, usual) = (self._model.step(each, stage, latest) for each in states)
        if not (isinstance(own, PrefixSoftmax) and isinstance(usual, PrefixSoftmax)):
            raise CuewordError(f"the method {self._model.name} cannot be guided, so set `guidance` to 0")
        prefixes = replace(own.prefixes, features=usual.prefixes.features.lerp(own.prefixes.features, self._weight))
        cue_logits = usual.cue_logits.lerp(own.cue_logits, self._weight).where(own.cue_logits.isfinite(), -torch.inf)
        return [state, other], PrefixSoftmax(prefixes, own.cues, cue_logits)

    def reorder(self, states: list[State], places: Tensor) -> list[State]:
        return [self._model.reorder(each, places) for each in states]


def log_probs_and_gains(model: Method, pairs: Sequence[Pair]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """log p(response | source), and how much higher that is than after an empty post. Each text is encoded once."""
    own = _log_probs(model, pairs)
    responses = sorted({tuple(response) for _, response in pairs}, key=lambda ids: (len(ids), ids))
    usual = dict(zip(responses, _log_probs(model, [((), each) for each in responses]), strict=True))
    return own, own - [usual[tuple(response)] for _, response in pairs]


@torch.inference_mode()
def _log_probs(model: Method, pairs: Sequence[Pair]) -> NDArray[np.float64]:
    def score(some: list[Pair]) -> list[float]:
        sources, responses = (Ragged.from_lists(side) for side in zip(*some, strict=True))
        cues = cue_labels(responses) if model.says_cues else None
        batch = Examples(sources, responses, cues).batch(np.arange(len(some)), model.device)
        return [*batch.sum_by_pair(model.log_probs(batch)).numpy(force=True)[batch.pairs.argsort()]]

    # By the source alone, so that its responses stay together.
    each = _RESPONSE_CELLS + _USUAL_TOKENS * logit_cells(model.size, model.device)
    return np.array(in_batches(score, pairs, lambda pair: len(pair[0]) + each, model.device), float)
