"""S2SA-PMI: S2SA whose decoder is fed one cue word, chosen by PMI with the post, at every step."""

import torch
from torch import Tensor

from cueword.models.backbones.base import Encoded
from cueword.models.batch import Posts
from cueword.models.distributions import Distribution, Shortlist
from cueword.models.methods.base import Latest, Stage, State
from cueword.models.methods.s2sa import S2SA
from cueword.models.settings import NetworkSettings


class S2SAPMI(S2SA):
    Settings = NetworkSettings
    labels = "pmi"
    stages = ("cue", "token")
    has_likelihood = False  # in training the cue comes from the response, so it leaks the answer

    # The table, in compressed sparse rows: [post token, index into `eligible`].
    eligible: Tensor
    row_starts: Tensor
    columns: Tensor
    pmi: Tensor

    def cue_scores(self, post: Tensor) -> Tensor:
        """Each eligible word's PMI, summed over the post's distinct tokens."""
        tokens = post.unique()
        scores = self.pmi.new_zeros(len(self.eligible))
        for start, end in zip(self.row_starts[tokens].tolist(), self.row_starts[tokens + 1].tolist(), strict=True):
            scores.index_add_(0, self.columns[start:end], self.pmi[start:end])
        return scores

    def per_post(self, posts: Posts, encoded: Encoded) -> tuple[Tensor, ...]:
        # As in training, the cue comes from the post alone. EOS pads it, and its row of the table is empty.
        return (self.eligible[torch.stack([self.cue_scores(post).argmax() for post in posts.without_context()])],)

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        if stage == "token":
            return super().step(state, stage, latest)
        (cues,) = state.per_post
        certain = cues.repeat_interleave(len(latest.cue) // len(cues))[:, None]
        return state, Shortlist(certain, self.token_bias.new_zeros(certain.shape))
