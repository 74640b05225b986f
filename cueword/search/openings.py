"""A response's opening is the model's first choice: CWDSV's first cue, or S2SA's first token.

An opening that the model favours whatever the post leads to a safe response, so search can discount it.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cueword.models.batch import Posts
from cueword.models.choice import Choice
from cueword.models.seq2seq import Latest, Seq2Seq
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS

_POSTS, _POSTS_AT_ONCE = 2000, 100
_FLOOR = 1e-9  # so that an opening which no post was offered gains a finite amount


def opening_choice(model: Seq2Seq, posts: Ragged) -> Choice:
    state = model.start(Posts.pad(posts, model.device))
    start = torch.full((len(posts),), EOS, device=model.device)
    return model.step(state, model.stages[0], Latest(start, start, start == EOS))[1]


@torch.no_grad()
def usual_openings(model: Seq2Seq, training_pairs: Path) -> Tensor:
    """[V] log p̄: the model's own distribution of openings, averaged over evenly spaced training posts."""
    posts = Ragged.read(training_pairs, "post")
    rows = np.linspace(0, len(posts) - 1, min(_POSTS, len(posts))).astype(int)
    rows = rows[posts.lengths[rows].argsort(kind="stable")]
    total = torch.zeros(model.size, device=model.device)
    for start in range(0, len(rows), _POSTS_AT_ONCE):
        choice = opening_choice(model, posts.take(rows[start : start + _POSTS_AT_ONCE]))
        log_probs, ids = choice.top(model.size, torch.zeros_like(total, dtype=torch.bool))
        total.index_add_(0, ids.flatten(), log_probs.exp().flatten())
    return (total / len(rows)).clamp(min=_FLOOR).log()
