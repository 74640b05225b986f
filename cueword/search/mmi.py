"""Maximum mutual information: reranks responses by how well they predict their post."""

from collections.abc import Sequence
from dataclasses import replace

from cueword.models.batch import Examples
from cueword.models.seq2seq import Seq2Seq
from cueword.search.harvest import Hypothesis, best_first
from cueword.text.ragged import Ragged
from cueword.training.batches import pair_log_probs


def rerank(
    reverse: Seq2Seq, posts: Sequence[Sequence[int]], n_best: list[list[Hypothesis]], weight: float
) -> list[list[Hypothesis]]:
    """Rescore by (1 − λ) log p(response | post) + λ log p(post | response), each per token."""
    responses = Ragged.from_lists([each.ids for hypotheses in n_best for each in hypotheses])
    targets = Ragged.from_lists([post for post, hypotheses in zip(posts, n_best, strict=True) for _ in hypotheses])
    backward = iter((pair_log_probs(reverse, Examples(responses, targets)) / (targets.lengths + 1)).tolist())
    rescored = [
        [replace(each, score=(1 - weight) * each.score + weight * next(backward)) for each in hypotheses]
        for hypotheses in n_best
    ]
    return [best_first(hypotheses) for hypotheses in rescored]
