"""A response's opening is the model's first real choice: CWDSV's first cue, or any other model's first token.

An opening that the model favours whatever the post leads to a safe response, so search can discount it.
"""

import numpy as np
import torch
from torch import Tensor

from cueword.models.batch import Posts
from cueword.models.distributions import Distribution
from cueword.models.methods.base import Latest, Method
from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import EOS

_POSTS, _POSTS_AT_ONCE = 2000, 100
_FLOOR = 1e-9  # so that an opening which no post was offered gains a finite amount


def opening_distribution(model: Method, posts: Ragged) -> Distribution:
    state = model.start(Posts.pad(posts, model.device))
    start = cues = torch.full((len(posts),), EOS, device=model.device)
    for stage in model.stages:
        state, distribution = model.step(state, stage, Latest(start, cues, start == EOS))
        if stage == model.opening_stage:
            break
        cues = distribution.top(1, _nothing_banned(model))[1][:, 0]  # S2SA-PMI's, which is certain
    return distribution


def sampled_rows(count: int) -> Integers:
    return np.linspace(0, count - 1, min(_POSTS, count)).astype(int)


@torch.no_grad()
def usual_openings(model: Method, posts: Ragged) -> Tensor:
    """[V] log p̄: the model's own distribution of openings, averaged over evenly spaced training posts."""
    rows = sampled_rows(len(posts))
    rows = rows[posts.lengths[rows].argsort(kind="stable")]
    total = torch.zeros(model.size, device=model.device)
    for start in range(0, len(rows), _POSTS_AT_ONCE):
        distribution = opening_distribution(model, posts.take(rows[start : start + _POSTS_AT_ONCE]))
        log_probs, ids = distribution.top(model.size, _nothing_banned(model))
        total.index_add_(0, ids.flatten(), log_probs.exp().flatten())
    return (total / len(rows)).clamp(min=_FLOOR).log()


def _nothing_banned(model: Method) -> Tensor:
    return torch.zeros(model.size, dtype=torch.bool, device=model.device)
